/* A command's options and operands: one table parses them, and writes their help, the man page and
 * the completions. */
#pragma once

#include "base/error.h"
#include "base/option.h"
#include "base/quantity.h"
#include "base/vec.h"

struct option_group {
	const char *title;
	const struct option *const *options; /* ends with NULL */
	/* In place of that, for options that come from another table. NULL past the last. */
	const struct option *(*generate)(size_t index);
};

static inline const struct option *option_in_group(const struct option_group *group, size_t index)
{
	return group->generate ? group->generate(index) : group->options[index];
}

#define MAX_OPTION_GROUPS 6

struct arguments;
struct database;
struct output_settings;

struct command {
	const char *name;
	const char *operands; /* for help: "FUNCTION [DB]" */
	size_t min_operands, max_operands;
	bool passes_words_on;    /* all from its first operand on are operands */
	const char *summary;     /* one line */
	const char *description; /* a paragraph; lines after a blank one stay as they are */
	const char *examples;    /* a command on each line */
	/* Ends at the first empty one. If two have an option of one name, the first wins. */
	struct option_group groups[MAX_OPTION_GROUPS];
	struct error *(*run)(const struct arguments *arguments);
};

#define each_group(group, command)                                                                 \
	for (const struct option_group *(group) = (command)->groups;                               \
	     (group) < (command)->groups + MAX_OPTION_GROUPS && (group)->title; (group)++)
#define each_option_in(option, group)                                                              \
	for (size_t index_ = 0; option_in_group(group, index_); index_++)                          \
		for (const struct option *(option) = option_in_group(group, index_); option;       \
		     (option) = NULL)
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
	struct database **opened; /* if set, the command takes this in place of opening it */
	const struct output_settings *terminal; /* if set, standard output counts as this one */
};

/* `words` follow the command's name, and must outlive *out. Call arguments_free() in any case. */
struct error *arguments_parse(const struct command *command, char **words, struct arguments *out);
void arguments_free(struct arguments *arguments);

/* False for one that the command refuses, or replaces with its own. */
bool option_is_offered(const struct command *command, const struct option *option);
/* "FILE", "self|total", or "" for a flag. The caller owns it. */
char *option_value_label(const struct option *option);
/* Its help, and then the choices if a placeholder stands for them. The caller owns it. */
char *option_description(const struct option *option);

/* Values were checked in parsing. Each gives `fallback` (or false, NULL or nothing) if the option
 * was not given. A shared option stands also for a command's own of the same name. */
bool option_given(const struct arguments *arguments, const struct option *option);
const char *option_text(const struct arguments *arguments, const struct option *option);
struct name_list option_list(const struct arguments *arguments, const struct option *option);
size_t option_count(const struct arguments *arguments, const struct option *option,
		    size_t fallback);
double option_number(const struct arguments *arguments, const struct option *option,
		     double fallback);
/* The index among the choices. */
int option_choice(const struct arguments *arguments, const struct option *option, int fallback);
/* Leaves *out as it was if the option was not given. */
struct error *option_quantity(const struct arguments *arguments, const struct option *option,
			      enum quantity quantity, double *out);

/* NULL past the last. */
const char *arguments_operand(const struct arguments *arguments, size_t index);
