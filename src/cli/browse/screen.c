#include "cli/browse/screen.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/browse/rescue.h"
#include "output/escape.h"
#include "output/fit.h"

/* In milliseconds: how long the rest of a key's sequence may take to follow its escape. */
#define ESCAPE_DELAY 50

/* There is one terminal. */
static struct {
	SCREEN *curses;
	bool has_colour;
} screen;

struct error *screen_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return NULL;
	return error_new("browse needs a terminal; over ssh, give ssh -t. "
			 "`pdb top`, `pdb tree` and `pdb callers` print the same");
}

static void start_colours(void)
{
	static const short colours[] = {
		[RED] = COLOR_RED,   [GREEN] = COLOR_GREEN, [YELLOW] = COLOR_YELLOW,
		[BLUE] = COLOR_BLUE, [CYAN] = COLOR_CYAN,   [MAGENTA] = COLOR_MAGENTA
	};
	const char *refusal = getenv("NO_COLOR");
	screen.has_colour = !(refusal && *refusal) && has_colors() && start_color() == OK &&
			    use_default_colors() == OK;
	for (short pair = RED; screen.has_colour && pair <= MAGENTA; pair++)
		init_pair(pair, colours[pair], -1);
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);
	return text && (intptr_t)text != -1 ? text : "";
}

struct error *screen_open(void)
{
	/* All that pdb prints is UTF-8, and ssh often brings no locale. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	rescue_remember();
	screen.curses = newterm(NULL, stdout, stdin);
	if (!screen.curses || !*capability("cup")) {
		screen_close();
		const char *name = getenv("TERM");
		return error_new("browse cannot draw on a terminal of the kind '%s'; set TERM, for "
				 "example to xterm",
				 name ? name : "");
	}
	SCOPED(free_at) char *farewell =
		xasprintf("%s%s%s%s", capability("sgr0"), capability("cnorm"), capability("rmkx"),
			  capability("rmcup"));
	rescue_arm(farewell);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY);
	curs_set(0);
	start_colours();
	return NULL;
}

void screen_close(void)
{
	if (screen.curses) {
		endwin();
		delscreen(screen.curses);
	}
	screen.curses = NULL;
	screen_disown();
}

void screen_disown(void)
{
	rescue_disarm();
	setlocale(LC_CTYPE, "C");
}

size_t screen_width(void)
{
	return (size_t)MAX(COLS, 1);
}

size_t screen_height(void)
{
	return (size_t)MAX(LINES, 1);
}

static int translate(int status, wint_t code)
{
	static const struct {
		wint_t curses;
		enum key key;
	} keys[] = {
		{ KEY_UP, KEY_ARROW_UP },     { KEY_DOWN, KEY_ARROW_DOWN },
		{ KEY_LEFT, KEY_ARROW_LEFT }, { KEY_RIGHT, KEY_ARROW_RIGHT },
		{ KEY_PPAGE, KEY_PAGE_UP },   { KEY_NPAGE, KEY_PAGE_DOWN },
		{ KEY_HOME, KEY_FIRST },      { KEY_END, KEY_LAST },
		{ KEY_ENTER, KEY_RETURN },    { KEY_BACKSPACE, KEY_BACK },
		{ KEY_RESIZE, KEY_RESIZED },
	};
	if (status == OK)
		return code == '\r' ? KEY_RETURN : code == '\177' ? KEY_BACK : (int)code;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (keys[i].curses == code)
			return keys[i].key;
	}
	return KEY_NOTHING;
}

int screen_read_key(int fd)
{
	/* ncurses may hold keys already, and learns of a resize by a signal. */
	for (bool was_readable = false;;) {
		wint_t code;
		int status = get_wch(&code);
		if (status != ERR)
			return translate(status, code);
		struct pollfd polled[] = { { .fd = STDIN_FILENO, .events = POLLIN },
					   { .fd = fd, .events = POLLIN } };
		/* The limit covers a resize that comes between the two calls. */
		if (poll(polled, COUNT_OF(polled), 500) < 0 && errno != EINTR)
			return KEY_GONE;
		if (polled[0].revents & (POLLHUP | POLLERR | POLLNVAL) && was_readable)
			return KEY_GONE;
		if (polled[1].revents)
			return KEY_NOTHING;
		was_readable = polled[0].revents;
	}
}

bool screen_has_key(void)
{
	return poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) > 0;
}

void screen_clear(void)
{
	erase();
}

void screen_show(void)
{
	refresh();
}

static attr_t attributes_of(unsigned ink)
{
	unsigned colour = ink & INK_COLOUR;
	return (colour == BOLD || ink & INK_BOLD ? A_BOLD : 0) | (colour == DIM ? A_DIM : 0) |
	       (ink & INK_INVERSE ? A_REVERSE : 0) | (ink & INK_UNDERLINED ? A_UNDERLINE : 0) |
	       (colour >= RED && screen.has_colour ? COLOR_PAIR(colour) : 0);
}

static void put_escaped(struct pen *pen, unsigned ink, const char *text)
{
	/* A line that is marked as a whole has one colour. */
	attrset(attributes_of(pen->ink & INK_INVERSE ? pen->ink : ink | pen->ink));
	text = text_after_columns(text, &pen->skip);
	size_t room = pen_room(pen), left = room;
	const char *end = text_after_columns(text, &left);
	if (!pen->skip && end > text)
		mvaddnstr((int)pen->row, (int)pen->column, text, (int)(end - text));
	pen->column += pen->skip ? 0 : room - left;
	pen->skip -= pen->skip && *text;
}

void pen_put(struct pen *pen, unsigned ink, const char *text)
{
	SCOPED(vec_free) struct buffer safe = { 0 };
	escape_terminal(&safe, text);
	put_escaped(pen, ink, buffer_text(&safe));
}

void pen_printf(struct pen *pen, unsigned ink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	pen_put(pen, ink, text);
}

static void put_fitted(struct pen *pen, unsigned ink, const char *text, size_t width,
		       void (*fit)(struct buffer *out, const char *text, size_t width))
{
	SCOPED(vec_free) struct buffer safe = { 0 }, fitted = { 0 };
	size_t end = pen->column + (width = MIN(width, pen_room(pen)));
	if (!width)
		return;
	escape_terminal(&safe, text);
	fit(&fitted, buffer_text(&safe), width);
	put_escaped(pen, ink, buffer_text(&fitted));
	pen_fill(pen, ink, end);
}

void pen_name(struct pen *pen, unsigned ink, const char *name, size_t width)
{
	put_fitted(pen, ink, name, width, fit_name);
}

void pen_cell(struct pen *pen, unsigned ink, const char *text, size_t width)
{
	put_fitted(pen, ink, text, width, fit_text);
}

void pen_fill(struct pen *pen, unsigned ink, size_t column)
{
	if (pen->column < column)
		pen_printf(pen, ink, "%*s", (int)MIN(column - pen->column, pen_room(pen)), "");
}
