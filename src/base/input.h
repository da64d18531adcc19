/*
 * A buffered stream of bytes from a file, a pipe or memory. gzip, xz and zstd wrappers are
 * recognised by content and taken off. Nothing is mapped, so a file that shrinks gives an error
 * and not a signal. Errors do not name the file: the caller adds that.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

struct input;

/* "-" is standard input. The caller owns *out. */
struct error *input_open(const char *path, struct input **out);
/* `bytes` must outlive the input. */
struct error *input_open_memory(struct bytes bytes, struct input **out);
/* The same two, but the bytes come as they are stored. */
struct error *input_open_stored(const char *path, struct input **out);
struct input *input_over_stored(struct bytes bytes);
void input_close(struct input *input);
DEFINE_GUARD(struct input, input_close)

/* Shows what comes next without consuming it: at least `wanted` bytes unless the input ends
 * first, and often more. Valid until the next call other than input_consume(). */
struct error *input_peek(struct input *input, size_t wanted, struct bytes *out);
/* `size` is at most what the last peek showed. */
void input_consume(struct input *input, size_t size);
/* Skips `size` bytes, or to the end if that comes first. */
struct error *input_skip(struct input *input, uint64_t size);
/* Appends the rest of the input, which must be at most `limit` bytes. */
struct error *input_read_all(struct input *input, size_t limit, struct buffer *out);
/* How many bytes have been consumed. */
uint64_t input_offset(const struct input *input);
/* The same for the underlying file, beneath every filter. */
uint64_t input_stored_offset(const struct input *input);

/* Allows the three calls below, by copying a pipe or filtered stream to a temporary file.
 * Nothing may have been consumed yet. */
struct error *input_make_seekable(struct input *input);
uint64_t input_size(const struct input *input);
void input_seek(struct input *input, uint64_t offset);
/* Appends `size` bytes from `offset`, or those before the end, and leaves the stream where it is.
 */
struct error *input_read_at(struct input *input, uint64_t offset, uint64_t size,
			    struct buffer *out);

/* Takes over the buffers that hold bytes which a reader still needs, so that it need not copy
 * them. `exchange` leaves a spare buffer, or an empty one, in place of each. */
struct input_keeper {
	void (*exchange)(void *context, struct buffer *buffer);
	void *context;
};

/* The keeper must be unset again, with NULL, before the input is closed or given a filter. */
void input_set_keeper(struct input *input, const struct input_keeper *keeper);
/* Whether these bytes are among those just consumed, and will now stay until the keeper lets go.
 * Never so for a pipe, whose buffers may be nearly empty. */
bool input_keep(struct input *input, struct bytes bytes);

/* Converts a stream, such as compressed bytes or UTF-16 text. */
struct input_filter {
	/* Fills some of `room` (at least 4096) bytes from `source`. *size is 0 only at the end. */
	struct error *(*read)(void *state, struct input *source, uint8_t *out, size_t room,
			      size_t *size);
	void (*release)(void *state); /* may be NULL */
	void *state;
};

/* Everything not yet consumed now passes through `filter`. Offsets restart at 0. */
void input_add_filter(struct input *input, struct input_filter filter);

/* For a filter whose source ended too early. What came before that is still delivered. */
void input_mark_cut_off(struct input *source);
bool input_is_cut_off(const struct input *input);

/* How much of the underlying file has been read, from 0 to 1; negative if its size is unknown. */
double input_progress(const struct input *input);
