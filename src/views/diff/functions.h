/* Pairs the functions of a diff's two sides. docs/diff.md has the rules. */
#pragma once

#include "views/diff/match.h"

/* Sets each side's `functions` and `is_numbered`. The binaries must have their keys. */
void match_functions(struct match *match);
