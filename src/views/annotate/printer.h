/* Writes a listing's lines in pieces of several colours, cut to the terminal's width. */
#pragma once

#include "output/output.h"
#include "views/annotate/annotate.h"

enum highlight {
	HIGHLIGHT_PLAIN,
	HIGHLIGHT_BOLD,
	HIGHLIGHT_FAINT,
	HIGHLIGHT_SOURCE,
	HIGHLIGHT_NAME,
	HIGHLIGHT_LOOP,
	HIGHLIGHT_WARM,
	HIGHLIGHT_HOT
};

struct printer {
	struct output_settings settings;
	struct buffer line, safe;
	size_t column, blanks; /* the blanks are written only if something follows them */

	/* Of the listing's costs. */
	double whole, hottest;
	bool has_totals; /* then shares are of the function's total, and bars show totals */
	size_t samples_width;
};

/* Starts a listing, after an empty line. `hottest` is the total of its hottest row. */
void printer_init(struct printer *printer, struct output *output,
		  const struct annotation *annotation, const struct cost *hottest);
void printer_free(struct printer *printer);

/* How many columns are left in the line; SIZE_MAX off a terminal. */
size_t printer_room(const struct printer *printer);
void printer_skip(struct printer *printer, size_t columns);
/* These escape their text. */
void printer_text(struct printer *printer, enum highlight highlight, const char *text);
void printer_printf(struct printer *printer, enum highlight highlight, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Shortens a function's name to at most `width` columns. */
void printer_name(struct printer *printer, enum highlight highlight, const char *name,
		  size_t width);
/* Expands tabs, and leaves out the first `indent` columns. */
void printer_source(struct printer *printer, enum highlight highlight, const char *source,
		    size_t indent);
void printer_end_line(struct printer *printer);

/* In columns. */
size_t printer_indent_of(const char *source);

enum highlight printer_heat(const struct printer *printer, const struct cost *cost);
/* The columns that start each line: a share, the samples and a bar. */
size_t printer_cost_width(const struct printer *printer);
void printer_cost_heading(struct printer *printer);
void printer_cost(struct printer *printer, const struct cost *own, const struct cost *total);
/* "⋮ 12 NOUNs, 3.4%", for rows that are left out. */
void printer_gap(struct printer *printer, size_t count, const char *noun, const struct cost *cost);
