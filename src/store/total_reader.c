#include "store/total_reader.h"

#include <math.h>

#include "store/tables.h"

/* Sums of the same weights in another order differ by far less. */
#define MAX_ROUNDING_ERROR 1e-6

enum { ID, EVENT, TOTALS };

struct reader {
	uint32_t event;
	size_t stack_count;
	void (*visit)(void *context, const struct total *total);
	void *context;
	struct table_lookup blocks;
	double weight, magnitude;
};

static struct error *read_block(void *context, const struct cell *listed)
{
	struct reader *reader = context;
	const struct database *database = reader->blocks.database;
	if (cell_integer_or(listed[EVENT], 0) != reader->event)
		return NULL;
	TRY(table_lookup_row(&reader->blocks, listed[ID].integer));
	struct cursor block = cursor_over(cell_as_bytes(reader->blocks.row[TOTALS]), false);
	struct total_context previous = { 0 };
	while (cursor_left(&block)) {
		struct total total = total_unpack(&block, &previous);
		total.event = reader->event;
		if (block.failed)
			return sql_damaged(reader->blocks.table->name, "a total is cut off");
		if (!total.thread || total.thread >= database->catalog->threads.count ||
		    !total.stack || total.stack >= reader->stack_count)
			return sql_damaged(reader->blocks.table->name,
					   "a total refers to a row that does not exist");
		reader->weight += total.weight;
		reader->magnitude += fabs(total.weight);
		reader->visit(reader->context, &total);
	}
	return NULL;
}

struct error *totals_read(const struct database *database, const struct stored_stacks *stacks,
			  uint32_t event, void (*visit)(void *context, const struct total *total),
			  void *context)
{
	const struct db_table *table = stacks->are_coarse ? &coarse_total_table : &total_table;
	struct reader reader = { .event = event,
				 .stack_count = stacks->count,
				 .visit = visit,
				 .context = context,
				 .blocks = { .database = database, .table = table } };
	struct error *error = table_read_list(database, table, read_block, &reader);
	table_lookup_close(&reader.blocks);
	TRY(error);
	each_row(recorded, &database->catalog->run_events)
		reader.weight -= recorded->event == event ? recorded->weight : 0;
	return fabs(reader.weight) <= reader.magnitude * MAX_ROUNDING_ERROR
		       ? NULL
		       : sql_damaged(table->name, "the totals do not add up to their event's");
}
