/*
 * What a grouping may need to know of a sample, beyond its thread, stack and CPU: its context and
 * the values of some fields. Each combination has an id, and 0 stands for none.
 */
#pragma once

#include "base/buffer.h"
#include "query/context.h"
#include "query/labels.h"
#include "store/run_labels.h"
#include "store/sample.h"

#define MAX_GROUP_KEYS 6

/* All zeroes asks for nothing. */
struct trait_request {
	bool context, run_labels;
	const char *fields[MAX_GROUP_KEYS]; /* by the place of their key; NULL for other keys */
};

/* Equal texts are one pointer, as the catalog's are. NULL is an unknown text. */
struct key_value {
	const char *text;
	enum { KEY_TEXT, KEY_SIGNED, KEY_UNSIGNED } kind; /* for programs */
	int64_t number;
};

struct traits {
	enum work_context context;
	struct key_value fields[MAX_GROUP_KEYS];
};

struct trait_table {
	struct catalog *catalog;
	struct trait_request request;
	uint32_t *fields[MAX_GROUP_KEYS]; /* by event */
	struct labels field_labels;
	struct labelled_runs run_labels;
	VEC(struct traits) all;
	struct idmap paths, index;
	struct buffer text;
};

bool trait_request_has_fields(const struct trait_request *request);

struct trait_table *trait_table_new(struct catalog *catalog, const struct trait_request *request);
void trait_table_free(struct trait_table *table);

/* Marks, by id, the fields that must be read. */
void trait_table_want(const struct trait_table *table, bool *fields);
/* `fields` may be NULL if none was asked for. */
uint32_t trait_table_id(struct trait_table *table, enum work_context context, uint32_t run,
			uint32_t event, const struct field_reading *fields);
