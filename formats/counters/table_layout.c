#include "formats/counters/table_layout.h"

#include <strings.h>

#include "formats/counters/clock.h"
#include "formats/counters/number.h"
#include "formats/text/lines.h"

#define TITLE_LINES 50
/* `date` prints six words, or seven with PM. */
#define MAX_TIME_CELLS 7
/* A row's number or a host's name may come before the time. */
#define MAX_TIME_COLUMN 3

static struct str take_cell(struct str *line, char separator)
{
	while (!str_empty(*line) && is_blank(*line->at) &&
	       (*line->at != separator || separator == ' '))
		line->at++;
	struct str cell = *line;
	if (str_take(&cell, "\"")) {
		const char *quote = str_first(cell, '"');
		while (quote && quote + 1 < cell.end && quote[1] == '"')
			quote = str_first((struct str){ .at = quote + 2, .end = cell.end }, '"');
		cell.end = quote ? quote : cell.end;
		line->at = cell.end;
	}
	bool is_quoted = cell.at != line->at || cell.end != line->end;
	while (!str_empty(*line) &&
	       (separator == ' ' ? !is_blank(*line->at) : *line->at != separator))
		line->at++;
	cell.end = is_quoted ? cell.end : line->at;
	line->at += !str_empty(*line);
	return str_trim(cell);
}

void table_split(struct str line, char separator, struct table_cells *out)
{
	out->count = 0;
	if (separator == '|')
		str_take(&line, "|");
	while (!str_empty(line))
		vec_push(out, take_cell(&line, separator));
	while (out->count && str_empty(*vec_last(out)))
		out->count--;
}

bool table_stamp(const struct table_cells *cells, size_t first, size_t count, struct stamp *out)
{
	char text[96];
	size_t size = 0;
	if (first + count > cells->count)
		return false;
	for (size_t i = first; i < first + count; i++) {
		size_t more = str_size(cells->items[i]);
		if (!more || size + more >= sizeof(text))
			return false;
		memcpy(text + size, cells->items[i].at, more);
		size += more;
		text[size++] = ' ';
	}
	return stamp_parse((struct str){ .at = text, .end = text + size }, out);
}

bool table_cell_is_number(struct str cell, struct str *number, struct str *unit)
{
	*number = cell;
	while (!str_empty(*number) && !is_digit(number->end[-1]))
		number->end--;
	*unit = (struct str){ .at = number->end, .end = cell.end };
	if (!str_take(unit, "\xc2\xa0"))
		str_take(unit, "\xe2\x80\xaf");
	*unit = str_trim(*unit);
	return str_size(*unit) <= 8 && (str_empty(*unit) || !strchr(".,:;-)]", *unit->at)) &&
	       number_is_valid(*number);
}

bool table_cell_is_missing(struct str cell)
{
	static const char *const words[] = { "",     "-",   "--",   "na",  "n/a",
					     "#n/a", "nan", "null", "none" };
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (str_size(cell) == strlen(words[i]) &&
		    (str_empty(cell) || !strncasecmp(cell.at, words[i], str_size(cell))))
			return true;
	}
	return false;
}

bool table_line_is_filler(struct str line)
{
	return str_empty(line) || str_starts(line, "#") || str_consists_of(line, "-=+|:;,\" \t");
}

static bool is_number(struct str cell)
{
	struct str number, unit;
	return table_cell_is_number(cell, &number, &unit);
}

static bool names_time(struct str heading)
{
	static const char *const parts[] = { "time",   "date",  "epoch", "elapsed", "sec",
					     "minut",  "hour",  "day",   "zeit",    "temps",
					     "tiempo", "stamp", "clock", NULL };
	static const char *const wholes[] = { "t", "ts", "s", "ms", "us", "ns", "min", "h", NULL };
	char text[64];
	size_t size = MIN(str_size(heading), sizeof(text));
	for (size_t i = 0; i < size; i++)
		text[i] = (char)(is_letter(heading.at[i]) ? heading.at[i] | 0x20 : ' ');
	struct str lower = { .at = text, .end = text + size }, rest = lower;
	for (size_t i = 0; parts[i]; i++) {
		if (str_find(lower, parts[i]))
			return true;
	}
	return str_is_any(str_take_word(&rest), wholes);
}

/* With blanks between the columns, a unit in brackets belongs to the word before it. */
static void split_heading(const struct table_layout *layout, struct table_cells *out)
{
	struct str line = layout->heading;
	str_take(&line, "#");
	table_split(line, layout->separator, out);
	size_t count = 0;
	vec_each(cell, out) {
		if (layout->separator == ' ' && count &&
		    (str_starts(*cell, "(") || str_starts(*cell, "[")))
			out->items[count - 1].end = cell->end;
		else
			out->items[count++] = *cell;
	}
	out->count = count;
}

/* A time of several words may have one heading for all. */
static size_t count_unheaded(const struct table_layout *layout, size_t headings)
{
	return layout->separator == ' ' && layout->width > headings ? layout->width - headings : 0;
}

void table_headings(const struct table_layout *layout, struct table_cells *out)
{
	split_heading(layout, out);
	size_t count = out->count, missing = count ? count_unheaded(layout, count) : 0;
	vec_extend_to(out, MAX(count + missing, layout->width));
	for (size_t i = count; missing && i-- > layout->time_at + 1;)
		out->items[i + missing] = out->items[i];
}

static bool find_stamp(const struct table_cells *row, struct table_layout *layout)
{
	struct stamp stamp;
	for (layout->time_at = 0; layout->time_at <= MAX_TIME_COLUMN; layout->time_at++) {
		for (layout->time_cells = MIN(MAX_TIME_CELLS, row->count - 1); layout->time_cells;
		     layout->time_cells--) {
			if (table_stamp(row, layout->time_at, layout->time_cells, &stamp))
				return true;
		}
	}
	return false;
}

/* Whether a bare number is a time, since a table of sizes and counts has the same shape. */
static bool find_seconds(const struct table_cells *row, const struct table_cells *headings,
			 bool is_certain, struct table_layout *layout)
{
	layout->time_cells = 1;
	for (layout->time_at = 0; layout->time_at < MIN(headings->count, row->count);
	     layout->time_at++) {
		if (names_time(headings->items[layout->time_at]) &&
		    is_number(row->items[layout->time_at]))
			return layout->time_at <= MAX_TIME_COLUMN;
	}
	layout->time_at = 0;
	double seconds;
	struct str first = row->items[0];
	/* "401000 5" is a folded stack. */
	bool is_likely = !headings->count && (layout->separator != ' ' || row->count > 2 ||
					      !str_consists_of(first, "0123456789"));
	return number_read_ungrouped(first, &seconds) &&
	       (is_certain || is_likely || clock_epoch_unit(seconds));
}

static bool is_heading(const struct table_cells *cells)
{
	struct stamp stamp;
	vec_each(cell, cells) {
		if (number_is_valid(*cell) || stamp_parse(*cell, &stamp))
			return false;
	}
	return cells->count > 1;
}

static bool fits_row(const struct table_cells *row, const struct table_cells *headings,
		     bool is_certain, struct table_layout *layout)
{
	layout->width = row->count;
	if (row->count < 2)
		return false;
	layout->is_stamped = find_stamp(row, layout);
	if (!layout->is_stamped && !find_seconds(row, headings, is_certain, layout))
		return false;
	size_t numbers = 0, texts = 0;
	for (size_t i = 0; i < row->count; i++) {
		if (i < layout->time_at || i >= layout->time_at + layout->time_cells)
			*(is_number(row->items[i]) ? &numbers : &texts) +=
				!table_cell_is_missing(row->items[i]);
	}
	if (!headings->count)
		return numbers && !texts;
	/* A bad first row is an error, and no reason to take the next for the first. */
	return (layout->separator == ' '
			? headings->count <= row->count &&
				  count_unheaded(layout, headings->count) < layout->time_cells
			: headings->count >= row->count);
}

/* A title can have a date and a number, but not two such lines that agree. */
static bool is_followed_by_row(struct lines lines, const struct table_layout *layout)
{
	SCOPED(vec_free) struct table_cells row = { 0 };
	struct stamp stamp;
	for (struct str line; lines_take(&lines, &line);) {
		if (table_line_is_filler(line))
			continue;
		table_split(line, layout->separator, &row);
		bool has_time = layout->is_stamped ? table_stamp(&row, layout->time_at,
								 layout->time_cells, &stamp)
						   : layout->time_at < row.count &&
							     is_number(row.items[layout->time_at]);
		return !str_empty(layout->heading) || (has_time && row.count == layout->width);
	}
	return !str_empty(layout->heading);
}

static bool find_with(struct bytes text, char separator, bool needs_heading, bool is_certain,
		      struct table_layout *out)
{
	SCOPED(vec_free) struct table_cells row = { 0 }, headings = { 0 };
	struct lines lines = lines_of(text);
	*out = (struct table_layout){ .separator = separator };
	for (struct str line; lines.number < TITLE_LINES && lines_take(&lines, &line);) {
		if (table_line_is_filler(line) && !str_starts(line, "#"))
			continue;
		table_split(line, separator, &row);
		out->first_row = lines.number;
		if (!str_starts(line, "#") && needs_heading == (headings.count != 0) &&
		    fits_row(&row, &headings, is_certain, out) && is_followed_by_row(lines, out))
			return true;
		/* What looks like a heading is not passed over as a title. */
		if (!needs_heading && separator != ' ' && is_heading(&row))
			return false;
		if (!needs_heading)
			continue;
		out->heading = line;
		split_heading(out, &headings);
		headings.count = is_heading(&headings) ? headings.count : 0;
	}
	return false;
}

bool table_layout_find(struct bytes text, bool is_certain, struct table_layout *out)
{
	for (const char *separator = "\t;|, "; *separator; separator++) {
		if (find_with(text, *separator, true, is_certain, out))
			return true;
	}
	/* With no heading, only a title may come before the rows. */
	for (const char *separator = "\t;|, "; *separator; separator++) {
		if (find_with(text, *separator, false, is_certain, out) &&
		    (is_certain || out->first_row <= 5))
			return true;
	}
	return false;
}
