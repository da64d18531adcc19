#include "views/sched/state_scan.h"

struct scanner {
	const struct selection *selection;
	const struct state_scan *scan;
	bool keeps_stackless;
};

static bool keeps_stack(const struct scanner *scanner, uint32_t thread, uint32_t stack)
{
	const struct selection *selection = scanner->selection;
	if (!stack)
		return scanner->keeps_stackless;
	return selection->kept_stacks.items[stack] &&
	       selection_keeps_context(
		       selection,
		       (struct context_evidence){ .thread = thread,
						  .node = selection_whole_leaf(selection, stack) });
}

static void visit_pieces(const struct scanner *scanner, uint32_t run,
			 const struct thread_interval *interval)
{
	const struct selection *selection = scanner->selection;
	if (!selection->kept_threads.items[interval->thread] ||
	    !selection_keeps_cpu(selection, interval->cpu) ||
	    !keeps_stack(scanner, interval->thread, interval->stack))
		return;
	size_t count;
	const struct time_window *windows =
		selection_windows_from(selection, interval->thread, interval->start, &count);
	for (size_t i = 0;
	     i < count && (windows[i].from < interval->end || windows[i].from <= interval->start);
	     i++)
		scanner->scan->visit(
			scanner->scan->context,
			&(struct state_piece){ .interval = interval,
					       .start = MAX(interval->start, windows[i].from),
					       .end = MIN(interval->end, windows[i].to),
					       .run = run });
}

/* A switch has the stack of the wait that it begins. */
static void visit_switch(const struct scanner *scanner, const struct thread_interval *before,
			 uint32_t stack)
{
	const struct selection *selection = scanner->selection;
	if (before->ending == ENDED_SWITCH_OUT && scanner->scan->visit_switch &&
	    selection->kept_threads.items[before->thread] &&
	    keeps_stack(scanner, before->thread, stack) &&
	    selection_keeps_moment(selection, before->thread, before->end, before->cpu))
		scanner->scan->visit_switch(scanner->scan->context, before);
}

static struct error *scan_life(const struct scanner *scanner, struct interval_reader *reader,
			       uint32_t life)
{
	uint32_t run = catalog_process_of(scanner->selection->catalog, life)->run;
	struct time_window window = selection_run_window(scanner->selection, run);
	/* A switch at the window's first moment ends an interval that lies before it. */
	struct interval_cursor cursor =
		interval_cursor_at(reader, life, MAX(window.from, 0) - 1, window.to);
	struct thread_interval before = { 0 }, interval;
	for (bool has_interval;; before = interval) {
		TRY(interval_cursor_next(&cursor, &interval, &has_interval));
		visit_switch(scanner, &before, has_interval ? interval.stack : 0);
		if (!has_interval)
			return NULL;
		visit_pieces(scanner, run, &interval);
	}
}

struct error *state_scan_read(const struct selection *selection, struct interval_reader *reader,
			      const struct state_scan *scan)
{
	const struct catalog *catalog = selection->catalog;
	struct scanner scanner = { .selection = selection,
				   .scan = scan,
				   .keeps_stackless = !selection->filter.contexts };
	vec_each(rule, &selection->frame_rules)
		scanner.keeps_stackless &= rule->test == NO_FRAME_MATCHES;
	SCOPED(free_at) bool *kept_lives = xcalloc(catalog->threads.count, sizeof(bool));
	for (uint32_t id = 1; id < catalog->threads.count; id++)
		kept_lives[catalog->threads.items[id].life] |= selection->kept_threads.items[id];
	for (uint32_t life = 1; life < catalog->threads.count; life++) {
		if (kept_lives[life])
			TRY(scan_life(&scanner, reader, life));
	}
	return NULL;
}
