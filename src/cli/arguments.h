/* A command's options and operands: one table parses them, and writes their help, the man page and
 * the completions. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "query/selection.h"

enum option_type {
	OPTION_FLAG,
	OPTION_TEXT,   /* the last one given counts */
	OPTION_LIST,   /* may be repeated */
	OPTION_COUNT,  /* a whole number from 0 up */
	OPTION_NUMBER, /* a number from 0 up; a "%" after it is allowed */
	OPTION_CHOICE,
};

/* A list of these ends with one that has no name. */
struct option {
	const char *name;
	enum option_type type;
	const char *placeholder; /* for the value, in help; a choice shows its choices */
	const char *help;        /* NULL for a shared option that this command refuses */
	const char *const *choices;
	char letter;
	/* Some of the values that a text may have, for completion. NULL past the last. */
	const char *(*suggest)(size_t index);
};

struct option_group {
	const char *title;
	const struct option *options;
};

#define MAX_OPTION_GROUPS 6

struct arguments;

struct command {
	const char *name;
	const char *operands; /* for help: "FUNCTION [DB]" */
	size_t min_operands, max_operands;
	const char *summary;     /* one line */
	const char *description; /* a paragraph; lines after a blank one stay as they are */
	const char *examples;    /* a command on each line */
	/* Ends at the first empty one. If two have an option of one name, the first wins. */
	struct option_group groups[MAX_OPTION_GROUPS];
	struct error *(*run)(const struct arguments *arguments);
};

#define each_group(group, command)                                                                 \
	for (const struct option_group *(group) = (command)->groups;                               \
	     (group) < (command)->groups + MAX_OPTION_GROUPS && (group)->options; (group)++)
#define each_option_in(option, group)                                                              \
	for (const struct option *(option) = (group)->options; (option)->name; (option)++)
#define each_option(option, command)                                                               \
	each_group(group_, command)                                                                \
		each_option_in(option, group_)

struct given_option {
	const struct option *option;
	VEC(const char *) values;
};

struct arguments {
	const struct command *command;
	VEC(const char *) operands;
	VEC(struct given_option) options;
	bool wants_help;
};

/* `words` follow the command's name, and must outlive *out. Call arguments_free() in any case. */
struct error *arguments_parse(const struct command *command, char **words, struct arguments *out);
void arguments_free(struct arguments *arguments);

/* False for one that the command refuses, or replaces with its own. */
bool option_is_offered(const struct command *command, const struct option *option);
/* "FILE", "self|total", or "" for a flag. The caller owns it. */
char *option_value_label(const struct option *option);
/* An error if both were given. */
struct error *options_exclude(const struct arguments *arguments, const char *one,
			      const char *other);

/* Values were checked in parsing. Each takes an option's long name, and gives `fallback` (or
 * false, NULL or nothing) if it was not given. */
bool option_given(const struct arguments *arguments, const char *name);
const char *option_text(const struct arguments *arguments, const char *name);
struct name_list option_list(const struct arguments *arguments, const char *name);
size_t option_count(const struct arguments *arguments, const char *name, size_t fallback);
double option_number(const struct arguments *arguments, const char *name, double fallback);
/* The index among the choices. */
int option_choice(const struct arguments *arguments, const char *name, int fallback);

/* NULL past the last. */
const char *operand(const struct arguments *arguments, size_t index);
