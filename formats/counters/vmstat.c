#include "formats/counters/vmstat.h"

#include "formats/counters/log.h"
#include "formats/counters/number.h"

/* The unit of memory and of swapping depends on -S, which the output does not show. */
static const struct column {
	const char *name, *unit;
	enum counter_kind kind;
} known_columns[] = {
	{ .name = "r" },
	{ .name = "b" },
	{ .name = "swpd" },
	{ .name = "free" },
	{ .name = "buff" },
	{ .name = "cache" },
	{ .name = "inact" },
	{ .name = "active" },
	{ .name = "si", .kind = COUNTER_RATE },
	{ .name = "so", .kind = COUNTER_RATE },
	{ .name = "bi", .unit = "kB/s", .kind = COUNTER_RATE },
	{ .name = "bo", .unit = "kB/s", .kind = COUNTER_RATE },
	{ .name = "in", .unit = "/s", .kind = COUNTER_RATE },
	{ .name = "cs", .unit = "/s", .kind = COUNTER_RATE },
	{ .name = "us", .unit = "%", .kind = COUNTER_RATE },
	{ .name = "sy", .unit = "%", .kind = COUNTER_RATE },
	{ .name = "id", .unit = "%", .kind = COUNTER_RATE },
	{ .name = "wa", .unit = "%", .kind = COUNTER_RATE },
	{ .name = "st", .unit = "%", .kind = COUNTER_RATE },
	{ .name = "gu", .unit = "%", .kind = COUNTER_RATE },
};

struct reader {
	struct log log;
	const struct column *columns[COUNT_OF(known_columns)];
	size_t column_count;
	bool has_times, is_utc;
	uint64_t rows;
	struct calendar calendar;
	struct log_clock clock;
};

static bool is_heading(struct str line)
{
	return str_is(str_take_word(&line), "r") && str_is(str_take_word(&line), "b") &&
	       str_is(str_take_word(&line), "swpd");
}

bool vmstat_recognise(struct bytes start)
{
	return log_opens_with(start, is_heading);
}

static const struct column *find_column(struct str name)
{
	for (size_t i = 0; i < COUNT_OF(known_columns); i++) {
		if (str_is(name, known_columns[i].name))
			return &known_columns[i];
	}
	return NULL;
}

/* With -t it ends in the name of the zone. */
static struct error *read_heading(struct reader *reader, struct str line)
{
	struct str word = str_take_word(&line);
	for (reader->column_count = 0;
	     find_column(word) && reader->column_count < COUNT_OF(known_columns);
	     word = str_take_word(&line))
		reader->columns[reader->column_count++] = find_column(word);
	if (!str_empty(line) || (reader->rows && reader->has_times == str_empty(word)))
		return log_misfit(
			&reader->log,
			"has other columns than those of vmstat above, or that pdb knows");
	reader->has_times = !str_empty(word);
	reader->is_utc = str_is(word, "UTC") || str_is(word, "GMT");
	return NULL;
}

static const char *read_time(struct reader *reader, struct str text, enum time_origin *origin)
{
	struct stamp stamp;
	int64_t time;
	if (!reader->has_times)
		return str_empty(text) ? NULL : "has more columns than the heading above it";
	if (!stamp_parse(text, &stamp) || !stamp.has_date ||
	    str_size(text) < strlen("2026-01-31 00:00:00"))
		return "does not end in a time";
	stamp.has_zone = reader->is_utc;
	const char *cause = calendar_read(&reader->calendar, &stamp, true, &time);
	*origin = calendar_origin(&reader->calendar, &stamp);
	cause = cause ? cause : clock_read_date(&reader->clock, time);
	reader->log.setbacks = reader->clock.setbacks;
	return cause;
}

static struct error *read_row(struct reader *reader, struct str line)
{
	double values[COUNT_OF(known_columns)];
	enum time_origin origin = SINCE_OWN_START;
	for (size_t i = 0; i < reader->column_count; i++) {
		if (!number_read_ungrouped(str_take_word(&line), &values[i]))
			return log_misfit(&reader->log,
					  "does not have a number for each column of vmstat");
	}
	const char *cause = read_time(reader, str_trim(line), &origin);
	if (cause)
		return log_misfit(&reader->log, cause);
	for (size_t i = 0; i < reader->column_count; i++) {
		const struct column *column = reader->columns[i];
		TRY(log_emit(&reader->log, reader->has_times ? reader->clock.last : NO_TIME,
			     &(struct counter_record){ .name = column->name,
						       .unit = column->unit,
						       .source = "vmstat",
						       .kind = column->kind,
						       .is_absent = column->kind == COUNTER_RATE &&
								    !reader->rows,
						       .origin = origin,
						       .value = values[i] }));
	}
	reader->rows++;
	return NULL;
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	if (is_heading(line))
		return read_heading(reader, line);
	if (str_find(line, "----"))
		return NULL; /* the line above the heading */
	return reader->column_count ? read_row(reader, line) : log_skip(&reader->log);
}

static struct error *finish(void *context)
{
	const struct reader *reader = context;
	return sink_note(
		reader->log.sink, NOTE_MEANS_SINCE_BOOT, reader->rows != 0,
		"the rates of vmstat's first row are means since boot, and were left out%s",
		reader->has_times ? "" : "; `vmstat -t` gives each row its time");
}

struct error *vmstat_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink)
{
	(void)options;
	struct reader reader = { .log = { .lines.input = input, .sink = sink } };
	return log_read(&reader.log, "vmstat", read_line, finish, &reader);
}
