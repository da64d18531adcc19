/* What the unwinder learns from a CPU's instructions. Each CPU's file is in cpu/. */
#pragma once

#include "unwind/place.h"
#include "unwind/rule.h"

/* How much a look at the code is trusted. */
enum certainty {
	CERTAINTY_NONE,
	CERTAINTY_LIKELY,
	CERTAINTY_PROVEN, /* more than a table, which may lag behind a prologue or epilogue */
};

/* Whether a frame-pointer chain has a function's caller, at some point in that function. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_LINKED,           /* it has: the frame pointer points at the function's own record */
	FRAME_UNLINKED,         /* it does not */
	FRAME_IN_LINK_REGISTER, /* it does not, but that register holds the caller */
};

/* Any of these may be NULL. */
struct analyser {
	/* Whether a call would return here. *target is its callee, or 0 if it is indirect. */
	bool (*follows_call)(const struct place *place, uint64_t *target);
	/* Finds a rule from the code alone. It may give up on any that is less than `wanted`. */
	enum certainty (*analyse)(const struct place *place, enum certainty wanted,
				  struct rule_row *row);
	/* The registers that the kernel did not record, if it was entered here. */
	uint32_t (*unrecorded)(const struct place *place);
	/* `rule` may be NULL. `is_probe` is for a uprobe on a kernel that finds its caller. */
	enum frame_state (*frame_state)(const struct place *place, const struct rule *rule,
					bool is_probe);
};

extern const struct analyser analyser_x86, analyser_arm64, analyser_arm, analyser_mips,
	analyser_riscv;

/* Never NULL. A CPU that has none gets an empty one, and is unwound by its tables alone. */
const struct analyser *analyser_of(const struct arch *arch);
