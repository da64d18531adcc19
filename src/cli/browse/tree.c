/* The call tree of `pdb tree`, with branches that open and close. */
#include "base/text.h"
#include "cli/browse/branch_search.h"
#include "cli/commands.h"
#include "views/tree/outline.h"

/* At first, the branches with so much of the whole are open. */
#define OPEN_SHARE 0.1
#define COLUMNS_PER_LEVEL 10

struct tree {
	struct view view;
	struct branches branches;
	struct outline outline;
	struct idmap toggled; /* the branches that are not as they were at first */
	struct branch_search search;
};

static bool is_open(const void *context, uint32_t branch)
{
	const struct tree *tree = context;
	const struct branch *all = tree->branches.all.items;
	bool was_open = !tree->branches.is_reversed &&
			all[branch].total.weight >= OPEN_SHARE * all->total.weight;
	return was_open != (bool)idmap_get(&tree->toggled, branch, 0);
}

static void set_open(struct tree *tree, uint32_t branch, bool opens)
{
	if (is_open(tree, branch) != opens && !idmap_remove(&tree->toggled, branch, 0))
		*idmap_at(&tree->toggled, branch, 0) = true;
}

static void list_with_cursor_on(struct tree *tree, uint32_t branch)
{
	vec_free(&tree->outline);
	tree->outline = outline_of(&tree->branches,
				   (struct outline_limits){ .is_open = is_open, .context = tree });
	tree->view.count = tree->outline.count;
	vec_each(row, &tree->outline) {
		if (row->branch == branch)
			tree->view.cursor = (size_t)(row - tree->outline.items);
	}
}

static const struct branch *branch_at(const struct view *view, size_t row)
{
	const struct tree *tree = (const struct tree *)view;
	return &tree->branches.all.items[tree->outline.items[row].branch];
}

static void draw_columns(const struct view *view, struct pen *pen)
{
	pen_printf(pen, PLAIN, SHARE_HEADING SHARE_HEADING "   ", "Total", "Self");
	view_put_function(pen, view->scope, 0);
}

static void draw_row(const struct view *view, size_t row, struct pen *pen)
{
	const struct tree *tree = (const struct tree *)view;
	const struct branch *branch = branch_at(view, row);
	double whole = view->scope->profile->sum.weight;
	view_put_share(pen, branch->total.weight, whole, true);
	if (branch->self.samples != 0)
		view_put_share(pen, branch->self.weight, whole, false);
	else
		pen_printf(pen, PLAIN, SHARE_HEADING, "");
	bool is_closed = branch->has_children && !is_open(tree, tree->outline.items[row].branch);
	pen_put(pen, PLAIN, is_closed ? " + " : "   ");
	SCOPED(vec_free) struct buffer guides = { 0 };
	outline_append_guides(&guides, &tree->outline, row, screen_width() / COLUMNS_PER_LEVEL);
	pen_put(pen, DIM, buffer_text(&guides));
	view_put_function(pen, view->scope, branch->function);
}

/* Opens on for as long as there is no choice. */
static void open_chain(struct tree *tree, uint32_t branch)
{
	for (;; branch = tree->branches.all.items[branch].first_child) {
		set_open(tree, branch, true);
		branches_grow(&tree->branches, branch);
		if (tree->branches.all.items[branch].child_count != 1)
			return;
	}
}

static bool press(struct view *view, int key)
{
	struct tree *tree = (struct tree *)view;
	if (!view->count)
		return false;
	uint32_t id = tree->outline.items[view->cursor].branch;
	struct branch branch = *branch_at(view, view->cursor);
	bool was_open = branch.has_children && is_open(tree, id);
	bool closes = key == KEY_ARROW_LEFT || key == '-' || (key == ' ' && was_open);
	if (!closes && key != KEY_ARROW_RIGHT && key != '+' && key != ' ')
		return false;
	if (closes && was_open)
		set_open(tree, id, false);
	else if (closes)
		id = branch.parent;
	else if (was_open)
		id = branch.first_child;
	else
		open_chain(tree, id);
	list_with_cursor_on(tree, id);
	return true;
}

static bool matches(const struct view *view, size_t row, const char *text)
{
	return view_function_matches(view->scope, branch_at(view, row)->function, text);
}

static bool find(struct view *view, const char *text, int step)
{
	struct tree *tree = (struct tree *)view;
	uint32_t found =
		branch_search_next(&tree->search, view->scope, &tree->branches, text, step);
	for (uint32_t at = tree->branches.all.items[found].parent; at;
	     at = tree->branches.all.items[at].parent)
		set_open(tree, at, true);
	list_with_cursor_on(tree, found);
	return found;
}

static uint32_t function(const struct view *view)
{
	return view->count ? branch_at(view, view->cursor)->function : 0;
}

static void release(struct view *view)
{
	struct tree *tree = (struct tree *)view;
	branches_free(&tree->branches);
	vec_free(&tree->outline);
	idmap_free(&tree->toggled);
	branch_search_free(&tree->search);
}

#define TREE_KIND                                                                                  \
	.hints = "→ open  ← close  Enter callers  a code", .draw_columns = draw_columns,           \
	.draw_row = draw_row, .press = press, .function = function, .free = release

struct view *tree_view(struct scope *scope, bool is_reversed)
{
	/* From the leaves, every function that has samples is a root, and so in the list. */
	static const struct view_kind kinds[] = { { TREE_KIND, .find = find },
						  { TREE_KIND, .matches = matches } };
	struct tree *tree =
		view_new(sizeof(*tree), &kinds[is_reversed], scope,
			 xstrdup(is_reversed ? "Tree of callers, from the leaves" : "Call tree"));
	branches_init(&tree->branches, scope->profile, is_reversed);
	list_with_cursor_on(tree, 0);
	tree->view.recipe = (struct recipe){ .command = &tree_command,
					     .options = { is_reversed ? "--reverse" : NULL } };
	return &tree->view;
}
