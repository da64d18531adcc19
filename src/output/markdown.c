#include "output/backend.h"
#include "output/escape.h"

/* Each line is a paragraph, so that none runs into the next. */
static void put_line(struct output *output, enum colour colour, const char *text)
{
	const char *emphasis = colour == BOLD ? "**" : "";
	text = output_redacted(output, text + strspn(text, " "));
	if (!*text)
		return;
	buffer_printf(&output->pending, "%s%s%s", output->has_content ? "\n" : "", emphasis,
		      !*emphasis && strchr("#+-=", *text) ? "\\" : "");
	escape_markdown(&output->pending, text);
	buffer_printf(&output->pending, "%s\n", emphasis);
}

/* The members of an object go one by one, since a host's name is left out only where it stands
 * alone. */
static void put_value(struct output *output, const struct value *value, enum style style)
{
	bool is_object = value->kind == VALUE_OBJECT;
	for (size_t i = 0; i < (is_object ? value->count : 1); i++) {
		if (is_object) {
			buffer_puts(&output->pending, i ? " " : "");
			escape_markdown(&output->pending, value->items[i].key);
			buffer_puts(&output->pending, "=");
		}
		const char *text = output_format_value(output, is_object ? &value->items[i] : value,
						       style, ", ");
		escape_markdown(&output->pending, output_redacted(output, text));
	}
}

/* With no values, the headings. */
static void put_row(struct output *output, const struct value *values)
{
	for (size_t i = 0; i < output->table->column_count; i++) {
		const struct column *column = &output->table->columns[i];
		if (!column->heading)
			continue;
		bool is_list = values && values[i].kind == VALUE_LIST;
		buffer_puts(&output->pending, "| ");
		if (!values)
			escape_markdown(&output->pending, output_redacted(output, column->heading));
		for (size_t item = 0; values && item < (is_list ? values[i].count : 1); item++) {
			buffer_puts(&output->pending, item ? "<br>" : "");
			put_value(output, is_list ? &values[i].items[item] : &values[i],
				  column->style);
		}
		buffer_puts(&output->pending, " ");
	}
	buffer_puts(&output->pending, "|\n");
}

static void begin_table(struct output *output)
{
	const struct table *table = output->table;
	if (table->title)
		put_line(output, BOLD, table->title);
	if (output->has_content || table->title)
		buffer_puts(&output->pending, "\n");
	put_row(output, NULL);
	for (size_t i = 0; i < table->column_count; i++) {
		if (table->columns[i].heading)
			buffer_puts(&output->pending, backend_aligns_right(table->columns[i].style)
							      ? "| ---: "
							      : "| --- ");
	}
	buffer_puts(&output->pending, "|\n");
}

const struct output_backend markdown_backend = {
	.shows = backend_is_for_people,
	.line = put_line,
	.begin_table = begin_table,
	.row = put_row,
};
