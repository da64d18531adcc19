#include "formats/ftrace/line.h"

/* A task's name, with trace-cmd's name of the buffer before it, is no longer than this. */
#define MAX_TASK_BYTES 256

/* "(  123)", or "(-----)" if it is not known. */
static bool take_tgid(struct str *text, int32_t *pid)
{
	*pid = NO_ID;
	if (!str_take(text, "("))
		return true;
	const char *close = str_first(*text, ')');
	if (!close)
		return false;
	struct str number = str_trim((struct str){ text->at, close });
	text->at = close + 1;
	return str_starts(number, "--") || str_to_id(number, pid);
}

static bool parse_timestamp(struct str word, struct ftrace_line *out)
{
	uint64_t number;
	if (str_to_time(word, &out->head.time))
		return true;
	if (!str_take_decimal(&word, &number) || number > INT64_MAX)
		return false;
	/* A mark for a long delay may follow "us". */
	bool in_microseconds = str_take(&word, "us") && number < INT64_MAX / 1000;
	out->counts_ticks = !in_microseconds;
	out->head.time = (int64_t)(in_microseconds ? number * 1000 : number);
	return str_size(str_trim(word)) <= (in_microseconds ? 1 : 0);
}

/* Z and z are NMIs. */
enum cpu_context ftrace_context_in(struct str flags)
{
	if (str_size(flags) < 3)
		return CONTEXT_UNKNOWN;
	if (strchr("hHzZ", flags.at[2]))
		return CONTEXT_HARDIRQ;
	return flags.at[2] == 's'   ? CONTEXT_SOFTIRQ
	       : flags.at[2] == '.' ? CONTEXT_TASK
				    : CONTEXT_UNKNOWN;
}

/* `text` follows the dash. */
static bool parse_columns(struct str text, struct ftrace_line *out)
{
	if (!str_take_id(&text, &out->head.tid) || !str_starts(text, " "))
		return false;
	text = str_trim(text);
	if (!take_tgid(&text, &out->head.pid))
		return false;
	struct str cpu = str_take_word(&text);
	bool in_brackets = str_take(&cpu, "[");
	if (!str_take_id(&cpu, &out->head.cpu) ||
	    (in_brackets ? !str_take(&cpu, "]") : str_size(cpu) < 3 || *cpu.at == '/'))
		return false;
	text = str_trim(text);
	if (!in_brackets)
		out->head.context = ftrace_context_in(cpu);
	else if (!str_empty(text) && !is_digit(*text.at))
		out->head.context = ftrace_context_in(str_take_word(&text));
	const char *colon = str_first(text, ':');
	if (!colon || !parse_timestamp(str_trim((struct str){ text.at, colon }), out))
		return false;
	out->text = str_trim((struct str){ colon + 1, text.end });
	return !str_empty(out->text);
}

bool ftrace_parse_line(struct str line, struct ftrace_line *out)
{
	line = str_trim(line);
	struct str task = { line.at, line.at + MIN(str_size(line), MAX_TASK_BYTES) };
	for (const char *dash; (dash = str_first(task, '-')); task.at = dash + 1) {
		*out = (struct ftrace_line){ .head.comm = { line.at, dash } };
		/* perf script shows a task that has gone as ":-1 -1". */
		if (str_starts(line, ":-1 ") ||
		    !parse_columns((struct str){ dash + 1, line.end }, out))
			continue;
		const char *buffer_end = str_find(out->head.comm, ":  ");
		if (buffer_end)
			out->head.comm = str_trim((struct str){ buffer_end + 1, dash });
		if (str_is(out->head.comm, "<...>"))
			out->head.comm.at = dash;
		return true;
	}
	return false;
}

bool ftrace_parse_gap(struct str line, struct ftrace_gap *out)
{
	*out = (struct ftrace_gap){ 0 };
	/* trace-cmd puts an instance's name first. */
	line.at = str_find(line, "CPU:");
	if (!line.at || !str_take(&line, "CPU:") || !str_take_id(&line, &out->cpu) ||
	    !str_take(&line, " [") || !str_find(line, "EVENTS"))
		return false;
	str_take(&line, "LOST ");
	str_take_decimal(&line, &out->count);
	return true;
}

bool ftrace_parse_counts(struct str line, uint64_t *overwritten)
{
	uint64_t kept, written;
	if (!str_take(&line, "# entries-in-buffer/entries-written: ") ||
	    !str_take_decimal(&line, &kept) || !str_take(&line, "/") ||
	    !str_take_decimal(&line, &written))
		return false;
	*overwritten = written - MIN(kept, written);
	return true;
}

struct named_task ftrace_task_of(int32_t tid, struct str comm)
{
	struct named_task task = { .kernel_tid = tid };
	memcpy(task.comm, comm.at, MIN(str_size(comm), sizeof(task.comm) - 1));
	return task;
}
