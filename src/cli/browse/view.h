/* One screen of the browser. Most are lists, with a cursor on one row. */
#pragma once

#include "cli/browse/scope.h"
#include "cli/browse/screen.h"
#include "query/top.h"

struct view;

/* The rows of the screen that a view may draw on. */
struct area {
	size_t first, height;
};

/* Any of these but `draw_row` or else `draw` may be NULL. */
struct view_kind {
	const char *hints; /* its own keys, for the last line */
	bool has_no_cursor;
	void (*draw_columns)(const struct view *view, struct pen *pen);
	void (*draw_row)(const struct view *view, size_t row, struct pen *pen);
	/* In place of rows. */
	void (*draw)(struct view *view, struct area area);
	/* Returns whether the key was one of its own. */
	bool (*press)(struct view *view, int key);
	bool (*matches)(const struct view *view, size_t row, const char *text);
	/* In place of that: goes to a match, `step` on from the one that it is at. */
	bool (*find)(struct view *view, const char *text, int step);
	/* The key of the function under the cursor, or 0. */
	uint32_t (*function)(const struct view *view);
	/* What Enter leads to, if not that function. */
	struct error *(*open)(const struct view *view, struct view **out);
	void (*free)(struct view *view);
};

/* Each kind's own struct starts with this. */
struct view {
	const struct view_kind *kind;
	struct scope *scope;
	char *title;
	struct recipe recipe;
	size_t count, cursor, top; /* `top` is the first row on the screen */
	int fd;                    /* from which more is to come, or -1 */
};

/* Allocates `size` zeroed bytes. It takes `title`, and holds the scope. */
void *view_new(size_t size, const struct view_kind *kind, struct scope *scope, char *title);
void view_free(struct view *view);

void view_draw(struct view *view, struct area area);
/* The view's own keys, and those that move about in a list. */
bool view_press(struct view *view, int key, size_t height);
/* From the cursor on if `step` is 0, and else from the next row in that direction. */
bool view_find(struct view *view, const char *text, int step);
/* The same by `matches` alone. */
bool view_find_row(struct view *view, const char *text, int step);

/* What `pdb callers` and `pdb annotate` would be given for a function. The catalog owns it. */
const char *view_typed_name(const struct scope *scope, uint32_t function);
bool view_function_matches(const struct scope *scope, uint32_t function, const char *text);

/* Columns that many lists have. */
void view_put_share(struct pen *pen, double weight, double whole, bool shows_heat);
void view_put_count(struct pen *pen, double samples);
#define SHARE_HEADING "%7s "
#define COUNT_HEADING "%10s  "
/* The name and the binary, in the rest of the line. With no function, their headings. */
void view_put_function(struct pen *pen, const struct scope *scope, uint32_t function);

struct view *functions_view(struct scope *scope);
struct error *relatives_view(struct scope *scope, uint32_t key, struct view **out);
struct view *tree_view(struct scope *scope, bool is_reversed);
struct view *flame_view(struct scope *scope);
struct error *threads_view(struct scope *chosen, struct view **out);
struct view *events_view(struct scope *scope);
/* What a command prints. The recipe's strings must outlive the view. */
struct error *page_view(struct scope *scope, const char *title, struct recipe recipe,
			struct view **out);
/* Takes `text`. */
struct view *text_view(struct scope *scope, const char *title, struct buffer text);
