/* An address in a binary's code, from which the instructions around it can be read. */
#pragma once

#include "arch/arch.h"
#include "symbols/binary.h"

struct place {
	const struct arch *arch;
	struct binary *binary;
	struct region text;
	bool big_endian;
	uint64_t address; /* without the mode bit */
	bool has_mode_bit, is_return;
	const struct symbol *function; /* NULL if no symbol covers it */
};

/* `address` includes the mode bit. The text is left for the caller to set. */
struct place place_without_text(const struct arch *arch, struct binary *binary, uint64_t address,
				bool is_return);
/* With the whole segment as its text. False if the binary has no code there. */
bool place_at(const struct arch *arch, struct binary *binary, uint64_t address, bool is_return,
	      struct place *out);

/* A cursor at `address` in the place's text. It starts out failed if that is outside. */
static inline struct cursor place_cursor(const struct place *place, uint64_t address)
{
	struct cursor c = cursor_over(place->text.bytes, place->big_endian);
	cursor_skip(&c, address - place->text.address);
	return c;
}

/* 0 outside the text. */
static inline uint32_t place_read(const struct place *place, uint64_t address, unsigned width)
{
	struct cursor c = place_cursor(place, address);
	return (uint32_t)cursor_uint(&c, width);
}

bool place_has(const struct place *place, uint64_t address, const char *bytes, size_t size);
/* Whether its function has a symbol, in the text, at which it is entered without a frame. */
bool place_has_known_entry(const struct place *place);
