/* One value of a counter. formats/record.h explains the members. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Keeps every sum of squares finite. */
#define MAX_COUNTER_VALUE 1e100
/* The year 2116. Any two times can be added. */
#define MAX_COUNTER_TIME (INT64_C(1) << 62)

struct counter_point {
	int64_t time;     /* means nothing if its counter has no times */
	int64_t interval; /* 0 if unknown, and for a level */
	double value, spread, counted;
	uint32_t repeats;
	bool after_restart;
};

#define COUNTED_PARTS 1000000

/* A block packs only whole numbers, so a decimal is kept as a quotient. */
struct stored_point {
	int64_t time, interval; /* on the clock of the counter's own file */
	double dividend, spread;
	uint32_t counter, divisor, repeats, counted_parts, after_restart;
};
