#include "cli/browse/browser.h"

#include <limits.h>
#include <wchar.h>

#include "base/text.h"
#include "cli/browse/places.h"
#include "cli/commands.h"
#include "output/fit.h"

/* Beyond this the oldest but the first are forgotten, since each may hold a profile. */
#define MOST_VIEWS 64
#define MOST_WARNINGS 2
#define LAST_HINTS "/ search  ? keys  q quit"

struct browser {
	VEC(struct view *) views; /* the last is on the screen */
	struct buffer hints;
	size_t height;  /* of the view, when it was last drawn */
	char *message;  /* in place of the hints, until the next key */
	bool is_typing; /* what is sought */
	size_t search_start;
	struct buffer sought;
};

static void browser_free(struct browser *browser)
{
	vec_each(view, &browser->views)
		view_free(*view);
	vec_free(&browser->views);
	vec_free(&browser->hints);
	vec_free(&browser->sought);
	free(browser->message);
}

static struct view *current(const struct browser *browser)
{
	return *vec_last(&browser->views);
}

/* Returns the first row below it. */
static size_t draw_heading(const struct view *view)
{
	struct pen pen = { .ink = INK_INVERSE | INK_BOLD };
	SCOPED(free_at) char *place = view->fd >= 0 ? xstrdup("working…")
				      : view->count
					      ? xasprintf("%zu/%zu", view->cursor + 1, view->count)
					      : xstrdup("");
	pen_cell(&pen, PLAIN, view->title,
		 screen_width() - MIN(screen_width(), text_width(place) + 1));
	pen_printf(&pen, PLAIN, " %s", place);
	/* A command's page has a heading of its own. */
	if (view->kind->has_no_cursor)
		return 1;
	const struct scope *scope = view->scope;
	SCOPED(free_at) char *summary = query_describe_profile(scope->profile);
	SCOPED(free_at) char *filters = filter_describe(&scope->request.filter);
	SCOPED(free_at) char *line =
		xasprintf("%s%s%s", summary, filters ? ", with " : "", filters ? filters : "");
	size_t row = 1;
	pen_cell(&(struct pen){ .row = row++ }, PLAIN, line, screen_width());
	for (size_t i = 0; i < MIN(scope->warnings.count, MOST_WARNINGS); i++)
		pen_cell(&(struct pen){ .row = row++ }, YELLOW, scope->warnings.items[i],
			 screen_width());
	return row;
}

static void draw_last_line(struct browser *browser)
{
	struct pen pen = { .row = screen_height() - 1 };
	pen_fill(&(struct pen){ .row = pen.row }, PLAIN, screen_width());
	if (browser->is_typing) {
		pen_printf(&pen, BOLD, "/%s", buffer_text(&browser->sought));
		pen_put(&pen, INK_INVERSE, " ");
		pen_put(&pen, PLAIN, " ");
	}
	if (browser->message || browser->is_typing) {
		pen_cell(&pen, YELLOW | INK_BOLD, browser->message ? browser->message : "",
			 pen_room(&pen));
		return;
	}
	SCOPED(free_at) char *hints =
		xasprintf("%s%s", current(browser)->kind->hints, buffer_text(&browser->hints));
	pen_cell(&pen, DIM, hints, screen_width() - MIN(screen_width(), strlen(LAST_HINTS) + 2));
	pen_put(&pen, DIM, "  " LAST_HINTS);
}

static void draw(struct browser *browser)
{
	screen_clear();
	size_t first = draw_heading(current(browser));
	browser->height = screen_height() - MIN(screen_height(), first + 1);
	if (browser->height)
		view_draw(current(browser),
			  (struct area){ .first = first, .height = browser->height });
	draw_last_line(browser);
	screen_show();
}

static struct error *seek(struct browser *browser, int step)
{
	const char *text = buffer_text(&browser->sought);
	return view_find(current(browser), text, step) || !*text
		       ? NULL
		       : error_new("nothing here matches '%s'", text);
}

static struct error *type(struct browser *browser, int key)
{
	struct buffer *sought = &browser->sought;
	char bytes[MB_LEN_MAX];
	size_t size = key >= ' ' ? wcrtomb(bytes, key, &(mbstate_t){ 0 }) : 0;
	if (key == KEY_RETURN || key == KEY_ARROW_DOWN || key == KEY_ARROW_UP) {
		browser->is_typing = key != KEY_RETURN;
		return seek(browser, (key == KEY_ARROW_DOWN) - (key == KEY_ARROW_UP));
	}
	if (key == KEY_ESCAPE || (key == KEY_BACK && !sought->count)) {
		browser->is_typing = false;
		sought->count = 0;
	} else if (key == KEY_BACK) {
		while (sought->count && (sought->items[--sought->count] & 0xc0) == 0x80)
			continue;
	} else if (size && size <= sizeof(bytes)) {
		buffer_append(sought, bytes, size);
	} else {
		return NULL;
	}
	/* Each attempt starts from the top, where the heaviest match is. */
	current(browser)->cursor = sought->count ? 0 : browser->search_start;
	return sought->count && screen_has_key() ? NULL : seek(browser, 0);
}

static struct error *open_next(const struct view *view, int key, struct view **out)
{
	uint32_t function = view->kind->function ? view->kind->function(view) : 0;
	if (key == KEY_RETURN && view->kind->open)
		return view->kind->open(view, out);
	if (key == KEY_RETURN && function)
		return relatives_view(view->scope, function, out);
	if (key != 'a')
		return places_open(view->scope, key, out);
	if (!function)
		return error_new("move to a function first");
	const char *name = view_typed_name(view->scope, function);
	SCOPED(free_at) char *title = xasprintf("Code of %s", name);
	return page_view(view->scope, title,
			 (struct recipe){ .command = &annotate_command, .operand = name }, out);
}

static void push(struct browser *browser, struct view *view)
{
	struct view **views = browser->views.items;
	if (browser->views.count == MOST_VIEWS) {
		view_free(views[1]);
		for (size_t i = 2; i < MOST_VIEWS; i++)
			views[i - 1] = views[i];
		browser->views.count--;
	}
	vec_push(&browser->views, view);
}

static int without_synonym(int key)
{
	static const char letters[] = "kjhlgG";
	static const int keys[] = { KEY_ARROW_UP,    KEY_ARROW_DOWN, KEY_ARROW_LEFT,
				    KEY_ARROW_RIGHT, KEY_FIRST,      KEY_LAST };
	const char *letter = key > 0 && key < 128 ? strchr(letters, key) : NULL;
	return letter ? keys[letter - letters] : key == KEY_ESCAPE ? KEY_BACK : key;
}

static struct error *press(struct browser *browser, int key)
{
	struct view *view = current(browser), *next = NULL;
	if (view_press(view, key, browser->height))
		return NULL;
	if (key == '/') {
		browser->is_typing = true;
		browser->sought.count = 0;
		browser->search_start = view->cursor;
	} else if (key == 'n' || key == 'N') {
		return browser->sought.count ? seek(browser, key == 'n' ? 1 : -1) : NULL;
	} else if (key == KEY_BACK && browser->views.count > 1) {
		view_free(browser->views.items[--browser->views.count]);
	} else {
		TRY(open_next(view, key, &next));
	}
	if (next)
		push(browser, next);
	return NULL;
}

/* False when it is time to leave. */
static bool answer_key(struct browser *browser)
{
	int key = screen_read_key(current(browser)->fd);
	if (key == KEY_GONE || (key == 'q' && !browser->is_typing))
		return false;
	if (key == KEY_NOTHING || key == KEY_RESIZED) {
		view_press(current(browser), key, browser->height);
		return true;
	}
	struct error *error =
		browser->is_typing ? type(browser, key) : press(browser, without_synonym(key));
	free(browser->message);
	browser->message = error ? xstrdup(error->message) : NULL;
	error_free(error);
	return true;
}

struct error *browse(struct scope *scope, char **command)
{
	SCOPED(browser_free) struct browser browser = { 0 };
	places_append_hints(&browser.hints, scope);
	push(&browser, functions_view(scope));
	TRY(screen_open());
	do
		draw(&browser);
	while (answer_key(&browser));
	screen_close();
	/* The list of keys is no command's. */
	struct view **last = vec_last(&browser.views);
	while (!(*last)->recipe.command)
		last--;
	*command = scope_command_line((*last)->scope, &(*last)->recipe);
	return NULL;
}
