#include "unwind/code/x86.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

#define USER_CODE_SEGMENT 0x33

static const uint8_t perf_order[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC,
				      /* The flags and six segment registers. */
				      REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, REGISTER_NONE,
				      REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, R8, R9, R10, R11,
				      R12, R13, R14, R15 };

static const uint8_t signal_order[] = { R8,  R9,  R10, R11, R12, R13, R14, R15,        RDI,
					RSI, RBP, RBX, RDX, RAX, RCX, RSP, REGISTER_PC };

static enum certainty analyse(const struct place *place, enum certainty wanted, struct row *row)
{
	return wanted == CERTAINTY_PROVEN ? CERTAINTY_NONE
					  : x86_analyse(&architecture_x86_64, place, row);
}

static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	return x86_frame_state(&architecture_x86_64, place, rule, is_probe);
}

const struct architecture architecture_x86_64 = {
	.word_size = 8,
	.sp = RSP,
	.fp = RBP,
	.link = REGISTER_NONE,
	.pc = RIP,
	.preserved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
		     REGISTER_BIT(R14) | REGISTER_BIT(R15),
	.perf_order = REGISTER_LIST(perf_order),
	.signal_layouts = { { 40, 8, REGISTER_LIST(signal_order), 184, 0xffff,
			      USER_CODE_SEGMENT } },
	.simpleperf_adjustment = 1,
	/* rt_sigreturn, with its number put in rax or eax. */
	.signal_returns = { SIGNATURE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
			    SIGNATURE("\xb8\x0f\0\0\0\x0f\x05") },
	/* glibc's __start_context, without and with endbr64, and Go's goexit. */
	.stack_starts = { SIGNATURE("\x48\x89\xdc\x48\x8b\x3c\x24"),
			  SIGNATURE("\xf3\x0f\x1e\xfa\x48\x89\xdc"),
			  SIGNATURE("\xcc\x90\xe8", .back = 2) },
	.frame_state = frame_state,
	.follows_call = x86_follows_call,
	.analyse = analyse,
};
