/* Fits valid UTF-8 into a number of terminal columns. */
#pragma once

#include "base/buffer.h"

size_t text_width(const char *text);

/* Each appends `text`, with "…" in place of what does not fit. */
void fit_text(struct buffer *out, const char *text, size_t width);
/* Gives up the parameters first, then template arguments, then the start. */
void fit_name(struct buffer *out, const char *name, size_t width);
