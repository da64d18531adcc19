#include "formats/name_budget.h"

#include "base/bounds.h"

#define NAME_EXPANSION_RATIO 256

struct error *name_budget_spend(struct name_budget *budget, uint64_t size)
{
	budget->spent += size;
	if (budget->spent <= EXPANSION_ALLOWANCE + budget->file_size * NAME_EXPANSION_RATIO)
		return NULL;
	return error_new("its repeated names expand the file past the limit of %d times",
			 NAME_EXPANSION_RATIO);
}

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

size_t name_budget_frame_bytes(const struct named_frame *frame)
{
	return length_of(frame->function) + length_of(frame->path) + length_of(frame->file);
}
