/* Interns addresses and named frames as the catalog's locations. */
#pragma once

#include "arch/arch.h"
#include "import/batch.h"
#include "import/dsos.h"
#include "import/recorded_symbols.h"

struct locations {
	struct catalog *catalog;
	struct dsos dsos;
	struct recorded_symbols recorded;
	struct idmap by_offset;
	VEC(uint32_t) by_name; /* by the number of a named_location */
	uint32_t unmapped[2];  /* this run's dsos for addresses in no map: user, kernel */
	uint64_t address_mask; /* takes off a Thumb or MIPS16 mode bit */
};

void locations_init(struct locations *locations, struct catalog *catalog);
void locations_free(struct locations *locations);

void locations_begin_run(struct locations *locations);
void locations_set_arch(struct locations *locations, const struct arch *arch);
void locations_end_capture(struct locations *locations);

/* `range` is what the process has at the address, or NULL. `flags` is an enum frame_flags. */
uint32_t locations_of_address(struct locations *locations, const struct map_range *range,
			      int32_t pid, uint64_t address, unsigned flags);
uint32_t locations_of_name(struct locations *locations, const struct named_location *name);
/* Adds one for a function and those inlined into it, innermost first. */
uint32_t locations_add_named(struct locations *locations, const struct named_frame *named,
			     size_t count);
