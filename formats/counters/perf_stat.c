#include "formats/counters/perf_stat.h"

#include <math.h>

#include "formats/counters/log.h"
#include "formats/counters/number.h"
#include "formats/counters/perf_stat_row.h"

#define TITLE "Performance counter stats for "
#define STARTED "# started on "

/* What the lines are that come now. */
enum section { BETWEEN_OUTPUTS, IN_TOTALS, IN_INTERVALS, IN_TOTALS_OF_INTERVALS };

struct reader {
	struct log log;
	enum section section;
	struct buffer separator, command;
	bool is_for_people, has_other_commands;
	uint32_t repeats;

	char mark;                /* 0 until a number shows it */
	struct line_excerpt open; /* the first count that was read before then, and needed it */
	char assumed_mark;

	bool has_intervals, has_totals;
	enum time_origin origin;
	int64_t started, base; /* the date of the output that comes next, and of the current one */
	int64_t elapsed, interval;
};

static bool is_interval_heading(struct str line)
{
	return str_take(&line, "#") && str_starts(str_trim(line), "time ") &&
	       str_find(line, " counts ");
}

static bool is_opening(struct str line)
{
	struct stat_row row;
	if (str_starts(line, TITLE) || is_interval_heading(line) ||
	    (stat_row_parse_json(line, &row) && !str_empty(row.event)) ||
	    !str_empty(stat_row_find_separator(line)))
		return true;
	/* What grep or tail leaves of it. */
	return stat_row_parse_plain(line, &row) && !str_empty(row.event) &&
	       (stat_value_is_absent(row.value) || !str_empty(row.time) ||
		str_starts_any(row.event,
			       (const char *[]){ "task-clock", "cycles", "instructions", NULL })) &&
	       !str_ends(row.event, ":") && str_empty(row.cgroup);
}

bool perf_stat_recognise(struct bytes start)
{
	return log_opens_with(start, is_opening);
}

static struct error *learn_mark(struct reader *reader, char mark)
{
	if (mark && reader->mark && mark != reader->mark)
		return log_misfit(&reader->log,
				  "has another decimal mark than the numbers before it");
	if (mark && reader->open.number && mark != reader->assumed_mark)
		return line_error(reader->open,
				  "has a count with three decimals, which perf does not print");
	if (mark) {
		reader->mark = mark;
		reader->open.number = 0;
	}
	return NULL;
}

static char mark_of_ungrouped(struct str number)
{
	str_drop(&number, "%");
	return (char)(!number_is_valid(number) ? 0
		      : str_first(number, ',') ? ','
		      : str_first(number, '.') ? '.'
					       : 0);
}

static struct error *read_value(struct reader *reader, const struct stat_row *row, double *value)
{
	*value = 0;
	if (stat_value_is_absent(row->value))
		return NULL;
	if (!row->may_be_grouped)
		return number_read_ungrouped(row->value, value)
			       ? NULL
			       : log_misfit(&reader->log, "has no number");
	TRY(learn_mark(reader, number_proven_mark(row->value)));
	char mark = reader->mark;
	if (!mark) {
		/* A count has two decimals or none, so a mark before three digits groups them. */
		mark = str_first(row->value, '.') ? ',' : '.';
		if (!reader->open.number && number_is_ambiguous(row->value)) {
			reader->open = line_excerpt(reader->log.lines.number, reader->log.line);
			reader->assumed_mark = mark;
		}
	}
	return number_read(row->value, mark, value) ? NULL
						    : log_misfit(&reader->log, "has no number");
}

static double share_of(struct str percent)
{
	double value;
	return number_read_ungrouped(percent, &value) && value > 0 && value < 1e6 ? value / 100 : 0;
}

static void set_instance(struct reader *reader, const struct stat_row *row,
			 struct counter_record *point)
{
	struct str name;
	if (!str_empty(row->cgroup)) {
		SCOPED(free_at) char *both =
			xasprintf("%.*s%s%.*s", (int)str_size(row->cgroup), row->cgroup.at,
				  str_empty(row->place) ? ""
				  : row->is_bare_cpu    ? " CPU"
							: " ",
				  (int)str_size(row->place), row->place.at ? row->place.at : "");
		point->scope = COUNTER_OF_DEVICE;
		point->instance_name = log_text(&reader->log, str_of(both));
	} else if (row->is_bare_cpu ? str_to_id(row->place, &point->instance)
				    : stat_place_is_cpu(row->place, &point->instance)) {
		point->scope = COUNTER_OF_CPU;
	} else if (stat_place_is_thread(row->place, &name, &point->instance)) {
		point->scope = COUNTER_OF_THREAD;
		point->instance_name = log_text(&reader->log, name);
	} else if (!str_empty(row->place)) {
		point->scope = COUNTER_OF_DEVICE;
		point->instance_name = log_text(&reader->log, row->place);
	}
}

/* An output that was appended goes on at its date, or without one where the last ended. */
static bool read_interval_time(struct reader *reader, struct str text)
{
	double seconds;
	int64_t elapsed;
	if (!number_read_ungrouped(text, &seconds) || seconds > 1e9 ||
	    !clock_scale(seconds, SECOND, &elapsed))
		return false;
	if (!reader->has_intervals && reader->started)
		reader->origin = SINCE_LOCAL_EPOCH;
	if (reader->section != IN_INTERVALS || elapsed < reader->elapsed) {
		int64_t date = reader->origin == SINCE_LOCAL_EPOCH ? reader->started : 0;
		reader->base = MAX(reader->base + reader->elapsed, date);
		reader->started = reader->elapsed = 0;
	}
	if (elapsed > reader->elapsed)
		reader->interval = elapsed - reader->elapsed;
	reader->elapsed = elapsed;
	reader->has_intervals = true;
	reader->section = IN_INTERVALS;
	return reader->base < 7000000000 * SECOND;
}

static struct error *read_row(struct reader *reader, const struct stat_row *row)
{
	struct log *log = &reader->log;
	if (row->may_be_grouped) {
		TRY(learn_mark(reader, mark_of_ungrouped(row->spread)));
		TRY(learn_mark(reader, mark_of_ungrouped(row->counted)));
		TRY(learn_mark(reader, mark_of_ungrouped(row->metric)));
	}
	bool is_timed = !str_empty(row->time);
	if (!is_timed && reader->section == IN_INTERVALS && !str_empty(row->event))
		reader->section = IN_TOTALS_OF_INTERVALS;
	if (str_empty(row->event) || row->is_total ||
	    (!is_timed && reader->section == IN_TOTALS_OF_INTERVALS))
		return NULL;
	if (is_timed ? reader->has_totals : reader->has_intervals)
		return line_error(line_excerpt(log->lines.number, log->line),
				  "mixes outputs with and without -I; keep them in two files");
	if (is_timed && !read_interval_time(reader, row->time))
		return log_misfit(log, "has no valid time");
	reader->has_totals |= !is_timed;

	struct counter_record point = {
		.name = log_text(log, row->event),
		.unit = log_text(log, row->unit),
		.source = SOURCE_PERF_STAT,
		.kind = COUNTER_COUNT,
		.is_absent = stat_value_is_absent(row->value),
		.origin = reader->origin,
		.repeats = reader->repeats,
		.interval = reader->interval,
		.counted = str_empty(row->counted) ? 1 : MIN(share_of(row->counted), 1),
	};
	uint64_t skipped = log->lines.skipped;
	TRY(read_value(reader, row, &point.value));
	if (log->lines.skipped != skipped || fabs(point.value) > 1e300)
		return NULL;
	point.spread = fabs(point.value) * share_of(row->spread);
	set_instance(reader, row, &point);
	return log_emit(log, is_timed ? reader->base + reader->elapsed : NO_TIME, &point);
}

/* "0.0981 +- 0.0189 seconds time elapsed  ( +- 19.26% )" and "0.001 seconds user". */
static bool parse_duration(struct str line, struct counter_record *point, char *mark)
{
	static const char *const names[] = { "time elapsed", "user", "sys", NULL };
	struct str value = str_take_word(&line), word = str_take_word(&line);
	*mark = mark_of_ungrouped(value);
	bool has_spread = str_is(word, "+-");
	if (has_spread && number_read_ungrouped(str_take_word(&line), &point->spread))
		word = str_take_word(&line);
	if (!str_is(word, "seconds") || !number_read_ungrouped(value, &point->value))
		return false;
	struct str percent = line;
	if (!has_spread && str_find(line, "+-") && str_drop(&percent, "% )"))
		point->spread = point->value * share_of(str_drop_word(&percent));
	for (size_t i = 0; names[i]; i++)
		point->name = str_starts(str_trim(line), names[i]) ? names[i] : point->name;
	return point->name && point->value >= 0 && point->value < 1e12 && point->spread >= 0;
}

static struct error *read_title(struct reader *reader, struct str command)
{
	uint64_t repeats = 0;
	str_drop(&command, ":");
	struct str shorter = command;
	if (str_drop(&shorter, " runs)")) {
		struct str count = str_drop_word(&shorter);
		if (str_take(&count, "(") && str_to_decimal(count, &repeats))
			command = str_trim(shorter);
	}
	reader->repeats = (uint32_t)MIN(repeats, UINT32_MAX);
	reader->is_for_people = true;
	reader->section = reader->section == IN_INTERVALS ? IN_TOTALS_OF_INTERVALS : IN_TOTALS;
	if (reader->command.count) {
		reader->has_other_commands |= !str_is(command, buffer_text(&reader->command));
		return NULL;
	}
	buffer_append(&reader->command, command.at, str_size(command));
	if (str_is(command, "'system wide'"))
		return sink_fact(reader->log.sink, FACT_SCOPE, "system");
	bool is_command = str_take(&command, "'") && str_drop(&command, "'") && !str_empty(command);
	return is_command
		       ? sink_fact(reader->log.sink, FACT_COMMAND, log_text(&reader->log, command))
		       : NULL;
}

static void read_start(struct reader *reader, struct str date)
{
	struct stamp stamp;
	struct calendar calendar = { 0 };
	if (!stamp_parse(date, &stamp) || !stamp.has_date ||
	    calendar_read(&calendar, &stamp, false, &reader->started))
		reader->started = 0;
	reader->section = BETWEEN_OUTPUTS;
}

static bool parse_row(struct reader *reader, struct str line, struct stat_row *row)
{
	struct buffer *known = &reader->separator;
	if (stat_row_parse_json(line, row))
		return true;
	if (known->count) {
		/* If blanks separate, the empty fields before a second metric were trimmed off. */
		struct str separator = str_of(buffer_text(known));
		if (stat_row_parse_separated(line, separator, row) ||
		    stat_row_parse_separated(reader->log.line, separator, row))
			return true;
	}
	if (reader->is_for_people && reader->section != BETWEEN_OUTPUTS)
		return stat_row_parse_plain(line, row);
	struct str separator = stat_row_find_separator(line);
	if (str_empty(separator)) {
		bool is_excerpt = !reader->is_for_people && !known->count && reader->log.records;
		return (is_excerpt || is_opening(line)) && stat_row_parse_plain(line, row);
	}
	known->count = 0;
	buffer_append(known, separator.at, str_size(separator));
	return stat_row_parse_separated(line, separator, row);
}

/* A line of --table: "0.00384 (+0.00192) ###". */
static bool is_single_run(struct str line)
{
	double unused;
	return number_read_ungrouped(str_take_word(&line), &unused) &&
	       (str_starts(line, " (+") || str_starts(line, " (-"));
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	struct stat_row row;
	char mark;
	struct counter_record duration = { .unit = "seconds",
					   .source = SOURCE_PERF_STAT,
					   .kind = COUNTER_COUNT,
					   .origin = reader->origin,
					   .repeats = reader->repeats };
	if (str_take(&line, TITLE))
		return read_title(reader, line);
	if (str_take(&line, STARTED)) {
		read_start(reader, line);
		return NULL;
	}
	if (is_interval_heading(line)) {
		reader->is_for_people = true;
		return NULL;
	}
	if (parse_duration(line, &duration, &mark)) {
		TRY(learn_mark(reader, mark));
		reader->section = BETWEEN_OUTPUTS;
		return reader->has_intervals ? NULL : log_emit(&reader->log, NO_TIME, &duration);
	}
	if (reader->section == IN_TOTALS && is_single_run(line))
		return NULL;
	if (parse_row(reader, line, &row))
		return read_row(reader, &row);
	if (str_starts(line, "#"))
		return NULL;
	/* perf's advice and the command's own output stand around the counts, not among them. */
	bool is_outside = reader->section == BETWEEN_OUTPUTS &&
			  (reader->is_for_people || !reader->log.records || !is_digit(*line.at));
	return is_outside ? log_skip(&reader->log)
			  : log_misfit(&reader->log, "is no line of `perf stat`; with -o FILE, "
						     "it keeps the command's own output apart");
}

static struct error *finish(void *context)
{
	struct reader *reader = context;
	const struct record_sink *sink = reader->log.sink;
	if (reader->open.number && !reader->has_intervals)
		return line_error(
			reader->open,
			"has an ambiguous number, as no other shows whether '.' or ',' is the "
			"decimal mark; give the whole output, or run perf stat with LC_ALL=C");
	TRY(sink_note(
		sink, NOTE_MARK_ASSUMED, reader->open.number != 0,
		"no number shows the decimal mark, so '%c' was read as grouping the digits of whole counts",
		reader->assumed_mark == '.' ? ',' : '.'));
	reader->log.lines.ends_early = reader->section == IN_TOTALS;
	return sink_note(
		sink, NOTE_COMMANDS_MIXED, reader->has_other_commands,
		"the outputs in this file are of different commands, and count as repeats of one");
}

struct error *perf_stat_read(struct input *input, const struct read_options *options,
			     const struct record_sink *sink)
{
	(void)options;
	struct reader reader = { .log = { .lines.input = input, .sink = sink },
				 .origin = SINCE_OWN_START };
	struct error *error = log_read(&reader.log, "perf stat", read_line, finish, &reader);
	vec_free(&reader.separator);
	vec_free(&reader.command);
	return error;
}
