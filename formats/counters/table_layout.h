/* Works out how a table of times and values is laid out, and splits its rows. */
#pragma once

#include "base/vec.h"
#include "formats/counters/stamp.h"

struct table_cells {
	struct str *items;
	size_t count, capacity;
};

struct table_layout {
	char separator;     /* a space stands for any run of blanks */
	uint64_t first_row; /* its line number */
	struct str heading; /* the line; empty if there is none */
	size_t width;       /* of the first row, in cells */
	size_t time_at, time_cells;
	bool is_stamped; /* the time is a date or a time of day, and no bare number */
};

/* With `is_certain`, the text is known to be a table, and need not look like one. */
bool table_layout_find(struct bytes text, bool is_certain, struct table_layout *out);

/* Cells come without their blanks and quotes, and empty ones at the end are left out. */
void table_split(struct str line, char separator, struct table_cells *out);
/* The headings, one for each cell of a row. Those that there are none for are empty. */
void table_headings(const struct table_layout *layout, struct table_cells *out);
bool table_stamp(const struct table_cells *cells, size_t first, size_t count, struct stamp *out);

/* Splits "12.5 kB" or "45%". False if it does not begin with a number. */
bool table_cell_is_number(struct str cell, struct str *number, struct str *unit);
/* Empty, "-", "NA" and the like. */
bool table_cell_is_missing(struct str cell);
/* A comment, or a rule such as "---|---". */
bool table_line_is_filler(struct str line);
