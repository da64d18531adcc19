#include "query/frame_filters.h"

#include "base/text.h"
#include "query/filter_names.h"

static const char *dso_name_of(const struct catalog *catalog, uint32_t dso,
			       char space[static NAME_SPACE])
{
	*space = '\0';
	const char *name = catalog->dsos.items[dso].name;
	return name && !text_equal(name, HIDDEN_NAME) ? name : NULL;
}

/* The caller owns the result. */
static bool *functions_in(const struct catalog *catalog, const bool *dsos)
{
	bool *functions = xcalloc(catalog->functions.count, sizeof(bool));
	for (size_t id = 1; id < catalog->functions.count; id++)
		functions[id] = dsos[catalog->functions.items[id].dso];
	return functions;
}

/* The caller owns *out. */
static struct error *find_functions_in(struct selection *selection, struct name_list binaries,
				       bool **out)
{
	struct chooser chooser = { .what = "binary",
				   .count = selection->catalog->dsos.count,
				   .name_of = dso_name_of,
				   .is_meant = filter_binary_matches,
				   .unmatched = selection_unmatched(selection) };
	SCOPED(free_at) bool *dsos = xcalloc(chooser.count, sizeof(bool));
	memset(dsos, true, chooser.count);
	TRY(filter_keep_named(selection->catalog, &chooser, binaries, dsos));
	*out = functions_in(selection->catalog, dsos);
	return NULL;
}

static struct error *narrow_by_binaries(struct selection *selection, struct name_list binaries,
					enum frame_test test)
{
	bool *functions;
	TRY(find_functions_in(selection, binaries, &functions));
	selection_add_frame_rule(selection, test, functions);
	return NULL;
}

struct error *frame_filter_dso(struct selection *selection, struct name_list values)
{
	return narrow_by_binaries(selection, values, LEAF_MATCHES);
}

struct error *frame_filter_through(struct selection *selection, struct name_list values)
{
	return narrow_by_binaries(selection, values, SOME_FRAME_MATCHES);
}

static struct error *narrow_mode(struct selection *selection, bool is_kernel)
{
	const struct catalog *catalog = selection->catalog;
	SCOPED(free_at) bool *dsos = xcalloc(catalog->dsos.count, sizeof(bool));
	each_row(dso, &catalog->dsos)
		dsos[row_id(&catalog->dsos, dso)] = dso_kind_is_kernel(dso->kind) == is_kernel;
	selection_add_frame_rule(selection, LEAF_MATCHES, functions_in(catalog, dsos));
	return NULL;
}

struct error *frame_filter_kernel(struct selection *selection, struct name_list values)
{
	(void)values;
	return narrow_mode(selection, true);
}

struct error *frame_filter_user(struct selection *selection, struct name_list values)
{
	(void)values;
	return narrow_mode(selection, false);
}

/* Each pattern is a rule of its own, so a stack must pass them all. */
static struct error *narrow_by_patterns(struct selection *selection, struct name_list patterns,
					enum frame_test test)
{
	bool may_match_nothing = selection->filter.may_match_nothing || test == NO_FRAME_MATCHES;
	for (size_t i = 0; i < patterns.count; i++) {
		bool *functions = xcalloc(selection->catalog->functions.count, sizeof(bool));
		selection_add_frame_rule(selection, test, functions);
		TRY(filter_match_functions(&selection->view, patterns.items[i], may_match_nothing,
					   functions));
	}
	return NULL;
}

struct error *frame_filter_focus(struct selection *selection, struct name_list values)
{
	return narrow_by_patterns(selection, values, SOME_FRAME_MATCHES);
}

struct error *frame_filter_ignore(struct selection *selection, struct name_list values)
{
	return narrow_by_patterns(selection, values, NO_FRAME_MATCHES);
}

/* Marks the functions that any of the patterns matches. */
static struct error *mark_matches(const struct stack_view *view, struct name_list patterns,
				  bool may_match_nothing, bool *marks)
{
	const struct catalog *catalog = view->catalog;
	for (size_t i = 0; i < patterns.count; i++) {
		SCOPED(free_at) bool *matches = xcalloc(catalog->functions.count, sizeof(bool));
		TRY(filter_match_functions(view, patterns.items[i], may_match_nothing, matches));
		for (size_t id = 1; id < catalog->functions.count; id++)
			marks[id] |= matches[id];
	}
	return NULL;
}

struct error *frame_filter_hide(struct selection *selection, struct name_list values)
{
	return mark_matches(&selection->view, values, true, selection->hiding->functions.items);
}

struct error *frame_filter_show(struct selection *selection, struct name_list patterns,
				struct name_list binaries)
{
	if (!patterns.count && !binaries.count)
		return NULL;
	SCOPED(free_at) bool *shown = NULL;
	TRY(find_functions_in(selection, binaries, &shown));
	TRY(mark_matches(&selection->view, patterns, selection->filter.may_match_nothing, shown));
	for (size_t id = 1; id < selection->catalog->functions.count; id++)
		selection->hiding->functions.items[id] |= !shown[id];
	return NULL;
}
