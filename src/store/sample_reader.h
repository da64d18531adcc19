/* Reads samples with their fields, from only those blocks that may have some of the wanted ones. */
#pragma once

#include "store/block_reader.h"
#include "store/database.h"
#include "store/sample.h"

struct sample_query {
	const struct run *run;
	int64_t first_time, last_time; /* both count, and NO_TIME is a time like any other */
	const bool *events;            /* by id: those to visit; NULL for all */
	const bool *fields;            /* by id: those to read; NULL for none */
};

static inline struct sample_query sample_query_of_run(const struct run *run)
{
	return (struct sample_query){ .run = run, .first_time = INT64_MIN, .last_time = INT64_MAX };
}

struct field_ids {
	uint32_t *items;
	size_t count, capacity;
};

struct sample_reader {
	const struct database *database;
	VEC(struct field_ids) events;
	VEC(struct field_reading) readings;
	struct block_reader samples, fields;
	struct block block;
	VEC(struct block) field_blocks; /* by field */
};

void sample_reader_init(struct sample_reader *reader, const struct database *database);
void sample_reader_free(struct sample_reader *reader);

/* In the order of their ids. */
struct error *sample_reader_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context);

/* Loads into `block` the values of a field that include a sample's, and points at that. `fields`
 * reads field_table. */
struct error *sample_field_load(struct block_reader *fields, uint32_t field, int64_t field_row,
				struct block *block, const struct field_row **out);
