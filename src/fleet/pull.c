#include "fleet/pull.h"

#include <inttypes.h>

#include "fleet/rowbinary.h"
#include "fleet/schema.h"

#define SUM_TOTALS                                                                                 \
	"SELECT event, thread, stack, sum(samples), sum(weight), count() FROM {db}.totals "        \
	"WHERE upload IN chosen GROUP BY event, thread, stack"

struct sum {
	uint64_t order; /* the server's is by chance */
	uint32_t event, thread, stack;
	double samples, weight;
};

struct sums {
	struct sum *items;
	size_t count, capacity;
};

static struct error *put_facts(const struct pull *pull, const struct capture_group *group,
			       const struct record_sink *sink)
{
	TRY(sink_fact(sink, FACT_FORMAT, FORMAT_OF_PULL));
	SCOPED(free_at) char *count = xasprintf("%zu", group->count);
	TRY(group->count > 1 ? sink_fact(sink, FACT_CAPTURES, count)
			     : sink_fact(sink, "capture", group->members[0]->id));
	vec_each(key, &pull->groups->kept_keys) {
		SCOPED(free_at) char *fact = xasprintf(FACT_LABEL_PREFIX "%s", *key);
		TRY(sink_fact(sink, fact, run_labels_find(&group->members[0]->labels, *key)));
	}
	uint64_t lost = 0, damaged = 0;
	for (size_t i = 0; i < group->count; i++) {
		lost += group->members[i]->lost;
		damaged += group->members[i]->is_damaged;
	}
	TRY(sink_note(sink, NOTE_RECORDS_LOST, lost, "%" PRIu64 " records were lost in recording",
		      lost));
	return sink_note(sink, NOTE_CUT_OFF, damaged,
			 "%" PRIu64 " of the captures had been cut off", damaged);
}

/* `numbers` gets the number of each, by the server's id. */
static struct error *put_events(const struct capture_group *group, const struct record_sink *sink,
				struct idmap *numbers)
{
	for (size_t i = 0; i < group->count; i++) {
		vec_each(event, &group->members[i]->events) {
			size_t known = numbers->count;
			if (idmap_number(numbers, rowbinary_id_of_text(event->name), 0) <= known)
				continue;
			struct event_record record = {
				.name = event->name,
				.unit = event->unit,
				.is_tracepoint = event->flags & EVENT_IS_TRACEPOINT,
				.derived = event->flags & EVENT_IS_DERIVED,
				.counts_unknown = event->flags & EVENT_COUNTS_UNKNOWN,
				.call_graph = event->call_graph,
			};
			TRY(sink_emit(sink,
				      &(struct record){ .type = RECORD_EVENT, .event = record }));
		}
	}
	return NULL;
}

static int compare_sums(const void *left, const void *right)
{
	const struct sum *a = left, *b = right;
	return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->event, b->event);
}

static struct error *fetch_sums(struct pull *pull, const struct capture_group *group,
				const struct idmap *events, struct sums *sums)
{
	SCOPED(vec_free) struct buffer uploads = { 0 }, answer = { 0 };
	uint64_t rows_left = 0;
	for (size_t i = 0; i < group->count; i++) {
		rowbinary_put_id(&uploads, group->members[i]->upload);
		rows_left += group->members[i]->total_rows;
	}
	TRY(client_select(
		pull->client, SUM_TOTALS,
		(struct attachment[]){
			{ .name = "chosen", .columns = "upload UInt64", .rows = &uploads }, { 0 } },
		&answer));
	struct cursor rows = client_rows(&answer);
	while (cursor_left(&rows) && !rows.failed) {
		struct sum sum = { .event = idmap_get(events, cursor_u64(&rows), 0) };
		uint64_t thread = cursor_u64(&rows), stack = cursor_u64(&rows);
		sum.order = thread ^ stack;
		sum.thread = name_cache_want(&pull->names.wanted_threads, thread);
		sum.stack = name_cache_want(&pull->names.wanted_stacks, stack);
		sum.samples = rowbinary_amount(&rows);
		sum.weight = rowbinary_amount(&rows);
		rows_left -= cursor_u64(&rows);
		rows.failed |= !sum.event;
		vec_push(sums, sum);
	}
	if (rows.failed)
		return client_bad_answer(pull->client);
	vec_sort(sums, compare_sums);
	return rows_left ? client_totals_differ(pull->client) : NULL;
}

static struct error *put_sums(const struct name_cache *names, const struct sums *sums,
			      const struct record_sink *sink)
{
	SCOPED(vec_free) VEC(struct named_frame) frames = { 0 };
	vec_each(sum, sums) {
		const struct fetched_stack *stack = &names->stacks.items[sum->stack];
		const struct fetched_thread *thread = &names->threads.items[sum->thread];
		vec_reserve(&frames, stack->depth + 1);
		for (size_t i = 0; i < stack->depth; i++)
			frames.items[i] = names->frames.items[names->links.items[stack->first + i]];
		struct sample_record sample = { .event = sum->event - 1,
						.cpu = NO_ID,
						.count = sum->samples,
						.weight = sum->weight,
						.comm = thread->thread,
						.process_name = thread->process,
						.depth = stack->depth,
						.frames = frames.items };
		TRY(sink_emit(sink, &(struct record){ .type = RECORD_SAMPLE,
						      .time = NO_TIME,
						      .pid = NO_ID,
						      .tid = NO_ID,
						      .sample = sample }));
	}
	return NULL;
}

static struct error *read_run(void *context, size_t index, const struct record_sink *sink)
{
	struct pull *pull = context;
	const struct capture_group *group = &pull->groups->items[index];
	SCOPED(idmap_free) struct idmap events = { 0 };
	SCOPED(vec_free) struct sums sums = { 0 };
	TRY(put_facts(pull, group, sink));
	TRY(put_events(group, sink, &events));
	TRY(fetch_sums(pull, group, &events, &sums));
	TRY(name_cache_fetch(&pull->names, pull->client));
	return put_sums(&pull->names, &sums, sink);
}

struct run_source pull_source(struct pull *pull)
{
	return (struct run_source){ .count = pull->groups->count,
				    .read = read_run,
				    .context = pull };
}

void pull_free(struct pull *pull)
{
	name_cache_free(&pull->names);
}
