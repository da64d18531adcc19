/* Which columns a perf script text has. One line can be ambiguous, so its first lines vote. */
#pragma once

#include "formats/text/script_head.h"

struct script_layout {
	unsigned columns; /* enum script_column; 0 if nothing stands above a chain */
	bool has_dso;
	/* If the text can be read in two ways: where that shows, and the cause for line_error(). */
	struct line_excerpt doubtful_line;
	const char *doubt;
};

/* False if this is not perf script's text. */
bool script_find_layout(struct bytes start, struct script_layout *out);

/* Whether `line` starts a sample. Either way `out` has the columns that it seems to have. */
bool script_layout_parse(const struct script_layout *layout, struct str line,
			 struct script_head *out);

/* A head with none of these could be a line of any text. */
#define TELLING_COLUMNS (COLUMN_TIME | COLUMN_EVENT | COLUMN_FRAME)

/* Whether the line starts with an address in its column, after a tab or the spaces that one
 * became. */
bool script_is_indented_frame(struct str line);
