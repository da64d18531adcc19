#include "query/counter_series.h"

#include <math.h>
#include <stdio.h>

#include "base/choices.h"
#include "base/text.h"
#include "query/filter_names.h"
#include "query/filter_table.h"
#include "store/database.h"

const char *const counter_filter_names[] = { "run",  "where", "pid",  "tid",
					     "comm", "cpu",   "time", NULL };

static const char *id_in_scope(const struct counter *counter, enum counter_scope scope,
			       char space[static NAME_SPACE])
{
	snprintf(space, NAME_SPACE, "%d", counter->instance);
	return counter->scope == scope ? space : NULL;
}

static const char *pid_of(const struct catalog *catalog, uint32_t id, char space[static NAME_SPACE])
{
	return id_in_scope(&catalog->counters.items[id], COUNTER_OF_PROCESS, space);
}

static const char *tid_of(const struct catalog *catalog, uint32_t id, char space[static NAME_SPACE])
{
	return id_in_scope(&catalog->counters.items[id], COUNTER_OF_THREAD, space);
}

static const char *comm_of(const struct catalog *catalog, uint32_t id,
			   char space[static NAME_SPACE])
{
	const struct counter *counter = &catalog->counters.items[id];
	*space = '\0';
	return counter->scope == COUNTER_OF_PROCESS || counter->scope == COUNTER_OF_THREAD
		       ? counter->instance_name
		       : NULL;
}

static struct error *keep_tasks(struct selection *selection, const struct filter *filter,
				bool *kept)
{
	static const struct {
		const char *option;
		struct chooser chooser;
	} kinds[] = {
		{ "pid", { .what = "counter of pid", .name_of = pid_of } },
		{ "tid", { .what = "counter of tid", .name_of = tid_of } },
		{ "comm",
		  { .what = "counter of a task named",
		    .name_of = comm_of,
		    .is_meant = filter_name_matches } },
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		struct name_list values = filter_values(filter, kinds[i].option);
		struct chooser chooser = kinds[i].chooser;
		chooser.count = selection->catalog->counters.count;
		chooser.unmatched = filter->may_match_nothing ? &selection->unmatched : NULL;
		if (values.count)
			TRY(filter_keep_named(selection->catalog, &chooser, values, kept));
	}
	return NULL;
}

static struct error *mark_matches(const struct catalog *catalog, const char *pattern,
				  bool may_match_nothing, bool *kept)
{
	size_t count = catalog->counters.count;
	SCOPED(free_at) const char **names = xcalloc(count, sizeof(*names));
	SCOPED(free_at) bool *matches = xcalloc(count, sizeof(bool));
	for (size_t id = 1; id < count; id++)
		names[id] = catalog->counters.items[id].name;
	TRY(filter_match_names(names, count, pattern, matches));
	for (size_t id = 1; id < count; id++)
		kept[id] |= matches[id];
	if (may_match_nothing || memchr(matches, true, count))
		return NULL;
	SCOPED(choices_free) struct choices choices = { 0 };
	for (size_t id = 1; id < count; id++)
		choices_add(&choices, names[id]);
	return choices_error(&choices, "counter matches", pattern);
}

static bool is_in_place(const struct selection *selection, const struct counter *counter)
{
	const struct filter *filter = &selection->filter;
	size_t cpus = selection->kept_cpus.count;
	return selection_keeps_run(selection, counter->run) &&
	       (!filter->has_time || counter->has_times) &&
	       (!cpus || (counter->scope == COUNTER_OF_CPU && (size_t)counter->instance < cpus &&
			  selection->kept_cpus.items[counter->instance]));
}

static struct error *nothing_left(const struct selection *selection)
{
	SCOPED(choices_free) struct choices cpus = { 0 };
	bool has_times = false;
	each_row(counter, &selection->catalog->counters) {
		choices_add(&cpus, id_in_scope(counter, COUNTER_OF_CPU, (char[NAME_SPACE]){ 0 }));
		has_times |= counter->has_times;
	}
	SCOPED(free_at) char *list = choices_list(&cpus);
	if (selection->filter.has_time && !has_times)
		return error_new("--time cannot apply: the counters have no times");
	if (selection->kept_cpus.count)
		return error_new("no counter passes the filters; %s%s",
				 *list ? "the CPUs are " : "none is of a single CPU", list);
	return error_new("no counter passes the filters");
}

struct error *counter_selection_open(struct counter_selection *out, const struct database *database,
				     const struct filter *filter, struct name_list patterns)
{
	const struct catalog *catalog = database->catalog;
	*out = (struct counter_selection){ .catalog = catalog };
	TRY(counter_reader_open(&out->reader, database));
	struct filter places = *filter;
	filter_keep_only(&places, (const char *[]){ "run", "where", "cpu", "time", NULL });
	TRY(filter_select(&places, database, &out->selection));

	SCOPED(free_at) bool *kept = xcalloc(catalog->counters.count, sizeof(bool));
	memset(kept, !patterns.count, catalog->counters.count);
	for (size_t i = 0; i < patterns.count; i++)
		TRY(mark_matches(catalog, patterns.items[i], filter->may_match_nothing, kept));
	TRY(keep_tasks(&out->selection, filter, kept));
	for (uint32_t id = 1; id < catalog->counters.count; id++) {
		if (kept[id] && is_in_place(&out->selection, &catalog->counters.items[id]))
			vec_push(&out->counters, id);
	}
	return out->counters.count || filter->may_match_nothing ? NULL
								: nothing_left(&out->selection);
}

void counter_selection_close(struct counter_selection *selection)
{
	selection_free(&selection->selection);
	counter_reader_close(&selection->reader);
	vec_free(&selection->counters);
	vec_free(&selection->points);
}

/* A trace would have shown any later change. A log says nothing of what followed it. */
static int64_t last_moment(const struct catalog *catalog, const struct counter *counter,
			   int64_t last_point)
{
	if (counter->origin != SINCE_CAPTURE_CLOCK)
		return last_point;
	int64_t end = counter->end_time != NO_TIME ? counter->end_time
						   : catalog->runs.items[counter->run].end_time;
	return MAX(MIN(end, MAX_COUNTER_TIME), last_point);
}

/* A change may be among the records that were lost, so a level is known only up to there. */
static int64_t known_until(const struct catalog *catalog, const struct counter *counter,
			   const struct counter_piece *piece)
{
	const struct loss *losses = catalog->losses.items;
	size_t next =
		count_while(i, catalog->losses.count,
			    losses[i].run < counter->run || (losses[i].run == counter->run &&
							     losses[i].end_time <= piece->start));
	if (counter->origin != SINCE_CAPTURE_CLOCK || next == catalog->losses.count ||
	    losses[next].run != counter->run)
		return piece->end;
	return MIN(piece->end, MAX(losses[next].start_time, piece->start));
}

static struct counter_piece piece_of(const struct counter_selection *selection,
				     const struct counter *counter, size_t index)
{
	const struct counter_point *point = &selection->points.items[index];
	const struct counter_point *next = index + 1 < selection->points.count ? point + 1 : NULL;
	struct counter_piece piece = { .point = *point,
				       .start = point->time - point->interval,
				       .end = point->time,
				       .part = 1 };
	if (!counter->has_times)
		return piece;
	if (counter_kind_holds(counter->kind)) {
		if (!next)
			piece.end = last_moment(selection->catalog, counter, point->time);
		else if (!next->after_restart)
			piece.end = next->time;
		piece.end = known_until(selection->catalog, counter, &piece);
	} else if (!point->interval && next && !next->after_restart) {
		piece.start -= next->interval;
	}
	return piece;
}

/* False if nothing is left of it. */
static bool clip(struct counter_piece *piece, struct time_window window)
{
	double length = counter_piece_length(piece);
	if (length == 0)
		return piece->end >= window.from && piece->end < window.to;
	piece->start = MAX(piece->start, window.from);
	piece->end = MIN(piece->end, window.to);
	piece->point.time = MIN(MAX(piece->point.time, piece->start), piece->end);
	piece->part = counter_piece_length(piece) / length;
	return piece->start < piece->end;
}

struct error *counter_series_load(struct counter_selection *selection, uint32_t counter,
				  struct counter_series *series)
{
	series->counter = &selection->catalog->counters.items[counter];
	series->pieces.count = 0;
	TRY(counter_reader_load(&selection->reader, counter, &selection->points));
	struct time_window window =
		selection_run_window(&selection->selection, series->counter->run);
	for (size_t i = 0; i < selection->points.count; i++) {
		struct counter_piece piece = piece_of(selection, series->counter, i);
		if (!selection->selection.filter.has_time || clip(&piece, window))
			vec_push(&series->pieces, piece);
	}
	return NULL;
}

void counter_series_free(struct counter_series *series)
{
	vec_free(&series->pieces);
}

/* It begins again after a restart, or where it went back. */
static double growth_of(const struct counter_series *series)
{
	double growth = 0;
	for (size_t i = 1; i < series->pieces.count; i++) {
		const struct counter_point *point = &series->pieces.items[i].point;
		double step = point->value - series->pieces.items[i - 1].point.value;
		growth += step < 0 || point->after_restart ? point->value : step;
	}
	return series->pieces.count > 1 ? growth : NAN;
}

struct counter_totals counter_series_totals(const struct counter_series *series)
{
	struct counter_totals totals = {
		.min = NAN, .mean = NAN, .max = NAN, .first = NAN, .last = NAN, .total = NAN
	};
	if (!series->pieces.count)
		return totals;
	totals.first = series->pieces.items->point.value;
	totals.last = vec_last(&series->pieces)->point.value;
	/* The extra digits keep a sum of decimals free of rounding noise. */
	long double sum = 0, parts = 0, by_time = 0, counted = 0, known = 0;
	vec_each(piece, &series->pieces) {
		double value = piece->point.value;
		totals.min = fmin(totals.min, value);
		totals.max = fmax(totals.max, value);
		totals.covered += counter_piece_length(piece);
		sum += (long double)value * piece->part;
		parts += piece->part;
		by_time += (long double)value * counter_piece_length(piece);
		counted += piece->point.counted;
		known += piece->point.counted > 0;
	}
	enum counter_kind kind = series->counter->kind;
	totals.counted = known > 0 ? (double)(counted / known) : 0;
	if (kind != COUNTER_STATE)
		totals.mean = (double)(kind != COUNTER_COUNT && totals.covered > 0
					       ? by_time / totals.covered
					       : sum / parts);
	if (kind == COUNTER_COUNT)
		totals.total = (double)sum;
	if (kind == COUNTER_CUMULATIVE)
		totals.total = growth_of(series);
	return totals;
}
