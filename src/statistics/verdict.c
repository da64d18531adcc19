#include "statistics/verdict.h"

#include <math.h>

#include "base/vec.h"

/* For a claim about one row alone. */
#define PLAIN_RISK 0.05
/* This part of the risk is shared out by cost, and the rest evenly. */
#define RISK_BY_COST 0.75
/* A row has a say in what is typical once the variance of its log ratio is below the first of
 * these, and no more of a say than at the second. */
#define VAGUEST_VOTE 0.25
#define SUREST_VOTE 0.01
#define CROWD_DEVIATIONS 2.5

const char *const verdict_names[] = { "unsure", "same", "slower", "faster", NULL };

/* Infinite if a side is zero. */
static double log_ratio_variance(const struct estimate *estimate)
{
	return estimate->scales[BEFORE] / estimate->means[BEFORE] +
	       estimate->scales[AFTER] / estimate->means[AFTER];
}

struct vote {
	double shift, variance, weight;
};

static int compare_votes(const void *left, const void *right)
{
	return COMPARE(((const struct vote *)left)->shift, ((const struct vote *)right)->shift);
}

/* The mean of the rows that agree with the weighted median. */
static struct crowd find_crowd(const struct noise *noise, const struct cost_matrix *matrix)
{
	SCOPED(vec_free) VEC(struct vote) votes = { 0 };
	double all = 0, below = 0, median = 0;
	for (size_t row = 0; row < matrix->row_count; row++) {
		struct estimate estimate = noise_estimate(noise, matrix, row);
		struct vote vote = { log(estimate.means[AFTER] / estimate.means[BEFORE]),
				     log_ratio_variance(&estimate) };
		if (!isfinite(vote.shift) || !(vote.variance > 0 && vote.variance < VAGUEST_VOTE))
			continue;
		vote.weight = 1 / (vote.variance + SUREST_VOTE);
		all += vote.weight;
		vec_push(&votes, vote);
	}
	vec_sort(&votes, compare_votes);
	for (size_t i = 0; i < votes.count && below < all / 2; i++) {
		median = votes.items[i].shift;
		below += votes.items[i].weight;
	}
	size_t members = 0;
	double weight = 0, sum = 0, spread = 0;
	vec_each(vote, &votes) {
		if (fabs(vote->shift - median) > CROWD_DEVIATIONS * sqrt(vote->variance))
			continue;
		members++;
		weight += vote->weight;
		sum += vote->weight * vote->shift;
		spread += vote->weight * vote->weight * vote->variance;
	}
	if (members < 2 || weight <= all / 2)
		return (struct crowd){ 0 };
	return (struct crowd){ true, sum / weight, spread / (weight * weight) };
}

struct judge judge_prepare(const struct cost_matrix *matrix, struct judge_options options)
{
	struct judge judge = { options, noise_fit(matrix, options.assumed_noise) };
	judge.crowd = find_crowd(&judge.noise, matrix);
	return judge;
}

void judge_free(struct judge *judge)
{
	noise_free(&judge->noise);
}

/* The estimate with more noise: a relative variance for each side's mean. */
static struct estimate add_noise(struct estimate estimate, double before, double after,
				 double freedom)
{
	double own = log_ratio_variance(&estimate), added = before + after;
	/* Welch and Satterthwaite's degrees of freedom. */
	if (isfinite(own) && own > 0)
		estimate.freedom = pow(own + added, 2) /
				   (own * own / estimate.freedom + added * added / freedom);
	estimate.scales[BEFORE] += before * estimate.means[BEFORE];
	estimate.scales[AFTER] += after * estimate.means[AFTER];
	return estimate;
}

/* For after / before. Each mean is taken as a Poisson count times its scale. */
static struct interval ratio_interval(struct estimate estimate, double risk)
{
	const double *means = estimate.means, *scales = estimate.scales;
	struct interval counts =
		count_ratio_interval(means[AFTER] / scales[AFTER], means[BEFORE] / scales[BEFORE],
				     student_limit(risk, estimate.freedom));
	double unit = scales[AFTER] / scales[BEFORE];
	return (struct interval){ counts.low * unit, counts.high * unit };
}

static struct interval widest(struct interval a, struct interval b)
{
	return (struct interval){ fmin(a.low, b.low), fmax(a.high, b.high) };
}

static struct interval narrowest(struct interval a, struct interval b)
{
	return (struct interval){ fmax(a.low, b.low), fmin(a.high, b.high) };
}

struct trial {
	const struct judge *judge;
	double common[SIDE_COUNT]; /* the common noise's variance in each side's mean */
	double common_margin;      /* the factor that it stays within */
	size_t standout_count;
};

struct row_trial {
	struct estimate estimate;
	double ratio, risk;
	bool stands_out; /* from the crowd, in the direction of its change */
};

static bool stands_out(const struct crowd *crowd, const struct row_trial *row)
{
	double half = crowd->variance / 2, typical = exp(crowd->shift);
	/* Most rows are far too close to need the exact test. */
	if (!crowd->exists ||
	    fabs(log(row->ratio / typical)) < sqrt(log_ratio_variance(&row->estimate)))
		return false;
	struct interval interval =
		ratio_interval(add_noise(row->estimate, half, half, INFINITY), row->risk);
	return row->ratio > 1 ? interval.low > typical : interval.high < typical;
}

/*
 * Common noise is one draw, however many rows there are, so it needs no correction for their
 * number. For any row it is enough to add its margin. A row that stands out has already passed
 * the corrected test, and needs only to rule out that the others moved instead.
 */
static struct interval corrected_interval(const struct trial *trial, const struct row_trial *row,
					  struct estimate whole)
{
	struct interval own = ratio_interval(row->estimate, row->risk);
	struct interval interval = narrowest(ratio_interval(whole, row->risk),
					     (struct interval){ own.low / trial->common_margin,
								own.high * trial->common_margin });
	if (!row->stands_out)
		return interval;
	double risk = PLAIN_RISK / (double)trial->standout_count;
	return narrowest(interval, widest(own, ratio_interval(whole, risk)));
}

static struct change judge_row(const struct trial *trial, const struct row_trial *row)
{
	const struct judge *judge = trial->judge;
	double least = judge->options.min_change;
	if (isnan(row->ratio))
		return (struct change){ NAN, { -1, INFINITY } };
	struct estimate whole = add_noise(row->estimate, trial->common[BEFORE],
					  trial->common[AFTER], judge->noise.common.freedom);
	struct change change = { row->ratio - 1 };
	struct interval interval = { 0 };
	if (fabs(change.size) < least && log_ratio_variance(&whole) < least * least)
		interval = ratio_interval(whole, PLAIN_RISK);
	if (interval.low > fmax(1 - least, 0) && interval.high < 1 + least)
		change.verdict = VERDICT_SAME;
	else
		interval = corrected_interval(trial, row, whole);
	/* A share that only moved with all the others says nothing of its own row. */
	bool is_bystander = judge->options.is_of_shares && judge->crowd.exists && !row->stands_out;
	if (!is_bystander && interval.low > 1 && change.size >= least)
		change.verdict = VERDICT_SLOWER;
	if (!is_bystander && interval.high < 1 && change.size <= -least)
		change.verdict = VERDICT_FASTER;
	change.interval = (struct interval){ interval.low - 1, interval.high - 1 };
	return change;
}

/* Bonferroni's correction, weighted by the cost of both sides together. Thousands of rows with a
 * sample or two would otherwise use up the risk that the hot ones need. */
static void share_out_risk(struct row_trial *rows, size_t count, double risk)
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

struct change *judge_rows(const struct judge *judge, const struct cost_matrix *matrix, double risk)
{
	size_t count = matrix->row_count;
	struct variance common = judge->noise.common;
	struct trial trial = { judge };
	each_side(side)
		trial.common[side] = common.value / (double)matrix->run_counts[side];
	trial.common_margin = exp(student_limit(RISK_OF_OVERALL / 2, common.freedom) *
				  sqrt(trial.common[BEFORE] + trial.common[AFTER]));

	SCOPED(free_at) struct row_trial *rows = xcalloc(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++) {
		rows[i].estimate = noise_estimate(&judge->noise, matrix, i);
		double before = rows[i].estimate.means[BEFORE],
		       after = rows[i].estimate.means[AFTER];
		rows[i].ratio = before < 0 || after < 0 ? NAN : after / before;
	}
	share_out_risk(rows, count, risk);
	for (size_t i = 0; i < count; i++) {
		rows[i].stands_out = !isnan(rows[i].ratio) && stands_out(&judge->crowd, &rows[i]);
		trial.standout_count += rows[i].stands_out;
	}
	struct change *changes = xcalloc(count, sizeof(*changes));
	for (size_t i = 0; i < count; i++)
		changes[i] = judge_row(&trial, &rows[i]);
	return changes;
}
