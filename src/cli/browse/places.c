#include "cli/browse/places.h"

#include "base/text.h"
#include "cli/commands.h"
#include "store/interval_reader.h"
#include "views/leaks/plan.h"

static bool has_states(const struct scope *scope)
{
	SCOPED(interval_reader_close) struct interval_reader reader;
	struct error *error = interval_reader_open(&reader, scope->database);
	error_free(error);
	return !error && reader.index.count;
}

static bool has_allocations(const struct scope *scope)
{
	return leak_plan_next_preset(scope->profile->catalog, scope->profile->selection.runs, NULL);
}

static bool has_base(const struct scope *scope)
{
	return scope_value(scope, "base");
}

static bool has_spans(const struct scope *scope)
{
	return scope->profile->catalog->span_names.count > 1;
}

static bool has_counters(const struct scope *scope)
{
	return scope->profile->catalog->counters.count > 1;
}

/* The views that are a command's own output. */
static const struct place {
	char key;
	const char *title;
	struct recipe recipe;
	bool (*is_there)(const struct scope *scope); /* NULL if it always is */
	const char *if_absent;
} places[] = {
#define ALL_ROWS .options = { "--limit", "0" }
	{ 'w',
	  "Why threads waited",
	  { &why_command, ALL_ROWS, .chooses_own_event = true },
	  has_states,
	  "the scheduler's events were not recorded; `pdb why --help` says how" },
	{ 'S',
	  "Time by thread state",
	  { &sched_command, ALL_ROWS, .chooses_own_event = true },
	  has_states,
	  "the scheduler's events were not recorded; `pdb sched --help` says how" },
	{ 'L',
	  "Leaks",
	  { &leaks_command, ALL_ROWS, .chooses_own_event = true },
	  has_allocations,
	  "no allocations were recorded; `pdb leaks --list-presets` says how" },
	{ 'd',
	  "Changes since the base",
	  { &diff_command, ALL_ROWS },
	  has_base,
	  "there is nothing to compare with; start with --base BEFORE" },
	{ 'p',
	  "Spans",
	  { &spans_command, ALL_ROWS, .chooses_own_event = true },
	  has_spans,
	  "no spans were recorded" },
	{ 'c',
	  "Counters",
	  { &counters_command, ALL_ROWS, .chooses_own_event = true },
	  has_counters,
	  "no counters were recorded" },
	{ 'i', "The recording", { &info_command } },
};

static struct view *help_view(struct scope *scope)
{
	struct buffer text = { 0 };
	buffer_puts(&text, "  ↑ ↓ j k    move; PgUp, PgDn, Home and End go further\n"
			   "  Enter      open a function's callers and callees, or choose a row\n"
			   "  a          show a function's instructions and source\n"
			   "  /          search; n and N go to the next and the previous match\n"
			   "  Backspace  go back\n"
			   "  q          quit, and print the command for the last view\n"
			   "\n"
			   "  f  Functions; s sorts them by their own or their total cost\n"
			   "  t  Call tree; → and ← open and close a branch\n"
			   "  r  Tree of callers, from the leaves\n"
			   "  F  Flame graph; z zooms in, and out again\n"
			   "  T  Threads\n"
			   "  e  Events\n");
	for (const struct place *place = places; place < places + COUNT_OF(places); place++)
		buffer_printf(&text, "  %c  %s%s\n", place->key, place->title,
			      !place->is_there || place->is_there(scope) ? ""
			      : place->is_there == has_base              ? " (needs --base)"
									 : " (not recorded)");
	return text_view(scope, "Keys", text);
}

struct error *places_open(struct scope *scope, int key, struct view **out)
{
	if (key == 'T')
		return threads_view(scope, out);
	*out = key == 'f'                 ? functions_view(scope)
	       : key == 't' || key == 'r' ? tree_view(scope, key == 'r')
	       : key == 'F'               ? flame_view(scope)
	       : key == 'e'               ? events_view(scope)
	       : key == '?'               ? help_view(scope)
					  : NULL;
	for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
		if (key != place->key)
			continue;
		if (place->is_there && !place->is_there(scope))
			return error_new("%s", place->if_absent);
		struct recipe recipe = place->recipe;
		recipe.operand =
			recipe.command == &diff_command ? scope_value(scope, "base") : NULL;
		return page_view(scope, place->title, recipe, out);
	}
	return NULL;
}

void places_append_hints(struct buffer *out, const struct scope *scope)
{
	for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
		if (place->is_there && place->is_there(scope))
			buffer_printf(out, "  %c %s", place->key, place->recipe.command->name);
	}
}
