#include "views/why/causes.h"

static uint32_t path_of(struct causes *causes, uint32_t node)
{
	const struct stack_view *view = causes->view;
	if (node < causes->paths.count && (!node || causes->paths.items[node]))
		return causes->paths.items[node];
	vec_extend_to(&causes->paths, view->nodes.count);
	uint32_t *paths = causes->paths.items;
	SCOPED(vec_free) VEC(uint32_t) pending = { 0 };
	for (uint32_t at = node; at && !paths[at]; at = view->nodes.items[at].parent)
		vec_push(&pending, at);
	while (pending.count) {
		uint32_t at = pending.items[--pending.count];
		paths[at] = idmap_number(&causes->path_index, node_function_key(view, at),
					 paths[view->nodes.items[at].parent]);
	}
	return paths[node];
}

uint32_t causes_find(struct causes *causes, struct cause key)
{
	uint32_t site =
		idmap_number(&causes->site_index, pack_ids(key.thread, path_of(causes, key.node)),
			     key.state * CAUSE_GAPS + key.gap);
	uint32_t *id = idmap_at(&causes->cause_index, key.parent, site);
	if (!*id) {
		vec_extend_to(&causes->all, 1);
		vec_push(&causes->all, key);
		*id = last_id(&causes->all);
	}
	return *id;
}

void causes_add_time(struct causes *causes, uint32_t cause, int64_t weight)
{
	struct cause *row = &causes->all.items[cause];
	row->weight += weight;
	row->pieces++;
	row->weight_squares += (double)weight * (double)weight;
	if (causes->keeps_log)
		vec_push(&causes->log, (struct cause_time){ .cause = cause, .weight = weight });
}

void causes_add_witness(struct causes *causes, uint32_t cause, uint32_t thread, int64_t weight)
{
	uint32_t *id = idmap_at(&causes->witness_index, cause, thread);
	if (!*id) {
		uint32_t *first = &causes->all.items[cause].first_witness;
		vec_extend_to(&causes->witnesses, 1);
		vec_push(&causes->witnesses, (struct witness){ .thread = thread, .next = *first });
		*first = *id = last_id(&causes->witnesses);
	}
	causes->witnesses.items[*id].weight += weight;
}

void causes_free(struct causes *causes)
{
	vec_free(&causes->all);
	vec_free(&causes->witnesses);
	vec_free(&causes->paths);
	vec_free(&causes->log);
	idmap_free(&causes->site_index);
	idmap_free(&causes->cause_index);
	idmap_free(&causes->witness_index);
	idmap_free(&causes->path_index);
}

void causes_chain(const struct causes *causes, uint32_t cause, struct cause_chain *out)
{
	out->count = 0;
	for (uint32_t at = cause; at; at = causes->all.items[at].parent)
		vec_push(out, 0);
	for (size_t i = out->count; i--; cause = causes->all.items[cause].parent)
		out->items[i] = cause;
}
