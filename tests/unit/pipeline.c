#include "base/pipeline.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/parallel.h"
#include "tests/support/unit.h"

enum { ITEMS = 500 };

/* Steps may run on any thread, where a failed assertion cannot end the test. */
struct log {
	unsigned jobs;
	size_t failing_item;
	atomic_bool is_busy[MAX_JOBS];
	atomic_uint mistakes;
	unsigned times_prepared[ITEMS];
	size_t finished;
};

static void prepare(void *context, unsigned worker, size_t item)
{
	struct log *log = context;
	log->mistakes += worker >= log->jobs || atomic_exchange(&log->is_busy[worker], true);
	if (item % 7 == 0)
		sched_yield(); /* so that later items overtake it */
	log->times_prepared[item]++;
	log->is_busy[worker] = false;
}

static struct error *finish(void *context, size_t item)
{
	struct log *log = context;
	log->mistakes += item != log->finished++ || log->times_prepared[item] != 1;
	return item == log->failing_item ? error_usage("item %zu", item) : NULL;
}

static struct pipeline *start(struct log *log)
{
	return pipeline_new(
		log->jobs,
		(struct pipeline_steps){ .prepare = prepare, .finish = finish, .context = log });
}

TEST(items_are_prepared_once_and_finished_in_order)
{
	uint64_t seed = 1;
	for (unsigned jobs = 1; jobs <= MAX_JOBS; jobs *= 2) {
		struct log log = { .jobs = jobs, .failing_item = ITEMS };
		SCOPED(pipeline_free_at) struct pipeline *pipeline = start(&log);
		for (size_t count = 1; count <= ITEMS; count++) {
			pipeline_submit(pipeline);
			size_t lag = next_random(&seed) % 40;
			assert_ok(pipeline_wait(pipeline, count - MIN(count, lag)));
		}
		assert_ok(pipeline_wait(pipeline, ITEMS));
		assert_int_equal(log.finished, ITEMS);
		assert_int_equal(log.mistakes, 0);
	}
}

TEST(nothing_is_finished_after_a_failure_and_every_later_wait_gives_it)
{
	for (unsigned jobs = 1; jobs <= 8; jobs *= 2) {
		struct log log = { .jobs = jobs, .failing_item = 5 };
		struct pipeline *pipeline = start(&log);
		for (size_t i = 0; i < ITEMS; i++)
			pipeline_submit(pipeline);
		assert_fails(pipeline_wait(pipeline, ITEMS), "item 5");
		assert_ok(pipeline_wait(pipeline, 5));
		struct error *error = pipeline_wait(pipeline, 6);
		assert_int_equal(error->kind, ERROR_USAGE);
		assert_fails(error, "item 5");
		pipeline_free(pipeline);
		assert_int_equal(log.finished, 6);
		assert_int_equal(log.mistakes, 0);
	}
}

RUN_TESTS(cmocka_unit_test(items_are_prepared_once_and_finished_in_order),
	  cmocka_unit_test(nothing_is_finished_after_a_failure_and_every_later_wait_gives_it))
