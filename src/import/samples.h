/* The store stage hands samples and their fields to the database's writer, and keeps the runs'
 * and events' totals. */
#pragma once

#include "import/batch.h"
#include "import/events.h"
#include "store/field_writer.h"

struct samples;

struct samples *samples_new(struct catalog *catalog, struct events *events,
			    struct db_writer *writer, struct field_writer *fields);
void samples_free(struct samples *samples);

void samples_begin_run(struct samples *samples);
void samples_begin_capture(struct samples *samples);
/* Stores an entry's event, sample or note. */
struct error *samples_accept(struct samples *samples, struct batch_entry *entry);

/* For a sample that a tracker has worked out. */
struct error *samples_add_row(struct samples *samples, const struct capture_event *event,
			      const struct sample_row *row);
