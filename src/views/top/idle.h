/* How much of a profile was idleness, and how busy each CPU was. */
#pragma once

#include "output/table_row.h"
#include "query/profile.h"

/* False if the question does not arise: the profile is of a tracepoint, or leaves the idle task
 * out.
 */
bool idle_find_cost(const struct profile *profile, struct cost *out);

struct cpu_loads {
	struct cost *items; /* by CPU: its idleness */
	size_t count, capacity;
	double elapsed; /* nanoseconds, if the profile's weights are CPU time; else 0 */
};

/* Empty unless the profile was loaded by CPU, and is system-wide. The
 * caller releases it with vec_free(). */
struct cpu_loads idle_find_loads(const struct profile *profile);
/* The columns of one CPU, whose whole cost is `cost`. None if `loads` is empty. */
void idle_add_columns(struct table_row *line, const struct cpu_loads *loads, int32_t cpu,
		      const struct cost *cost);
