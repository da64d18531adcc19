/* The options that a view is of, and the profile that they choose. */
#pragma once

#include "cli/query.h"

struct setting {
	const struct option *option;
	char *value; /* NULL for a flag */
};

struct words {
	char **items;
	size_t count, capacity;
};

/* Views share one, and the last to let go frees it. */
struct scope {
	size_t users;
	struct database *database;
	const char *path; /* as the user gave it; NULL for the default */
	VEC(struct setting) settings;
	struct words words; /* `arguments` points into these, and the profile into that */
	struct arguments arguments;
	struct profile_request request;
	struct profile *profile;
	struct warnings warnings;
};

/* With the options that the browser was given. The database must outlive the scope. */
struct error *scope_open(const struct arguments *arguments, struct database *database,
			 struct scope **out);
/* Like `scope`, but with this one value for the option of that name. */
struct error *scope_narrow(const struct scope *scope, const char *name, const char *value,
			   struct scope **out);
struct scope *scope_hold(struct scope *scope);
void scope_release(struct scope *scope);
DEFINE_GUARD(struct scope, scope_release)

/* NULL if the option was not given. */
const char *scope_value(const struct scope *scope, const char *name);

/* A command that shows what a view does. */
struct recipe {
	const struct command *command;
	const char *operand;    /* before the database; or NULL */
	const char *options[5]; /* its own; ends in NULL */
	bool chooses_own_event; /* so --event and --weight are not for it */
};

/* What follows the command's name, ending in NULL. It has those of the scope's options that the
 * command takes. */
struct words scope_words(const struct scope *scope, const struct recipe *recipe);
/* The same as one would type it. The caller owns it. */
char *scope_command_line(const struct scope *scope, const struct recipe *recipe);
