#include "formats/counters/time_table.h"

#include <math.h>

#include "base/strpool.h"
#include "base/text.h"
#include "formats/counters/log.h"
#include "formats/counters/number.h"
#include "formats/counters/table_layout.h"

/* It is read whole, since any row may settle the decimal mark or the order of dates. */
#define MAX_TABLE_BYTES (256 << 20)
#define MAX_COLUMNS 4096

enum column_type { COLUMN_VALUES, COLUMN_UNUSED, COLUMN_KEYS };

struct column {
	enum column_type type;
	const char *name, *unit;
	size_t numbers, texts;
	struct str first_text;
	bool has_other_texts;
};

struct row {
	int64_t time;
	size_t first_value; /* it has one for each cell; NAN where that is no value */
	uint32_t cells, key;
	bool after_restart;
};

struct reader {
	struct log log;
	struct table_layout layout;
	struct table_cells cells;
	struct strpool texts;
	VEC(struct column) columns;
	VEC(struct row) rows;
	VEC(double) values;

	char mark;
	bool has_quoted_commas, has_keys;
	bool names_unit, names_date, is_uptime; /* the time's heading does */
	int64_t time_unit;
	struct calendar calendar;
	struct log_clock clock;
	enum time_origin origin;
};

bool time_table_recognise(struct bytes start)
{
	struct table_layout layout;
	return table_layout_find(start, false, &layout);
}

static const char *keep(struct reader *reader, struct str text)
{
	return str_empty(text) ? NULL
			       : strpool_text(&reader->texts,
					      strpool_id(&reader->texts, text.at, str_size(text)));
}

/* "temperature (°C)" or "free [kB]". */
static struct str drop_unit(struct str *heading)
{
	const char *open = str_ends(*heading, ")")   ? str_last(*heading, '(')
			   : str_ends(*heading, "]") ? str_last(*heading, '[')
						     : NULL;
	if (!open || open == heading->at || (!is_blank(open[-1]) && *open == '('))
		return (struct str){ 0 };
	struct str unit = str_trim((struct str){ .at = open + 1, .end = heading->end - 1 });
	*heading = str_trim((struct str){ .at = heading->at, .end = open });
	return unit;
}

/* 0 if the text names none. */
static int64_t unit_of_time(struct str text)
{
	static const struct {
		const char *names[6];
		int64_t unit;
	} units[] = {
		{ { "ns", "nsec", "nanoseconds" }, 1 },
		{ { "us", "usec", "microseconds" }, 1000 },
		{ { "ms", "msec", "millis", "milliseconds" }, 1000000 },
		{ { "s", "sec", "secs", "seconds" }, SECOND },
		{ { "min", "minute", "minutes" }, 60 * SECOND },
		{ { "h", "hour", "hours" }, HOUR },
		{ { "day", "days" }, DAY },
	};
	SCOPED(free_at) char *words = xstrndup(text.at ? text.at : "", str_size(text));
	for (char *at = words; *at; at++)
		*at = (char)(is_letter(*at) ? *at | 0x20 : ' ');
	struct str rest = str_of(words), last = str_drop_word(&rest);
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (str_is_any(last, units[i].names))
			return units[i].unit;
	}
	return 0;
}

static struct error *name_columns(struct reader *reader)
{
	const struct table_layout *layout = &reader->layout;
	SCOPED(vec_free) struct table_cells headings = { 0 };
	SCOPED(idmap_free) struct idmap seen = { 0 };
	table_headings(layout, &headings);
	if (headings.count > MAX_COLUMNS)
		return error_new("the table has more than the limit of %d columns", MAX_COLUMNS);
	const char *time = keep(reader, headings.items[layout->time_at]);
	reader->time_unit = unit_of_time(headings.items[layout->time_at]);
	reader->names_unit = reader->time_unit;
	reader->names_date = time && strcasestr(time, "date");
	reader->is_uptime = time && strcasestr(time, "uptime");
	for (size_t i = 0; i < headings.count; i++) {
		struct str heading = headings.items[i], unit = drop_unit(&heading);
		struct column column = { .name = keep(reader, heading),
					 .unit = keep(reader, unit) };
		bool is_time = i >= layout->time_at && i < layout->time_at + layout->time_cells;
		/* A spreadsheet's row numbers have no heading. */
		if (is_time || (i < layout->time_at && !column.name)) {
			column.type = COLUMN_UNUSED;
		} else if (column.name && !idmap_get(&seen, (uintptr_t)column.name, 0)) {
			idmap_number(&seen, (uintptr_t)column.name, 0);
		} else {
			SCOPED(free_at) char *name = xasprintf("column %zu", i + 1);
			column.name = headings.count == layout->time_cells + 1
					      ? "value"
					      : keep(reader, str_of(name));
		}
		vec_push(&reader->columns, column);
	}
	return NULL;
}

static bool is_row(const struct reader *reader, uint64_t number, struct str line)
{
	return number >= reader->layout.first_row && !table_line_is_filler(line) &&
	       !str_equal(str_trim(line), str_trim(reader->layout.heading));
}

/* What a spreadsheet has below its rows. */
static bool is_summary(const struct table_cells *cells)
{
	static const char *const labels[] = { "Total", "TOTAL", "Sum", "Average", "Mean", NULL };
	return cells->count && str_starts_any(cells->items[0], labels);
}

static void survey_cell(struct reader *reader, struct column *column, struct str cell)
{
	struct str number, unit;
	if (table_cell_is_missing(cell))
		return;
	if (!table_cell_is_number(cell, &number, &unit)) {
		column->first_text = column->texts++ ? column->first_text : cell;
		column->has_other_texts |= !str_equal(column->first_text, cell);
		return;
	}
	if (!column->numbers++ && !str_empty(unit))
		column->unit = keep(reader, unit);
	if (!reader->mark) {
		reader->mark = number_proven_mark(number);
		reader->has_quoted_commas |= str_first(number, ',') != NULL;
	}
}

/* Text that is the same in every row, or that few rows have, is a remark. */
static void settle_column(struct reader *reader, struct column *column, size_t rows)
{
	if (column->type == COLUMN_UNUSED)
		return;
	column->type = column->numbers >= column->texts ? COLUMN_VALUES
		       : column->has_other_texts && 2 * (column->texts + column->numbers) > rows
			       ? COLUMN_KEYS
			       : COLUMN_UNUSED;
	reader->has_keys |= column->type == COLUMN_KEYS;
}

static void survey(struct reader *reader, struct bytes text)
{
	const struct table_layout *layout = &reader->layout;
	struct lines lines = lines_of(text);
	size_t rows = 0;
	for (struct str line; lines_take(&lines, &line);) {
		struct stamp stamp;
		if (!is_row(reader, lines.number, line))
			continue;
		table_split(line, layout->separator, &reader->cells);
		if (is_summary(&reader->cells))
			continue;
		rows++;
		if (layout->is_stamped &&
		    table_stamp(&reader->cells, layout->time_at, layout->time_cells, &stamp))
			calendar_learn(&reader->calendar, &stamp);
		for (size_t i = 0; i < MIN(reader->cells.count, reader->columns.count); i++) {
			if (reader->columns.items[i].type != COLUMN_UNUSED || !layout->is_stamped)
				survey_cell(reader, &reader->columns.items[i],
					    reader->cells.items[i]);
		}
	}
	vec_each(column, &reader->columns)
		settle_column(reader, column, rows);
	/* A locale with decimal commas does not put commas between its columns. */
	if (!reader->mark && layout->separator == ',' && !reader->has_quoted_commas)
		reader->mark = '.';
}

static const char *read_number(const struct reader *reader, struct str number, double *out)
{
	if (!reader->mark && number_is_ambiguous(number))
		return "has an ambiguous number, as no other shows whether '.' or ',' is the decimal mark; write the numbers without grouping, and one of them with other than three decimals";
	return number_read(number, (char)(reader->mark ? reader->mark : '.'), out)
		       ? NULL
		       : "has a number with another decimal mark than the others";
}

static const char *read_stamp(struct reader *reader, struct row *row)
{
	const struct table_layout *layout = &reader->layout;
	struct stamp stamp;
	if (!table_stamp(&reader->cells, layout->time_at, layout->time_cells, &stamp))
		return "has no time where the first row has one";
	const char *cause = stamp.has_date ? calendar_read(&reader->calendar, &stamp,
							   stamp.has_time, &row->time)
					   : clock_read_time_of_day(&reader->clock, stamp.time);
	enum time_origin origin = calendar_origin(&reader->calendar, &stamp);
	if (!cause && reader->rows.count && origin != reader->origin)
		return "has another kind of time than the first row";
	reader->origin = origin;
	if (!stamp.has_date)
		row->time = reader->clock.last;
	return cause;
}

static const char *read_seconds(struct reader *reader, struct row *row)
{
	struct str number, unit;
	double value;
	if (reader->layout.time_at >= reader->cells.count ||
	    !table_cell_is_number(reader->cells.items[reader->layout.time_at], &number, &unit))
		return "has no time where the first row has one";
	const char *cause = read_number(reader, number, &value);
	if (cause)
		return cause;
	/* A spreadsheet that lost a date's format shows the days since 1900. */
	if (!reader->names_unit && value > 36526 && value < 73050 && !reader->is_uptime &&
	    (!reader->rows.count || reader->rows.items[0].time > 36526 * SECOND) &&
	    (reader->names_date || str_size(number) > strlen("36526.123")))
		return "has a time that may be seconds or a spreadsheet's days; format it as a date, or put (s) or (days) after its heading";
	if (!reader->rows.count) {
		int64_t epoch_unit = clock_epoch_unit(value);
		int64_t named = reader->time_unit ? reader->time_unit : unit_of_time(unit);
		reader->time_unit = named ? named : epoch_unit ? epoch_unit : SECOND;
		reader->origin = reader->is_uptime                 ? SINCE_BOOT
				 : reader->time_unit == epoch_unit ? SINCE_EPOCH
								   : SINCE_OWN_START;
	}
	int64_t own_unit = str_empty(unit) ? reader->time_unit : unit_of_time(unit);
	if (!clock_scale(value, own_unit ? own_unit : SECOND, &row->time))
		return "has a time that is negative or too large";
	if (reader->is_uptime && !reader->has_keys) {
		row->after_restart = clock_read_uptime(&reader->clock, row->time);
		row->time = reader->clock.last;
	}
	return NULL;
}

static const char *read_cell(struct reader *reader, const struct column *column, struct str cell,
			     struct buffer *key, double *value)
{
	struct str number, unit;
	*value = NAN;
	if (column->type == COLUMN_KEYS && !str_empty(cell))
		buffer_printf(key, "%s%.*s", key->count ? " " : "", (int)str_size(cell), cell.at);
	if (column->type != COLUMN_VALUES || table_cell_is_missing(cell))
		return NULL;
	if (!table_cell_is_number(cell, &number, &unit))
		return "has something else where the rows above have a number";
	if (!str_empty(unit) && !(column->unit && str_is(unit, column->unit)))
		return "has a number in another unit than the rows above";
	return read_number(reader, number, value);
}

static const char *read_row(struct reader *reader)
{
	const struct table_cells *cells = &reader->cells;
	struct row row = { .first_value = reader->values.count, .cells = (uint32_t)cells->count };
	if (cells->count > reader->columns.count)
		return "has more columns than the first row or the heading";
	if (cells->count < reader->columns.count && reader->layout.separator == ' ')
		return "has fewer columns than the first row, and does not show which is missing";
	const char *cause =
		reader->layout.is_stamped ? read_stamp(reader, &row) : read_seconds(reader, &row);
	SCOPED(vec_free) struct buffer key = { 0 };
	vec_extend_to(&reader->values, row.first_value + cells->count);
	for (size_t i = 0; i < cells->count && !cause; i++)
		cause = read_cell(reader, &reader->columns.items[i], cells->items[i], &key,
				  &reader->values.items[row.first_value + i]);
	row.key = key.count ? strpool_id(&reader->texts, key.items, key.count) : 0;
	if (!cause)
		vec_push(&reader->rows, row);
	return cause;
}

/* Bare numbers may be sorted either way. If they go up and then down, they may be two logs. */
static bool turns_round(const struct reader *reader)
{
	const struct row *rows = reader->rows.items;
	size_t last = reader->rows.count - 1;
	return reader->origin == SINCE_OWN_START && !reader->has_keys && last > 1 &&
	       COMPARE(rows[last].time, rows[last - 1].time) *
			       COMPARE(rows[last - 1].time, rows[0].time) <
		       0;
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	struct log *log = &reader->log;
	if (!is_row(reader, log->lines.number, line))
		return NULL;
	table_split(log->line, reader->layout.separator, &reader->cells);
	if (is_summary(&reader->cells))
		return log_skip(log);
	const char *cause = read_row(reader);
	if (!cause && turns_round(reader))
		cause = "has a time that is out of order";
	if (cause && log->lines.unended && reader->rows.count &&
	    reader->cells.count < reader->layout.width)
		return log_skip(log);
	return cause ? log_misfit(log, cause) : NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time)
				  : COMPARE(a->first_value, b->first_value);
}

static struct error *emit_rows(void *context)
{
	struct reader *reader = context;
	reader->log.setbacks = reader->clock.setbacks;
	vec_sort(&reader->rows, compare_rows);
	vec_each(row, &reader->rows) {
		const char *key = row->key ? strpool_text(&reader->texts, row->key) : NULL;
		reader->log.after_restart |= row->after_restart;
		for (size_t i = 0; i < row->cells; i++) {
			const struct column *column = &reader->columns.items[i];
			struct counter_record point = {
				.name = column->name,
				.unit = column->unit,
				.source = "table",
				.scope = key ? COUNTER_OF_DEVICE : COUNTER_OF_WHOLE,
				.instance_name = key,
				.origin = reader->origin,
				.value = reader->values.items[row->first_value + i]
			};
			if (!isnan(point.value))
				TRY(log_emit(&reader->log, row->time, &point));
		}
	}
	return NULL;
}

static struct error *read_table(struct reader *reader, struct bytes text)
{
	if (!table_layout_find(text, true, &reader->layout))
		return error_new(
			"this is no table of times and values; each row needs a time, and then numbers");
	TRY(name_columns(reader));
	survey(reader, text);
	return log_read(&reader->log, "table", read_line, emit_rows, reader);
}

struct error *time_table_read(struct input *input, const struct read_options *options,
			      const struct record_sink *sink)
{
	(void)options;
	SCOPED(vec_free) struct buffer whole = { 0 };
	TRY(input_read_all(input, MAX_TABLE_BYTES, &whole));
	struct bytes text = { .data = (const uint8_t *)buffer_text(&whole), .size = whole.count };
	/* What is left of a number would still read as one. */
	while (input_is_cut_off(input) && text.size && text.data[text.size - 1] != '\n')
		text.size--;
	SCOPED(input_close_at) struct input *again = NULL;
	TRY(input_open_memory(text, &again));
	struct reader reader = { .log = { .lines.input = again, .sink = sink } };
	struct error *error = read_table(&reader, text);
	vec_free(&reader.cells);
	strpool_free(&reader.texts);
	vec_free(&reader.columns);
	vec_free(&reader.rows);
	vec_free(&reader.values);
	return error;
}
