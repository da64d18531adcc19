/* The conditions of --field, such as size>=4096. */
#pragma once

#include "base/error.h"
#include "store/catalog.h"
#include "store/sample.h"

struct field_filter;

/* Fails unless the text has the form of a condition. *name, which the caller owns, is its field. */
struct error *field_condition_name(const char *text, char **name);

/* The texts must outlive *out, which the caller owns even if this fails. */
struct error *field_filter_new(const struct catalog *catalog, const char *const *texts,
			       size_t count, bool may_match_nothing, struct field_filter **out);
void field_filter_free(struct field_filter *filter);

/* Marks, by id, the fields that must be read. */
void field_filter_want(const struct field_filter *filter, bool *fields);
/* Whether a sample meets every condition. One that lacks the field does not. */
bool field_filter_keeps(struct field_filter *filter, uint32_t run, uint32_t event,
			const struct field_reading *fields);
