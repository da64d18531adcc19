/* trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe the layouts. */
#include "formats/ftrace/dat_file.h"

#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#include "base/bounds.h"
#include "base/decompress.h"
#include "base/text.h"
#include "formats/ftrace/dat_options.h"
#include "formats/ftrace/dat_salvage.h"
#include "formats/text/lines.h"
#include "formats/tracing.h"

#define FIRST_HEADER_BYTES (1 << 20)
#define START_BYTES 512
#define SECTION_HEADER_BYTES 16
#define SECTION_IS_COMPRESSED 1
/* Of version 6's "options  ", "flyrecord" and "latency  ", with the NUL. */
#define TAG_BYTES 10

#define CUT_BEFORE_EVENTS "the file is cut off before its first event; copy it again"

static bool expand(enum dat_codec codec, const struct buffer *packed, char *out, size_t size)
{
	if (codec == DAT_ZSTD)
		return ZSTD_decompress(out, size, packed->items, packed->count) == size;
	uLongf made = size;
	return codec == DAT_ZLIB &&
	       uncompress((Bytef *)out, &made, (const Bytef *)packed->items, packed->count) ==
		       Z_OK &&
	       made == size;
}

struct error *dat_file_expand(const struct dat_file *file, uint64_t *offset, uint64_t end,
			      struct buffer *out, bool *is_cut)
{
	uint64_t packed_size, size, start = *offset;
	end = MIN(end, input_size(file->input));
	TRY(dat_file_number_at(file, start, 4, &packed_size));
	TRY(dat_file_number_at(file, start + 4, 4, &size));
	if ((*is_cut = start > end || 8 + packed_size > end - start))
		return NULL;
	if (MAX(size, packed_size) > MAX_SECTION_BYTES)
		return error_new("the block at byte %" PRIu64
				 " is larger than the limit of %d bytes",
				 start, MAX_SECTION_BYTES);
	TRY(decompress_check_growth(packed_size, size));
	SCOPED(vec_free) struct buffer packed = { 0 };
	TRY(input_read_at(file->input, start + 8, packed_size, &packed));
	vec_reserve(out, out->count + size);
	if (!expand(file->codec, &packed, out->items + out->count, size))
		return error_new("the compressed block at byte %" PRIu64 " is damaged", start);
	out->count += size;
	*offset += 8 + packed_size;
	return NULL;
}

static uint32_t number_in(struct str line, const char *label, uint32_t fallback)
{
	uint64_t number;
	line.at = str_find(line, label);
	return line.at && str_take(&line, label) && str_take_decimal(&line, &number)
		       ? (uint32_t)MIN(number, UINT32_MAX)
		       : fallback;
}

/* The start of the file has the recorder's long, which may be narrower than the kernel's. */
static void take_page_layout(struct dat_file *file, struct cursor *c)
{
	cursor_string(c);
	struct lines lines = lines_of(cursor_bytes(c, cursor_u64(c)));
	for (struct str line; lines_take(&lines, &line);) {
		if (str_find(line, " commit;"))
			file->long_size = number_in(line, "size:", file->long_size);
		if (str_find(line, " data;"))
			file->data_offset = number_in(line, "offset:", 0);
	}
	cursor_string(c);
	cursor_skip(c, cursor_u64(c)); /* header_event */
}

static void take_system(struct dat_file *file, struct cursor *c, const char *system)
{
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		struct dat_format format = { .system = system,
					     .text = cursor_bytes(c, cursor_u64(c)) };
		if (format.text.size)
			vec_push(&file->formats, format);
	}
}

/* Version 6 has these parts one after another, and version 7 each in a section. */
static void take_part(struct dat_file *file, struct cursor *c, enum dat_option part)
{
	switch (part) {
	case OPTION_HEADER_INFO:
		take_page_layout(file, c);
		break;
	case OPTION_FTRACE_EVENTS:
		take_system(file, c, "ftrace");
		break;
	case OPTION_EVENT_FORMATS:
		for (uint32_t count = cursor_u32(c); count && !c->failed; count--)
			take_system(file, c, cursor_string(c));
		break;
	case OPTION_KALLSYMS:
		file->kallsyms = cursor_bytes(c, cursor_u32(c));
		break;
	case OPTION_PRINTK:
		file->printk_formats = cursor_bytes(c, cursor_u32(c));
		break;
	default:
		file->cmdlines = cursor_bytes(c, cursor_u64(c));
		break;
	}
}

/* The file takes over the buffer. */
static struct error *hold(struct dat_file *file, struct buffer *buffer, struct cursor *out)
{
	*out = cursor_over(buffer_bytes(buffer), file->big_endian);
	file->held_bytes += buffer->count;
	vec_push(&file->held, *buffer);
	*buffer = (struct buffer){ 0 };
	if (file->held_bytes > MAX_SECTION_BYTES)
		return error_new("its headers are larger than the limit of %d bytes",
				 MAX_SECTION_BYTES);
	return NULL;
}

struct v6_header {
	uint32_t cpus;
	struct cursor options;
	struct bytes tag; /* which the table of regions or the text follows */
};

static struct v6_header take_v6_header(struct dat_file *file, struct cursor *c)
{
	file->formats.count = 0;
	for (enum dat_option part = OPTION_HEADER_INFO; part <= OPTION_CMDLINES; part++)
		take_part(file, c, part);
	struct v6_header header = { .cpus = cursor_u32(c), .options.failed = true };
	if (cursor_take(c, "options  ", TAG_BYTES)) {
		header.options = *c;
		while (cursor_u16(c))
			cursor_skip(c, cursor_u32(c));
	}
	header.tag = cursor_bytes(c, TAG_BYTES);
	return header;
}

/* `offset` is that of the tag. */
static struct error *read_v6_table(struct dat_file *file, uint64_t offset, uint32_t cpus)
{
	enum { ROW_BYTES = 16, CLOCK_LIST_BYTES = 256 };
	if ((uint64_t)cpus * (file->instances + 1) > MAX_DAT_REGIONS)
		return error_new("more than the limit of %d CPU buffers", MAX_DAT_REGIONS);
	SCOPED(vec_free) struct buffer table = { 0 };
	TRY(input_read_at(file->input, offset, TAG_BYTES + cpus * ROW_BYTES + CLOCK_LIST_BYTES,
			  &table));
	struct cursor c = cursor_over(buffer_bytes(&table), file->big_endian);
	if (table.count < TAG_BYTES + cpus * ROW_BYTES) {
		file->is_cut = file->lacks_table = true;
		return NULL;
	}
	if (!cursor_take(&c, "flyrecord", TAG_BYTES))
		return error_new("there is no table of CPU buffers at byte %" PRIu64, offset);
	struct dat_region region = { .instance = file->instances++, .page_size = file->page_size };
	for (; region.cpu < (int32_t)cpus; region.cpu++) {
		region.offset = cursor_u64(&c);
		region.size = cursor_u64(&c);
		TRY(dat_file_add_region(file, region));
	}
	if (!file->clock)
		dat_options_set_clock(file, cursor_bytes(&c, cursor_u64(&c)));
	return NULL;
}

static struct error *read_version_6(struct dat_file *file, size_t start)
{
	SCOPED(vec_free) struct buffer bytes = { 0 };
	struct v6_header header;
	struct cursor c;
	/* Only going through the header tells how long it is. */
	do {
		if (bytes.count == input_size(file->input))
			return error_new(CUT_BEFORE_EVENTS);
		if (bytes.count == MAX_SECTION_BYTES)
			return error_new(
				"its header is damaged, or larger than the limit of %d bytes",
				MAX_SECTION_BYTES);
		TRY(input_read_at(file->input, bytes.count, MAX(bytes.count, FIRST_HEADER_BYTES),
				  &bytes));
		c = cursor_over(buffer_bytes(&bytes), file->big_endian);
		cursor_skip(&c, start);
		header = take_v6_header(file, &c);
	} while (c.failed);
	uint64_t end = c.position;
	TRY(hold(file, &bytes, &c));

	if (bytes_start_with(header.tag, "latency", strlen("latency"))) {
		file->text =
			(struct dat_region){ .offset = end, .size = input_size(file->input) - end };
		return NULL;
	}
	TRY(read_v6_table(file, end - TAG_BYTES, header.cpus));
	for (uint16_t id; (id = cursor_u16(&header.options));) {
		struct cursor data = cursor_slice(&header.options, cursor_u32(&header.options));
		if (id == OPTION_BUFFER)
			TRY(read_v6_table(file, cursor_u64(&data), header.cpus));
		else
			dat_options_apply(file, id, data);
	}
	return NULL;
}

struct section {
	uint16_t id;
	struct dat_region body;
	bool is_missing, is_cut; /* its header, and its body */
};

static struct error *find_section(struct dat_file *file, uint64_t offset, struct section *out)
{
	SCOPED(vec_free) struct buffer header = { 0 };
	TRY(input_read_at(file->input, offset, SECTION_HEADER_BYTES, &header));
	struct cursor c = cursor_over(buffer_bytes(&header), file->big_endian);
	*out = (struct section){ .id = cursor_u16(&c),
				 .body = { .offset = offset + SECTION_HEADER_BYTES,
					   .page_size = file->page_size } };
	out->body.is_compressed = cursor_u16(&c) & SECTION_IS_COMPRESSED;
	cursor_skip(&c, 4); /* its description */
	out->body.size = cursor_u64(&c);
	out->is_missing = c.failed;
	out->is_cut = c.failed || out->body.size > input_size(file->input) - out->body.offset;
	file->is_cut |= out->is_cut;
	return NULL;
}

/* *out has failed if the section is cut off. */
static struct error *load_section(struct dat_file *file, uint64_t offset, enum dat_option id,
				  struct cursor *out)
{
	struct section section;
	*out = (struct cursor){ .failed = true };
	TRY(find_section(file, offset, &section));
	if (section.is_cut)
		return NULL;
	SCOPED(vec_free) struct buffer body = { 0 };
	bool is_damaged = section.id != id || section.body.size > MAX_SECTION_BYTES;
	if (!is_damaged && section.body.is_compressed)
		TRY(dat_file_expand(file, &section.body.offset,
				    section.body.offset + section.body.size, &body, &is_damaged));
	else if (!is_damaged)
		TRY(input_read_at(file->input, section.body.offset, section.body.size, &body));
	if (is_damaged)
		return error_new("the section at byte %" PRIu64 " is damaged", offset);
	return hold(file, &body, out);
}

static struct error *read_buffer_option(struct dat_file *file, uint16_t id, struct cursor data)
{
	struct section section;
	TRY(find_section(file, cursor_u64(&data), &section));
	cursor_string(&data); /* the instance's name */
	const char *clock = cursor_string(&data);
	if (id == OPTION_BUFFER_TEXT) {
		file->text = section.body;
		return NULL;
	}
	struct dat_region region = { .instance = file->instances,
				     .page_size = cursor_u32(&data),
				     .is_compressed = section.body.is_compressed };
	uint32_t cpus = cursor_u32(&data);
	if (cpus && *clock && !file->regions.count)
		file->clock = clock;
	file->clocks_differ |= cpus && *clock && file->clock && !text_equal(clock, file->clock);
	file->instances += cpus > 0;
	for (; cpus && !data.failed; cpus--) {
		region.cpu = (int32_t)cursor_u32(&data);
		region.offset = cursor_u64(&data);
		region.size = cursor_u64(&data);
		TRY(dat_file_add_region(file, region));
	}
	return data.failed ? error_new("the table of CPU buffers is damaged") : NULL;
}

/* Sets *offset to that of the next section of options, or to 0. */
static struct error *read_v7_options(struct dat_file *file, uint64_t *offset, uint32_t *parts_read)
{
	struct cursor options;
	TRY(load_section(file, *offset, OPTION_DONE, &options));
	file->lacks_table = options.failed;
	for (*offset = 0; cursor_left(&options);) {
		uint16_t id = cursor_u16(&options);
		struct cursor data = cursor_slice(&options, cursor_u32(&options));
		if (data.failed)
			return error_new("a section of options is damaged");
		if (id == OPTION_DONE) {
			*offset = cursor_u64(&data);
			break;
		}
		if (id == OPTION_BUFFER || id == OPTION_BUFFER_TEXT) {
			TRY(read_buffer_option(file, id, data));
		} else if (id < OPTION_HEADER_INFO || id > OPTION_CMDLINES) {
			dat_options_apply(file, id, data);
		} else if (!(*parts_read & 1U << id)) {
			*parts_read |= 1U << id;
			TRY(load_section(file, cursor_u64(&data), id, &data));
			bool is_cut = data.failed;
			take_part(file, &data, id);
			if (data.failed && !is_cut)
				return error_new("the section with id %d is damaged", id);
		}
	}
	return NULL;
}

/* Goes from section to section, for those of events that no option has told of. */
static struct error *salvage(struct dat_file *file, uint64_t offset)
{
	uint64_t known_end = file->regions.count ? vec_last(&file->regions)->offset : 0;
	for (struct section section = { 0 }; !section.is_cut && file->instances < MAX_DAT_REGIONS;
	     offset = section.body.offset + section.body.size) {
		TRY(find_section(file, offset, &section));
		if (section.is_missing || section.id != OPTION_BUFFER || offset < known_end)
			continue;
		/* The size is filled in last. */
		if ((section.is_cut |= !section.body.size))
			section.body.size = input_size(file->input) - section.body.offset;
		TRY(dat_salvage_regions(file, section.body));
	}
	return NULL;
}

static struct error *read_version_7(struct dat_file *file, struct cursor *start)
{
	static const char *const codecs[] = { "none", "zlib", "zstd", NULL };
	const char *codec = cursor_string(start);
	cursor_string(start); /* its version */
	uint64_t offset = cursor_u64(start);
	if (start->failed)
		return error_new(CUT_BEFORE_EVENTS);
	int index = text_index(codecs, codec);
	if (index < 0)
		return error_new("it is compressed with '%s', and pdb knows zlib and zstd; run "
				 "`trace-cmd convert --compression none` on it",
				 codec);
	file->codec = (enum dat_codec)index;
	uint32_t parts_read = 0;
	for (int sections = 0; offset; sections++) {
		if (sections == MAX_DAT_REGIONS)
			return error_new("its sections of options go round in a circle");
		TRY(read_v7_options(file, &offset, &parts_read));
	}
	if (file->lacks_table || (!file->regions.count && !file->text.size))
		TRY(salvage(file, start->position));
	return NULL;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct dat_region *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

/* Regions that shared their pages would make a small file stand for a huge one. */
static struct error *check_regions(struct dat_file *file)
{
	if (!file->regions.count)
		return file->is_cut && !file->text.size ? error_new(CUT_BEFORE_EVENTS) : NULL;
	vec_sort(&file->regions, compare_offsets);
	uint64_t end = 0;
	vec_each(region, &file->regions) {
		if (region->offset < end)
			return error_new("two CPU buffers overlap at byte %" PRIu64,
					 region->offset);
		end = region->offset + region->size;
	}
	file->is_cut |= end > input_size(file->input);
	if (!file->data_offset)
		file->data_offset = 8 + file->long_size;
	if ((file->long_size != 4 && file->long_size != 8) ||
	    file->data_offset < 8 + file->long_size || file->data_offset >= MIN_DAT_PAGE_BYTES)
		return error_new("the description of its pages is damaged");
	return NULL;
}

struct error *dat_file_read(struct dat_file *file)
{
	SCOPED(vec_free) struct buffer start = { 0 };
	TRY(input_read_at(file->input, 0, START_BYTES, &start));
	struct cursor c = cursor_over(buffer_bytes(&start), false);
	cursor_skip(&c, strlen(TRACING_MAGIC));
	const char *version = cursor_string(&c);
	c.big_endian = file->big_endian = cursor_u8(&c);
	file->long_size = cursor_u8(&c);
	file->page_size = cursor_u32(&c);
	if (c.failed)
		return error_new(CUT_BEFORE_EVENTS);
	if (!text_equal(version, "6") && !text_equal(version, "7"))
		return error_new(
			"this is a trace.dat of version '%s', and pdb reads 6 and 7; give the "
			"output of `trace-cmd report`",
			version);
	TRY(dat_check_page_size(file->page_size));
	TRY(*version == '6' ? read_version_6(file, c.position) : read_version_7(file, &c));
	return check_regions(file);
}

void dat_file_free(struct dat_file *file)
{
	vec_each(buffer, &file->held)
		vec_free(buffer);
	vec_free(&file->held);
	vec_free(&file->formats);
	vec_free(&file->process_maps);
	vec_free(&file->counts);
	vec_free(&file->regions);
	arena_free(&file->arena);
}
