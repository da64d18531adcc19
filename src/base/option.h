/* A command-line option, as the table of filters and the commands declare them. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum option_type {
	OPTION_FLAG,
	OPTION_TEXT,
	OPTION_LIST,   /* the only type that may be given with several values */
	OPTION_COUNT,  /* a whole number from 0 up */
	OPTION_NUMBER, /* a number from 0 up; a "%" after it is allowed */
	OPTION_CHOICE,
};

struct option {
	const char *name;
	enum option_type type;
	const char *placeholder; /* for the value, in help; a choice shows its choices */
	const char *help;        /* NULL for a shared option that this command refuses */
	const char *const *choices;
	char letter;
	const char *excludes; /* the name of an option that cannot be given with this one */
	/* Some of the values that a text may have, for completion. NULL past the last. */
	const char *(*suggest)(size_t index);
};

/* The values of an option. Each item may be several, with commas between. */
struct name_list {
	const char *const *items;
	size_t count;
};

/* Appends one word of a command, quoted where a shell needs that, after a space if any came before.
 */
void command_append_word(struct buffer *command, const char *word);
/* Likewise "--name VALUE". A flag's value is NULL. */
void option_append(struct buffer *command, const struct option *option, const char *value);
