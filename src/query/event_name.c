#include "query/event_name.h"

#include <strings.h>

#include "base/text.h"

/* From perf-list(1). The first kind chooses what is counted. The second is of precision,
 * scheduling and reading, but for H, which only says what holds without G. */
#define COUNTING_MODIFIERS "ukhIG"
#define MODIFIERS COUNTING_MODIFIERS "pPSDWebRXH"

/* Others, such as ibs_op and arm_dsu_0, count things of their own under the same words. */
static bool is_core_pmu(const char *name)
{
	return text_equal(name, "cpu") || text_starts_with(name, "cpu_") ||
	       text_starts_with(name, "apple_") || strncasecmp(name, "armv", strlen("armv")) == 0;
}

static bool is_sampling_term(const char *term)
{
	static const char *const terms[] = { "period",      "freq",         "call-graph",
					     "stack-size",  "max-stack",    "time",
					     "branch_type", "inherit",      "no-inherit",
					     "overwrite",   "no-overwrite", NULL };
	SCOPED(free_at) char *key = xstrndup(term, strcspn(term, "="));
	return text_index(terms, key) >= 0;
}

static const char *usual_spelling(const char *term)
{
	if (text_equal(term, "cpu-cycles") || text_equal(term, "cpu_cycles"))
		return "cycles";
	return text_equal(term, "branch-instructions") ? "branches" : term;
}

/* Moves the letters of a last ":MODIFIERS" from `text` to `modifiers`. */
static void take_modifiers(char *text, struct buffer *modifiers)
{
	char *colon = strrchr(text, ':');
	if (!colon || colon[1 + strspn(colon + 1, MODIFIERS)])
		return;
	buffer_puts(modifiers, colon + 1);
	*colon = '\0';
}

static void add_counting_modifiers(struct buffer *quantity, const char *modifiers)
{
	const char *separator = ":";
	for (const char *letter = COUNTING_MODIFIERS; *letter; letter++) {
		if (!strchr(modifiers, *letter))
			continue;
		buffer_printf(quantity, "%s%c", separator, *letter);
		separator = "";
	}
}

/* NAME:MODIFIERS, or HEAD/TERMS/MODIFIERS, whose modifiers perf also writes as
 * HEAD/TERMS:MODIFIERS/. Import adds " #2" to the second of one name. */
struct event_name event_name_parse(const struct event *event, struct strpool *pool)
{
	struct event_name name = { .plain = strpool_intern(pool, event->name) };
	const char *number = strstr(event->name, " #");
	SCOPED(free_at) char *head = xstrndup(event->name, number ? (size_t)(number - event->name)
								  : strlen(event->name));
	SCOPED(vec_free) struct buffer modifiers = { 0 }, plain = { 0 }, quantity = { 0 };
	char *terms = strchr(head, '/'), *end = strrchr(head, '/');
	if (terms != end && !end[1 + strspn(end + 1, ":" MODIFIERS)]) {
		*terms++ = *end++ = '\0';
		take_modifiers(terms, &modifiers);
		buffer_puts(&modifiers, end + strspn(end, ":"));
	} else {
		terms = NULL;
		if (!event->is_tracepoint)
			take_modifiers(head, &modifiers);
	}
	if (terms && *terms && is_core_pmu(head))
		name.core_pmu = strpool_intern(pool, head);
	else
		buffer_puts(&quantity, usual_spelling(head));
	for (const char *term; (term = strsep(&terms, ","));) {
		if (!*term || is_sampling_term(term))
			continue;
		buffer_join(&plain, ",", term);
		buffer_join(&quantity, ",", usual_spelling(term));
	}
	add_counting_modifiers(&quantity, buffer_text(&modifiers));
	name.quantity = strpool_intern(pool, buffer_text(&quantity));
	if (name.core_pmu) {
		buffer_printf(&plain, "%s%s%s", modifiers.count ? ":" : "", buffer_text(&modifiers),
			      number ? number : "");
		name.plain = strpool_intern(pool, buffer_text(&plain));
	}
	return name;
}
