/*
 * Most questions are about functions, and most stacks differ only in addresses within them. So the
 * stacks and their totals are stored a second time, with one location standing for all those that
 * differ from it only in address and line. That leaves `top` and `flame` a fraction of the rows.
 */
#pragma once

#include "store/block_writer.h"
#include "store/catalog.h"
#include "store/stack_loader.h"
#include "store/totals.h"

/* All zeroes is none. */
struct coarse_stacks {
	struct stored_stacks stacks;
	uint32_t *ids; /* by exact stack */
	struct totals totals;
};

/* The catalog must have its final frames. False if too few stacks merge to be worth storing. */
bool coarse_stacks_build(struct coarse_stacks *coarse, const struct stored_stacks *exact,
			 const struct catalog *catalog);
/* Takes the total of an exact stack. */
void coarse_stacks_add_total(void *context, const struct total *total);

/* Replaces any that the file has. The queue must have been drained, and is so again afterwards. */
struct error *coarse_stacks_write(struct coarse_stacks *coarse, struct block_queue *queue,
				  sqlite3 *sql);
void coarse_stacks_free(struct coarse_stacks *coarse);
