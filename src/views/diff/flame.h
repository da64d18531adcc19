#pragma once

#include <stdio.h>

#include "views/diff/tree.h"

/* A flame graph of both sides, coloured by the change in total cost. */
void diff_write_flame(FILE *stream, const struct diff *diff, const struct diff_tree *tree);
