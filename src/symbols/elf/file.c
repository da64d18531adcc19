#include "symbols/elf/file.h"

#include <errno.h>
#include <gelf.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/decompress.h"
#include "base/text.h"

#define MAX_NOTE_BYTES 65536
/* Each look-up scans them. Linkers make about a dozen. */
#define MAX_SEGMENTS 1024

/* This and the next return false if libelf has failed. */
static bool read_sections(struct elf_file *file, Elf *elf)
{
	size_t count, names;
	bool has_names = true;
	if (elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names))
		return false;
	GElf_Shdr header;
	for (size_t i = 0; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		has_names &= name != NULL;
		if (name && !elf_file_afford(file, strlen(name)))
			break;
		struct elf_section section = {
			.name = strpool_intern(&file->names, name ? name : ""),
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
			.flags = header.sh_flags,
			.offset = header.sh_offset,
			.size = header.sh_size,
			.alignment = header.sh_addralign,
			.address = header.sh_addr,
		};
		vec_push(&file->sections, section);
	}
	file->omitted[OMITTED_HEADER] += count - file->sections.count;
	return has_names && count == file->sections.count;
}

static bool read_segments(struct elf_file *file, Elf *elf)
{
	size_t count;
	if (elf_getphdrnum(elf, &count))
		return false;
	GElf_Phdr header;
	for (size_t i = 0; i < MIN(count, MAX_SEGMENTS) && gelf_getphdr(elf, (int)i, &header);
	     i++) {
		struct elf_segment segment = {
			.type = header.p_type,
			.flags = header.p_flags,
			.offset = header.p_offset,
			.address = header.p_vaddr,
			.file_size = header.p_filesz,
			.memory_size = header.p_memsz,
		};
		vec_push(&file->segments, segment);
	}
	file->omitted[OMITTED_HEADER] += count - file->segments.count;
	return count == file->segments.count;
}

static bool is_resident_code(const struct elf_section *section)
{
	return (section->flags & SHF_EXECINSTR) && !text_starts_with(section->name, ".init");
}

/* As the kernel loads a module: the code that stays comes first, in the file's order. */
static void lay_out_module(struct elf_file *file)
{
	uint64_t next = 0;
	bool is_guess = false;
	for (int resident = 1; resident >= 0; resident--, is_guess = true) {
		vec_each(section, &file->sections) {
			if (!(section->flags & SHF_ALLOC) || is_resident_code(section) != resident)
				continue;
			/* The loader decides how large these are. */
			is_guess |= text_ends_with(section->name, ".plt") ||
				    text_equal(section->name, ".text.ftrace_trampoline");
			uint64_t alignment = MAX(section->alignment, 1);
			section->address = (next + alignment - 1) / alignment * alignment;
			section->address_is_guess = is_guess;
			next = section->address + section->size;
		}
	}
}

struct build_id elf_notes_build_id(struct bytes notes, bool big_endian)
{
	struct cursor c = cursor_over(notes, big_endian);
	while (cursor_left(&c)) {
		uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		struct bytes name = cursor_bytes(&c, name_size);
		cursor_skip(&c, -name_size % 4);
		struct bytes value = cursor_bytes(&c, size);
		if (!c.failed && type == NT_GNU_BUILD_ID && bytes_start_with(name, "GNU", 4))
			return build_id_from_bytes(value.data, value.size);
		cursor_skip(&c, -size % 4);
	}
	return (struct build_id){ 0 };
}

static void seek_build_id(struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (file->build_id.size || !size)
		return;
	size = MIN(size, MAX_NOTE_BYTES);
	SCOPED(free_at) uint8_t *notes = xmalloc(size);
	if (elf_file_read(file, offset, notes, size))
		file->build_id =
			elf_notes_build_id((struct bytes){ notes, size }, file->big_endian);
}

/* libelf answers a failed call to the system as it does a damaged file. */
static struct error *check_libelf(bool has_failed)
{
	if (has_failed && errno == ENOMEM)
		out_of_memory();
	return errno == EIO || errno == ESTALE ? error_errno("cannot read") : NULL;
}

/* Ends `elf`, which was begun with errno clear. */
static struct error *read_headers(struct elf_file *file, Elf *elf)
{
	GElf_Ehdr header;
	if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header)) {
		elf_end(elf);
		TRY(check_libelf(true));
		return error_new("not an ELF file");
	}
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	file->type = header.e_type;
	file->machine = header.e_machine;
	file->arch = arch_from_elf(file->machine, header.e_ident[EI_CLASS] == ELFCLASS64);
	file->flags = header.e_flags;
	file->entry = header.e_entry;
	bool has_sections = read_sections(file, elf), has_segments = read_segments(file, elf);
	elf_end(elf);
	TRY(check_libelf(!has_sections || !has_segments));
	/* libelf finds no sections in a file that is cut off before their headers. */
	if (header.e_shoff && !file->sections.count)
		file->omitted[OMITTED_HEADER] += header.e_shnum;

	if (file->type == ET_REL)
		lay_out_module(file);
	vec_each(section, &file->sections) {
		if (section->type == SHT_NOTE)
			seek_build_id(file, section->offset, section->size);
	}
	vec_each(segment, &file->segments) {
		if (segment->type == PT_NOTE)
			seek_build_id(file, segment->offset, segment->file_size);
	}
	return NULL;
}

static struct elf_file *new_file(const char *path)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = xcalloc(1, sizeof(*file));
	file->path = xstrdup(path);
	return file;
}

static struct error *hand_over(struct elf_file *file, struct error *error, struct elf_file **out)
{
	if (error)
		elf_file_close(file);
	else
		*out = file;
	return error;
}

static struct error *read_image(struct elf_file *file)
{
	file->size = file->image.count;
	errno = 0;
	return read_headers(file, file->size ? elf_memory(file->image.items, file->size) : NULL);
}

static struct error *decompress_image(struct elf_file *file, struct input *input)
{
	struct bytes start;
	TRY(input_peek(input, SELFMAG, &start));
	if (!bytes_start_with(start, ELFMAG, SELFMAG))
		return error_new("not an ELF file");
	TRY(input_read_all(input, MAX_SECTION_BYTES, &file->image));
	return read_image(file);
}

/* *is_elf is false, without an error, for a file that does not start as one. */
static struct error *read_uncompressed(struct elf_file *file, bool *is_elf)
{
	int fd;
	char magic[SELFMAG] = { 0 };
	*is_elf = false;
	TRY(regular_file_open(file->path, &fd, &file->status));
	file->size = (uint64_t)file->status.st_size;
	/* Files under /proc have no size, and reading one may block. */
	struct error *error = regular_file_read(fd, 0, magic, MIN(file->size, SELFMAG));
	*is_elf = !error && !memcmp(magic, ELFMAG, SELFMAG);
	errno = 0;
	if (*is_elf)
		error = read_headers(file, elf_begin(fd, ELF_C_READ, NULL));
	close(fd);
	return error || *is_elf ? regular_file_unless_changed(file->path, &file->status, error)
				: NULL;
}

static struct error *read_compressed(struct elf_file *file)
{
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open(file->path, &input));
	return decompress_image(file, input);
}

static struct error *read_file(struct elf_file *file)
{
	bool is_elf;
	TRY(read_uncompressed(file, &is_elf));
	if (is_elf)
		return NULL;
	if (!file->size || text_equal(file->path, "-"))
		return error_new("not an ELF file");
	return regular_file_unless_changed(file->path, &file->status, read_compressed(file));
}

struct error *elf_file_open(const char *path, struct read_faults *faults, struct elf_file **out)
{
	struct elf_file *file = new_file(path);
	file->faults = faults;
	return hand_over(file, read_faults_add(faults, path, read_file(file)), out);
}

struct build_id elf_build_id_at(const char *path, struct read_faults *faults)
{
	SCOPED(elf_file_close_at) struct elf_file *file = new_file(path);
	file->faults = faults;
	bool is_elf;
	error_free(read_faults_add(faults, path, read_uncompressed(file, &is_elf)));
	return file->build_id;
}

struct error *elf_file_from_memory(const char *name, struct buffer *image, struct elf_file **out)
{
	struct elf_file *file = new_file(name);
	file->image = *image;
	*image = (struct buffer){ 0 };
	return hand_over(file, read_image(file), out);
}

struct error *elf_file_from_compressed(const char *name, struct bytes bytes, struct elf_file **out)
{
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open_memory(bytes, &input));
	struct elf_file *file = new_file(name);
	return hand_over(file, decompress_image(file, input), out);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	vec_each(section, &file->sections)
		free((void *)section->cached.data);
	vec_each(segment, &file->segments)
		free((void *)segment->cached.data);
	vec_free(&file->sections);
	vec_free(&file->segments);
	vec_free(&file->image);
	strpool_free(&file->names);
	free(file->path);
	free(file);
}

bool elf_code_is_big_endian(const struct elf_file *file)
{
	const struct arch_elf *traits = &file->arch->elf;
	return file->big_endian && !traits->has_little_code &&
	       !(file->flags & traits->little_code_flag);
}
