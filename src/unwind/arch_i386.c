#include "unwind/code/x86.h"

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

/* The code segment is 0x73, or 0x23 on a 64-bit kernel. */
#define SEGMENT_MASK 0xffaf
#define USER_CODE_SEGMENT 0x23

static const uint8_t perf_order[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REGISTER_PC };

static const uint8_t signal_order[] = { EDI, ESI, EBP,           ESP,           EBX,        EDX,
					ECX, EAX, REGISTER_NONE, REGISTER_NONE, REGISTER_PC };

static enum certainty analyse(const struct place *place, enum certainty wanted, struct row *row)
{
	return wanted == CERTAINTY_PROVEN ? CERTAINTY_NONE
					  : x86_analyse(&architecture_i386, place, row);
}

static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	return x86_frame_state(&architecture_i386, place, rule, is_probe);
}

const struct architecture architecture_i386 = {
	.word_size = 4,
	.sp = ESP,
	.fp = EBP,
	.link = REGISTER_NONE,
	.pc = EIP,
	.preserved = REGISTER_BIT(EBX) | REGISTER_BIT(EBP) | REGISTER_BIT(ESI) | REGISTER_BIT(EDI),
	.perf_order = REGISTER_LIST(perf_order),
	/* Without and with SA_SIGINFO. */
	.signal_layouts = { { 20, 4, REGISTER_LIST(signal_order), 64, SEGMENT_MASK,
			      USER_CODE_SEGMENT },
			    { 176, 4, REGISTER_LIST(signal_order), 220, SEGMENT_MASK,
			      USER_CODE_SEGMENT } },
	.simpleperf_adjustment = 1,
	/* sigreturn and rt_sigreturn. */
	.signal_returns = { SIGNATURE("\x58\xb8\x77\0\0\0\xcd\x80"),
			    SIGNATURE("\xb8\xad\0\0\0\xcd\x80") },
	/* The end of glibc's makecontext, and Go's goexit. */
	.stack_starts = { SIGNATURE("\x8d\x24\x9c"), SIGNATURE("\xcc\x90\xe8", .back = 2) },
	.frame_state = frame_state,
	.follows_call = x86_follows_call,
	.analyse = analyse,
};
