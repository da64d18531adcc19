/* One function's instructions and source lines, each with the samples that were taken there. */
#pragma once

#include "isa/instruction.h"
#include "query/profile.h"
#include "query/warnings.h"

#define NO_ROW SIZE_MAX

/* A line of source, as reached through one chain of inlined calls. */
struct annotated_place {
	const struct annotated_place *caller; /* the line of the inlined call, or NULL */
	size_t depth;                         /* how many callers it has */
	const char *function, *file;          /* either may be NULL */
	uint32_t line;                        /* 0 if unknown */
	uint32_t dso;
	const char *source; /* the line's text; NULL if that was not found */
};

/* An instruction, a piece of data among the code, or a sampled address whose bytes are unknown. */
struct annotated_row {
	uint64_t address;
	bool has_address;   /* false for samples that the capture only named */
	bool follows_break; /* the row before it is not what lies before it */
	struct cost cost;
	struct cost total;     /* with what it calls */
	const void *last_path; /* that the total counts, so that recursion counts once */
	const struct annotated_place *place; /* innermost; NULL if unknown */

	struct bytes bytes; /* empty if unknown, and then the texts are "" */
	enum isa isa;
	enum flow flow;
	const char *text; /* all of it: "call 0x1040 <memcpy@plt>" */
	/* Its parts. The operands leave out a target, which would come last. */
	const char *mnemonic, *operands;
	bool has_target;
	uint64_t target;
	const char *target_name; /* of other code that it refers to, or NULL */
	size_t target_row;       /* of a jump within the listing, or NO_ROW */
};

/* A row of the source view. Rows come in groups, the annotated function first. */
struct annotated_line {
	const char *function, *file;
	uint32_t line; /* 0 for the code that has no line */
	const char *source;
	bool has_code;
	struct cost cost;
	struct cost inlined; /* of the code that was inlined at this line */
	struct cost total;   /* with that, and with what either calls */
};

static inline bool annotation_lines_share_group(const struct annotated_line *a,
						const struct annotated_line *b)
{
	return a->function == b->function && a->file == b->file;
}

/* A source file that the listing names. */
struct annotated_file {
	const char *name;   /* as DWARF has it */
	const char *path;   /* where it was read; NULL if it was not */
	const char *advice; /* if it was not: why, and the option that would reach it */
	bool is_newer;      /* than the code, but it was read since the user named it */
	bool is_refused;    /* it exists, but may not be read or is too new */
};

/* All zeroes is empty. It borrows from the profile, which must outlive it. */
struct annotation {
	const char *function, *shown, *dso;
	const char *file; /* the function's, or NULL */
	bool shows_full_names;
	/* As in `top`. The rows add up to its self cost, and so do the lines. */
	struct cost cost, total;
	enum isa isa; /* of its first instruction */
	VEC(struct annotated_row) rows;
	VEC(struct annotated_line) lines; /* empty if no row has a place */
	struct idmap location_rows;       /* for each sampled location, its row plus 1 */
	struct warnings warnings;
	VEC(struct annotated_file) files;
	struct arena arena;
};

static inline bool annotation_has_callees(const struct annotation *annotation)
{
	return annotation->total.samples > annotation->cost.samples * (1 + 1e-9);
}

/* How people see a function that the annotation mentions. The caller owns the result. */
char *annotation_name(const struct annotation *annotation, const char *function);

struct annotate_options {
	/* Names are stored mangled. Give demangle() from names/demangle.h. */
	char *(*demangle)(const char *name);
	bool intel_syntax;
	bool without_totals; /* which take a pass over all the stacks */
	struct name_list source_dirs;
	struct name_list source_maps; /* each "FROM=TO" */
};

/* Finds the function that the user means, or the hottest if `typed` is NULL. Of several binaries
 * that have it, this takes the hottest and warns. *out is a key from the profile's view. */
struct error *annotate_choose(const struct profile *profile, const char *typed,
			      struct warnings *warnings, uint32_t *out);

/* `function` is a key from the profile's view. Call annotation_free() even if this fails. */
struct error *annotate(const struct profile *profile, uint32_t function,
		       const struct annotate_options *options, struct annotation *out);
void annotation_free(struct annotation *annotation);
