#include "views/report/code.h"

struct ranked_function {
	uint32_t function, thread;
	struct cost self;
};

/* The function that holds a cell's leaf. */
static uint32_t holder_of(const struct report *report, const struct report_cell *cell)
{
	const struct report_node *node = &report->nodes.items[cell->node];
	while (node->inlined)
		node = &report->nodes.items[node->parent];
	return node->function;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_function *a = left, *b = right;
	int order = COMPARE(b->self.weight, a->self.weight);
	order = order ? order : COMPARE(b->self.samples, a->self.samples);
	return order ? order : COMPARE(a->function, b->function);
}

/* `places` has each function's index among the listings, plus 1. */
static void choose(uint32_t function, uint32_t *places, struct report_listings *listings)
{
	if (!function || places[function])
		return;
	vec_push(listings, (struct report_listing){ .function = function });
	places[function] = (uint32_t)listings->count;
}

static void choose_hottest(const struct report *report, const struct report_event *event,
			   size_t limit, uint32_t *places, struct report_listings *listings)
{
	size_t count = report->functions.count;
	SCOPED(free_at) struct ranked_function *ranks = xcalloc(count, sizeof(*ranks));
	vec_each(cell, &event->cells) {
		uint32_t function = holder_of(report, cell);
		ranks[function].function = function;
		cost_add(&ranks[function].self,
			 &(struct cost){ .samples = cell->samples, .weight = cell->weight });
	}
	qsort(ranks, count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < MIN(count, limit); i++)
		choose(ranks[i].function, places, listings);
}

/* Selecting a quiet thread shows its hottest function, however cold that is in the whole. */
static void choose_for_threads(const struct report *report, const struct report_event *event,
			       size_t limit, uint32_t *places, struct report_listings *listings)
{
	SCOPED(vec_free) VEC(struct ranked_function) ranks = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_each(cell, &event->cells) {
		uint32_t function = holder_of(report, cell);
		uint32_t id = idmap_number(&index, cell->thread, function);
		vec_reserve(&ranks, id);
		if (id > ranks.count)
			vec_push(&ranks, (struct ranked_function){ .function = function,
								   .thread = cell->thread });
		cost_add(&ranks.items[id - 1].self,
			 &(struct cost){ .samples = cell->samples, .weight = cell->weight });
	}
	vec_sort(&ranks, compare_ranks);
	SCOPED(free_at) bool *is_served = xcalloc(report->threads.count, sizeof(*is_served));
	size_t most = listings->count + MIN(limit, ranks.count);
	vec_each(rank, &ranks) {
		if (!is_served[rank->thread] && listings->count < most)
			choose(rank->function, places, listings);
		is_served[rank->thread] = true;
	}
}

/* As if the view had no inlined frames, which is how annotate() wants it. */
static struct profile_entry entry_of(const struct report *report, const struct report_cell *cell)
{
	const struct profile *profile = report->profile;
	uint32_t leaf = cell->leaf;
	for (uint32_t node = cell->node; report->nodes.items[node].inlined;
	     node = report->nodes.items[node].parent)
		leaf = profile->view->nodes.items[leaf].parent;
	const struct thread *thread = report->threads.items[cell->thread].thread;
	return (struct profile_entry){ .thread = row_id(&profile->catalog->threads, thread),
				       .node = leaf,
				       .cpu = NO_ID,
				       .cost = { cell->samples, cell->weight } };
}

struct cell_list {
	struct report_cell **items;
	size_t count, capacity;
};

static struct error *annotate_cells(const struct report *report, const struct cell_list *cells,
				    const struct annotate_options *options,
				    struct report_listing *listing)
{
	struct profile own = *report->profile;
	memset(&own.entries, 0, sizeof(own.entries));
	vec_each(cell, cells)
		vec_push(&own.entries, entry_of(report, *cell));
	struct annotate_options own_costs = *options;
	own_costs.without_totals = true;
	struct error *error = annotate(&own, report->functions.items[listing->function].key,
				       &own_costs, &listing->annotation);
	vec_free(&own.entries);
	vec_each(cell, cells)
		(*cell)->row = idmap_get(&listing->annotation.location_rows,
					 own.view->nodes.items[(*cell)->leaf].location, 0);
	return error;
}

void report_gather_files(struct report_listings *listings)
{
	SCOPED(strpool_free) struct strpool names = { 0 };
	SCOPED(idmap_free) struct idmap seen = { 0 };
	for (size_t i = 0; i <= listings->count; i++) {
		const struct annotation *home =
			i < listings->count ? &listings->items[i].annotation : &listings->quotes;
		vec_each(file, &home->files) {
			uint32_t *is_seen =
				idmap_at(&seen, strpool_id(&names, file->name, strlen(file->name)),
					 !file->path);
			if (!*is_seen)
				vec_push(&listings->files, *file);
			*is_seen = true;
		}
	}
}

struct error *report_annotate(struct report *report, size_t limit,
			      const struct annotate_options *options, struct report_listings *out)
{
	SCOPED(free_at) uint32_t *places = xcalloc(report->functions.count, sizeof(*places));
	vec_each(event, &report->events)
		choose_hottest(report, event, limit, places, out);
	vec_each(event, &report->events)
		choose_for_threads(report, event, limit, places, out);
	SCOPED(free_at) struct cell_list *lists = xcalloc(out->count, sizeof(*lists));
	vec_each(event, &report->events) {
		vec_each(cell, &event->cells) {
			uint32_t place = places[holder_of(report, cell)];
			if (place)
				vec_push(&lists[place - 1], cell);
		}
	}
	struct error *error = NULL;
	for (size_t i = 0; i < out->count; i++) {
		if (!error)
			error = annotate_cells(report, &lists[i], options, &out->items[i]);
		vec_free(&lists[i]);
	}

	return error;
}

void report_listings_free(struct report_listings *listings)
{
	vec_each(listing, listings)
		annotation_free(&listing->annotation);
	annotation_free(&listings->quotes);
	vec_free(&listings->files);
	vec_free(listings);
}
