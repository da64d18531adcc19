/* What the query commands share: their filters, and the heading over their results. */
#pragma once

#include "cli/destination.h"
#include "cli/sources.h"
#include "query/filter_table.h"
#include "query/grouping.h"
#include "query/warnings.h"

/* For --sort. */
extern const char *const sort_names[];

/* --by, for grouping_parse(). */
extern const struct option group_option;
extern const struct option event_option, weight_option, inline_option, no_inline_option;
/* The filters, with the options that choose an event and the frames to show. */
const struct option *query_option(size_t index);
#define FILTER_OPTIONS                                                                             \
	{                                                                                          \
		.title = "Filters", .generate = query_option                                       \
	}
#define TABLE_OPTIONS                                                                              \
	{                                                                                          \
		"Output", table_options                                                            \
	}
#define FILE_OPTIONS                                                                               \
	{                                                                                          \
		"Output", file_options                                                             \
	}

/* Whether inlined functions are frames of their own unless the user says otherwise. */
enum inlines { TABLES_FOLD_INLINES, STACKS_SHOW_INLINES };

/* The request points into `arguments`. */
struct error *query_request(const struct arguments *arguments, enum inlines inlines,
			    struct profile_request *out);

/* All zeroes is empty. */
struct query {
	struct database *database;
	struct profile *profile;
	struct destination destination;
};

/* Opens a database or capture, as sources_open_database() does, and loads its profile. */
struct error *query_load(struct query *query, const struct arguments *arguments, const char *path,
			 const struct profile_request *request);
void query_close(struct query *query);

/* For a command with --flame FILE beside its tables. With "-" the picture has standard output to
 * itself. */
struct error *query_check_flame_option(const struct arguments *arguments,
				       const struct option *flame_option);
bool query_flame_displaces_tables(const struct arguments *arguments,
				  const struct option *flame_option);

/* "cpu-clock: 1,262 samples, 2.53 s". The caller owns it. */
char *query_describe_profile(const struct profile *profile);
/* What the filters keep, or NULL if there are none. The caller owns it. */
char *query_describe_shares(const struct profile *profile);
/* Losses, and a large share of unnamed samples. */
void query_find_warnings(const struct profile *profile, struct warnings *warnings);

/* The lines above a table, and the JSON keys event, unit, samples and weight. */
void query_put_heading(struct output *output, const struct profile *profile);
void query_put_warnings(struct output *output, const struct warnings *warnings);
/* On stderr, for a result that has no heading. */
void query_print_warnings(const struct warnings *warnings);
