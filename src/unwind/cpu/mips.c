#include "unwind/code/flow.h"

#define SYSCALL 0x0000000c

static const struct instruction_set *instructions_at(const struct place *place)
{
	return place->has_mode_bit ? &instructions_mips16 : &instructions_mips32;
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

/* A system call does not save the preserved registers, so the sample has older values. */
static uint32_t unrecorded(const struct place *place)
{
	return !place->has_mode_bit && place_read(place, place->address - 4, 4) == SYSCALL
		       ? place->arch->preserved
		       : 0;
}

const struct analyser analyser_mips = { .follows_call = follows_call,
					.analyse = analyse,
					.unrecorded = unrecorded };
