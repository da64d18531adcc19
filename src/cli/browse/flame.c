/* A flame graph in text, with the roots at the top. */
#include <math.h>

#include "base/text.h"
#include "cli/browse/branch_search.h"
#include "cli/commands.h"
#include "query/call_tree.h"

struct flame {
	struct view view;
	struct branches branches;
	struct branch_search search;
	uint32_t chosen, zoomed; /* the second is the first or above it, and has the whole width */
};

/* A branch and its place, in columns. */
struct bar {
	uint32_t branch;
	double left, width;
};

static const struct branch *branch_of(const struct flame *flame, uint32_t id)
{
	return &flame->branches.all.items[id];
}

/* 0 for the whole profile. */
static size_t level_of(const struct flame *flame, uint32_t branch)
{
	return (uint32_t)(branch_of(flame, branch)->depth + 1);
}

static double width_of(const struct flame *flame, uint32_t branch)
{
	double whole = branch_of(flame, flame->zoomed)->total.weight;
	return whole > 0 ? fmax(branch_of(flame, branch)->total.weight, 0) / whole *
				   (double)screen_width()
			 : 0;
}

static unsigned ink_of(const struct flame *flame, uint32_t branch)
{
	const struct scope *scope = flame->view.scope;
	uint32_t function = branch_of(flame, branch)->function;
	if (branch == flame->chosen)
		return INK_BOLD | INK_UNDERLINED;
	if (!branch)
		return INK_INVERSE;
	if (flame->search.text && *flame->search.text &&
	    view_function_matches(scope, function, flame->search.text))
		return MAGENTA | INK_INVERSE | INK_UNDERLINED;
	const struct dso *dso = catalog_dso_of(scope->profile->catalog, function);
	return INK_INVERSE | (dso_kind_is_kernel(dso->kind)      ? CYAN
			      : dso->kind == DSO_JIT             ? GREEN
			      : call_label_is_library(dso->name) ? YELLOW
								 : RED);
}

static const char *name_of(const struct flame *flame, uint32_t branch)
{
	return branch ? view_typed_name(flame->view.scope, branch_of(flame, branch)->function)
		      : "all";
}

static void draw_bar(const struct flame *flame, struct bar bar, struct area area)
{
	size_t row = level_of(flame, bar.branch) - flame->view.top;
	struct pen pen = { .row = area.first + row, .column = (size_t)round(bar.left) };
	size_t width = (size_t)round(bar.left + bar.width) - pen.column;
	if (row >= area.height || !width)
		return;
	unsigned ink = ink_of(flame, bar.branch);
	pen_put(&pen, ink, bar.branch == flame->chosen ? "▶" : "▏");
	pen_cell(&pen, ink, width > 2 ? name_of(flame, bar.branch) : "", width - 1);
}

static void draw_bars(struct flame *flame, struct area area)
{
	double whole = (double)screen_width();
	for (uint32_t above = flame->zoomed; above;) {
		above = branch_of(flame, above)->parent;
		draw_bar(flame, (struct bar){ .branch = above, .width = whole }, area);
	}
	SCOPED(vec_free) VEC(struct bar) pending = { 0 };
	vec_push(&pending, (struct bar){ .branch = flame->zoomed, .width = whole });
	while (pending.count) {
		struct bar bar = pending.items[--pending.count];
		draw_bar(flame, bar, area);
		if (level_of(flame, bar.branch) >= flame->view.top + area.height)
			continue;
		branches_grow(&flame->branches, bar.branch);
		const struct branch *parent = branch_of(flame, bar.branch);
		for (uint32_t child = parent->first_child;
		     child < parent->first_child + parent->child_count &&
		     width_of(flame, child) >= 1;
		     child++) {
			vec_push(&pending, (struct bar){ child, bar.left, width_of(flame, child) });
			bar.left += vec_last(&pending)->width;
		}
	}
}

static void draw(struct view *view, struct area area)
{
	struct flame *flame = (struct flame *)view;
	const struct branch *chosen = branch_of(flame, flame->chosen);
	double whole = view->scope->profile->sum.weight;
	struct pen pen = { .row = area.first++ };
	view_put_share(&pen, chosen->total.weight, whole, true);
	pen_put(&pen, DIM, "total ");
	view_put_share(&pen, chosen->self.weight, whole, false);
	pen_put(&pen, DIM, "self  ");
	if (flame->chosen)
		view_put_function(&pen, view->scope, chosen->function);
	if (!--area.height)
		return;
	/* A few rows of what it calls stay in sight. */
	size_t level = level_of(flame, flame->chosen), bottom = level + area.height / 4 + 1;
	view->top = MIN(MAX(view->top, bottom - MIN(bottom, area.height)), level);
	draw_bars(flame, area);
}

static bool is_within(const struct flame *flame, uint32_t branch, uint32_t outer)
{
	while (branch > outer)
		branch = branch_of(flame, branch)->parent;
	return branch == outer;
}

/* Zooms out until the branch is inside, and in until it is wide enough to see. */
static void choose(struct flame *flame, uint32_t branch)
{
	flame->chosen = branch;
	while (!is_within(flame, branch, flame->zoomed))
		flame->zoomed = branch_of(flame, flame->zoomed)->parent;
	if (width_of(flame, branch) >= 1)
		return;
	flame->zoomed = branch_of(flame, branch)->parent;
	if (width_of(flame, branch) < 1)
		flame->zoomed = branch;
}

static bool press(struct view *view, int key)
{
	struct flame *flame = (struct flame *)view;
	uint32_t id = flame->chosen;
	branches_grow(&flame->branches, id);
	const struct branch *own = branch_of(flame, id), *parent = branch_of(flame, own->parent);
	if (key == 'z' || key == ' ')
		flame->zoomed = flame->zoomed == id ? 0 : id;
	else if (key == KEY_FIRST)
		id = 0;
	else if (key == KEY_ARROW_UP)
		id = own->parent;
	else if (key == KEY_ARROW_DOWN)
		id = own->child_count ? own->first_child : id;
	else if (key == KEY_ARROW_LEFT)
		id -= id > parent->first_child;
	else if (key == KEY_ARROW_RIGHT)
		id += id && id + 1 < parent->first_child + parent->child_count;
	else
		return false;
	choose(flame, id);
	return true;
}

static bool find(struct view *view, const char *text, int step)
{
	struct flame *flame = (struct flame *)view;
	uint32_t found =
		branch_search_next(&flame->search, view->scope, &flame->branches, text, step);
	flame->zoomed = found ? 0 : flame->zoomed;
	choose(flame, found ? found : flame->chosen);
	return found;
}

static uint32_t function(const struct view *view)
{
	const struct flame *flame = (const struct flame *)view;
	return branch_of(flame, flame->chosen)->function;
}

static void release(struct view *view)
{
	branches_free(&((struct flame *)view)->branches);
	branch_search_free(&((struct flame *)view)->search);
}

struct view *flame_view(struct scope *scope)
{
	static const struct view_kind kind = { .hints =
						       "arrows move  z zoom  Enter callers  a code",
					       .draw = draw,
					       .press = press,
					       .find = find,
					       .function = function,
					       .free = release };
	struct flame *flame = view_new(sizeof(*flame), &kind, scope, xstrdup("Flame graph"));
	branches_init(&flame->branches, scope->profile, false);
	flame->view.recipe = (struct recipe){
		.command = &flame_command,
		.options = { "--icicle", "--root", "none",
			     scope->request.filter.view.inlines ? NULL : "--no-inline" }
	};
	return &flame->view;
}
