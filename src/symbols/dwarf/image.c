#include "symbols/dwarf/image.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/text.h"
#include "symbols/elf/symbols.h"

static const char *const wanted_sections[DWARF_SECTIONS] = {
	".debug_info",   ".debug_line", ".debug_str",         ".debug_abbrev",   ".debug_rnglists",
	".debug_ranges", ".debug_addr", ".debug_str_offsets", ".debug_line_str", ".debug_types",
};

#define NAMES_BYTES 256
#define MOST_HELD_UNIT_BYTES (32 << 20)

struct part {
	const char *name;
	struct elf_section *section;
	uint64_t offset, size;
	bool is_read;
	bool is_spilled; /* its place in the image is then a single byte */
};

struct image {
	struct elf_file *file;
	uint8_t *data;
	size_t size, part_count;
	struct part parts[COUNT_OF(wanted_sections)];
	struct bytes spilled;
};

static void store(const struct image *image, uint64_t offset, size_t width, uint64_t value)
{
	for (size_t i = 0; i < width; i++)
		image->data[offset + (image->file->big_endian ? width - 1 - i : i)] =
			(uint8_t)(value >> 8 * i);
}

/* Linkers leave the line tables of discarded functions at address 0, from where they run over
 * real code, and libdw merges them with its rows. This moves them out of the way. */
static void move_discarded_lines(const struct image *image, const struct part *part)
{
	size_t word = elf_word_size(image->file);
	const uint8_t set_address_0[11] = { 0, (uint8_t)(1 + word), 2 };
	uint8_t *end = image->data + part->offset + part->size;
	for (uint8_t *at = image->data + part->offset;
	     (at = memmem(at, (size_t)(end - at), set_address_0, 3 + word)); at += 3 + word)
		store(image, (uint64_t)(at + 3 - image->data), word,
		      word == 8 ? UINT64_C(1) << 63 : 0xff000000);
}

/* Empty if there is no room for the scratch file, or the section is damaged. */
static struct bytes spill_section(const struct elf_file *file, const struct elf_section *section,
				  uint64_t size)
{
	int fd;
	if (size > SIZE_MAX || !elf_section_spill(file, section, &fd))
		return (struct bytes){ 0 };
	void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	return mapped == MAP_FAILED ? (struct bytes){ 0 } : (struct bytes){ mapped, size };
}

static void read_part(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct image *image = context;
	struct part *part = &image->parts[index];
	if ((part->is_read = part->is_spilled))
		return;
	part->is_read = elf_section_read(image->file, part->section, image->data + part->offset,
					 part->size);
	if (part->is_read && image->file->type != ET_REL && text_equal(part->name, ".debug_line"))
		move_discarded_lines(image, part);
}

/* How many bytes a relocation fills with an address; 0 if it is of another kind. */
static size_t relocation_width(const struct arch *arch, uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(arch->elf.address_relocations); i++) {
		if (arch->elf.address_relocations[i].type == type)
			return arch->elf.address_relocations[i].width;
	}
	return 0;
}

static void relocate(const struct image *image, const struct part *part, struct elf_section *table)
{
	struct elf_file *file = image->file;
	struct elf_symbol_table symbols = elf_full_symbols(file);
	struct cursor c = cursor_over(elf_section_bytes(file, table), file->big_endian);
	struct bytes contents = { image->data + part->offset, part->size };
	bool has_addends = table->type == SHT_RELA;
	for (struct elf_relocation next; elf_next_relocation(file, &c, has_addends, &next);) {
		size_t width = relocation_width(file->arch, next.type);
		struct cursor place = cursor_over(contents, file->big_endian);
		cursor_seek(&place, next.place);
		uint64_t in_place = width ? cursor_uint(&place, width) : 0;
		if (!place.failed)
			store(image, part->offset + next.place, width,
			      elf_symbol_at(&symbols, next.symbol).value +
				      (has_addends ? next.addend : in_place));
	}
}

static void relocate_part(const struct image *image, const struct part *part)
{
	vec_each(table, &image->file->sections) {
		if ((table->type == SHT_REL || table->type == SHT_RELA) &&
		    table->info == part->section - image->file->sections.items)
			relocate(image, part, table);
	}
}

/* Both classes have the same fields in the same order, some a word wide. */
#define FILE_HEADER_BYTES(word) (40 + 3 * (word))
#define SECTION_HEADER_BYTES(word) (16 + 6 * (word))
#define SECTION_TABLE_OFFSET 64
#define NAMES_OFFSET                                                                               \
	(SECTION_TABLE_OFFSET + (COUNT_OF(wanted_sections) + 2) * SECTION_HEADER_BYTES(8))

static void write_section_header(const struct image *image, size_t index, size_t name,
				 uint32_t type, uint64_t offset, uint64_t size)
{
	size_t word = elf_word_size(image->file);
	size_t at = SECTION_TABLE_OFFSET + index * SECTION_HEADER_BYTES(word);
	store(image, at, 4, name);
	store(image, at + 4, 4, type);
	store(image, at + 8 + 2 * word, word, offset);
	store(image, at + 8 + 3 * word, word, size);
}

static void write_headers(const struct image *image)
{
	size_t word = elf_word_size(image->file), count = 2, name = 1;
	write_section_header(image, 1, 0, SHT_STRTAB, NAMES_OFFSET, NAMES_BYTES);
	for (const struct part *part = image->parts; part < image->parts + image->part_count;
	     part++) {
		if (!part->is_read)
			continue;
		write_section_header(image, count++, name, SHT_PROGBITS, part->offset, part->size);
		size_t size = strlen(part->name) + 1;
		memcpy(image->data + NAMES_OFFSET + name, part->name, size);
		name += size;
	}

	memcpy(image->data, ELFMAG, SELFMAG);
	image->data[EI_CLASS] = image->file->is_64_bit ? ELFCLASS64 : ELFCLASS32;
	image->data[EI_DATA] = image->file->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	image->data[EI_VERSION] = EV_CURRENT;
	store(image, offsetof(Elf32_Ehdr, e_type), 2, ET_DYN);
	store(image, offsetof(Elf32_Ehdr, e_machine), 2, image->file->machine);
	store(image, offsetof(Elf32_Ehdr, e_version), 4, EV_CURRENT);
	store(image, offsetof(Elf32_Ehdr, e_entry) + 2 * word, word, SECTION_TABLE_OFFSET);
	size_t end = FILE_HEADER_BYTES(word);
	store(image, end - 6, 2, SECTION_HEADER_BYTES(word));
	store(image, end - 4, 2, count);
	store(image, end - 2, 2, 1);
}

struct dwarf_image dwarf_image_of(struct elf_file *file, unsigned jobs)
{
	struct image image = { .file = file, .size = NAMES_OFFSET + NAMES_BYTES };
	for (size_t i = 0; i < COUNT_OF(wanted_sections); i++) {
		struct elf_section *section = elf_section_named(file, wanted_sections[i]);
		if (!section)
			continue;
		uint64_t size = elf_section_size(file, section);
		if (!size || !elf_file_afford(file, size)) {
			elf_omit_section(file, section);
			continue;
		}
		/* Relocations are written into the image. */
		if (i == DWARF_INFO && size > MOST_HELD_UNIT_BYTES && file->type != ET_REL)
			image.spilled = spill_section(file, section, size);
		bool is_spilled = i == DWARF_INFO && image.spilled.size;
		size = is_spilled ? 1 : size;
		image.parts[image.part_count++] = (struct part){ .name = wanted_sections[i],
								 .is_spilled = is_spilled,
								 .section = section,
								 .offset = image.size,
								 .size = size };
		/* At least one zero follows, for a string section that lacks its last. */
		image.size += size + 8 - size % 8;
	}
	if (!image.part_count)
		return (struct dwarf_image){ 0 };

	image.data = xcalloc(1, image.size);
	parallel_for(jobs, image.part_count, read_part, &image);
	for (const struct part *part = image.parts; part < image.parts + image.part_count; part++) {
		if (!part->is_read)
			elf_omit_section(file, part->section);
		else if (file->type == ET_REL)
			relocate_part(&image, part);
	}
	write_headers(&image);
	return (struct dwarf_image){ .bytes = { .items = (char *)image.data,
						.count = image.size,
						.capacity = image.size },
				     .spilled_units = image.spilled };
}

void dwarf_image_trim(const struct dwarf_image *image)
{
	if (image->spilled_units.size)
		madvise((void *)image->spilled_units.data, image->spilled_units.size,
			MADV_DONTNEED);
}

void dwarf_image_free(struct dwarf_image *image)
{
	vec_free(&image->bytes);
	if (image->spilled_units.size)
		munmap((void *)image->spilled_units.data, image->spilled_units.size);
}

static Elf *open_elf(const struct buffer *image)
{
	errno = 0;
	return elf_memory(image->items, image->count);
}

static Dwarf *begin_dwarf(Elf *elf)
{
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf && errno == ENOMEM)
		out_of_memory();
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

static Elf_Scn *find_section(Elf *image, enum dwarf_section wanted)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(image, 1, header.sh_name)
					   : NULL;
		if (name && text_equal(name, wanted_sections[wanted]))
			return section;
	}
	return NULL;
}

struct bytes dwarf_image_section(Elf *image, enum dwarf_section section)
{
	Elf_Data *data = elf_rawdata(find_section(image, section), NULL);
	return data ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){ 0 };
}

static void point_at(Elf_Data *data, struct bytes bytes)
{
	if (!data)
		return;
	memcpy(&data->d_buf, &bytes.data, sizeof(data->d_buf)); /* libdw only reads them */
	data->d_size = bytes.size;
}

/* Which of the two libdw asks for depends on its version. */
static void replace_section(Elf *image, enum dwarf_section section, struct bytes bytes)
{
	point_at(elf_getdata(find_section(image, section), NULL), bytes);
	point_at(elf_rawdata(find_section(image, section), NULL), bytes);
}

Dwarf *dwarf_image_open(const struct dwarf_image *image, Elf **elf)
{
	if (!image->bytes.count)
		return NULL;
	*elf = open_elf(&image->bytes);
	if (image->spilled_units.size)
		replace_section(*elf, DWARF_INFO, image->spilled_units);
	return begin_dwarf(*elf);
}

struct dwarf_view *dwarf_view_new(struct elf_file *like, const struct bytes *sections)
{
	struct dwarf_view *view = xcalloc(1, sizeof(*view));
	memcpy(view->sections, sections, sizeof(view->sections));
	vec_extend_to(&view->headers, NAMES_OFFSET + NAMES_BYTES);
	struct image image = { .file = like,
			       .data = (uint8_t *)view->headers.items,
			       .part_count = DWARF_SECTIONS };
	for (size_t i = 0; i < DWARF_SECTIONS; i++)
		image.parts[i] = (struct part){ .name = wanted_sections[i],
						.offset = NAMES_OFFSET,
						.size = 1,
						.is_read = sections[i].size };
	write_headers(&image);
	view->elf = open_elf(&view->headers);
	for (enum dwarf_section i = 0; i < DWARF_SECTIONS; i++)
		replace_section(view->elf, i, sections[i]);
	view->dwarf = begin_dwarf(view->elf);
	return view;
}

void dwarf_view_free(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	vec_free(&view->headers);
	free(view);
}
