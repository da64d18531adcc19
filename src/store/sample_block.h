/*
 * Samples with their fields, packed. The rows of `sample` and `field_values_E` hold the same for
 * SQL's sake, but SQLite takes ten times as long to read those. A sample is these LEB128 numbers:
 *
 *	changes, [event], [thread], [cpu], [count], [weight], time step, stack, [number of fields]
 *
 * `changes` has a bit for each of those in brackets. The first five are otherwise as in the sample
 * before, and there are otherwise no fields. Fields are in the order of their ids, and each is:
 *
 *	0			the number that this field had last
 *	1			absent
 *	2, step			a number
 *	3, size, bytes, NUL	text
 *	4, size, bytes, NUL	bytes
 *
 * In a FIELD_CODE, the last three are followed by a location. Steps are from the
 * last value, and each block starts from zeroes. packing.h explains steps, counts and weights.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "store/cell.h"

struct sample_row {
	uint32_t event, thread, stack;
	int32_t cpu;
	int64_t time;
	double count, weight;
};

/* Text input may give a field of any type as text, so go by `kind`. */
struct field_reading {
	enum { READING_ABSENT, READING_NUMBER, READING_TEXT, READING_BYTES } kind;
	int64_t number;    /* a 64-bit pattern, unless the field is FIELD_SIGNED */
	struct bytes data; /* text ends in a NUL */
	uint32_t location; /* of a FIELD_CODE; else 0 */
};

struct last_number {
	int64_t number;
	uint32_t location;
	uint32_t block; /* in which it was seen */
};

/* What the next sample is told apart from. All zeroes is ready for a first block. */
struct sample_context {
	struct sample_row last;
	VEC(struct last_number) numbers; /* by field */
	uint32_t block;
};

void sample_context_next_block(struct sample_context *context);

struct sample_packer {
	struct sample_context context;
	struct buffer block, fields;
	size_t field_count;
};

/* A sample's fields are given first. `location` is NULL unless the field is a FIELD_CODE. */
void sample_pack_field(struct sample_packer *packer, uint32_t field, const struct cell *value,
		       const struct cell *location);
void sample_pack(struct sample_packer *packer, const struct sample_row *sample);
void sample_packer_free(struct sample_packer *packer);

/* Reads the next sample into context->last, and returns how many fields follow it. Its numbers are
 * the caller's to check, and so is the cursor. */
uint64_t sample_unpack(struct cursor *block, struct sample_context *context);
/* Text and bytes are borrowed from the block. */
void sample_unpack_field(struct cursor *block, struct sample_context *context, uint32_t field,
			 bool is_code, struct field_reading *out);
