/*
 * Keeps host names, home folders and the recorded command out of what is made to be passed on.
 * It is told of each database that the process opens, so that no view has to think of it.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum redaction {
	REDACT_NOTHING,
	REDACT_PATHS,
	REDACT_FACTS_TOO, /* also a text that is a host's name or a command, as SQL may give */
};

/* For --include-private. */
void redaction_turn_off(void);

void redaction_learn_fact(const char *key, const char *value);
/* So that the home folder which it lies in is recognised inside relative paths too. */
void redaction_learn_path(const char *path);
/* An input's name as it was given, which may hold a host's. */
void redaction_learn_name(const char *name);

/* What to show in place of a fact's value. */
const char *redaction_of_fact(const char *key, const char *value);
/* Returns `text`, or a changed copy in `scratch`: "/home/ann/app" becomes "~/app". */
const char *redaction_apply(enum redaction level, const char *text, struct buffer *scratch);
