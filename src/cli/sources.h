/* Opens the database that a command names, or imports a capture in its place. */
#pragma once

#include "cli/arguments.h"
#include "import/importer.h"

#define DEFAULT_CAPTURE "perf.data"
#define DEFAULT_DATABASE "perf.db"

extern const struct option *const symbol_options[];
#define CAPTURE_SYMBOL_OPTIONS                                                                     \
	{                                                                                          \
		"Symbols, when DB is a capture", symbol_options                                    \
	}

/* It points into `arguments`. */
struct symbol_sources symbol_sources_from(const struct arguments *arguments);

/* The database to write: what -o names, or else `usual`. */
struct error *output_database_from(const struct arguments *arguments, const char *usual,
				   const char **out);

/* A NULL path is DEFAULT_DATABASE. The caller owns *out. */
struct error *open_database(const struct arguments *arguments, const char *path,
			    struct database **out);
