/* What each format of output.h implements. Any call may be NULL. */
#pragma once

#include "base/arena.h"
#include "output/output.h"

/* A cell that waits for the widths of the columns to be known. */
struct held_cell {
	const char *text; /* escaped, but for the newlines between a list's items */
	enum colour colour;
};

struct output {
	struct output_settings settings;
	const struct output_backend *backend;
	struct buffer pending; /* written to the stream after each call */
	struct buffer scratch, redacted;
	const struct table *table; /* NULL outside a table, and in one that the format leaves out */
	size_t row_count;
	bool has_content, needs_gap;
	bool is_nested;

	VEC(char *) warnings;       /* of JSON */
	VEC(struct held_cell) held; /* of the terminal */
	struct arena held_text;
	VEC(size_t) widths;
	bool is_laid_out;
};

struct output_backend {
	bool (*shows)(const struct table *table);
	void (*line)(struct output *output, enum colour colour, const char *text);
	void (*warning)(struct output *output, const char *text);
	void (*value)(struct output *output, const char *key, const struct value *value);
	void (*begin_table)(struct output *output);
	void (*row)(struct output *output, const struct value *values);
	void (*end_table)(struct output *output);
	void (*finish)(struct output *output);
	/* Comes before each of `count` documents within this one, and once after them all. */
	void (*nest)(struct output *output, const char *key, size_t index, size_t count);
};

extern const struct output_backend terminal_backend, json_backend, csv_backend, markdown_backend;

static inline bool backend_is_for_people(const struct table *table)
{
	return !table->is_hidden;
}

static inline bool backend_aligns_right(enum style style)
{
	return style >= STYLE_PLAIN && style <= STYLE_SECONDS;
}

/* The text as it may be passed on. It lasts until the next call. */
static inline const char *output_redacted(struct output *output, const char *text)
{
	return redaction_apply(output->settings.redaction, text, &output->redacted);
}

/* The value as text in output->scratch, unescaped. */
static inline const char *output_format_value(struct output *output, const struct value *value,
					      enum style style, const char *separator)
{
	output->scratch.count = 0;
	value_format(&output->scratch, value, style, separator);
	return buffer_text(&output->scratch);
}
