/* A sample and its fields, as they are stored. */
#pragma once

#include "base/scheduling.h"
#include "store/cell.h"

struct sample_row {
	uint32_t event, thread, stack;
	int32_t cpu;
	int64_t time;
	double count, weight;
	/* Counts the samples of its event that have fields, from 1; else 0. The writer sets it. */
	int64_t field_row;
	enum cpu_context context;
};

struct field_row {
	struct cell value;
	uint32_t location; /* of a FIELD_CODE; else 0 */
};

/* Text input may give a field of any type as text, so go by `kind`. */
struct field_reading {
	enum { READING_ABSENT, READING_NUMBER, READING_TEXT, READING_BYTES } kind;
	int64_t number;    /* a 64-bit pattern, unless the field is FIELD_SIGNED */
	struct bytes data; /* text ends in a NUL */
	uint32_t location; /* of a FIELD_CODE; else 0 */
};

static inline struct cell field_reading_cell(const struct field_reading *reading)
{
	if (reading->kind == READING_ABSENT)
		return (struct cell){ 0 };
	if (reading->kind == READING_NUMBER)
		return integer_cell(reading->number);
	return (struct cell){ .type = reading->kind == READING_TEXT ? CELL_TEXT : CELL_BLOB,
			      .size = (uint32_t)reading->data.size,
			      .data = reading->data.data };
}

struct stored_sample {
	int64_t id;
	const struct sample_row *row;
	const struct field_reading
		*fields; /* by the catalog's ids; its event's wanted ones are set */
};

/* The sample is valid for the call. */
typedef struct error *(*stored_sample_handler)(void *context, const struct stored_sample *sample);
