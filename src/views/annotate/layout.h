/* Which rows of a listing people see, and the arrows between them. */
#pragma once

#include "views/annotate/listing.h"

/* Each returns a flag for each row, which the caller owns. */
bool *layout_choose_rows(const struct annotation *annotation, size_t limit);
bool *layout_choose_lines(const struct annotation *annotation, size_t limit);

#define MAX_LANES 8

enum stroke { STROKE_UP = 1, STROKE_DOWN = 2, STROKE_RIGHT = 4, STROKE_OF_LOOP = 8 };

/* The arrows beside one row. Lane 0 is the nearest to the instruction. */
struct arrow_row {
	uint8_t lanes[MAX_LANES];         /* of enum stroke */
	uint32_t destinations[MAX_LANES]; /* the row that each leads to */
	bool is_target, has_arrow;
};

/* Gives lanes to the jumps between shown rows: loops first, and short ones before long. *lanes is
 * how many there may be, and then how many are used. The caller owns the rows. */
struct arrow_row *layout_arrows(const struct annotation *annotation, const bool *shown,
				size_t *lanes);

/* The listings of the table format, which is richer than a table. */
void layout_draw_instructions(struct output *output, const struct annotation *annotation,
			      const bool *shown);
void layout_draw_source_lines(struct output *output, const struct annotation *annotation,
			      const bool *shown);
