/* Tracepoint formats: where each field lies in a sample's raw bytes. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "formats/record.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

enum field_storage {
	STORED_INLINE,
	STORED_TO_END,   /* an array of length 0 */
	STORED_DATA_LOC, /* as an offset from the start, and a length */
	STORED_REL_LOC,  /* as an offset from the field's end, and a length */
};

struct tracepoint_field {
	const char *name;
	enum field_type type;
	enum field_storage storage;
	uint32_t offset, size;
	const char *labeller; /* see formats/print_format.h; or NULL */
	uint32_t number;      /* among all fields that have a labeller */
};

struct tracepoint {
	uint64_t id;
	const char *name; /* "system:event" */
	const struct tracepoint_field *fields;
	size_t field_count;
};

/* All zeroes is empty. Tracepoints last until tracing_free(). */
struct tracing {
	struct arena arena;
	VEC(const struct tracepoint *) tracepoints;
	struct idmap by_id;
	struct idmap label_index; /* by value and field number */
	VEC(const char *) labels;
	uint32_t labellers;
	uint64_t label_work;
	uint32_t page_size;
	uint8_t long_size;
};

/* Adds the text of one `format` file. */
struct error *tracing_add_format(struct tracing *tracing, const char *system, struct bytes format);
/* Adds the formats in a capture's tracing data. */
struct error *tracing_read_data(struct tracing *tracing, struct bytes data);
/* Adds the formats in a copy of tracefs events/. */
struct error *tracing_read_directory(struct tracing *tracing, const char *directory);
void tracing_free(struct tracing *tracing);

/* The first that was added with this id, or NULL. */
const struct tracepoint *tracing_find(const struct tracing *tracing, uint64_t id);

/* Fills `values`, which has room for all the tracepoint's fields, and returns how many `raw`
 * holds. The values point into `raw`. */
size_t tracepoint_decode(struct tracing *tracing, const struct tracepoint *tracepoint,
			 struct cursor raw, struct field_value *values);
/* Sets the context and the kernel's tid, which begin the raw data of every tracepoint. */
void tracepoint_decode_common(struct cursor raw, struct sample_record *sample);
