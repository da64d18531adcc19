/* The little that x86_64 and i386 need from their code: compilers give both full tables. */
#include "unwind/analyser.h"

#define CALL_DIRECT 0xe8
#define GROUP_5 0xff /* holds the indirect call and jump */
#define LONGEST_INDIRECT_CALL 7
#define PUSH_FRAME_POINTER 0x55
#define RETURN 0xc3

/* How far into a function to look for the setting of its frame pointer. */
#define MAX_PROLOGUE_BYTES 128
#define MAX_SEARCH_BYTES 4096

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

static bool follows_call(const struct place *place, uint64_t *target)
{
	uint64_t address = place->address;
	if (place_read(place, address - 5, 1) == CALL_DIRECT) {
		uint64_t callee =
			address + (uint64_t)sign_extend(place_read(place, address - 4, 4), 32);
		if (!place_cursor(place, callee).failed ||
		    binary_has_code_at(place->binary, callee)) {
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

/* Knows PLT stubs, and the ends of a function that keeps a frame pointer. */
static enum certainty analyse(const struct place *place, enum certainty wanted,
			      struct rule_row *row)
{
	if (place->is_return || wanted == CERTAINTY_PROVEN)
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
	int word_size = (int)place->arch->word_size;
	*row = (struct rule_row){ .cfa = rule_value(place->arch->sp, (words + 1) * word_size),
				  .return_register = place->arch->pc };
	row->registers[place->arch->pc] = rule_memory(BASE_CFA, -word_size);
	return CERTAINTY_LIKELY;
}

/* mov or lea, from the stack pointer to the frame pointer. A REX prefix makes no difference. */
static bool sets_frame_pointer(const struct place *place, uint64_t address)
{
	uint32_t code = place_read(place, address, 2);
	return code == 0xe589 || code == 0xec8b ||
	       ((code & 0x3fff) == 0x2c8d && place_read(place, address + 2, 1) == 0x24);
}

static bool sets_frame_pointer_within(const struct place *place, uint64_t bytes)
{
	for (uint64_t offset = 0; offset < bytes; offset++) {
		if (sets_frame_pointer(place, place->function->address + offset))
			return true;
	}
	return false;
}

/* add to rsp, and ret. The frame pointer is the caller's again by then. */
static bool is_at_last_add(const struct place *place)
{
	uint64_t at = place->address;
	return (place_has(place, at, "\x48\x83\xc4", 3) &&
		place_read(place, at + 4, 1) == RETURN) ||
	       (place_has(place, at, "\x48\x81\xc4", 3) && place_read(place, at + 7, 1) == RETURN);
}

/* Go's tables, and some that are written by hand, count from the stack pointer throughout. */
static bool has_undescribed_record(const struct place *place, struct register_rule saved)
{
	uint64_t start = place->function->address;
	if (saved.kind == RULE_SAME)
		return !is_at_last_add(place) &&
		       sets_frame_pointer_within(place,
						 MIN(place->address - start, MAX_PROLOGUE_BYTES));
	uint64_t move = start + (place->arch->word_size == 8 ? 2 : 1);
	return place_read(place, start, 1) == PUSH_FRAME_POINTER && place->address > move &&
	       sets_frame_pointer(place, move);
}

/* At these, the kernel takes a uprobe's caller from the top of the stack. */
static bool looks_like_entry(const struct place *place)
{
	return place_read(place, place->address, 1) == PUSH_FRAME_POINTER ||
	       place_has(place, place->address, "\xf3\x0f\x1e\xfa", 4);
}

static enum frame_state frame_state(const struct place *place, const struct rule *rule,
				    bool is_probe)
{
	if (is_probe && looks_like_entry(place))
		return FRAME_LINKED;
	if (!rule)
		return place_has_known_entry(place) && place->function->size <= MAX_SEARCH_BYTES &&
				       !sets_frame_pointer_within(place, place->function->size)
			       ? FRAME_UNLINKED
			       : FRAME_UNKNOWN;
	int word = (int)place->arch->word_size;
	struct register_rule saved = rule_for_register(rule, place->arch->fp);
	/* A function that aligns its stack copies the return address next to its record. */
	if (saved.kind == RULE_MEMORY_EXPRESSION)
		return FRAME_LINKED;
	if (rule->cfa.kind == RULE_VALUE && rule->cfa.base == place->arch->fp)
		return rule->cfa.offset == 2 * word ? FRAME_LINKED : FRAME_UNLINKED;
	if (rule->cfa.kind != RULE_VALUE || rule->cfa.offset <= word || !place->function)
		return FRAME_UNLINKED;
	if (place_cursor(place, place->function->address).failed)
		return FRAME_UNKNOWN;
	return has_undescribed_record(place, saved) ? FRAME_LINKED : FRAME_UNLINKED;
}

const struct analyser analyser_x86 = { .follows_call = follows_call,
				       .analyse = analyse,
				       .frame_state = frame_state };
