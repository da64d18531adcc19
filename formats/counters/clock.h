/* Turns the times that a log prints into times that only go forward. A function that returns text
 * gives NULL, or a cause for line_error(). */
#pragma once

#include "base/counting.h"
#include "formats/counters/stamp.h"

/* Decides whether 01/02 is in January. All zeroes is a new one. */
struct calendar {
	bool is_ruled_out[DATE_ORDERS];
	bool has_begun;
	bool is_relative; /* the first date was ambiguous, so days count from that one */
	int32_t first[DATE_ORDERS], last[DATE_ORDERS];
};

/* Takes in what a date shows of the order, which may be done ahead of reading. */
void calendar_learn(struct calendar *calendar, const struct stamp *stamp);
/* The stamp's time since the origin. With `is_continuous`, the log has a line for every day. */
const char *calendar_read(struct calendar *calendar, const struct stamp *stamp, bool is_continuous,
			  int64_t *time);
enum time_origin calendar_origin(const struct calendar *calendar, const struct stamp *stamp);

/* All zeroes is a new one. */
struct log_clock {
	int64_t last, step;
	int64_t shift; /* makes up for the times that it was set back, or restarted */
	uint32_t setbacks;
};

/* Each moves `last` on to a reading: a time of day, a time with its date, or seconds since boot. */
const char *clock_read_time_of_day(struct log_clock *clock, int64_t time);
const char *clock_read_date(struct log_clock *clock, int64_t time);
/* Returns whether the machine has restarted. How long it was down is not known. */
bool clock_read_uptime(struct log_clock *clock, int64_t time);

/* A bare number of `unit` nanoseconds. False if it is negative or too large. */
bool clock_scale(double number, int64_t unit, int64_t *time);
/* The unit in which a number would be a time since 1970 in this century; else 0. */
int64_t clock_epoch_unit(double number);
