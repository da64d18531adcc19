#include "formats/counters/sadf.h"

#include <strings.h>

#include "formats/counters/sysstat_table.h"

#define HEADING "# hostname"
/* The host, the interval and the time. */
#define OPENING_CELLS 3

struct reader {
	struct log log;
	struct table_cells cells;
	struct sysstat_table table;
	struct buffer host;
	char separator;
	struct calendar calendar;
	struct log_clock clock; /* of the rows under one heading */
};

/* The separator if the line is a heading, else 0. A spreadsheet may have saved it with another. */
static char separator_of_heading(struct str line)
{
	SCOPED(vec_free) struct table_cells cells = { 0 };
	for (const char *separator = ";,\t|"; *separator && str_first(line, '#'); separator++) {
		table_split(line, *separator, &cells);
		if (cells.count > OPENING_CELLS && str_size(cells.items[0]) == strlen(HEADING) &&
		    !strncasecmp(cells.items[0].at, HEADING, strlen(HEADING)))
			return *separator;
	}
	return 0;
}

static bool is_heading(struct str line)
{
	return separator_of_heading(line);
}

bool sadf_recognise(struct bytes start)
{
	return log_opens_with(start, is_heading);
}

static const char *read_time(struct reader *reader, struct str text, enum time_origin *origin)
{
	struct stamp stamp;
	uint64_t seconds;
	int64_t time;
	const char *cause = NULL;
	if (str_to_decimal(text, &seconds) && clock_scale((double)seconds, SECOND, &time)) {
		*origin = SINCE_EPOCH;
	} else if (stamp_parse(text, &stamp) && stamp.has_date) {
		cause = calendar_read(&reader->calendar, &stamp, true, &time);
		*origin = calendar_origin(&reader->calendar, &stamp);
	} else {
		cause = "has no date in its third column";
	}
	cause = cause ? cause : clock_read_date(&reader->clock, time);
	reader->log.setbacks = MAX(reader->log.setbacks, reader->clock.setbacks);
	return cause;
}

static struct error *read_row(struct reader *reader, const struct table_cells *values)
{
	struct log *log = &reader->log;
	const struct str *cells = reader->cells.items;
	uint64_t seconds;
	if (str_is(cells[1], "-1")) {
		log->after_restart |= log->records && str_starts(values->items[0], "LINUX-RESTART");
		return NULL; /* else a comment */
	}
	if (!reader->host.count) {
		buffer_append(&reader->host, cells[0].at, str_size(cells[0]));
		TRY(sink_fact(log->sink, FACT_HOSTNAME, buffer_text(&reader->host)));
	}
	if (!str_is(cells[0], buffer_text(&reader->host)))
		return log_misfit(
			log, "is of another host than the lines before; give each host a file");
	struct counter_record when = { 0 };
	if (!str_to_decimal(cells[1], &seconds) ||
	    !clock_scale((double)seconds, SECOND, &when.interval))
		return log_misfit(log, "has no interval in its second column");
	const char *cause = read_time(reader, cells[2], &when.origin);
	return cause ? log_misfit(log, cause)
		     : sysstat_table_read_row(&reader->table, log, values, reader->clock.last,
					      when);
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	bool opens_table = is_heading(line);
	if (opens_table)
		reader->separator = separator_of_heading(line);
	if (!reader->separator)
		return log_skip(&reader->log);
	table_split(line, reader->separator, &reader->cells);
	if (!reader->cells.count)
		return NULL;
	if (reader->cells.count <= OPENING_CELLS)
		return log_misfit(&reader->log, "has too few columns");
	struct table_cells values = { .items = reader->cells.items + OPENING_CELLS,
				      .count = reader->cells.count - OPENING_CELLS };
	vec_each(cell, &values) {
		if (str_find(*cell, "[...]"))
			return line_error(line_excerpt(reader->log.lines.number, line),
					  "does not name all its columns; run sadf without -h");
	}
	if (!opens_table)
		return read_row(reader, &values);
	sysstat_table_set(&reader->table, &values);
	reader->clock = (struct log_clock){ 0 };
	return NULL;
}

struct error *sadf_read(struct input *input, const struct read_options *options,
			const struct record_sink *sink)
{
	(void)options;
	struct reader reader = { .log = { .lines.input = input, .sink = sink } };
	struct error *error = log_read(&reader.log, "sadf", read_line, NULL, &reader);
	vec_free(&reader.cells);
	vec_free(&reader.host);
	sysstat_table_free(&reader.table);
	return error;
}
