#include "unwind/code/flow.h"

enum { FP = 29, LR = 30, SP = 31 };

#define FPSIMD_MAGIC 0x46508001
#define MAX_PROLOGUE_INSTRUCTIONS 16

static const uint8_t order[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, REGISTER_PC };

static bool follows_call(const struct place *place, uint64_t *target)
{
	return place->address % 4 == 0 && instructions_arm64.follows_call(place, target);
}

static enum certainty analyse(const struct place *place, enum certainty wanted, struct row *row)
{
	return flow_analyse(&architecture_arm64, &instructions_arm64, place, wanted, row);
}

static bool is_making_frame_record(const struct place *place)
{
	for (uint64_t i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		uint32_t word = place_read(place, place->address + 4 * i, 4);
		if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #offset */
			return true;
		if ((word & 0x1c000000) == 0x14000000) /* any branch */
			return false;
	}
	return false;
}

const struct architecture architecture_arm64 = {
	.word_size = 8,
	.sp = SP,
	.fp = FP,
	.link = LR,
	.preserved = 0x3ff80000, /* x19 to x29 */
	.perf_order = REGISTER_LIST(order),
	.signs_pointers = true,
	.requires_frame_records = true,
	.signal_layouts = { { 312, 8, REGISTER_LIST(order), 592, UINT32_MAX, FPSIMD_MAGIC } },
	.follows_call = follows_call,
	.analyse = analyse,
	.is_making_frame_record = is_making_frame_record,
};
