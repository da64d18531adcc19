/* Reads samples with their fields, from only those blocks that may have some of the wanted ones. */
#pragma once

#include "store/sample_query.h"

struct sample_reader {
	const struct database *database;
	VEC(struct field_ids) events;
	VEC(struct field_ids) wanted;   /* those of them that the query reads */
	struct field_reading *readings; /* by field */
	VEC(struct block) field_blocks; /* by field */
};

void sample_reader_init(struct sample_reader *reader, const struct database *database);
void sample_reader_free(struct sample_reader *reader);

/* In the order of their ids. */
struct error *sample_reader_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context);
