#include "views/counters/text.h"

#include <math.h>
#include <stdio.h>

struct number_text counter_format(double value)
{
	struct number_text out = { "" };
	if (isnan(value))
		return out;
	if (fabs(value) >= 1 || value == 0)
		return format_number(fabs(value) >= 1e4 ? round(value) : value, STYLE_COUNT);
	snprintf(out.text, sizeof(out.text), "%.3g", value);
	return out;
}

struct value counter_value(double value)
{
	return isfinite(value) ? number_value(value) : (struct value){ 0 };
}

char *counter_instance(const struct counter *counter)
{
	if (counter->instance != NO_ID)
		return xasprintf("%d", counter->instance);
	return counter->instance_name ? xstrdup(counter->instance_name) : NULL;
}

char *counter_describe_instance(const struct counter *counter)
{
	const char *name = counter->instance_name;
	if (counter->instance == NO_ID)
		return xstrdup(name ? name : "");
	if (counter->scope == COUNTER_OF_CPU)
		return xasprintf("CPU %d", counter->instance);
	if (name)
		return xasprintf("%s[%d]", name, counter->instance);
	return xasprintf("%s %d", counter->scope == COUNTER_OF_THREAD ? "tid" : "pid",
			 counter->instance);
}

char *counter_describe(const struct counter *counter)
{
	SCOPED(free_at) char *instance = counter_describe_instance(counter);
	return xasprintf("%s%s%s", counter->name, *instance ? " of " : "", instance);
}

static struct number_text format_signed(double value)
{
	struct number_text out;
	if (fabs(value) >= 100)
		snprintf(out.text, sizeof(out.text), "%s%.40s", value > 0 ? "+" : "",
			 counter_format(round(value)).text);
	else
		snprintf(out.text, sizeof(out.text), "%+.3g", value);
	return out;
}

char *counter_describe_slope(const struct counter_row *row, bool with_interval)
{
	const struct counter *counter = row->counter;
	const char *per = "h";
	double scale = 3600;
	if (!counter->has_times || row->seconds < 120) {
		per = counter->has_times ? "s" : "point";
		scale = 1;
	} else if (row->seconds < 3600) {
		per = "min";
		scale = 60;
	}
	struct buffer text = { 0 };
	buffer_printf(&text, "%s%s%s%s/%s", format_signed(scale * row->trend.slope).text,
		      counter->unit ? " " : "", counter->unit ? counter->unit : "",
		      counter->kind == COUNTER_CUMULATIVE ? "/s" : "", per);
	if (with_interval)
		buffer_printf(&text, " [%s, %s]",
			      format_signed(scale * row->trend.interval.low).text,
			      format_signed(scale * row->trend.interval.high).text);
	return buffer_take(&text);
}

const char *counter_trend_word(const struct series_trend *trend)
{
	if (!trend->is_tested)
		return "";
	if (trend->may_rise)
		return "may be rising";
	return trend->has_levelled ? "levelled off" : trend_verdict_names[trend->verdict];
}

struct number_text counter_format_duration(double seconds)
{
	struct number_text out;
	if (seconds < 120)
		return format_number(seconds * 1e9, STYLE_NANOSECONDS);
	if (seconds < 7200)
		snprintf(out.text, sizeof(out.text), "%.0f min", seconds / 60);
	else if (seconds < 2 * 86400)
		snprintf(out.text, sizeof(out.text), "%.1f h", seconds / 3600);
	else
		snprintf(out.text, sizeof(out.text), "%.1f days", seconds / 86400);
	return out;
}
