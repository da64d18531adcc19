#pragma once

#include "store/database.h"
#include "store/total_block.h"

/* Visits one event's totals, of which several may have one thread and stack. It checks their ids
 * and their sum. */
struct error *totals_read(const struct database *database, const struct stored_stacks *stacks,
			  uint32_t event, void (*visit)(void *context, const struct total *total),
			  void *context);
