/* Source lines and inline frames from DWARF. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct elf_file;
struct source_lines;
struct split_units;

struct source_frame {
	const char *function; /* mangled where DWARF has that form; NULL if unknown */
	const char *file;     /* NULL if unknown */
	uint32_t line;
};

struct source_query {
	uint64_t address;
	/* The answer, innermost first: all frames but the last are inlined. It may be empty. */
	const struct source_frame *frames;
	size_t depth;
	/* If `end` is set, also the answers at each later address below it where they may change.
	 */
	uint64_t end;
	struct source_query *later;
	size_t later_count;
};

/* `supplement` is dwz's shared file, or NULL. Neither file is kept, but `split` is. */
struct source_lines *source_lines_new(struct elf_file *file, struct elf_file *supplement,
				      struct split_units *split, unsigned jobs);
void source_lines_free(struct source_lines *lines);

/* The answers do not depend on `jobs`, and last until source_lines_free(). */
void source_lines_find(struct source_lines *lines, struct source_query *queries, size_t count,
		       unsigned jobs);
/* How many entries have been skipped so far, for being damaged or nested too deeply. */
uint64_t source_lines_omitted(const struct source_lines *lines);
