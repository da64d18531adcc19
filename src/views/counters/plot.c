#include "views/counters/plot.h"

#include <math.h>

#include "output/escape.h"
#include "views/counters/text.h"

enum { WIDTH = 960, LEFT = 110, RIGHT = WIDTH - 30, PANEL = 150, ABOVE = 36, PLOT_HEIGHT = 88 };

static const char style_sheet[] =
	"text { font: 12px sans-serif; fill: #555 }\n"
	".name { font-weight: bold; font-size: 13px; fill: #111 }\n"
	".left { text-anchor: end } .below { text-anchor: middle }\n"
	".grid { stroke: #e4e4e4 } .frame { fill: none; stroke: #bbb }\n"
	".data { fill: none; stroke: #2468b4; stroke-width: 1.2; stroke-linejoin: round; stroke-linecap: round }\n"
	".trend { stroke: #c62828; stroke-width: 1.5; stroke-dasharray: 6 4 } .rising { fill: #c62828 }\n";

struct axis {
	double low, high;
};

struct panel {
	struct buffer *svg;
	double top;
	struct axis time, value;
};

static double share_along(struct axis axis, double value)
{
	return axis.high > axis.low ? (value - axis.low) / (axis.high - axis.low) : 0.5;
}

static double x_of(const struct panel *panel, double time)
{
	return LEFT + (RIGHT - LEFT) * share_along(panel->time, time);
}

static double y_of(const struct panel *panel, double value)
{
	return panel->top + PLOT_HEIGHT * (0.96 - 0.92 * share_along(panel->value, value));
}

static void widen(struct axis *axis, double value)
{
	*axis = (struct axis){ fmin(axis->low, value), fmax(axis->high, value) };
}

/* The least of 1, 2 or 5 times a power of ten that is at least `wanted`. */
static double round_step(double wanted)
{
	double power = pow(10, floor(log10(wanted)));
	return power * (wanted <= power       ? 1
			: wanted <= 2 * power ? 2
			: wanted <= 5 * power ? 5
					      : 10);
}

static void put_tick(const struct panel *panel, double value)
{
	double y = y_of(panel, value);
	buffer_printf(panel->svg,
		      "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
		      "<text class=\"left\" x=\"%d\" y=\"%.1f\">%s</text>\n",
		      LEFT, y, RIGHT, LEFT - 6, y + 4,
		      fabs(value) < 1e12 ? format_number(value, STYLE_COUNT).text : "");
}

static void put_value_ticks(const struct panel *panel)
{
	struct axis axis = panel->value;
	if (!(axis.high - axis.low > 1e-9 * fabs(axis.high))) {
		put_tick(panel, axis.low);
		return;
	}
	double step = round_step((axis.high - axis.low) / 5), first = ceil(axis.low / step);
	for (int i = 0; i < 6 && (first + i) * step <= axis.high; i++)
		put_tick(panel, (first + i) * step);
}

static void put_time_ticks(const struct panel *panel, bool has_times)
{
	static const struct time_unit {
		const char *name;
		double seconds, from; /* for an axis at least this long */
	} units[] = { { " d", 86400, 8 * 86400 }, { " h", 3600, 3 * 3600 },
		      { " min", 60, 300 },        { " s", 1, 1 },
		      { " ms", 1e-3, 0 },         { "", 1, 0 } };
	double length = panel->time.high - panel->time.low;
	const struct time_unit *unit = has_times ? units : &units[COUNT_OF(units) - 1];
	while (length < unit->from)
		unit++;
	double wanted = length / unit->seconds / 10;
	double step = unit->seconds == 3600 && wanted > 2
			      ? 3 * exp2(fmax(ceil(log2(wanted / 3)), 0))
			      : round_step(has_times ? wanted : fmax(wanted, 1));
	double first = ceil(panel->time.low / unit->seconds / step);
	for (int i = 0; i <= 10 && (first + i) * step * unit->seconds <= panel->time.high; i++) {
		double x = x_of(panel, (first + i) * step * unit->seconds);
		buffer_printf(panel->svg,
			      "<path class=\"grid\" d=\"M%.1f %.0fv%d\"/>"
			      "<text class=\"below\" x=\"%.1f\" y=\"%.0f\">%s%s</text>\n",
			      x, panel->top, PLOT_HEIGHT, x, panel->top + PLOT_HEIGHT + 15,
			      counter_format((first + i) * step).text, unit->name);
	}
}

/* A column of pixels needs only its first, least, greatest and last value, so no spike is lost. */
static void put_line(const struct panel *panel, const struct course *line)
{
	buffer_puts(panel->svg, "<path class=\"data\" d=\"");
	for (size_t start = 0, end = 0; start < line->count; start = end) {
		double x = round(x_of(panel, line->items[start].time));
		struct axis range = { INFINITY, -INFINITY };
		for (; end < line->count &&
		       (end == start || round(x_of(panel, line->items[end].time)) == x);
		     end++)
			widen(&range, line->items[end].value);
		buffer_printf(panel->svg, "%c%.0f %.1f", start ? 'L' : 'M', x,
			      y_of(panel, line->items[start].value));
		if (range.high > range.low)
			buffer_printf(panel->svg, "V%.1fV%.1fV%.1f", y_of(panel, range.low),
				      y_of(panel, range.high),
				      y_of(panel, line->items[end - 1].value));
	}
	buffer_puts(panel->svg, "h0\"/>\n");
}

static void put_trend(const struct panel *panel, const struct series_trend *trend,
		      const struct course *course)
{
	struct trend_point centre = { 0 };
	double count = 0, end = trend->from;
	vec_each(point, course) {
		if (point->time < trend->from || point->time > trend->to)
			continue;
		count++;
		centre.time += (point->time - centre.time) / count;
		centre.value += (point->value - centre.value) / count;
		end = point->time;
	}
	buffer_printf(panel->svg, "<path class=\"trend\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n",
		      x_of(panel, trend->from),
		      y_of(panel, centre.value + trend->slope * (trend->from - centre.time)),
		      x_of(panel, end),
		      y_of(panel, centre.value + trend->slope * (end - centre.time)));
}

static void put_title(const struct panel *panel, const struct catalog *catalog,
		      const struct counter_row *row)
{
	const struct counter *counter = row->counter;
	SCOPED(free_at) char *name = counter_describe(counter);
	SCOPED(vec_free) struct buffer remark = { 0 };
	buffer_puts(&remark, counter->unit ? counter->unit : "");
	if (counter->kind == COUNTER_CUMULATIVE)
		buffer_join(&remark, " ", counter->has_times ? "per second" : "per point");
	if (counter->kind == COUNTER_COUNT && counter->has_times)
		buffer_join(&remark, " ", "per interval");
	if (counter->run != catalog->counters.items[1].run)
		buffer_printf(&remark, "%srun %u", remark.count ? ", " : "", counter->run);
	buffer_printf(panel->svg, "<text x=\"%d\" y=\"%.0f\"><tspan class=\"name\">", LEFT,
		      panel->top - 8);
	escape_xml(panel->svg, name);
	buffer_puts(panel->svg, "</tspan><tspan dx=\"8\">");
	escape_xml(panel->svg, buffer_text(&remark));
	bool is_rising = row->trend.verdict == TREND_RISING;
	buffer_printf(panel->svg, "</tspan></text>\n<text class=\"left%s\" x=\"%d\" y=\"%.0f\">%s",
		      is_rising ? " rising" : "", RIGHT, panel->top - 8,
		      counter_trend_word(&row->trend));
	if (is_rising || row->trend.verdict == TREND_FALLING) {
		SCOPED(free_at) char *slope = counter_describe_slope(row, true);
		buffer_puts(panel->svg, " by ");
		escape_xml(panel->svg, slope);
	}
	buffer_puts(panel->svg, "</text>\n");
}

/* Levels and rates are drawn as the steps that they are. */
static struct course line_of(const struct catalog *catalog, const struct counter_series *series)
{
	const struct counter *counter = series->counter;
	if (!counter->has_times || counter->kind == COUNTER_COUNT ||
	    counter->kind == COUNTER_CUMULATIVE)
		return counter_course_of(catalog, series);
	struct course line = { 0 };
	vec_each(piece, &series->pieces) {
		vec_push(&line,
			 (struct trend_point){ counter_seconds(catalog, counter, piece->start),
					       piece->point.value });
		vec_push(&line, (struct trend_point){ counter_seconds(catalog, counter, piece->end),
						      piece->point.value });
	}
	return line;
}

static void put_panel(struct panel panel, const struct catalog *catalog,
		      const struct counter_row *row, const struct counter_series *series)
{
	SCOPED(vec_free) struct course line = line_of(catalog, series);
	panel.value = (struct axis){ INFINITY, -INFINITY };
	vec_each(point, &line)
		widen(&panel.value, point->value);
	if (!row->counter->has_times)
		panel.time = (struct axis){ 0, row->seconds };
	put_title(&panel, catalog, row);
	buffer_printf(panel.svg,
		      "<rect class=\"frame\" x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"%d\"/>\n",
		      LEFT, panel.top, RIGHT - LEFT, PLOT_HEIGHT);
	if (!line.count)
		return;
	put_value_ticks(&panel);
	if (panel.time.high > panel.time.low)
		put_time_ticks(&panel, row->counter->has_times);
	put_line(&panel, &line);
	if (row->trend.verdict == TREND_RISING) {
		SCOPED(vec_free) struct course course = counter_course_of(catalog, series);
		put_trend(&panel, &row->trend, &course);
	}
}

struct error *counters_plot(FILE *stream, struct counter_selection *selection,
			    const struct counter_summary *summary, size_t limit)
{
	const struct catalog *catalog = summary->catalog;
	SCOPED(vec_free) VEC(const struct counter_row *) rows = { 0 };
	SCOPED(vec_free) struct buffer svg = { 0 };
	struct panel panel = { .svg = &svg, .top = ABOVE, .time = { INFINITY, -INFINITY } };
	size_t count = 0;
	vec_each(row, &summary->rows) {
		bool has_course =
			row->points > 1 || (row->counter->has_times && row->totals.covered > 0);
		if (!has_course || ++count > limit)
			continue;
		vec_push(&rows, row);
		if (row->counter->has_times) {
			widen(&panel.time, row->start);
			widen(&panel.time, row->end);
		}
	}
	if (!rows.count)
		return error_new("there is nothing to plot: no counter has more than one value; "
				 "`perf stat -I 1000` gives one a second");
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	vec_each(row, &rows) {
		TRY(counter_series_load(selection, row_id(&catalog->counters, (*row)->counter),
					&series));
		put_panel(panel, catalog, *row, &series);
		panel.top += PANEL;
	}
	if (count > rows.count)
		buffer_printf(
			&svg,
			"<text x=\"%d\" y=\"%.0f\">%zu more; --name chooses, and --limit 0 draws all.</text>\n",
			LEFT, panel.top - 16, count - rows.count);
	fprintf(stream,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"counters\" width=\"%d\" height=\"%.0f\" "
		"viewBox=\"0 0 %d %.0f\">\n<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
		WIDTH, panel.top, WIDTH, panel.top, style_sheet, buffer_text(&svg));
	return NULL;
}
