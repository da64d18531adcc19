#include "query/profile.h"

#include <math.h>

#include "base/text.h"
#include "query/events.h"
#include "query/filter_table.h"
#include "query/run_filter.h"
#include "store/run_labels.h"
#include "store/total_reader.h"

static enum unit unit_of_field(const char *name)
{
	bool is_size = strstr(name, "size") || strstr(name, "bytes") || text_equal(name, "len");
	return is_size ? UNIT_BYTES : UNIT_COUNT;
}

static struct error *choose_weight(struct profile *profile, const char *weight)
{
	const struct catalog *catalog = profile->catalog;
	vec_extend_to(&profile->weight_fields, catalog->events.count);
	if (!weight || text_equal(weight, "period") || !profile->event) {
		profile->unit = catalog->events.items[profile->event].unit;
		return NULL;
	}
	profile->weighting = text_equal(weight, "samples") ? WEIGHT_SAMPLES : WEIGHT_FIELD;
	if (profile->weighting == WEIGHT_SAMPLES)
		return NULL;
	vec_each(event, &profile->events->events) {
		uint32_t *field = &profile->weight_fields.items[*event];
		TRY(error_wrap(events_find_field(catalog, *event, weight, field),
			       "--weight takes period, samples or a field"));
		enum field_type type = catalog->fields.items[*field].type;
		if (type == FIELD_TEXT || type == FIELD_BYTES)
			return error_new("field '%s' is not a number, so it cannot be a weight",
					 weight);
	}
	profile->unit = unit_of_field(weight);
	return NULL;
}

static void note_moved(struct profile *profile, uint32_t stack, const struct cost *cost)
{
	if (selection_moves_stack(&profile->selection, stack))
		cost_add(&profile->moved, cost);
	else if (profile->view->ends_in_art.count && profile->view->ends_in_art.items[stack])
		cost_add(&profile->moved_from_art, cost);
}

static bool is_idle(const struct selection *selection, struct context_evidence evidence)
{
	return thread_is_idle_task(&selection->catalog->threads.items[evidence.thread]) &&
	       selection_context_of(selection, evidence) == WORK_IDLE;
}

static void keep_total(void *context, const struct total *total)
{
	struct profile *profile = context;
	const struct selection *selection = &profile->selection;
	struct context_evidence evidence = { .thread = total->thread,
					     .node = selection_whole_leaf(selection, total->stack),
					     .event = profile->event };
	if (!selection_keeps_stack(selection, total->thread, total->stack) ||
	    !selection_keeps_context(selection, evidence))
		return;
	struct profile_entry entry = { .thread = total->thread,
				       .node = profile->view->leaves.items[total->stack],
				       .cpu = NO_ID,
				       .is_idle = is_idle(selection, evidence),
				       .cost = { .samples = total->samples,
						 .weight = total->weight,
						 .weight_squares = total->weight_squares } };
	if (profile->weighting == WEIGHT_SAMPLES)
		entry.cost.weight = entry.cost.weight_squares = entry.cost.samples;
	if (selection->filter.traits.context)
		entry.traits = trait_table_id(
			selection->traits, selection_context_of(selection, evidence), 0, 0, NULL);
	note_moved(profile, total->stack, &entry.cost);
	vec_push(&profile->entries, entry);
}

static struct error *read_totals(struct profile *profile)
{
	vec_reserve(&profile->entries, profile->view->stacks->count);
	vec_each(event, &profile->events->events)
		TRY(totals_read(profile->selection.database, profile->view->stacks, *event,
				keep_total, profile));
	return NULL;
}

struct weighing {
	const struct profile *profile;
	struct error *(*visit)(void *context, const struct sample *sample);
	void *context;
};

static struct error *weigh(void *context, const struct sample *sample, bool *stop)
{
	const struct weighing *weighing = context;
	const struct profile *profile = weighing->profile;
	struct sample weighed = *sample;
	*stop = false;
	if (profile->weighting == WEIGHT_SAMPLES)
		weighed.weight = sample->count;
	if (profile->weighting == WEIGHT_FIELD) {
		uint32_t id = profile->weight_fields.items[sample->event];
		const struct field *field = &profile->catalog->fields.items[id];
		const struct field_reading *value = &sample->fields[id];
		if (value->kind != READING_NUMBER)
			return error_new("field '%s' is not a number in every sample", field->name);
		weighed.weight = field->type == FIELD_SIGNED ? (double)value->number
							     : (double)(uint64_t)value->number;
	}
	return weighing->visit(weighing->context, &weighed);
}

static struct error *scan_weighed(struct weighing weighing, bool in_time_order)
{
	const struct profile *profile = weighing.profile;
	SCOPED(free_at) bool *events = xcalloc(profile->catalog->events.count, sizeof(bool));
	SCOPED(free_at) bool *fields = xcalloc(profile->catalog->fields.count, sizeof(bool));
	vec_each(event, &profile->events->events)
		events[*event] = fields[profile->weight_fields.items[*event]] = true;
	return scan_samples(&profile->selection,
			    &(struct sample_scan){ .events = events,
						   .fields = fields,
						   .in_time_order = in_time_order,
						   .reads_ahead = !in_time_order,
						   .visit = weigh,
						   .context = &weighing });
}

struct error *profile_each_sample(const struct profile *profile,
				  struct error *(*visit)(void *context,
							 const struct sample *sample),
				  void *context)
{
	return scan_weighed(
		(struct weighing){ .profile = profile, .visit = visit, .context = context }, true);
}

struct summing {
	struct profile *profile;
	bool by_cpu;
	struct idmap kinds, index;
};

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct summing *summing = context;
	struct profile *profile = summing->profile;
	const struct selection *selection = &profile->selection;
	struct profile_entry entry = { .thread = sample->thread,
				       .node = sample->node,
				       .cpu = summing->by_cpu ? sample->cpu : NO_ID,
				       .traits = sample_traits(selection, sample),
				       .is_idle = is_idle(selection,
							  sample_evidence(selection, sample)) };
	bool is_plain = entry.cpu == NO_ID && !entry.traits && !entry.is_idle;
	uint32_t kind =
		is_plain ? 0
			 : idmap_number(&summing->kinds,
					pack_ids((uint32_t)entry.cpu, entry.traits), entry.is_idle);
	uint32_t id = idmap_number(&summing->index, pack_ids(entry.thread, entry.node), kind);
	if (id > profile->entries.count)
		vec_push(&profile->entries, entry);
	double squares = sample->count != 0 ? sample->weight * sample->weight / sample->count : 0;
	struct cost cost = { .samples = sample->count,
			     .weight = sample->weight,
			     .weight_squares = squares };
	cost_add(&profile->entries.items[id - 1].cost, &cost);
	note_moved(profile, sample->stack, &cost);
	return NULL;
}

static bool needs_samples(const struct profile *profile, const struct profile_request *request)
{
	const struct filter *filter = &request->filter;
	/* Each sample of a tracepoint has flags that tell an interrupt. */
	bool needs_flags = (filter->contexts || filter->traits.context) &&
			   profile->catalog->events.items[profile->event].is_tracepoint;
	return request->by_cpu || profile->weighting == WEIGHT_FIELD || needs_flags ||
	       trait_request_has_fields(&filter->traits) || filter_needs_samples(filter);
}

static struct error *load_entries(struct profile *profile, const struct database *database,
				  const struct profile_request *request)
{
	struct filter filter = request->filter;
	bool uses_totals = !needs_samples(profile, request);
	filter.view.may_be_coarse &= uses_totals;
	filter.view.naming.will_show = true;
	TRY(filter_select(&filter, database, &profile->selection));
	if (uses_totals)
		return error_wrap(read_totals(profile), "%s", database->name);
	struct summing summing = { .profile = profile, .by_cpu = request->by_cpu };
	struct error *error = scan_weighed(
		(struct weighing){ .profile = profile, .visit = add_sample, .context = &summing },
		false);
	idmap_free(&summing.kinds);
	idmap_free(&summing.index);
	return error;
}

static bool has_fields_asked_for(const struct catalog *catalog, uint32_t event,
				 const struct filter *filter)
{
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++) {
		if (filter->traits.fields[key] &&
		    !event_field(catalog, event, filter->traits.fields[key]))
			return false;
	}
	struct name_list conditions = filter_values(filter, "field");
	for (size_t i = 0; i < conditions.count; i++) {
		SCOPED(free_at) char *name = NULL;
		error_free(field_condition_name(conditions.items[i], &name));
		if (!name || !event_field(catalog, event, name))
			return false;
	}
	return true;
}

/* The first with samples that has the fields which the filter names, if there is one. */
static const struct event_set *default_event(const struct event_sets *sets,
					     const struct database *database,
					     const struct filter *filter)
{
	struct run_set runs = run_filter_choose(filter, database);
	each_row(row, &sets->catalog->run_events) {
		if (row->samples != 0 && run_set_has(runs, row->run) &&
		    has_fields_asked_for(sets->catalog, row->event, filter))
			return event_sets_whole(sets, row->event);
	}
	return event_sets_default(sets, runs);
}

static struct error *fill_profile(struct profile *profile, const struct database *database,
				  const struct profile_request *request)
{
	const struct catalog *catalog = database->catalog;
	const struct filter *filter = &request->filter;
	profile->event_sets = event_sets_of(catalog);
	profile->events = default_event(&profile->event_sets, database, filter);
	if (request->event)
		TRY(event_sets_find(&profile->event_sets, request->event, &profile->events));
	profile->event = profile->events->events.items[0];
	TRY(choose_weight(profile, request->weight));
	TRY(load_entries(profile, database, request));
	vec_each(entry, &profile->entries)
		cost_add(&profile->sum, &entry->cost);
	if (!isfinite(profile->sum.samples + profile->sum.weight))
		return error_wrap(sql_damaged("total_block", "a weight is impossible"), "%s",
				  database->name);
	if (profile->entries.count || filter->may_match_nothing || request->may_be_empty ||
	    profile_event_totals(profile, profile->selection.runs).samples == 0)
		return NULL;
	return selection_empty_error(&profile->selection, profile_event_name(profile));
}

struct error *profile_open(const struct database *database, const struct profile_request *request,
			   struct profile **out)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	profile->catalog = database->catalog;
	profile->view = &profile->selection.view;
	struct error *error = fill_profile(profile, database, request);
	if (error)
		profile_close(profile);
	else
		*out = profile;
	return error;
}

void profile_close(struct profile *profile)
{
	if (!profile)
		return;
	selection_free(&profile->selection);
	event_sets_free(&profile->event_sets);
	vec_free(&profile->weight_fields);
	vec_free(&profile->entries);
	free(profile);
}

const char *profile_event_name(const struct profile *profile)
{
	return profile->events->name;
}

const char *profile_weight_field(const struct profile *profile)
{
	return profile->catalog->fields.items[profile->weight_fields.items[profile->event]].name;
}

struct run_event profile_event_totals(const struct profile *profile, struct run_set runs)
{
	return event_set_totals(profile->catalog, profile->events, runs);
}

void profile_divide_by_captures(struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) double *counts = NULL;
	each_row(fact, &catalog->facts) {
		if (!text_equal(fact->key, FACT_CAPTURES))
			continue;
		counts = counts ? counts : xcalloc(catalog->runs.count, sizeof(*counts));
		counts[fact->run] = (double)strtoull(fact->value, NULL, 10);
	}
	if (!counts)
		return;
	profile->sum = (struct cost){ 0 };
	vec_each(entry, &profile->entries) {
		double count = MAX(counts[catalog_process_of(catalog, entry->thread)->run], 1);
		entry->cost.samples /= count;
		entry->cost.weight /= count;
		entry->cost.weight_squares /= count * count;
		cost_add(&profile->sum, &entry->cost);
	}
}
