#include "unwind/code/x86.h"

#define CALL_DIRECT 0xe8
#define GROUP_5 0xff /* holds the indirect call and jump */
#define LONGEST_INDIRECT_CALL 7

/* From the opcode on. `operands` has the ModRM byte and, above it, the one that follows. */
static unsigned indirect_length(uint32_t operands)
{
	unsigned mode = operands >> 6 & 3, base = operands & 7, length = 2;
	if (mode == 3)
		return length;
	if (base == 4) {
		length++;
		base = operands >> 8 & 7;
	}
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

bool x86_follows_call(const struct place *place, uint64_t *target)
{
	uint64_t address = place->address;
	if (place_read(place, address - 5, 1) == CALL_DIRECT) {
		uint64_t callee =
			address + (uint64_t)sign_extend(place_read(place, address - 4, 4), 32);
		if (!place_cursor(place, callee).failed) {
			*target = callee;
			return true;
		}
	}
	*target = 0;
	for (unsigned length = 2; length <= LONGEST_INDIRECT_CALL; length++) {
		uint32_t operands = place_read(place, address - length + 1, 2);
		if (place_read(place, address - length, 1) == GROUP_5 && (operands >> 3 & 7) == 2 &&
		    indirect_length(operands) == length)
			return true;
	}
	return false;
}

/* How many words lie on the return address when one of these instructions is next. */
static const struct landmark {
	const char *bytes;
	unsigned words;
} landmarks[] = {
	{ "\xc3", 0 },             /* ret */
	{ "\xf3\x0f\x1e", 0 },     /* endbr */
	{ "\xff\x25", 0 },         /* a PLT stub's jump */
	{ "\xf2\xff\x25", 0 },     /* the same with a bnd prefix */
	{ "\xff\xa3", 0 },         /* the same through ebx */
	{ "\x55\x48\x89\xe5", 0 }, /* push rbp; mov rbp, rsp */
	{ "\x55\x89\xe5", 0 },
	{ "\x48\x89\xe5", 1 },
	{ "\x89\xe5", 1 },
};

enum certainty x86_analyse(const struct architecture *architecture, const struct place *place,
			   struct row *row)
{
	if (place->is_return)
		return CERTAINTY_NONE;
	struct cursor c = place_cursor(place, place->address);
	struct bytes code = cursor_bytes(&c, cursor_left(&c));
	int words = place->function && place->function->address == place->address ? 0 : -1;
	for (size_t i = 0; i < COUNT_OF(landmarks) && words < 0; i++) {
		if (bytes_start_with(code, landmarks[i].bytes, strlen(landmarks[i].bytes)))
			words = (int)landmarks[i].words;
	}
	if (words < 0)
		return CERTAINTY_NONE;
	int word_size = (int)architecture->word_size;
	*row = (struct row){ .cfa = location_value(architecture->sp, (words + 1) * word_size),
			     .return_register = architecture->pc };
	row->registers[architecture->pc] = location_memory(BASE_CFA, -word_size);
	return CERTAINTY_LIKELY;
}
