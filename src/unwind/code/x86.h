/* The little that x86_64 and i386 need from their code: compilers give both full tables. */
#pragma once

#include "unwind/architecture.h"

bool x86_follows_call(const struct place *place, uint64_t *target);
/* Knows PLT stubs, and the ends of a function that keeps a frame pointer. */
enum certainty x86_analyse(const struct architecture *architecture, const struct place *place,
			   struct row *row);
enum frame_state x86_frame_state(const struct architecture *architecture, const struct place *place,
				 const struct rule *rule, bool is_probe);
