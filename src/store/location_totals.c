#include "store/location_totals.h"

#include "store/table_writer.h"
#include "store/tables.h"

struct summing {
	struct location_totals *out;
	const struct stored_stacks *stacks;
	const struct catalog *catalog;
	struct densemap leaf_index;
	double *samples; /* by stack */
};

static void add_total(void *context, const struct total *total)
{
	struct summing *summing = context;
	struct location_totals *out = summing->out;
	struct leaf_total key = { .run = catalog_process_of(summing->catalog, total->thread)->run,
				  .event = total->event,
				  .location = summing->stacks->items[total->stack].location };
	uint32_t *id =
		densemap_at(&summing->leaf_index, key.location, pack_ids(key.run, key.event));
	if (!*id) {
		vec_push(&out->leaves, key);
		*id = (uint32_t)out->leaves.count;
	}
	out->leaves.items[*id - 1].samples += total->samples;
	out->leaves.items[*id - 1].weight += total->weight;
	if (!summing->catalog->events.items[total->event].derived)
		summing->samples[total->stack] += total->samples;
}

static void count_appearances(const struct summing *summing)
{
	struct location_totals *out = summing->out;
	for (size_t id = summing->stacks->count; id-- > 1;) {
		struct stored_stack stack = summing->stacks->items[id];
		summing->samples[stack.parent] += summing->samples[id];
		vec_extend_to(&out->appearances, (size_t)stack.location + 1);
		out->appearances.items[stack.location] += summing->samples[id];
	}
}

struct error *location_totals_write(struct location_totals *out, const struct totals *totals,
				    const struct stored_stacks *stacks,
				    const struct catalog *catalog, sqlite3 *sql)
{
	SCOPED(free_at) double *samples = xcalloc(stacks->count, sizeof(*samples));
	struct summing summing = {
		.out = out, .stacks = stacks, .catalog = catalog, .samples = samples
	};
	totals_each(totals, add_total, &summing);
	densemap_free(&summing.leaf_index);
	count_appearances(&summing);

	SCOPED(table_writer_free_at) struct table_writer *table = NULL;
	TRY(table_writer_new(sql, &leaf_total_table, &table));
	vec_each(sum, &out->leaves) {
		struct cell cells[] = { integer_cell(sum->run), integer_cell(sum->event),
					integer_cell(sum->location), real_cell(sum->samples),
					real_cell(sum->weight) };
		TRY(table_writer_add(table, cells));
	}
	return table_writer_finish(table);
}

void location_totals_credit(const struct location_totals *totals, struct catalog *catalog)
{
	for (size_t id = 1; id < totals->appearances.count; id++)
		catalog->locations.items[id].appearances = totals->appearances.items[id];
}

void location_totals_free(struct location_totals *totals)
{
	vec_free(&totals->leaves);
	vec_free(&totals->appearances);
}
