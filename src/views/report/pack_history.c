/* page/history.js describes what is written here. */
#include <math.h>

#include "query/counter_series.h"
#include "query/span_scan.h"
#include "views/counters/text.h"
#include "views/report/pack.h"
#include "views/report/page.h"
#include "views/why/stretch.h"

/* What a browser takes in within a few seconds. */
#define MOST_STRETCHES 2000000
#define MOST_POINTS 2000000
#define MOST_COUNTERS 2000
#define NAMED_CAUSES 10

enum { THREAD, START, LENGTH, KIND, DETAIL, WAKER, CAUSES, STRETCH_COLUMNS };

/* A thread state or a span. */
struct stretch {
	struct time_window window;
	uint32_t thread; /* the report's */
	uint32_t life;   /* 0 if it is not the time of one thread */
	uint32_t kind, detail, waker;
};

struct stretches {
	struct stretch *items;
	size_t count, capacity;
};

struct history_packer {
	struct report *report;
	const struct selection *selection;
	uint32_t run;
	int64_t start, origin; /* of the run, and of the earliest stretch */
	uint32_t *last_rows;   /* of the catalog's threads, by life */
	struct explainer explainer;
	struct span_scanner scanner;
	struct stretches states, spans;
	struct named_spans span_names;
	struct idmap span_name_index;
	struct counter_selection counters;
	struct buffer columns;
	struct numbers sentences, weights;
};

static void history_packer_free(struct history_packer *packer)
{
	free(packer->last_rows);
	explainer_free(&packer->explainer);
	span_scanner_free(&packer->scanner);
	vec_free(&packer->states);
	vec_free(&packer->spans);
	vec_free(&packer->span_names);
	idmap_free(&packer->span_name_index);
	counter_selection_close(&packer->counters);
	vec_free(&packer->columns);
	vec_free(&packer->sentences);
	vec_free(&packer->weights);
}

/* A thread has one track for life, under its last name. */
static uint32_t track_of(struct history_packer *packer, uint32_t thread)
{
	const struct catalog *catalog = packer->selection->catalog;
	if (!packer->last_rows) {
		packer->last_rows = xcalloc(catalog->threads.count, sizeof(*packer->last_rows));
		each_row(row, &catalog->threads)
			packer->last_rows[row->life] = row_id(&catalog->threads, row);
	}
	return report_thread_of(packer->report,
				packer->last_rows[catalog->threads.items[thread].life]);
}

static void add_state(struct history_packer *packer, const struct thread_interval *interval,
		      struct time_window kept)
{
	struct time_window window = { .from = MAX(interval->start, MAX(kept.from, packer->start)),
				      .to = MIN(interval->end, kept.to) };
	if (window.from >= window.to || !packer->selection->kept_threads.items[interval->thread])
		return;
	bool has_waker = interval->ending == WOKEN_BY_THREAD && interval->waker;
	vec_push(
		&packer->states,
		(struct stretch){ .window = window,
				  .thread = track_of(packer, interval->thread),
				  .life = interval->life,
				  .kind = interval->state,
				  .detail = interval->cpu < 0 ? 0 : (uint32_t)interval->cpu + 1,
				  .waker = has_waker ? track_of(packer, interval->waker) + 1 : 0 });
}

static struct error *add_span(void *context, const struct named_span *span)
{
	struct history_packer *packer = context;
	if (span->run != packer->run || packer->spans.count > MOST_STRETCHES)
		return NULL;
	uint32_t name = idmap_number(
		&packer->span_name_index, (uintptr_t)span->name,
		strpool_id(&packer->scanner.texts, span->source, strlen(span->source)));
	if (name > packer->span_names.count)
		vec_push(&packer->span_names, *span);
	struct time_window window = span_kept_part(packer->selection, span);
	const struct thread *thread = &packer->selection->catalog->threads.items[span->is.thread];
	packer->origin = MIN(packer->origin, window.from);
	vec_push(&packer->spans, (struct stretch){ .window = window,
						   .thread = track_of(packer, span->is.thread),
						   .life = span->is_asynchronous ? 0 : thread->life,
						   .kind = name - 1,
						   .detail = span->is.status });
	return NULL;
}

/* Outer spans come before those in them. */
static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;
	int order = COMPARE(a->thread, b->thread);
	order = order ? order : COMPARE(a->window.from, b->window.from);
	order = order ? order : COMPARE(b->window.to, a->window.to);
	return order ? order : COMPARE(a->kind, b->kind);
}

/* Returns how many it added. Sentence 0 stands for all the smaller ones. */
static size_t add_causes(struct history_packer *packer, const struct stretch *stretch)
{
	struct time_window window = { .from = MAX(stretch->window.from, packer->start),
				      .to = stretch->window.to };
	explainer_explain(&packer->explainer, stretch->life, window);
	size_t count = 0;
	vec_each(cause, &packer->explainer.said) {
		if (count > NAMED_CAUSES) {
			*vec_last(&packer->sentences) = 0;
			*vec_last(&packer->weights) += (double)cause->weight;
		} else if (cause->weight) {
			vec_push(&packer->sentences, cause->sentence);
			vec_push(&packer->weights, (double)cause->weight);
			count++;
		}
	}
	return count;
}

static void put_stretches(struct history_packer *packer, struct output *output, const char *key,
			  struct stretches *stretches)
{
	static const char *const names[STRETCH_COLUMNS] = { "thread", "start", "length", "kind",
							    "detail", "waker", "causes" };
	struct numbers numbers[STRETCH_COLUMNS] = { 0 };
	vec_sort(stretches, compare_stretches);
	vec_each(stretch, stretches) {
		bool follows = stretch > stretches->items && stretch[-1].thread == stretch->thread;
		struct time_window window = stretch->window;
		int64_t before = follows ? stretch[-1].window.from : packer->origin;
		vec_push(&numbers[THREAD], stretch->thread);
		vec_push(&numbers[START], (double)((uint64_t)window.from - (uint64_t)before));
		vec_push(&numbers[LENGTH], (double)((uint64_t)window.to - (uint64_t)window.from));
		vec_push(&numbers[KIND], stretch->kind);
		vec_push(&numbers[DETAIL], stretch->detail);
		vec_push(&numbers[WAKER], stretch->waker);
		vec_push(&numbers[CAUSES], (double)add_causes(packer, stretch));
	}
	struct packed_column packed[STRETCH_COLUMNS];
	struct value members[STRETCH_COLUMNS];
	for (size_t i = 0; i < STRETCH_COLUMNS; i++) {
		members[i] =
			keyed(names[i], pack_column(&packer->columns, &numbers[i], &packed[i]));
		vec_free(&numbers[i]);
	}
	output_value(output, key, object_value(members, STRETCH_COLUMNS));
}

static void put_words(struct output *output, const char *key, const char *const *words)
{
	SCOPED(vec_free) VEC(struct value) values = { 0 };
	for (; *words; words++)
		vec_push(&values, text_value(*words));
	output_value(output, key, list_value(values.items, values.count));
}

static void put_causes(struct history_packer *packer, struct output *output)
{
	struct packed_column packed[2];
	struct value members[2];
	members[0] =
		keyed("sentence", pack_column(&packer->columns, &packer->sentences, &packed[0]));
	members[1] = keyed("weight", pack_column(&packer->columns, &packer->weights, &packed[1]));
	output_value(output, "causes", object_value(members, COUNT_OF(members)));
	SCOPED(vec_free) VEC(struct value) texts = { 0 };
	vec_push(&texts, text_value(""));
	for (uint32_t id = 1; id < packer->explainer.place_of_sentence.count; id++)
		vec_push(&texts, text_value(strpool_text(&packer->explainer.sentences, id)));
	output_value(output, "sentences", list_value(texts.items, texts.count));
}

static void put_span_names(const struct history_packer *packer, struct output *output)
{
	BEGIN_JSON_TABLE(output, "span_names", { "name" }, { "source" });
	vec_each(span, &packer->span_names)
		output_row(output,
			   (struct value[]){ text_value(span->name), text_value(span->source) });
	output_end_table(output);
}

/* A value is drawn from the start of the time that it speaks for. */
static void put_counter(struct history_packer *packer, struct output *output,
			const struct counter_series *series)
{
	const struct counter *counter = series->counter;
	bool is_of_interval = counter->kind == COUNTER_COUNT || counter->kind == COUNTER_RATE;
	SCOPED(vec_free) struct numbers steps = { 0 }, values = { 0 };
	long double before = packer->start;
	vec_each(piece, &series->pieces) {
		long double time = is_of_interval ? piece->start : piece->point.time;
		if (!isfinite(piece->point.value))
			continue;
		vec_push(&steps, (double)(time - before));
		vec_push(&values, piece->point.value);
		before = time;
	}
	struct packed_column packed[2];
	SCOPED(free_at) char *name = counter_describe(counter);
	struct value times = pack_column(&packer->columns, &steps, &packed[0]);
	output_row(output, (struct value[]){ text_value(name),
					     text_value(counter->unit ? counter->unit : ""), times,
					     pack_column(&packer->columns, &values, &packed[1]) });
}

static struct error *put_counters(struct history_packer *packer, struct output *output,
				  struct warnings *warnings)
{
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	struct error *error = NULL;
	size_t shown = 0, left_out = 0, points = 0;
	BEGIN_JSON_TABLE(output, "counters", { "name" }, { "unit" }, { "steps" }, { "values" });
	vec_each(id, &packer->counters.counters) {
		error = counter_series_load(&packer->counters, *id, &series);
		if (error)
			break;
		if (shown == MOST_COUNTERS || points + series.pieces.count > MOST_POINTS) {
			left_out++;
		} else if (series.pieces.count) {
			put_counter(packer, output, &series);
			points += series.pieces.count;
			shown++;
		}
	}
	output_end_table(output);
	if (left_out)
		warnings_add(
			warnings,
			"the Timeline tab has no room for %zu of the counters; `pdb counters` has them all",
			left_out);
	return error;
}

/* Those of the run that have times, whichever threads the filters name. */
static struct error *choose_counters(struct history_packer *packer)
{
	const struct filter *own = &packer->selection->filter;
	struct filter filter = { .run_number = packer->run,
				 .has_time = own->has_time,
				 .from = own->from,
				 .to = own->to,
				 .may_match_nothing = true };
	if (packer->selection->catalog->counters.count < 2)
		return NULL;
	TRY(counter_selection_open(&packer->counters, packer->selection->database, &filter,
				   (struct name_list){ 0 }));
	size_t count = 0;
	vec_each(id, &packer->counters.counters) {
		if (packer->selection->catalog->counters.items[*id].has_times)
			packer->counters.counters.items[count++] = *id;
	}
	packer->counters.counters.count = count;
	return NULL;
}

static struct error *gather(struct history_packer *packer, struct warnings *warnings)
{
	const struct selection *selection = packer->selection;
	TRY(error_wrap(explainer_load(&packer->explainer, selection->database, &selection->filter,
				      packer->run),
		       "%s", selection->database->name));
	struct time_window kept = selection_run_window(selection, packer->run);
	vec_each(life, &packer->explainer.history.lives) {
		for (size_t i = 0; i < life->intervals.count; i++) {
			if (packer->states.count <= MOST_STRETCHES)
				add_state(packer, &life->intervals.items[i], kept);
		}
	}
	TRY(span_scan(&packer->scanner, add_span, packer));
	if (packer->states.count + packer->spans.count > MOST_STRETCHES) {
		packer->states.count = packer->spans.count = 0;
		warnings_add(
			warnings,
			"the Timeline tab holds at most %s thread states and spans, so they are left out; choose fewer with --time or --pid",
			format_number(MOST_STRETCHES, STYLE_COUNT).text);
	}
	return choose_counters(packer);
}

struct error *pack_history(struct buffer *parts, struct report *report, struct warnings *warnings)
{
	const struct selection *selection = &report->profile->selection;
	const struct catalog *catalog = selection->catalog;
	uint32_t run = 1;
	while (run < catalog->runs.count && !selection_keeps_run(selection, run))
		run++;
	if (run == catalog->runs.count || catalog->runs.items[run].start_time == NO_TIME)
		return NULL;
	int64_t start = MAX(catalog->runs.items[run].start_time, 0);
	SCOPED(history_packer_free) struct history_packer packer = {
		.report = report,
		.selection = selection,
		.run = run,
		.start = start,
		.origin = start,
		.scanner = span_scanner_of(selection),
	};
	TRY(gather(&packer, warnings));
	if (!packer.states.count && !packer.spans.count && !packer.counters.counters.count)
		return NULL;
	report_extend_clock(report, run);

	struct json_part part;
	struct output *output = json_part_begin(&part);
	output_value(output, "run", unsigned_value(catalog->runs.count > 2 ? run : 0));
	output_value(output, "origin", number_value((double)((long double)packer.origin - start)));
	put_stretches(&packer, output, "states", &packer.states);
	put_stretches(&packer, output, "spans", &packer.spans);
	put_words(output, "state_names", thread_state_names);
	put_words(output, "statuses", span_status_names);
	put_span_names(&packer, output);
	put_causes(&packer, output);
	struct error *error = put_counters(&packer, output, warnings);
	json_part_end(&part, parts, "history-data");
	pack_element(parts, "history-columns", packer.columns.items, packer.columns.count);
	return error;
}
