/*
 * Memory wanders: what it gains by chance it keeps, and the usual test of a fitted line finds a
 * trend in most such series. So the series is cut into a few parts, and the test asks whether the
 * steps from each part to the next agree. Chance, one jump and a cache that fills all make them
 * differ.
 */
#include "statistics/trend.h"

#include <math.h>

#include "base/vec.h"

#define PARTS 8
#define MAX_CELLS 1024
#define DAY 86400.0
/* Both are two-sided. A log has dozens of counters, so a verdict takes a small risk. */
#define VERDICT_RISK 0.01
#define INTERVAL_RISK 0.05
/* The steps between the means of a random walk's parts are correlated, and so understate the
 * error of its slope by this factor. For noise that fades they overstate it. */
#define WALK_FACTOR 1.3
#define CYCLE_GAIN 0.85
#define TRIMMED_SHARE 0.1
/* In standard deviations of the points about their line. */
#define FLAT_SCATTERS 2
#define CLEAR_SCATTERS 10
#define SHORTFALL_SCATTERS 5

const char *const trend_verdict_names[] = { "unsure", "flat", "rising", "falling", NULL };

struct stretch {
	const struct trend_point *points;
	size_t count;
};

static double length_of(struct stretch stretch)
{
	return stretch.points[stretch.count - 1].time - stretch.points->time;
}

static struct stretch part_of(struct stretch whole, size_t first, size_t end, size_t parts)
{
	size_t start = whole.count * first / parts;
	return (struct stretch){ whole.points + start, whole.count * end / parts - start };
}

struct line {
	struct trend_point centre;
	double slope, scatter;
};

static struct line fit_line(struct stretch stretch)
{
	const struct trend_point *first = stretch.points, *end = first + stretch.count;
	double time = 0, value = 0, spread = 0, product = 0, squares = 0;
	/* Measured from the first, a constant has no rounding error to show a trend in. */
	for (const struct trend_point *point = first; point < end; point++) {
		time += (point->time - first->time) / (double)stretch.count;
		value += (point->value - first->value) / (double)stretch.count;
	}
	struct line line = { .centre = { first->time + time, first->value + value } };
	for (const struct trend_point *point = first; point < end; point++) {
		spread += pow(point->time - line.centre.time, 2);
		product += (point->time - line.centre.time) * (point->value - line.centre.value);
	}
	line.slope = spread > 0 ? product / spread : 0;
	for (const struct trend_point *point = first; point < end; point++)
		squares += pow(point->value - line.centre.value -
				       line.slope * (point->time - line.centre.time),
			       2);
	line.scatter = sqrt(squares / fmax((double)stretch.count - 2, 1));
	return line;
}

static int compare_values(const void *left, const void *right)
{
	const struct trend_point *a = left, *b = right;
	return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->time, b->time);
}

/* The mean without the highest and lowest values, so that a spike hides nothing. */
static struct trend_point typical_point(struct stretch part)
{
	struct trend_point sorted[MAX_CELLS];
	memcpy(sorted, part.points, part.count * sizeof(*sorted));
	qsort(sorted, part.count, sizeof(*sorted), compare_values);
	size_t trimmed = (size_t)((double)part.count * TRIMMED_SHARE);
	struct stretch middle = { sorted + trimmed, part.count - 2 * trimmed };
	return (struct trend_point){ fit_line(part).centre.time, fit_line(middle).centre.value };
}

struct drift {
	double slope, error, dof;
	double from, length;
	double scatter, part_scatter;   /* of its points and of its parts, about the line */
	double early_slope, late_slope; /* of its halves */
	struct line end;                /* of its last quarter */
	bool has_daily_cycle;
};

static double margin_of(const struct drift *drift, double risk)
{
	return drift->error * distribution_student_limit(risk, drift->dof);
}

/* `spent` degrees of freedom have gone into the values already. */
static struct drift measure_drift(struct stretch stretch, double spent)
{
	size_t count = MIN(stretch.count, PARTS);
	struct trend_point parts[PARTS];
	for (size_t i = 0; i < count; i++)
		parts[i] = typical_point(part_of(stretch, i, i + 1, count));
	struct stretch means = { parts, count };
	struct drift drift = {
		.slope = fit_line(means).slope,
		.dof = (double)count - 2 - spent,
		.from = stretch.points->time,
		.length = length_of(stretch),
		.scatter = fit_line(stretch).scatter,
		.part_scatter = fit_line(means).scatter,
		.early_slope = fit_line(part_of(means, 0, 1, 2)).slope,
		.late_slope = fit_line(part_of(means, 1, 2, 2)).slope,
		.end = fit_line(part_of(stretch, 3, 4, 4)),
	};
	/* A random walk's variance grows with time. */
	double squares = 0;
	for (size_t i = 1; i < count; i++) {
		double time = parts[i].time - parts[i - 1].time;
		squares += pow(parts[i].value - parts[i - 1].value - drift.slope * time, 2) / time;
	}
	drift.error = WALK_FACTOR * sqrt(squares / drift.dof / length_of(means));
	return drift;
}

/* A log's points drift against the time of day, so this reads between them. NAN outside the
 * stretch, and in a gap. */
static double value_at(struct stretch stretch, double time)
{
	size_t next = count_while(i, stretch.count, stretch.points[i].time < time);
	if (next < stretch.count && stretch.points[next].time == time)
		return stretch.points[next].value;
	if (!next || next == stretch.count)
		return NAN;
	const struct trend_point *after = &stretch.points[next], *before = after - 1;
	double gap = after->time - before->time;
	return gap > 3 * length_of(stretch) / (double)stretch.count
		       ? NAN
		       : before->value +
				 (after->value - before->value) * (time - before->time) / gap;
}

/* Takes from each value what is usual at its time of day, but leaves the growth from day to day.
 * False if too few points have their like on the next day. */
static bool remove_daily_cycle(struct stretch stretch, struct trend_point *out)
{
	const struct trend_point *first = stretch.points, *end = first + stretch.count;
	size_t count = 0;
	for (const struct trend_point *point = first; point < end; point++) {
		out[count] =
			(struct trend_point){ point->time,
					      value_at(stretch, point->time + DAY) - point->value };
		count += !isnan(out[count].value);
	}
	if (count < stretch.count / 3)
		return false;
	double slope = typical_point((struct stretch){ out, count }).value / DAY;
	for (const struct trend_point *point = first; point < end; point++) {
		double days = 0, excess = 0;
		for (int day = -(int)((point->time - first->time) / DAY);
		     point->time + day * DAY <= end[-1].time; day++) {
			double value = value_at(stretch, point->time + day * DAY);
			if (!isnan(value))
				excess += (point->value - value + slope * day * DAY - excess) /
					  ++days;
		}
		*out++ = (struct trend_point){ point->time,
					       slope * (point->time - first->time) + excess };
	}
	return true;
}

static struct drift find_drift(struct stretch stretch)
{
	struct drift plain = measure_drift(stretch, 0);
	double days = length_of(stretch) / DAY;
	if (days < 1.9 || (double)stretch.count < fmax(4 * days, 2 * PARTS))
		return plain;
	struct trend_point adjusted[MAX_CELLS];
	if (!remove_daily_cycle(stretch, adjusted))
		return plain;
	struct stretch without = { adjusted, stretch.count };
	struct drift cyclic = measure_drift(without, fmax(PARTS / days - 1, 0));
	cyclic.has_daily_cycle = true;
	if (days > 2.9 && cyclic.error < plain.error / 2)
		return cyclic;
	/* A fitted cycle takes out some noise by chance, and would turn a jump into a slope. A real
	 * one does better than chance in both halves. */
	for (size_t half = 0; half < 2; half++) {
		if (!(fit_line(part_of(without, half, half + 1, 2)).scatter <
		      CYCLE_GAIN * sqrt(1 - 1 / days) *
			      fit_line(part_of(stretch, half, half + 1, 2)).scatter))
			return plain;
	}
	return cyclic;
}

/* Its last quarter falls short of the line by more than noise explains. */
static bool has_stopped(const struct drift *drift)
{
	return drift->slope != 0 && drift->end.slope / drift->slope < 1.0 / 3 &&
	       fabs(drift->slope - drift->end.slope) * drift->length / 4 >
		       SHORTFALL_SCATTERS * drift->end.scatter;
}

/* `share` is how much of its early pace it must keep. */
static bool keeps_pace(const struct drift *drift, double share)
{
	double sign = copysign(1, drift->slope);
	return sign * drift->late_slope >= share * sign * drift->early_slope && !has_stopped(drift);
}

static bool is_steady(const struct drift *drift, double risk, double share)
{
	return fabs(drift->slope) > margin_of(drift, risk) && keeps_pace(drift, share);
}

/* It moved far more than its noise, and that noise averages out within a part, unlike a walk's. */
static bool is_clear(const struct drift *drift)
{
	return fabs(drift->slope) * drift->length > CLEAR_SCATTERS * drift->scatter &&
	       drift->part_scatter < 0.75 * drift->scatter;
}

static bool is_flat(const struct drift *drift)
{
	return fabs(drift->slope) * drift->length <= FLAT_SCATTERS * drift->scatter;
}

static struct series_trend trend_of(const struct drift *drift, enum trend_verdict verdict)
{
	double margin = margin_of(drift, INTERVAL_RISK);
	return (struct series_trend){
		.verdict = verdict,
		.is_tested = true,
		.has_daily_cycle = drift->has_daily_cycle,
		.slope = drift->slope,
		.interval = { .low = drift->slope - margin, .high = drift->slope + margin },
		.from = drift->from,
		.to = drift->from + drift->length,
	};
}

static struct series_trend steady_trend(const struct drift *drift)
{
	return trend_of(drift, drift->slope > 0 ? TREND_RISING : TREND_FALLING);
}

static struct series_trend levelled_trend(const struct drift *drift)
{
	struct series_trend trend = trend_of(drift, TREND_FLAT);
	trend.has_levelled = true;
	return trend;
}

static struct series_trend judge(struct stretch all)
{
	struct drift whole = find_drift(all);
	if (is_steady(&whole, is_clear(&whole) ? INTERVAL_RISK : VERDICT_RISK, 0.5))
		return steady_trend(&whole);
	/* A leak may follow a start in which caches fill, or itself begin late. The tail of a
	 * filling cache looks much the same, so this second try is stricter. */
	bool has_halves = all.count >= (size_t)4 * PARTS;
	struct drift late = has_halves ? find_drift(part_of(all, 1, 2, 2)) : whole;
	if (has_halves && is_steady(&late, VERDICT_RISK / 2, 0.7))
		return steady_trend(&late);

	bool is_whole_suspect = is_steady(&whole, INTERVAL_RISK, 0.5);
	if (is_whole_suspect || (is_steady(&late, INTERVAL_RISK / 2, 0.7) && !is_flat(&late))) {
		struct series_trend trend =
			trend_of(is_whole_suspect ? &whole : &late, TREND_UNSURE);
		trend.may_rise = trend.slope > 0;
		return trend;
	}
	/* A steep start would pass for noise, and hide what follows. */
	if (is_flat(&whole) &&
	    fabs(whole.slope) * whole.length <= SHORTFALL_SCATTERS * late.scatter)
		return trend_of(&whole, TREND_FLAT);
	if (has_halves && is_flat(&late) && late.slope / whole.slope < 1.0 / 3)
		return levelled_trend(&late);
	if (has_halves && has_stopped(&whole)) {
		struct drift end = find_drift(part_of(all, 3, 4, 4));
		if (is_flat(&end))
			return levelled_trend(&end);
	}
	return trend_of(&whole, TREND_UNSURE);
}

/* Averages the points into cells of equal time, and leaves out those that are empty. In a long log
 * the cells divide a day, so that each day has the same ones. */
static size_t fill_cells(struct stretch all, struct trend_point *cells)
{
	double width = length_of(all) / (MAX_CELLS - 2);
	if (width < DAY && length_of(all) > DAY)
		width = DAY / floor(DAY / width);
	size_t count = 0;
	for (size_t start = 0, end = 0; start < all.count; start = end) {
		double cell = floor((all.points[start].time - all.points->time) / width);
		while (end < all.count &&
		       floor((all.points[end].time - all.points->time) / width) == cell)
			end++;
		cells[count++] =
			fit_line((struct stretch){ all.points + start, end - start }).centre;
	}
	return count;
}

struct series_trend trend_test(const struct trend_point *points, size_t count)
{
	struct stretch all = { points, count };
	if (count < TREND_FEWEST_POINTS || !(length_of(all) > 0))
		return (struct series_trend){ 0 };
	struct trend_point cells[MAX_CELLS];
	struct stretch coarse = { cells, fill_cells(all, cells) };
	return coarse.count < TREND_FEWEST_POINTS ? (struct series_trend){ 0 } : judge(coarse);
}
