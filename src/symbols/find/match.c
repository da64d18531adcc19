#include "symbols/find/match.h"

#include <zlib.h>

#include "base/text.h"

#define CHUNK_BYTES (1 << 20)

/* Captures seldom say which one the device had. */
static const uint64_t page_sizes[] = { 4096, 8192, 16384, 65536 };

bool match_architecture(const struct elf_file *file, const struct origin *origin)
{
	if (origin->byte_order && text_equal(origin->byte_order, "big") != file->big_endian)
		return false;
	/* Both ways, since a 32-bit recorder may report its own architecture as the machine's. */
	return !arch_is_known(origin->arch) || arch_compat(origin->arch) == arch_compat(file->arch);
}

static uint64_t round_down(uint64_t value, uint64_t page)
{
	return value & ~(page - 1);
}

static uint64_t round_up(uint64_t value, uint64_t page)
{
	return round_down(value + page - 1, page);
}

/* Loaders first map a range for all segments at once, with the first one's permissions. */
static uint64_t span_from(const struct elf_file *file, const struct elf_segment *first,
			  uint64_t page)
{
	uint64_t end = 0;
	vec_each(segment, &file->segments) {
		if (segment->type == PT_LOAD)
			end = MAX(end, segment->address + segment->memory_size);
	}
	return round_up(end, page) - round_down(first->address, page);
}

/* The map's offset in the file, supposing that it is of this segment. */
static uint64_t offset_in_file(const struct elf_file *file, const struct elf_segment *segment,
			       const struct code_map *map)
{
	if (map->offset / OFFSET_IN_IMAGE != 1)
		return map->offset;
	const struct elf_segment *first = file->segments.items;
	while (first->type != PT_LOAD)
		first++;
	uint64_t address = first->address - first->offset + (map->offset - OFFSET_IN_IMAGE);
	return address - segment->address + segment->offset;
}

static bool segment_makes_map(const struct elf_file *file, const struct elf_segment *segment,
			      const struct code_map *map, bool may_be_part, uint64_t page)
{
	uint64_t start = round_down(segment->offset, page);
	uint64_t length = round_up(segment->offset + segment->file_size, page) - start;
	uint64_t skipped = offset_in_file(file, segment, map) - start;
	if (map->start % page || skipped >= length)
		return false;
	if (file->type == ET_EXEC && map->start != round_down(segment->address, page) + skipped)
		return false;
	if (skipped || may_be_part) {
		if (map->length <= length - skipped)
			return true;
	}
	return !skipped && (map->length == length || map->length == span_from(file, segment, page));
}

bool match_map(const struct elf_file *file, const struct code_map *map, bool may_be_part)
{
	if (!map->length)
		return true;
	vec_each(segment, &file->segments) {
		for (size_t i = 0; i < COUNT_OF(page_sizes) && segment->type == PT_LOAD; i++) {
			/* Old 32-bit programs run with everything readable also executable. */
			if (((segment->flags & PF_X) || !file->is_64_bit) &&
			    segment_makes_map(file, segment, map, may_be_part, page_sizes[i]))
				return true;
		}
	}
	return false;
}

bool match_vdso_map(const struct elf_file *file, const struct code_map *map)
{
	const struct elf_segment *code = elf_segment_of_type(file, PT_LOAD);
	/* The section headers follow the segment, and may need a page more. */
	return code && file->is_64_bit == (map->start > UINT32_MAX) &&
	       code->file_size <= map->length && map->length - code->file_size < 2 * page_sizes[0];
}

bool match_jitted_map(const struct elf_file *file, const struct code_map *map)
{
	const struct elf_section *text = elf_section_named(file, ".text");
	return text && text->offset == map->offset && text->size <= map->length &&
	       map->length <= file->size;
}

static bool is_fixed_load(const struct elf_segment *segment)
{
	return segment->type == PT_LOAD && (!(segment->flags & PF_W) || (segment->flags & PF_X));
}

/* Stripping rewrites the ELF header and may rewrite the program headers after it. */
static uint64_t header_bytes(const struct elf_file *file)
{
	return file->is_64_bit ? sizeof(Elf64_Ehdr) + file->segments.count * sizeof(Elf64_Phdr)
			       : sizeof(Elf32_Ehdr) + file->segments.count * sizeof(Elf32_Phdr);
}

static bool has_same_segment(struct elf_file *other, struct elf_file *file,
			     struct elf_segment *segment)
{
	vec_each(twin, &other->segments) {
		if (!is_fixed_load(twin) || twin->address != segment->address ||
		    twin->memory_size != segment->memory_size)
			continue;
		struct bytes a = elf_segment_bytes(file, segment),
			     b = elf_segment_bytes(other, twin);
		uint64_t skipped = segment->offset ? 0 : MIN(header_bytes(file), a.size);
		return a.size == segment->file_size && a.size == b.size &&
		       !memcmp(a.data + skipped, b.data + skipped, a.size - skipped);
	}
	return false;
}

static bool has_same_code_sections(struct elf_file *a, struct elf_file *b)
{
	struct bytes left = elf_section_bytes(a, elf_section_named(a, ".text"));
	struct bytes right = elf_section_bytes(b, elf_section_named(b, ".text"));
	return left.size && left.size == right.size && !memcmp(left.data, right.data, left.size);
}

bool match_loaded_bytes(struct elf_file *a, struct elf_file *b)
{
	if (a->machine != b->machine || a->type != b->type || a->entry != b->entry)
		return false;
	if (a->type == ET_REL)
		return has_same_code_sections(a, b);
	bool has_code = false;
	vec_each(segment, &a->segments) {
		if (is_fixed_load(segment) && !has_same_segment(b, a, segment))
			return false;
		has_code |= is_fixed_load(segment) && (segment->flags & PF_X);
	}
	return has_code;
}

static struct cursor debug_link(struct elf_file *file)
{
	return cursor_over(elf_section_bytes(file, elf_section_named(file, ".gnu_debuglink")),
			   file->big_endian);
}

const char *match_debug_link_name(struct elf_file *file)
{
	struct cursor c = debug_link(file);
	const char *name = path_base_name(cursor_string(&c));
	return name[0] ? name : NULL;
}

bool match_debug_link(struct elf_file *file, const struct elf_file *debug)
{
	struct cursor c = debug_link(file);
	cursor_string(&c);
	cursor_skip(&c, -c.position % 4);
	uint32_t wanted = cursor_u32(&c);
	if (c.failed)
		return false;
	SCOPED(free_at) uint8_t *chunk = xmalloc(CHUNK_BYTES);
	uLong checksum = 0;
	for (uint64_t at = 0; at < debug->size; at += CHUNK_BYTES) {
		uInt size = (uInt)MIN(debug->size - at, CHUNK_BYTES);
		if (!elf_file_read(debug, at, chunk, size))
			return false;
		checksum = crc32(checksum, chunk, size);
	}
	return checksum == wanted;
}

static bool place_segment(struct elf_file *debug, struct elf_segment *code,
			  const struct code_map *map)
{
	for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
		struct elf_segment placed = *code;
		placed.offset = map->offset + code->address % page_sizes[i];
		placed.file_size = code->memory_size;
		if (map->offset % page_sizes[i] ||
		    !segment_makes_map(debug, &placed, map, false, page_sizes[i]))
			continue;
		vec_each(other, &debug->segments)
			other->file_size = 0;
		*code = placed;
		return true;
	}
	return false;
}

bool match_restore_code_offset(struct elf_file *debug, const struct code_map *map)
{
	vec_each(segment, &debug->segments) {
		/* eu-strip keeps the program headers as they were; objcopy does not. */
		if (segment->type == PT_LOAD && (segment->flags & PF_X) &&
		    (segment->file_size == segment->memory_size ||
		     place_segment(debug, segment, map)))
			return true;
	}
	return false;
}
