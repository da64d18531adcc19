/* Checks top and callers against counting each sample by hand. */
#include "tests/support/imported.h"
#include "tests/support/unit.h"
#include "views/callers/callers.h"

enum { FUNCTIONS = 6, STACKS = 500, MAX_DEPTH = 12 };

struct model {
	double self[FUNCTIONS], total[FUNCTIONS], calls[FUNCTIONS][FUNCTIONS];
};

/* Few functions in deep stacks, so that most stacks are recursive. Function N is called "fN". */
static struct database *import_random_stacks(struct model *model)
{
	struct buffer text = { 0 };
	uint64_t seed = 7;
	for (int stack = 0; stack < STACKS; stack++) {
		bool seen[FUNCTIONS] = { 0 }, called[FUNCTIONS][FUNCTIONS] = { 0 };
		double weight = (double)(next_random(&seed) % 40) / 4;
		size_t function = 0;
		for (size_t level = 0, depth = 1 + next_random(&seed) % MAX_DEPTH; level < depth;
		     level++) {
			size_t caller = function;
			function = next_random(&seed) % FUNCTIONS;
			buffer_printf(&text, "%sf%zu", level ? ";" : "", function);
			model->total[function] += seen[function] ? 0 : weight;
			model->calls[caller][function] +=
				!level || called[caller][function] ? 0 : weight;
			seen[function] = true;
			called[caller][function] |= level > 0;
		}
		model->self[function] += weight;
		buffer_printf(&text, " %.2f\n", weight);
	}
	return import_bytes(text);
}

static int number_of(const struct top_row *row)
{
	return row->group.function[1] - '0';
}

TEST(recursion_counts_once_in_totals_callers_and_callees)
{
	struct model model = { 0 };
	DATABASE = import_random_stacks(&model);
	SCOPED(profile_close_at) struct profile *profile = NULL;
	assert_ok(profile_open(database, &(struct profile_request){ 0 }, &profile));
	SCOPED(vec_free) struct top_rows rows = top_rows(profile, GROUPING_BY_FUNCTION);
	assert_int_equal(rows.count, FUNCTIONS);
	vec_each(row, &rows) {
		assert_true(row->self.weight == model.self[number_of(row)]);
		assert_true(row->total.weight == model.total[number_of(row)]);

		SCOPED(callers_free) struct callers callers;
		assert_ok(callers_find(profile, row->group.function, &callers));
		assert_true(callers.function.total.weight == model.total[number_of(row)]);
		assert_int_equal(callers.callers.count, FUNCTIONS);
		assert_int_equal(callers.callees.count, FUNCTIONS);
		vec_each(caller, &callers.callers)
			assert_true(caller->total.weight ==
				    model.calls[number_of(caller)][number_of(row)]);
		vec_each(callee, &callers.callees)
			assert_true(callee->total.weight ==
				    model.calls[number_of(row)][number_of(callee)]);
	}
}

RUN_TESTS(cmocka_unit_test(recursion_counts_once_in_totals_callers_and_callees))
