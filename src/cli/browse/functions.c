/* The hot functions, as `pdb top` lists them. */
#include "base/text.h"
#include "cli/browse/view.h"
#include "cli/commands.h"

struct functions {
	struct view view;
	struct top_rows rows;
	bool by_total;
};

static void draw_columns(const struct view *view, struct pen *pen)
{
	bool by_total = ((const struct functions *)view)->by_total;
	pen_printf(pen, PLAIN, SHARE_HEADING SHARE_HEADING COUNT_HEADING,
		   by_total ? "Self" : "*Self", by_total ? "*Total" : "Total", "Samples");
	view_put_function(pen, view->scope, 0);
}

static const struct top_row *row_at(const struct view *view, size_t row)
{
	return &((const struct functions *)view)->rows.items[row];
}

static void draw_row(const struct view *view, size_t index, struct pen *pen)
{
	const struct top_row *row = row_at(view, index);
	double whole = view->scope->profile->sum.weight;
	view_put_share(pen, row->self.weight, whole, true);
	view_put_share(pen, row->total.weight, whole, false);
	view_put_count(pen, row->self.samples);
	view_put_function(pen, view->scope, row->group.function_key);
}

static bool press(struct view *view, int key)
{
	struct functions *functions = (struct functions *)view;
	if (key != 's')
		return false;
	functions->by_total = !functions->by_total;
	top_sort(&functions->rows, functions->by_total);
	view->recipe.options[0] = functions->by_total ? "--sort" : NULL;
	view->recipe.options[1] = "total";
	view->cursor = 0;
	return true;
}

static bool matches(const struct view *view, size_t row, const char *text)
{
	return view_function_matches(view->scope, row_at(view, row)->group.function_key, text);
}

static uint32_t function(const struct view *view)
{
	return view->count ? row_at(view, view->cursor)->group.function_key : 0;
}

static void release(struct view *view)
{
	vec_free(&((struct functions *)view)->rows);
}

struct view *functions_view(struct scope *scope)
{
	static const struct view_kind kind = { .hints = "Enter callers  a code  s sort",
					       .draw_columns = draw_columns,
					       .draw_row = draw_row,
					       .press = press,
					       .matches = matches,
					       .function = function,
					       .free = release };
	struct functions *functions =
		view_new(sizeof(*functions), &kind, scope, xstrdup("Functions"));
	/* A copy with entries of its own, since the other views need the whole stacks. */
	struct profile counted = *scope->profile;
	memset(&counted.entries, 0, sizeof(counted.entries));
	bool is_of_user = text_equal(profile_event_name(&counted), OFF_CPU_NAME);
	if (is_of_user) {
		vec_each(entry, &scope->profile->entries)
			vec_push(&counted.entries, *entry);
		top_count_in_user_frames(&counted);
	}
	functions->rows = top_rows(is_of_user ? &counted : scope->profile, GROUPING_BY_FUNCTION);
	vec_free(&counted.entries);
	top_sort(&functions->rows, false);
	functions->view.count = functions->rows.count;
	functions->view.recipe.command = &top_command;
	return &functions->view;
}
