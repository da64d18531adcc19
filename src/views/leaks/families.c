#include "views/leaks/families.h"

#include <math.h>

#include "base/text.h"
#include "output/value.h"
#include "query/events.h"
#include "query/run_filter.h"
#include "views/leaks/render.h"
#include "views/leaks/trend.h"

/* The family after `previous` that a request covers, or NULL. */
static const struct leak_preset *next_family(const struct database *database,
					     const struct leak_request *request,
					     const struct leak_preset *first,
					     const struct leak_preset *previous)
{
	const struct leak_choice *choice = &request->choice;
	if (choice->allocs.count || choice->frees.count)
		return NULL;
	do
		previous = leak_plan_next_preset(
			database->catalog, run_filter_choose(&request->filter, database), previous);
	while (previous && choice->preset &&
	       !(first->companion && text_equal(first->companion, previous->name)));
	return previous;
}

static const struct leak_preset *first_family(const struct database *database,
					      const struct leak_request *request)
{
	if (!request->choice.preset)
		return leak_plan_next_preset(database->catalog,
					     run_filter_choose(&request->filter, database), NULL);
	const struct leak_preset *preset = leak_presets;
	while (preset->name && !text_equal(preset->name, request->choice.preset))
		preset++;
	return preset->name ? preset : NULL;
}

static bool has_event(const struct catalog *catalog, const struct leak_preset *preset,
		      const char *name)
{
	each_row(event, &catalog->events) {
		bool is_return;
		if (event_is_called(event, name) && leak_preset_event(preset, event, &is_return))
			return true;
	}
	return false;
}

/* Keeps in *failure the first reason why a family gave no answer. */
static void add_family(struct leak_families *families, const struct database *database,
		       const struct leak_request *request, const char *name, struct error **failure)
{
	struct leaks *leaks;
	struct error *error = leaks_find(database, request, &leaks);
	if (!error) {
		vec_push(&families->found, leaks);
		return;
	}
	warnings_add(&families->left_out, "%s is left out: %s", name, error->message);
	if (*failure && !database_is_at_fault(error)) {
		error_free(error);
		return;
	}
	error_free(*failure);
	*failure = error;
}

/* A filter or a field to group by need suit only one of the families. */
static struct error *check_match(struct leak_families *families)
{
	vec_each(leaks, &families->found) {
		if (!(*leaks)->mismatch)
			return NULL;
	}
	struct error *error = families->found.items[0]->mismatch;
	families->found.items[0]->mismatch = NULL;
	return error;
}

struct error *leak_families_find(const struct database *database,
				 const struct leak_request *request, struct leak_families *out)
{
	const struct catalog *catalog = database->catalog;
	const struct leak_preset *first = first_family(database, request);
	struct leak_request one = *request;
	struct error *failure = NULL;
	one.is_one_of_several = first && next_family(database, request, first, first);
	for (const struct leak_preset *preset = first; one.is_one_of_several && preset;
	     preset = next_family(database, request, first, preset)) {
		if (request->event && !has_event(catalog, preset, request->event))
			continue;
		one.choice.preset = preset->name;
		add_family(out, database, &one, preset->name, &failure);
		if (database_is_at_fault(failure))
			return failure;
		/* What was named is the first family's, which then must not be left out. */
		if (failure && (one.choice.key || one.choice.size ||
				(request->choice.preset && preset == first)))
			return failure;
		one.choice = (struct leak_choice){ 0 };
	}
	if (!out->found.count && !failure)
		add_family(out, database, request, "", &failure);
	if (!out->found.count || (failure && failure->kind == ERROR_USAGE))
		return failure;
	error_free(failure);
	vec_each(text, &out->left_out)
		warnings_add(&out->found.items[0]->warnings, "%s", *text);
	return check_match(out);
}

void leak_families_free(struct leak_families *families)
{
	vec_each(leaks, &families->found)
		leaks_free(*leaks);
	vec_free(&families->found);
	warnings_free(&families->left_out);
}

/* Why a family that is within the limit may not really be; NULL if the recording shows that it
 * is. The caller owns it. */
static char *reason_to_doubt(const struct leaks *leaks, double allowed)
{
	const struct leak_classes *classes = &leaks->classes;
	double room = allowed - classes->outstanding.bytes;
	if (leaks->gap)
		return xstrdup(leaks->gap);
	if (leaks->keys_may_collide && classes->superseded.bytes > room)
		return xasprintf("%s more was superseded, under a key that may not be unique; "
				 "give a --key that is, or record process ids",
				 format_number(classes->superseded.bytes, STYLE_BYTES).text);
	if (!leaks->plan.preset->is_heap && classes->owner_exited.bytes > room)
		return xasprintf("%s more was never freed by processes that exited; end the "
				 "recording while they run, or choose others with --pid, or count "
				 "it with --include-exited",
				 format_number(classes->owner_exited.bytes, STYLE_BYTES).text);
	return NULL;
}

static struct error *cannot_tell(const char *family, const char *reason)
{
	return error_new("cannot tell whether %s is within --fail-above: %s",
			 family ? family : "the memory", reason);
}

struct error *leak_families_gate(const struct leak_families *families, double allowed)
{
	SCOPED(vec_free) struct buffer excess = { 0 };
	double allocations = 0;
	vec_each(found, &families->found) {
		const struct leaks *leaks = *found;
		double bytes = leaks->classes.outstanding.bytes;
		allocations += leaks->classes.allocated.count;
		if (bytes <= allowed)
			continue;
		buffer_join(&excess, " and ", format_number(bytes, STYLE_COUNT).text);
		buffer_puts(&excess, " bytes");
		if (families->found.count > 1)
			buffer_printf(&excess, " of %s", leaks->plan.preset->name);
	}
	if (excess.count)
		return error_of_kind(
			ERROR_THRESHOLD, "%s are outstanding, and --fail-above allows %s",
			buffer_text(&excess), format_number(floor(allowed), STYLE_COUNT).text);
	if (families->left_out.count)
		return cannot_tell("every family", families->left_out.items[0]);
	vec_each(leaks, &families->found) {
		SCOPED(free_at) char *reason = reason_to_doubt(*leaks, allowed);
		if (reason)
			return cannot_tell((*leaks)->plan.preset->name, reason);
	}
	return allocations > 0
		       ? NULL
		       : cannot_tell(NULL, "no allocation was counted; record while the "
					   "program works, and for longer than any --min-age");
}

/* Why growth might not have shown; NULL if it would have. The caller owns it. */
static char *reason_to_doubt_stillness(const struct leaks *leaks)
{
	const struct leak_classes *classes = &leaks->classes;
	if (leaks->gap || leaks->untested)
		return xstrdup(leaks->gap ? leaks->gap : leaks->untested);
	if (!leaks->has_times || leaks->duration <= 0)
		return xstrdup("growth takes time, and the capture shows none");
	if (leaks->keys_may_collide && classes->superseded.count >= FEWEST_FOR_GROWTH)
		return xstrdup(
			"allocations were superseded under a key that may not be unique; give "
			"a --key that is, or record process ids");
	if (!leaks->plan.preset->is_heap && classes->owner_exited.count >= FEWEST_FOR_GROWTH)
		return xstrdup("processes exited without freeing their memory; end the recording "
			       "while they run, or choose others with --pid, or count it with "
			       "--include-exited");
	vec_each(row, &leaks->rows) {
		const char *reason =
			row->may_hide_growth
				? "its process ended without freeing them; end the recording with it"
			: row->trend == TREND_FREES_MISSED ? "their frees may have been missed"
			: row->trend == TREND_UNKNOWN      ? "their run has no times"
							   : NULL;
		if (!reason || row->classes.outstanding.count < FEWEST_FOR_GROWTH)
			continue;
		SCOPED(free_at) char *name = leak_row_name(leaks, row);
		return xasprintf(
			"%s has %.0f allocations outstanding, and %s (--ignore leaves a function out)",
			name, row->classes.outstanding.count, reason);
	}
	return NULL;
}

struct error *leak_families_gate_growth(const struct leak_families *families)
{
	double allocations = 0;
	vec_each(leaks, &families->found) {
		size_t count;
		const struct leak_row *worst = leak_worst_growth(*leaks, &count);
		allocations += (*leaks)->classes.allocated.count;
		if (!worst)
			continue;
		SCOPED(free_at) char *name = leak_row_name(*leaks, worst);
		return error_of_kind(ERROR_THRESHOLD,
				     "%s %s growing by %s%s, and --fail-growing allows no growth",
				     name, worst->is_sure ? "is" : "seems to be",
				     leak_format_growth(*leaks, worst).text + 1,
				     count > 1 ? ", among others" : "");
	}
	SCOPED(free_at) char *reason =
		families->left_out.count ? xstrdup(families->left_out.items[0]) : NULL;
	if (!reason && allocations < FEWEST_FOR_GROWTH)
		reason =
			xstrdup("too few allocations were counted; record while the program works, "
				"and for longer than any --min-age");
	vec_each(leaks, &families->found)
		reason = reason ? reason : reason_to_doubt_stillness(*leaks);
	return reason ? error_new("cannot tell whether memory is growing: %s", reason) : NULL;
}
