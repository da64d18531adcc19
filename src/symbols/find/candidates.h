/* Judges the files that a search turns up, and assembles a binary from those that pass. */
#pragma once

#include "symbols/find/finder.h"

/* What speaks for a file that no build id identifies. */
enum standing {
	STANDING_NONE,
	STANDING_HOST,  /* it has the recorded path on this host */
	STANDING_GIVEN, /* the user offered it */
};

struct candidates {
	const struct wanted_binary *wanted;
	const struct origin *origin;
	struct read_faults *faults;
	struct search_log *log;
	struct build_id id; /* the capture's, or else that of the file with the code */
	/* The best so far of each kind, or NULL. The later ones add what the earlier lack. */
	struct elf_file *code, *names, *dwarf;
	uint64_t archive_offset;
	bool wants_supplement; /* dwz's shared file, which may hold only strings: it goes in `dwarf`
				*/
};

/* NULL, with a note in the log, if it is no ELF file or archive that holds the wanted one. */
struct elf_file *candidates_open(struct candidates *found, const char *path,
				 uint64_t *archive_offset);
/* Whether the file could be the code, judging by architecture and segments alone. */
bool candidates_could_be(const struct candidates *found, const struct elf_file *file,
			 uint64_t archive_offset);

/* Takes over `file`. */
void candidates_judge(struct candidates *found, struct elf_file *file, uint64_t archive_offset,
		      enum standing standing);

bool candidates_have_names(const struct candidates *found);
bool candidates_are_complete(const struct candidates *found);

/* Gives up the files. NULL if they make no usable binary. */
struct binary *candidates_assemble(struct candidates *found);
