#pragma once

#include "store/database.h"
#include "store/total_block.h"

/* Visits one event's totals in order of stack, and checks their ids and their sum. */
struct error *totals_read(const struct database *database, const struct stored_stacks *stacks,
			  uint32_t event, void (*visit)(void *context, const struct total *total),
			  void *context);
