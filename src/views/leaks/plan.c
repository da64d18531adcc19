#include "views/leaks/plan.h"

#include <inttypes.h>

#include "base/choices.h"
#include "base/text.h"
#include "query/events.h"

const char *const leak_scope_names[] = { "global", "process", NULL };

static const struct leak_preset no_preset = { 0 };

struct planner {
	struct leak_plan *plan;
	const struct catalog *catalog;
	struct run_set runs;
	const struct leak_choice *choice;
};

#define each_source(source, planner) each_row(source, &(planner)->plan->sources)

static uint32_t event_of(const struct planner *planner, const struct leak_source *source)
{
	return row_id(&planner->plan->sources, source);
}

static const char *name_of(const struct planner *planner, const struct leak_source *source)
{
	return planner->catalog->events.items[event_of(planner, source)].name;
}

/* Text input knows no fields of an event that never fired. */
static bool has_fired(const struct planner *planner, const struct leak_source *source)
{
	return event_totals(planner->catalog, event_of(planner, source), planner->runs).samples !=
	       0;
}

static bool holds(const struct catalog *catalog, struct run_set runs,
		  const struct leak_preset *preset, bool needs_samples)
{
	each_row(row, &catalog->run_events) {
		bool is_return;
		const struct preset_event *known =
			leak_preset_event(preset, &catalog->events.items[row->event], &is_return);
		if (known && leak_role_allocates(known->role) && run_set_has(runs, row->run) &&
		    (row->samples != 0 || !needs_samples))
			return true;
	}
	return false;
}

const struct leak_preset *leak_plan_next_preset(const struct catalog *catalog, struct run_set runs,
						const struct leak_preset *previous)
{
	for (const struct leak_preset *preset = previous ? previous + 1 : leak_presets;
	     preset->name; preset++) {
		if (holds(catalog, runs, preset, true))
			return preset;
	}
	for (const struct leak_preset *preset = leak_presets; !previous && preset->name; preset++) {
		if (holds(catalog, runs, preset, false))
			return preset;
	}
	return NULL;
}

static struct error *nothing_to_pair(const struct planner *planner, const char *kind)
{
	SCOPED(choices_free) struct choices events = { 0 };
	each_row(row, &planner->catalog->run_events) {
		if (run_set_has(planner->runs, row->run))
			choices_add(&events, planner->catalog->events.items[row->event].name);
	}
	SCOPED(free_at) char *list = choices_list(&events);
	return error_new("no %s allocations were recorded (the events are: %s); --list-presets "
			 "shows how to record them, and --alloc and --free pair any others",
			 kind, *list ? list : "none");
}

static struct error *find_preset(struct planner *planner, const char *name)
{
	SCOPED(choices_free) struct choices names = { 0 };
	for (const struct leak_preset *preset = leak_presets; preset->name; preset++) {
		choices_add(&names, preset->name);
		if (!text_equal(preset->name, name))
			continue;
		planner->plan->preset = preset;
		return holds(planner->catalog, planner->runs, preset, false)
			       ? NULL
			       : nothing_to_pair(planner, name);
	}
	struct error *error = choices_error(&names, "preset", name);
	error->kind = ERROR_USAGE;
	return error;
}

/* Runs of perf and of ftrace spell one event in two ways, and a name means both. */
static struct error *mark_event(struct planner *planner, const char *name, enum leak_role role)
{
	const struct catalog *catalog = planner->catalog;
	uint32_t found;
	TRY(events_find_by_name(catalog, name, &found));
	const char *short_name = leak_event_short_name(&catalog->events.items[found]);
	each_source(source, planner)
	{
		const struct event *event = &catalog->events.items[event_of(planner, source)];
		bool is_respelt = (text_equal(catalog->events.items[found].name, short_name) ||
				   text_equal(event->name, short_name)) &&
				  text_equal(leak_event_short_name(event), short_name);
		if (event_of(planner, source) == found || is_respelt)
			source->role = source->role && source->role != role ? ROLE_SIGNED : role;
	}
	return NULL;
}

static struct error *mark_events(struct planner *planner, struct name_list names,
				 enum leak_role role)
{
	for (size_t i = 0; i < names.count; i++) {
		SCOPED(free_at) char *copy = xstrdup(names.items[i]);
		for (char *rest = copy, *name; (name = strsep(&rest, ","));)
			TRY(mark_event(planner, name, role));
	}
	return NULL;
}

static bool is_family(const struct planner *planner, const struct leak_preset *preset)
{
	each_source(source, planner)
	{
		bool is_return;
		const struct preset_event *known = leak_preset_event(
			preset, &planner->catalog->events.items[event_of(planner, source)],
			&is_return);
		if (source->role &&
		    (!known ||
		     (leak_role_allocates(source->role) && !leak_role_allocates(known->role)) ||
		     (leak_role_frees(source->role) && !leak_role_frees(known->role))))
			return false;
	}
	return true;
}

static bool has_role(const struct planner *planner, enum leak_role role,
		     const struct preset_event *known)
{
	each_source(source, planner)
	{
		if (source->role == role && (!known || source->known == known))
			return true;
	}
	return false;
}

static bool is_call_named(const struct planner *planner, const struct preset_event *call)
{
	each_source(source, planner)
	{
		if (source->known == call && source->role && !source->is_added)
			return true;
	}
	return false;
}

static void adopt_family(struct planner *planner, bool were_named)
{
	const struct leak_choice *choice = planner->choice;
	each_source(source, planner)
	{
		bool is_return;
		uint32_t event = event_of(planner, source);
		source->known = leak_preset_event(
			planner->plan->preset, &planner->catalog->events.items[event], &is_return);
		if (!source->known || !event_totals(planner->catalog, event, planner->runs).event)
			continue;
		source->is_added = were_named && !source->role;
		source->role = is_return ? ROLE_RETURN : source->known->role;
	}
	/* A call and its return are one event to the user. */
	each_source(source, planner)
	{
		if (source->is_added &&
		    ((choice->is_exact && !is_call_named(planner, source->known)) ||
		     (source->role == ROLE_FREE_BY_PARTIAL_KEY && choice->key)))
			source->role = ROLE_NONE;
	}
	bool is_repeated = has_role(planner, ROLE_FREE, NULL);
	each_source(source, planner)
	{
		if (source->role == ROLE_REPEAT)
			source->role = is_repeated ? ROLE_NONE : ROLE_FREE;
		if (source->role == ROLE_FREE_BY_PARTIAL_KEY && choice->key)
			source->role = ROLE_FREE;
	}
}

static struct error *choose_events(struct planner *planner)
{
	const struct leak_choice *choice = planner->choice;
	struct leak_plan *plan = planner->plan;
	bool were_named = choice->allocs.count || choice->frees.count;
	TRY(mark_events(planner, choice->allocs, ROLE_ALLOCATE));
	TRY(mark_events(planner, choice->frees, ROLE_FREE));
	if (choice->preset) {
		TRY(find_preset(planner, choice->preset));
		if (!is_family(planner, plan->preset))
			return error_usage("those events are not the %s preset's", choice->preset);
	} else if (!were_named) {
		const struct leak_preset *held =
			leak_plan_next_preset(planner->catalog, planner->runs, NULL);
		if (!held)
			return nothing_to_pair(planner, "known");
		plan->preset = held;
	}
	for (const struct leak_preset *preset = leak_presets; !plan->preset->name && preset->name;
	     preset++) {
		if (is_family(planner, preset))
			plan->preset = preset;
	}
	if (plan->preset->name)
		adopt_family(planner, were_named);
	return NULL;
}

static struct error *check_roles(const struct planner *planner)
{
	bool allocates = false, frees = false;
	each_source(source, planner)
	{
		allocates |= leak_role_allocates(source->role);
		frees |= leak_role_frees(source->role);
		bool is_call = leak_role_is_call(source->role);
		if ((is_call || source->role == ROLE_RETURN) && has_fired(planner, source) &&
		    !has_role(planner, is_call ? ROLE_RETURN : source->known->role, source->known))
			return error_new("%s was recorded without its %s; --list-presets shows "
					 "the probes",
					 name_of(planner, source), is_call ? "return" : "entry");
	}
	if (allocates && frees)
		return NULL;
	if (!planner->plan->preset->name || planner->choice->is_exact)
		return error_usage("give both --alloc and --free");
	/* Text lists only the events that fired, so there it may be that nothing was freed. */
	each_row(row, &planner->catalog->run_events) {
		if (allocates && planner->plan->sources.items[row->event].role && !row->period &&
		    !row->frequency)
			return NULL;
	}
	return error_new("no %s event that %s was recorded; --list-presets shows the command",
			 planner->plan->preset->name, allocates ? "frees" : "allocates");
}

static struct error *check_unsampled(const struct planner *planner)
{
	each_row(row, &planner->catalog->run_events) {
		if (!planner->plan->sources.items[row->event].role ||
		    !run_set_has(planner->runs, row->run))
			continue;
		SCOPED(free_at) char *how = NULL;
		if (row->frequency)
			how = xasprintf("%" PRIu64 " times a second", row->frequency);
		else if (row->period > 1)
			how = xasprintf("once in %" PRIu64, row->period);
		else if (!row->period && row->weight > row->samples)
			how = xasprintf("%.0f times in %.0f", row->samples, row->weight);
		if (how)
			return error_new("%s was sampled %s, but pairing needs every allocation "
					 "and every free: record with -c 1, and without -F or -f",
					 planner->catalog->events.items[row->event].name, how);
	}
	return NULL;
}

/* Finds each field of a list. `ids` has room for `limit` of them, and is all 0 on failure. */
static struct error *bind_fields(const struct planner *planner, const struct leak_source *source,
				 const char *names, uint32_t *ids, size_t limit)
{
	SCOPED(free_at) char *copy = xstrdup(names);
	struct error *error = NULL;
	size_t count = 0;
	for (char *rest = copy, *name; !error && (name = strsep(&rest, ",+")); count++)
		error = count < limit
				? events_find_field(planner->catalog, event_of(planner, source),
						    name, &ids[count])
				: error_usage("'%s' has more than %zu fields", names, limit);
	if (error)
		memset(ids, 0, limit * sizeof(*ids));
	return error;
}

static bool try_fields(const struct planner *planner, const struct leak_source *source,
		       const char *names, uint32_t *ids, size_t limit)
{
	struct error *error = bind_fields(planner, source, names, ids, limit);
	bool is_bound = !error;
	error_free(error);
	return is_bound;
}

static struct error *ask_for_key(const struct planner *planner)
{
	SCOPED(vec_free) struct buffer facts = { 0 };
	each_source(source, planner)
	{
		SCOPED(choices_free) struct choices fields = { 0 };
		each_row(field, &planner->catalog->fields) {
			if (field->event == event_of(planner, source))
				choices_add(&fields, field->name);
		}
		SCOPED(free_at) char *list = choices_list(&fields);
		if (source->role)
			buffer_printf(&facts, "; %s has %s", name_of(planner, source),
				      *list ? list : "no fields");
	}
	return error_usage("say which fields pair these events, with --key FIELD,... (and "
			   "--free-key if the free calls them something else)%s",
			   buffer_text(&facts));
}

static size_t key_length(const char *key)
{
	size_t count = 1;
	for (; *key; key++)
		count += *key == ',' || *key == '+';
	return count;
}

static struct error *bind_key(struct planner *planner, struct leak_source *source)
{
	const struct leak_choice *choice = planner->choice;
	struct leak_plan *plan = planner->plan;
	if (choice->key) {
		bool is_free = source->role == ROLE_FREE && choice->free_key;
		return bind_fields(planner, source, is_free ? choice->free_key : choice->key,
				   source->key, MAX_KEY_FIELDS);
	}
	/* Whoever sets a probe names its fields, so those may differ from event to event. */
	for (const struct preset_key *key = plan->preset->keys; key->fields; key++) {
		if ((plan->key && plan->key != key->fields && !plan->preset->is_heap) ||
		    !try_fields(planner, source, key->fields, source->key, MAX_KEY_FIELDS))
			continue;
		plan->key = key->fields;
		plan->scope = key->is_per_process ? SCOPE_PROCESS : SCOPE_GLOBAL;
		return NULL;
	}
	return bind_fields(planner, source, plan->key ? plan->key : plan->preset->keys[0].fields,
			   source->key, MAX_KEY_FIELDS);
}

static struct error *bind_size(struct planner *planner, struct leak_source *source)
{
	const char *const typed[] = { planner->choice->size, NULL };
	const char *const *sizes = typed[0] ? typed : planner->plan->preset->sizes;
	for (const char *const *size = sizes; *size; size++) {
		if (!try_fields(planner, source, *size, source->size, MAX_SIZE_FIELDS))
			continue;
		if (!planner->plan->size)
			planner->plan->size = *size;
		return NULL;
	}
	if (!*sizes && source->role == ROLE_SIGNED)
		return error_usage("%s both allocates and frees, so --size must name a field whose "
				   "sign says which",
				   name_of(planner, source));
	/* A free's own size only says how much the unmatched ones come to. */
	if (!*sizes || (source->role == ROLE_FREE && !planner->plan->preset->size_is_order))
		return NULL;
	return bind_fields(planner, source, *sizes, source->size, MAX_SIZE_FIELDS);
}

static struct error *bind_source(struct planner *planner, struct leak_source *source)
{
	const struct catalog *catalog = planner->catalog;
	struct leak_plan *plan = planner->plan;
	uint32_t event = event_of(planner, source);
	enum leak_role role = source->role;
	if (role != ROLE_FREE_BY_PARTIAL_KEY && role != ROLE_CALL && role != ROLE_CALL_ARRAY)
		TRY(bind_key(planner, source));
	if (role != ROLE_RETURN)
		TRY(bind_size(planner, source));
	if (role == ROLE_CALL_ARRAY && !(source->item_count = event_field(catalog, event, "n")))
		TRY(events_find_field(catalog, event, "nmemb", &source->item_count));
	if (plan->preset->owner)
		source->owner = event_field(catalog, event, plan->preset->owner);
	if (leak_role_allocates(role))
		source->call_site = event_field(catalog, event, "call_site");
	if (plan->rules.has_partial_keys) {
		source->partial_id = event_field(catalog, event, "id");
		source->partial_address = event_field(catalog, event, "gpuaddr");
	}
	return NULL;
}

static struct error *bind_sources(struct planner *planner)
{
	const struct leak_choice *choice = planner->choice;
	struct leak_plan *plan = planner->plan;
	if (!choice->key && (!plan->preset->name || choice->free_key))
		return ask_for_key(planner);
	if (choice->free_key && key_length(choice->free_key) != key_length(choice->key))
		return error_usage("--key and --free-key need the same number of fields");
	plan->key = choice->key;
	plan->scope = plan->preset->is_heap ? SCOPE_PROCESS : SCOPE_GLOBAL;
	plan->rules.has_partial_keys = has_role(planner, ROLE_FREE_BY_PARTIAL_KEY, NULL);
	each_source(source, planner)
	{
		if (source->role && has_fired(planner, source))
			TRY(bind_source(planner, source));
	}
	if (!plan->key)
		plan->key = plan->preset->keys[0].fields;
	if (!plan->size)
		plan->size = choice->size ? choice->size : plan->preset->sizes[0];
	return NULL;
}

struct error *leak_plan_make(struct leak_plan *plan, const struct catalog *catalog,
			     struct run_set runs, const struct leak_choice *choice)
{
	*plan = (struct leak_plan){ .preset = &no_preset };
	struct planner planner = {
		.plan = plan, .catalog = catalog, .runs = runs, .choice = choice
	};
	vec_extend_to(&plan->sources, catalog->events.count);
	TRY(choose_events(&planner));
	TRY(check_roles(&planner));
	TRY(check_unsampled(&planner));
	TRY(bind_sources(&planner));
	if (choice->has_scope)
		plan->scope = choice->scope;
	plan->size_is_page = plan->preset->size_is_page && !plan->size;
	if (plan->size_is_page)
		plan->size = "the page size";
	plan->size_is_order = plan->preset->size_is_order && text_equal(plan->size, "order");
	plan->has_page_ranges =
		plan->size_is_order && text_equal(plan->key, "pfn") && plan->scope == SCOPE_GLOBAL;
	plan->rules.dies_with_owner =
		plan->preset->name ? plan->preset->dies_with_process : plan->scope == SCOPE_PROCESS;
	plan->rules.frees_follow_exit = !plan->preset->is_heap;
	return NULL;
}

void leak_plan_free(struct leak_plan *plan)
{
	vec_free(&plan->sources);
}
