/* A function between its callers and its callees, as `pdb callers` lists them. */
#include "base/text.h"
#include "cli/browse/view.h"
#include "cli/commands.h"
#include "views/callers/callers.h"

struct relatives {
	struct view view;
	struct callers found;
};

/* The callers come first, then the function, and then the callees. */
static const struct top_row *row_at(const struct view *view, size_t row)
{
	const struct callers *found = &((const struct relatives *)view)->found;
	size_t callers = found->callers.count;
	return row < callers    ? &found->callers.items[row]
	       : row == callers ? &found->function
				: &found->callees.items[row - callers - 1];
}

static void draw_columns(const struct view *view, struct pen *pen)
{
	pen_printf(pen, PLAIN, "%-7s" SHARE_HEADING SHARE_HEADING COUNT_HEADING, "", "Of it",
		   "Of all", "Samples");
	view_put_function(pen, view->scope, 0);
}

static void draw_row(const struct view *view, size_t index, struct pen *pen)
{
	const struct callers *found = &((const struct relatives *)view)->found;
	const struct top_row *row = row_at(view, index);
	bool is_own = row == &found->function;
	const struct cost *cost = is_own ? &row->self : &row->total;
	pen->ink |= is_own ? INK_BOLD : 0;
	pen_printf(pen, is_own ? PLAIN : DIM, "%-7s",
		   is_own                         ? "self"
		   : index < found->callers.count ? "caller"
						  : "callee");
	view_put_share(pen, cost->weight, found->function.total.weight, true);
	view_put_share(pen, cost->weight, view->scope->profile->sum.weight, false);
	view_put_count(pen, cost->samples);
	view_put_function(pen, view->scope, row->group.function_key);
}

static bool matches(const struct view *view, size_t row, const char *text)
{
	return view_function_matches(view->scope, row_at(view, row)->group.function_key, text);
}

static uint32_t function(const struct view *view)
{
	return row_at(view, view->cursor)->group.function_key;
}

static void release(struct view *view)
{
	callers_free(&((struct relatives *)view)->found);
}

struct error *relatives_view(struct scope *scope, uint32_t key, struct view **out)
{
	static const struct view_kind kind = { .hints = "Enter follow  a code",
					       .draw_columns = draw_columns,
					       .draw_row = draw_row,
					       .matches = matches,
					       .function = function,
					       .free = release };
	const char *typed = view_typed_name(scope, key);
	SCOPED(callers_free) struct callers found = { 0 };
	TRY(callers_find(scope->profile, typed, &found));
	struct value share = share_value(found.function.total.weight, scope->profile->sum.weight);
	struct relatives *relatives =
		view_new(sizeof(*relatives), &kind, scope,
			 xasprintf("Callers and callees of %s, %s in total", typed,
				   format_number(share.number, STYLE_PERCENT).text));
	relatives->view.count = found.callers.count + 1 + found.callees.count;
	relatives->view.cursor = found.callers.count;
	relatives->view.recipe = (struct recipe){ .command = &callers_command, .operand = typed };
	relatives->found = found;
	found = (struct callers){ 0 };
	*out = &relatives->view;
	return NULL;
}
