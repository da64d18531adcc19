#include "views/why/profile.h"

#include "views/why/phrases.h"

#define WALL_TIME_NAME "wall-time"

struct converter {
	struct why *why;
	struct catalog *catalog;
	struct stack_view *view;
	struct phraser phraser;
	uint32_t dso;
	struct idmap locations; /* by function */
	VEC(uint32_t) waits;    /* by cause: the node that the causes of that wait stand on */
};

/* A dso with no name marks frames that are no code. */
static uint32_t add_label(struct converter *converter, uint32_t parent, const char *text)
{
	struct catalog *catalog = converter->catalog;
	if (!converter->dso) {
		const char *none = catalog_text(catalog, "");
		vec_push(&catalog->dsos, (struct dso){ .run = 1,
						       .kind = DSO_UNKNOWN,
						       .path = none,
						       .name = none,
						       .pid = NO_ID });
		converter->dso = last_id(&catalog->dsos);
	}
	uint32_t function =
		catalog_function(catalog, (struct function){ .dso = converter->dso, .name = text });
	uint32_t *location = idmap_at(&converter->locations, function, 0);
	if (!*location) {
		vec_push(&catalog->locations, (struct location){ .dso = converter->dso });
		*location = last_id(&catalog->locations);
		catalog_set_frames(catalog, *location, &(struct frame){ .function = function }, 1);
		vec_extend_to(&converter->view->function_keys, function + 1);
		converter->view->function_keys.items[function] = function;
	}
	return stack_view_descend(converter->view, parent, *location, false);
}

static uint32_t add_stack(struct converter *converter, uint32_t parent, uint32_t node)
{
	struct stack_view *view = converter->view;
	if (!parent)
		return node;
	SCOPED(vec_free) VEC(struct stack_node) path = { 0 };
	for (; node; node = view->nodes.items[node].parent)
		vec_push(&path, view->nodes.items[node]);
	while (path.count) {
		struct stack_node copy = path.items[--path.count];
		copy.parent = parent;
		vec_push(&view->nodes, copy);
		parent = last_id(&view->nodes);
	}
	return parent;
}

static uint32_t add_thread_and_stack(struct converter *converter, const struct cause *cause)
{
	uint32_t node = converter->waits.items[cause->parent];
	if (cause->parent) {
		SCOPED(free_at) char *name =
			phraser_thread_name(&converter->phraser, cause->thread);
		SCOPED(free_at) char *label = xasprintf("→ %s", name);
		node = add_label(converter, node, label);
	}
	return add_stack(converter, node, cause->shown_node);
}

static uint32_t add_cause(struct converter *converter, uint32_t id, enum why_frames frames,
			  bool as_wait)
{
	static const char *const states[] = {
		[THREAD_UNKNOWN] = "[cause unknown]",
		[THREAD_RUNNING] = "[running, no sample]",
		[THREAD_RUNNABLE] = "[waiting for a CPU]",
		[THREAD_SLEEPING] = "[sleeping]",
		[THREAD_UNINTERRUPTIBLE] = "[uninterruptible]",
	};
	const struct cause *cause = &converter->why->causes.all.items[id];
	if (frames == WHY_SENTENCES)
		return add_label(converter, converter->waits.items[cause->parent],
				 phraser_sentence(&converter->phraser, id, as_wait));
	uint32_t node = add_thread_and_stack(converter, cause);
	bool is_sampled = cause->state == THREAD_RUNNING && cause->node;
	return as_wait || is_sampled ? node : add_label(converter, node, states[cause->state]);
}

static void add_entries(struct converter *converter, enum why_frames frames,
			struct profile *profile)
{
	const struct why *why = converter->why;
	SCOPED(vec_free) struct cause_chain chain = { 0 };
	vec_extend_to(&converter->waits, why->causes.all.count);
	vec_each(id, &why->rows) {
		causes_chain(&why->causes, *id, &chain);
		vec_each(link, &chain) {
			if (*link != *id && !converter->waits.items[*link])
				converter->waits.items[*link] =
					add_cause(converter, *link, frames, true);
		}
		const struct cause *cause = &why->causes.all.items[*id];
		struct profile_entry entry = {
			.thread = why->causes.all.items[chain.items[0]].thread,
			.node = add_cause(converter, *id, frames, false),
			.cpu = NO_ID,
			.cost = { .samples = cause->pieces,
				  .weight = (double)cause->weight,
				  .weight_squares = cause->weight_squares },
		};
		vec_push(&profile->entries, entry);
		cost_add(&profile->sum, &entry.cost);
	}
}

static void add_event(struct catalog *catalog, const struct why *why, struct profile *profile)
{
	vec_push(&catalog->events, (struct event){ .name = catalog_text(catalog, WALL_TIME_NAME),
						   .unit = UNIT_NANOSECONDS,
						   .derived = true });
	profile->event = last_id(&catalog->events);
	SCOPED(free_at) struct cost *costs = xcalloc(catalog->runs.count, sizeof(*costs));
	vec_each(entry, &profile->entries)
		cost_add(&costs[catalog_process_of(catalog, entry->thread)->run], &entry->cost);
	vec_each(run, &why->runs)
		vec_push(&catalog->run_events, (struct run_event){ .run = *run,
								   .event = profile->event,
								   .samples = costs[*run].samples,
								   .weight = costs[*run].weight });
	profile->event_sets = event_sets_of(catalog);
	profile->events = event_sets_whole(&profile->event_sets, profile->event);
	profile->unit = UNIT_NANOSECONDS;
	vec_extend_to(&profile->weight_fields, catalog->events.count);
}

struct error *why_open_profile(const struct database *database,
			       const struct profile_request *request, enum why_frames frames,
			       struct warnings *warnings, struct profile **out)
{
	if (request->weight)
		return error_usage("--why weighs by time, so it takes no --weight");
	SCOPED(why_free) struct why why = { 0 };
	TRY(why_find(&why, database, request));
	struct profile *profile = xcalloc(1, sizeof(*profile));
	struct converter converter = { .why = &why,
				       .catalog = database->catalog,
				       .view = &why.selection.view,
				       .phraser.causes = &why.causes };
	add_entries(&converter, frames, profile);
	add_event(database->catalog, &why, profile);
	phraser_free(&converter.phraser);
	idmap_free(&converter.locations);
	vec_free(&converter.waits);

	profile->selection = why.selection;
	why.selection = (struct selection){ 0 };
	profile->catalog = database->catalog;
	profile->view = &profile->selection.view;
	vec_each(text, &why.warnings)
		warnings_add(warnings, "%s", *text);
	*out = profile;
	return NULL;
}
