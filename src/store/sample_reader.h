/* Reads one run's samples from their blocks, and checks every number. */
#pragma once

#include "store/database.h"
#include "store/sample_block.h"

struct stored_sample {
	int64_t id;
	const struct sample_row *row;
	const struct field_reading *fields; /* by the catalog's ids; only its event's are set */
};

/* The sample is valid for the call. */
typedef struct error *(*stored_sample_handler)(void *context, const struct stored_sample *sample);

struct event_field {
	uint32_t id;
	bool is_code;
};

struct event_fields {
	struct event_field *items;
	size_t count, capacity;
};

struct sample_reader {
	const struct database *database;
	VEC(struct event_fields) events;
	VEC(struct field_reading) readings;
	struct sample_context context;
};

void sample_reader_init(struct sample_reader *reader, const struct database *database);
void sample_reader_free(struct sample_reader *reader);

/* In the order of their ids. */
struct error *sample_reader_read(struct sample_reader *reader, const struct run *run,
				 stored_sample_handler handle, void *context);
