#include "formats/text/script_head.h"

static bool is_decimal(struct str word)
{
	uint64_t unused;
	return str_to_decimal(word, &unused);
}

static bool parse_time(struct str word, int64_t *time)
{
	return str_drop(&word, ":") && str_to_time(word, time);
}

static bool is_event(struct str word)
{
	if (!str_drop(&word, ":") || str_ends(word, ":"))
		return false;
	while (word.at < word.end && !is_letter(*word.at))
		word.at++;
	return !str_empty(word);
}

static bool parse_cpu(struct str word, int32_t *cpu)
{
	/* "[-01]" is a CPU that was not recorded. */
	return str_take(&word, "[") && str_drop(&word, "]") && str_to_id(word, cpu);
}

/* A lone number is the tid, which is what perf prints unless it is asked for the pid. */
static bool parse_task(struct str word, int32_t *pid, int32_t *tid)
{
	int32_t first = NO_ID, second;
	if (!str_take_id(&word, &second))
		return false;
	if (str_take(&word, "/")) {
		first = second;
		if (!str_take_id(&word, &second))
			return false;
	}
	if (!str_empty(word))
		return false;
	*pid = first;
	*tid = second;
	return true;
}

static bool is_cpu_or_task(struct str word)
{
	int32_t unused;
	return parse_cpu(word, &unused) || parse_task(word, &unused, &unused);
}

static bool consists_of(struct str word, const char *characters)
{
	const char *p = word.at;
	while (p < word.end && strchr(characters, *p))
		p++;
	return p == word.end && !str_empty(word);
}

/* `before` is where the previous word ended. */
static bool is_address(const char *before, struct str word)
{
	uint64_t unused;
	return word.end - before >= ADDRESS_WIDTH && str_to_hex(word, &unused);
}

/* The time of day and the letters of -F misc. */
static void drop_unused_columns(struct str *text)
{
	struct str rest = *text, word = str_drop_word(&rest);
	if (str_size(word) > 8 && word.at[2] == ':' && consists_of(word, "0123456789:.") &&
	    consists_of(str_drop_word(&rest), "0123456789-")) {
		*text = rest;
		word = str_drop_word(&rest);
	}
	struct str before = rest;
	if (consists_of(word, "KUHGgMESp") && is_cpu_or_task(str_drop_word(&before)))
		*text = rest;
}

/* With no time between them, only its width or a tid before it tells a period from a tid. */
static void drop_period(struct str *text, struct sample_head *head)
{
	struct str rest = *text, word = str_drop_word(&rest);
	struct str before = rest, previous = str_drop_word(&before);
	bool is_wide = word.end - previous.end >= PERIOD_WIDTH - str_empty(previous);
	if ((is_wide || (is_cpu_or_task(previous) && !is_decimal(previous))) &&
	    str_to_decimal(word, &head->period)) {
		head->has_period = true;
		*text = rest;
	}
}

static void parse_task_columns(struct str text, bool may_have_tid, struct script_head *out)
{
	drop_unused_columns(&text);
	struct str rest = text;
	if (parse_cpu(str_drop_word(&rest), &out->sample.cpu))
		text = rest;
	rest = text;
	struct str task = str_drop_word(&rest);
	if (may_have_tid && parse_task(task, &out->sample.pid, &out->sample.tid)) {
		out->tid_is_padded = task.end - str_trim(rest).end >= TID_WIDTH;
		out->columns |= COLUMN_TID;
		text = rest;
	}
	out->sample.comm = str_trim(text);
	if (!str_empty(out->sample.comm))
		out->columns |= COLUMN_COMM;
}

static void take_event(struct script_head *out)
{
	struct str rest = out->rest, word = str_take_word(&rest);
	/* Before 3.5, a raw event was "raw 0x1a8:". */
	if (str_is(word, "raw") && str_starts(rest, " 0x"))
		word.end = str_take_word(&rest).end;
	if (is_event(word) && !script_is_side_band(word)) {
		out->sample.event = (struct str){ word.at, word.end - 1 };
		out->columns |= COLUMN_EVENT;
		out->rest = rest;
	}
}

static void take_period(struct script_head *out)
{
	struct str rest = out->rest, word = str_take_word(&rest), after = rest;
	ptrdiff_t width = word.end - out->rest.at;
	if ((is_event(str_take_word(&after)) || (width >= PERIOD_WIDTH && width < ADDRESS_WIDTH)) &&
	    str_to_decimal(word, &out->sample.period)) {
		out->sample.has_period = true;
		out->rest = rest;
	}
}

/* Where the columns about the task end: before the time, else the event, else the address. */
static const char *find_anchor(struct str line, unsigned columns, struct script_head *out)
{
	const char *event = NULL;
	struct str previous = { line.at, line.at };
	for (struct str word; word = str_take_word(&line), !str_empty(word); previous = word) {
		if (parse_time(word, &out->sample.time)) {
			out->columns |= COLUMN_TIME;
			out->rest = line;
			return previous.end;
		}
		if (script_is_side_band(word))
			return previous.end;
		if (columns & COLUMN_TIME)
			continue;
		if (is_event(word) && is_cpu_or_task(previous))
			return previous.end;
		if (is_address(previous.end, word) && !event) {
			out->columns |= COLUMN_FRAME;
			return previous.end;
		}
		if (is_event(word) && !event)
			event = previous.end;
	}
	return event ? event : line.end;
}

void script_parse_head(struct str line, unsigned columns, struct script_head *out)
{
	*out = (struct script_head){
		.sample = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID, .time = NO_TIME }
	};
	struct str task = { line.at, find_anchor(line, columns, out) };
	if (out->columns & COLUMN_TIME) {
		take_period(out);
	} else {
		out->rest = (struct str){ task.end, line.end };
		drop_period(&task, &out->sample);
	}
	take_event(out);
	parse_task_columns(task, columns & COLUMN_TID, out);
}

bool script_drop_frame(struct script_head *head, bool is_tracepoint, struct frame_text *out)
{
	struct str *rest = &head->rest;
	/* A data address, with its own symbol, and weights can come before the frame. */
	const char *start = NULL, *before = rest->at;
	struct str text = *rest;
	bool start_is_named = false, after_address = false;
	const char *candidate = NULL;
	for (struct str word; word = str_take_word(&text), !str_empty(word); before = word.end) {
		uint64_t unused;
		bool address = is_address(before, word) ||
			       (!is_tracepoint && before == rest->at && str_to_hex(word, &unused));
		if (address)
			candidate = before;
		if (address ? !start_is_named : after_address) {
			start = candidate;
			start_is_named = !address;
		}
		after_address = address;
	}
	text = (struct str){ start, rest->end };
	if (!start || !frame_parse_perf(text, true, out))
		return false;
	/* -F addr, which is one space nearer to the column before it than the frame would be. */
	if (str_size(text) == ADDRESS_WIDTH && start == rest->at &&
	    head->columns & (COLUMN_TIME | COLUMN_EVENT))
		return false;
	/* The tracepoint's own text may end in a pointer. */
	if (is_tracepoint && !str_starts(out->dso, "/") && !str_starts(out->dso, "[") &&
	    (!str_starts(text, "  ") || str_first(out->symbol, '=')))
		return false;
	rest->end = start;
	return true;
}
