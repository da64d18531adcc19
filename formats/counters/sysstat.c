#include "formats/counters/sysstat.h"

#include "base/hash.h"
#include "base/idmap.h"
#include "formats/counters/sysstat_table.h"

/* "01:20:09 PM IST", or "13시 20분 09초". */
#define MAX_TIME_WORDS 3

/* sar prints one activity's whole day and then the next one's, so each has a clock. */
struct activity {
	struct log_clock clock;
	int64_t interval_start; /* of the rows at the clock's time */
	uint32_t section;
};

struct reader {
	struct log log;
	struct table_cells cells;
	struct sysstat_table table;
	size_t row_width; /* of the last row of this table */

	struct idmap activity_index;
	VEC(struct activity) activities;
	uint32_t activity;

	/* A section begins with the title or a restart. */
	uint32_t section;
	struct log_clock section_start, latest;
	bool awaits_first_time;
	struct calendar calendar;
	enum time_origin origin;
};

struct title {
	struct str release, host, date, arch;
};

/* "Linux 6.1.0 (host) 	12/31/26 	_x86_64_	(2 CPU)" */
static bool parse_title(struct str line, struct title *out)
{
	struct stamp stamp;
	*out = (struct title){ 0 };
	if (!str_take(&line, "Linux "))
		return false;
	out->release = str_take_word(&line);
	out->host = str_take_word(&line);
	if (!str_take(&out->host, "(") || !str_drop(&out->host, ")"))
		return false;
	bool has_cpus = str_drop(&line, " CPU)");
	if (has_cpus) {
		str_drop_word(&line);
		out->arch = str_drop_word(&line);
		str_take(&out->arch, "_");
		str_drop(&out->arch, "_");
	}
	out->date = str_trim(line);
	return has_cpus || stamp_parse(out->date, &stamp);
}

/* Some locales write 13.20.09, which anywhere else would be a date. */
static bool parse_dotted_time(struct str word, struct stamp *out)
{
	char text[8];
	if (str_size(word) != sizeof(text) || word.at[2] != '.' || word.at[5] != '.')
		return false;
	memcpy(text, word.at, sizeof(text));
	text[2] = text[5] = ':';
	return stamp_parse((struct str){ .at = text, .end = text + sizeof(text) }, out);
}

/* Only a time since 1970, as pidstat -H prints it, comes with `has_date` set. */
static bool take_time(struct str *line, struct stamp *out)
{
	struct str rest = *line, text = str_take_word(&rest);
	uint64_t seconds;
	if (str_to_decimal(text, &seconds) && clock_epoch_unit((double)seconds) == SECOND) {
		*out = (struct stamp){ .has_date = true, .time = (int64_t)seconds * SECOND };
		*line = rest;
		return true;
	}
	bool is_found = parse_dotted_time(text, out);
	*line = is_found ? rest : *line;
	for (size_t words = 0; words < MAX_TIME_WORDS; words++) {
		struct stamp stamp;
		if (stamp_parse(text, &stamp) && !stamp.has_date) {
			*out = stamp;
			*line = rest;
			is_found = true;
		} else if (is_found) {
			break;
		}
		text.end = str_take_word(&rest).end;
	}
	return is_found;
}

static void split(struct str line, struct table_cells *cells)
{
	cells->count = 0;
	for (struct str word; word = str_take_word(&line), !str_empty(word);)
		vec_push(cells, word);
}

static bool is_opening(struct str line)
{
	struct title title;
	struct stamp stamp;
	if (parse_title(line, &title))
		return true;
	if (!take_time(&line, &stamp))
		return false;
	SCOPED(vec_free) struct table_cells cells = { 0 };
	split(line, &cells);
	return sysstat_is_heading(&cells) &&
	       (str_find(line, " %idle") || str_find(line, " kbmemfree") ||
		str_find(line, " runq-sz") || str_find(line, " rxpck/s") ||
		str_find(line, " cswch/s") || str_find(line, " tps ") || str_find(line, " PID "));
}

bool sysstat_recognise(struct bytes start)
{
	return log_opens_with(start, is_opening);
}

static struct error *read_title(struct reader *reader, const struct title *title)
{
	struct log *log = &reader->log;
	struct stamp stamp;
	int64_t midnight = 0;
	bool is_dated = stamp_parse(title->date, &stamp) && stamp.has_date;
	const char *cause =
		is_dated ? calendar_read(&reader->calendar, &stamp, true, &midnight) : NULL;
	if (cause)
		return log_misfit(log, cause);
	if (!log->records)
		reader->origin = calendar_origin(&reader->calendar,
						 is_dated ? &stamp : &(struct stamp){ 0 });
	reader->section++;
	reader->section_start =
		is_dated ? (struct log_clock){ .last = midnight + reader->latest.shift,
					       .shift = reader->latest.shift }
			 : reader->latest;
	reader->awaits_first_time = true;
	reader->table.columns.count = 0;
	TRY(sink_fact(log->sink, FACT_KERNEL_RELEASE, log_text(log, title->release)));
	TRY(sink_fact(log->sink, FACT_HOSTNAME, log_text(log, title->host)));
	return sink_fact(log->sink, FACT_ARCH, log_text(log, title->arch));
}

static const char *advance(struct reader *reader, struct log_clock *clock,
			   const struct stamp *stamp)
{
	if (stamp->has_date && !reader->log.records)
		reader->origin = SINCE_EPOCH;
	if (stamp->has_date && clock->last == reader->section_start.last)
		clock->last = MIN(clock->last, stamp->time);
	const char *cause = stamp->has_date ? clock_read_date(clock, stamp->time)
					    : clock_read_time_of_day(clock, stamp->time);
	if (!cause && clock->last >= reader->latest.last)
		reader->latest = *clock;
	reader->log.setbacks = MAX(reader->log.setbacks, clock->setbacks);
	return cause;
}

static struct error *read_restart(struct reader *reader, const struct stamp *stamp)
{
	struct log_clock clock = reader->awaits_first_time ? reader->section_start : reader->latest;
	const char *cause = advance(reader, &clock, stamp);
	if (cause)
		return log_misfit(&reader->log, cause);
	reader->section++;
	reader->section_start = clock;
	reader->awaits_first_time = false;
	reader->log.after_restart = reader->log.records;
	return NULL;
}

/* Its time, if it has one, is that of the reading before its first row. */
static void read_heading(struct reader *reader, const struct stamp *stamp)
{
	const struct table_cells *cells = &reader->cells;
	sysstat_table_set(&reader->table, cells);
	reader->row_width = 0;
	/* Later headings come and go with the CPUs. */
	uint64_t key = 0;
	for (size_t i = 0; i < MIN(cells->count, 4) && !(i && str_is(cells->items[0], "INTR")); i++)
		key = hash_pair(
			key, (uint32_t)hash_bytes(cells->items[i].at, str_size(cells->items[i])));
	reader->activity = idmap_number(&reader->activity_index, key, 0);
	vec_extend_to(&reader->activities, reader->activity + 1);
	struct activity *activity = &reader->activities.items[reader->activity];
	if (activity->section == reader->section)
		return;
	if (stamp && reader->awaits_first_time)
		advance(reader, &reader->section_start, stamp);
	reader->awaits_first_time &= !stamp;
	*activity = (struct activity){ .clock = reader->section_start, .section = reader->section };
	activity->clock.step = 0;
	if (stamp && !advance(reader, &activity->clock, stamp))
		activity->interval_start = activity->clock.last;
}

static struct error *read_row(struct reader *reader, const struct stamp *stamp)
{
	struct log *log = &reader->log;
	struct activity *activity = &reader->activities.items[reader->activity];
	size_t width = str_size(log->line);
	if (log->lines.unended && width < reader->row_width && !reader->table.ends_in_text)
		return log_skip(log);
	reader->row_width = width;
	int64_t before = activity->clock.last;
	const char *cause = advance(reader, &activity->clock, stamp);
	if (cause)
		return log_misfit(log, cause);
	int64_t time = activity->clock.last;
	/* With no time in the heading, the first interval's start is unknown. */
	if (time > before)
		activity->interval_start = activity->interval_start ? before : -1;
	reader->awaits_first_time = false;
	return sysstat_table_read_row(
		&reader->table, log, &reader->cells, time,
		(struct counter_record){ .origin = reader->origin,
					 .interval = activity->interval_start > 0
							     ? time - activity->interval_start
							     : 0 });
}

/* "Average:", "Summary:" or "Maximum:", in any language. */
static bool is_summary(struct str line)
{
	const char *colon = str_first(line, ':');
	colon = colon ? colon : str_find(line, "：");
	if (!colon || colon - line.at > 32)
		return false;
	while (line.at < colon && !is_digit(*line.at))
		line.at++;
	return line.at == colon;
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	struct title title;
	struct stamp stamp;
	if (parse_title(line, &title))
		return read_title(reader, &title);
	/* The heading of pidstat -h. */
	struct str rest = line;
	if (str_take(&rest, "#") && str_is(str_take_word(&rest), "Time")) {
		split(rest, &reader->cells);
		if (reader->cells.count)
			read_heading(reader, NULL);
		return NULL;
	}
	if (!take_time(&line, &stamp)) {
		if (!reader->activity)
			return log_skip(&reader->log);
		return is_summary(line) && !line_is_chatter(line)
			       ? NULL
			       : log_misfit(&reader->log, "does not begin with a time");
	}
	if (str_starts(str_trim(line), "LINUX RESTART"))
		return read_restart(reader, &stamp);
	if (str_starts(str_trim(line), "COM "))
		return NULL;
	split(line, &reader->cells);
	if (!sysstat_is_heading(&reader->cells))
		return reader->activity ? read_row(reader, &stamp)
					: log_misfit(&reader->log, "has no heading above it");
	if (reader->log.lines.unended)
		return log_skip(&reader->log);
	read_heading(reader, &stamp);
	return NULL;
}

struct error *sysstat_read(struct input *input, const struct read_options *options,
			   const struct record_sink *sink)
{
	(void)options;
	struct reader reader = { .log = { .lines.input = input, .sink = sink },
				 .section = 1,
				 .awaits_first_time = true,
				 .origin = SINCE_MIDNIGHT };
	struct error *error = log_read(&reader.log, "sysstat", read_line, NULL, &reader);
	vec_free(&reader.cells);
	sysstat_table_free(&reader.table);
	idmap_free(&reader.activity_index);
	vec_free(&reader.activities);
	return error;
}
