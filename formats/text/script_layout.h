/* Which columns a perf script text has. One line can be ambiguous, so its first lines vote. */
#pragma once

#include "formats/text/script_head.h"

struct script_layout {
	unsigned columns; /* enum script_column; 0 if nothing stands above a chain */
	bool has_dso;
};

/* False if this is not perf script's text. */
bool script_find_layout(struct bytes start, struct script_layout *out);

/* Whether `line`, which gave `head`, starts a sample. */
bool script_layout_fits(const struct script_layout *layout, struct str line,
			const struct script_head *head);
