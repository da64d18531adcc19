/* pprof's profile.proto: its field numbers, and the tables that samples refer to. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/pprof_fields.h"
#include "base/vec.h"
#include "formats/name_budget.h"
#include "formats/protobuf.h"
#include "formats/record.h"

/* The numeric fields of a small message, by field number. Absent ones are 0. */
struct pprof_numbers {
	uint64_t of[8];
};

/* A run of frames, innermost first. */
struct pprof_location {
	size_t first, count, name_bytes;
};

struct pprof_profile {
	struct arena arena;
	VEC(const char *) strings;
	VEC(struct named_frame) mappings;  /* with path, kind and build id set */
	VEC(struct named_frame) functions; /* with function and file set */
	VEC(struct pprof_location) locations;
	VEC(struct named_frame) frames;
	struct name_budget names;
	struct idmap ids; /* (id, field of the profile) to an index plus one */
};

/* Fills a zeroed `profile`, which the caller releases whether or not this fails. */
struct error *pprof_load(struct pprof_profile *profile, struct cursor message);
void pprof_free(struct pprof_profile *profile);

struct error *pprof_get_numbers(struct cursor message, struct pprof_numbers *out);
/* The text is valid until pprof_free(). */
struct error *pprof_get_string(const struct pprof_profile *profile, uint64_t index,
			       const char **out);
struct error *pprof_get_location(const struct pprof_profile *profile, uint64_t id,
				 struct pprof_location *out);
