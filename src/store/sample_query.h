/* Which samples to read. */
#pragma once

#include "store/block_reader.h"
#include "store/database.h"
#include "store/sample.h"
#include "store/tables.h"

struct sample_query {
	const struct run *run;
	int64_t first_time, last_time; /* both count, and NO_TIME is a time like any other */
	const bool *events;            /* by id: those to visit; NULL for all */
	const bool *fields;            /* by id: those to read; NULL for none */
	bool reads_ahead; /* on another thread, so nothing else may use the database meanwhile */
};

static inline struct sample_query sample_query_of_run(const struct run *run)
{
	return (struct sample_query){ .run = run, .first_time = INT64_MIN, .last_time = INT64_MAX };
}

static inline bool sample_query_wants(const struct sample_query *query,
				      const struct sample_row *row)
{
	return (!query->events || query->events[row->event]) && row->time >= query->first_time &&
	       row->time <= query->last_time;
}

struct sample_range {
	const struct sample_row *first, *end;
};

/* The rows of a block that are of the query's run. */
static inline struct sample_range sample_query_range(const struct sample_query *query,
						     const struct block *block)
{
	const struct sample_row *rows = (const struct sample_row *)block->rows.items;
	int64_t first = MAX(query->run->first_sample - block->id, 0);
	int64_t end = MIN(query->run->last_sample - block->id + 1, (int64_t)block->row_count);
	return (struct sample_range){ .first = rows + first, .end = rows + MAX(first, end) };
}

struct field_ids {
	uint32_t *items;
	size_t count, capacity;
};

static inline struct error *field_row_check(int64_t field_row)
{
	return field_row > 0 && field_row <= MAX_SEQUENCE_ROWS
		       ? NULL
		       : sql_damaged(sample_table.name, "a row has an impossible field_row");
}

/* Every block of a field but its last is full, so no index is needed to find a row. */
static inline size_t field_row_place(int64_t field_row)
{
	return (size_t)((uint64_t)(field_row - 1) % BLOCK_ROWS);
}

static inline int64_t field_row_block(uint32_t field, int64_t field_row)
{
	return block_row_id(field, field_row - (int64_t)field_row_place(field_row));
}
