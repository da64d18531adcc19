/* Stores the fields of tracepoints as a sequence of values each, and makes their views. */
#pragma once

#include "store/writer.h"

struct field_writer;

/* It starts with the fields that the catalog has, in their order. */
struct field_writer *field_writer_new(struct db_writer *writer, struct catalog *catalog);
void field_writer_free(struct field_writer *fields);
DEFINE_GUARD(struct field_writer, field_writer_free)

/* Makes sure that the event has a view, even if it never gets a field or a sample. */
void field_writer_add_event(struct field_writer *fields, uint32_t event);

/* For fields that the capture declared, which keep to their type. Text may give a field as a number
 * once and as a word the next time, so other columns have no type in SQL. */
void field_writer_fix_types(struct field_writer *fields, uint32_t event);

/* Finds the event's field of this name, or adds it. Fields usually come in the same order each
 * time, so `position` is tried first. *index counts within the event. */
struct error *field_writer_find(struct field_writer *fields, uint32_t event, const char *name,
				enum field_type type, size_t position, size_t *index);

/* Copies the fields of the next sample to be written, each at its index. Those from `count` on are
 * absent. */
struct error *field_writer_add_row(struct field_writer *fields, uint32_t event,
				   const struct field_row *values, size_t count);

/* The same, a field at a time. `location` is for FIELD_CODE, else 0. The value's text is borrowed
 * until the row is written. */
void field_writer_set(struct field_writer *fields, size_t index, struct cell value,
		      uint32_t location);
struct error *field_writer_write_row(struct field_writer *fields, uint32_t event);

/* Creates the views, and notes their names in the catalog. */
struct error *field_writer_finish(struct field_writer *fields);
