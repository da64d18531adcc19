#include "formats/perf/header.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/perf/attr.h"
#include "formats/perf/reader.h"

#define MAGIC_BYTES 8
#define PIPE_HEADER_BYTES 16
#define HEADER_BYTES_BEFORE_FEATURES 72
#define HEADER_BYTES 104
#define MAX_ATTR_BYTES 4096

struct perf_section perf_section_parse(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);
	return (struct perf_section){ .offset = offset, .size = cursor_u64(c) };
}

bool perf_section_fits(struct perf_section section, const struct input *input)
{
	return section.offset <= input_size(input) &&
	       section.size <= input_size(input) - section.offset;
}

struct error *perf_section_load(struct perf_section section, struct input *input, bool big_endian,
				struct cursor *out)
{
	if (!perf_section_fits(section, input))
		return error_new("%" PRIu64 " bytes at 0x%" PRIx64 " run past the end of the file",
				 section.size, section.offset);
	if (section.size > MAX_SECTION_BYTES)
		return error_new("%" PRIu64 " bytes are past the limit of %d", section.size,
				 MAX_SECTION_BYTES);
	struct bytes bytes;
	input_seek(input, section.offset);
	TRY(input_peek(input, section.size, &bytes));
	*out = cursor_over((struct bytes){ bytes.data, section.size }, big_endian);
	return NULL;
}

/* Whether an attr entry at `offset` has the ids that begin at *ids, which it then steps over. */
static bool is_next_attr_entry(struct bytes start, uint64_t offset, uint64_t *ids, uint64_t *size)
{
	struct cursor c = cursor_over(start, false);
	cursor_seek(&c, offset + 4);
	uint32_t attr_size = cursor_u32(&c);
	cursor_seek(&c, offset + attr_size);
	struct perf_section section = perf_section_parse(&c);
	if (c.failed || attr_size < ATTR_MIN_BYTES || attr_size > MAX_ATTR_BYTES ||
	    section.offset != *ids || section.size > offset)
		return false;
	*ids += section.size;
	*size = attr_size + SECTION_BYTES;
	return true;
}

/* simpleperf writes its header last. Until then the file is blank there, then has the ids, the
 * attrs and the data. */
static bool find_unwritten_sections(struct bytes start, struct perf_header *out)
{
	static const uint8_t blank[HEADER_BYTES];
	if (!bytes_start_with(start, blank, sizeof(blank)))
		return false;
	for (uint64_t attrs = HEADER_BYTES; attrs < start.size; attrs += 8) {
		uint64_t ids = HEADER_BYTES, end = attrs, entry_size = 0;
		while (is_next_attr_entry(start, end, &ids, &entry_size))
			end += entry_size;
		if (end > attrs && ids == attrs) {
			*out = (struct perf_header){ .never_written = true,
						     .attr_entry_size = entry_size,
						     .attrs = { attrs, end - attrs },
						     .data = { end, 0 } };
			return true;
		}
		/* A start among these entries would only walk them again. */
		attrs += (end - attrs) / 8 * 8;
	}
	return false;
}

bool perf_recognise(struct bytes start)
{
	static const char *const magics[] = { "PERFILE2", "2ELIFREP", "PERFFILE" };
	for (size_t i = 0; i < COUNT_OF(magics); i++) {
		if (bytes_start_with(start, magics[i], MAGIC_BYTES))
			return true;
	}
	return find_unwritten_sections(start, &(struct perf_header){ 0 });
}

static void read_bitmap(struct cursor bitmap, size_t word_bytes, bool *features)
{
	for (size_t bit = 0; bit < FEATURE_COUNT;) {
		uint64_t word = cursor_uint(&bitmap, word_bytes);
		for (size_t i = 0; i < 8 * word_bytes; i++)
			features[bit++] = word >> i & 1;
	}
}

/* The bitmap is an array of the recorder's longs, whose width shows only in big-endian files.
 * perf always writes the hostname, so the right width is the one that finds it. */
static void read_features(struct cursor bitmap, bool *features)
{
	read_bitmap(bitmap, 8, features);
	if (!bitmap.big_endian || features[FEATURE_HOSTNAME])
		return;
	read_bitmap(bitmap, 4, features);
	if (!features[FEATURE_HOSTNAME]) {
		memset(features, 0, FEATURE_COUNT * sizeof(*features));
		features[FEATURE_BUILD_ID] = true;
	}
}

struct error *perf_header_parse(struct bytes start, struct perf_header *out)
{
	if (find_unwritten_sections(start, out))
		return NULL;
	/* The oldest magic number is a string, so there the header's size shows the byte order. */
	bool big_endian = bytes_start_with(start, "2ELIFREP", MAGIC_BYTES) ||
			  bytes_start_with(start, "PERFFILE\0", MAGIC_BYTES + 1);
	struct cursor c = cursor_over(start, big_endian);
	cursor_skip(&c, MAGIC_BYTES);
	*out = (struct perf_header){ .big_endian = big_endian, .size = cursor_u64(&c) };
	out->is_pipe = out->size == PIPE_HEADER_BYTES;
	if (out->is_pipe)
		return NULL;

	out->attr_entry_size = cursor_u64(&c);
	out->attrs = perf_section_parse(&c);
	out->data = perf_section_parse(&c);
	out->event_types = perf_section_parse(&c);
	if (out->size >= HEADER_BYTES)
		read_features(cursor_slice(&c, FEATURE_COUNT / 8), out->features);
	if (c.failed)
		return error_new("header: the file ends after %zu bytes, before any record",
				 start.size);
	if (out->size < HEADER_BYTES_BEFORE_FEATURES || out->size > MAX_ATTR_BYTES)
		return error_new("header: its size of %" PRIu64 " bytes is impossible", out->size);
	if (out->attr_entry_size < ATTR_MIN_BYTES + SECTION_BYTES ||
	    out->attr_entry_size > MAX_ATTR_BYTES)
		return error_new("header: an attr size of %" PRIu64 " bytes is impossible",
				 out->attr_entry_size);
	return NULL;
}
