#include "fleet/content.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/text.h"
#include "fleet/rowbinary.h"
#include "fleet/schema.h"
#include "store/total_reader.h"

enum dictionary_table { OF_FRAMES, OF_STACKS, OF_THREADS };

/* Paths, addresses and lines differ from device to device, and are left out. */
static void put_frame(struct buffer *row, const struct content *content, const struct frame *frame)
{
	const struct catalog *catalog = content->database->catalog;
	const struct dso *dso = catalog_dso_of(catalog, frame->function);
	SCOPED(free_at) char *extent = catalog_extent_name(catalog, frame->function);
	rowbinary_put_text(row, extent ? extent : catalog->functions.items[frame->function].name);
	rowbinary_put_text(row, dso->name);
	rowbinary_put_text(row, dso_kind_names[dso->kind]);
	rowbinary_put_text(row, frame->file);
	rowbinary_put_number(row, frame->inlined, 1);
	rowbinary_put_number(
		row, function_rows_get(content->whole.functions, frame->function).has_namesake, 1);
}

static void put_thread(struct buffer *row, const struct catalog *catalog, uint32_t thread)
{
	rowbinary_put_text(row, catalog_process_of(catalog, thread)->name);
	rowbinary_put_text(row, catalog->threads.items[thread].name);
}

static void find_ids(struct content *content)
{
	const struct catalog *catalog = content->database->catalog;
	SCOPED(vec_free) struct buffer row = { 0 };
	vec_push(&content->frame_ids, 0);
	each_row(frame, &catalog->frames) {
		row.count = 0;
		put_frame(&row, content, frame);
		vec_push(&content->frame_ids, rowbinary_id_of(row.items, row.count));
	}
	vec_push(&content->node_ids, 0);
	each_row(node, &content->whole.nodes) {
		row.count = 0;
		rowbinary_put_id(&row, content->node_ids.items[node->parent]);
		rowbinary_put_id(&row, content->frame_ids.items[node->frame]);
		vec_push(&content->node_ids, rowbinary_id_of(row.items, row.count));
	}
	vec_push(&content->thread_ids, 0);
	for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
		row.count = 0;
		put_thread(&row, catalog, thread);
		vec_push(&content->thread_ids, rowbinary_id_of(row.items, row.count));
	}
}

struct visit {
	struct content *content;
	uint64_t event;
};

static void add_total(void *context, const struct total *total)
{
	const struct visit *visit = context;
	struct content *content = visit->content;
	const struct catalog *catalog = content->database->catalog;
	uint32_t run = catalog_process_of(catalog, total->thread)->run;
	const struct location *leaf =
		&catalog->locations.items[content->whole.stacks->items[total->stack].location];
	struct origin *origin = &content->origins.items[run];
	origin->has_addresses |= leaf->has_offset;
	origin->sum_of_places += ((leaf->has_offset ? leaf->offset << 22 : 0) ^
				  (uint32_t)catalog->threads.items[total->thread].tid) *
				 HASH_MULTIPLIER * (uint64_t)MIN(total->samples, 0x1p62);
	vec_push(
		&content->totals,
		(struct named_total){
			.event = visit->event,
			.stack = content->node_ids.items[content->whole.leaves.items[total->stack]],
			.thread = content->thread_ids.items[total->thread],
			.samples = total->samples,
			.weight = total->weight,
			.run = run,
			.local_stack = total->stack,
			.local_thread = total->thread });
}

static int compare_totals(const void *left, const void *right)
{
	const struct named_total *a = left, *b = right;
	return a->run != b->run         ? COMPARE(a->run, b->run)
	       : a->event != b->event   ? COMPARE(a->event, b->event)
	       : a->thread != b->thread ? COMPARE(a->thread, b->thread)
					: COMPARE(a->stack, b->stack);
}

static void merge_totals(struct content *content)
{
	vec_sort(&content->totals, compare_totals);
	struct named_total *totals = content->totals.items;
	size_t count = 0;
	vec_each(total, &content->totals) {
		if (!count || compare_totals(&totals[count - 1], total)) {
			totals[count++] = *total;
			continue;
		}
		totals[count - 1].samples += total->samples;
		totals[count - 1].weight += total->weight;
	}
	content->totals.count = count;
}

static void describe_runs(struct content *content)
{
	const struct catalog *catalog = content->database->catalog;
	vec_extend_to(&content->captures, catalog->runs.count);
	each_row(row, &catalog->run_events) {
		const struct event *event = &catalog->events.items[row->event];
		if (row->samples == 0)
			continue;
		vec_push(&content->captures.items[row->run].events,
			 (struct capture_event){
				 .name = event->name,
				 .unit = event->unit,
				 .call_graph = row->call_graph,
				 .flags = (uint8_t)((event->is_tracepoint ? EVENT_IS_TRACEPOINT
									  : 0) |
						    (event->derived ? EVENT_IS_DERIVED : 0) |
						    (event->counts_unknown ? EVENT_COUNTS_UNKNOWN
									   : 0)),
				 .samples = row->samples,
				 .weight = row->weight });
	}
	each_row(fact, &catalog->facts) {
		if (text_equal(fact->key, FACT_HOSTNAME))
			content->origins.items[fact->run].host = fact->value;
		content->origins.items[fact->run].is_pulled |=
			text_equal(fact->key, FACT_FORMAT) &&
			text_equal(fact->value, FORMAT_OF_PULL);
	}
	each_row(note, &catalog->notes) {
		struct capture *capture = &content->captures.items[note->run];
		capture->lost += note->kind == NOTE_LOST ? note->count : 0;
		capture->is_damaged |= note->kind == NOTE_DAMAGED;
	}
}

struct error *content_load(struct content *content, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	*content = (struct content){ .database = database };
	TRY(stack_view_load(&content->whole, database,
			    (struct view_options){ .inlines = true, .art_frames = true }));
	TRY(stack_view_load(&content->shown, database, (struct view_options){ 0 }));
	find_ids(content);
	vec_extend_to(&content->origins, catalog->runs.count);
	each_row(event, &catalog->events) {
		struct visit visit = { .content = content,
				       .event = rowbinary_id_of_text(event->name) };
		TRY(error_wrap(totals_read(database, content->whole.stacks,
					   row_id(&catalog->events, event), add_total, &visit),
			       "%s", database->name));
	}
	merge_totals(content);
	describe_runs(content);
	content->labels = run_labels_load(database->catalog);
	return NULL;
}

void content_free(struct content *content)
{
	stack_view_free(&content->whole);
	stack_view_free(&content->shown);
	vec_free(&content->frame_ids);
	vec_free(&content->node_ids);
	vec_free(&content->thread_ids);
	vec_free(&content->totals);
	vec_free(&content->origins);
	run_labels_free(&content->labels);
	vec_each(capture, &content->captures)
		vec_free(&capture->events);
	vec_free(&content->captures);
}

static uint64_t id_of_amount(uint64_t id, double samples, double weight)
{
	SCOPED(vec_free) struct buffer row = { 0 };
	rowbinary_put_id(&row, id);
	rowbinary_put_double(&row, samples);
	rowbinary_put_double(&row, weight);
	return rowbinary_id_of(row.items, row.count);
}

/*
 * A run that perf recorded is known by its times, its threads' ids and its sums, so that it stays
 * one capture when it is imported again with other symbols. Text comes with its names, and may
 * have nothing else to tell it from other text.
 */
static XXH128_hash_t identity_of(const struct content *content, uint32_t id,
				 const struct named_total *totals, size_t count)
{
	const struct run *run = &content->database->catalog->runs.items[id];
	const struct origin *origin = &content->origins.items[id];
	SCOPED(vec_free) struct buffer text = { 0 };
	rowbinary_put_id(&text, (uint64_t)run->start_time);
	rowbinary_put_id(&text, (uint64_t)run->end_time);
	rowbinary_put_text(&text, origin->host);
	/* A sum, since events are numbered as a database met them. */
	uint64_t events = 0;
	vec_each(event, &content->captures.items[id].events)
		events += id_of_amount(rowbinary_id_of_text(event->name), event->samples,
				       event->weight);
	rowbinary_put_id(&text, events);
	rowbinary_put_id(&text, origin->sum_of_places);
	for (size_t i = 0; i < count && !origin->has_addresses; i++) {
		rowbinary_put_id(&text, totals[i].event);
		rowbinary_put_id(&text, totals[i].thread);
		rowbinary_put_id(&text, totals[i].stack);
		rowbinary_put_double(&text, totals[i].weight);
	}
	return XXH3_128bits(text.items, text.count);
}

struct capture *content_add_capture(struct content *content, uint32_t run,
				    const struct named_total *first, size_t count,
				    struct captures *captures)
{
	struct strpool *texts = &captures->texts;
	XXH128_hash_t hash = identity_of(content, run, first, count);
	SCOPED(free_at) char *id = xasprintf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	const struct capture *source = &content->captures.items[run];
	struct capture capture = { .id = strpool_intern(texts, id),
				   .total_rows = count,
				   .lost = source->lost,
				   .is_damaged = source->is_damaged };
	vec_each(event, &source->events) {
		vec_push(&capture.events, *event);
		vec_last(&capture.events)->name = strpool_intern(texts, event->name);
	}
	vec_each(label, &content->labels.items[run])
		vec_push(&capture.labels,
			 (struct run_label){ .key = strpool_intern(texts, label->key),
					     .value = strpool_intern(texts, label->value) });
	vec_push(captures, capture);
	return vec_last(captures);
}

static bool is_new(struct dictionary *dictionary, enum dictionary_table table, uint64_t id)
{
	size_t known = dictionary->known.count;
	return idmap_number(&dictionary->known, id, table) > known;
}

void content_add_names(const struct content *content, const struct named_total *total,
		       struct dictionary *dictionary)
{
	const struct catalog *catalog = content->database->catalog;
	const struct stack_node *nodes = content->whole.nodes.items;
	if (is_new(dictionary, OF_THREADS, total->thread)) {
		rowbinary_put_id(&dictionary->threads, total->thread);
		put_thread(&dictionary->threads, catalog, total->local_thread);
	}
	if (!is_new(dictionary, OF_STACKS, total->stack))
		return;
	uint32_t leaf = content->whole.leaves.items[total->local_stack];
	uint32_t shown = content->shown.leaves.items[total->local_stack];
	size_t depth = 0;
	for (uint32_t at = leaf; at; at = nodes[at].parent)
		depth++;
	rowbinary_put_id(&dictionary->stacks, total->stack);
	rowbinary_put_id(&dictionary->stacks,
			 content->frame_ids.items[content->shown.nodes.items[shown].frame]);
	buffer_append_uleb(&dictionary->stacks, depth);
	for (uint32_t at = leaf; at; at = nodes[at].parent) {
		uint64_t frame = content->frame_ids.items[nodes[at].frame];
		rowbinary_put_id(&dictionary->stacks, frame);
		if (is_new(dictionary, OF_FRAMES, frame)) {
			rowbinary_put_id(&dictionary->frames, frame);
			put_frame(&dictionary->frames, content, node_frame(&content->whole, at));
		}
	}
}

void dictionary_free(struct dictionary *dictionary)
{
	vec_free(&dictionary->frames);
	vec_free(&dictionary->stacks);
	vec_free(&dictionary->threads);
	idmap_free(&dictionary->known);
}
