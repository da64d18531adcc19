#include "query/span_pairs.h"

#include "base/span_stacks.h"
#include "base/text.h"
#include "query/events.h"
#include "query/sample_scan.h"

enum { BEGIN, END, EDGES };

struct pairing {
	struct span_scanner *scanner;
	const struct catalog *catalog;
	span_visitor visit;
	void *context;
	uint32_t events[EDGES];
	VEC(uint32_t) keys[EDGES]; /* fields */
	const char *name;
	uint32_t run;
	size_t first_loss, loss_count; /* of that run, in the catalog */
	struct span_stacks open;
};

static void pairing_free(struct pairing *pairing)
{
	vec_free(&pairing->keys[BEGIN]);
	vec_free(&pairing->keys[END]);
	span_stacks_free(&pairing->open);
}

/* The scheduler's statistics weigh what they measure, and so have periods when none is left out. */
static struct error *check_whole(const struct catalog *catalog, uint32_t id)
{
	const struct event *event = &catalog->events.items[id];
	each_row(row, &catalog->run_events) {
		if (row->event == id && event->is_tracepoint && row->weight > row->samples &&
		    (row->frequency || row->period > 1 || !strstr(event->name, "sched_stat")))
			return error_new(
				"-F or -c left out some of %s, so it cannot be paired; give the rate to the other event alone, as in -e cpu-clock/freq=99/",
				event->name);
	}
	return NULL;
}

/* "dev,sector", or "pid=next_pid" where the two events call it differently. */
static struct error *find_keys(struct pairing *pairing, const char *list, bool *wanted)
{
	SCOPED(free_at) char *copy = xstrdup(list);
	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		const char *first = strsep(&item, "="),
			   *names[EDGES] = { first, item ? item : first };
		for (int edge = BEGIN; edge < EDGES; edge++) {
			uint32_t field;
			TRY(events_find_field(pairing->catalog, pairing->events[edge], names[edge],
					      &field));
			vec_push(&pairing->keys[edge], field);
			wanted[field] = true;
		}
	}
	return NULL;
}

/* "sched:sched_waking/period=1/" is "sched_waking". */
static const char *bare_name(struct strpool *texts, const struct event *event)
{
	const char *name = event->name, *colon = strchr(name, ':');
	if (!event->is_tracepoint)
		return name;
	name = colon ? colon + 1 : name;
	return strpool_text(texts, strpool_id(texts, name, strcspn(name, ":/")));
}

/* False if the sample lacks one of the key's fields. */
static bool stack_of(const struct pairing *pairing, const struct sample *sample, int edge,
		     uint64_t *stack)
{
	const struct thread *thread = &pairing->catalog->threads.items[sample->thread];
	*stack = 0;
	/* Each CPU has an idle task of its own, and all have the tid 0. */
	if (!pairing->keys[edge].count)
		*stack = pack_ids(thread->life, thread->tid ? 0 : (uint32_t)sample->cpu);
	vec_each(id, &pairing->keys[edge]) {
		const struct field_reading *field = &sample->fields[*id];
		if (field->kind == READING_ABSENT)
			return false;
		*stack =
			hash_pair(*stack, field->kind == READING_NUMBER
						  ? (uint64_t)field->number
						  : hash_bytes(field->data.data, field->data.size));
	}
	return true;
}

static struct error *close_top(struct pairing *pairing, uint64_t stack, int64_t time,
			       enum span_status status)
{
	struct stacked_span open = span_stacks_pop(&pairing->open, stack);
	struct span span = { .start = open.is.start,
			     .end = MAX(time, open.is.start),
			     .thread = open.is.thread,
			     .cpu = open.is.cpu,
			     .depth = open.depth,
			     .status = status };
	const struct loss *losses = pairing->catalog->losses.items + pairing->first_loss;
	size_t over = count_while(i, pairing->loss_count, losses[i].end_time <= span.start);
	if (over < pairing->loss_count && MAX(losses[over].start_time, span.start) < span.end) {
		span.end = MAX(losses[over].start_time, span.start);
		span.status = SPAN_LOST;
	}
	struct stacked_span *outer = span_stacks_top(&pairing->open, stack);
	if (span.status == SPAN_FINISHED) {
		span.self = MAX(span_length(&span) - open.inner, 0);
		if (outer)
			outer->inner += span_length(&span);
	}
	return pairing->visit(
		pairing->context,
		&(struct named_span){ .is = span,
				      .run = pairing->run,
				      .name = pairing->name,
				      .source = "events",
				      .is_asynchronous = pairing->keys[BEGIN].count });
}

static struct error *end_run(struct pairing *pairing)
{
	SCOPED(vec_free) struct stack_keys stacks = span_stacks_keys(&pairing->open);
	vec_each(stack, &stacks) {
		while (span_stacks_top(&pairing->open, *stack))
			TRY(close_top(pairing, *stack,
				      pairing->catalog->runs.items[pairing->run].end_time,
				      SPAN_UNFINISHED));
	}
	return NULL;
}

static void begin_run(struct pairing *pairing, uint32_t run)
{
	const struct loss *losses = pairing->catalog->losses.items;
	size_t count = pairing->catalog->losses.count;
	pairing->run = run;
	pairing->first_loss = count_while(i, count, losses[i].run < run);
	pairing->loss_count = count_while(i, count - pairing->first_loss,
					  losses[pairing->first_loss + i].run == run);
}

/* An event that is both ends one span and begins the next. */
static struct error *pair_sample(void *context, const struct sample *sample, bool *stop)
{
	struct pairing *pairing = context;
	uint64_t stack;
	*stop = false;
	if (sample->run != pairing->run) {
		TRY(end_run(pairing));
		begin_run(pairing, sample->run);
	}
	if (sample->time == NO_TIME)
		return NULL;
	if (sample->event == pairing->events[END]) {
		if (stack_of(pairing, sample, END, &stack) &&
		    span_stacks_top(&pairing->open, stack))
			TRY(close_top(pairing, stack, sample->time, SPAN_FINISHED));
		else
			pairing->scanner->unmatched_ends++;
	}
	if (sample->event != pairing->events[BEGIN] || !stack_of(pairing, sample, BEGIN, &stack))
		return NULL;
	/* A key names one operation. Left open, the earlier one would take some stray end. */
	if (pairing->keys[BEGIN].count && span_stacks_top(&pairing->open, stack))
		TRY(close_top(pairing, stack, sample->time, SPAN_UNFINISHED));
	span_stacks_push(&pairing->open, stack,
			 &(struct span_draft){ .start = sample->time,
					       .thread = sample->thread,
					       .cpu = sample->cpu });
	return NULL;
}

struct error *span_pairs_scan(struct span_scanner *scanner, span_visitor visit, void *context)
{
	const struct catalog *catalog = scanner->selection->catalog;
	SCOPED(pairing_free) struct pairing pairing = {
		.scanner = scanner, .catalog = catalog, .visit = visit, .context = context
	};
	SCOPED(free_at) bool *events = xcalloc(catalog->events.count, sizeof(*events));
	SCOPED(free_at) bool *fields = xcalloc(catalog->fields.count, sizeof(*fields));
	const char *names[EDGES] = { scanner->choice.begin, scanner->choice.end };
	for (int edge = BEGIN; edge < EDGES; edge++) {
		TRY(events_find_by_name(catalog, names[edge], &pairing.events[edge]));
		TRY(check_whole(catalog, pairing.events[edge]));
		events[pairing.events[edge]] = true;
	}
	if (scanner->choice.key)
		TRY(find_keys(&pairing, scanner->choice.key, fields));
	pairing.name = bare_name(&scanner->texts, &catalog->events.items[pairing.events[BEGIN]]);
	scanner->unmatched_ends = 0;
	TRY(scan_samples(scanner->selection, &(struct sample_scan){ .events = events,
								    .fields = fields,
								    .in_time_order = true,
								    .with_rejected = true,
								    .visit = pair_sample,
								    .context = &pairing }));
	return end_run(&pairing);
}
