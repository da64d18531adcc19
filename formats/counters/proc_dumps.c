#include "formats/counters/proc_dumps.h"

#include "base/strpool.h"
#include "base/text.h"
#include "formats/counters/log.h"
#include "formats/counters/number.h"
#include "formats/counters/proc_line.h"

#define DECORATION "=-#*[]<> \t"

enum time_type { NOT_A_TIME, DATE, UPTIME, TIME_TYPES };

struct time_line {
	enum time_type type;
	struct stamp stamp; /* of a DATE that is not in seconds */
	int64_t time;
};

/* A value of the round that is being read. */
struct held_value {
	struct counter_record point;
	uint32_t series;
};

struct reader {
	struct log log;
	struct strpool texts;
	VEC(struct held_value) held;
	struct idmap series_index;
	VEC(size_t) positions; /* by series: where in `held` it last was */
	const char *task_name;
	int32_t pid;

	bool has_times;
	bool times_follow; /* the loop prints the time after the files */
	enum time_type type;
	bool has_origin;
	enum time_origin origin;
	struct calendar calendar;
	struct log_clock clock, uptime;
};

/* The lines that `echo ---` or head put between files. */
static bool is_divider(struct str line)
{
	return str_consists_of(line, DECORATION) || str_starts(line, "==> ");
}

static struct str undecorated(struct str line)
{
	static const char *const labels[] = {
		"Time:", "time:", "Date:", "date:", "time=", "date="
	};
	while (!str_empty(line) && strchr(DECORATION, *line.at))
		line.at++;
	while (!str_empty(line) && strchr(DECORATION, line.end[-1]))
		line.end--;
	for (size_t i = 0; i < COUNT_OF(labels); i++)
		str_take(&line, labels[i]);
	return str_trim(line);
}

static struct time_line parse_time(struct str line)
{
	struct time_line out = { 0 };
	line = undecorated(line);
	struct str rest = line, first = str_take_word(&rest);
	double seconds, idle;
	if (number_read_ungrouped(first, &seconds) &&
	    (str_empty(rest) || number_read_ungrouped(str_trim(rest), &idle))) {
		int64_t unit = str_empty(rest) ? clock_epoch_unit(seconds) : 0;
		/* A router with no clock of its own begins in 1970, and so counts as uptime does.
		 */
		if (clock_scale(seconds, unit ? unit : SECOND, &out.time))
			out.type = unit ? DATE : UPTIME;
	} else if (stamp_parse(line, &out.stamp) && out.stamp.has_time) {
		out.type = DATE;
	}
	return out;
}

/* A lone "name 123" may as well be a folded stack. */
static bool is_telling(const struct proc_line *line)
{
	return !text_equal(line->source, SOURCE_VMSTAT_FILE) || str_is(line->name, "nr_free_pages");
}

struct survey {
	size_t values, telling_values, times, others;
	bool begins_with_value;
};

static struct survey survey_of(struct bytes start, uint64_t most_lines)
{
	struct survey survey = { 0 };
	struct lines lines = lines_of(start);
	for (struct str line; lines.number < most_lines && lines_take(&lines, &line);) {
		struct proc_line parsed;
		line = str_trim(line);
		enum proc_line_type type = proc_line_parse(line, &parsed);
		if (type == PROC_VALUE) {
			survey.begins_with_value |= !survey.times;
			survey.values++;
			survey.telling_values += is_telling(&parsed);
		} else if (type == PROC_UNKNOWN && !str_empty(line) && !is_divider(line)) {
			*(parse_time(line).type ? &survey.times : &survey.others) += 1;
		}
	}
	return survey;
}

bool proc_dumps_recognise(struct bytes start)
{
	struct survey survey = survey_of(start, LOG_OPENING_LINES);
	return (survey.telling_values || (survey.times > 1 && !survey.others)) &&
	       survey.values > survey.others;
}

static struct error *emit_round(struct reader *reader)
{
	vec_each(value, &reader->held) {
		value->point.origin = reader->origin;
		TRY(log_emit(&reader->log, reader->has_times ? reader->clock.last : NO_TIME,
			     &value->point));
	}
	reader->held.count = 0;
	return NULL;
}

static struct error *hold_value(struct reader *reader, const struct proc_line *line)
{
	bool is_of_task = text_equal(line->source, SOURCE_PROCESS_STATUS);
	int32_t pid = line->pid != NO_ID ? line->pid : reader->pid;
	uint32_t name = strpool_id(&reader->texts, line->name.at, str_size(line->name));
	struct counter_record point = { .name = strpool_text(&reader->texts, name),
					.unit = line->unit,
					.source = line->source,
					.kind = line->kind,
					.value = line->value };
	if (is_of_task && pid != NO_ID) {
		point.scope = COUNTER_OF_PROCESS;
		point.instance = pid;
		point.instance_name = reader->task_name;
	} else if (is_of_task && reader->task_name) {
		point.scope = COUNTER_OF_DEVICE;
		point.instance_name = reader->task_name;
	}
	uint64_t owner = point.scope == COUNTER_OF_DEVICE ? (uintptr_t)point.instance_name
			 : point.scope                    ? (uint32_t)pid
							  : (uintptr_t)line->source;
	uint32_t series = idmap_number(&reader->series_index, owner, name);
	vec_extend_to(&reader->positions, series + 1);
	size_t position = reader->positions.items[series];
	if (position < reader->held.count && reader->held.items[position].series == series) {
		/* Caches of one name, as some drivers make them, are one counter. */
		bool is_slab = text_equal(line->source, SOURCE_SLABINFO);
		if (is_slab && position) {
			reader->held.items[position].point.value += point.value;
			return NULL;
		}
		if (reader->has_times)
			return log_misfit(
				&reader->log,
				"comes a second time with no time between; print the time in each round, and for several processes their Pid lines too");
		TRY(emit_round(reader));
	}
	reader->positions.items[series] = reader->held.count;
	vec_push(&reader->held, (struct held_value){ .point = point, .series = series });
	return NULL;
}

static const char *advance(struct reader *reader, struct time_line *line)
{
	enum time_origin origin = line->type == UPTIME ? SINCE_BOOT : SINCE_EPOCH;
	const char *cause = NULL;
	if (line->stamp.has_date)
		cause = calendar_read(&reader->calendar, &line->stamp, true, &line->time);
	if (line->stamp.has_time)
		origin = calendar_origin(&reader->calendar, &line->stamp);
	if (cause || (reader->has_origin && origin != reader->origin))
		return cause ? cause : "is another kind of time than those before it";
	reader->has_origin = true;
	reader->origin = origin;
	if (line->type == UPTIME)
		reader->clock = reader->uptime;
	else if (line->stamp.has_time && !line->stamp.has_date)
		cause = clock_read_time_of_day(&reader->clock, line->stamp.time);
	else
		cause = clock_read_date(&reader->clock, line->time);
	reader->log.setbacks = reader->clock.setbacks;
	return cause;
}

/* Of a date and an uptime in one round, the first gives the time. The uptime shows restarts. */
static struct error *read_time(struct reader *reader, struct time_line *line)
{
	reader->type = reader->type ? reader->type : line->type;
	bool is_main = line->type == reader->type;
	if (is_main && !reader->times_follow)
		TRY(emit_round(reader));
	if (line->type == UPTIME)
		reader->log.after_restart |= clock_read_uptime(&reader->uptime, line->time);
	if (!is_main)
		return NULL;
	reader->task_name = NULL;
	reader->pid = NO_ID;
	const char *cause = advance(reader, line);
	return cause ? log_misfit(&reader->log, cause) : emit_round(reader);
}

/* What cat says of a process that has gone. */
static bool is_complaint(struct str line)
{
	return (str_starts(line, "cat: ") || str_starts(line, "grep: ")) &&
	       str_find(line, "/proc/");
}

static struct error *read_line(void *context, struct str line)
{
	struct reader *reader = context;
	struct proc_line parsed;
	enum proc_line_type type = proc_line_parse(line, &parsed);
	if (type == PROC_TASK_NAME) {
		reader->task_name =
			strpool_intern(&reader->texts, log_text(&reader->log, parsed.name));
		reader->pid = NO_ID;
	}
	if (type == PROC_TASK_ID)
		reader->pid = parsed.pid;
	if (type == PROC_VALUE)
		return hold_value(reader, &parsed);
	if (type != PROC_UNKNOWN || is_divider(line))
		return NULL;
	struct time_line time = parse_time(line);
	if (time.type && reader->has_times)
		return reader->log.lines.unended && !reader->times_follow
			       ? log_skip(&reader->log)
			       : read_time(reader, &time);
	/* Kernels add fields to status. */
	bool is_in_status = reader->task_name && str_find(line, ":\t");
	if (is_complaint(line) || is_in_status || (!reader->type && !reader->held.count))
		return log_skip(&reader->log);
	return log_misfit(
		&reader->log,
		"is no time, and no line of meminfo, slabinfo, vmstat or a process's status");
}

static struct error *finish(void *context)
{
	struct reader *reader = context;
	if (!reader->times_follow)
		return emit_round(reader);
	return sink_note(
		reader->log.sink, NOTE_CUT_OFF, reader->held.count,
		"the log begins with values, so each time belongs to those above it; the last %zu have none, and were left out",
		reader->held.count);
}

struct error *proc_dumps_read(struct input *input, const struct read_options *options,
			      const struct record_sink *sink)
{
	(void)options;
	struct bytes start;
	/* A round of slabinfo and every process's status can fill the usual probe. */
	TRY(input_peek(input, 16 * (size_t)FORMAT_PROBE_BYTES, &start));
	struct survey survey = survey_of(start, UINT64_MAX);
	struct reader reader = { .log = { .lines.input = input, .sink = sink },
				 .pid = NO_ID,
				 .has_times = survey.times,
				 .times_follow = survey.times && survey.begins_with_value,
				 .origin = SINCE_OWN_START };
	struct error *error = log_read(&reader.log, "/proc dumps", read_line, finish, &reader);
	strpool_free(&reader.texts);
	vec_free(&reader.held);
	idmap_free(&reader.series_index);
	vec_free(&reader.positions);
	return error;
}
