#include "query/repair.h"

#include "base/chain.h"

struct stack_repair stack_repair_of(const struct catalog *catalog,
				    const struct stored_stacks *stacks)
{
	struct stack_repair repair = { .catalog = catalog, .stacks = stacks };
	each_row(location, &catalog->locations) {
		if (location->chain & CHAIN_MARKS_CUT)
			repair.cut_marker = row_id(&catalog->locations, location);
		if (location->chain & CHAIN_MARKS_GAP)
			repair.gap_marker = row_id(&catalog->locations, location);
	}
	return repair;
}

/* Stack 0 has the blank location, and so no flags. */
static uint32_t flags_of(const struct stack_repair *repair, uint32_t stack)
{
	return repair->catalog->locations.items[repair->stacks->items[stack].location].chain;
}

static bool is_junk(uint32_t caller, uint32_t callee)
{
	return ((caller & CHAIN_NO_CALL) && !(callee & CHAIN_INJECTED)) ||
	       ((caller & CHAIN_UNMAPPED) && (callee & CHAIN_NO_FRAME)) ||
	       ((caller & CHAIN_MAY_BE_STALE) && (callee & (CHAIN_NO_FRAME | CHAIN_NO_BINARY)));
}

static bool has_gap(uint32_t caller, uint32_t callee)
{
	return ((callee & CHAIN_NO_FRAME) && !(caller & CHAIN_LINK_REGISTER)) ||
	       ((callee & CHAIN_NO_BINARY) && (caller & CHAIN_CALLS_OWN));
}

struct stack_link stack_repair_link(const struct stack_repair *repair, uint32_t stack)
{
	uint32_t parent = repair->stacks->items[stack].parent, callee = flags_of(repair, stack);
	if (!callee)
		return (struct stack_link){ .parent = parent };
	if ((flags_of(repair, parent) & CHAIN_LINK_REGISTER) && !(callee & CHAIN_RETURNS_TO_LINK))
		parent = repair->stacks->items[parent].parent;
	if (!parent || (callee & CHAIN_FIRST))
		return (struct stack_link){ 0 };
	uint32_t caller = flags_of(repair, parent);
	if (is_junk(caller, callee))
		return (struct stack_link){ .marker = repair->cut_marker };
	return (struct stack_link){ .marker = has_gap(caller, callee) ? repair->gap_marker : 0,
				    .parent = parent };
}
