#include <math.h>

#include "output/backend.h"
#include "output/escape.h"

static void put_key(struct buffer *out, const char *key)
{
	escape_json(out, key);
	buffer_puts(out, ": ");
}

static void put_value(struct output *output, const struct value *value)
{
	struct buffer *out = &output->pending;
	bool is_list = value->kind == VALUE_LIST;
	if (value->kind == VALUE_NULL ||
	    (value->kind == VALUE_NUMBER && !isfinite(value->number))) {
		buffer_puts(out, "null");
	} else if (value->kind == VALUE_TEXT) {
		escape_json(out, output_redacted(output, value->text));
	} else if (is_list || value->kind == VALUE_OBJECT) {
		buffer_puts(out, is_list ? "[" : "{");
		for (size_t i = 0; i < value->count; i++) {
			buffer_puts(out, i ? ", " : "");
			if (!is_list)
				put_key(out, value->items[i].key);
			put_value(output, &value->items[i]);
		}
		buffer_puts(out, is_list ? "]" : "}");
	} else {
		const char *quote = value->kind == VALUE_ADDRESS ? "\"" : "";
		buffer_puts(out, quote);
		value_format(out, value, STYLE_PLAIN, "");
		buffer_puts(out, quote);
	}
}

static void begin_member(struct output *output, const char *key)
{
	buffer_puts(&output->pending, output->has_content ? ",\n  " : "{\n  ");
	put_key(&output->pending, key);
}

static void put_member(struct output *output, const char *key, const struct value *value)
{
	begin_member(output, key);
	put_value(output, value);
}

static void keep_warning(struct output *output, const char *text)
{
	vec_push(&output->warnings, xstrdup(text));
}

static bool has_key(const struct table *table)
{
	return table->key;
}

static void begin_table(struct output *output)
{
	begin_member(output, output->table->key);
	buffer_puts(&output->pending, "[");
}

static void put_row(struct output *output, const struct value *values)
{
	const char *separator = "";
	buffer_puts(&output->pending, output->row_count ? ",\n    {" : "\n    {");
	for (size_t i = 0; i < output->table->column_count; i++) {
		if (!output->table->columns[i].key)
			continue;
		buffer_puts(&output->pending, separator);
		put_key(&output->pending, output->table->columns[i].key);
		put_value(output, &values[i]);
		separator = ", ";
	}
	buffer_puts(&output->pending, "}");
}

static void end_table(struct output *output)
{
	buffer_puts(&output->pending, output->row_count ? "\n  ]" : "]");
}

static void finish(struct output *output)
{
	SCOPED(vec_free) VEC(struct value) texts = { 0 };
	vec_each(warning, &output->warnings)
		vec_push(&texts, text_value(*warning));
	struct value warnings = list_value(texts.items, texts.count);
	put_member(output, "warnings", &warnings);
	buffer_puts(&output->pending, output->is_nested ? "\n}" : "\n}\n");
}

static void nest(struct output *output, const char *key, size_t index, size_t count)
{
	if (!index) {
		begin_member(output, key);
		buffer_puts(&output->pending, "[");
	}
	if (index < count)
		buffer_puts(&output->pending, index ? ",\n    " : "\n    ");
	else
		buffer_puts(&output->pending, count ? "\n  ]" : "]");
}

const struct output_backend json_backend = {
	.shows = has_key,
	.warning = keep_warning,
	.value = put_member,
	.begin_table = begin_table,
	.row = put_row,
	.end_table = end_table,
	.finish = finish,
	.nest = nest,
};
