#include "formats/counters/perf_stat_row.h"

#include "base/macros.h"
#include "formats/counters/number.h"

#define DIGITS "0123456789"
#define LONGEST_SEPARATOR 8
/* Far more than the names of an event, a cgroup and a thread take. */
#define LONGEST_ROW 8192

bool stat_place_is_cpu(struct str place, int32_t *cpu)
{
	return str_take(&place, "CPU") && str_to_id(place, cpu);
}

/* A socket, die, cluster, cache, core or node. Its number of CPUs follows it. */
static bool is_cpu_group(struct str place)
{
	return str_size(place) > 1 && strchr("SN", *place.at) && is_digit(place.at[1]) &&
	       str_consists_of(place, DIGITS "-CDILNS");
}

bool stat_place_is_thread(struct str place, struct str *name, int32_t *tid)
{
	const char *dash = str_last(place, '-');
	*name = (struct str){ .at = place.at, .end = dash };
	return dash && dash > place.at &&
	       str_to_id((struct str){ .at = dash + 1, .end = place.end }, tid);
}

static bool is_thread(struct str place)
{
	struct str name;
	int32_t tid;
	return stat_place_is_thread(place, &name, &tid);
}

/* It has nine decimals after a point, whatever the locale. */
static bool is_interval_time(struct str text)
{
	int64_t unused;
	return str_size(text) > 10 && text.end[-10] == '.' && str_to_time(text, &unused);
}

static bool is_value(struct str text)
{
	return stat_value_is_absent(text) || number_is_valid(text);
}

static bool is_event(struct str text)
{
	return !str_empty(text) && !is_value(text);
}

/* Drops the "( +- 1.23% )" of -r, the "(66.67%)" of a shared counter, and the comment. */
static void drop_remarks(struct str *line, struct stat_row *row)
{
	for (const char *open; (open = str_last(*line, '(')) || (open = str_last(*line, '['));) {
		struct str inside = str_trim((struct str){ .at = open + 1, .end = line->end });
		if (!str_drop(&inside, *open == '(' ? ")" : "]"))
			break;
		inside = str_trim(inside);
		if (!str_drop(&inside, "%"))
			break;
		struct str *member = str_take(&inside, "+-") ? &row->spread : &row->counted;
		*member = str_trim(inside);
		*line = str_trim((struct str){ .at = line->at, .end = open });
	}
	const char *hash = str_first(*line, '#');
	while (hash && hash > line->at && !is_blank(hash[-1]))
		hash = str_first((struct str){ .at = hash + 1, .end = line->end }, '#');
	if (hash) {
		struct str comment = { .at = hash + 1, .end = line->end };
		row->metric = str_take_word(&comment);
		*line = str_trim((struct str){ .at = line->at, .end = hash });
	}
}

static struct str take_plain_value(struct str *line)
{
	struct str value = str_take_word(line);
	if (str_is(value, "<not"))
		return (struct str){ .at = value.at, .end = str_take_word(line).end };
	/* Some locales group digits with a space. */
	while (str_size(*line) > 1 && is_digit(line->at[1]) && number_is_valid(value)) {
		struct str rest = *line,
			   longer = { .at = value.at, .end = str_take_word(&rest).end };
		if (!number_is_valid(longer))
			break;
		value = longer;
		*line = rest;
	}
	return value;
}

static bool take_plain_place(struct str *line, struct stat_row *row)
{
	struct str rest = *line, word = str_take_word(&rest);
	int32_t cpu;
	if (is_value(word) || str_is(word, "<not") || str_empty(word))
		return true;
	row->place = word;
	if (is_cpu_group(word))
		str_take_word(&rest);
	else if (!stat_place_is_cpu(word, &cpu))
		while (!is_thread(row->place) && !str_empty(rest))
			row->place.end = str_take_word(&rest).end;
	*line = rest;
	return is_cpu_group(word) || stat_place_is_cpu(word, &cpu) || is_thread(row->place);
}

/* Names of events have these or are plain words, and a unit is rarely either. */
static bool is_unit(struct str word, struct str next)
{
	static const char *const units[] = { "msec", "ns",    "us",  "ms",  "Joules", "Watts",
					     "MiB",  "Bytes", "MB",  "KiB", "M",      "C",
					     "V",    "rpm",   "MHz", "Hz",  NULL };
	return str_is_any(word, units) || (!str_first(word, '/') && str_first(next, '/') &&
					   str_ends(next, "/") && str_size(next) > 1);
}

bool stat_row_parse_plain(struct str line, struct stat_row *out)
{
	*out = (struct stat_row){ .may_be_grouped = true };
	if (str_size(line) > LONGEST_ROW)
		return false;
	const char *end = line.end;
	drop_remarks(&line, out);
	bool has_remarks = line.end != end;
	struct str rest = line, first = str_take_word(&rest);
	if (is_interval_time(first)) {
		out->time = first;
		line = rest;
	}
	if (!take_plain_place(&line, out))
		return false;
	if (str_empty(str_trim(line)))
		return has_remarks;
	out->value = take_plain_value(&line);
	/* Before 4.20, "task-clock (msec)". */
	if (str_drop(&line, " (msec)"))
		out->unit = str_of("msec");
	struct str words[3];
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = str_take_word(&line);
	bool has_unit =
		!str_empty(words[2]) || (!str_empty(words[1]) && is_unit(words[0], words[1]));
	if (has_unit)
		out->unit = words[0];
	out->event = words[has_unit];
	out->cgroup = words[has_unit + 1];
	/* perf 6 once named the kind of core after the event. */
	if (str_starts(out->cgroup, "[")) {
		out->event.end = out->cgroup.end;
		out->cgroup = (struct str){ 0 };
	}
	return str_empty(line) && is_value(out->value) && is_event(out->event);
}

/* perf prints these objects with printf, so that in half of all locales they are not JSON. */
static struct str json_member(struct str line, const char *quoted_key)
{
	const char *key = str_find(line, quoted_key);
	struct str rest = str_trim(
		(struct str){ .at = key ? key + strlen(quoted_key) : line.end, .end = line.end });
	if (!str_take(&rest, ":"))
		return (struct str){ 0 };
	rest = str_trim(rest);
	if (str_take(&rest, "\"")) {
		const char *quote = str_first(rest, '"');
		return (struct str){ .at = rest.at, .end = quote ? quote : rest.at };
	}
	struct str number = { .at = rest.at, .end = rest.at };
	while (number.end < rest.end && strchr(DIGITS ".,", *number.end))
		number.end++;
	str_drop(&number, ",");
	return number;
}

bool stat_row_parse_json(struct str line, struct stat_row *out)
{
	static const char *const places[] = { "\"cpu\"", "\"core\"",   "\"cache\"", "\"cluster\"",
					      "\"die\"", "\"socket\"", "\"node\"",  "\"thread\"" };
	if (!str_starts(line, "{") || !str_ends(line, "}"))
		return false;
	*out = (struct stat_row){
		.time = json_member(line, "\"interval\""),
		.value = json_member(line, "\"counter-value\""),
		.unit = json_member(line, "\"unit\""),
		.event = json_member(line, "\"event\""),
		.cgroup = json_member(line, "\"cgroup\""),
		.spread = json_member(line, "\"variance\""),
		.counted = json_member(line, "\"pcnt-running\""),
	};
	for (size_t i = 0; i < COUNT_OF(places) && str_empty(out->place); i++) {
		out->place = json_member(line, places[i]);
		out->is_bare_cpu = i == 0 && !str_empty(out->place);
	}
	if (str_empty(out->event) && str_empty(out->value))
		return str_find(line, "\"metric-value\"");
	return is_value(out->value) && is_event(out->event);
}

struct fields {
	struct str rest, separator;
};

static struct str take_field(struct fields *fields)
{
	struct str *rest = &fields->rest, field = *rest;
	struct str searched = *rest;
	if (!str_take(&searched, "<not counted>"))
		str_take(&searched, "<not supported>");
	const char *next = memmem(searched.at, str_size(searched), fields->separator.at,
				  str_size(fields->separator));
	field.end = next ? next : rest->end;
	rest->at = next ? next + str_size(fields->separator) : rest->end;
	return str_trim(field);
}

static struct str peek_field(struct fields fields)
{
	return take_field(&fields);
}

/* With -x, and a decimal comma, a number takes two fields. */
static struct str take_number(struct fields *fields)
{
	struct str number = take_field(fields), decimals = peek_field(*fields);
	str_drop(&decimals, "%");
	if (str_is(fields->separator, ",") && str_consists_of(number, DIGITS) &&
	    str_consists_of(decimals, DIGITS) && str_size(decimals) == 2)
		number.end = take_field(fields).end;
	return number;
}

static size_t count_slashes(struct str text)
{
	size_t count = 0;
	for (; text.at < text.end; text.at++)
		count += *text.at == '/';
	return count;
}

static bool take_separated_place(struct fields *fields, struct stat_row *row)
{
	int32_t cpu;
	struct str first = peek_field(*fields);
	if (str_empty(first) || is_value(first))
		return true;
	row->place = take_field(fields);
	if (is_cpu_group(row->place))
		return str_consists_of(take_field(fields), DIGITS);
	if (stat_place_is_cpu(row->place, &cpu))
		return true;
	while (!is_thread(row->place) && !str_empty(fields->rest))
		row->place.end = take_field(fields).end;
	return is_thread(row->place);
}

/* The spread, if there is one, the nanoseconds that it was counted, and their share. */
static bool take_separated_remarks(struct fields *fields, struct stat_row *row)
{
	struct fields ahead = *fields;
	struct str spread = take_number(&ahead);
	if (str_drop(&spread, "%")) {
		row->spread = spread;
		*fields = ahead;
	}
	if (!str_consists_of(take_field(fields), DIGITS))
		return false;
	row->counted = take_number(fields);
	return number_is_valid(row->counted);
}

bool stat_row_parse_separated(struct str line, struct str separator, struct stat_row *out)
{
	*out = (struct stat_row){ 0 };
	if (str_size(line) > LONGEST_ROW)
		return false;
	struct fields fields = { .rest = line, .separator = separator };
	struct str first = peek_field(fields);
	out->is_total = str_is(first, "summary");
	if (out->is_total || is_interval_time(first))
		take_field(&fields);
	if (is_interval_time(first))
		out->time = first;
	if (!take_separated_place(&fields, out))
		return false;
	out->value = take_number(&fields);
	out->unit = take_field(&fields);
	out->event = take_field(&fields);
	if (str_empty(out->value))
		return str_empty(out->unit) && str_empty(out->event);
	/* cpu/event=0x3c,umask=0/ */
	if (count_slashes(out->event) % 2 && str_first(out->event, '=')) {
		const char *slash = str_first(fields.rest, '/');
		fields.rest.at = slash ? slash : fields.rest.at;
		out->event.end = take_field(&fields).end;
	}
	struct fields without_cgroup = fields;
	if (!take_separated_remarks(&without_cgroup, out)) {
		out->cgroup = take_field(&fields);
		if (!take_separated_remarks(&fields, out))
			return false;
	}
	return is_value(out->value) && is_event(out->event) && !number_is_valid(out->unit);
}

/* It stands alone between two numbers: the time that the event was counted, and its share. */
struct str stat_row_find_separator(struct str line)
{
	struct stat_row row;
	for (const char *at = line.at + 1; at < line.end && str_size(line) <= LONGEST_ROW; at++) {
		struct str run = { .at = at, .end = at };
		while (run.end < line.end && !is_digit(*run.end) && !is_letter(*run.end))
			run.end++;
		if (is_digit(at[-1]) && !str_empty(run) && str_size(run) <= LONGEST_SEPARATOR &&
		    !str_is(run, ".") && run.end < line.end && is_digit(*run.end) &&
		    stat_row_parse_separated(line, run, &row) && !str_empty(row.event) &&
		    str_size(row.counted) > 3 && !is_digit(row.counted.end[-3]))
			return run;
		at = run.end;
	}
	return (struct str){ 0 };
}
