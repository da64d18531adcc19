#include "formats/counters/clock.h"

#include <math.h>

/* 250 years, which leaves room to add to it. */
#define LATEST (DAY * 365 * 250)
#define GOES_BACK "is earlier than the line before it"

void calendar_learn(struct calendar *calendar, const struct stamp *stamp)
{
	for (size_t order = 0; stamp->has_date && order < DATE_ORDERS; order++)
		calendar->is_ruled_out[order] |= stamp->days[order] == NO_DAY;
}

static void prefer_next_day(struct calendar *calendar, const struct stamp *stamp)
{
	for (size_t order = 0; order < DATE_ORDERS; order++) {
		if (stamp->days[order] == calendar->last[order] + 1 &&
		    stamp->days[!order] != calendar->last[!order] + 1 &&
		    !calendar->is_ruled_out[order])
			calendar->is_ruled_out[!order] = true;
	}
}

const char *calendar_read(struct calendar *calendar, const struct stamp *stamp, bool is_continuous,
			  int64_t *time)
{
	const bool *is_ruled_out = calendar->is_ruled_out;
	calendar_learn(calendar, stamp);
	if (calendar->has_begun && is_continuous)
		prefer_next_day(calendar, stamp);
	if (is_ruled_out[MONTH_FIRST] && is_ruled_out[DAY_FIRST])
		return "has day and month in another order than other dates of the file";
	bool is_open = !is_ruled_out[MONTH_FIRST] && !is_ruled_out[DAY_FIRST];
	if (!calendar->has_begun && is_open && stamp->days[MONTH_FIRST] != stamp->days[DAY_FIRST]) {
		calendar->is_relative = true;
		memcpy(calendar->first, stamp->days, sizeof(calendar->first));
	}
	calendar->has_begun = true;
	memcpy(calendar->last, stamp->days, sizeof(calendar->last));
	int32_t month_first = stamp->days[MONTH_FIRST] - calendar->first[MONTH_FIRST];
	int32_t day_first = stamp->days[DAY_FIRST] - calendar->first[DAY_FIRST];
	if (is_open && month_first != day_first)
		return "has an ambiguous date, as no other shows whether the day or the month comes first; write dates as 2026-01-31";
	*time = DAY * (is_ruled_out[MONTH_FIRST] ? day_first : month_first) + stamp->time;
	return *time >= 0 ? NULL : calendar->is_relative ? GOES_BACK : "is before 1970";
}

enum time_origin calendar_origin(const struct calendar *calendar, const struct stamp *stamp)
{
	return !stamp->has_date || calendar->is_relative ? SINCE_MIDNIGHT
	       : stamp->has_zone                         ? SINCE_EPOCH
							 : SINCE_LOCAL_EPOCH;
}

static void advance(struct log_clock *clock, int64_t time)
{
	if (time > clock->last && clock->last)
		clock->step = time - clock->last;
	clock->last = time;
}

const char *clock_read_date(struct log_clock *clock, int64_t time)
{
	int64_t back = clock->last - clock->shift - time;
	/* The end of summer time: an hour later would be about the usual step. */
	if (back >= 0 && back < HOUR && clock->step < HOUR / 2 + HOUR / 10 &&
	    HOUR - back <= clock->step + clock->step / 2 && clock->shift < 100 * DAY) {
		clock->shift += HOUR;
		clock->setbacks++;
	} else if (back > 0) {
		return GOES_BACK "; was the clock set, or were files joined out of order?";
	}
	if (time > LATEST)
		return "is too far in the future";
	advance(clock, time + clock->shift);
	return NULL;
}

const char *clock_read_time_of_day(struct log_clock *clock, int64_t time)
{
	int64_t last = clock->last - clock->shift;
	time += last - last % DAY;
	if (last - time >= DAY / 2)
		time += DAY;
	return clock_read_date(clock, time) ? GOES_BACK
		       ", and has no date to show whether a day has passed"
					    : NULL;
}

bool clock_read_uptime(struct log_clock *clock, int64_t time)
{
	bool has_restarted = time < clock->last - clock->shift;
	if (has_restarted)
		clock->shift = clock->last;
	advance(clock, time > LATEST - clock->shift ? LATEST : time + clock->shift);
	return has_restarted;
}

bool clock_scale(double number, int64_t unit, int64_t *time)
{
	if (number < 0 || number * (double)unit >= (double)LATEST)
		return false;
	/* A double has too few digits for the nanoseconds since 1970. */
	double whole = floor(number), fraction = (number - whole) * (double)unit;
	*time = (int64_t)whole * unit +
		(whole > 1e6 ? 1000 * llround(fraction / 1000) : llround(fraction));
	return true;
}

int64_t clock_epoch_unit(double number)
{
	for (int64_t unit = SECOND; unit; unit /= 1000) {
		double seconds = number * (double)unit / (double)SECOND;
		if (seconds >= 1e9 && seconds < 4.1e9)
			return unit;
	}
	return 0;
}
