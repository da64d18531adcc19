#include "store/writer.h"

#include <fcntl.h>

#include "base/scratch.h"
#include "store/catalog_io.h"
#include "store/coarse_stacks.h"
#include "store/row_numbers.h"
#include "store/schema.h"
#include "store/tables.h"
#include "store/total_reader.h"

#define SAMPLES_PER_WRITEBACK 250000

struct error *db_write_error(struct db_writer *writer, struct error *error)
{
	if (!error)
		return NULL;
	error_prefix(error, "writing %s", writer->name);
	free(writer->failure);
	writer->failure = xstrdup(error->message);
	return error;
}

/* The draft is thrown away on any failure, so SQLite need not protect it. */
static struct error *open_draft(struct db_writer *writer, const char *path)
{
	TRY(draft_begin(&writer->draft, path,
			writer->is_temporary ? DRAFT_TEMPORARY : DRAFT_DATABASE));
	TRY(sql_open(writer->draft.temporary_path, SQLITE_OPEN_READWRITE, &writer->sql));
	return sql_run(
		writer->sql,
		"PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
		"PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA trusted_schema = OFF",
		DATABASE_PAGE_BYTES);
}

/* Only a hint, which leaves less for the commit to wait for. */
static void start_writeback(const struct db_writer *writer)
{
	if (!writer->is_temporary)
		sync_file_range(writer->draft.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static struct error *flush(struct db_writer *writer)
{
	TRY(sql_run(writer->sql, "COMMIT; BEGIN"));
	start_writeback(writer);
	return NULL;
}

struct error *db_writer_flush(struct db_writer *writer)
{
	return db_write_error(writer, flush(writer));
}

static void sum_samples(void *context, const void *rows, size_t count)
{
	struct db_writer *writer = context;
	writer->samples_since_writeback += count;
	if (writer->samples_since_writeback >= SAMPLES_PER_WRITEBACK) {
		writer->samples_since_writeback = 0;
		start_writeback(writer);
	}
	totals_add(&writer->totals, rows, count);
}

static void start_queue(struct db_writer *writer, unsigned jobs)
{
	writer->queue = block_queue_new(writer->sql, jobs);
	writer->stacks = (struct block_writer){ .queue = writer->queue, .table = &stack_table };
	writer->samples = (struct block_writer){ .queue = writer->queue,
						 .table = &sample_table,
						 .observe = sum_samples,
						 .context = writer };
	writer->intervals =
		(struct block_writer){ .queue = writer->queue, .table = &interval_table };
	writer->points = (struct block_writer){ .queue = writer->queue, .table = &point_table };
	writer->spans = (struct block_writer){ .queue = writer->queue, .table = &span_table };
	vec_extend_to(&writer->written_stacks, 1);
}

struct error *db_writer_create(struct db_writer *writer, const char *path, unsigned jobs)
{
	SCOPED(free_at) char *temporary = xasprintf("%s/pdb", scratch_directory());
	*writer = (struct db_writer){ .name = path ? path : "a temporary database",
				      .is_temporary = !path };
	TRY(db_write_error(writer, open_draft(writer, path ? path : temporary)));
	TRY(db_write_error(writer, sql_run(writer->sql, "BEGIN")));
	TRY(db_write_error(writer, schema_create(writer->sql)));
	start_queue(writer, jobs);
	return NULL;
}

static struct error *copy_pages(struct db_writer *writer, sqlite3 *original)
{
	sqlite3_backup *backup = sqlite3_backup_init(writer->sql, "main", original, "main");
	if (!backup)
		return sql_error(writer->sql);
	sqlite3_backup_step(backup, -1);
	if (sqlite3_backup_finish(backup) != SQLITE_OK)
		return sql_error(writer->sql);
	sqlite3_db_config(writer->sql, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	return sql_run(writer->sql, "PRAGMA application_id = 0; BEGIN");
}

struct error *db_writer_copy(struct db_writer *writer, const char *path,
			     const struct database *original)
{
	*writer = (struct db_writer){ .name = path, .original = original };
	TRY(db_write_error(writer, open_draft(writer, path)));
	TRY(db_write_error(writer, copy_pages(writer, original->sql)));
	start_queue(writer, 1);
	return NULL;
}

static void disconnect(struct db_writer *writer)
{
	block_queue_free(writer->queue);
	sqlite3_close(writer->sql);
	writer->queue = NULL;
	writer->sql = NULL;
}

void db_writer_close(struct db_writer *writer)
{
	disconnect(writer);
	draft_end(&writer->draft);
	block_writer_free(&writer->stacks);
	block_writer_free(&writer->samples);
	block_writer_free(&writer->points);
	block_writer_free(&writer->intervals);
	block_writer_free(&writer->spans);
	vec_free(&writer->written_stacks);
	totals_free(&writer->totals);
	location_totals_free(&writer->at_locations);
	free(writer->failure);
}

struct error *db_write_stack(struct db_writer *writer, uint32_t *stack, uint32_t location)
{
	struct stored_stack row = { .parent = *stack, .location = location };
	if (writer->written_stacks.count == UINT32_MAX)
		return error_new("more than the limit of %u distinct stacks", UINT32_MAX - 1);
	vec_push(&writer->written_stacks, row);
	*stack = last_id(&writer->written_stacks);
	return db_write_error(writer, block_writer_add(&writer->stacks, &row, sizeof(row)));
}

struct error *db_write_sample(struct db_writer *writer, const struct sample_row *sample)
{
	struct sample_row *row = block_writer_next_row(&writer->samples, sizeof(*row));
	*row = *sample;
	row->field_row = writer->next_field_row;
	writer->next_field_row = 0;
	writer->sample_count++;
	return db_write_error(writer, block_writer_end_row(&writer->samples));
}

struct error *db_write_interval(struct db_writer *writer, const struct thread_interval *interval)
{
	if (interval->life != writer->last_life)
		TRY(db_write_error(writer, block_writer_end_block(&writer->intervals)));
	writer->last_life = interval->life;
	return db_write_error(writer,
			      block_writer_add(&writer->intervals, interval, sizeof(*interval)));
}

struct error *db_write_span(struct db_writer *writer, const struct span *span)
{
	return db_write_error(writer, block_writer_add(&writer->spans, span, sizeof(*span)));
}

static struct error *number_rows(struct db_writer *writer)
{
	int64_t count = row_numbers_needed(writer->sample_count, last_id(&writer->written_stacks));
	return writer->original ? row_numbers_insert(writer->sql, count)
				: row_numbers_write(writer->sql, writer->draft.fd, count);
}

static struct error *write_totals(struct db_writer *writer, const struct catalog *catalog)
{
	TRY(block_writer_end_block(&writer->stacks));
	TRY(block_writer_end_block(&writer->samples));
	TRY(block_writer_end_block(&writer->intervals));
	TRY(block_writer_end_block(&writer->spans));
	TRY(block_queue_drain(writer->queue));
	TRY(number_rows(writer));
	start_writeback(writer);
	TRY(totals_write(&writer->totals, &total_table, writer->sql));
	return location_totals_write(&writer->at_locations, &writer->totals,
				     &writer->written_stacks, catalog, writer->sql);
}

struct error *db_write_totals(struct db_writer *writer, const struct catalog *catalog)
{
	return db_write_error(writer, write_totals(writer, catalog));
}

static struct error *coarsen_original(const struct database *original, struct coarse_stacks *coarse)
{
	const struct stored_stacks *stacks;
	TRY(stacks_load(original, &stacks));
	if (!coarse_stacks_build(coarse, stacks, original->catalog))
		return NULL;
	for (uint32_t event = 1; event < original->catalog->events.count; event++)
		TRY(totals_read(original, stacks, event, coarse_stacks_add_total, coarse));
	return NULL;
}

/* A copy's coarse stacks are made anew too, since its locations may have got other frames. */
static struct error *write_places(struct db_writer *writer, const struct catalog *catalog)
{
	SCOPED(coarse_stacks_free) struct coarse_stacks coarse = { 0 };
	writer->has_places = true;
	TRY(block_queue_drain(writer->queue));
	TRY(catalog_save_places(catalog, writer->sql));
	TRY(flush(writer));
	if (writer->original && writer->written_stacks.count == 1) {
		TRY(error_wrap(coarsen_original(writer->original, &coarse), "%s",
			       writer->original->name));
	} else if (coarse_stacks_build(&coarse, &writer->written_stacks, catalog)) {
		totals_each(&writer->totals, coarse_stacks_add_total, &coarse);
	}
	TRY(coarse_stacks_write(&coarse, writer->queue, writer->sql));
	return flush(writer);
}

struct error *db_write_places(struct db_writer *writer, const struct catalog *catalog)
{
	return db_write_error(writer, write_places(writer, catalog));
}

/* The mark of a pdb database goes on last, so that no unfinished file has it. */
static struct error *finish(struct db_writer *writer, const struct catalog *catalog)
{
	bool sync = !writer->is_temporary;
	if (!writer->has_places)
		TRY(write_places(writer, catalog));
	TRY(block_queue_finish(writer->queue));
	TRY(catalog_save(catalog, writer->sql));
	TRY(sql_run(writer->sql, "PRAGMA user_version = %d; COMMIT", PDB_FORMAT_VERSION));
	if (sync)
		TRY(draft_sync(&writer->draft));
	TRY(sql_run(writer->sql, "PRAGMA application_id = %d", PDB_APPLICATION_ID));
	disconnect(writer);
	return sync ? draft_sync(&writer->draft) : NULL;
}

struct error *db_writer_commit(struct db_writer *writer, const struct catalog *catalog,
			       bool keep_old)
{
	TRY(db_write_error(writer, finish(writer, catalog)));
	return db_write_error(writer, draft_commit(&writer->draft, keep_old));
}

struct error *db_writer_open_temporary(struct db_writer *writer, const struct catalog *catalog,
				       const char *name, struct database **out)
{
	TRY(db_write_error(writer, finish(writer, catalog)));
	TRY(database_open(writer->draft.temporary_path, name, out));
	(*out)->is_temporary = true;
	return NULL;
}
