#include "query/events.h"

#include "base/text.h"

/* "cycles" is a part of "cycles:u" and of "cpu_core/cycles/"; "kmalloc" of "kmem:kmalloc". */
bool event_is_called(const struct event *event, const char *typed)
{
	size_t length = strlen(typed);
	const char *part = event->name,
		   *after_prefix = strpbrk(part, event->is_tracepoint ? ":" : "/");
	if (text_equal(part, typed))
		return true;
	if (after_prefix && text_starts_with(after_prefix + 1, typed))
		part = after_prefix + 1;
	else if (event->is_tracepoint && after_prefix && !strchr(typed, ':'))
		return false; /* a system alone is no event */
	if (length && text_starts_with(part, typed) &&
	    (!part[length] || strchr(":/,", part[length])))
		return true;
	/* ftrace text has no systems, but users may still type them. */
	return !after_prefix && strchr(typed, ':') &&
	       text_equal(strchr(typed, ':') + 1, event->name);
}

static struct error *no_such_event(const struct catalog *catalog, const char *typed)
{
	SCOPED(choices_free) struct choices all = { 0 };
	each_row(event, &catalog->events) {
		const char *colon = event->is_tracepoint ? strchr(event->name, ':') : NULL;
		choices_add(&all, colon && !strchr(typed, ':') ? colon + 1 : event->name);
	}
	return choices_error(&all, "event", typed);
}

struct error *event_check_matches(const struct catalog *catalog, const char *typed,
				  const struct choices *matches)
{
	if (matches->names.strings.count <= 1)
		return matches->names.strings.count ? NULL : no_such_event(catalog, typed);
	SCOPED(free_at) char *list = choices_list(matches);
	return error_new("'%s' could be any of these events: %s", typed, list);
}

struct error *events_find_by_name(const struct catalog *catalog, const char *typed, uint32_t *out)
{
	SCOPED(choices_free) struct choices matches = { 0 };
	each_row(event, &catalog->events) {
		if (!event_is_called(event, typed))
			continue;
		*out = row_id(&catalog->events, event);
		if (text_equal(event->name, typed))
			return NULL;
		choices_add(&matches, event->name);
	}
	return event_check_matches(catalog, typed, &matches);
}

struct run_event event_totals(const struct catalog *catalog, uint32_t event, struct run_set runs)
{
	struct run_event sum = { 0 };
	each_row(row, &catalog->run_events) {
		if (row->event != event || !run_set_has(runs, row->run))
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

uint32_t event_field(const struct catalog *catalog, uint32_t event, const char *name)
{
	each_row(field, &catalog->fields) {
		if (field->event == event && text_equal(field->name, name))
			return row_id(&catalog->fields, field);
	}
	return 0;
}

struct error *events_find_field(const struct catalog *catalog, uint32_t event, const char *name,
				uint32_t *out)
{
	*out = event_field(catalog, event, name);
	if (*out)
		return NULL;
	SCOPED(choices_free) struct choices fields = { 0 };
	each_row(field, &catalog->fields) {
		if (field->event == event)
			choices_add(&fields, field->name);
	}
	return error_wrap(choices_error(&fields, "field", name), "%s",
			  catalog->events.items[event].name);
}
