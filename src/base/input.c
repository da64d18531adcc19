#include "base/input.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/read_set.h"
#include "base/scratch.h"
#include "base/text.h"

/* Small enough to stay in the CPU's cache between being read and being parsed. */
#define READ_BYTES (128 << 10)

/* The bytes come from `source` through `filter`, else from `fd`, else from `memory`. */
struct input {
	struct input *source;
	struct input_filter filter;
	int fd;
	struct bytes memory;
	bool seekable, cut_off;
	uint64_t size; /* if seekable */

	struct buffer window;
	uint64_t window_offset;
	size_t consumed;
	bool ended;
	const struct input_keeper *keeper;
	bool is_kept; /* the window must go to the keeper, and not be overwritten */
};

static struct error *read_stored(struct input *input, uint64_t offset, uint8_t *out, size_t room,
				 size_t *size)
{
	if (input->fd < 0) {
		memcpy(out, input->memory.data + offset, room);
		*size = room;
		return NULL;
	}
	ssize_t got;
	do {
		got = input->seekable ? pread(input->fd, out, room, (off_t)offset)
				      : read(input->fd, out, room);
	} while (got < 0 && errno == EINTR);
	if (got < 0)
		return error_errno("cannot read");
	if (got == 0 && input->seekable)
		return error_new("the file shrank while it was being read");
	*size = (size_t)got;
	return NULL;
}

static struct error *read_more(struct input *input, uint8_t *out, size_t room, size_t *size)
{
	*size = 0;
	if (input->source)
		return input->filter.read(input->filter.state, input->source, out, room, size);
	uint64_t offset = input->window_offset + input->window.count;
	if (input->seekable) {
		if (offset >= input->size)
			return NULL;
		room = MIN(room, input->size - offset);
	}
	return read_stored(input, offset, out, room, size);
}

static void drop_consumed(struct input *input)
{
	const char *rest = input->window.items + input->consumed;
	size_t size = input->window.count - input->consumed;
	if (input->is_kept)
		input->keeper->exchange(input->keeper->context, &input->window);
	input->is_kept = false;
	vec_reserve(&input->window, size);
	memmove(input->window.items, rest, size);
	input->window.count = size;
	input->window_offset += input->consumed;
	input->consumed = 0;
}

void input_set_keeper(struct input *input, const struct input_keeper *keeper)
{
	if (input->is_kept)
		drop_consumed(input);
	input->keeper = keeper;
}

bool input_keep(struct input *input, struct bytes bytes)
{
	size_t start = (uintptr_t)bytes.data - (uintptr_t)input->window.items;
	bool can_keep = input->keeper && input->seekable && start < input->consumed &&
			bytes.size <= input->consumed - start;
	input->is_kept |= can_keep;
	return can_keep;
}

static struct error *fill(struct input *input, size_t wanted)
{
	if (input->consumed)
		drop_consumed(input);
	/* The window grows as bytes arrive, so a false `wanted` allocates nothing. */
	while (!input->ended && input->window.count < wanted) {
		size_t size;
		vec_reserve(&input->window, input->window.count + READ_BYTES);
		TRY(read_more(input, (uint8_t *)input->window.items + input->window.count,
			      READ_BYTES, &size));
		input->window.count += size;
		input->ended = !size;
	}
	return NULL;
}

struct error *input_peek(struct input *input, size_t wanted, struct bytes *out)
{
	if (input->window.count - input->consumed < wanted && !input->ended)
		TRY(fill(input, wanted));
	*out = (struct bytes){ (const uint8_t *)input->window.items + input->consumed,
			       input->window.count - input->consumed };
	return NULL;
}

void input_consume(struct input *input, size_t size)
{
	assert(size <= input->window.count - input->consumed);
	input->consumed += size;
}

uint64_t input_offset(const struct input *input)
{
	return input->window_offset + input->consumed;
}

struct error *input_skip(struct input *input, uint64_t size)
{
	if (input->seekable) {
		uint64_t offset = input_offset(input);
		input_seek(input, offset + MIN(size, input->size - offset));
		return NULL;
	}
	while (size) {
		struct bytes next;
		TRY(input_peek(input, 1, &next));
		if (!next.size)
			break;
		size_t step = MIN(next.size, size);
		input_consume(input, step);
		size -= step;
	}
	return NULL;
}

struct error *input_read_all(struct input *input, size_t limit, struct buffer *out)
{
	for (size_t left = limit;;) {
		struct bytes next;
		TRY(input_peek(input, 1, &next));
		if (!next.size)
			return NULL;
		if (next.size > left)
			return error_new("larger than the limit of %zu bytes", limit);
		buffer_append(out, next.data, next.size);
		input_consume(input, next.size);
		left -= next.size;
	}
}

uint64_t input_size(const struct input *input)
{
	assert(input->seekable);
	return input->size;
}

void input_seek(struct input *input, uint64_t offset)
{
	offset = MIN(offset, input_size(input));
	if (input->is_kept)
		drop_consumed(input);
	if (offset >= input->window_offset &&
	    offset - input->window_offset <= input->window.count) {
		input->consumed = offset - input->window_offset;
		return;
	}
	input->window_offset = offset;
	input->window.count = input->consumed = 0;
	input->ended = false;
}

struct error *input_read_at(struct input *input, uint64_t offset, uint64_t size, struct buffer *out)
{
	offset = MIN(offset, input_size(input));
	size = MIN(size, input->size - offset);
	vec_reserve(out, out->count + size);
	for (size_t got = 0; size; offset += got, size -= got) {
		TRY(read_stored(input, offset, (uint8_t *)out->items + out->count, size, &got));
		out->count += got;
	}
	return NULL;
}

static void reset(struct input *input, struct input fresh)
{
	*input = fresh;
	vec_reserve(&input->window, READ_BYTES);
}

static void release(struct input *input)
{
	if (input->filter.release)
		input->filter.release(input->filter.state);
	input_close(input->source);
	if (input->fd > STDERR_FILENO)
		close(input->fd);
	vec_free(&input->window);
}

void input_close(struct input *input)
{
	if (input)
		release(input);
	free(input);
}

static struct error *copy_to(struct input *input, int fd)
{
	for (;;) {
		struct bytes next;
		TRY(input_peek(input, READ_BYTES, &next));
		if (!next.size)
			return NULL;
		TRY(scratch_append(fd, next.data, next.size));
		input_consume(input, next.size);
	}
}

struct error *input_make_seekable(struct input *input)
{
	if (input->seekable)
		return NULL;
	assert(input_offset(input) == 0);
	struct input copy = { .seekable = true };
	TRY(scratch_open(&copy.fd));
	struct error *error = copy_to(input, copy.fd);
	if (error) {
		close(copy.fd);
		return error;
	}
	copy.size = input_offset(input);
	copy.cut_off = input_is_cut_off(input);
	release(input);
	reset(input, copy);
	return NULL;
}

void input_add_filter(struct input *input, struct input_filter filter)
{
	struct input *source = xmalloc(sizeof(*source));
	*source = *input;
	reset(input, (struct input){ .source = source, .filter = filter, .fd = -1 });
}

void input_mark_cut_off(struct input *source)
{
	source->cut_off = true;
}

bool input_is_cut_off(const struct input *input)
{
	return input->cut_off || (input->source && input_is_cut_off(input->source));
}

uint64_t input_stored_offset(const struct input *input)
{
	while (input->source)
		input = input->source;
	return input_offset(input);
}

double input_progress(const struct input *input)
{
	while (input->source)
		input = input->source;
	return input->seekable && input->size ? (double)input_offset(input) / (double)input->size
					      : -1;
}

static struct input *new_input(struct input origin)
{
	struct input *input = xmalloc(sizeof(*input));
	reset(input, origin);
	return input;
}

struct error *input_open_stored(const char *path, struct input **out)
{
	struct input origin = { .fd = text_equal(path, "-") ? STDIN_FILENO
							    : open(path, O_RDONLY | O_CLOEXEC) };
	struct stat status;
	if (origin.fd < 0 || fstat(origin.fd, &status) != 0)
		return error_errno("cannot open");
	read_set_add(path);
	/* Files in /proc and tracefs claim to be empty. */
	origin.seekable =
		S_ISREG(status.st_mode) && status.st_size > 0 && lseek(origin.fd, 0, SEEK_CUR) == 0;
	origin.size = (uint64_t)status.st_size;
	*out = new_input(origin);
	return NULL;
}

struct input *input_over_stored(struct bytes bytes)
{
	return new_input(
		(struct input){ .fd = -1, .memory = bytes, .seekable = true, .size = bytes.size });
}
