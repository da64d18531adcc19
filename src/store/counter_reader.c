#include "store/counter_reader.h"

#include <math.h>

#include "store/database.h"
#include "store/tables.h"

static int compare_blocks(const void *left, const void *right)
{
	const struct block_entry *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->id, b->id);
}

struct error *counter_reader_open(struct counter_reader *reader, const struct database *database)
{
	*reader = (struct counter_reader){ .database = database };
	block_reader_init(&reader->blocks, database, &point_table);
	TRY(error_wrap(block_index_load(&reader->index, database, &point_table), "%s",
		       database->name));
	vec_sort(&reader->index, compare_blocks);
	return NULL;
}

void counter_reader_close(struct counter_reader *reader)
{
	block_free(&reader->block);
	block_reader_close(&reader->blocks);
	vec_free(&reader->index);
}

static bool is_possible_time(int64_t time)
{
	return time > -MAX_COUNTER_TIME && time < MAX_COUNTER_TIME;
}

static struct error *add_point(const struct counter *counter, const struct stored_point *row,
			       struct counter_points *points)
{
	if (!row->divisor || fabs(row->dividend) > MAX_COUNTER_VALUE || row->spread < 0 ||
	    row->spread > MAX_COUNTER_VALUE || row->interval < 0 ||
	    !is_possible_time(row->interval) || !is_possible_time(row->time) ||
	    !is_possible_time(row->time + counter->time_shift) ||
	    (points->count && row->time + counter->time_shift < vec_last(points)->time))
		return sql_damaged(point_table.name, "a row is impossible");
	vec_push(points, (struct counter_point){
				 .time = row->time + counter->time_shift,
				 .interval = row->interval,
				 .value = row->dividend / row->divisor,
				 .spread = row->spread,
				 .counted = (double)row->counted_parts / COUNTED_PARTS,
				 .repeats = row->repeats,
				 .after_restart = row->after_restart,
			 });
	return NULL;
}

static struct error *load(struct counter_reader *reader, uint32_t id, struct counter_points *points)
{
	const struct counter *counter = &reader->database->catalog->counters.items[id];
	const struct block_entry *blocks = reader->index.items;
	if (!is_possible_time(counter->time_shift))
		return sql_damaged("counter", "a row has an impossible time_shift");
	for (size_t next = count_while(i, reader->index.count, blocks[i].key < id);
	     next < reader->index.count && blocks[next].key == id; next++) {
		TRY(block_reader_load(&reader->blocks, blocks[next].id, blocks[next].row_count,
				      &reader->block));
		const struct stored_point *rows =
			(const struct stored_point *)reader->block.rows.items;
		for (size_t i = 0; i < blocks[next].row_count; i++)
			TRY(add_point(counter, &rows[i], points));
	}
	return (int64_t)points->count == counter->point_count
		       ? NULL
		       : sql_damaged(point_table.name, "some rows are missing");
}

struct error *counter_reader_load(struct counter_reader *reader, uint32_t counter,
				  struct counter_points *points)
{
	points->count = 0;
	return error_wrap(load(reader, counter, points), "%s", reader->database->name);
}
