/* Tables for people, in columns that fit the terminal. */
#include "output/backend.h"
#include "output/escape.h"
#include "output/fit.h"

/* The first rows set the columns' widths. Later ones stream, and may stick out. */
#define MEASURED_ROWS 2000
#define GUTTER 2
#define DETAIL_INDENT 6
#define NARROWEST_TEXT 12
/* Off a terminal nothing is shortened, but one long name should not pad every other row. */
#define WIDEST_PADDING 60

static void put_coloured(struct output *output, enum colour colour, const char *text)
{
	static const char *const codes[] = {
		[BOLD] = "1",    [DIM] = "2",   [RED] = "31", [GREEN] = "32",
		[YELLOW] = "33", [BLUE] = "34", [CYAN] = "36"
	};
	if (colour && *text && output->settings.colour)
		buffer_printf(&output->pending, "\033[%sm%s\033[0m", codes[colour], text);
	else
		buffer_puts(&output->pending, text);
}

static void put_spaces(struct output *output, size_t count)
{
	while (count--)
		vec_push(&output->pending, ' ');
}

static void end_line(struct output *output)
{
	while (output->pending.count && *vec_last(&output->pending) == ' ')
		output->pending.count--;
	vec_push(&output->pending, '\n');
}

/* Where to break a line so that it fits: at its last space that does. */
static size_t wrap_point(const char *text, size_t width)
{
	if (!width || text_width(text) <= width)
		return strlen(text);
	size_t indent = strspn(text, " "), at = width;
	while (at > indent && text[at] != ' ')
		at--;
	return at > indent ? at : indent + strcspn(text + indent, " ");
}

/* Lines after the first are indented a little more. */
static void put_wrapped(struct output *output, enum colour colour, const char *text, size_t indent)
{
	size_t width = output->settings.width;
	size_t hanging = MIN(indent + strspn(text, " ") + GUTTER, width / 2);
	do {
		SCOPED(free_at) char *piece =
			xstrndup(text, wrap_point(text, width ? width - indent : 0));
		put_spaces(output, indent);
		put_coloured(output, colour, piece);
		end_line(output);
		text += strlen(piece);
		text += strspn(text, " ");
		indent = hanging;
	} while (*text);
}

static void put_line(struct output *output, enum colour colour, const char *text)
{
	SCOPED(vec_free) struct buffer safe = { 0 };
	escape_terminal(&safe, text);
	if (output->needs_gap && *text)
		end_line(output);
	output->needs_gap = false;
	put_wrapped(output, colour, buffer_text(&safe), 0);
}

static void hold_cell(struct output *output, const struct value *value, enum style style)
{
	SCOPED(vec_free) struct buffer safe = { 0 };
	bool has_lines = style == STYLE_DETAIL && value->kind == VALUE_LIST;
	for (size_t i = 0; i < (has_lines ? value->count : 1); i++) {
		buffer_puts(&safe, i ? "\n" : "");
		escape_terminal(&safe,
				output_format_value(output, has_lines ? &value->items[i] : value,
						    style, ", "));
	}
	vec_push(&output->held,
		 (struct held_cell){ .text = arena_text(&output->held_text, safe.items, safe.count),
				     .colour = value->colour });
}

static bool is_in_row(const struct column *column)
{
	return column->heading && column->style < STYLE_DETAIL;
}

/* Takes room from the widest text, one column at a time. Numbers are never cut. */
static void shrink_to_terminal(struct output *output, size_t total)
{
	const struct table *table = output->table;
	size_t *widths = output->widths.items;
	for (; total > output->settings.width; total--) {
		size_t widest = 0, most = 0;
		for (size_t i = 0; i < table->column_count; i++) {
			/* A function's name deserves about twice the room of other text. */
			size_t claim =
				table->columns[i].style == STYLE_NAME ? widths[i] / 2 : widths[i];
			if (!backend_aligns_right(table->columns[i].style) &&
			    widths[i] > NARROWEST_TEXT && claim >= most) {
				widest = i;
				most = claim;
			}
		}
		if (!most)
			break;
		widths[widest]--;
	}
}

static void lay_out(struct output *output)
{
	const struct table *table = output->table;
	size_t limit = output->settings.width ? output->settings.width : WIDEST_PADDING, total = 0;
	output->widths.count = 0;
	vec_extend_to(&output->widths, table->column_count);
	for (size_t i = 0; i < output->held.count; i++) {
		size_t column = i % table->column_count, *width = &output->widths.items[column];
		if (is_in_row(&table->columns[column]))
			*width = MIN(MAX(*width, text_width(output->held.items[i].text)), limit);
	}
	vec_each(width, &output->widths)
		total += *width ? *width + (total ? GUTTER : 0) : 0;
	if (output->settings.width)
		shrink_to_terminal(output, total);
	output->is_laid_out = true;
}

static const char *fitted(struct output *output, const char *text, enum style style, size_t width)
{
	if (!output->settings.width || backend_aligns_right(style))
		return text;
	output->scratch.count = 0;
	(style == STYLE_TEXT ? fit_text : fit_name)(&output->scratch, text, width);
	return buffer_text(&output->scratch);
}

static void put_details(struct output *output, const struct held_cell *cell)
{
	SCOPED(free_at) char *copy = xstrdup(cell->text);
	size_t room = MAX(output->settings.width, DETAIL_INDENT + NARROWEST_TEXT) - DETAIL_INDENT;
	for (char *rest = *copy ? copy : NULL, *line; (line = strsep(&rest, "\n"));) {
		put_spaces(output, DETAIL_INDENT);
		put_coloured(output, cell->colour, fitted(output, line, STYLE_DETAIL, room));
		end_line(output);
	}
}

/* The line is filled up to `indent` already. */
static void put_wrapped_cell(struct output *output, const struct held_cell *cell, size_t indent)
{
	size_t room = output->settings.width
			      ? MAX(output->settings.width, indent + NARROWEST_TEXT) - indent
			      : 0;
	size_t length = wrap_point(cell->text, room);
	SCOPED(free_at) char *first = xstrndup(cell->text, length);
	put_coloured(output, cell->colour, first);
	end_line(output);
	if (cell->text[length])
		put_wrapped(output, cell->colour, cell->text + length + 1,
			    MIN(indent + GUTTER, output->settings.width / 2));
}

static void put_held_row(struct output *output, const struct held_cell *cells)
{
	const struct table *table = output->table;
	for (size_t i = 0, indent = 0; i < table->column_count; i++) {
		size_t width = output->widths.items[i];
		enum style style = table->columns[i].style;
		if (!is_in_row(&table->columns[i]) || (!width && !*cells[i].text))
			continue;
		if (style == STYLE_WRAPPED) {
			put_wrapped_cell(output, &cells[i], indent);
			return;
		}
		indent += width + GUTTER;
		const char *text = fitted(output, cells[i].text, style, MAX(width, NARROWEST_TEXT));
		size_t padding = width - MIN(text_width(text), width);
		put_spaces(output, backend_aligns_right(style) ? padding : 0);
		put_coloured(output, cells[i].colour, text);
		put_spaces(output, (backend_aligns_right(style) ? 0 : padding) + GUTTER);
	}
	end_line(output);
	for (size_t i = 0; i < table->column_count; i++) {
		if (table->columns[i].style == STYLE_DETAIL)
			put_details(output, &cells[i]);
		if (table->columns[i].style == STYLE_PROSE && *cells[i].text)
			put_wrapped(output, cells[i].colour, cells[i].text, DETAIL_INDENT);
	}
}

static void put_held_rows(struct output *output)
{
	if (!output->is_laid_out)
		lay_out(output);
	for (size_t i = 0; i < output->held.count; i += output->table->column_count)
		put_held_row(output, &output->held.items[i]);
	output->held.count = 0;
	arena_reset(&output->held_text);
}

static void begin_table(struct output *output)
{
	const struct table *table = output->table;
	bool has_headings = false;
	output->is_laid_out = output->needs_gap = false;
	if (output->has_content)
		end_line(output);
	if (table->title)
		put_line(output, BOLD, table->title);
	for (size_t i = 0; i < table->column_count; i++)
		has_headings |= is_in_row(&table->columns[i]) && *table->columns[i].heading;
	for (size_t i = 0; has_headings && i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		struct value heading =
			coloured(table->title ? DIM : BOLD,
				 text_value(is_in_row(column) ? column->heading : NULL));
		hold_cell(output, &heading, STYLE_TEXT);
	}
}

static void hold_row(struct output *output, const struct value *values)
{
	for (size_t i = 0; i < output->table->column_count; i++) {
		const struct column *column = &output->table->columns[i];
		hold_cell(output, column->heading ? &values[i] : &(struct value){ 0 },
			  column->style);
	}
	if (output->row_count >= MEASURED_ROWS)
		put_held_rows(output);
}

static void end_table(struct output *output)
{
	put_held_rows(output);
	output->needs_gap = true;
}

const struct output_backend terminal_backend = {
	.shows = backend_is_for_people,
	.line = put_line,
	.begin_table = begin_table,
	.row = hold_row,
	.end_table = end_table,
};
