#include "statistics/verdict.h"

#include <math.h>

#include "base/vec.h"

/* For a claim about one row alone. */
#define PLAIN_RISK 0.05
/* This part of the risk is shared out by cost, and the rest evenly. */
#define RISK_BY_COST 0.75
/* A row counts towards the typical change once the variance of its log ratio is below the first of
 * these, and weighs no more than at the second. */
#define MOST_RATIO_VARIANCE 0.25
#define LEAST_RATIO_VARIANCE 0.01
#define TYPICAL_DEVIATIONS 2.5

const char *const verdict_names[] = { "unsure", "same", "slower", "faster", "moved", NULL };

/* Infinite if a side is zero. */
static double log_ratio_variance(const struct estimate *estimate)
{
	return estimate->scales[BEFORE] / estimate->means[BEFORE] +
	       estimate->scales[AFTER] / estimate->means[AFTER];
}

struct log_ratio {
	double shift, variance, weight;
};

static int compare_log_ratios(const void *left, const void *right)
{
	return COMPARE(((const struct log_ratio *)left)->shift,
		       ((const struct log_ratio *)right)->shift);
}

/* The mean of the rows that agree with the weighted median. */
static struct typical_change find_typical_change(const struct noise *noise,
						 const struct cost_matrix *matrix)
{
	SCOPED(vec_free) VEC(struct log_ratio) ratios = { 0 };
	double all = 0, below = 0, median = 0;
	for (size_t row = 0; row < matrix->row_count; row++) {
		struct estimate estimate = noise_estimate(noise, matrix, row);
		struct log_ratio ratio = { .shift = log(estimate.means[AFTER] /
							estimate.means[BEFORE]),
					   .variance = log_ratio_variance(&estimate) };
		if (!isfinite(ratio.shift) ||
		    !(ratio.variance > 0 && ratio.variance < MOST_RATIO_VARIANCE))
			continue;
		ratio.weight = 1 / (ratio.variance + LEAST_RATIO_VARIANCE);
		all += ratio.weight;
		vec_push(&ratios, ratio);
	}
	vec_sort(&ratios, compare_log_ratios);
	for (size_t i = 0; i < ratios.count && below < all / 2; i++) {
		median = ratios.items[i].shift;
		below += ratios.items[i].weight;
	}
	size_t members = 0;
	double weight = 0, sum = 0, spread = 0;
	vec_each(ratio, &ratios) {
		if (fabs(ratio->shift - median) > TYPICAL_DEVIATIONS * sqrt(ratio->variance))
			continue;
		members++;
		weight += ratio->weight;
		sum += ratio->weight * ratio->shift;
		spread += ratio->weight * ratio->weight * ratio->variance;
	}
	if (members < 2 || weight <= all / 2)
		return (struct typical_change){ 0 };
	return (struct typical_change){ .exists = true,
					.shift = sum / weight,
					.variance = spread / (weight * weight) };
}

struct verdict_model verdict_model_fit(const struct cost_matrix *matrix,
				       struct verdict_options options)
{
	struct verdict_model model = { .options = options,
				       .noise = noise_fit(matrix, options.assumed_noise) };
	model.typical = find_typical_change(&model.noise, matrix);
	return model;
}

void verdict_model_free(struct verdict_model *model)
{
	noise_free(&model->noise);
}

/* The estimate with more noise: a relative variance for each side's mean. */
static struct estimate add_noise(struct estimate estimate, double before, double after, double dof)
{
	double own = log_ratio_variance(&estimate), added = before + after;
	/* Welch and Satterthwaite's degrees of freedom. */
	if (isfinite(own) && own > 0)
		estimate.dof =
			pow(own + added, 2) / (own * own / estimate.dof + added * added / dof);
	estimate.scales[BEFORE] += before * estimate.means[BEFORE];
	estimate.scales[AFTER] += after * estimate.means[AFTER];
	return estimate;
}

/* For after / before. Each mean is taken as a Poisson count times its scale. */
static struct interval ratio_interval(struct estimate estimate, double risk)
{
	const double *means = estimate.means, *scales = estimate.scales;
	struct interval counts = distribution_ratio_interval(
		means[AFTER] / scales[AFTER], means[BEFORE] / scales[BEFORE],
		distribution_student_limit(risk, estimate.dof));
	double unit = scales[AFTER] / scales[BEFORE];
	return (struct interval){ .low = counts.low * unit, .high = counts.high * unit };
}

static struct interval widest(struct interval a, struct interval b)
{
	return (struct interval){ .low = fmin(a.low, b.low), .high = fmax(a.high, b.high) };
}

static struct interval narrowest(struct interval a, struct interval b)
{
	return (struct interval){ .low = fmax(a.low, b.low), .high = fmin(a.high, b.high) };
}

struct test_family {
	const struct verdict_model *model;
	double common[SIDE_COUNT]; /* the common noise's variance in each side's mean */
	double common_margin;      /* the factor that it stays within */
	size_t standout_count;
};

struct row_test {
	struct estimate estimate;
	double ratio, risk;
	bool stands_out; /* from the typical row, in the direction of its change */
};

static bool stands_out(const struct typical_change *typical, const struct row_test *row)
{
	double half = typical->variance / 2, usual = exp(typical->shift);
	/* Most rows are far too close to need the exact test. */
	if (!typical->exists ||
	    fabs(log(row->ratio / usual)) < sqrt(log_ratio_variance(&row->estimate)))
		return false;
	struct interval interval =
		ratio_interval(add_noise(row->estimate, half, half, INFINITY), row->risk);
	return row->ratio > 1 ? interval.low > usual : interval.high < usual;
}

/*
 * Common noise is one draw, however many rows there are, so it needs no correction for their
 * number. For any row it is enough to add its margin. A row that stands out has already passed
 * the corrected test, and needs only to rule out that the others moved instead.
 */
static struct interval corrected_interval(const struct test_family *family,
					  const struct row_test *row, struct estimate whole)
{
	struct interval own = ratio_interval(row->estimate, row->risk);
	struct interval interval =
		narrowest(ratio_interval(whole, row->risk),
			  (struct interval){ .low = own.low / family->common_margin,
					     .high = own.high * family->common_margin });
	if (!row->stands_out)
		return interval;
	double risk = PLAIN_RISK / (double)family->standout_count;
	return narrowest(interval, widest(own, ratio_interval(whole, risk)));
}

static struct change test_row(const struct test_family *family, const struct row_test *row)
{
	const struct verdict_model *model = family->model;
	double least = model->options.min_change;
	if (isnan(row->ratio))
		return (struct change){ .size = NAN, .interval = { .low = -1, .high = INFINITY } };
	struct estimate whole = add_noise(row->estimate, family->common[BEFORE],
					  family->common[AFTER], model->noise.common.dof);
	struct change change = { .size = row->ratio - 1 };
	struct interval interval = { 0 };
	if (fabs(change.size) < least && log_ratio_variance(&whole) < least * least)
		interval = ratio_interval(whole, PLAIN_RISK);
	if (interval.low > fmax(1 - least, 0) && interval.high < 1 + least)
		change.verdict = VERDICT_SAME;
	else
		interval = corrected_interval(family, row, whole);
	/* A share that only moved with all the others says nothing of its own row. */
	bool is_typical = model->options.is_of_shares && model->typical.exists && !row->stands_out;
	if (!is_typical && interval.low > 1 && change.size >= least)
		change.verdict = VERDICT_SLOWER;
	if (!is_typical && interval.high < 1 && change.size <= -least)
		change.verdict = VERDICT_FASTER;
	change.interval = (struct interval){ .low = interval.low - 1, .high = interval.high - 1 };
	return change;
}

/* Bonferroni's correction, weighted by the cost of both sides together. Thousands of rows with a
 * sample or two would otherwise use up the risk that the hot ones need. */
static void share_out_risk(struct row_test *rows, size_t count, double risk)
{
	double cost = 0, tested = 0;
	for (size_t i = 0; i < count; i++) {
		if (isnan(rows[i].ratio))
			continue;
		rows[i].risk = rows[i].estimate.means[BEFORE] + rows[i].estimate.means[AFTER];
		cost += rows[i].risk;
		tested++;
	}
	for (size_t i = 0; i < count && tested > 0; i++)
		rows[i].risk =
			risk * (RISK_BY_COST * rows[i].risk / cost + (1 - RISK_BY_COST) / tested);
}

struct change *verdict_test_rows(const struct verdict_model *model,
				 const struct cost_matrix *matrix, double risk)
{
	size_t count = matrix->row_count;
	struct variance common = model->noise.common;
	struct test_family family = { .model = model };
	each_side(side)
		family.common[side] = common.value / (double)matrix->run_counts[side];
	family.common_margin = exp(distribution_student_limit(RISK_OF_OVERALL / 2, common.dof) *
				   sqrt(family.common[BEFORE] + family.common[AFTER]));

	SCOPED(free_at) struct row_test *rows = xcalloc(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++) {
		rows[i].estimate = noise_estimate(&model->noise, matrix, i);
		double before = rows[i].estimate.means[BEFORE],
		       after = rows[i].estimate.means[AFTER];
		rows[i].ratio = before < 0 || after < 0 ? NAN : after / before;
	}
	share_out_risk(rows, count, risk);
	for (size_t i = 0; i < count; i++) {
		rows[i].stands_out = !isnan(rows[i].ratio) && stands_out(&model->typical, &rows[i]);
		family.standout_count += rows[i].stands_out;
	}
	struct change *changes = xcalloc(count, sizeof(*changes));
	for (size_t i = 0; i < count; i++)
		changes[i] = test_row(&family, &rows[i]);
	return changes;
}
