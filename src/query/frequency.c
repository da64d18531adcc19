#include "query/frequency.h"

#include <math.h>

#include "base/text.h"
#include "store/database.h"

/* The tracepoint's, or the column of `sar -m CPU`; else 0. */
static double kilohertz_in(const struct counter *counter)
{
	if (counter->scope != COUNTER_OF_CPU || !counter->has_times || !counter->point_count)
		return 0;
	if (text_equal(counter->name, "cpu_frequency"))
		return 1;
	return text_equal(counter->name, "MHz") || text_equal(counter->name, "wghMHz") ? 1000 : 0;
}

static int compare_places(const struct counter *counter, uint32_t run, int32_t cpu)
{
	return counter->run != run ? COMPARE(counter->run, run) : COMPARE(counter->instance, cpu);
}

static int by_place(const void *left, const void *right)
{
	const struct counter *a = ((const struct counter_series *)left)->counter,
			     *b = ((const struct counter_series *)right)->counter;
	return compare_places(a, b->run, b->instance);
}

struct error *cpu_clocks_load(struct cpu_clocks *clocks, const struct database *database,
			      struct run_set runs)
{
	const struct catalog *catalog = database->catalog;
	*clocks = (struct cpu_clocks){ .lowest = INFINITY };
	SCOPED(counter_selection_close) struct counter_selection selection = { 0 };
	SCOPED(idmap_free) struct idmap seen = { 0 };
	each_row(counter, &catalog->counters) {
		double scale = kilohertz_in(counter);
		if (!scale || !run_set_has(runs, counter->run) ||
		    (*idmap_at(&seen, counter->run, (uint32_t)counter->instance))++)
			continue;
		if (!selection.catalog)
			TRY(counter_selection_open(&selection, database, &(struct filter){ 0 },
						   (struct name_list){ 0 }));
		vec_push(&clocks->cpus, (struct counter_series){ 0 });
		struct counter_series *series = vec_last(&clocks->cpus);
		TRY(counter_series_load(&selection, row_id(&catalog->counters, counter), series));
		vec_each(piece, &series->pieces) {
			/* A CPU that is offline may have 0, which is as good as unknown. */
			piece->point.value = fmax(piece->point.value * scale, 0);
			if (piece->point.value > 0)
				clocks->lowest = fmin(clocks->lowest, piece->point.value);
			clocks->highest = fmax(clocks->highest, piece->point.value);
		}
	}
	vec_sort(&clocks->cpus, by_place);
	return NULL;
}

void cpu_clocks_free(struct cpu_clocks *clocks)
{
	vec_each(series, &clocks->cpus)
		counter_series_free(series);
	vec_free(&clocks->cpus);
}

bool cpu_clocks_at(const struct cpu_clocks *clocks, uint32_t run, int32_t cpu, int64_t time,
		   double *low, double *high)
{
	const struct counter_series *cpus = clocks->cpus.items;
	*low = INFINITY;
	*high = 0;
	for (size_t next = count_while(i, clocks->cpus.count,
				       compare_places(cpus[i].counter, run, cpu) < 0);
	     next < clocks->cpus.count && cpus[next].counter->run == run &&
	     (cpu == NO_ID || cpus[next].counter->instance == cpu);
	     next++) {
		const struct counter_piece *pieces = cpus[next].pieces.items;
		size_t begun = count_while(i, cpus[next].pieces.count, pieces[i].start <= time);
		if (!begun || pieces[begun - 1].end < time || pieces[begun - 1].point.value == 0)
			return false;
		*low = fmin(*low, pieces[begun - 1].point.value);
		*high = fmax(*high, pieces[begun - 1].point.value);
	}
	return *high > 0;
}

static int fastest_first(const void *left, const void *right)
{
	return COMPARE(((const struct residency *)right)->kilohertz,
		       ((const struct residency *)left)->kilohertz);
}

struct residencies cpu_clocks_residencies(const struct cpu_clocks *clocks,
					  const struct catalog *catalog)
{
	struct residencies all = { 0 };
	vec_reserve(&all, clocks->cpus.count);
	vec_each(series, &clocks->cpus) {
		const struct counter *counter = series->counter;
		const struct run *run = &catalog->runs.items[counter->run];
		struct residency row = { .run = counter->run, .cpu = counter->instance };
		SCOPED(idmap_free) struct idmap index = { 0 };
		size_t first = all.count;
		int64_t end = MIN(run->end_time, MAX_COUNTER_TIME), start = MAX(run->start_time, 0);
		int64_t unknown = end - start;
		vec_each(piece, &series->pieces) {
			int64_t from = MAX(piece->start, start), to = MIN(piece->end, end);
			/* A log has means over its intervals, of which no two are alike. */
			row.kilohertz = counter->origin == SINCE_CAPTURE_CLOCK
						? piece->point.value
						: 1e5 * round(piece->point.value / 1e5);
			if (from >= to || row.kilohertz == 0)
				continue;
			uint32_t *place =
				idmap_at(&index, (uint64_t)fmin(row.kilohertz, 0x1p63), 0);
			if (!*place) {
				vec_push(&all, row);
				*place = (uint32_t)all.count;
			}
			start = to;
			all.items[*place - 1].duration += to - from;
			unknown -= to - from;
		}
		if (unknown > 0)
			vec_push(&all, (struct residency){ .run = row.run,
							   .cpu = row.cpu,
							   .duration = unknown });
		if (all.count > first)
			sort_items(all.items + first, all.count - first, sizeof(row),
				   fastest_first);
	}
	return all;
}
