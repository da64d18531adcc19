/* Numbers as any locale prints them: 1,234.5 or 1.234,5 or 1 234,5. */
#pragma once

#include "formats/text/str.h"

/* Reads it with this decimal mark, '.' or ','. The other one may then group digits. */
bool number_read(struct str text, char mark, double *out);
/* The same for a tool that never groups digits, so that either mark is the decimal one. */
bool number_read_ungrouped(struct str text, double *out);

/* The one decimal mark with which `text` is a number; 0 if it is one with both, or with neither. */
char number_proven_mark(struct str text);
/* Whether it has two values, as 1,234 has. */
bool number_is_ambiguous(struct str text);
bool number_is_valid(struct str text);
