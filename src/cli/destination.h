/* Where a result goes: standard output, or a file that appears only once it is whole. */
#pragma once

#include "base/draft.h"
#include "cli/arguments.h"
#include "output/output.h"

extern const struct option output_option, format_option, limit_option, include_private_option,
	full_names_option;
/* -o and --force; and those with --format and --limit. */
extern const struct option *const file_options[], *const table_options[];

/* All zeroes is closed. Only one can be open at a time. */
struct destination {
	FILE *stream;
	const char *path;   /* NULL for standard output */
	const char *format; /* of an export, or NULL */
	const struct arguments *arguments;
	struct draft draft;
	struct output *output; /* after destination_open_tables() */
	bool may_hold_facts;   /* set before that, if any cell may be a host's name or a command */
};

/* A NULL path or "-" is standard output. replacing.h says which files it will not replace. */
struct error *destination_open(struct destination *destination, const struct arguments *arguments,
			       const char *path);
/* The same for a format that pdb also reads, which may replace an earlier file of that format. */
struct error *destination_open_export(struct destination *destination,
				      const struct arguments *arguments, const char *path,
				      const char *format);
/* Opens what -o names, with a renderer for --format. */
struct error *destination_open_tables(struct destination *destination,
				      const struct arguments *arguments);
/* Completes the document and the file. */
struct error *destination_finish(struct destination *destination);
/* Discards a file that was not finished. */
void destination_close(struct destination *destination);

/* By --full-names, or because the result is for programs. */
bool destination_wants_full_names(const struct arguments *arguments);

/* How many of `count` rows to show, by --limit. Formats for programs have all by default. */
size_t destination_rows_to_show(const struct arguments *arguments, size_t count,
				size_t default_limit);
/* Says how to see the rest, if there are more. */
void destination_note_hidden_rows(struct output *output, size_t shown, size_t count);
