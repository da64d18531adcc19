/* Writes a database. Nothing at its path changes until db_writer_commit() succeeds. */
#pragma once

#include "base/draft.h"
#include "store/block_writer.h"
#include "store/database.h"
#include "store/location_totals.h"
#include "store/span.h"
#include "store/thread_interval.h"

struct db_writer {
	const char *name; /* for errors */
	char *failure;    /* the last error's message */
	bool is_temporary;
	struct draft draft;
	sqlite3 *sql;
	const struct database *original; /* of a copy */
	struct block_queue *queue;
	struct block_writer stacks, samples, points, intervals, spans;
	uint32_t last_life; /* of the last interval */
	int64_t sample_count;
	int64_t next_field_row; /* of the next sample */
	struct stored_stacks written_stacks;
	struct location_totals at_locations; /* from db_write_totals() */
	bool has_places;

	/* These belong to the queue's thread, until that is drained. */
	struct totals totals;
	size_t samples_since_writeback;
};

/* A NULL path makes a temporary database, for db_writer_open_temporary(). `path` must outlive
 * the writer. Call db_writer_close() even if these fail. */
struct error *db_writer_create(struct db_writer *writer, const char *path, unsigned jobs);
/* Starts from a copy of `original`, which must outlive the writer. db_upgrade() must follow. */
struct error *db_writer_copy(struct db_writer *writer, const char *path,
			     const struct database *original);
void db_writer_close(struct db_writer *writer);

/* Adds a child of *stack, and moves there. Stacks and samples get their ids in order, from 1. */
struct error *db_write_stack(struct db_writer *writer, uint32_t *stack, uint32_t location);
struct error *db_write_sample(struct db_writer *writer, const struct sample_row *sample);
/* A thread's come in order. The more of them come together, the better they pack. */
struct error *db_write_interval(struct db_writer *writer, const struct thread_interval *interval);
struct error *db_write_span(struct db_writer *writer, const struct span *span);
/* Follows the last run. See location_totals_write() for what it reads of the catalog. */
struct error *db_write_totals(struct db_writer *writer, const struct catalog *catalog);

/* Writes the locations and their frames, which must be final, and what follows from them. Of the
 * catalog it reads only those and the events. If it is not called, the commit does this. */
struct error *db_write_places(struct db_writer *writer, const struct catalog *catalog);

/* Sets the disk to work on what has been written. The queue must have been drained. */
struct error *db_writer_flush(struct db_writer *writer);

/* Says which database a failed write was for. NULL stays NULL. */
struct error *db_write_error(struct db_writer *writer, struct error *error);

/* Each saves the catalog and finishes the file. The first syncs it and gives it its name. */
struct error *db_writer_commit(struct db_writer *writer, const struct catalog *catalog,
			       bool keep_old);
struct error *db_writer_open_temporary(struct db_writer *writer, const struct catalog *catalog,
				       const char *name, struct database **out);
