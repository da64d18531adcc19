/* The leaks of every family that a request covers, and the gate on them. */
#pragma once

#include "views/leaks/leaks.h"

/* All zeroes is empty. */
struct leak_families {
	VEC(struct leaks *) found; /* at least one, in the order of the presets */
	struct warnings left_out;  /* those that could not be paired, and why */
};

/* A request that names no preset and no events covers every family that the database holds. Call
 * leak_families_free() even if this fails. */
struct error *leak_families_find(const struct database *database,
				 const struct leak_request *request, struct leak_families *out);
void leak_families_free(struct leak_families *families);

/* ERROR_THRESHOLD if a family has more than `allowed` bytes outstanding, and ERROR_FAILED if the
 * recording cannot show that none has. Families overlap, so they are never added up. */
struct error *leak_families_gate(const struct leak_families *families, double allowed);
/* ERROR_THRESHOLD if any row is growing, and ERROR_FAILED if the recording cannot show that none
 * is. */
struct error *leak_families_gate_growth(const struct leak_families *families);
