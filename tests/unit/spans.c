/* The tracker against a model. Each span's name says how long it is, and where in its nest. */
#include <inttypes.h>

#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define THREADS 3
#define CPUS 2
#define DEEPEST 6

/* Times are microseconds, and often equal. */
struct marker {
	int64_t time, length, self;
	size_t order;
	int thread, depth;
	bool is_end;
};

struct model {
	uint64_t seed;
	int64_t least_pause;
	VEC(struct marker) markers;
	size_t spans;
};

static int64_t pause_for(struct model *model)
{
	return model->least_pause +
	       (next_random(&model->seed) % 2 ? 0 : (int64_t)(next_random(&model->seed) % 9));
}

static void add_thread(struct model *model, int thread, size_t spans)
{
	size_t open[DEEPEST];
	int64_t time = 0;
	for (int depth = 0; spans || depth; time += pause_for(model)) {
		struct marker marker = { .time = time,
					 .order = model->markers.count,
					 .thread = thread };
		if (spans && depth < DEEPEST && (!depth || next_random(&model->seed) % 2)) {
			marker.depth = depth;
			open[depth++] = model->markers.count;
			spans--;
			model->spans++;
		} else {
			struct marker *begin = &model->markers.items[open[--depth]];
			begin->length = time - begin->time;
			begin->self += begin->length;
			if (depth)
				model->markers.items[open[depth - 1]].self -= begin->length;
			marker.is_end = true;
		}
		vec_push(&model->markers, marker);
	}
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* One marker in `loss_rate` begins a stretch that its CPU loses. */
static struct database *import_model(struct model *model, size_t spans, unsigned loss_rate)
{
	for (int thread = 0; thread < THREADS; thread++)
		add_thread(model, thread, spans);
	vec_sort(&model->markers, compare_markers);
	struct buffer text = { 0 };
	buffer_puts(&text, "# tracer: nop\n");
	unsigned to_lose[CPUS] = { 0 };
	vec_each(marker, &model->markers) {
		unsigned cpu = (unsigned)(next_random(&model->seed) % CPUS);
		if (loss_rate && !to_lose[cpu] && next_random(&model->seed) % loss_rate == 0)
			to_lose[cpu] = 1 + (unsigned)(next_random(&model->seed) % 6);
		if (to_lose[cpu]) {
			if (!--to_lose[cpu])
				buffer_printf(&text, "CPU:%u [LOST EVENTS]\n", cpu);
			continue;
		}
		buffer_printf(&text,
			      "a-%d [%03u] .... %" PRId64 ".%06" PRId64 ": tracing_mark_write: ",
			      10 + marker->thread, cpu, 1 + marker->time / 1000000,
			      marker->time % 1000000);
		if (marker->is_end)
			buffer_puts(&text, "E\n");
		else
			buffer_printf(&text, "B|10|%" PRId64 " %" PRId64 " %d\n",
				      1000 * marker->length, 1000 * marker->self, marker->depth);
	}
	for (unsigned cpu = 0; cpu < CPUS; cpu++) {
		if (to_lose[cpu])
			buffer_printf(&text, "CPU:%u [LOST EVENTS]\n", cpu);
	}
	vec_free(&model->markers);
	return import_bytes(text);
}

static void assert_as_modelled(uint64_t seed, size_t spans)
{
	struct model model = { .seed = seed };
	DATABASE = import_model(&model, spans, 0);
	SCOPED(free_at) char *wanted = xasprintf("%zu|%zu", model.spans, model.spans);
	assert_query(
		database,
		"SELECT count(*), sum(name = duration || ' ' || self || ' ' || depth) FROM spans",
		wanted);
}

TEST(lengths_self_times_and_depths_are_the_models)
{
	for (uint64_t seed = 1; seed <= 10; seed++)
		assert_as_modelled(seed, 300);
}

TEST(also_when_they_go_through_the_scratch_file)
{
	assert_as_modelled(11, 45000);
}

TEST(a_loss_never_gives_a_span_another_length)
{
	for (uint64_t seed = 1; seed <= 30; seed++) {
		struct model model = { .seed = seed, .least_pause = 1 };
		DATABASE = import_model(&model, 500, 150);
		assert_query(
			database,
			"SELECT sum(status = 'finished') > 700, sum(status = 'lost') > 0,"
			" sum(status = 'finished' AND name NOT LIKE duration || ' %') FROM spans",
			"1|1|0");
	}
}

TEST(spans_past_the_limit_of_depth_are_unfinished)
{
	struct buffer text = { 0 };
	for (int i = 0; i < 2 * 4100; i++)
		buffer_printf(&text, "a-7 [000] .... 1.%06d: tracing_mark_write: %s\n", i,
			      i < 4100 ? "B|7|deep" : "E");
	DATABASE = import_bytes(text);
	assert_query(
		database,
		"SELECT status, count(*), max(duration) > 7000 FROM spans WHERE duration GROUP BY 1",
		"finished|4|0");
	assert_query(database, "SELECT count FROM notes WHERE message LIKE '%count as unfinished%'",
		     "4096");
}

TEST(probes_with_no_return_cost_no_other_span_its_end)
{
	struct buffer text = { 0 };
	buffer_puts(&text, "a-7 [000] .... 1.000000: serve: (0x4000)\n");
	for (int i = 0; i < 270000; i++)
		buffer_printf(&text, "a-%d [000] .... 1.%06d: free: (0x5000)\n", 7 + i % 100, i);
	buffer_puts(&text, "a-7 [000] .... 2.000000: served: (0x6000 <- 0x4000)\n");
	DATABASE = import_bytes(text);
	assert_query(database, "SELECT name, duration, depth FROM spans", "serve|1000000000|0");
}

RUN_TESTS(cmocka_unit_test(probes_with_no_return_cost_no_other_span_its_end),
	  cmocka_unit_test(lengths_self_times_and_depths_are_the_models),
	  cmocka_unit_test(also_when_they_go_through_the_scratch_file),
	  cmocka_unit_test(a_loss_never_gives_a_span_another_length),
	  cmocka_unit_test(spans_past_the_limit_of_depth_are_unfinished))
