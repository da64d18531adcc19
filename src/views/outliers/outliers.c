#include "views/outliers/outliers.h"

#include <math.h>

#include "query/costs.h"

#define LEAST_RUNS 3
/* An outlier is so many robust standard deviations beyond the median run, and by at least so much.
 */
#define DEVIATIONS 5
#define LEAST_EXCESS 0.05
#define DEVIATIONS_PER_MAD 1.4826

struct run_share {
	uint32_t run, function;
	double share;
};

struct shares {
	VEC(struct run_share) cells;
	struct cost *sums;   /* by run */
	double *typical;     /* by function */
	VEC(uint32_t) usual; /* the functions that a typical run has */
};

static void shares_free(struct shares *shares)
{
	vec_free(&shares->cells);
	vec_free(&shares->usual);
	free(shares->sums);
	free(shares->typical);
}

static void add_cell(void *context, uint32_t run, uint32_t key, const struct key_cost *cost)
{
	struct shares *shares = context;
	if (cost->self.weight > 0)
		vec_push(&shares->cells, (struct run_share){ .run = run,
							     .function = key,
							     .share = cost->self.weight /
								      shares->sums[run].weight });
}

static int compare_by_function(const void *left, const void *right)
{
	const struct run_share *a = left, *b = right;
	return a->function != b->function ? COMPARE(a->function, b->function)
					  : COMPARE(b->share, a->share);
}

static int compare_by_run(const void *left, const void *right)
{
	const struct run_share *a = left, *b = right;
	return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->function, b->function);
}

/* Each function's median share, which the odd runs do not move. */
static void find_typical(struct shares *shares, size_t runs)
{
	vec_sort(&shares->cells, compare_by_function);
	for (size_t first = 0, count; first < shares->cells.count; first += count) {
		const struct run_share *cells = shares->cells.items + first;
		count = count_while(i, shares->cells.count - first,
				    cells[i].function == cells->function);
		size_t upper = (runs - 1) / 2, lower = runs / 2;
		if (upper >= count)
			continue;
		shares->typical[cells->function] =
			(cells[upper].share + (lower < count ? cells[lower].share : 0)) / 2;
		vec_push(&shares->usual, cells->function);
	}
	vec_sort(&shares->cells, compare_by_run);
}

static void consider(struct odd_run *run, struct odd_function function)
{
	run->distance += fabs(function.share - function.typical) / 2;
	for (size_t i = 0; i < OUTLIER_FUNCTIONS; i++) {
		struct odd_function held = run->functions[i];
		if (fabs(function.share - function.typical) > fabs(held.share - held.typical)) {
			run->functions[i] = function;
			function = held;
		}
	}
}

static struct odd_run measure(const struct shares *shares, const struct run_share *cells,
			      size_t count)
{
	const struct cost *sum = &shares->sums[cells->run];
	struct odd_run run = { .run = cells->run, .samples = sum->samples };
	double effective = MAX(sum->weight * sum->weight / sum->weight_squares, 1);
	for (size_t i = 0; i < count; i++)
		consider(&run,
			 (struct odd_function){ .function = cells[i].function,
						.share = cells[i].share,
						.typical = shares->typical[cells[i].function] });
	vec_each(function, &shares->usual) {
		double typical = shares->typical[*function];
		size_t at = count_while(i, count, cells[i].function < *function);
		if (at == count || cells[at].function != *function)
			consider(&run, (struct odd_function){ .function = *function,
							      .typical = typical });
		/* Half the mean absolute error of a binomial share. */
		run.noise +=
			MIN(sqrt(typical * MAX(1 - typical, 0) / (2 * M_PI * effective)), typical);
	}
	return run;
}

static double excess_of(const struct odd_run *run)
{
	return run->distance - run->noise;
}

static int compare_runs(const void *left, const void *right)
{
	const struct odd_run *a = left, *b = right;
	return excess_of(a) != excess_of(b) ? COMPARE(excess_of(b), excess_of(a))
					    : COMPARE(a->run, b->run);
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static void judge(struct odd_runs *runs)
{
	vec_sort(runs, compare_runs);
	double median = excess_of(&runs->items[runs->count / 2]);
	SCOPED(free_at) double *deviations = xcalloc(runs->count, sizeof(*deviations));
	for (size_t i = 0; i < runs->count; i++)
		deviations[i] = fabs(excess_of(&runs->items[i]) - median);
	sort_items(deviations, runs->count, sizeof(*deviations), compare_numbers);
	double margin =
		MAX(DEVIATIONS * DEVIATIONS_PER_MAD * deviations[runs->count / 2], LEAST_EXCESS);
	/* A run of few samples may be far off by chance. */
	vec_each(run, runs)
		run->is_outlier = excess_of(run) - median > MAX(margin, 2 * run->noise);
}

struct error *outliers_find(const struct profile *profile, struct odd_runs *out)
{
	const struct catalog *catalog = profile->catalog;
	const struct stack_view *view = profile->view;
	SCOPED(shares_free) struct shares shares = {
		.sums = xcalloc(catalog->runs.count, sizeof(*shares.sums)),
		.typical = xcalloc(catalog->functions.count, sizeof(*shares.typical)),
	};
	vec_each(entry, &profile->entries)
		cost_add(&shares.sums[catalog_process_of(catalog, entry->thread)->run],
			 &entry->cost);
	size_t runs = 0;
	for (size_t run = 1; run < catalog->runs.count; run++)
		runs += shares.sums[run].weight > 0;
	if (runs < LEAST_RUNS)
		return error_new(
			"it takes %d runs with samples to tell which is unlike the others, and there %s %zu; `pdb import --add` adds more",
			LEAST_RUNS, runs == 1 ? "is" : "are", runs);
	SCOPED(free_at) uint32_t *keys = xcalloc(view->nodes.count, sizeof(*keys));
	for (uint32_t node = 1; node < view->nodes.count; node++)
		keys[node] = node_function_key(view, node);
	costs_by_run(profile, &(struct run_cost_request){ .node_keys = keys,
							  .key_count = catalog->functions.count,
							  .visit = add_cell,
							  .context = &shares });
	find_typical(&shares, runs);
	for (size_t first = 0, count; first < shares.cells.count; first += count) {
		const struct run_share *cells = shares.cells.items + first;
		count = count_while(i, shares.cells.count - first, cells[i].run == cells->run);
		vec_push(out, measure(&shares, cells, count));
	}
	if (out->count)
		judge(out);
	return NULL;
}
