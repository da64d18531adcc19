#include "output/backend.h"
#include "output/escape.h"

static bool is_main(const struct table *table)
{
	return table->is_main;
}

static void put_warning(struct output *output, const char *text)
{
	(void)output;
	output_print_warning(text);
}

/* With no values, the keys. */
static void put_row(struct output *output, const struct value *values)
{
	const char *separator = "";
	for (size_t i = 0; i < output->table->column_count; i++) {
		const char *key = output->table->columns[i].key;
		if (!key)
			continue;
		buffer_puts(&output->pending, separator);
		separator = ",";
		if (values && values[i].kind < VALUE_TEXT)
			value_format(&output->pending, &values[i], STYLE_PLAIN, "");
		else
			escape_csv(
				&output->pending,
				values ? output_format_value(output, &values[i], STYLE_PLAIN, ";")
				       : key);
	}
	buffer_puts(&output->pending, "\n");
}

static void begin_table(struct output *output)
{
	if (!output->table->is_continued)
		put_row(output, NULL);
}

const struct output_backend csv_backend = {
	.shows = is_main,
	.warning = put_warning,
	.begin_table = begin_table,
	.row = put_row,
};
