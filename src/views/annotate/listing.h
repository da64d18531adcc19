/* An annotated function as a listing of instructions, or of source lines. */
#pragma once

#include "output/output.h"
#include "views/annotate/annotate.h"

/* The `limit` of a listing that leaves it to pdb how much of a long function to show. */
#define AUTOMATIC_LIMIT SIZE_MAX

/* People get the `limit` hottest rows with their surroundings, or all if that is 0. Programs always
 * get all. Each returns whether it left any out. */
bool listing_put_instructions(struct output *output, const struct annotation *annotation,
			      size_t limit);
bool listing_put_source_lines(struct output *output, const struct annotation *annotation,
			      size_t limit);
