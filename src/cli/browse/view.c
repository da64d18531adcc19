#include "cli/browse/view.h"

#include "base/text.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5
#define WIDEST_BINARY 24

void *view_new(size_t size, const struct view_kind *kind, struct scope *scope, char *title)
{
	struct view *view = xcalloc(1, size);
	*view = (struct view){ .kind = kind, .scope = scope_hold(scope), .fd = -1 };
	view->title = title;
	return view;
}

void view_free(struct view *view)
{
	if (view->kind->free)
		view->kind->free(view);
	scope_release(view->scope);
	free(view->title);
	free(view);
}

static void keep_in_sight(struct view *view, size_t height)
{
	size_t last_top = view->count - MIN(view->count, height);
	if (view->kind->has_no_cursor)
		view->top = view->cursor;
	else
		view->top = MIN(MAX(view->top, view->cursor + 1 - MIN(view->cursor + 1, height)),
				view->cursor);
	view->top = MIN(view->top, last_top);
}

void view_draw(struct view *view, struct area area)
{
	const struct view_kind *kind = view->kind;
	if (kind->draw) {
		kind->draw(view, area);
		return;
	}
	if (kind->draw_columns && area.height > 1) {
		kind->draw_columns(view, &(struct pen){ .row = area.first++, .ink = INK_BOLD });
		area.height--;
	}
	keep_in_sight(view, area.height);
	for (size_t i = 0; i < area.height && view->top + i < view->count; i++) {
		bool is_chosen = view->top + i == view->cursor && !kind->has_no_cursor;
		struct pen pen = { .row = area.first + i, .ink = is_chosen ? INK_INVERSE : 0 };
		kind->draw_row(view, view->top + i, &pen);
		if (is_chosen)
			pen_fill(&pen, PLAIN, screen_width());
	}
}

bool view_press(struct view *view, int key, size_t height)
{
	if (view->kind->press && view->kind->press(view, key))
		return true;
	size_t from = view->kind->has_no_cursor ? view->top : view->cursor;
	size_t step = key == KEY_ARROW_UP || key == KEY_ARROW_DOWN ? 1
		      : key == KEY_PAGE_UP || key == KEY_PAGE_DOWN ? MAX(height, 3) - 2
								   : view->count;
	if (key == KEY_ARROW_UP || key == KEY_PAGE_UP || key == KEY_FIRST)
		view->cursor = from - MIN(from, step);
	else if (key == KEY_ARROW_DOWN || key == KEY_PAGE_DOWN || key == KEY_LAST)
		view->cursor = MIN(from + step, MAX(view->count, 1) - 1);
	else
		return false;
	/* Keys may come faster than pictures. */
	if (view->kind->has_no_cursor)
		keep_in_sight(view, height);
	return true;
}

bool view_find(struct view *view, const char *text, int step)
{
	return (view->kind->find ? view->kind->find : view_find_row)(view, text, step);
}

bool view_find_row(struct view *view, const char *text, int step)
{
	for (size_t i = step != 0; i < view->count + (step != 0); i++) {
		size_t row = (step < 0 ? view->cursor + view->count - i : view->cursor + i) %
			     view->count;
		if (view->kind->matches(view, row, text)) {
			view->cursor = row;
			return true;
		}
	}
	return false;
}

const char *view_typed_name(const struct scope *scope, uint32_t function)
{
	struct catalog *catalog = scope->database->catalog;
	const char *name = function_rows_short_name(scope->profile->view->functions, function);
	const char *dso = catalog_dso_of(catalog, function)->name;
	/* As a flame graph calls it, so that it means only this binary's. */
	SCOPED(free_at) char *bracketed = xasprintf(*dso == '[' ? "%s" : "[%s]", dso);
	return catalog_text(catalog, text_equal(name, UNKNOWN_NAME) ? bracketed : name);
}

bool view_function_matches(const struct scope *scope, uint32_t function, const char *text)
{
	struct function_rows *rows = scope->profile->view->functions;
	return strcasestr(function_rows_shown(rows, function), text) ||
	       (strpbrk(text, "(<") && strcasestr(function_rows_get(rows, function).name, text));
}

void view_put_share(struct pen *pen, double weight, double whole, bool shows_heat)
{
	double percent = whole != 0 ? 100 * weight / whole : 0;
	enum colour heat = percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? YELLOW : PLAIN;
	pen_printf(pen, shows_heat ? heat : PLAIN, SHARE_HEADING,
		   format_number(percent, STYLE_PERCENT).text);
}

void view_put_count(struct pen *pen, double samples)
{
	pen_printf(pen, PLAIN, COUNT_HEADING, format_number(samples, STYLE_COUNT).text);
}

void view_put_function(struct pen *pen, const struct scope *scope, uint32_t function)
{
	size_t binary_width = MIN(screen_width() / 5 + 1, WIDEST_BINARY);
	size_t name_width = pen_room(pen) - MIN(pen_room(pen) / 2, binary_width + 1);
	const struct profile *profile = scope->profile;
	pen_name(pen, PLAIN,
		 function ? function_rows_shown(profile->view->functions, function) : "Function",
		 name_width);
	pen_put(pen, PLAIN, " ");
	pen_cell(pen, function ? DIM : PLAIN,
		 function ? catalog_dso_of(profile->catalog, function)->name : "Binary",
		 binary_width);
}
