#include "formats/text/prefix.h"

/* "12:00:59" */
static bool has_time_of_day(struct str text)
{
	for (const char *p = text.at; text.end - p >= 7; p++) {
		if (p[1] == ':' && p[4] == ':' && is_digit(p[0]) && is_digit(p[2]) &&
		    is_digit(p[3]) && is_digit(p[5]) && is_digit(p[6]))
			return true;
	}
	return false;
}

/* "12", "#12", ">", "node1:" or "[pod/web]", where more follows; or grep's "12:". */
static bool starts_with_label(struct str name)
{
	if (str_starts(name, "[") && !str_starts(name, UNKNOWN_NAME) && str_find(name, "] "))
		return true;
	struct str word = str_take_word(&name);
	struct str after_number = word;
	uint64_t unused;
	if (str_take_decimal(&after_number, &unused) && str_starts(after_number, ":"))
		return true;
	return !str_empty(name) &&
	       (str_ends(word, ":") || str_consists_of(word, "0123456789.,-/>+*#"));
}

bool prefix_is_in_name(struct str name)
{
	return has_time_of_day(name) || str_first(name, '\t') || str_find(name, "| ") ||
	       str_find(name, "]: ") || (str_find(name, "): ") && str_find(name, "  ")) ||
	       starts_with_label(name);
}

bool prefix_is_in_comm(struct str comm)
{
	/* simpleperf and atrace do print longer names, but not with a column's padding inside. */
	if (str_size(comm) > MAX_COMM_BYTES)
		return str_find(comm, "  ") || prefix_is_in_name(comm);
	return str_find(comm, " |");
}

/* A tab, then an address in a column of 16: a line of perf's call chain. */
static bool has_late_frame(struct str line)
{
	for (const char *tab; (tab = str_first(line, '\t'));) {
		uint64_t unused;
		line.at = tab + 1;
		if (str_size(line) > 16 && line.at[16] == ' ' &&
		    str_to_hex(str_trim((struct str){ line.at, line.at + 16 }), &unused))
			return true;
	}
	return false;
}

/* An address in its column, anywhere but at the start. */
static bool has_late_address(struct str line)
{
	uint64_t unused;
	const char *before = str_take_word(&line).end;
	for (struct str word; word = str_take_word(&line), !str_empty(word); before = word.end) {
		if (word.end - before > 16 && !str_empty(line) && str_to_hex(word, &unused))
			return true;
	}
	return false;
}

/* Only the first and the last line of an entry of bpftrace's have a shape. */
static bool has_late_bracket(struct str line)
{
	return str_find(line, " ]: ") || (str_find(line, " @") && str_ends(line, "["));
}

/* Whether something that a tool prints at the start of a line comes later in this one. */
static bool has_late_start(struct str line)
{
	static const char *const starts[] = { " vaddr_in_file: ", " # tracer: ", " # cmdline : ",
					      " -                " };
	if (has_late_frame(line))
		return true;
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		if (str_find(line, starts[i]))
			return true;
	}
	return has_late_bracket(line);
}

static bool is_coloured(struct str line)
{
	const char *escape = str_last(line, '\x1b');
	return str_starts(line, "\x1b[") ||
	       (escape && line.end - escape <= 5 && strchr("mK", line.end[-1]));
}

/* Web pages indent with no-break spaces, and syslog writes a tab as #011. */
static bool has_false_indent(struct str line)
{
	return str_starts(line, "\xc2\xa0") || str_starts(line, "#011");
}

struct error *prefix_check(struct bytes start, bool is_last_resort)
{
	struct lines lines = lines_of(start);
	struct line_excerpt first_late = { 0 }, first_coloured = { 0 }, first_indent = { 0 };
	size_t count = 0, late = 0, coloured = 0, indents = 0, entries = 0;
	bool is_in_entry = false;
	for (struct str line; lines_take(&lines, &line);) {
		line = str_trim(line);
		count += !str_empty(line);
		if (is_coloured(line) && !coloured++)
			first_coloured = line_excerpt(lines.number, line);
		if (has_false_indent(line) && !indents++)
			first_indent = line_excerpt(lines.number, line);
		if (has_late_bracket(line)) {
			entries += is_in_entry && !str_ends(line, "[");
			is_in_entry = str_ends(line, "[");
		}
		if ((has_late_start(line) || (is_last_resort && has_late_address(line))) && !late++)
			first_late = line_excerpt(lines.number, line);
	}
	if (lines.skipped)
		return NULL; /* it is not text */
	if (coloured * 2 > count)
		return line_error(first_coloured,
				  "has a terminal's colour codes, as most lines do; remove them, "
				  "or give the file as the tool wrote it");
	if (indents * 4 > count)
		return line_error(
			first_indent,
			"is indented with no-break spaces or syslog's #011, as many lines "
			"are; make them spaces, or give the file as the tool wrote it");
	if (entries || late > (is_last_resort ? 0 : count / 4 + 1))
		return line_error(first_late, PREFIX_CAUSE);
	return NULL;
}
