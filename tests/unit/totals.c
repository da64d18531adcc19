/* Sums that are packed early, to save memory, add up as a plain array's do. */
#include "store/totals.h"
#include "store/tables.h"
#include "tests/support/unit.h"

enum { EVENTS = 2, THREADS = 2000, STACKS = 1000, SAMPLES = 2 * MOST_OPEN_TOTALS };

static double *sum_of(double *sums, uint32_t event, uint32_t thread, uint32_t stack)
{
	return &sums[((size_t)(event - 1) * THREADS + thread - 1) * STACKS + stack - 1];
}

static void take_away(void *sums, const struct total *total)
{
	*sum_of(sums, total->event, total->thread, total->stack) -= total->weight;
}

TEST(more_totals_than_stay_open)
{
	SCOPED(free_at) double *sums = xcalloc((size_t)EVENTS * THREADS * STACKS, sizeof(*sums));
	SCOPED(totals_free) struct totals totals = { 0 };
	uint64_t seed = 3;
	for (size_t i = 0; i < SAMPLES; i++) {
		struct sample_row row = { .event = 1 + next_random(&seed) % EVENTS,
					  .thread = 1 + next_random(&seed) % THREADS,
					  .stack = 1 + next_random(&seed) % STACKS,
					  .count = 1,
					  .weight = (double)(1 + i % 7) };
		*sum_of(sums, row.event, row.thread, row.stack) += row.weight;
		totals_add(&totals, &row, 1);
	}
	assert_true(totals.blocks.count && totals.open.count < MOST_OPEN_TOTALS);

	sqlite3 *sql;
	assert_int_equal(sqlite3_open(":memory:", &sql), SQLITE_OK);
	assert_ok(db_table_create(sql, &checksum_table));
	assert_ok(db_table_create(sql, &total_table));
	assert_ok(totals_write(&totals, &total_table, sql));
	sqlite3_close(sql);
	totals_each(&totals, take_away, sums);
	size_t wrong = 0;
	for (size_t i = 0; i < (size_t)EVENTS * THREADS * STACKS; i++)
		wrong += sums[i] != 0;
	assert_int_equal(wrong, 0);
}

RUN_TESTS(cmocka_unit_test(more_totals_than_stay_open))
