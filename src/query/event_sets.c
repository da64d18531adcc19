#include "query/event_sets.h"

#include "base/choices.h"
#include "base/text.h"
#include "query/events.h"

#define ALONE UINT32_MAX

/*
 * Gives the parts of one event the same number, and other events 0 or ALONE. What one PMU counted
 * twice in a run must not be summed, so its first counting goes with the other PMUs' first, and
 * its second with their second. The caller owns the result.
 */
static uint32_t *number_wholes(const struct event_sets *sets)
{
	const struct catalog *catalog = sets->catalog;
	uint32_t *numbers = xcalloc(catalog->events.count, sizeof(*numbers));
	SCOPED(idmap_free) struct idmap kinds = { 0 }, counters = { 0 }, turns = { 0 },
					wholes = { 0 };
	each_row(row, &catalog->run_events) {
		const struct event *event = &catalog->events.items[row->event];
		const struct event_name *name = &sets->all.items[row->event].parsed;
		if (!name->core_pmu)
			continue;
		uint32_t traits = event->unit << 3 | event->is_tracepoint << 2 |
				  event->derived << 1 | event->counts_unknown;
		uint32_t kind = idmap_number(&kinds, (uintptr_t)name->quantity, traits);
		uint32_t counter = idmap_number(&counters, (uintptr_t)name->core_pmu, kind);
		uint32_t number =
			idmap_number(&wholes, kind, ++*idmap_at(&turns, counter, row->run));
		uint32_t *known = &numbers[row->event];
		*known = !*known || *known == number ? number : ALONE;
	}
	return numbers;
}

static void join_parts(struct event_sets *sets)
{
	size_t count = sets->catalog->events.count;
	SCOPED(free_at) uint32_t *numbers = number_wholes(sets);
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	for (uint32_t event = 1; event < count; event++) {
		if (!numbers[event] || numbers[event] == ALONE)
			continue;
		uint32_t *first = idmap_at(&firsts, numbers[event], 0);
		if (!*first) {
			*first = event;
			continue;
		}
		struct event_set *part = &sets->all.items[*first];
		if (part->whole == part) {
			vec_push(&sets->all, (struct event_set){ .parsed = part->parsed });
			part->whole = vec_last(&sets->all)->whole = vec_last(&sets->all);
			vec_push(&vec_last(&sets->all)->events, *first);
		}
		sets->all.items[event].whole = part->whole;
		vec_push(&sets->all.items[row_id(&sets->all, part->whole)].events, event);
	}
}

/* As perf would name it on one kind of core, unless another has that name. If only one part has
 * samples, the whole goes by that part's name, as it does in the text of the same recording. */
static void name_wholes(struct event_sets *sets)
{
	const struct catalog *catalog = sets->catalog;
	SCOPED(free_at) bool *has_samples = xcalloc(catalog->events.count, sizeof(bool));
	SCOPED(idmap_free) struct idmap taken = { 0 };
	each_row(row, &catalog->run_events)
		has_samples[row->event] |= row->samples != 0;
	vec_each(set, &sets->all) {
		SCOPED(vec_free) struct buffer sampled = { 0 };
		size_t sampled_count = 0;
		const char *name = set->name ? set->name : set->parsed.plain;
		for (size_t i = 0; !set->name && i < set->events.count; i++) {
			const struct event_set *part = &sets->all.items[set->events.items[i]];
			if (part->parsed.plain != set->parsed.plain)
				name = set->parsed.quantity;
			if (has_samples[set->events.items[i]]) {
				buffer_join(&sampled, " + ", part->name);
				sampled_count++;
			}
		}
		if (sampled_count == 1 || (sampled_count && idmap_get(&taken, (uintptr_t)name, 0)))
			name = strpool_intern(&sets->names, buffer_text(&sampled));
		set->name = name;
		set->is_sum = sampled_count > 1;
		*idmap_at(&taken, (uintptr_t)name, 0) = 1;
	}
}

struct event_sets event_sets_of(const struct catalog *catalog)
{
	struct event_sets sets = { .catalog = catalog };
	/* With room for every whole, so that no set moves. */
	vec_reserve(&sets.all, 2 * catalog->events.count);
	vec_extend_to(&sets.all, catalog->events.count);
	vec_each(set, &sets.all) {
		uint32_t id = row_id(&sets.all, set);
		struct event event =
			id ? catalog->events.items[id] : (struct event){ .name = UNKNOWN_NAME };
		set->name = strpool_intern(&sets.names, event.name);
		set->parsed = event_name_parse(&event, &sets.names);
		set->whole = set;
		vec_push(&set->events, id);
	}
	join_parts(&sets);
	name_wholes(&sets);
	return sets;
}

void event_sets_free(struct event_sets *sets)
{
	vec_each(set, &sets->all)
		vec_free(&set->events);
	vec_free(&sets->all);
	strpool_free(&sets->names);
}

const struct event_set *event_sets_default(const struct event_sets *sets, struct run_set runs)
{
	each_row(row, &sets->catalog->run_events) {
		if (row->samples != 0 && run_set_has(runs, row->run))
			return event_sets_whole(sets, row->event);
	}
	return event_sets_whole(sets, sets->catalog->events.count > 1 ? 1 : 0);
}

/* The part or the whole of this event that `typed` is short for, or NULL. */
static const struct event_set *set_called(const struct event_sets *sets, const struct event *event,
					  const char *typed)
{
	const struct event_set *part = &sets->all.items[row_id(&sets->catalog->events, event)];
	if (!part->parsed.core_pmu)
		return event_is_called(event, typed) ? part : NULL;
	if (event_is_called(&(struct event){ .name = part->parsed.plain }, typed) ||
	    text_equal(part->parsed.quantity, typed))
		return part->whole;
	/* "cpu_core/cycles/" is short for "cpu_core/cycles/P" and for "cpu_core/cycles:P/". */
	SCOPED(free_at) char *open = xstrndup(typed, strlen(typed) - text_ends_with(typed, "/"));
	if (!event_is_called(event, open))
		return NULL;
	return text_starts_with(typed, part->parsed.core_pmu) ? part : part->whole;
}

struct error *event_sets_find(const struct event_sets *sets, const char *typed,
			      const struct event_set **out)
{
	each_row(set, &sets->all) {
		*out = set;
		if (text_equal(set->name, typed))
			return NULL;
	}
	SCOPED(choices_free) struct choices matches = { 0 };
	each_row(event, &sets->catalog->events) {
		const struct event_set *set = set_called(sets, event, typed);
		if (!set)
			continue;
		*out = set;
		choices_add(&matches, set->name);
	}
	return event_check_matches(sets->catalog, typed, &matches);
}

bool event_set_has(const struct event_set *set, uint32_t event)
{
	size_t index = count_while(i, set->events.count, set->events.items[i] < event);
	return index < set->events.count && set->events.items[index] == event;
}

struct run_event event_set_totals(const struct catalog *catalog, const struct event_set *set,
				  struct run_set runs)
{
	struct run_event sum = { 0 };
	each_row(row, &catalog->run_events) {
		if (!run_set_has(runs, row->run) || !event_set_has(set, row->event))
			continue;
		if (!sum.event) {
			sum = *row;
			continue;
		}
		sum.samples += row->samples;
		sum.weight += row->weight;
	}
	return sum;
}
