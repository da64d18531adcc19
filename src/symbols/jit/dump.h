/* jit-PID.dump: each piece of code that a runtime generated, with its time, bytes and lines. */
#pragma once

#include "base/error.h"
#include "base/strpool.h"
#include "base/text.h"
#include "symbols/dwarf/source_lines.h"

/* From `time` on, the code that the dump has at `offset` lies at `address`. */
struct jit_placement {
	int64_t time;
	uint64_t address, size, offset;
};

struct jit_code {
	uint64_t offset; /* in the dump, which tells apart the pieces that shared an address */
	uint64_t address;
	struct bytes bytes;
	const char *name;
	struct bytes lines; /* for jit_dump_lines(); may be empty */
};

/* It borrows the file's bytes. */
struct jit_dump {
	bool big_endian;
	bool is_from_v8;
	bool counts_cycles;         /* its times are the CPU's counter, not CLOCK_MONOTONIC */
	uint32_t machine;           /* as in ELF */
	int64_t start_time;         /* the earliest that is on the clock of the records */
	int64_t created_at;         /* Unix nanoseconds; 0 if it does not say */
	uint64_t stamp;             /* stays as the file grows, and differs from another run's */
	VEC(struct jit_code) codes; /* by offset */
	VEC(struct jit_placement) placements; /* by time */
	uint64_t skipped;                     /* records that are damaged or cut off */
	struct strpool files;
};

/* From here on, a piece is from this line. */
struct jit_line {
	uint64_t offset; /* from the start of the piece */
	struct source_frame frame;
};

struct jit_lines {
	struct jit_line *items;
	size_t count, capacity;
};

static inline bool jit_is_dump_path(const char *path)
{
	return text_starts_with(path_base_name(path), "jit-") && text_ends_with(path, ".dump");
}

/* Fails only for a bad header. Call jit_dump_free() in any case. */
struct error *jit_dump_read(struct bytes file, struct jit_dump *out);
void jit_dump_free(struct jit_dump *dump);

/* The piece that has the dump's byte at `offset`, or NULL. */
const struct jit_code *jit_dump_code_at(const struct jit_dump *dump, uint64_t offset);
/* Replaces *out. Its offsets ascend, and equal names of files have equal addresses. */
void jit_dump_lines(struct jit_dump *dump, const struct jit_code *code, struct jit_lines *out);
