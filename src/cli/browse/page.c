/*
 * What a command prints, as a page to scroll. A child process runs the command, so the page is
 * exactly its output, and keys are answered while it works.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/browse/view.h"
#include "cli/commands.h"
#include "cli/finish.h"

/* In milliseconds. A quick command is waited for, so that its page does not flicker. */
#define PATIENCE 60
#define READ_BYTES 65536
#define SIDEWAYS_COLUMNS 20
#define ROWS_ABOVE_HOT 4
/* How `pdb annotate` marks its hottest rows. */
#define HOT_MARK "\033[1;31m"

struct page {
	struct view view;
	pid_t child;
	struct buffer text; /* each line ends in a NUL */
	VEC(size_t) starts;
	size_t next_start, left;
	char *sought;
};

static void split_lines(struct page *page)
{
	for (char *end; page->next_start < page->text.count &&
			(end = memchr(page->text.items + page->next_start, '\n',
				      page->text.count - page->next_start));) {
		*end = '\0';
		vec_push(&page->starts, page->next_start);
		page->next_start = (size_t)(end + 1 - page->text.items);
	}
	page->view.count = page->starts.count;
}

static const char *line_at(const struct view *view, size_t row)
{
	const struct page *page = (const struct page *)view;
	return page->text.items + page->starts.items[row];
}

__attribute__((noreturn)) static void run_in_child(const struct view *view, int fd)
{
	struct output_settings terminal = { .width = screen_width(), .colour = true };
	screen_disown();
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	struct words words = scope_words(view->scope, &view->recipe);
	struct database *database = view->scope->database;
	struct arguments arguments = { 0 };
	struct error *error = arguments_parse(view->recipe.command, words.items, &arguments);
	arguments.terminal = &terminal;
	arguments.opened = &database;
	_exit(program_finish(error ? error : view->recipe.command->run(&arguments)));
}

static void stop_child(struct page *page)
{
	if (page->view.fd < 0)
		return;
	close(page->view.fd);
	page->view.fd = -1;
	kill(page->child, SIGTERM);
	while (waitpid(page->child, NULL, 0) < 0 && errno == EINTR)
		continue;
}

static void go_to_hot_row(struct view *view)
{
	for (size_t row = 0; !view->cursor && row < view->count; row++) {
		if (strstr(line_at(view, row), HOT_MARK)) {
			view->cursor =
				row + ROWS_ABOVE_HOT < screen_height() ? 0 : row - ROWS_ABOVE_HOT;
			return;
		}
	}
}

/* Takes what comes within that time. */
static void read_more(struct page *page, int milliseconds)
{
	struct view *view = &page->view;
	while (view->fd >= 0 &&
	       poll(&(struct pollfd){ .fd = view->fd, .events = POLLIN }, 1, milliseconds) > 0) {
		vec_reserve(&page->text, page->text.count + READ_BYTES);
		ssize_t size = read(view->fd, page->text.items + page->text.count, READ_BYTES);
		page->text.count += (size_t)MAX(size, 0);
		split_lines(page);
		if (size <= 0) {
			stop_child(page);
			go_to_hot_row(view);
		}
		milliseconds = size == READ_BYTES ? 0 : milliseconds / 2;
	}
}

static struct error *start_child(struct page *page)
{
	int ends[2];
	stop_child(page);
	page->text.count = page->starts.count = page->next_start = page->view.count = 0;
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot run the command");
	fflush(NULL);
	page->child = fork();
	if (!page->child) {
		close(ends[0]);
		run_in_child(&page->view, ends[1]);
	}
	struct error *error = page->child < 0 ? error_errno("cannot run the command") : NULL;
	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		page->view.fd = ends[0];
	read_more(page, PATIENCE);
	return error;
}

/* The only escapes in pdb's output are its own, and each run of colour ends with a reset. */
static unsigned ink_of_codes(const char *codes)
{
	static const unsigned colours[] = { RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN };
	unsigned ink = PLAIN;
	for (char *end; *codes >= '0' && *codes <= '9'; codes = end + (*end == ';')) {
		unsigned long code = strtoul(codes, &end, 10);
		ink |= code == 1                       ? INK_BOLD
		       : code == 2                     ? DIM
		       : code - 31 < COUNT_OF(colours) ? colours[code - 31]
						       : 0;
	}
	return ink;
}

/* Takes the text up to the next change of ink, which the caller owns; NULL at the end. */
static char *take_run(const char **line, unsigned *ink)
{
	if (text_starts_with(*line, "\033[")) {
		*ink = ink_of_codes(*line + 2);
		*line += strcspn(*line, "m");
		*line += **line != '\0';
	} else if (!**line) {
		return NULL;
	}
	const char *start = *line, *escape = strstr(start, "\033[");
	*line = escape ? escape : start + strlen(start);
	return xstrndup(start, (size_t)(*line - start));
}

static bool matches(const struct view *view, size_t row, const char *text)
{
	SCOPED(vec_free) struct buffer plain = { 0 };
	const char *line = line_at(view, row);
	unsigned ink;
	for (char *run; (run = take_run(&line, &ink)); free(run))
		buffer_puts(&plain, run);
	return strcasestr(buffer_text(&plain), text);
}

static void draw_row(const struct view *view, size_t row, struct pen *pen)
{
	const struct page *page = (const struct page *)view;
	const char *line = line_at(view, row);
	unsigned ink = PLAIN;
	pen->skip = page->left;
	if (page->sought && *page->sought && matches(view, row, page->sought))
		pen->ink = INK_INVERSE;
	for (char *run; (run = take_run(&line, &ink)); free(run))
		pen_put(pen, ink, run);
}

static bool find(struct view *view, const char *text, int step)
{
	struct page *page = (struct page *)view;
	free(page->sought);
	page->sought = xstrdup(text);
	return view_find_row(view, text, step);
}

static void toggle_option(struct recipe *recipe, const char *option)
{
	size_t count = 0;
	bool was_there = false;
	for (size_t i = 0; recipe->options[i]; i++) {
		was_there |= text_equal(recipe->options[i], option);
		if (!text_equal(recipe->options[i], option))
			recipe->options[count++] = recipe->options[i];
	}
	recipe->options[count++] = was_there ? NULL : option;
	recipe->options[count] = NULL;
}

static bool press(struct view *view, int key)
{
	struct page *page = (struct page *)view;
	bool changes_listing =
		view->recipe.command == &annotate_command && (key == 's' || key == 'z');
	if (changes_listing) {
		toggle_option(&view->recipe, key == 's' ? "--by=line" : "--full");
		view->cursor = 0;
	}
	if (changes_listing || (key == KEY_RESIZED && view->recipe.command))
		error_free(start_child(page));
	else if (key == KEY_NOTHING)
		read_more(page, 0);
	else if (key == KEY_ARROW_LEFT)
		page->left -= MIN(page->left, SIDEWAYS_COLUMNS);
	else if (key == KEY_ARROW_RIGHT)
		page->left += SIDEWAYS_COLUMNS;
	else
		return false;
	return true;
}

static void release(struct view *view)
{
	struct page *page = (struct page *)view;
	stop_child(page);
	vec_free(&page->text);
	vec_free(&page->starts);
	free(page->sought);
}

#define PAGE_KIND                                                                                  \
	.has_no_cursor = true, .draw_row = draw_row, .press = press, .matches = matches,           \
	.find = find, .free = release

static const struct view_kind page_kind = { PAGE_KIND, .hints = "arrows scroll" };
static const struct view_kind listing_kind = { PAGE_KIND,
					       .hints = "s source only  z whole function" };

struct error *page_view(struct scope *scope, const char *title, struct recipe recipe,
			struct view **out)
{
	struct page *page = view_new(
		sizeof(*page), recipe.command == &annotate_command ? &listing_kind : &page_kind,
		scope, xstrdup(title));
	page->view.recipe = recipe;
	struct error *error = start_child(page);
	if (error)
		view_free(&page->view);
	else
		*out = &page->view;
	return error;
}

struct view *text_view(struct scope *scope, const char *title, struct buffer text)
{
	struct page *page = view_new(sizeof(*page), &page_kind, scope, xstrdup(title));
	page->text = text;
	split_lines(page);
	return &page->view;
}
