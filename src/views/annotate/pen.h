/* Writes a listing's lines in pieces of several colours, cut to the terminal's width. */
#pragma once

#include "output/output.h"
#include "query/profile.h"

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_SOURCE, INK_NAME, INK_LOOP, INK_WARM, INK_HOT };

struct pen {
	struct output_settings settings;
	struct buffer line, safe;
	size_t column, blanks; /* the blanks are written only if something follows them */

	/* Of the listing's costs. */
	double whole, hottest;
	size_t samples_width;
};

/* Starts a listing, after an empty line. `hottest` is the cost of its hottest row. */
void pen_init(struct pen *pen, struct output *output, const struct cost *whole,
	      const struct cost *hottest);
void pen_free(struct pen *pen);

/* How many columns are left in the line; SIZE_MAX off a terminal. */
size_t pen_room(const struct pen *pen);
void pen_skip(struct pen *pen, size_t columns);
/* These escape their text. */
void pen_text(struct pen *pen, enum ink ink, const char *text);
void pen_printf(struct pen *pen, enum ink ink, const char *format, ...) PRINTF_LIKE(3, 4);
/* Shortens a function's name to at most `width` columns. */
void pen_name(struct pen *pen, enum ink ink, const char *name, size_t width);
/* Expands tabs, and leaves out the first `indent` columns. */
void pen_source(struct pen *pen, enum ink ink, const char *source, size_t indent);
void pen_end_line(struct pen *pen);

/* In columns. */
size_t source_indent(const char *source);

enum ink pen_heat(const struct pen *pen, const struct cost *cost);
/* The columns that start each line: a share, the samples and a bar. */
size_t pen_cost_width(const struct pen *pen);
void pen_cost_heading(struct pen *pen);
void pen_cost(struct pen *pen, const struct cost *cost);
/* "⋮ 12 NOUNs, 3.4%", for rows that are left out. */
void pen_gap(struct pen *pen, size_t count, const char *noun, const struct cost *cost);
