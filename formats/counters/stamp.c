#include "formats/counters/stamp.h"

#include <strings.h>
#include <time.h>

#include "base/macros.h"

#define LONGEST_STAMP 80
#define FIRST_YEAR 1970
#define LAST_YEAR 2200

struct part {
	int value;
	size_t digits;
};

struct reading {
	struct str rest;
	struct stamp *stamp;
	struct part date[3];
	size_t date_parts, words;
	char joint; /* between the date's numbers */
	int named_month, hour;
	bool is_am, is_pm;
};

static bool take_any(struct str *text, const char *const *words)
{
	while (*words && !str_take(text, *words))
		words++;
	return *words;
}

static struct part take_part(struct str *text)
{
	struct part part = { 0 };
	for (; !str_empty(*text) && is_digit(*text->at) && part.digits < 9; part.digits++)
		part.value = part.value * 10 + (*text->at++ - '0');
	return part;
}

static bool take_sixtieths(struct str *text, int64_t unit, int64_t *time)
{
	struct part part = take_part(text);
	*time += part.value % 100 * unit;
	return part.digits == 2 && part.value <= 60;
}

/* +01, +0100 or +01:00. */
static bool take_offset(struct reading *reading)
{
	int64_t sign = *reading->rest.at++ == '-' ? -1 : 1, offset = 0;
	struct part part = take_part(&reading->rest);
	int minutes =
		part.digits == 4 ? part.value / 100 * 60 + part.value % 100 : part.value % 100 * 60;
	if (part.digits == 2 && str_take(&reading->rest, ":") &&
	    !take_sixtieths(&reading->rest, 60 * SECOND, &offset))
		return false;
	reading->stamp->time -= sign * (offset + 60 * SECOND * minutes);
	reading->stamp->has_zone = true;
	return (part.digits == 2 || part.digits == 4) && minutes <= 14 * 60;
}

static bool take_time(struct reading *reading, struct part hour)
{
	static const char *const after_minutes[] = { "分 ", "分", "분 ", "분", NULL };
	static const char *const after_seconds[] = { "秒", "초", NULL };
	struct str *rest = &reading->rest;
	int64_t *time = &reading->stamp->time;
	if (reading->stamp->has_time || hour.digits > 2 || !take_sixtieths(rest, 60 * SECOND, time))
		return false;
	reading->stamp->has_time = true;
	reading->hour = hour.value;
	if (!str_take(rest, ":") && !str_take(rest, ".") && !take_any(rest, after_minutes))
		return true;
	if (!take_sixtieths(rest, SECOND, time))
		return false;
	if (!take_any(rest, after_seconds) && (str_take(rest, ".") || str_take(rest, ","))) {
		struct part fraction = take_part(rest);
		int64_t nanoseconds = fraction.value;
		for (size_t i = fraction.digits; i < 9; i++)
			nanoseconds *= 10;
		*time += nanoseconds;
	}
	return true;
}

static bool take_number(struct reading *reading)
{
	static const char *const after_hours[] = { ":", "時", "时", "시 ", "시", NULL };
	static const char *const date_words[] = { "年", "月", "日", "년", "월", "일", NULL };
	struct str *rest = &reading->rest;
	struct part part = take_part(rest);
	if (take_any(rest, after_hours))
		return take_time(reading, part);
	if (reading->date_parts == 3 || part.digits > 4)
		return false;
	reading->date[reading->date_parts++] = part;
	char joint = ' ';
	if (take_any(rest, date_words))
		joint = '-';
	else if (!str_empty(*rest) && strchr("-/.", *rest->at))
		joint = *rest->at++;
	if (reading->date_parts == 1)
		reading->joint = joint;
	return reading->named_month || reading->date_parts == 3 || joint == reading->joint;
}

/* Its number from 1, by its whole name or the first three letters; else 0. */
static int find_name(struct str word, const char *names)
{
	struct str rest = str_of(names);
	for (int number = 1; !str_empty(rest); number++) {
		struct str name = str_take_word(&rest);
		if ((str_size(word) == MIN(3, str_size(name)) ||
		     str_size(word) == str_size(name)) &&
		    !strncasecmp(word.at, name.at, str_size(word)))
			return number;
	}
	return 0;
}

static bool take_word(struct reading *reading)
{
	struct str word = { .at = reading->rest.at };
	while (!str_empty(reading->rest) && is_letter(*reading->rest.at))
		reading->rest.at++;
	word.end = reading->rest.at;
	int month = find_name(word, "January February March April May June July August September "
				    "October November December");
	if (month) {
		reading->named_month = month;
		str_take(&reading->rest, "-");
	} else if (find_name(word, "AM PM")) {
		*(*word.at == 'a' || *word.at == 'A' ? &reading->is_am : &reading->is_pm) = true;
	} else if (find_name(word, "UTC GMT Z")) {
		reading->stamp->has_zone = true;
	} else if (!str_is(word, "T") &&
		   !find_name(word, "Monday Tuesday Wednesday Thursday Friday Saturday Sunday")) {
		/* Other zones' names are not unique, so their times count as local. */
		return reading->stamp->has_time && !reading->words++ && str_size(word) <= 5 &&
		       str_consists_of(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && str_ends(word, "T") &&
		       str_size(word) >= 3;
	}
	return true;
}

static bool take_token(struct reading *reading)
{
	static const char *const mornings[] = { "上午", "午前", "오전", NULL };
	static const char *const afternoons[] = { "下午", "午後", "오후", NULL };
	static const char *const blanks[] = {
		" ", "\t", ",", "_", "\xc2\xa0", "\xe2\x80\xaf", NULL
	};
	char next = *reading->rest.at;
	if (is_digit(next))
		return take_number(reading);
	if (is_letter(next))
		return take_word(reading);
	if (next == '+' || next == '-')
		return reading->stamp->has_time && reading->date_parts && take_offset(reading);
	if (take_any(&reading->rest, mornings))
		return reading->is_am = true;
	if (take_any(&reading->rest, afternoons))
		return reading->is_pm = true;
	return take_any(&reading->rest, blanks);
}

static int32_t days_of(struct part year, int month, int day)
{
	if (year.digits == 2)
		year.value += year.value < FIRST_YEAR % 100 ? 2000 : 1900;
	if (year.value < FIRST_YEAR || year.value > LAST_YEAR)
		return NO_DAY;
	struct tm date = { .tm_year = year.value - 1900, .tm_mon = month - 1, .tm_mday = day };
	time_t seconds = timegm(&date);
	return date.tm_mday == day && date.tm_mon == month - 1 ? (int32_t)(seconds / (DAY / SECOND))
							       : NO_DAY;
}

static bool resolve_date(const struct reading *reading, int32_t days[DATE_ORDERS])
{
	const struct part *date = reading->date;
	bool is_year_first = date[0].digits == 4;
	if (reading->date_parts != (reading->named_month ? 2 : 3) ||
	    (!reading->named_month && reading->joint == ' '))
		return false;
	if (reading->named_month)
		days[DAY_FIRST] = days_of(date[!is_year_first], reading->named_month,
					  date[is_year_first].value);
	else if (is_year_first)
		days[DAY_FIRST] = days_of(date[0], date[1].value, date[2].value);
	else
		days[DAY_FIRST] = days_of(date[2], date[1].value, date[0].value);
	/* No locale puts the month first between full stops. */
	days[MONTH_FIRST] = reading->named_month || is_year_first || reading->joint == '.'
				    ? days[DAY_FIRST]
				    : days_of(date[2], date[0].value, date[1].value);
	return days[MONTH_FIRST] != NO_DAY || days[DAY_FIRST] != NO_DAY;
}

bool stamp_parse(struct str text, struct stamp *out)
{
	*out = (struct stamp){ 0 };
	struct reading reading = { .rest = text, .stamp = out };
	if (str_size(text) > LONGEST_STAMP)
		return false;
	while (!str_empty(reading.rest)) {
		if (!take_token(&reading))
			return false;
	}
	bool has_half = reading.is_am || reading.is_pm;
	if (reading.hour > (has_half ? 12 : 23) || (has_half && !out->has_time))
		return false;
	out->time += HOUR * (has_half ? reading.hour % 12 + 12 * reading.is_pm : reading.hour);
	out->has_date = reading.date_parts || reading.named_month;
	return out->has_date ? resolve_date(&reading, out->days) : out->has_time;
}
