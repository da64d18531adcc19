#include "import/events.h"

#include "base/bounds.h"
#include "base/text.h"

struct events {
	struct catalog *catalog;
	struct idmap index; /* by name */
	struct idmap uses;  /* of each name, in the current capture */
};

struct events *events_new(struct catalog *catalog)
{
	struct events *events = xmalloc(sizeof(*events));
	*events = (struct events){ .catalog = catalog };
	return events;
}

void events_free(struct events *events)
{
	idmap_free(&events->index);
	idmap_free(&events->uses);
	free(events);
}

void events_begin_capture(struct events *events)
{
	idmap_free(&events->uses);
}

/* The next of "name", "name #2", "name #3" that this capture has not used. */
static const char *unused_name(struct events *events, const char *base)
{
	const char *name = base = catalog_text(events->catalog, base);
	while (idmap_get(&events->uses, (uintptr_t)name, 0)) {
		uint32_t number = ++*idmap_at(&events->uses, (uintptr_t)base, 0);
		SCOPED(free_at) char *numbered = xasprintf("%s #%u", base, number);
		name = catalog_text(events->catalog, numbered);
	}
	*idmap_at(&events->uses, (uintptr_t)name, 0) = 1;
	return name;
}

/* Two events that only share a name must not be summed, so the later one gets a number. */
static struct error *intern_event(struct events *events, const struct event_record *record,
				  uint32_t *out)
{
	struct catalog *catalog = events->catalog;
	const char *name;
	const struct event *known;
	do {
		name = unused_name(events, record->name);
		*out = idmap_get(&events->index, (uintptr_t)name, 0);
		known = &catalog->events.items[*out];
	} while (*out && (known->unit != record->unit || known->derived != record->derived));
	if (*out)
		return NULL;
	if (catalog->events.count > MAX_EVENTS)
		return error_new("more than the limit of %d events", MAX_EVENTS);
	vec_push(&catalog->events, (struct event){ .name = name,
						   .unit = record->unit,
						   .is_tracepoint = record->is_tracepoint,
						   .derived = record->derived,
						   .counts_unknown = record->counts_unknown });
	*out = *idmap_at(&events->index, (uintptr_t)name, 0) = last_id(&catalog->events);
	return NULL;
}

static uint32_t intern_run_event(struct catalog *catalog, uint32_t event,
				 const struct event_record *record)
{
	uint32_t run = last_id(&catalog->runs);
	for (uint32_t id = last_id(&catalog->run_events); catalog->run_events.items[id].run == run;
	     id--) {
		if (catalog->run_events.items[id].event == event)
			return id;
	}
	vec_push(&catalog->run_events, (struct run_event){ .run = run,
							   .event = event,
							   .period = record->period,
							   .frequency = record->frequency,
							   .call_graph = record->call_graph });
	return last_id(&catalog->run_events);
}

static bool has_name(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);
	return text_starts_with(name, wanted) && (!name[length] || strchr(":/", name[length]));
}

struct error *events_find(struct events *events, const struct event_record *record,
			  struct capture_event *out)
{
	*out = (struct capture_event){
		.derived = record->derived,
		.is_tracepoint = record->is_tracepoint,
		.has_dumps = record->call_graph == CALL_GRAPH_DWARF,
		.is_of_switch = has_name(record->name, "sched:sched_switch") ||
				has_name(record->name, "sched_switch") ||
				has_name(record->name, "context-switches") ||
				has_name(record->name, "cs"),
	};
	TRY(intern_event(events, record, &out->id));
	out->run_event = intern_run_event(events->catalog, out->id, record);
	return NULL;
}
