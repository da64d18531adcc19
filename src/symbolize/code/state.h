/* What the files behind code_import() share. They take one binary at a time. */
#pragma once

#include "isa/instruction.h"
#include "store/code.h"
#include "symbolize/code/source.h"
#include "symbols/binary.h"

/* Where one of the dsos that share the binary has a piece. */
struct code_use {
	uint32_t dso, piece;
	uint64_t offset;
};

/* The pieces, each once, without their dso and offset. */
struct codes {
	struct code *items;
	size_t count, capacity;
	struct arena bytes;
	VEC(struct code_use) uses;
};

/* A sampled instruction. */
struct code_sample {
	uint32_t dso;
	struct binary *binary;
	uint32_t rank; /* of the binary, in the order of the dsos */
	uint64_t offset, address;
	bool is_return; /* then these are not where the instruction starts */
	bool had_mode_bit;
	struct symbol extent; /* by the unwind entries, if it has no symbol; or all zeroes */
};

/* Finds the pieces of code around one binary's samples, with their bytes and ranges. The samples
 * ascend by dso and then by offset. */
void code_find_extents(const struct code_sample *samples, size_t count, struct codes *out);
void code_split(const struct code *code, struct instructions *out);

/* Gives names their ids. Binaries give the same string many times, at one address. */
struct code_names {
	struct code_writer *writer;
	struct idmap by_address;
};

static inline void code_names_free(struct code_names *names)
{
	idmap_free(&names->by_address);
}

static inline uint32_t code_name_id(struct code_names *names, const char *name)
{
	if (!name)
		return 0;
	uint32_t *id = idmap_at(&names->by_address, (uintptr_t)name, 0);
	if (!*id)
		*id = code_writer_name(names->writer, name);
	return *id;
}

void code_find_targets(struct binary *binary, unsigned jobs, struct code_names *names,
		       struct codes *codes);
void code_find_lines(struct binary *binary, unsigned jobs, struct code_names *names,
		     struct codes *codes);

/* Stores the sampled code of a dso that is a jitdump. */
struct error *code_store_dump(struct symbolizer *symbolizer, uint32_t dso,
			      struct code_writer *writer, struct source_keeper *keeper);
