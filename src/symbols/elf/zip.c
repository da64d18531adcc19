#include "symbols/elf/zip.h"

#include <unistd.h>

#include "base/bounds.h"

#define END_SIGNATURE 0x06054b50
#define END_BYTES 22
#define ENTRY_SIGNATURE 0x02014b50
#define LOCAL_HEADER_BYTES 30
#define METHOD_STORED 0

struct archive {
	int fd;
	uint64_t size;
};

struct member {
	struct bytes name;
	uint16_t method;
	uint64_t header_offset, size;
};

static struct error *read_range(const struct archive *archive, uint64_t offset, uint64_t size,
				struct buffer *out)
{
	if (offset > archive->size || size > archive->size - offset)
		return error_new("the archive is damaged");
	if (size > MAX_SECTION_BYTES)
		return error_new("the member is larger than the limit of %d bytes",
				 MAX_SECTION_BYTES);
	vec_reserve(out, size);
	out->count = size;
	return regular_file_read(archive->fd, offset, out->items, size);
}

static struct cursor cursor_of(const struct buffer *buffer)
{
	return cursor_over((struct bytes){ (const uint8_t *)buffer->items, buffer->count }, false);
}

/* The record that locates the directory ends the file, but for a comment. */
static struct error *read_directory(const struct archive *archive, struct buffer *out)
{
	SCOPED(vec_free) struct buffer tail = { 0 };
	uint64_t tail_size = MIN(archive->size, END_BYTES + UINT16_MAX);
	TRY(read_range(archive, archive->size - tail_size, tail_size, &tail));
	for (size_t end = tail.count; end >= END_BYTES; end--) {
		struct cursor c = cursor_of(&tail);
		cursor_seek(&c, end - END_BYTES);
		if (cursor_u32(&c) != END_SIGNATURE)
			continue;
		cursor_skip(&c, 8);
		uint32_t size = cursor_u32(&c);
		return read_range(archive, cursor_u32(&c), size, out);
	}
	return error_new("not a zip archive");
}

static bool next_member(struct cursor *c, struct member *out)
{
	if (cursor_u32(c) != ENTRY_SIGNATURE)
		return false;
	cursor_skip(c, 6);
	out->method = cursor_u16(c);
	cursor_skip(c, 8);
	out->size = cursor_u32(c);
	cursor_skip(c, 4);
	uint16_t name_size = cursor_u16(c), extra_size = cursor_u16(c),
		 comment_size = cursor_u16(c);
	cursor_skip(c, 8);
	out->header_offset = cursor_u32(c);
	out->name = cursor_bytes(c, name_size);
	return cursor_skip(c, (uint64_t)extra_size + comment_size);
}

static bool find_member(struct cursor c, const char *name, uint64_t offset, struct member *out)
{
	bool found = false;
	for (struct member member; next_member(&c, &member);) {
		bool is_better =
			name ? member.name.size == strlen(name) &&
					bytes_start_with(member.name, name, member.name.size)
			     : member.header_offset <= offset &&
					(!found || member.header_offset > out->header_offset);
		if (is_better)
			*out = member;
		found |= is_better;
	}
	return found;
}

static struct error *open_member(const struct archive *archive, const char *path, const char *name,
				 uint64_t *offset, struct elf_file **out)
{
	SCOPED(vec_free) struct buffer directory = { 0 };
	TRY(read_directory(archive, &directory));
	struct member member = { 0 };
	if (!find_member(cursor_of(&directory), name, *offset, &member))
		return error_new("the archive has no such member");
	if (member.method != METHOD_STORED)
		return error_new("the member is compressed, so it cannot be what was mapped");

	/* Padding in the member's own header aligns it to a page. */
	SCOPED(vec_free) struct buffer contents = { 0 };
	TRY(read_range(archive, member.header_offset, LOCAL_HEADER_BYTES, &contents));
	struct cursor c = cursor_of(&contents);
	cursor_seek(&c, LOCAL_HEADER_BYTES - 4);
	uint64_t start = member.header_offset + LOCAL_HEADER_BYTES + cursor_u16(&c);
	start += cursor_u16(&c);
	if (!name && *offset - start >= member.size)
		return error_new("the archive has no member at that offset");
	TRY(read_range(archive, start, member.size, &contents));
	*offset = start;
	SCOPED(free_at) char *title =
		xasprintf("%s!/%.*s", path, (int)member.name.size, member.name.data);
	return elf_file_from_memory(title, &contents, out);
}

struct error *zip_open_elf(const char *path, const char *name, uint64_t *offset,
			   struct elf_file **out)
{
	struct archive archive;
	struct stat status;
	TRY(regular_file_open(path, &archive.fd, &status));
	archive.size = (uint64_t)status.st_size;
	struct error *error = open_member(&archive, path, name, offset, out);
	close(archive.fd);
	if (error)
		return regular_file_unless_changed(path, &status, error);
	(*out)->status = status;
	return NULL;
}
