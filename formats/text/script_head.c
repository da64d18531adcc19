#include "formats/text/script_head.h"

#include <assert.h>

#include "formats/text/prefix.h"

static bool is_decimal(struct str word)
{
	uint64_t unused;
	return str_to_decimal(word, &unused);
}

static bool parse_time(struct str word, int64_t *time)
{
	if (!str_drop(&word, ":"))
		return false;
	/* `perf record --off-cpu` gives its sums a time near 2^64, so that they come last. */
	if (str_starts(word, "1844674") && str_first(word, '.') == word.at + 11) {
		*time = NO_TIME;
		return true;
	}
	return str_to_time(word, time);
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

/* `before` is where the previous word ended. */
static bool is_address(const char *before, struct str word)
{
	uint64_t unused;
	return word.end - before >= ADDRESS_WIDTH && str_to_hex(word, &unused);
}

/* The time of day and the letters of -F misc. */
static void drop_unused_columns(struct str *text, unsigned columns, struct script_head *out)
{
	struct str rest = *text, word = str_drop_word(&rest);
	if (str_size(word) > 8 && word.at[2] == ':' && str_consists_of(word, "0123456789:.") &&
	    str_consists_of(str_drop_word(&rest), "0123456789-")) {
		*text = rest;
		word = str_drop_word(&rest);
	}
	struct str before = rest;
	if (str_consists_of(word, "KUHGgMESp") &&
	    (is_cpu_or_task(str_drop_word(&before)) ||
	     (columns & COLUMN_MISC && (str_is(word, "K") || str_is(word, "U"))))) {
		out->columns |= COLUMN_MISC;
		*text = rest;
	}
}

/* With no time between them, only its width or a tid before it tells a period from a tid. */
static void drop_period(struct str *text, unsigned columns, struct script_head *out)
{
	struct str rest = *text, word = str_drop_word(&rest);
	struct str before = rest, previous = str_drop_word(&before);
	ptrdiff_t width = word.end - previous.end + str_empty(previous);
	bool is_period = width >= PERIOD_WIDTH && width < ADDRESS_WIDTH;
	if (str_empty(previous))
		is_period |=
			(columns & (COLUMN_COMM | COLUMN_TID | COLUMN_PERIOD)) == COLUMN_PERIOD;
	else
		is_period |= is_cpu_or_task(previous) && !is_decimal(previous) &&
			     columns & (COLUMN_PERIOD | COLUMN_EVENT) &&
			     (columns & COLUMN_CPU || *previous.at != '[');
	if (is_period && str_to_decimal(word, &out->sample.period)) {
		out->sample.has_period = true;
		*text = rest;
	}
}

static void parse_task_columns(struct str text, unsigned columns, struct script_head *out)
{
	drop_unused_columns(&text, columns, out);
	struct str rest = text, word = str_drop_word(&rest), before = rest;
	if ((columns & COLUMN_CPU || is_cpu_or_task(str_drop_word(&before))) &&
	    parse_cpu(word, &out->sample.cpu)) {
		out->columns |= COLUMN_CPU;
		text = rest;
	}
	rest = text;
	struct str task = str_drop_word(&rest), comm = str_trim(rest);
	if (columns & COLUMN_TID && parse_task(task, &out->sample.pid, &out->sample.tid)) {
		out->tid_is_padded = task.end - comm.end >= TID_WIDTH;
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

/* Whether "period event:" or "event:" comes next. */
static bool starts_with_event(struct str text)
{
	struct str word = str_take_word(&text);
	return is_event(is_decimal(word) ? str_take_word(&text) : word) ||
	       script_is_side_band(word);
}

/* A thread's name, a log's prefix and an event's text may all hold something like a time. The
 * real one has the event after it, or else is the first with perf's six decimals. Returns where
 * the columns before it end, or NULL. */
static const char *find_time(struct str line, struct script_head *out)
{
	const char *found = NULL, *before = line.at;
	bool found_is_exact = false;
	for (struct str word; word = str_take_word(&line), !str_empty(word); before = word.end) {
		int64_t time;
		if (!parse_time(word, &time))
			continue;
		bool has_event = starts_with_event(line);
		bool is_exact = word.end - str_first(word, '.') >= (ptrdiff_t)strlen(".123456:");
		if (!found || has_event || (is_exact && !found_is_exact)) {
			found = before;
			found_is_exact = is_exact;
			out->sample.time = time;
			out->rest = line;
		}
		if (has_event)
			break;
	}
	return found;
}

/* Where the columns about the task end on a line with no time: before the event, else before the
 * address. */
static const char *find_anchor(struct str line, unsigned columns, struct script_head *out)
{
	struct str text = str_trim(line);
	const char *event = NULL, *name_end = text.at + MIN(str_size(text), MAX_COMM_BYTES);
	bool event_may_be_name = false;
	struct str previous = { line.at, line.at };
	for (struct str word; word = str_take_word(&line), !str_empty(word); previous = word) {
		if (script_is_side_band(word))
			return previous.end;
		if (is_address(previous.end, word) && !event) {
			out->columns |= COLUMN_FRAME;
			return previous.end;
		}
		if (!(columns & COLUMN_EVENT) || !is_event(word))
			continue;
		if (is_cpu_or_task(previous))
			return previous.end;
		if (!event || (event_may_be_name && previous.end <= name_end)) {
			event = previous.end;
			event_may_be_name = word.end <= name_end;
		}
	}
	return event ? event : line.end;
}

static void parse_head(struct str line, unsigned columns, struct script_head *out)
{
	*out = (struct script_head){
		.sample = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID, .time = NO_TIME }
	};
	const char *time = columns & COLUMN_TIME ? find_time(line, out) : NULL;
	struct str task = { line.at, time };
	assert(line.at);
	if (time) {
		out->columns |= COLUMN_TIME;
		take_period(out);
	} else {
		task.end = find_anchor(line, columns, out);
		out->rest = (struct str){ task.end, line.end };
		drop_period(&task, columns, out);
	}
	if (out->sample.has_period)
		out->columns |= COLUMN_PERIOD;
	take_event(out);
	parse_task_columns(task, columns, out);
}

void script_parse_head(struct str line, unsigned columns, struct script_head *out)
{
	/* The column of an empty name would make the number after it as wide as an address. */
	if (str_indent(line) >= COMM_WIDTH) {
		parse_head((struct str){ line.at + COMM_WIDTH, line.end }, columns, out);
		if (out->columns & (COLUMN_TIME | COLUMN_EVENT | COLUMN_FRAME))
			return;
	}
	parse_head(line, columns, out);
}

/* "4K", or "N/A". */
static bool is_page_size(struct str word)
{
	return str_is(word, "N/A") ||
	       ((str_drop(&word, "K") || str_drop(&word, "M") || str_drop(&word, "G")) &&
		is_decimal(word));
}

struct str script_without_trailer(struct str text)
{
	static const char *const labels[] = { "ABI:", "ilen:", "insn:", "IPC:", NULL };
	struct str rest = text;
	const char *before = rest.at;
	for (struct str word; word = str_take_word(&rest), !str_empty(word); before = word.end) {
		uint64_t unused;
		bool is_branch = str_find(word, "/-/") || str_find(word, "/X/");
		/* No space parts the physical address from what is before it. */
		bool is_physical = word.end - before == ADDRESS_WIDTH - 1 && word.at - before > 1 &&
				   str_to_hex(word, &unused);
		if (word.at > before && (str_starts_any(word, labels) || is_branch || is_physical ||
					 is_page_size(word)))
			return (struct str){ text.at, before };
	}
	return text;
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
	if (!out->dso.at) {
		struct str named = text;
		str_take_word(&named);
		frame_parse_perf((struct str){ start, script_without_trailer(named).end }, true,
				 out);
	}
	/* -F addr, which is one space nearer to the column before it than the frame would be. */
	if (str_size(text) == ADDRESS_WIDTH && str_empty(out->symbol) && !out->dso.at &&
	    start == rest->at && head->columns & (COLUMN_TIME | COLUMN_EVENT))
		return false;
	/* The tracepoint's own text may end in a pointer. */
	bool has_path = out->dso.at && (str_starts(out->dso, "/") || str_starts(out->dso, "["));
	if (is_tracepoint && !has_path && (!str_starts(text, "  ") || str_first(out->symbol, '=')))
		return false;
	rest->end = start;
	return true;
}
