#include "unwind/analyser.h"

enum { RA = 1, FP = 8 };

static bool follows_call(const struct place *place, uint64_t *target)
{
	uint64_t call = place->address - 4;
	uint32_t word = place_read(place, call, 4), before = place_read(place, call - 4, 4);
	if (place->address % 2)
		return false;
	if ((word & 0xfff) == 0x0ef) { /* jal ra */
		uint32_t offset = (word >> 11 & 0x100000) | (word & 0xff000) | (word >> 9 & 0x800) |
				  (word >> 20 & 0x7fe);
		*target = call + (uint64_t)sign_extend(offset, 21);
		return true;
	}
	if ((word & 0x7fff) == 0x00e7) { /* jalr ra, which is direct after an auipc */
		if ((before & 0xfff) == ((word >> 15 & 31) << 7 | 0x17))
			*target = call - 4 +
				  (uint64_t)(sign_extend(before & 0xfffff000, 32) +
					     sign_extend(word >> 20, 12));
		return true;
	}
	return (word >> 16 & 0xf07f) == 0x9002 && word >> 16 != 0x9002; /* c.jalr */
}

static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	(void)is_probe;
	if (!rule)
		return FRAME_UNKNOWN;
	if (!place->is_return && rule_for_register(rule, RA).kind == RULE_SAME)
		return FRAME_IN_LINK_REGISTER;
	return rule->cfa.base == FP ? FRAME_LINKED : FRAME_UNLINKED;
}

const struct analyser analyser_riscv = { .follows_call = follows_call, .frame_state = frame_state };
