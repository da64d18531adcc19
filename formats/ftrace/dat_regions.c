/* What the reading of a whole trace.dat and the salvage of a damaged one share. */
#include <inttypes.h>

#include "base/bounds.h"
#include "formats/ftrace/dat_file.h"

#define MAX_PAGE_BYTES (16 << 20)

struct error *dat_check_page_size(uint32_t size)
{
	if (size < MIN_DAT_PAGE_BYTES || size > MAX_PAGE_BYTES || size & (size - 1))
		return error_new("the page size of %" PRIu32 " is no power of two from %d to %d",
				 size, MIN_DAT_PAGE_BYTES, MAX_PAGE_BYTES);
	return NULL;
}

struct error *dat_file_add_region(struct dat_file *file, struct dat_region region)
{
	if (!region.size)
		return NULL;
	if (file->regions.count == MAX_DAT_REGIONS)
		return error_new("more than the limit of %d CPU buffers", MAX_DAT_REGIONS);
	if (region.cpu < 0 || region.offset > INT64_MAX || region.size > INT64_MAX)
		return error_new("the table of CPU buffers is damaged");
	TRY(dat_check_page_size(region.page_size));
	vec_push(&file->regions, region);
	return NULL;
}

struct error *dat_file_number_at(const struct dat_file *file, uint64_t offset, size_t width,
				 uint64_t *out)
{
	SCOPED(vec_free) struct buffer bytes = { 0 };
	TRY(input_read_at(file->input, offset, width, &bytes));
	struct cursor c = cursor_over(buffer_bytes(&bytes), file->big_endian);
	*out = cursor_uint(&c, width);
	return NULL;
}
