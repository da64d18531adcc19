/* What the unwinder needs to know about a processor. Each has a file of its own. */
#pragma once

#include "symbols/binary.h"
#include "unwind/rule.h"

/* In lists of registers. */
#define REGISTER_PC 0xfe
#define REGISTER_NONE 0xff

/* An address in a binary's code. */
struct place {
	struct binary *binary;
	struct region text;
	bool big_endian;
	uint64_t address; /* without the mode bit */
	bool has_mode_bit, is_return;
	const struct symbol *function; /* NULL if no symbol covers it */
};

/* How much a look at the code is trusted. */
enum certainty {
	CERTAINTY_NONE,
	CERTAINTY_LIKELY,
	CERTAINTY_PROVEN, /* more than a table, which may lag behind a prologue or epilogue */
};

/* Whether a frame-pointer chain has a function's caller, at some point in that function. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_LINKED,           /* it has: the frame pointer points at the function's own record */
	FRAME_UNLINKED,         /* it does not */
	FRAME_IN_LINK_REGISTER, /* it does not, but that register holds the caller */
};

/* Code by which an address is recognised. It begins `back` bytes before it. */
struct signature {
	const char *bytes;
	unsigned size, back;
};

#define SIGNATURE(text, ...)                                                                       \
	{                                                                                          \
		text, sizeof(text) - 1, __VA_ARGS__                                                \
	}

/* Where the kernel leaves the interrupted registers, from the trampoline's stack pointer. */
struct signal_layout {
	unsigned offset, slot_size;
	struct bytes order; /* the register in each slot */
	/* A 32-bit word by which the frame is recognised. */
	unsigned marker_offset;
	uint32_t marker_mask, marker;
};

struct architecture {
	unsigned word_size;
	uint8_t sp, fp, link;    /* fp and link may be REGISTER_NONE */
	uint8_t pc;              /* if tables can read it, as those for an x86 PLT do; else 0 */
	uint32_t preserved;      /* across calls */
	struct bytes perf_order; /* the register for each bit of perf's mask */
	bool has_mode_bit, has_exidx, signs_pointers;
	/* Every function that calls another keeps a frame record, anywhere in its frame. */
	bool requires_frame_records;
	/* A function can return without the link register, and so leave a stale one behind. */
	bool link_can_be_stale;
	/* Compilers seldom make the frame record that the kernel looks for. */
	bool has_rare_frame_records;
	unsigned simpleperf_adjustment; /* what it subtracts from the addresses in a chain */
	struct signal_layout signal_layouts[2];
	/* Return addresses that no call precedes: of signal handlers, and of the first function
	 * of a coroutine. */
	struct signature signal_returns[6], stack_starts[3];

	/* Whether a call would return here. *target is its callee, or 0 if it is indirect. */
	bool (*follows_call)(const struct place *place, uint64_t *target);
	/* Finds a rule from the code alone. It may give up on any that is less than `wanted`. */
	enum certainty (*analyse)(const struct place *place, enum certainty wanted,
				  struct row *row);
	/* The registers that the kernel did not record, if it was entered here. May be NULL. */
	uint32_t (*unrecorded)(const struct place *place);
	/* `rule` may be NULL. NULL itself if the kernel makes no chains. */
	enum frame_state (*frame_state)(const struct place *place, const struct rule *rule,
					bool is_probe);
};

extern const struct architecture architecture_x86_64, architecture_i386, architecture_arm64,
	architecture_arm, architecture_mips;

/* NULL if it is not unwound. */
const struct architecture *find_architecture(enum arch arch);

#define REGISTER_LIST(array)                                                                       \
	{                                                                                          \
		array, sizeof(array)                                                               \
	}

/* A cursor at `address` in the place's segment. It starts out failed if that is outside. */
static inline struct cursor place_cursor(const struct place *place, uint64_t address)
{
	struct cursor c = cursor_over(place->text.bytes, place->big_endian);
	cursor_skip(&c, address - place->text.address);
	return c;
}

/* 0 outside the segment. */
static inline uint32_t place_read(const struct place *place, uint64_t address, unsigned width)
{
	struct cursor c = place_cursor(place, address);
	return (uint32_t)cursor_uint(&c, width);
}

static inline bool place_has(const struct place *place, uint64_t address, const char *bytes,
			     size_t size)
{
	struct cursor c = place_cursor(place, address);
	return bytes_start_with(cursor_bytes(&c, size), bytes, size);
}

/* The cold part of a function has a symbol, but starts with the frame already made. */
static inline bool place_has_known_entry(const struct place *place)
{
	return place->function && !strstr(place->function->name, ".cold");
}
