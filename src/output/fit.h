/* Fits valid UTF-8 into a number of terminal columns. */
#pragma once

#include "base/buffer.h"

size_t text_width(const char *text);

/* Each appends `text`, with "…" in place of what does not fit. */
void fit_text(struct buffer *out, const char *text, size_t width);
/* Gives up the start first, and then the middle of the lists after the function's own name. */
void fit_name(struct buffer *out, const char *name, size_t width);
/* Steps over as many characters as fit in *room, and takes their width from it. */
const char *text_after_columns(const char *text, size_t *room);
