/* The threads and the events. Choosing one leads to its functions. */
#include "base/text.h"
#include "cli/browse/view.h"
#include "cli/commands.h"

struct choice {
	char *name;
	char *value; /* of the option that chooses it; NULL for all */
	struct cost cost;
	enum unit unit;
};

struct choices {
	struct view view;
	const char *option;
	double whole; /* 0 if the rows have nothing in common */
	VEC(struct choice) all;
};

static const struct choice *choice_at(const struct view *view, size_t row)
{
	return &((const struct choices *)view)->all.items[row];
}

static void draw_columns(const struct view *view, struct pen *pen)
{
	bool has_shares = ((const struct choices *)view)->whole != 0;
	pen_printf(pen, PLAIN, SHARE_HEADING COUNT_HEADING COUNT_HEADING "Name",
		   has_shares ? "Share" : "", "Samples", "Weight");
}

static void draw_row(const struct view *view, size_t row, struct pen *pen)
{
	const struct choice *choice = choice_at(view, row);
	double whole = ((const struct choices *)view)->whole;
	if (whole != 0)
		view_put_share(pen, choice->cost.weight, whole, true);
	else
		pen_printf(pen, PLAIN, SHARE_HEADING, "");
	view_put_count(pen, choice->cost.samples);
	pen_printf(pen, PLAIN, COUNT_HEADING,
		   format_number(choice->cost.weight, style_of_unit(choice->unit)).text);
	pen_cell(pen, PLAIN, choice->name, pen_room(pen));
}

static bool matches(const struct view *view, size_t row, const char *text)
{
	return strcasestr(choice_at(view, row)->name, text);
}

static struct error *open_choice(const struct view *view, struct view **out)
{
	if (!view->count)
		return NULL;
	SCOPED(scope_release_at) struct scope *scope = NULL;
	TRY(scope_narrow(view->scope, ((const struct choices *)view)->option,
			 choice_at(view, view->cursor)->value, &scope));
	*out = functions_view(scope);
	return NULL;
}

static void release(struct view *view)
{
	struct choices *choices = (struct choices *)view;
	vec_each(choice, &choices->all) {
		free(choice->name);
		free(choice->value);
	}
	vec_free(&choices->all);
}

static const struct view_kind kind = { .hints = "Enter choose",
				       .draw_columns = draw_columns,
				       .draw_row = draw_row,
				       .matches = matches,
				       .open = open_choice,
				       .free = release };

struct error *threads_view(struct scope *chosen, struct view **out)
{
	SCOPED(free_at) struct grouping *grouping = NULL;
	TRY(grouping_parse("thread", &grouping));
	/* So that one can go from a thread to another. */
	SCOPED(scope_release_at) struct scope *scope = NULL;
	if (scope_value(chosen, "tid"))
		TRY(scope_narrow(chosen, "tid", NULL, &scope));
	else
		scope = scope_hold(chosen);
	const struct profile *profile = scope->profile;
	struct choices *choices = view_new(sizeof(*choices), &kind, scope, xstrdup("Threads"));
	choices->option = "tid";
	choices->whole = profile->sum.weight;
	vec_push(&choices->all,
		 (struct choice){ xstrdup("all threads"), NULL, profile->sum, profile->unit });
	SCOPED(vec_free) struct top_rows rows = top_rows(profile, grouping);
	top_sort(&rows, false);
	vec_each(row, &rows) {
		SCOPED(free_at) char *name = group_describe(grouping, &row->group);
		if (row->group.tid != NO_ID)
			vec_push(&choices->all,
				 (struct choice){ xasprintf("%s (%d)", name, row->group.tid),
						  xasprintf("%d", row->group.tid), row->self,
						  profile->unit });
	}
	choices->view.count = choices->all.count;
	choices->view.cursor = choices->all.count > 1;
	choices->view.recipe =
		(struct recipe){ .command = &top_command, .options = { "--by", "thread" } };
	*out = &choices->view;
	return NULL;
}

struct view *events_view(struct scope *scope)
{
	const struct profile *profile = scope->profile;
	struct choices *choices =
		view_new(sizeof(*choices), &kind, scope, xstrdup("Events, before any filter"));
	choices->option = event_option.name;
	each_row(set, &profile->event_sets.all) {
		struct run_event totals =
			event_set_totals(profile->catalog, set, profile->selection.runs);
		if (totals.samples == 0)
			continue;
		if (set == profile->events)
			choices->view.cursor = choices->all.count;
		vec_push(
			&choices->all,
			(struct choice){
				xstrdup(set->name), xstrdup(set->name),
				(struct cost){ .samples = totals.samples, .weight = totals.weight },
				profile->catalog->events.items[set->events.items[0]].unit });
	}
	choices->view.count = choices->all.count;
	choices->view.recipe.command = &info_command;
	return &choices->view;
}
