#include "formats/counters/log.h"

#include "base/text.h"

static struct error *read_lines(struct log *log, struct error *(*read)(void *, struct str),
				void *reader)
{
	for (;;) {
		TRY(lines_next(&log->lines, &log->line));
		if (!log->line.at)
			return NULL;
		arena_reset(&log->texts);
		if (!str_empty(log->line))
			TRY(read(reader, str_trim(log->line)));
	}
}

static struct error *report(struct log *log, const char *format)
{
	if (!log->records)
		return error_new("this %s log has no values", format);
	TRY(sink_fact(log->sink, FACT_FORMAT, format));
	TRY(sink_note(
		log->sink, NOTE_CLOCK_SET_BACK, log->setbacks,
		"the clock went back an hour %u time%s, as when summer time ends; later times were moved on",
		log->setbacks, plural(log->setbacks)));
	return lines_report_skipped(&log->lines, log->sink);
}

struct error *log_read(struct log *log, const char *format,
		       struct error *(*read)(void *reader, struct str line),
		       struct error *(*finish)(void *reader), void *reader)
{
	struct error *error = read_lines(log, read, reader);
	if (!error && finish)
		error = finish(reader);
	arena_free(&log->texts);
	return error ? error : report(log, format);
}

bool log_opens_with(struct bytes start, bool (*test)(struct str line))
{
	struct lines lines = lines_of(start);
	for (struct str line; lines.number < LOG_OPENING_LINES && lines_take(&lines, &line);) {
		if (!str_empty(line) && test(str_trim(line)))
			return true;
	}
	return false;
}

struct error *log_skip(struct log *log)
{
	lines_skip(&log->lines, log->lines.number);
	return NULL;
}

struct error *log_misfit(struct log *log, const char *cause)
{
	if (line_is_chatter(log->line) || (log->lines.unended && log->records))
		return log_skip(log);
	return line_error(line_excerpt(log->lines.number, log->line), cause);
}

const char *log_text(struct log *log, struct str text)
{
	return str_empty(text) ? NULL : str_copy(&log->texts, text);
}

struct error *log_emit(struct log *log, int64_t time, const struct counter_record *point)
{
	struct record record = {
		.type = RECORD_COUNTER, .time = time, .pid = NO_ID, .tid = NO_ID, .counter = *point
	};
	record.counter.after_restart |= log->after_restart;
	log->after_restart = false;
	log->records++;
	return sink_emit(log->sink, &record);
}
