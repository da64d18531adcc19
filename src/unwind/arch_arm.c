#include "unwind/code/flow.h"

enum { FP = 11, SP = 13, LR = 14 };

#define MODE_MASK 0x1f
#define USER_MODE 0x10
#define SET_FRAME_POINTER 0xe24cb004 /* sub fp, ip, #4 */
#define WORDS_TO_SAMPLE 16

static const uint8_t signal_order[] = { 0, 1, 2,  3,  4,  5,  6,  7,
					8, 9, 10, 11, 12, SP, LR, REGISTER_PC };

/* An arm64 kernel has the same first fifteen, but keeps the pc in bit 32. */
#define UNUSED_4 REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, REGISTER_NONE
static const uint8_t perf_order[] = {
	0,  1,  2,  3,  4,           5,        6,        7,        8,        9,          10,
	11, 12, SP, LR, REGISTER_PC, UNUSED_4, UNUSED_4, UNUSED_4, UNUSED_4, REGISTER_PC
};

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

static enum certainty analyse(const struct place *place, enum certainty wanted, struct row *row)
{
	return flow_analyse(&architecture_arm, instructions_at(place), place, wanted, row);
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

const struct architecture architecture_arm = {
	.word_size = 4,
	.sp = SP,
	.fp = REGISTER_NONE, /* compilers and modes disagree on the frame record */
	.link = LR,
	.preserved = 0x0ff0, /* r4 to r11 */
	.perf_order = REGISTER_LIST(perf_order),
	.has_mode_bit = true,
	.has_exidx = true,
	.link_can_be_stale = true,
	/* Without and with SA_SIGINFO. */
	.signal_layouts = { { 32, 4, REGISTER_LIST(signal_order), 96, MODE_MASK, USER_MODE },
			    { 160, 4, REGISTER_LIST(signal_order), 224, MODE_MASK, USER_MODE } },
	.has_rare_frame_records = true,
	.simpleperf_adjustment = 2,
	/* sigreturn and rt_sigreturn, in ARM, Thumb-2 and Thumb. */
	.signal_returns = { SIGNATURE("\x77\x70\xa0\xe3\0\0\0\xef"),
			    SIGNATURE("\xad\x70\xa0\xe3\0\0\0\xef"),
			    SIGNATURE("\x4f\xf0\x77\x07\0\xdf"),
			    SIGNATURE("\x4f\xf0\xad\x07\0\xdf"), SIGNATURE("\x77\x27\0\xdf"),
			    SIGNATURE("\xad\x27\0\xdf") },
	.stack_starts = { SIGNATURE("\x04\0\xb0\xe1") }, /* glibc's __startcontext */
	.frame_state = frame_state,
	.follows_call = follows_call,
	.analyse = analyse,
};
