/* Finding, reading, decompressing and caching the bytes of an ELF file. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/decompress.h"
#include "base/scratch.h"
#include "base/text.h"
#include "symbols/elf/file.h"

#define SPILL_PIECE_BYTES ((size_t)1 << 20)

/* Older elf.h files lack ELFCOMPRESS_ZSTD. */
enum compression { STORED, COMPRESSED_ZLIB, COMPRESSED_ZSTD };

struct packing {
	uint32_t compression;
	uint64_t header_size, size;
};

static bool has_contents(const struct elf_section *section)
{
	return section->type != SHT_NOBITS && section->size;
}

struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	bool is_dwarf = text_starts_with(name, ".debug_");
	vec_each(section, &file->sections) {
		/* The older way to compress .debug_info renames it .zdebug_info. */
		bool is_renamed = is_dwarf && text_starts_with(section->name, ".z") &&
				  text_equal(section->name + 2, name + 1);
		if (has_contents(section) && (is_renamed || text_equal(section->name, name)))
			return section;
	}
	return NULL;
}

struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	vec_each(section, &file->sections) {
		if (section->type == type && has_contents(section))
			return section;
	}
	return NULL;
}

struct elf_segment *elf_segment_of_type(const struct elf_file *file, uint32_t type)
{
	vec_each(segment, &file->segments) {
		if (segment->type == type && segment->file_size)
			return segment;
	}
	return NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
	vec_each(section, &file->sections) {
		if ((section->flags & SHF_EXECINSTR) && section->size)
			return section->type != SHT_NOBITS;
	}
	return elf_segment_of_type(file, PT_LOAD);
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static struct error *read_from_disk(const struct elf_file *file, uint64_t offset, void *out,
				    uint64_t size)
{
	if (file->is_held_open)
		return regular_file_read(file->fd, offset, out, size);
	int fd;
	struct stat status;
	TRY(regular_file_open(file->path, &fd, &status));
	struct error *error = regular_file_read(fd, offset, out, size);
	close(fd);
	return error;
}

void elf_file_hold_open(struct elf_file *file)
{
	struct stat status;
	if (file->image.count)
		return;
	/* A read will meet the error again, and report it. */
	struct error *error = regular_file_open(file->path, &file->fd, &status);
	file->is_held_open = !error;
	error_free(error);
}

void elf_file_let_go(struct elf_file *file)
{
	if (file->is_held_open)
		close(file->fd);
	file->is_held_open = false;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *out, uint64_t size)
{
	if (!holds(file, offset, size))
		return false;
	if (file->image.count) {
		memcpy(out, file->image.items + offset, size);
		return true;
	}
	struct error *error = regular_file_unless_changed(file->path, &file->status,
							  read_from_disk(file, offset, out, size));
	bool is_read = !error;
	error_free(read_faults_add(file->faults, file->path, error));
	return is_read;
}

/* A size of 0 means that the section cannot be read. */
static struct packing packing_of(const struct elf_file *file, const struct elf_section *section)
{
	struct packing none = { 0 };
	if (section->type == SHT_NOBITS || !holds(file, section->offset, section->size))
		return none;
	bool is_old_style = text_starts_with(section->name, ".zdebug_");
	if (!(section->flags & SHF_COMPRESSED) && !is_old_style)
		return (struct packing){ .size = section->size };

	uint8_t header[sizeof(Elf64_Chdr)];
	struct bytes start = { header, MIN(sizeof(header), section->size) };
	if (!elf_file_read(file, section->offset, header, start.size))
		return none;
	struct cursor c = cursor_over(start, is_old_style || file->big_endian);
	struct packing packing = { .compression = cursor_u32(&c) };
	if (is_old_style) {
		packing.compression = COMPRESSED_ZLIB;
		packing.size = cursor_u64(&c);
	} else {
		cursor_skip(&c, elf_word_size(file) - 4);
		packing.size = cursor_uint(&c, elf_word_size(file));
		cursor_skip(&c, elf_word_size(file));
	}
	packing.header_size = c.position;
	struct error *error = decompress_check_growth(section->size, packing.size);
	bool usable = !error && !c.failed && packing.compression != STORED;
	error_free(error);
	return usable ? packing : none;
}

uint64_t elf_section_size(const struct elf_file *file, const struct elf_section *section)
{
	return packing_of(file, section).size;
}

static bool unpack(uint32_t compression, struct bytes packed, void *out, uint64_t size)
{
	if (compression == COMPRESSED_ZSTD)
		return ZSTD_decompress(out, size, packed.data, packed.size) == size;
	uLongf got = size;
	return compression == COMPRESSED_ZLIB &&
	       uncompress(out, &got, packed.data, packed.size) == Z_OK && got == size;
}

bool elf_section_read(const struct elf_file *file, const struct elf_section *section, void *out,
		      uint64_t size)
{
	struct packing packing = packing_of(file, section);
	if (!size || packing.size != size)
		return false;
	if (packing.compression == STORED)
		return elf_file_read(file, section->offset, out, size);

	uint64_t packed_size = section->size - packing.header_size;
	SCOPED(free_at) uint8_t *packed = xmalloc(packed_size);
	if (!elf_file_read(file, section->offset + packing.header_size, packed, packed_size))
		return false;
	errno = 0;
	bool is_whole =
		unpack(packing.compression, (struct bytes){ packed, packed_size }, out, size);
	if (!is_whole && errno == ENOMEM)
		out_of_memory();
	return is_whole;
}

/* The part of a section that is yet to be read. */
struct section_reading {
	const struct elf_file *file;
	uint64_t offset, end;
};

static struct error *read_piece(void *state, struct input *source, uint8_t *out, size_t room,
				size_t *size)
{
	(void)source;
	struct section_reading *reading = state;
	*size = (size_t)MIN(room, reading->end - reading->offset);
	reading->offset += *size;
	return elf_file_read(reading->file, reading->offset - *size, out, *size)
		       ? NULL
		       : error_new("cannot read a section");
}

static struct error *spill(struct input *input, struct packing packing, int fd)
{
	struct bytes piece;
	struct input_filter filter;
	TRY(input_peek(input, DECOMPRESS_MAGIC_BYTES, &piece));
	if (packing.compression == COMPRESSED_ZLIB)
		input_add_filter(input, decompress_zlib_filter());
	else if (packing.compression == COMPRESSED_ZSTD && decompress_filter_for(piece, &filter))
		input_add_filter(input, filter);
	else if (packing.compression != STORED)
		return error_new("unknown compression");
	for (uint64_t left = packing.size;; left -= piece.size) {
		TRY(input_peek(input, SPILL_PIECE_BYTES, &piece));
		if (!piece.size || piece.size > left)
			return left || piece.size || input_is_cut_off(input)
				       ? error_new("a section has the wrong size")
				       : NULL;
		TRY(scratch_append(fd, piece.data, piece.size));
		input_consume(input, piece.size);
	}
}

bool elf_section_spill(const struct elf_file *file, const struct elf_section *section, int *fd)
{
	struct packing packing = packing_of(file, section);
	struct section_reading reading = { .file = file,
					   .offset = section->offset + packing.header_size,
					   .end = section->offset + section->size };
	SCOPED(input_close_at) struct input *input = input_over_stored((struct bytes){ 0 });
	input_add_filter(input, (struct input_filter){ .read = read_piece, .state = &reading });
	struct error *error = scratch_open(fd);
	if (!error && (error = spill(input, packing, *fd)))
		close(*fd);
	bool is_whole = !error;
	error_free(error);
	return is_whole;
}

bool elf_file_afford(struct elf_file *file, uint64_t size)
{
	struct error *error = decompress_check_growth(file->size / 256, file->cached_size + size);
	bool fits = !error;
	error_free(error);
	file->cached_size += fits ? size : 0;
	return fits;
}

static uint8_t *cache_space(struct elf_file *file, uint64_t size)
{
	return size && elf_file_afford(file, size) ? xmalloc(size) : NULL;
}

static struct bytes or_empty(struct bytes bytes)
{
	return bytes.data ? bytes : (struct bytes){ (const uint8_t *)"", 0 };
}

void elf_omit_section(struct elf_file *file, struct elf_section *section)
{
	file->omitted[OMITTED_SECTION] += !section->is_omitted;
	section->is_omitted = true;
}

struct bytes elf_section_bytes(struct elf_file *file, struct elf_section *section)
{
	if (section && !section->cached.data) {
		uint64_t size = elf_section_size(file, section);
		uint8_t *data = cache_space(file, size);
		bool is_read = data && elf_section_read(file, section, data, size);
		section->cached = (struct bytes){ data, is_read ? size : 0 };
		if (!is_read && section->size && section->type != SHT_NOBITS)
			elf_omit_section(file, section);
	}
	return or_empty(section ? section->cached : (struct bytes){ 0 });
}

struct bytes elf_segment_bytes(struct elf_file *file, struct elf_segment *segment)
{
	if (segment && segment->file_size && !segment->cached.data && !segment->is_omitted) {
		bool is_inside = holds(file, segment->offset, segment->file_size);
		uint8_t *data = is_inside ? cache_space(file, segment->file_size) : NULL;
		bool is_read =
			data && elf_file_read(file, segment->offset, data, segment->file_size);
		segment->cached = (struct bytes){ data, is_read ? segment->file_size : 0 };
		/* A debug file may list the segments that it has no contents for. */
		segment->is_omitted = !is_read;
		file->omitted[OMITTED_SECTION] += !is_read && elf_file_has_code(file);
	}
	return or_empty(segment ? segment->cached : (struct bytes){ 0 });
}

static struct bytes tail(struct bytes bytes, uint64_t offset)
{
	struct cursor c = cursor_over(bytes, false);
	cursor_skip(&c, offset);
	return cursor_bytes(&c, cursor_left(&c));
}

struct bytes elf_bytes_from(struct elf_file *file, uint64_t address)
{
	/* A section is less to read than its segment. */
	vec_each(section, &file->sections) {
		if ((section->flags & SHF_ALLOC) && section->type != SHT_NOBITS &&
		    address - section->address < section->size)
			return tail(elf_section_bytes(file, section), address - section->address);
	}
	vec_each(segment, &file->segments) {
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return tail(elf_segment_bytes(file, segment), address - segment->address);
	}
	return or_empty((struct bytes){ 0 });
}

uint64_t elf_dynamic_value(struct elf_file *file, uint64_t tag)
{
	struct bytes entries = elf_segment_bytes(file, elf_segment_of_type(file, PT_DYNAMIC));
	struct cursor c = cursor_over(entries, file->big_endian);
	for (;;) {
		uint64_t found = cursor_uint(&c, elf_word_size(file));
		uint64_t value = cursor_uint(&c, elf_word_size(file));
		if (found == tag || found == DT_NULL)
			return found == tag ? value : 0;
	}
}
