/* One line of folded stacks, and how far to believe that it is one. */
#pragma once

#include "formats/text/str.h"

enum folded_line_kind {
	FOLDED_COMMENT, /* or a blank line */
	FOLDED_OTHER,   /* a title, a prompt, a warning */
	FOLDED_BROKEN,  /* a stack with no count that can be read */
	FOLDED_FLAT,    /* one frame and a count, or any line that ends in a number */
	FOLDED_NESTED,
};

struct folded_line {
	enum folded_line_kind kind;
	struct str stack, root;
	double count;
};

struct folded_line folded_line_parse(struct str line);

enum wording {
	WORDING_CODE,
	WORDING_WORD,  /* "swapper", "GC Thread" or "Chapter": it could be either */
	WORDING_PROSE, /* "my profile from build", "Samples:", "Total" */
};

/* What the root of a flat or nested line reads like. */
enum wording folded_line_wording(const struct folded_line *line);
