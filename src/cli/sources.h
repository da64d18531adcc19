/* Opens the database that a command names, or imports a capture in its place. */
#pragma once

#include "cli/arguments.h"
#include "import/importer.h"

#define DEFAULT_CAPTURE "perf.data"
#define DEFAULT_DATABASE "perf.db"

extern const struct option input_format_option;
extern const struct option *const symbol_options[];
/* All of the above. */
extern const struct option *const capture_options[];
#define CAPTURE_SYMBOL_OPTIONS                                                                     \
	{                                                                                          \
		"When DB is a capture", capture_options                                            \
	}

/* It points into `arguments`. */
struct symbol_sources symbol_sources_from(const struct arguments *arguments);

/* NULL if the option is not given. */
const char *input_format_from(const struct arguments *arguments);

/* The database to write: what -o names, or else `usual`. */
struct error *output_database_from(const struct arguments *arguments, const char *usual,
				   const char **out);

/* A NULL path is DEFAULT_DATABASE. The caller owns *out. */
struct error *open_database(const struct arguments *arguments, const char *path,
			    struct database **out);
