#include "statistics/noise.h"

#include <math.h>

#include "statistics/distributions.h"

#define ASSUMED_FREEDOM 2
/* Stands for a variance that is taken as known. */
#define FULL_FREEDOM 1000
#define FEWEST_PRIOR_FREEDOM 4
#define PRIOR_FREEDOM_DOUBLINGS 5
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
struct scatter {
	double mean, sample_weight;
	double variance, freedom; /* relative, once the run factors are taken out */
	bool is_regular;          /* it appears in most runs */
};

struct row_scatter {
	struct scatter sides[SIDE_COUNT];
};

static struct scatter scatter_of_side(const struct noise *noise, const struct cost_matrix *matrix,
				      size_t row, enum side side)
{
	struct observations runs = cost_matrix_row(matrix, row, side);
	size_t count = matrix->run_counts[side], appearances = 0;
	struct observation sum = sum_runs(matrix, row, side);
	struct scatter scatter = { sum.weight / (double)count };
	if (!(scatter.mean > 0))
		return scatter;
	scatter.sample_weight = sum.squares / sum.weight;
	scatter.freedom = (double)count - 1;
	if (count == 1)
		return scatter;
	/* In a run that lacks the row, the residual is the run's factor. */
	double squares = 0, absent_squares = noise->factor_squares[side];
	vec_each(cell, &runs) {
		double factor = noise->run_factors[side][cell->run];
		double residual = cell->weight / scatter.mean - factor;
		squares += residual * residual;
		absent_squares -= factor * factor;
		appearances += cell->weight > 0;
	}
	if (runs.count < count)
		squares += fmax(absent_squares, 0);
	scatter.variance = squares / scatter.freedom;
	scatter.is_regular = 2 * appearances > count;
	return scatter;
}

/* A side that happened to draw only light samples, or none, could have drawn the other's. */
static struct row_scatter scatter_of(const struct noise *noise, const struct cost_matrix *matrix,
				     size_t row)
{
	struct row_scatter scatter;
	double heaviness = 0;
	each_side(side) {
		scatter.sides[side] = scatter_of_side(noise, matrix, row, side);
		heaviness = fmax(heaviness,
				 scatter.sides[side].sample_weight / noise->sample_weights[side]);
	}
	each_side(side)
		scatter.sides[side].sample_weight = heaviness * noise->sample_weights[side];
	return scatter;
}

static double fitted_variance(const struct noise *noise, const struct scatter *scatter)
{
	return noise->dispersion * scatter->sample_weight / scatter->mean + noise->own;
}

/* The row's variance as a multiple of the fitted one. */
static struct variance excess_of(const struct noise *noise, const struct row_scatter *row)
{
	struct variance excess = { 0 };
	each_side(side) {
		const struct scatter *scatter = &row->sides[side];
		if (scatter->freedom > 0)
			excess.value += scatter->freedom * scatter->variance /
					fitted_variance(noise, scatter);
		excess.freedom += scatter->freedom;
	}
	excess.value = excess.freedom > 0 ? excess.value / excess.freedom : 1;
	return excess;
}

static struct variance pool(struct variance a, struct variance b)
{
	double freedom = a.freedom + b.freedom;
	return (struct variance){ (a.value * a.freedom + b.value * b.freedom) / freedom, freedom };
}

/* An assumption guards against runs that agree by luck, but never overrules ones that do not. */
static struct variance temper(struct variance measured, double assumed)
{
	if (measured.freedom > 0 && measured.value > assumed)
		return (struct variance){ measured.value,
					  measured.freedom +
						  ASSUMED_FREEDOM * assumed / measured.value };
	return pool(measured, (struct variance){ assumed, ASSUMED_FREEDOM });
}

struct estimate noise_estimate(const struct noise *noise, const struct cost_matrix *matrix,
			       size_t row)
{
	struct row_scatter scatter = scatter_of(noise, matrix, row);
	struct variance excess = excess_of(noise, &scatter);
	bool is_outlier = excess.freedom > 0 &&
			  excess.value > variance_limit(OUTLIER_DEVIATIONS, excess.freedom);
	double trust = is_outlier ? ASSUMED_FREEDOM : noise->prior_freedom;
	excess = pool(excess, (struct variance){ 1, trust });
	struct estimate estimate = { .freedom = excess.freedom };
	each_side(side) {
		const struct scatter *part = &scatter.sides[side];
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

struct scatters {
	struct row_scatter *items;
	size_t count, capacity;
};

/* One step of a weighted regression of variance on 1 / samples, in which noisy rows count less. */
static void refit_trend(struct noise *noise, const struct scatters *rows)
{
	double n = 0, x = 0, xx = 0, y = 0, xy = 0, trust = noise->prior_freedom;
	vec_each(row, rows) {
		double typicality =
			1 / pool(excess_of(noise, row), (struct variance){ 1, trust }).value;
		each_side(side) {
			const struct scatter *part = &row->sides[side];
			if (!(part->freedom > 0))
				continue;
			double fitted = fitted_variance(noise, part);
			double weight = typicality * part->freedom / (fitted * fitted);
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
static double log_likelihood(const struct noise *noise, const struct scatters *rows)
{
	double sum = 0, prior = noise->prior_freedom / 2;
	vec_each(row, rows) {
		struct variance excess = excess_of(noise, row);
		double own = excess.freedom / 2;
		sum += log_gamma(prior + own) - log_gamma(prior) + prior * log(prior) -
		       (prior + own) * log(prior + own * excess.value);
		each_side(side) {
			const struct scatter *part = &row->sides[side];
			if (part->freedom > 0)
				sum -= part->freedom / 2 * log(fitted_variance(noise, part));
		}
	}
	return sum;
}

static void choose_trend(struct noise *noise, const struct scatters *rows)
{
	struct noise trial = *noise;
	double best = -INFINITY;
	for (int doublings = PRIOR_FREEDOM_DOUBLINGS; doublings >= 0; doublings--) {
		trial.prior_freedom = FEWEST_PRIOR_FREEDOM << doublings;
		for (int round = 0; round < FIT_ROUNDS; round++)
			refit_trend(&trial, rows);
		double likelihood = log_likelihood(&trial, rows);
		if (likelihood > best - CAUTION)
			*noise = trial;
		best = fmax(best, likelihood);
	}
}

static void fit_trend(struct noise *noise, const struct cost_matrix *matrix,
		      double assumed_variance)
{
	SCOPED(vec_free) struct scatters rows = { 0 };
	double freedom = 0;
	for (size_t row = 0; row < matrix->row_count; row++) {
		struct row_scatter scatter = scatter_of(noise, matrix, row);
		if (!scatter.sides[BEFORE].is_regular && !scatter.sides[AFTER].is_regular)
			continue;
		/* The run factors use up one row's worth. */
		if (rows.count)
			freedom += scatter.sides[BEFORE].freedom + scatter.sides[AFTER].freedom;
		vec_push(&rows, scatter);
	}
	if (freedom > 0)
		choose_trend(noise, &rows);
	struct variance own = temper((struct variance){ noise->own, freedom }, assumed_variance);
	/* All that a lone row does is in the run factors. */
	noise->own = matrix->row_count > 1 ? own.value : 0;
	noise->prior_freedom = fmin(noise->prior_freedom, own.freedom);
}

struct noise noise_fit(const struct cost_matrix *matrix, double assumed)
{
	size_t run_count = matrix->run_counts[BEFORE] + matrix->run_counts[AFTER];
	double half = assumed * assumed / 2;
	struct noise noise = { 1, half, FULL_FREEDOM, { half, FULL_FREEDOM } };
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
	struct variance common = { 0, (double)run_count - SIDE_COUNT };
	each_side(side) {
		for (size_t run = 0; run < matrix->run_counts[side]; run++)
			common.value += pow(noise.run_factors[side][run] - 1, 2) / common.freedom;
	}
	noise.common = temper(common, half);
	return noise;
}

void noise_free(struct noise *noise)
{
	each_side(side)
		free(noise->run_factors[side]);
}
