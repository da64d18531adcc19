/* The terminal, through ncurses. It is given back however the process ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "output/value.h"

/* Keys that are no character. Any other key is its code point. */
enum key {
	KEY_NOTHING = -1, /* no key, but something else that calls for a new picture */
	KEY_GONE = -2,    /* the terminal has hung up */
	KEY_RESIZED = -3,
	KEY_ARROW_UP = -4,
	KEY_ARROW_DOWN = -5,
	KEY_ARROW_LEFT = -6,
	KEY_ARROW_RIGHT = -7,
	KEY_PAGE_UP = -8,
	KEY_PAGE_DOWN = -9,
	KEY_FIRST = -10,
	KEY_LAST = -11,
	KEY_RETURN = '\n',
	KEY_BACK = '\b',
	KEY_ESCAPE = '\033',
};

/* An ink is an enum colour, and any of these. */
enum ink {
	MAGENTA = CYAN + 1,
	INK_COLOUR = 0xf,
	INK_BOLD = 0x10,
	INK_INVERSE = 0x20,
	INK_UNDERLINED = 0x40
};

/* Fails, with nothing changed, unless standard input and output are a terminal that will do. */
struct error *screen_check(void);
struct error *screen_open(void);
void screen_close(void);
/* For a forked child, which must leave the terminal to its parent. */
void screen_disown(void);

size_t screen_width(void);
size_t screen_height(void);

/* Waits for a key, or until `fd` can be read if that is not -1. */
int screen_read_key(int fd);
bool screen_has_key(void);

void screen_clear(void);
void screen_show(void);

/* Writes one line from the left. */
struct pen {
	size_t row, column;
	size_t skip;  /* columns that are still to be left out */
	unsigned ink; /* is added to all that is written */
};

/* These escape their text, and stop at the screen's edge. */
void pen_put(struct pen *pen, unsigned ink, const char *text);
void pen_printf(struct pen *pen, unsigned ink, const char *format, ...) PRINTF_LIKE(3, 4);
/* Exactly `width` columns: a name is shortened as in a table, and other text at its end. */
void pen_name(struct pen *pen, unsigned ink, const char *name, size_t width);
void pen_cell(struct pen *pen, unsigned ink, const char *text, size_t width);
/* Blanks up to that column. */
void pen_fill(struct pen *pen, unsigned ink, size_t column);

static inline size_t pen_room(const struct pen *pen)
{
	return screen_width() - MIN(pen->column, screen_width());
}
