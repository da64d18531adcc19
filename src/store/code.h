/* The stored code of sampled functions. Offsets count from a piece's start, and ascend. */
#pragma once

#include "base/buffer.h"
#include "store/table_writer.h"
#include "store/writer.h"

#define MAX_CODE_BYTES (16 << 20)
#define MAX_INLINE_DEPTH 1024

/* From here on the bytes are of this kind. */
struct code_range {
	uint32_t offset;
	enum isa isa;
};

/* A source line. Places are numbered from 1, and each comes after its caller. */
struct code_place {
	uint32_t caller;         /* the place of the inlined call, or 0 */
	uint32_t function, file; /* names, or 0 */
	uint32_t line;
};

/* From here on the code is from this place, or from none. */
struct code_line {
	uint32_t offset, place;
};

/* What an instruction refers to outside the piece. */
struct code_target {
	uint32_t offset, name;
	uint32_t distance;  /* from the start of what has that name */
	bool is_relocation; /* the address in the instruction is yet to be filled in */
};

/* In rising order of worth. */
enum code_quality { CODE_FRAGMENT, CODE_FUNCTION, CODE_WITH_SYMBOLS, CODE_WITH_LINES };

/* A function or, where no symbol gives an extent, the code that must follow a sample. */
struct code {
	uint32_t dso;
	uint64_t offset, address; /* of its start, in the terms of struct location */
	enum code_quality quality;
	bool big_endian, data_big_endian;
	struct bytes bytes; /* borrowed */
	VEC(struct code_range) ranges;
	VEC(struct code_place) places;
	VEC(struct code_line) lines;
	VEC(struct code_target) targets;
};

static inline void code_free(struct code *code)
{
	vec_free(&code->ranges);
	vec_free(&code->places);
	vec_free(&code->lines);
	vec_free(&code->targets);
}

/* An offset inside the instruction that a leaf's samples were taken at. */
static inline uint64_t sampled_offset(const struct location *location)
{
	return location->offset - location->is_return;
}

/* Whether some sample was taken there, or in something that was called from there. */
static inline bool location_is_passed(const struct location *location)
{
	return location->samples != 0 || location->appearances != 0;
}

/* Where a stored piece lies. */
struct code_entry {
	int64_t id;
	uint32_t dso;
	uint64_t offset, size;
};

/* All zeroes is closed. */
struct code_reader {
	VEC(struct code_entry) entries; /* by dso, offset and size */
	struct table_lookup pieces, names;
};

/* Call code_reader_close() even if this fails. */
struct error *code_reader_open(struct code_reader *reader, const struct database *database);
/* The id of the innermost piece that holds a location's offset, or 0. */
int64_t code_reader_find(const struct code_reader *reader, uint32_t dso, uint64_t offset);
/* How many entries come before that place, or begin there. */
size_t code_reader_count_up_to(const struct code_reader *reader, uint32_t dso, uint64_t offset);
/* Checks everything but the names. The bytes go into `arena`. Call code_free() in any case. */
struct error *code_reader_load(struct code_reader *reader, int64_t id, struct arena *arena,
			       struct code *out);
/* `id` is not 0. *out is valid until the next call. */
struct error *code_reader_name(struct code_reader *reader, uint32_t id, const char **out);
void code_reader_close(struct code_reader *reader);

/* All zeroes is closed. */
struct code_writer {
	struct table_writer *pieces;
	sqlite3 *sql;
	struct strpool names;
	struct buffer packed;
	struct code_reader old; /* what a copy's original has */
	VEC(bool) is_replaced;  /* by the place of its entry */
};

/* The database may hold code already. No other rows may be written until the writer is finished.
 * Call code_writer_close() even if this fails. */
struct error *code_writer_open(struct code_writer *writer, struct db_writer *database);
/* The id of a name, which is copied; 0 for NULL. */
uint32_t code_writer_name(struct code_writer *writer, const char *name);
/* Replaces what the database had in that place before, unless that is better. */
struct error *code_writer_add(struct code_writer *writer, const struct code *code);
struct error *code_writer_finish(struct code_writer *writer);
void code_writer_close(struct code_writer *writer);
