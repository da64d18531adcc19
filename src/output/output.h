/*
 * The one renderer of table-like results. A command describes its result once, and each format
 * takes the parts that suit it:
 *
 *			table, markdown		json		csv
 *	lines		yes			no		no
 *	warnings	yes			warnings[]	on stderr
 *	values		no			yes		no
 *	tables		columns with a heading	with a key	with a key, of the main table
 *
 * Rows are streamed, and all text is escaped here.
 */
#pragma once

#include <stdio.h>

#include "output/redaction.h"
#include "output/value.h"

enum output_format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN };
extern const char *const output_format_names[];

static inline bool output_is_for_programs(enum output_format format)
{
	return format == FORMAT_JSON || format == FORMAT_CSV;
}

struct output_settings {
	FILE *stream;
	enum output_format format;
	size_t width; /* of the terminal; 0 means never to shorten anything */
	bool colour;
	enum redaction redaction; /* of Markdown and JSON */
};

struct column {
	const char *key;     /* NULL: only for people */
	const char *heading; /* NULL: only for programs */
	enum style style;
};

struct table {
	const char *key;   /* in JSON; NULL: only for people. CSV shows the table marked as main. */
	const char *title; /* may be NULL */
	const struct column *columns;
	size_t column_count;
	bool is_main;
	bool is_hidden;    /* only for programs */
	bool is_continued; /* it has the columns of the main table before it, so CSV needs no header
			    */
};

struct output;

struct output *output_new(struct output_settings settings);
/* Completes the document, unless that was cut short by an error. */
void output_finish(struct output *output);
void output_free(struct output *output);

enum output_format output_format_of(const struct output *output);
/* Of the terminal; 0 if there is no limit. */
size_t output_width_of(const struct output *output);

/* A line of the heading, or of a closing remark. An empty one is a gap. */
void output_line(struct output *output, enum colour colour, const char *format, ...)
	PRINTF_LIKE(3, 4);
void output_warning(struct output *output, const char *text);
void output_value(struct output *output, const char *key, struct value value);

/* `table` and its columns must last until output_end_table(). */
void output_begin_table(struct output *output, const struct table *table);
/* One value for each column. */
void output_row(struct output *output, const struct value *values);
void output_end_table(struct output *output);

/* Further results of the same shape, which `put` describes in turn. JSON lists them under `key`,
 * each with its own warnings; in the other formats they simply follow. */
void output_subresults(struct output *output, const char *key, size_t count,
		       void (*put)(struct output *output, size_t index, void *context),
		       void *context);

/* Each prints a line on stderr, escaped: "pdb: text", "pdb: warning: text", and "  text". */
void output_print_diagnostic(const char *text);
void output_print_warning(const char *text);
void output_print_indented(const char *text);
