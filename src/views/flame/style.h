/* How the frames of a flame graph look and read. The scripts follow the same rules. */
#pragma once

#include "views/flame/flame.h"

/* In pixels. Frames are labelled in a monospaced font, so that what fits is known here. */
#define FLAME_ROW 18
#define FLAME_MARGIN 16
#define FLAME_CHARACTER 6.65
#define FLAME_PADDING 4

/* Colours are 0xRRGGBB. */
#define UNCHANGED_COLOUR 0xdcdcdc
uint32_t flame_colour_of_kind(enum call_kind kind);
/* A shade of its kind's, by its name, so that neighbours stand apart. */
uint32_t flame_colour_of_label(const struct call_label *label);
uint32_t flame_colour_of_change(struct flame_change change);

const char *call_kind_name(enum call_kind kind);

#define SHORT_NAMES 3

/* Ever shorter forms of a name: "ns::Queue::push", "Queue::push" and "push". Each is ready to be
 * measured, but not yet escaped for XML. */
struct short_names {
	struct buffer text;
	const char *forms[SHORT_NAMES];
};

/* `names` starts as all zeroes, and may be used again. */
void short_names_set(struct short_names *names, const struct call_label *label);
void short_names_free(struct short_names *names);
/* Appends the longest form that fits a frame of this many pixels, or nothing. */
void flame_fit_name(struct buffer *out, const struct short_names *names, double width);

/* Appends "1.20 s, 600 samples, 47.54%". */
void flame_describe_cost(struct buffer *out, const struct flame *flame, const struct cost *cost);
/* Appends "library, libc.so.6", or nothing for a thread. */
void flame_describe_place(struct buffer *out, const struct call_label *label);
/* As escape_xml(), with `separator` in place of each newline. */
void flame_escape_xml_lines(struct buffer *out, const char *text, const char *separator);
/* Whether the weights say anything that the counts do not. */
bool flame_is_weighted(const struct flame *flame);
