/* One count of `perf stat`, in each of the three ways that it is printed. */
#pragma once

#include "formats/text/str.h"

/* A member that the row lacks is empty. */
struct stat_row {
	struct str time;  /* with -I */
	struct str place; /* CPU3, S0-D0-C1, N0 or a thread's "name-123" */
	struct str value, unit, event, cgroup;
	struct str spread, counted; /* in percent */
	struct str metric;          /* which perf derived; it can show the decimal mark */
	bool is_bare_cpu;           /* `place` is only its number */
	bool is_total;              /* of the intervals before */
	bool may_be_grouped;
};

/* Each returns false for a line that is no such row. A row that has only a metric has no event. */
bool stat_row_parse_plain(struct str line, struct stat_row *out);
bool stat_row_parse_json(struct str line, struct stat_row *out);
bool stat_row_parse_separated(struct str line, struct str separator, struct stat_row *out);
/* What was given to -x, if the line is such a row with an event; else empty. */
struct str stat_row_find_separator(struct str line);

/* As perf names a CPU, or a group of them. */
bool stat_place_is_cpu(struct str place, int32_t *cpu);
bool stat_place_is_thread(struct str place, struct str *name, int32_t *tid);
static inline bool stat_value_is_absent(struct str value)
{
	return str_is(value, "<not counted>") || str_is(value, "<not supported>");
}
