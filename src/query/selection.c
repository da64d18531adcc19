#include "query/selection.h"

#include <math.h>

#include "base/choices.h"
#include "query/remedy.h"
#include "store/sample_reader.h"

struct error *selection_init(struct selection *selection, const struct database *database,
			     const struct filter *filter)
{
	const struct catalog *catalog = database->catalog;
	*selection =
		(struct selection){ .database = database, .catalog = catalog, .filter = *filter };
	selection->contexts = context_finder_new();
	selection->traits = trait_table_new(database->catalog, &filter->traits);
	if (filter->hides_frames)
		selection->hiding = frame_hiding_new(database->catalog);
	TRY(stack_view_load(&selection->view, database, filter->view));
	vec_extend_to(&selection->kept_threads, catalog->threads.count);
	vec_extend_to(&selection->kept_stacks, selection->view.stacks->count);
	each_row(kept, &selection->kept_threads)
		*kept = true;
	each_row(kept, &selection->kept_stacks)
		*kept = true;
	return NULL;
}

void selection_free(struct selection *selection)
{
	stack_view_free(&selection->view);
	vec_each(rule, &selection->frame_rules)
		free(rule->functions);
	vec_free(&selection->frame_rules);
	field_filter_free(selection->fields);
	frame_hiding_free(selection->hiding);
	vec_free(&selection->whole_leaves);
	context_finder_free(selection->contexts);
	trait_table_free(selection->traits);
	strpool_free(&selection->unmatched);
	vec_free(&selection->kept_threads);
	vec_free(&selection->kept_stacks);
	vec_free(&selection->kept_cpus);
	vec_free(&selection->thread_windows);
	vec_free(&selection->idle_windows);
	vec_free(&selection->windows);
}

void selection_add_frame_rule(struct selection *selection, enum frame_test test, bool *functions)
{
	vec_each(rule, &selection->frame_rules) {
		if (test != LEAF_MATCHES || rule->test != LEAF_MATCHES)
			continue;
		for (size_t id = 0; id < selection->catalog->functions.count; id++)
			rule->functions[id] &= functions[id];
		free(functions);
		return;
	}
	vec_push(&selection->frame_rules,
		 (struct frame_rule){ .test = test, .functions = functions });
}

/* Inlined functions count, whether or not the view shows them. */
static bool location_matches(const struct catalog *catalog, const struct frame_rule *rule,
			     uint32_t id)
{
	const struct location *location = &catalog->locations.items[id];
	for (uint32_t i = 0; i < location->frame_count; i++) {
		if (rule->functions[catalog->frames.items[location->first_frame + i].function])
			return true;
	}
	return false;
}

static void apply_frame_rule(struct selection *selection, const struct frame_rule *rule)
{
	const struct stack_view *view = &selection->view;
	SCOPED(free_at) bool *matches = xcalloc(view->stacks->count, sizeof(bool));
	for (uint32_t id = 1; id < view->stacks->count; id++) {
		struct stack_link link = stack_repair_link(&view->repair, id);
		if (rule->test == LEAF_MATCHES)
			matches[id] =
				rule->functions[node_frame(view, view->leaves.items[id])->function];
		else
			matches[id] = matches[link.parent] ||
				      location_matches(selection->catalog, rule, link.marker) ||
				      location_matches(selection->catalog, rule,
						       view->stacks->items[id].location);
		selection->kept_stacks.items[id] &= matches[id] != (rule->test == NO_FRAME_MATCHES);
	}
}

void selection_apply_frame_rules(struct selection *selection)
{
	vec_each(rule, &selection->frame_rules)
		apply_frame_rule(selection, rule);
	if (!selection->hiding)
		return;
	vec_each(leaf, &selection->view.leaves) {
		vec_push(&selection->whole_leaves, *leaf);
		*leaf = selection_shown_node(selection, *leaf);
	}
}

bool selection_moves_stack(const struct selection *selection, uint32_t stack)
{
	const struct stack_view *view = &selection->view;
	return selection->whole_leaves.count &&
	       selection->hiding->functions
		       .items[node_frame(view, selection->whole_leaves.items[stack])->function];
}

bool selection_keeps_paths(const struct selection *selection, const uint32_t *leaves, size_t count)
{
	const struct stack_node *nodes = selection->view.nodes.items;
	vec_each(rule, &selection->frame_rules) {
		uint32_t match = 0;
		for (size_t i = 0; i < count && !match; i++) {
			match = leaves[i];
			while (match &&
			       !location_matches(selection->catalog, rule, nodes[match].location))
				match = nodes[match].parent;
		}
		if ((match != 0) == (rule->test == NO_FRAME_MATCHES))
			return false;
	}
	return true;
}

void selection_narrow_time(struct selection *selection, uint32_t thread,
			   const struct time_window *windows, size_t count)
{
	if (!selection->thread_windows.count) {
		vec_push(&selection->windows,
			 (struct time_window){ .from = INT64_MIN, .to = INT64_MAX });
		vec_extend_to(&selection->thread_windows, selection->catalog->threads.count);
		vec_each(list, &selection->thread_windows)
			list->count = 1;
	}
	struct window_list *list = &selection->thread_windows.items[thread];
	size_t old = list->first, old_end = old + list->count;
	list->first = selection->windows.count;
	for (size_t next = 0; old < old_end && next < count;) {
		struct time_window kept = selection->windows.items[old];
		struct time_window both = { .from = MAX(kept.from, windows[next].from),
					    .to = MIN(kept.to, windows[next].to) };
		if (both.from < both.to)
			vec_push(&selection->windows, both);
		if (kept.to < windows[next].to)
			old++;
		else
			next++;
	}
	list->count = selection->windows.count - list->first;
}

const struct time_window *selection_windows_from(const struct selection *selection, uint32_t thread,
						 int64_t time, size_t *count)
{
	static const struct time_window always = { .from = INT64_MIN, .to = INT64_MAX };
	*count = 1;
	if (!selection->thread_windows.count)
		return &always;
	struct window_list list = selection->thread_windows.items[thread];
	const struct time_window *windows = selection->windows.items + list.first;
	size_t low = count_while(i, list.count, windows[i].to <= time);
	*count = list.count - low;
	return windows + low;
}

static bool keeps_idle_moment(const struct selection *selection, int64_t time, int32_t cpu)
{
	if ((size_t)cpu >= selection->idle_windows.count)
		return false;
	struct window_list list = selection->idle_windows.items[cpu];
	const struct time_window *windows = selection->windows.items + list.first;
	size_t next = count_while(i, list.count, windows[i].to <= time);
	return next < list.count && time >= windows[next].from;
}

bool selection_keeps_moment(const struct selection *selection, uint32_t thread, int64_t time,
			    int32_t cpu)
{
	if (selection->thread_windows.count) {
		size_t count;
		const struct time_window *next =
			selection_windows_from(selection, thread, time, &count);
		if (time == NO_TIME || !count || time < next->from)
			return false;
	}
	if (selection->idle_windows.count && !selection->catalog->threads.items[thread].tid &&
	    !keeps_idle_moment(selection, time, cpu))
		return false;
	return selection_keeps_cpu(selection, cpu);
}

static int64_t timestamp_at(const struct run *run, double seconds)
{
	int64_t start = MAX(run->start_time, 0), time;
	double offset = round(seconds * 1e9);
	return offset >= 0x1p63 || __builtin_add_overflow(start, (int64_t)offset, &time) ? INT64_MAX
											 : time;
}

struct time_window selection_run_window(const struct selection *selection, uint32_t run)
{
	const struct filter *filter = &selection->filter;
	const struct run *row = &selection->catalog->runs.items[run];
	if (!filter->has_time)
		return (struct time_window){ .from = INT64_MIN, .to = INT64_MAX };
	return (struct time_window){ .from = timestamp_at(row, filter->from),
				     .to = timestamp_at(row, filter->to) };
}

struct cpu_set {
	bool *items; /* by number */
	size_t count, capacity;
};

static struct error *add_cpu(void *context, const struct stored_sample *sample)
{
	struct cpu_set *set = context;
	if (sample->row->cpu >= 0 && sample->row->cpu <= UINT16_MAX) {
		vec_extend_to(set, (size_t)sample->row->cpu + 1);
		set->items[sample->row->cpu] = true;
	}
	return NULL;
}

static struct error *find_cpus(const struct database *database, struct choices *cpus)
{
	SCOPED(vec_free) struct cpu_set set = { 0 };
	SCOPED(sample_reader_free) struct sample_reader reader;
	sample_reader_init(&reader, database);
	each_row(run, &database->catalog->runs) {
		struct sample_query query = sample_query_of_run(run);
		TRY(sample_reader_read(&reader, &query, add_cpu, &set));
	}
	for (size_t cpu = 0; cpu < set.count; cpu++) {
		SCOPED(free_at) char *name = xasprintf("%zu", cpu);
		choices_add(cpus, set.items[cpu] ? name : NULL);
	}
	return NULL;
}

static struct error *describe_cpus(const struct selection *selection, struct buffer *out)
{
	SCOPED(choices_free) struct choices cpus = { 0 };
	TRY(error_wrap(find_cpus(selection->database, &cpus), "%s", selection->database->name));
	SCOPED(free_at) char *list = choices_list(&cpus);
	if (*list)
		buffer_printf(out, "; the CPUs are %s", list);
	else
		buffer_puts(out, "; the capture has no CPU numbers: record with --sample-cpu");
	return NULL;
}

struct error *selection_empty_error(const struct selection *selection, const char *what)
{
	SCOPED(vec_free) struct buffer facts = { 0 };
	if (selection->kept_cpus.count)
		TRY(describe_cpus(selection, &facts));
	if (selection->filter.has_time) {
		double longest = -1;
		each_row(run, &selection->catalog->runs) {
			if (run->start_time != NO_TIME)
				longest = MAX(longest, run_seconds(run, run->end_time));
		}
		if (longest < 0)
			buffer_puts(&facts, "; the capture has no times");
		else
			buffer_printf(&facts, "; times run from 0 to %.3f seconds", longest);
	}
	if (selection->comm_is_process)
		buffer_puts(
			&facts,
			"; --comm goes by each thread's own name, and --process takes a whole process");
	if (selection->span_count)
		buffer_printf(
			&facts,
			"; only those count that a span's own thread took inside the %zu chosen",
			selection->span_count);
	if (!facts.count)
		buffer_printf(&facts, "; `%s --by %s` and `--by thread` show what there is",
			      remedy_query(selection->database, "top", NULL),
			      selection->fields            ? "FIELD"
			      : selection->filter.contexts ? "context"
							   : "dso");
	return error_new("no sample of %s passes the filters%s", what, buffer_text(&facts));
}
