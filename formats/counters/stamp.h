/* Dates and times of day, as `date`, sysstat and spreadsheets write them. */
#pragma once

#include "formats/text/str.h"

#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)
#define NO_DAY (-1)

enum date_order { MONTH_FIRST, DAY_FIRST, DATE_ORDERS };

struct stamp {
	bool has_date, has_time, has_zone;
	/* Since 1970, by each way to read the date; NO_DAY if it cannot be read that way. */
	int32_t days[DATE_ORDERS];
	int64_t time; /* since that day's midnight in UTC, or with no zone in local time */
};

/* False unless the whole text is a date, a time or both. A bare number is neither. */
bool stamp_parse(struct str text, struct stamp *out);
