/*
 * A format with tables stores a name once and refers to it in a few bytes, so a small file can
 * stand for terabytes of text. This treats that as the compression that it is.
 */
#pragma once

#include "formats/record.h"

struct name_budget {
	uint64_t file_size, spent;
};

/* Counts `size` more bytes of names, and fails once they are past the limit. */
struct error *name_budget_spend(struct name_budget *budget, uint64_t size);
/* The bytes of a frame's function, path and file. */
size_t name_budget_frame_bytes(const struct named_frame *frame);
