#include "unwind/code/flow.h"

enum { FP = 29, LR = 30 };

#define MAX_PROLOGUE_INSTRUCTIONS 16

static bool follows_call(const struct place *place, uint64_t *target)
{
	return place->address % 4 == 0 && instructions_arm64.follows_call(place, target);
}

static enum certainty analyse(const struct place *place, enum certainty wanted,
			      struct rule_row *row)
{
	return flow_analyse(&instructions_arm64, place, wanted, row);
}

/* add x29, sp, #offset; or sub, since Go keeps its record below the stack pointer. */
static bool sets_frame_pointer(uint32_t word)
{
	return (word & 0xbfc003ff) == 0x910003fd;
}

/* ldp x29, x30, from the stack. */
static bool restores_frame_pointer(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8407bfd;
}

/* Whether such an instruction comes before any branch, going from `address` by `step`. */
static bool block_has(const struct place *place, uint64_t address, int step,
		      bool (*is_wanted)(uint32_t word))
{
	for (int64_t i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		uint32_t word = place_read(place, address + (uint64_t)(step * i), 4);
		if (is_wanted(word))
			return true;
		if ((word & 0x1c000000) == 0x14000000)
			return false;
	}
	return false;
}

/* Tables may describe a prologue before it is over, and an epilogue only at its end. */
static bool is_outside_frame_record(const struct place *place)
{
	return block_has(place, place->address, 4, sets_frame_pointer) ||
	       block_has(place, place->address - 4, -4, restores_frame_pointer);
}

static bool starts_by_making_frame_record(const struct place *place)
{
	for (uint64_t i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		if (sets_frame_pointer(place_read(place, place->function->address + 4 * i, 4)))
			return true;
	}
	return false;
}

static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	(void)is_probe;
	if (!rule)
		return FRAME_UNKNOWN;
	if (!place->is_return &&
	    (rule_for_register(rule, LR).kind == RULE_SAME || is_outside_frame_record(place)))
		return FRAME_IN_LINK_REGISTER;
	if (rule_for_register(rule, FP).kind != RULE_SAME)
		return FRAME_LINKED;
	/* Go's tables do not mention the frame pointer. */
	if (!place_has_known_entry(place))
		return FRAME_UNKNOWN;
	return starts_by_making_frame_record(place) ? FRAME_LINKED : FRAME_UNLINKED;
}

const struct analyser analyser_arm64 = { .follows_call = follows_call,
					 .analyse = analyse,
					 .frame_state = frame_state };
