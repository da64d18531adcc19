#include "store/tables.h"

#include "store/catalog_copy.h"
#include "store/catalog_tables.h"
#include "store/counter_point.h"
#include "store/sample.h"
#include "store/span.h"
#include "store/stack_loader.h"
#include "store/thread_interval.h"

#define PACKED(row) .kind = TABLE_PACKED, .row_size = sizeof(struct row)

/* Of each other table, by its name. */
const struct db_table checksum_table = {
	.name = "table_checksum",
	.since = CHECKSUMS_SINCE,
	.columns = { { "name", AS_TEXT }, { "checksum", AS_64_BITS } },
};

const struct db_table stack_table = {
	.name = "stack_block",
	.view = "stack",
	PACKED(stored_stack),
	.since = 2,
	.is_found_by_id = true,
	.columns = { COLUMN(stored_stack, parent, AS_U32),
		     COLUMN(stored_stack, location, AS_ID, IN(locations)) },
};

const struct db_table sample_table = {
	.name = "sample_block",
	.view = "sample",
	PACKED(sample_row),
	.since = 2,
	.columns = { COLUMN(sample_row, event, AS_ID, IN(events), .is_key = true),
		     COLUMN(sample_row, time, AS_TIME),
		     COLUMN(sample_row, thread, AS_ID, IN(threads)),
		     COLUMN(sample_row, cpu, AS_TASK_ID), COLUMN(sample_row, stack, AS_STACK),
		     COLUMN(sample_row, count, AS_AMOUNT), COLUMN(sample_row, weight, AS_AMOUNT),
		     COLUMN(sample_row, field_row, AS_64_BITS, .since = 2),
		     COLUMN(sample_row, context, AS_ENUM, .names = cpu_context_names, .since = 2) },
};

#define TIME_OF(row, member)                                                                       \
	{                                                                                          \
		.name = #member "_time", .offset = offsetof(struct row, member), .type = AS_TIME   \
	}

/* Each block is of one thread. */
const struct db_table interval_table = {
	.name = "interval_block",
	.view = "thread_interval",
	PACKED(thread_interval),
	.since = 2,
	.columns = { COLUMN(thread_interval, life, AS_ID, IN(threads), .is_key = true),
		     COLUMN(thread_interval, thread, AS_ID, IN(threads)),
		     TIME_OF(thread_interval, start), TIME_OF(thread_interval, end),
		     COLUMN(thread_interval, state, AS_ENUM, .names = thread_state_names),
		     COLUMN(thread_interval, ending, AS_ENUM, .names = interval_ending_names),
		     COLUMN(thread_interval, cpu, AS_TASK_ID),
		     COLUMN(thread_interval, stack, AS_OPTIONAL_STACK),
		     COLUMN(thread_interval, waker, AS_OPTIONAL_ID, IN(threads)),
		     COLUMN(thread_interval, waker_stack, AS_OPTIONAL_STACK) },
};

/* Each block is of one counter. */
const struct db_table point_table = {
	.name = "point_block",
	.view = "counter_point",
	PACKED(stored_point),
	.since = 2,
	.columns = { COLUMN(stored_point, counter, AS_ID, IN(counters), .is_key = true),
		     COLUMN(stored_point, time, AS_TIME),
		     COLUMN(stored_point, interval, AS_64_BITS),
		     COLUMN(stored_point, dividend, AS_AMOUNT),
		     COLUMN(stored_point, divisor, AS_U32), COLUMN(stored_point, spread, AS_AMOUNT),
		     COLUMN(stored_point, repeats, AS_U32),
		     COLUMN(stored_point, counted_parts, AS_U32),
		     COLUMN(stored_point, after_restart, AS_U32) },
};

const struct db_table span_table = {
	.name = "span_block",
	.view = "span",
	PACKED(span),
	.since = 2,
	.columns = { COLUMN(span, name, AS_ID, IN(span_names), .is_key = true),
		     COLUMN(span, thread, AS_ID, IN(threads)),
		     TIME_OF(span, start),
		     TIME_OF(span, end),
		     COLUMN(span, self, AS_64_BITS),
		     COLUMN(span, cpu, AS_TASK_ID),
		     COLUMN(span, depth, AS_U32),
		     COLUMN(span, status, AS_ENUM, .names = span_status_names),
		     { .name = "cookie",
		       .offset = offsetof(struct span, key),
		       .type = AS_64_BITS } },
};

/* Each field's values are a sequence of their own, in which a sample's is number `field_row`. */
const struct db_table field_table = {
	.name = "field_block",
	PACKED(field_row),
	.since = 2,
	.columns = { COLUMN(field_row, value, AS_CELL),
		     COLUMN(field_row, location, AS_OPTIONAL_ID, IN(locations)) },
};

/* What blocks cannot hold themselves. */
const struct db_table value_table = {
	.name = "block_value",
	.kind = TABLE_READ_BY_ROW,
	.since = 2,
	.columns = { { "value", AS_CELL } },
};

/* The ids 1, 2, 3 and so on, as far as the samples, the stacks or any block go. pdb does not read
 * it. With it, other clients can list the rows of a block, and find a row by its id without a scan.
 */
const struct db_table row_number_table = { .name = "row_number", .since = 2 };

/* The samples, summed by thread and stack. See total_block.h. */
const struct db_table total_table = {
	.name = "total_block",
	.kind = TABLE_READ_BY_ROW,
	.since = 1,
	.id_since = 2,
	.listed = 1,
	.columns = { { "event", AS_ID }, { "totals", AS_BLOB } },
};

/* See coarse_stacks.h. */
const struct db_table coarse_stack_table = {
	.name = "coarse_stack_block",
	PACKED(stored_stack),
	.since = 2,
	.columns = { COLUMN(stored_stack, parent, AS_U32),
		     COLUMN(stored_stack, location, AS_ID, IN(locations)) },
};

const struct db_table coarse_total_table = {
	.name = "coarse_total_block",
	.kind = TABLE_READ_BY_ROW,
	.since = 2,
	.listed = 1,
	.columns = { { "event", AS_ID }, { "totals", AS_BLOB } },
};

const struct db_table catalog_copy_table = {
	.name = "catalog_copy",
	.kind = TABLE_READ_BY_ROW,
	.since = CATALOG_COPY_SINCE,
	.listed = 1,
	.columns = { { "name", AS_TEXT }, { "rows", AS_BLOB } },
};

/* The samples, summed by where they were taken, for the view `functions`. */
const struct db_table leaf_total_table = {
	.name = "leaf_total",
	.since = 1,
	.id_since = 2,
	.columns = { { "run", AS_ID },
		     { "event", AS_ID },
		     { "location", AS_ID },
		     { "samples", AS_AMOUNT },
		     { "weight", AS_AMOUNT } },
};

/* See code.h. The last four hold the members of their rows as LEB128 numbers, and each offset there
 * counts from that of the row before. */
const struct db_table code_table = {
	.name = "code",
	.kind = TABLE_READ_BY_ROW,
	.since = 1,
	.listed = 3,
	.columns = { { "dso", AS_ID },
		     { "offset", AS_64_BITS },
		     { "size", AS_U32 },
		     { "quality", AS_U32 },
		     { "address", AS_64_BITS },
		     { "big_endian", AS_BOOL },
		     { "data_big_endian", AS_BOOL },
		     { "bytes", AS_BLOB },
		     { "ranges", AS_BLOB },
		     { "places", AS_BLOB },
		     { "lines", AS_BLOB },
		     { "targets", AS_BLOB } },
};

/* Paths of source files, and mangled names. */
const struct db_table code_name_table = {
	.name = "code_name",
	.kind = TABLE_READ_BY_ROW,
	.since = 1,
	.columns = { { "text", AS_TEXT } },
};

/* See source_text.h. */
const struct db_table source_text_table = {
	.name = "source_text",
	.kind = TABLE_READ_BY_ROW,
	.since = 2,
	.listed = 2,
	.columns = { { "dso", AS_ID },
		     { "name", AS_TEXT },
		     { "built_at", AS_64_BITS },
		     { "path", AS_OPTIONAL_TEXT },
		     { "text", AS_BLOB } },
};

/* Format 1 had a row for each stack and each sample, and for each sample's fields one in a table
 * field_values_EVENT. It held the samples again in blocks, which format1_samples.c reads. */
const struct db_table format1_stack_table = {
	.name = "stack",
	.since = 1,
	.until = 1,
	.columns = { { "parent", AS_ID }, { "location", AS_ID } },
};

static const struct db_table format1_sample_table = {
	.name = "sample",
	.since = 1,
	.until = 1,
	.columns = { { "event", AS_ID },
		     { "time", AS_TIME },
		     { "thread", AS_ID },
		     { "cpu", AS_TASK_ID },
		     { "stack", AS_ID },
		     { "count", AS_AMOUNT },
		     { "weight", AS_AMOUNT } },
};

const struct db_table format1_block_table = {
	.name = "sample_block",
	.since = 1,
	.until = 1,
	.id_since = 2,
	.columns = { { "samples", AS_BLOB } },
};

static const struct db_table *const tables[] = {
	&checksum_table,      &source_file_table,  &stack_table,         &sample_table,
	&interval_table,      &point_table,        &span_table,          &field_table,
	&value_table,         &row_number_table,   &total_table,         &leaf_total_table,
	&coarse_stack_table,  &coarse_total_table, &catalog_copy_table,  &code_table,
	&code_name_table,     &source_text_table,  &format1_stack_table, &format1_sample_table,
	&format1_block_table,
};

const struct db_table *db_table_at(size_t index)
{
	if (index < COUNT_OF(tables))
		return tables[index];
	const struct db_table *table = &catalog_tables[index - COUNT_OF(tables)];
	return table->name ? table : NULL;
}
