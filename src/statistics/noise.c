#include "statistics/noise.h"

#include <math.h>

#include "statistics/distributions.h"

#define ASSUMED_DOF 2
/* Stands for a variance that is taken as known. */
#define FULL_DOF 1000
#define FEWEST_PRIOR_DOF 4
#define PRIOR_DOF_DOUBLINGS 5
/* Rows are taken to differ as much as they can at this cost in log-likelihood. */
#define CAUTION 1
/* A row that varies this many deviations more than the fit allows goes by its own variance. */
#define OUTLIER_DEVIATIONS 2.6
/* Keeps one very steady row from deciding the run factors alone. */
#define LEAST_FACTOR_VARIANCE 1e-4
#define FACTOR_ROUNDS 3
#define FIT_ROUNDS 3

static struct observation sum_runs(const struct cost_matrix *matrix, size_t row, enum side side)
{
	struct observations runs = cost_matrix_row(matrix, row, side);
	struct observation sum = { 0 };
	vec_each(cell, &runs) {
		sum.weight += cell->weight;
		sum.squares += cell->squares;
	}
	return sum;
}

static void find_sample_weights(struct noise *noise, const struct cost_matrix *matrix)
{
	double *weights = noise->sample_weights;
	each_side(side) {
		struct observation all = { 0 };
		for (size_t row = 0; row < matrix->row_count; row++) {
			struct observation sum = sum_runs(matrix, row, side);
			all.weight += fabs(sum.weight);
			all.squares += sum.squares;
		}
		weights[side] = all.weight > 0 ? all.squares / all.weight : 0;
	}
	each_side(side) {
		if (!(weights[side] > 0))
			weights[side] =
				weights[other_side(side)] > 0 ? weights[other_side(side)] : 1;
	}
}

/* One row on one side. */
struct side_statistics {
	double mean, sample_weight;
	double variance, dof; /* relative, once the run factors are taken out */
	bool is_regular;      /* it appears in most runs */
};

struct row_statistics {
	struct side_statistics sides[SIDE_COUNT];
};

static struct side_statistics statistics_of_side(const struct noise *noise,
						 const struct cost_matrix *matrix, size_t row,
						 enum side side)
{
	struct observations runs = cost_matrix_row(matrix, row, side);
	size_t count = matrix->run_counts[side], appearances = 0;
	struct observation sum = sum_runs(matrix, row, side);
	struct side_statistics stats = { .mean = sum.weight / (double)count };
	if (!(stats.mean > 0))
		return stats;
	stats.sample_weight = sum.squares / sum.weight;
	stats.dof = (double)count - 1;
	if (count == 1)
		return stats;
	/* In a run that lacks the row, the residual is the run's factor. */
	double squares = 0, absent_squares = noise->factor_squares[side];
	vec_each(cell, &runs) {
		double factor = noise->run_factors[side][cell->run];
		double residual = cell->weight / stats.mean - factor;
		squares += residual * residual;
		absent_squares -= factor * factor;
		appearances += cell->weight > 0;
	}
	if (runs.count < count)
		squares += fmax(absent_squares, 0);
	stats.variance = squares / stats.dof;
	stats.is_regular = 2 * appearances > count;
	return stats;
}

/* A side that happened to draw only light samples, or none, could have drawn the other's. */
static struct row_statistics statistics_of(const struct noise *noise,
					   const struct cost_matrix *matrix, size_t row)
{
	struct row_statistics stats;
	double heaviness = 0;
	each_side(side) {
		stats.sides[side] = statistics_of_side(noise, matrix, row, side);
		heaviness = fmax(heaviness,
				 stats.sides[side].sample_weight / noise->sample_weights[side]);
	}
	each_side(side)
		stats.sides[side].sample_weight = heaviness * noise->sample_weights[side];
	return stats;
}

static double fitted_variance(const struct noise *noise, const struct side_statistics *stats)
{
	return noise->dispersion * stats->sample_weight / stats->mean + noise->own;
}

/* The row's variance as a multiple of the fitted one. */
static struct variance excess_of(const struct noise *noise, const struct row_statistics *row)
{
	struct variance excess = { 0 };
	each_side(side) {
		const struct side_statistics *stats = &row->sides[side];
		if (stats->dof > 0)
			excess.value +=
				stats->dof * stats->variance / fitted_variance(noise, stats);
		excess.dof += stats->dof;
	}
	excess.value = excess.dof > 0 ? excess.value / excess.dof : 1;
	return excess;
}

static struct variance pool(struct variance a, struct variance b)
{
	double dof = a.dof + b.dof;
	return (struct variance){ .value = (a.value * a.dof + b.value * b.dof) / dof, .dof = dof };
}

/* An assumption guards against runs that agree by luck, but never overrules ones that do not. */
static struct variance with_assumption(struct variance measured, double assumed)
{
	if (measured.dof > 0 && measured.value > assumed)
		return (struct variance){ .value = measured.value,
					  .dof = measured.dof +
						 ASSUMED_DOF * assumed / measured.value };
	return pool(measured, (struct variance){ .value = assumed, .dof = ASSUMED_DOF });
}

struct estimate noise_estimate(const struct noise *noise, const struct cost_matrix *matrix,
			       size_t row)
{
	struct row_statistics stats = statistics_of(noise, matrix, row);
	struct variance excess = excess_of(noise, &stats);
	bool is_outlier = excess.dof > 0 && excess.value > distribution_variance_limit(
								   OUTLIER_DEVIATIONS, excess.dof);
	double prior_dof = is_outlier ? ASSUMED_DOF : noise->prior_dof;
	excess = pool(excess, (struct variance){ .value = 1, .dof = prior_dof });
	struct estimate estimate = { .dof = excess.dof };
	each_side(side) {
		const struct side_statistics *part = &stats.sides[side];
		double fitted = noise->dispersion * part->sample_weight + noise->own * part->mean;
		estimate.means[side] = part->mean;
		estimate.scales[side] = fmax(excess.value * fitted, part->sample_weight) /
					(double)matrix->run_counts[side];
	}
	return estimate;
}

/* Takes over `sums`, and divides them by `precision`. Without any, all factors are 1. */
static void set_run_factors(struct noise *noise, const struct cost_matrix *matrix, enum side side,
			    double *sums, double precision)
{
	free(noise->run_factors[side]);
	noise->run_factors[side] = sums;
	noise->factor_squares[side] = 0;
	for (size_t run = 0; run < matrix->run_counts[side]; run++) {
		sums[run] = precision > 0 ? sums[run] / precision : 1;
		noise->factor_squares[side] += sums[run] * sums[run];
	}
}

/* Each factor is the mean of the rows' relative costs, weighted by their precision. */
static void fit_run_factors(struct noise *noise, const struct cost_matrix *matrix)
{
	double *sums[SIDE_COUNT], precisions[SIDE_COUNT] = { 0 };
	each_side(side)
		sums[side] = xcalloc(matrix->run_counts[side], sizeof(double));
	for (size_t row = 0; row < matrix->row_count; row++) {
		struct estimate estimate = noise_estimate(noise, matrix, row);
		each_side(side) {
			struct observations runs = cost_matrix_row(matrix, row, side);
			double mean = estimate.means[side],
			       count = (double)matrix->run_counts[side];
			if (!(mean > 0))
				continue;
			double precision =
				1 / (count * estimate.scales[side] / mean + LEAST_FACTOR_VARIANCE);
			vec_each(cell, &runs)
				sums[side][cell->run] += precision * cell->weight / mean;
			precisions[side] += precision;
		}
	}
	each_side(side)
		set_run_factors(noise, matrix, side, sums[side], precisions[side]);
}

struct statistics_list {
	struct row_statistics *items;
	size_t count, capacity;
};

/* One step of a weighted regression of variance on 1 / samples, in which noisy rows count less. */
static void refit_trend(struct noise *noise, const struct statistics_list *rows)
{
	double n = 0, x = 0, xx = 0, y = 0, xy = 0, prior_dof = noise->prior_dof;
	vec_each(row, rows) {
		double typicality = 1 / pool(excess_of(noise, row),
					     (struct variance){ .value = 1, .dof = prior_dof })
						.value;
		each_side(side) {
			const struct side_statistics *part = &row->sides[side];
			if (!(part->dof > 0))
				continue;
			double fitted = fitted_variance(noise, part);
			double weight = typicality * part->dof / (fitted * fitted);
			double sampling = part->sample_weight / part->mean;
			n += weight;
			x += weight * sampling;
			xx += weight * sampling * sampling;
			y += weight * part->variance;
			xy += weight * sampling * part->variance;
		}
	}
	double determinant = n * xx - x * x;
	double slope = determinant > 1e-9 * n * xx ? (n * xy - x * y) / determinant : 1;
	noise->dispersion = fmax(fmin(slope, xy / xx), 1);
	noise->own = fmax((y - noise->dispersion * x) / n, 0);
}

/* Of the rows' variances, if their true ones scatter about the fit as an inverse chi-square. */
static double log_likelihood(const struct noise *noise, const struct statistics_list *rows)
{
	double sum = 0, prior = noise->prior_dof / 2;
	vec_each(row, rows) {
		struct variance excess = excess_of(noise, row);
		double own = excess.dof / 2;
		sum += distribution_log_gamma(prior + own) - distribution_log_gamma(prior) +
		       prior * log(prior) - (prior + own) * log(prior + own * excess.value);
		each_side(side) {
			const struct side_statistics *part = &row->sides[side];
			if (part->dof > 0)
				sum -= part->dof / 2 * log(fitted_variance(noise, part));
		}
	}
	return sum;
}

static void choose_trend(struct noise *noise, const struct statistics_list *rows)
{
	struct noise candidate = *noise;
	double best = -INFINITY;
	for (int doublings = PRIOR_DOF_DOUBLINGS; doublings >= 0; doublings--) {
		candidate.prior_dof = FEWEST_PRIOR_DOF << doublings;
		for (int round = 0; round < FIT_ROUNDS; round++)
			refit_trend(&candidate, rows);
		double likelihood = log_likelihood(&candidate, rows);
		if (likelihood > best - CAUTION)
			*noise = candidate;
		best = fmax(best, likelihood);
	}
}

static void fit_trend(struct noise *noise, const struct cost_matrix *matrix,
		      double assumed_variance)
{
	SCOPED(vec_free) struct statistics_list rows = { 0 };
	double dof = 0;
	for (size_t row = 0; row < matrix->row_count; row++) {
		struct row_statistics stats = statistics_of(noise, matrix, row);
		if (!stats.sides[BEFORE].is_regular && !stats.sides[AFTER].is_regular)
			continue;
		/* The run factors use up one row's worth. */
		if (rows.count)
			dof += stats.sides[BEFORE].dof + stats.sides[AFTER].dof;
		vec_push(&rows, stats);
	}
	if (dof > 0)
		choose_trend(noise, &rows);
	struct variance own = with_assumption((struct variance){ .value = noise->own, .dof = dof },
					      assumed_variance);
	/* All that a lone row does is in the run factors. */
	noise->own = matrix->row_count > 1 ? own.value : 0;
	noise->prior_dof = fmin(noise->prior_dof, own.dof);
}

struct noise noise_fit(const struct cost_matrix *matrix, double assumed)
{
	size_t run_count = matrix->run_counts[BEFORE] + matrix->run_counts[AFTER];
	double half = assumed * assumed / 2;
	struct noise noise = { .dispersion = 1,
			       .own = half,
			       .prior_dof = FULL_DOF,
			       .common = { .value = half, .dof = FULL_DOF } };
	each_side(side)
		set_run_factors(&noise, matrix, side,
				xcalloc(matrix->run_counts[side], sizeof(double)), 0);
	find_sample_weights(&noise, matrix);
	if (run_count == SIDE_COUNT)
		return noise;
	for (int round = 0; round < FACTOR_ROUNDS; round++) {
		fit_run_factors(&noise, matrix);
		fit_trend(&noise, matrix, half);
	}
	struct variance common = { .dof = (double)run_count - SIDE_COUNT };
	each_side(side) {
		for (size_t run = 0; run < matrix->run_counts[side]; run++)
			common.value += pow(noise.run_factors[side][run] - 1, 2) / common.dof;
	}
	noise.common = with_assumption(common, half);
	return noise;
}

void noise_free(struct noise *noise)
{
	each_side(side)
		free(noise->run_factors[side]);
}
