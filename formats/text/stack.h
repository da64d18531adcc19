/* Builds one sample's stack from the frames that perf script and ftrace print, leaf first. */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"
#include "formats/text/str.h"

/* A frame as it was printed. Any part may be empty. */
struct frame_text {
	uint64_t address;
	struct str symbol, dso;
	bool inlined, in_kernel;
};

struct known_dso {
	struct str printed;
	const char *path;
	enum dso_kind kind;
};

/* All zeroes is an empty one. */
struct text_stack {
	VEC(struct named_frame) frames;
	struct arena names;
	struct strpool dso_names;
	VEC(struct known_dso) dsos; /* by id in dso_names, less one */
	uint32_t last_dso;
};

/* "address symbol+0x10 (dso)", where all but the address is optional. Unless `has_dso`, brackets
 * at the end may belong to the symbol. */
bool frame_parse_perf(struct str text, bool has_dso, struct frame_text *out);
/* What follows the "=>" of an ftrace stack entry. */
struct frame_text frame_parse_ftrace(struct str text, bool in_kernel);

struct error *text_stack_add(struct text_stack *stack, const struct frame_text *text);
/* Gives the last frame the "file:line" that perf printed under it. */
void text_stack_set_source(struct text_stack *stack, struct str text);
/* Call it after the last frame. */
void text_stack_finish(struct text_stack *stack);
void text_stack_clear(struct text_stack *stack);
void text_stack_free(struct text_stack *stack);
