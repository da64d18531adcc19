#include "unwind/code/flow.h"

enum { SP = 29, RA = 31 };

#define PRESERVED 0x40ff0000 /* s0 to s8 */
#define SYSCALL 0x0000000c

static const uint8_t perf_order[] = { REGISTER_PC, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				      11,          12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				      22,          23, 24, 25, 26, 27, 28, SP, 30, RA };

static const uint8_t signal_order[] = { REGISTER_PC, 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,
					10,          11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
					21,          22, 23, 24, 25, 26, 27, 28, SP, 30, RA };

static const struct instruction_set *instructions_at(const struct place *place)
{
	return place->has_mode_bit ? &instructions_mips16 : &instructions_mips32;
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	return (place->has_mode_bit || place->address % 4 == 0) &&
	       instructions_at(place)->follows_call(place, target);
}

static enum certainty analyse(const struct place *place, enum certainty wanted, struct row *row)
{
	return flow_analyse(&architecture_mips, instructions_at(place), place, wanted, row);
}

/* A system call does not save the preserved registers, so the sample has older values. */
static uint32_t unrecorded(const struct place *place)
{
	return !place->has_mode_bit && place_read(place, place->address - 4, 4) == SYSCALL
		       ? PRESERVED
		       : 0;
}

const struct architecture architecture_mips = {
	.word_size = 4,
	.sp = SP,
	.fp = REGISTER_NONE, /* frames are not chained */
	.link = RA,
	.preserved = PRESERVED,
	.perf_order = REGISTER_LIST(perf_order),
	.has_mode_bit = true,
	/* Without and with SA_SIGINFO. The marker is the saved register zero. */
	.signal_layouts = { { 32, 8, REGISTER_LIST(signal_order), 40, UINT32_MAX, 0 },
			    { 184, 8, REGISTER_LIST(signal_order), 192, UINT32_MAX, 0 } },
	/* The end of glibc's makecontext, in each byte order: move gp, s1; beqz s0. */
	.stack_starts = { SIGNATURE("\x25\xe0\x20\x02\x07\0\0\x12"),
			  SIGNATURE("\x02\x20\xe0\x25\x12\0\0\x07") },
	.follows_call = follows_call,
	.analyse = analyse,
	.unrecorded = unrecorded,
};
