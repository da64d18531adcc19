/*
 * The commands that messages suggest, ready to paste in the working folder. Each names its
 * database, or the capture and options that a temporary one was made from. The text belongs to the
 * catalog. A word in capitals is for the user to fill in.
 *
 * They draw on run.import_arguments, which has a word on each line: a capture's absolute path, or
 * "--option" or "--option=value". Each `symbolize` adds an empty line and its own options. It is
 * not a shell's text, since a database may be anybody's.
 */
#pragma once

#include "store/database.h"

#define DEFAULT_DATABASE "perf.db"

/* "pdb COMMAND DB". `operand` goes before DB, and may be NULL. */
const char *remedy_query(const struct database *database, const char *command, const char *operand);

static inline const char *remedy_info(const struct database *database)
{
	return remedy_query(database, "info", NULL);
}

/* These take what to add, such as "--symfs DIR", or "". */

/* Gives more names, lines and code: `symbolize`, or `import` if the database is temporary. */
const char *remedy_symbolize(const struct database *database, const char *addition);
/* Makes the database again, as it was made. Captures that are gone or changed are CAPTURE. */
const char *remedy_import(const struct database *database, const char *addition);
/* The same from whatever is at those paths now. */
const char *remedy_import_anew(const struct database *database);

/* Whether every capture is where it was, and as it was. */
bool remedy_has_captures(const struct database *database);
/* Whether the import was given a flag, such as "--no-source". */
bool remedy_has_option(const struct database *database, const char *flag);
/* Whether `symbolize` has run on it since the import. */
bool remedy_was_symbolized(const struct database *database);
