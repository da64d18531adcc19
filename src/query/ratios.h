/* The ratios that some events allow: instructions per cycle, miss rates, GHz. */
#pragma once

#include "base/vec.h"

/* An event or a counter of events. */
struct ratio_term {
	const char *name;   /* as perf prints it */
	double nanoseconds; /* in one of its units if it is a time; else 0 */
};

struct ratio {
	char *name;                    /* "insn per cycle", with any kind of core and modifiers */
	const char *unit;              /* "%", or NULL */
	size_t numerator, denominator; /* among the terms */
	double scale;
};

struct ratios {
	struct ratio *items;
	size_t count, capacity;
};

#define RATIO_GHZ "GHz"

/* The terms must be of the same work. Only those counted in the same modes and on the same kind of
 * core are divided. */
struct ratios ratios_find(const struct ratio_term *terms, size_t count);
void ratios_free(struct ratios *ratios);

/* For a unit of time as perf stat prints it; else 0. `unit` may be NULL. */
double ratios_nanoseconds_in(const char *unit);
