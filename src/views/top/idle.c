#include "views/top/idle.h"

#include "base/text.h"
#include "query/filter_table.h"

/* Beyond it, a CPU's number is taken for damage. */
#define MAX_CPU UINT16_MAX

static bool is_of_cpus(const struct profile *profile)
{
	const struct event *event = &profile->catalog->events.items[profile->event];
	return profile->event && !event->is_tracepoint && !text_equal(event->name, OFF_CPU_NAME) &&
	       !text_starts_with(event->name, "offcpu-time");
}

static bool is_system_wide(const struct selection *selection)
{
	each_row(fact, &selection->catalog->facts) {
		if (selection_keeps_run(selection, fact->run) && text_equal(fact->key, FACT_SCOPE))
			return text_equal(fact->value, "system");
	}
	return false;
}

bool idle_find_cost(const struct profile *profile, struct cost *out)
{
	*out = (struct cost){ 0 };
	if (!is_of_cpus(profile))
		return false;
	vec_each(entry, &profile->entries) {
		if (entry->is_idle)
			cost_add(out, &entry->cost);
	}
	SCOPED(free_at) char *filters = filter_describe(&profile->selection.filter);
	return out->samples > 0 ||
	       (!filters && profile->sum.samples > 0 && is_system_wide(&profile->selection));
}

/* In nanoseconds, over the runs that recorded the event. */
static double elapsed_time(const struct profile *profile)
{
	const struct filter *filter = &profile->selection.filter;
	const struct catalog *catalog = profile->catalog;
	double seconds = 0;
	uint32_t counted = 0;
	each_row(row, &catalog->run_events) {
		if (row->run == counted || !event_set_has(profile->events, row->event) ||
		    !selection_keeps_run(&profile->selection, row->run))
			continue;
		const struct run *run = &catalog->runs.items[counted = row->run];
		if (run->start_time == NO_TIME)
			return 0;
		double length = run_seconds(run, run->end_time);
		seconds +=
			filter->has_time ? MAX(MIN(length, filter->to) - filter->from, 0) : length;
	}
	return seconds * 1e9;
}

struct cpu_loads idle_find_loads(const struct profile *profile)
{
	struct cpu_loads loads = { .elapsed = profile->unit == UNIT_NANOSECONDS
						      ? elapsed_time(profile)
						      : 0 };
	struct cost idle;
	if (!idle_find_cost(profile, &idle) &&
	    !(is_of_cpus(profile) && loads.elapsed > 0 && is_system_wide(&profile->selection)))
		return loads;
	vec_each(entry, &profile->entries) {
		if (entry->cpu < 0 || entry->cpu > MAX_CPU)
			continue;
		vec_extend_to(&loads, (size_t)entry->cpu + 1);
		if (entry->is_idle)
			cost_add(&loads.items[entry->cpu], &entry->cost);
	}
	return loads;
}

void idle_add_columns(struct table_row *line, const struct cpu_loads *loads, int32_t cpu,
		      const struct cost *cost)
{
	if (!loads->count)
		return;
	bool is_known = (size_t)cpu<loads->count, is_of_time = loads->elapsed> 0;
	struct cost idle = is_known ? loads->items[cpu] : (struct cost){ 0 };
	struct value none = { 0 };
	/* Some kernels take no samples on an idle CPU, so the idle task's share would not tell. */
	table_row_add(line,
		      (struct column){ .key = "busy_percent",
				       .heading = is_of_time ? "Busy" : NULL,
				       .style = STYLE_PERCENT },
		      is_known ? share_value(MIN(cost->weight - idle.weight, loads->elapsed),
					     loads->elapsed)
			       : none);
	if (!is_of_time)
		table_row_add(
			line, (struct column){ .heading = "Not idle", .style = STYLE_PERCENT },
			is_known ? share_value(cost->weight - idle.weight, cost->weight) : none);
	table_row_add(line, (struct column){ .key = "idle_samples" },
		      is_known ? number_value(idle.samples) : none);
}
