/* Unpacks the blocks of samples that a query wants, and those of their fields, ahead of their use.
 */
#pragma once

#include "base/pipeline.h"
#include "store/sample_query.h"

/* Waking a thread costs about as much as unpacking a block, so it gets several at once. */
#define BLOCKS_PER_LOAD 8
#define LOADS_AHEAD 4

struct sample_load {
	struct block samples[BLOCKS_PER_LOAD];
	size_t count;
	/* Those that differ from their field's last, in the order of the samples and their fields.
	 * A user may swap each for a block that it is done with. More are kept for their memory. */
	VEC(struct block) fields;
	size_t field_count;
};

/* How far the fields of one event have been loaded. */
struct field_progress {
	int64_t first_row, row_count; /* of the last blocks */
	int64_t sample_block,
		entry_row; /* the last block of samples, and its first row of fields */
};

struct sample_blocks {
	const struct database *database;
	const struct sample_query *query;
	const struct field_ids *fields; /* by event */
	VEC(const struct block_entry *) entries;
	struct pipeline *pipeline;
	size_t submitted, taken;
	struct sample_load loads[LOADS_AHEAD];

	/* These belong to the pipeline's step. */
	struct block_reader sample_reader, field_reader;
	struct field_progress *progress; /* by event */
};

/* `fields` lists the wanted ones of each event. Call sample_blocks_close() even if this fails. */
struct error *sample_blocks_open(struct sample_blocks *blocks, const struct database *database,
				 const struct sample_query *query, const struct field_ids *fields);
void sample_blocks_close(struct sample_blocks *blocks);

/* *out is NULL at the end, and else valid until the next call. */
struct error *sample_blocks_next(struct sample_blocks *blocks, struct sample_load **out);
