/*
 * Spans are paired as their records come, and stored when the run has ended. Only then is it known
 * which of them lost records touch, what numbers stand for, and which probes have a return.
 */
#include "import/trackers/spans.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "import/trackers/losses.h"
#include "import/trackers/span_labels.h"
#include "import/trackers/span_sorter.h"
#include "import/trackers/span_writer.h"
#include "import/trackers/syscall_names.h"

struct span_tracker {
	struct tracker_output output;
	struct span_stacks open;
	struct span_sorter sorter;
	struct span_writer writer;
	struct span_labels labels;
	struct syscall_names *syscalls;
	struct idmap syscall_labels; /* by number and ABI */
	struct losses losses;
	struct idmap exit_index; /* by life */
	VEC(int64_t) exit_times;
	uint64_t order;
	bool has_numbered_syscalls;
	bool is_sampled[SPAN_SOURCES];
	uint64_t unmatched_ends, abandoned;
};

struct span_tracker *span_tracker_new(struct tracker_output output)
{
	struct span_tracker *tracker = xmalloc(sizeof(*tracker));
	*tracker = (struct span_tracker){ .output = output,
					  .writer.database = output.writer,
					  .labels.catalog = output.catalog,
					  .syscalls = syscall_names_new() };
	return tracker;
}

void span_tracker_free(struct span_tracker *tracker)
{
	span_stacks_free(&tracker->open);
	span_sorter_free(&tracker->sorter);
	span_writer_free(&tracker->writer);
	span_labels_free(&tracker->labels);
	syscall_names_free(tracker->syscalls);
	idmap_free(&tracker->syscall_labels);
	losses_free(&tracker->losses);
	idmap_free(&tracker->exit_index);
	vec_free(&tracker->exit_times);
	free(tracker);
}

/* In the others, a second beginning means that the first one's end is missing. */
static bool source_nests(enum span_source source)
{
	return source == SPAN_MARKER || source == SPAN_FUNCTION || source == SPAN_PROBE ||
	       source == SPAN_BINDER;
}

static bool is_interrupt(enum span_source source)
{
	return source == SPAN_IRQ || source == SPAN_SOFTIRQ;
}

static uint64_t hash_text(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}

/* One edge or whole span, with all that the record itself says of it. */
struct edge {
	const struct batch_entry *entry;
	const struct span_record *span;
	struct span_draft draft;
	uint64_t stack; /* on which it pairs */
};

static struct edge edge_of(struct span_tracker *tracker, const struct batch_entry *entry)
{
	enum { BY_KEY, BY_THREAD, BY_CPU, BY_PROCESS };
	const struct record *record = &entry->record;
	const struct span_record *span = &record->span;
	struct span_draft draft = {
		.start = record->time,
		.end = record->time,
		.order = ++tracker->order,
		.key = span->key,
		.thread = entry->task.thread,
		.cpu = span->cpu,
		.source = (uint8_t)span->source,
		.is_numbered_syscall = span->source == SPAN_SYSCALL && !span->name,
		.is_on_cpu = !span->is_asynchronous && span->cpu != NO_ID &&
			     (is_interrupt(span->source) || record->tid <= 0),
	};
	uint64_t owner =
		span->is_asynchronous
			? hash_pair(hash_pair(span->key, pack_ids(BY_KEY, (uint32_t)span->process)),
				    hash_text(span->track ? span->track : span->name))
		: draft.is_on_cpu      ? pack_ids(BY_CPU, (uint32_t)span->cpu)
		: record->tid != NO_ID ? pack_ids(BY_THREAD, entry->task.life)
				       : pack_ids(BY_PROCESS, (uint32_t)record->pid);
	draft.nest = hash_pair(owner, span->source << 1 | draft.is_numbered_syscall) | 1;
	/* A probe with no return must not be in the way of those that have one. */
	uint64_t stack = span->source == SPAN_PROBE ? hash_pair(draft.nest, hash_text(span->name))
						    : draft.nest;
	return (struct edge){ .entry = entry, .span = span, .draft = draft, .stack = stack };
}

static uint32_t label_of(struct span_tracker *tracker, const struct edge *edge)
{
	const struct span_record *span = edge->span;
	if (edge->draft.is_numbered_syscall)
		return syscall_names_enter(tracker->syscalls, edge->entry);
	SCOPED(free_at) char *numbered =
		!span->name && is_interrupt(span->source)
			? xasprintf("%s %" PRIu64, span_source_names[span->source], span->key)
			: NULL;
	return span_labels_find(&tracker->labels,
				(struct span_name){ .source = span->source,
						    .name = span->name ? span->name
							    : numbered ? numbered
								       : UNKNOWN_NAME,
						    .location = edge->entry->location,
						    .is_asynchronous = span->is_asynchronous,
						    .track = span->track });
}

static bool is_lone_probe(const struct span_tracker *tracker, const struct span_draft *draft)
{
	return draft->source == SPAN_PROBE && !tracker->labels.all.items[draft->label].has_ended;
}

static struct error *close_top(struct span_tracker *tracker, uint64_t stack, int64_t time,
			       enum span_status status)
{
	struct span_draft draft = span_stacks_pop(&tracker->open, stack).is;
	draft.end = MAX(time, draft.start);
	draft.end_order = ++tracker->order;
	draft.status = (uint8_t)status;
	if (status == SPAN_FINISHED && draft.is_numbered_syscall)
		tracker->has_numbered_syscalls = true;
	else if (status == SPAN_FINISHED)
		tracker->labels.all.items[draft.label].has_ended = true;
	return is_lone_probe(tracker, &draft) ? NULL : span_sorter_add(&tracker->sorter, &draft);
}

/* Leaves all of a stack's spans unfinished, and adds their number to *count. */
static struct error *abandon(struct span_tracker *tracker, uint64_t stack, int64_t time,
			     uint64_t *count)
{
	for (const struct stacked_span *top; (top = span_stacks_top(&tracker->open, stack));) {
		*count += !is_lone_probe(tracker, &top->is);
		TRY(close_top(tracker, stack, time, SPAN_UNFINISHED));
	}
	return NULL;
}

static struct error *abandon_all(struct span_tracker *tracker, int64_t time, uint64_t *count)
{
	SCOPED(vec_free) struct stack_keys stacks = span_stacks_keys(&tracker->open);
	vec_each(stack, &stacks)
		TRY(abandon(tracker, *stack, time, count));
	return NULL;
}

/* Probes with no return pile up, and must not cost the other spans their ends. */
static struct error *make_room(struct span_tracker *tracker, int64_t time)
{
	SCOPED(vec_free) struct stack_keys stacks = span_stacks_keys(&tracker->open);
	vec_each(stack, &stacks) {
		if (is_lone_probe(tracker, &span_stacks_top(&tracker->open, *stack)->is) &&
		    span_stacks_top(&tracker->open, *stack)->depth)
			TRY(abandon(tracker, *stack, time, &tracker->abandoned));
	}
	return tracker->open.count > MAX_OPEN_SPANS / 2
		       ? abandon_all(tracker, time, &tracker->abandoned)
		       : NULL;
}

static struct error *begin_span(struct span_tracker *tracker, struct edge *edge)
{
	struct span_draft *draft = &edge->draft;
	draft->label = label_of(tracker, edge);
	const struct stacked_span *top = span_stacks_top(&tracker->open, edge->stack);
	/* A binder call that fails gets no reply, and a thread that waits for one makes no other.
	 */
	if (top && (!source_nests(edge->span->source) ||
		    (draft->source == SPAN_BINDER && top->is.label == draft->label)))
		TRY(close_top(tracker, edge->stack, draft->start, SPAN_UNFINISHED));
	else if (top && top->depth + 1 == MAX_SPAN_DEPTH)
		TRY(abandon(tracker, edge->stack, draft->start, &tracker->abandoned));
	if (tracker->open.count == MAX_OPEN_SPANS)
		TRY(make_room(tracker, draft->start));
	span_stacks_push(&tracker->open, edge->stack, draft);
	return NULL;
}

static bool ends(struct span_tracker *tracker, const struct edge *edge, const char *name,
		 const struct span_draft *open)
{
	if (open->is_numbered_syscall)
		return syscall_names_exit(tracker->syscalls, edge->entry, open->key);
	if (is_interrupt(edge->span->source))
		return open->key == edge->span->key;
	return !name || name == tracker->labels.all.items[open->label].is.name;
}

static struct error *end_span(struct span_tracker *tracker, const struct edge *edge)
{
	const char *name = catalog_text(tracker->output.catalog, edge->span->name);
	int64_t time = edge->draft.start;
	const struct stacked_span *top = span_stacks_top(&tracker->open, edge->stack), *match = top;
	while (match && !ends(tracker, edge, name, &match->is))
		match = span_stacks_below(&tracker->open, match);
	if (!match) {
		tracker->unmatched_ends++;
		return top && !source_nests(edge->span->source)
			       ? close_top(tracker, edge->stack, time, SPAN_UNFINISHED)
			       : NULL;
	}
	int64_t start = match->is.start;
	if (edge->span->duration > 0)
		time = start + MIN(edge->span->duration, INT64_MAX - start);
	/* Asynchronous spans with one key may overlap, as Node's timers do. */
	SCOPED(vec_free) VEC(struct span_draft) later = { 0 };
	for (uint32_t inner = top->depth - match->depth; inner; inner--) {
		if (edge->span->is_asynchronous)
			vec_push(&later, span_stacks_pop(&tracker->open, edge->stack).is);
		else
			TRY(close_top(tracker, edge->stack, time, SPAN_UNFINISHED));
	}
	/* A clock that went back has measured nothing. */
	TRY(close_top(tracker, edge->stack, time, time < start ? SPAN_LOST : SPAN_FINISHED));
	while (later.count)
		span_stacks_push(&tracker->open, edge->stack, &later.items[--later.count]);
	return NULL;
}

static struct error *lose_open_spans(struct span_tracker *tracker, const struct edge *edge)
{
	while (span_stacks_top(&tracker->open, edge->stack))
		TRY(close_top(tracker, edge->stack, edge->draft.start, SPAN_LOST));
	return NULL;
}

static struct error *add_whole(struct span_tracker *tracker, struct edge *edge)
{
	struct span_draft *draft = &edge->draft;
	draft->label = label_of(tracker, edge);
	if (edge->span->edge == SPAN_INSTANT)
		draft->status = SPAN_MOMENT;
	else
		draft->end += MIN(MAX(edge->span->duration, 0), INT64_MAX - draft->start);
	/* function_graph has its leaves in order, with times too coarse to go by. */
	if (draft->source == SPAN_FUNCTION && !edge->span->is_placed_by_time)
		draft->end_order = draft->order;
	if (!draft->is_numbered_syscall)
		tracker->labels.all.items[draft->label].has_ended = true;
	return span_sorter_add(&tracker->sorter, draft);
}

static struct error *accept_edge(struct span_tracker *tracker, const struct batch_entry *entry)
{
	struct edge edge = edge_of(tracker, entry);
	tracker->is_sampled[edge.span->source] |= edge.span->is_sampled;
	losses_saw_record(&tracker->losses, edge.span->cpu, edge.draft.start);
	if (edge.span->edge == SPAN_BEGIN)
		TRY(begin_span(tracker, &edge));
	else if (edge.span->edge == SPAN_END)
		TRY(end_span(tracker, &edge));
	else if (edge.span->edge == SPAN_GAP)
		TRY(lose_open_spans(tracker, &edge));
	else
		TRY(add_whole(tracker, &edge));
	struct run *run = vec_last(&tracker->output.catalog->runs);
	run->start_time = run->start_time == NO_TIME ? edge.draft.start
						     : MIN(run->start_time, edge.draft.start);
	run->end_time = MAX(run->end_time, edge.draft.end);
	return NULL;
}

static void note_exit(struct span_tracker *tracker, const struct batch_entry *entry)
{
	uint32_t id = idmap_number(&tracker->exit_index, entry->task.life, 0);
	vec_extend_to(&tracker->exit_times, id);
	tracker->exit_times.items[id - 1] = entry->record.time;
}

struct error *span_tracker_accept(struct span_tracker *tracker, const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	switch (record->type) {
	case RECORD_SPAN_EDGE:
		return record->time < 0 ? NULL : accept_edge(tracker, entry);
	case RECORD_SAMPLE:
		losses_saw_record(&tracker->losses, record->sample.cpu, record->time);
		return NULL;
	case RECORD_SWITCH:
		losses_saw_record(&tracker->losses, record->context_switch.cpu, record->time);
		return NULL;
	case RECORD_LOSS:
		losses_add(&tracker->losses, &record->loss, record->time);
		return NULL;
	case RECORD_EXIT:
		note_exit(tracker, entry);
		return NULL;
	default:
		syscall_names_follow(tracker->syscalls, record);
		return NULL;
	}
}

static uint32_t label_of_syscall(struct span_tracker *tracker, const struct span_draft *draft)
{
	unsigned abi = syscall_names_abi(tracker->syscalls, draft->label);
	uint32_t *label = idmap_at(&tracker->syscall_labels, draft->key, abi);
	if (!*label) {
		const char *name = syscall_names_find(tracker->syscalls, abi, draft->key);
		SCOPED(free_at) char *numbered = xasprintf("syscall %" PRId64, (int64_t)draft->key);
		*label = span_labels_find(&tracker->labels,
					  (struct span_name){ .source = SPAN_SYSCALL,
							      .name = name ? name : numbered });
	}
	return *label;
}

/* A thread may have gone to any CPU whose records are missing, ended the span there and begun
 * another. */
static void mark_losses(const struct span_tracker *tracker, struct span_draft *draft)
{
	if (draft->end_order <= draft->order)
		return;
	int64_t known = losses_whole_until(&tracker->losses, draft->is_on_cpu ? draft->cpu : NO_ID,
					   draft->start, draft->end);
	if (known == draft->end)
		return;
	draft->end = known;
	draft->end_order = 0;
	draft->status = SPAN_LOST;
}

static void end_with_thread(const struct span_tracker *tracker, struct span_draft *draft)
{
	uint32_t life = tracker->output.catalog->threads.items[draft->thread].life;
	uint32_t id = idmap_get(&tracker->exit_index, life, 0);
	if (id && tracker->exit_times.items[id - 1] >= draft->start)
		draft->end = MIN(draft->end, tracker->exit_times.items[id - 1]);
}

static struct error *finish_span(void *context, const struct span_draft *sorted)
{
	struct span_tracker *tracker = context;
	struct span_draft draft = *sorted;
	/* With both kinds of event, each call was recorded twice. */
	bool is_repeat = draft.source == SPAN_SYSCALL && !draft.is_numbered_syscall &&
			 tracker->has_numbered_syscalls;
	if (is_repeat || tracker->is_sampled[draft.source])
		return NULL;
	uint32_t label =
		draft.is_numbered_syscall ? label_of_syscall(tracker, &draft) : draft.label;
	if (!tracker->labels.all.items[label].is.is_asynchronous) {
		draft.key = 0;
		if (draft.status == SPAN_UNFINISHED)
			end_with_thread(tracker, &draft);
	}
	mark_losses(tracker, &draft);
	draft.label = span_labels_row(&tracker->labels, label);
	if (!source_nests((enum span_source)draft.source))
		draft.nest = 0;
	return span_writer_add(&tracker->writer, &draft);
}

static void add_notes(const struct span_tracker *tracker)
{
	struct catalog *catalog = tracker->output.catalog;
	struct note note = { .run = last_id(&catalog->runs), .subject = SPANS_SUBJECT };
	SCOPED(vec_free) struct buffer sampled = { 0 };
	for (enum span_source source = 0; source < SPAN_SOURCES; source++) {
		if (tracker->is_sampled[source])
			buffer_join(&sampled, " or ", span_source_names[source]);
	}
	note.id = NOTE_SPANS_SAMPLED;
	note.count = sampled.count != 0;
	catalog_add_note(
		catalog, note,
		"there are no %s spans, as -F or -c left out some of their events; give the rate to the other event alone, as in -e cpu-clock/freq=99/",
		buffer_text(&sampled));
	note.id = NOTE_SPAN_ENDS_UNMATCHED;
	note.count = sampled.count ? 0 : tracker->unmatched_ends;
	catalog_add_note(catalog, note, "%" PRIu64 " span%s left out, with an end but no beginning",
			 note.count, note.count == 1 ? " is" : "s are");
	note.id = NOTE_SPANS_ABANDONED;
	note.count = tracker->abandoned;
	catalog_add_note(
		catalog, note,
		"%" PRIu64
		" spans count as unfinished, as more than %d were open in one another or %d in all",
		note.count, MAX_SPAN_DEPTH, MAX_OPEN_SPANS);
	syscall_names_add_notes(tracker->syscalls, catalog);
}

struct error *span_tracker_end_run(struct span_tracker *tracker)
{
	struct catalog *catalog = tracker->output.catalog;
	TRY(abandon_all(tracker, vec_last(&catalog->runs)->end_time, &(uint64_t){ 0 }));
	syscall_names_settle(tracker->syscalls, catalog);
	TRY(span_sorter_read(&tracker->sorter, finish_span, tracker));
	TRY(span_writer_finish(&tracker->writer));
	add_notes(tracker);
	/* For the spans that a query makes of two events. */
	vec_each(window, &tracker->losses.of_any)
		vec_push(&catalog->losses, (struct loss){ .run = last_id(&catalog->runs),
							  .start_time = window->start,
							  .end_time = window->end });
	return NULL;
}
