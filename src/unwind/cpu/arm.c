#include "unwind/code/flow.h"

enum { FP = 11, LR = 14 };

#define SET_FRAME_POINTER 0xe24cb004 /* sub fp, ip, #4 */
#define WORDS_TO_SAMPLE 16

/* Most ARM instructions carry the condition "always" in their top bits. Few Thumb ones do. */
static bool looks_like_arm(const struct place *place)
{
	unsigned before = 0, after = 0;
	for (uint64_t i = 0; i < WORDS_TO_SAMPLE; i++) {
		before += place_read(place, place->address - 4 * i, 4) >> 28 == 0xe;
		after += place_read(place, place->address + 4 * i, 4) >> 28 == 0xe;
	}
	return MAX(before, after) > WORDS_TO_SAMPLE / 2;
}

/* A return address has a mode bit, but samples do not record the leaf's mode. */
static const struct instruction_set *instructions_at(const struct place *place)
{
	if (place->has_mode_bit || place->address % 4)
		return &instructions_thumb;
	if (place->is_return)
		return &instructions_arm;
	uint64_t until;
	enum isa isa = binary_isa_at(place->binary, place->address, &until);
	if (isa == ISA_ARM || (isa != ISA_THUMB && looks_like_arm(place)))
		return &instructions_arm;
	return &instructions_thumb;
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	return (place->has_mode_bit || place->address % 4 == 0) &&
	       instructions_at(place)->follows_call(place, target);
}

static enum certainty analyse(const struct place *place, enum certainty wanted,
			      struct rule_row *row)
{
	return flow_analyse(instructions_at(place), place, wanted, row);
}

/* The kernel follows only the records of -mapcs-frame, which hold fp, sp, lr and pc. */
static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	(void)is_probe;
	if (!rule)
		return instructions_at(place) == &instructions_thumb ? FRAME_UNLINKED
								     : FRAME_UNKNOWN;
	struct register_rule fp = rule_for_register(rule, FP), link = rule_for_register(rule, LR);
	return fp.kind == RULE_MEMORY && link.kind == RULE_MEMORY && fp.base == link.base &&
			       (int64_t)link.offset - fp.offset == 8 &&
			       place_read(place, place->address, 4) != SET_FRAME_POINTER
		       ? FRAME_LINKED
		       : FRAME_UNLINKED;
}

const struct analyser analyser_arm = { .follows_call = follows_call,
				       .analyse = analyse,
				       .frame_state = frame_state };
