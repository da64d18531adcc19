#include "views/counters/summary.h"

#include <math.h>

#include "query/ratios.h"

/* A trace's level is read at so many even steps, since its points come in bursts. */
#define MAX_STEPS 1000

static double position_of(const struct catalog *catalog, const struct counter_series *series,
			  const struct counter_piece *piece)
{
	return series->counter->has_times
		       ? counter_seconds(catalog, series->counter, piece->point.time)
		       : (double)(piece - series->pieces.items);
}

static bool is_of_trace(const struct counter *counter)
{
	return counter->has_times && counter->origin == SINCE_CAPTURE_CLOCK;
}

static struct course course_in_steps(const struct catalog *catalog,
				     const struct counter_series *series)
{
	struct course course = { 0 };
	const struct counter_piece *piece = series->pieces.items, *last = vec_last(&series->pieces);
	size_t steps = MIN(MAX(series->pieces.count, SPARK_WIDTH), MAX_STEPS);
	double start = counter_seconds(catalog, series->counter, piece->start);
	double width =
		(counter_seconds(catalog, series->counter, last->end) - start) / (double)steps;
	for (size_t step = 0; step < steps && width > 0; step++) {
		double from = start + width * (double)step, base = piece->point.value, excess = 0;
		for (;; piece++) {
			double end = counter_seconds(catalog, series->counter, piece->end);
			double held =
				fmin(end, from + width) -
				fmax(counter_seconds(catalog, series->counter, piece->start), from);
			excess += (piece->point.value - base) * fmax(held, 0) / width;
			if (piece == last || end > from + width)
				break;
		}
		vec_push(&course, (struct trend_point){ from + width / 2, base + excess });
	}
	return course;
}

struct course counter_course_of(const struct catalog *catalog, const struct counter_series *series)
{
	const struct counter *counter = series->counter;
	struct course course = { 0 };
	if (series->pieces.count && counter_kind_holds(counter->kind) && is_of_trace(counter))
		return course_in_steps(catalog, series);
	double usual = 0;
	vec_each(piece, &series->pieces)
		usual += (double)piece->point.interval / (double)series->pieces.count;
	vec_each(piece, &series->pieces) {
		struct trend_point point = { position_of(catalog, series, piece),
					     piece->point.value };
		double interval = (double)piece->point.interval;
		if (counter->kind == COUNTER_COUNT && counter->has_times && interval > 0) {
			/* The last interval is cut short, and says little. */
			if (interval < usual / 2 && piece == vec_last(&series->pieces))
				continue;
			point.value *= usual / interval;
		}
		if (counter->kind == COUNTER_CUMULATIVE) {
			if (piece == series->pieces.items || piece->point.after_restart)
				continue;
			point.value = (point.value - piece[-1].point.value) /
				      (point.time - position_of(catalog, series, piece - 1));
			if (!(point.value >= 0 && isfinite(point.value)))
				continue;
		}
		vec_push(&course, point);
	}
	return course;
}

/* A restart undoes a leak, so the test takes the longest stretch without one. */
static struct series_trend find_trend(const struct catalog *catalog,
				      const struct counter_series *series,
				      const struct course *course)
{
	size_t start = 0, best = 0, best_count = 0;
	for (size_t next = 0; next <= series->pieces.count; next++) {
		bool is_end = next == series->pieces.count;
		if (!is_end && !series->pieces.items[next].point.after_restart)
			continue;
		double time = is_end ? INFINITY
				     : position_of(catalog, series, &series->pieces.items[next]);
		size_t end = count_while(i, course->count, course->items[i].time < time);
		if (end - start >= best_count) {
			best = start;
			best_count = end - start;
		}
		start = end;
	}
	if (!best_count || series->counter->kind == COUNTER_STATE ||
	    series->pieces.count < TREND_FEWEST_POINTS)
		return (struct series_trend){ 0 };
	return trend_test(course->items + best, best_count);
}

static void fill_spark(struct counter_row *row, const struct course *course)
{
	double counts[SPARK_WIDTH] = { 0 };
	double length = course->count ? vec_last(course)->time - course->items->time : 0;
	row->spark_count = length > 0 ? MIN(course->count, SPARK_WIDTH) : 0;
	for (size_t i = 0; row->spark_count && i < course->count; i++) {
		double share = (course->items[i].time - course->items->time) / length;
		size_t bin = course->count <= (size_t)2 * SPARK_WIDTH
				     ? i * row->spark_count / course->count
				     : MIN((size_t)(share * SPARK_WIDTH), SPARK_WIDTH - 1);
		row->spark[bin] += (course->items[i].value - row->spark[bin]) / ++counts[bin];
	}
	for (size_t bin = 0; bin < row->spark_count; bin++) {
		if (counts[bin] == 0)
			row->spark[bin] = NAN;
	}
}

static struct counter_row row_of(const struct catalog *catalog, const struct counter_series *series)
{
	struct counter_row row = { .counter = series->counter,
				   .points = series->pieces.count,
				   .totals = counter_series_totals(series) };
	if (!row.points)
		return row;
	if (row.points == 1)
		row.only_point = series->pieces.items->point;
	row.seconds = position_of(catalog, series, vec_last(&series->pieces)) -
		      position_of(catalog, series, series->pieces.items);
	row.start = counter_seconds(catalog, row.counter, series->pieces.items->start);
	row.end = counter_seconds(catalog, row.counter, vec_last(&series->pieces)->end);
	SCOPED(vec_free) struct course course = counter_course_of(catalog, series);
	row.trend = find_trend(catalog, series, &course);
	if (row.points > 1)
		fill_spark(&row, &course);
	return row;
}

/* Over the intervals in which both were counted. NAN if there are none. */
static double divide(const struct counter_series *top, const struct counter_series *bottom)
{
	double above = 0, below = 0;
	if (!top->counter->has_times && top->pieces.count != bottom->pieces.count)
		return NAN;
	for (size_t i = 0, j = 0; i < top->pieces.count && j < bottom->pieces.count;) {
		const struct counter_piece *a = &top->pieces.items[i],
					   *b = &bottom->pieces.items[j];
		if (a->end == b->end) {
			above += a->point.value * a->part;
			below += b->point.value * b->part;
		}
		i += a->end <= b->end;
		j += b->end <= a->end;
	}
	return below > 0 ? above / below : NAN;
}

static int compare_instances(const struct counter *a, const struct counter *b)
{
	int64_t keys[][2] = { { a->run, b->run },
			      { a->has_times, b->has_times },
			      { a->scope, b->scope },
			      { a->instance, b->instance } };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (keys[i][0] != keys[i][1])
			return COMPARE(keys[i][0], keys[i][1]);
	}
	return strverscmp(a->instance_name ? a->instance_name : "",
			  b->instance_name ? b->instance_name : "");
}

static int by_instance(const void *left, const void *right)
{
	const struct counter *a = *(const struct counter *const *)left,
			     *b = *(const struct counter *const *)right;
	int order = compare_instances(a, b);
	return order ? order : COMPARE(a, b);
}

static struct error *add_ratios(struct counter_summary *summary,
				struct counter_selection *selection,
				const struct counter *const *counters, size_t count)
{
	SCOPED(vec_free) VEC(struct ratio_term) terms = { 0 };
	for (size_t i = 0; i < count; i++)
		vec_push(&terms, (struct ratio_term){ counters[i]->name,
						      ratios_nanoseconds_in(counters[i]->unit) });
	SCOPED(ratios_free) struct ratios ratios = ratios_find(terms.items, count);
	SCOPED(counter_series_free) struct counter_series top = { 0 };
	SCOPED(counter_series_free) struct counter_series bottom = { 0 };
	const struct catalog *catalog = summary->catalog;
	vec_each(ratio, &ratios) {
		TRY(counter_series_load(
			selection, row_id(&catalog->counters, counters[ratio->numerator]), &top));
		TRY(counter_series_load(selection,
					row_id(&catalog->counters, counters[ratio->denominator]),
					&bottom));
		double value = ratio->scale * divide(&top, &bottom);
		if (isfinite(value))
			vec_push(&summary->ratios,
				 (struct ratio_row){ .name = xstrdup(ratio->name),
						     .unit = ratio->unit,
						     .numerator = top.counter,
						     .denominator = bottom.counter,
						     .scale = ratio->scale,
						     .value = value });
	}
	return NULL;
}

static struct error *find_ratios(struct counter_summary *summary,
				 struct counter_selection *selection)
{
	SCOPED(vec_free) VEC(const struct counter *) counts = { 0 };
	vec_each(row, &summary->rows) {
		if (row->counter->kind == COUNTER_COUNT && row->points)
			vec_push(&counts, row->counter);
	}
	vec_sort(&counts, by_instance);
	for (size_t start = 0, end = 0; start < counts.count; start = end) {
		while (end < counts.count &&
		       !compare_instances(counts.items[start], counts.items[end]))
			end++;
		TRY(add_ratios(summary, selection, counts.items + start, end - start));
	}
	return NULL;
}

/* Rates in different units cannot be compared, so the surest comes first. */
static double rank_of(const struct counter_row *row)
{
	const struct series_trend *trend = &row->trend;
	if (trend->verdict == TREND_RISING)
		return 2 + trend->interval.low / trend->slope;
	return trend->may_rise;
}

static int by_rank(const void *left, const void *right)
{
	const struct counter_row *a = left, *b = right;
	int order = COMPARE(rank_of(b), rank_of(a));
	/* A log's order is its tool's, but a trace's is chance. */
	order = order ? order : COMPARE(a->counter->run, b->counter->run);
	order = order ? order : COMPARE(is_of_trace(b->counter), is_of_trace(a->counter));
	if (!order && is_of_trace(a->counter)) {
		order = strcmp(a->counter->name, b->counter->name);
		order = order ? order : compare_instances(a->counter, b->counter);
	}
	return order ? order : COMPARE(a->counter, b->counter);
}

struct error *counter_summary_build(struct counter_summary *summary,
				    struct counter_selection *selection)
{
	*summary = (struct counter_summary){ .catalog = selection->catalog,
					     .runs = selection->selection.runs };
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	vec_each(id, &selection->counters) {
		TRY(counter_series_load(selection, *id, &series));
		if (!series.pieces.count && series.counter->point_count)
			continue;
		struct counter_row row = row_of(summary->catalog, &series);
		vec_push(&summary->rows, row);
		summary->points += row.points;
		summary->rising += row.trend.verdict == TREND_RISING;
		summary->tested += row.trend.is_tested;
	}
	vec_sort(&summary->rows, by_rank);
	return find_ratios(summary, selection);
}

void counter_summary_free(struct counter_summary *summary)
{
	vec_each(ratio, &summary->ratios)
		free(ratio->name);
	vec_free(&summary->ratios);
	vec_free(&summary->rows);
}
