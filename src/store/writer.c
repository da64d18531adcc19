#include "store/writer.h"

#include <fcntl.h>

#include "base/scratch.h"
#include "store/catalog_io.h"
#include "store/schema.h"

#define STACK_COLUMNS 3
#define SAMPLE_COLUMNS 8
#define SAMPLE_BLOCK_BYTES (64 << 10)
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
	return sql_run(writer->sql, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
				    "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;"
				    "PRAGMA secure_delete = OFF; PRAGMA trusted_schema = OFF");
}

/* Only a hint, which leaves less for the commit to wait for. */
static void start_writeback(const struct db_writer *writer)
{
	if (!writer->is_temporary)
		sync_file_range(writer->draft.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

struct stack_row {
	uint32_t parent, location;
};

static void convert_stacks(void *context, const void *rows, size_t count, struct cell *cells)
{
	(void)context;
	for (const struct stack_row *stack = rows; count--; stack++) {
		*cells++ = (struct cell){ 0 };
		*cells++ = integer_cell(stack->parent);
		*cells++ = integer_cell(stack->location);
	}
}

static void sum_and_convert_samples(void *context, const void *rows, size_t count,
				    struct cell *cells)
{
	struct db_writer *writer = context;
	writer->samples_since_writeback += count;
	if (writer->samples_since_writeback >= SAMPLES_PER_WRITEBACK) {
		writer->samples_since_writeback = 0;
		start_writeback(writer);
	}
	totals_add(&writer->totals, rows, count);
	for (const struct sample_row *sample = rows; count--; sample++) {
		*cells++ = (struct cell){ 0 };
		*cells++ = integer_cell(sample->event);
		*cells++ = optional_cell(sample->time, NO_TIME);
		*cells++ = integer_cell(sample->thread);
		*cells++ = optional_cell(sample->cpu, NO_ID);
		*cells++ = integer_cell(sample->stack);
		*cells++ = real_cell(sample->count);
		*cells++ = real_cell(sample->weight);
	}
}

struct error *db_writer_create(struct db_writer *writer, const char *path, bool threaded)
{
	SCOPED(free_at) char *temporary = xasprintf("%s/pdb", scratch_directory());
	*writer = (struct db_writer){ .name = path ? path : "a temporary database",
				      .is_temporary = !path };
	TRY(db_write_error(writer, open_draft(writer, path ? path : temporary)));
	TRY(db_write_error(writer, sql_run(writer->sql, "BEGIN")));
	TRY(db_write_error(writer, schema_create(writer->sql)));
	writer->rows = row_writer_new(writer->sql, threaded);
	writer->stacks = table_writer_new(writer->rows, "stack", STACK_COLUMNS);
	writer->samples = table_writer_new(writer->rows, "sample", SAMPLE_COLUMNS);
	table_writer_set_type(writer->stacks,
			      (struct row_type){ sizeof(struct stack_row), convert_stacks });
	table_writer_set_type(
		writer->samples,
		(struct row_type){ sizeof(struct sample_row), sum_and_convert_samples, writer });
	writer->sample_blocks = table_writer_new(writer->rows, "sample_block", 2);
	vec_extend_to(&writer->stack_leaves, 1);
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
	*writer = (struct db_writer){ .name = path };
	TRY(db_write_error(writer, open_draft(writer, path)));
	TRY(db_write_error(writer, copy_pages(writer, original->sql)));
	TRY(db_write_error(writer, schema_upgrade(writer->sql, original->version)));
	writer->rows = row_writer_new(writer->sql, false);
	return NULL;
}

static void disconnect(struct db_writer *writer)
{
	row_writer_free(writer->rows);
	sqlite3_close(writer->sql);
	writer->rows = NULL;
	writer->sql = NULL;
}

void db_writer_close(struct db_writer *writer)
{
	disconnect(writer);
	draft_end(&writer->draft);
	vec_free(&writer->stack_leaves);
	sample_packer_free(&writer->packer);
	totals_free(&writer->totals);
	free(writer->failure);
}

struct error *db_write_stack(struct db_writer *writer, uint32_t *stack, uint32_t location)
{
	struct stack_row row = { *stack, location };
	if (writer->stack_leaves.count == UINT32_MAX)
		return error_new("more than the limit of %u distinct stacks", UINT32_MAX - 1);
	vec_push(&writer->stack_leaves, location);
	*stack = last_id(&writer->stack_leaves);
	return db_write_error(writer, table_writer_add_struct(writer->stacks, &row));
}

static struct error *close_sample_block(struct db_writer *writer)
{
	struct buffer *block = &writer->packer.block;
	struct cell cells[] = { integer_cell(writer->samples_in_blocks + 1),
				blob_cell(block->items, block->count) };
	block->count = 0;
	writer->samples_in_blocks = writer->sample_count;
	sample_context_next_block(&writer->packer.context);
	return cells[1].size
		       ? db_write_error(writer, table_writer_add(writer->sample_blocks, cells))
		       : NULL;
}

struct error *db_write_sample(struct db_writer *writer, const struct sample_row *sample)
{
	writer->sample_count++;
	sample_pack(&writer->packer, sample);
	if (writer->packer.block.count >= SAMPLE_BLOCK_BYTES)
		TRY(close_sample_block(writer));
	return db_write_error(writer, table_writer_add_struct(writer->samples, sample));
}

struct error *db_end_run(struct db_writer *writer)
{
	return close_sample_block(writer);
}

static struct error *write_totals(struct db_writer *writer, const struct catalog *catalog)
{
	TRY(row_writer_drain(writer->rows));
	start_writeback(writer);
	TRY(totals_write(&writer->totals, writer->stack_leaves.items, writer->stack_leaves.count,
			 catalog, writer->rows));
	return row_writer_drain(writer->rows);
}

struct error *db_write_totals(struct db_writer *writer, const struct catalog *catalog)
{
	return db_write_error(writer, write_totals(writer, catalog));
}

/* The mark of a pdb database goes on last, so that no unfinished file has it. */
static struct error *finish(struct db_writer *writer, const struct catalog *catalog)
{
	bool sync = !writer->is_temporary;
	TRY(catalog_save(catalog, writer->sql, writer->rows));
	TRY(row_writer_drain(writer->rows));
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
	return database_open(writer->draft.temporary_path, name, out);
}
