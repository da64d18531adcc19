/* The result of `pdb leaks`, as tables and as a flame graph. */
#pragma once

#include "output/output.h"
#include "views/leaks/families.h"

struct leak_report {
	struct output *output;
	const struct leaks *leaks;
	const char *moment;  /* such as "at the peak"; NULL for the end */
	const char *filters; /* as they were typed; or NULL */
	bool whole_stacks;   /* show people every frame, as programs always get */
	/* Where there are several families, each row names its own, and CSV has one header. */
	bool has_several, is_later;
};

/* The heading, the warnings, the classes and live bytes over time. */
void leak_put_summary(const struct leak_report *report);
/* Each shows the first `count`. */
void leak_put_rows(const struct leak_report *report, size_t count, bool is_main);
void leak_put_objects(const struct leak_report *report, size_t count);
void leak_put_remarks(const struct leak_report *report);

/* Widths are outstanding bytes, or counts if allocations have no size. */
void leak_write_flame(FILE *stream, struct leak_report report,
		      const struct leak_families *families);

/* "kgsl: 117.7 MiB outstanding in 82 of 934 allocations, after 2.91 s". The caller owns it. */
char *leak_heading(const struct leak_report *report);
/* How fast a row grows, per second, minute or hour as suits the run: "+37.5 MiB/s". */
struct number_text leak_format_growth(const struct leaks *leaks, const struct leak_row *row);
/* The row's function, process or value. The caller owns it. */
char *leak_row_name(const struct leaks *leaks, const struct leak_row *row);
/* The row whose growth is surest and fastest, or NULL; and how many are growing. */
const struct leak_row *leak_worst_growth(const struct leaks *leaks, size_t *count);
/* How fast a row grew in the base, in the unit of leak_format_growth(). */
struct number_text leak_format_growth_before(const struct leaks *leaks, const struct leak_row *row);
/* "new" or "still"; NULL if there is nothing to add to the row's trend. */
const char *leak_row_change(const struct leaks *leaks, const struct leak_row *row);
/* The base's heading, and which of its leaks have stopped. The caller owns the lines. */
void leak_describe_base(const struct leaks *leaks, struct warnings *lines);
