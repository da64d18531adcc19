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
	.follows_call = x86_follows_call,
	.analyse = analyse,
};
