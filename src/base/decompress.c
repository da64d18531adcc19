#include "base/decompress.h"

#include <inttypes.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/bounds.h"

/* A stream says how much it needs. For xz -9 that is 65 MiB; libzstd's own limit is 128. */
#define XZ_MEMORY_LIMIT (UINT64_C(320) << 20)
#define ZLIB_WINDOW_BITS 15
#define GZIP_WINDOW_BITS (ZLIB_WINDOW_BITS + 16)

/* One call of a decoder. A stream may hold several members, one after another. */
struct step {
	struct bytes in;
	uint8_t *out;
	size_t room;
	size_t taken, made;
	bool member_ended;
};

struct decoder {
	const struct codec *codec;
	bool in_member;
	bool is_zlib, has_ended; /* a zlib stream has one member */
	uint64_t made;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

struct codec {
	const char *name, *magic;
	size_t magic_size;
	/* Returns what is wrong with the data, or NULL. */
	const char *(*decode)(struct decoder *decoder, struct step *step);
};

static const char *decode_gzip(struct decoder *decoder, struct step *step)
{
	z_stream *stream = &decoder->gzip;
	if (!decoder->in_member) {
		inflateEnd(stream);
		if (inflateInit2(stream, decoder->is_zlib ? ZLIB_WINDOW_BITS : GZIP_WINDOW_BITS) !=
		    Z_OK)
			out_of_memory();
	}
	stream->next_in = step->in.data;
	stream->avail_in = (uInt)step->in.size;
	stream->next_out = step->out;
	stream->avail_out = (uInt)step->room;
	int status = inflate(stream, Z_NO_FLUSH);
	step->taken = step->in.size - stream->avail_in;
	step->made = step->room - stream->avail_out;
	step->member_ended = status == Z_STREAM_END;
	if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
		return NULL;
	if (status == Z_MEM_ERROR)
		out_of_memory();
	return stream->msg ? stream->msg : zError(status);
}

static const char *decode_xz(struct decoder *decoder, struct step *step)
{
	lzma_stream *stream = &decoder->xz;
	if (!decoder->in_member && lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
		out_of_memory();
	stream->next_in = step->in.data;
	stream->avail_in = step->in.size;
	stream->next_out = step->out;
	stream->avail_out = step->room;
	lzma_ret status = lzma_code(stream, LZMA_RUN);
	step->taken = step->in.size - stream->avail_in;
	step->made = step->room - stream->avail_out;
	step->member_ended = status == LZMA_STREAM_END;
	if (status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR)
		return NULL;
	if (status == LZMA_MEM_ERROR)
		out_of_memory();
	return status == LZMA_MEMLIMIT_ERROR ? "its dictionary is past the limit of 256 MiB"
					     : "corrupt data";
}

static const char *decode_zstd(struct decoder *decoder, struct step *step)
{
	if (!decoder->zstd)
		decoder->zstd = ZSTD_createDStream();
	if (!decoder->zstd)
		out_of_memory();
	ZSTD_inBuffer in = { step->in.data, step->in.size, 0 };
	ZSTD_outBuffer out = { step->out, step->room, 0 };
	size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
	step->taken = in.pos;
	step->made = out.pos;
	step->member_ended = status == 0;
	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		out_of_memory();
	if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
		return "its window is past the limit of 128 MiB";
	return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b\x08", 3, decode_gzip },
	{ "xz", "\3757zXZ", 6, decode_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, decode_zstd },
};

struct error *decompress_check_growth(uint64_t compressed_size, uint64_t size)
{
	if (size <= EXPANSION_ALLOWANCE ||
	    (size - EXPANSION_ALLOWANCE) / EXPANSION_RATIO < compressed_size)
		return NULL;
	return error_new("%" PRIu64 " compressed bytes expand to %" PRIu64
			 ", past the limit of %d times",
			 compressed_size, size, EXPANSION_RATIO);
}

static struct error *read_decoded(void *state, struct input *source, uint8_t *out, size_t room,
				  size_t *size)
{
	struct decoder *decoder = state;
	for (*size = 0; !*size && !decoder->has_ended;) {
		struct step step = { .room = room };
		step.out = out;
		TRY(input_peek(source, 1, &step.in));
		if (!decoder->in_member && !step.in.size)
			break;
		if (!decoder->in_member && !step.in.data[0]) { /* padding between members */
			input_consume(source, 1);
			continue;
		}
		const char *problem = decoder->codec->decode(decoder, &step);
		input_consume(source, step.taken);
		if (problem)
			return error_new("%s stream at byte %" PRIu64 ": %s", decoder->codec->name,
					 input_offset(source), problem);
		decoder->in_member = !step.member_ended;
		decoder->has_ended = decoder->is_zlib && step.member_ended;
		if (!step.taken && !step.made && decoder->in_member) {
			input_mark_cut_off(source);
			break;
		}
		*size = step.made;
	}
	decoder->made += *size;
	return decompress_check_growth(input_stored_offset(source), decoder->made);
}

static void release_decoder(void *state)
{
	struct decoder *decoder = state;
	inflateEnd(&decoder->gzip);
	lzma_end(&decoder->xz);
	ZSTD_freeDStream(decoder->zstd);
	free(decoder);
}

bool decompress_filter_for(struct bytes start, struct input_filter *out)
{
	for (size_t i = 0; i < COUNT_OF(codecs); i++) {
		if (bytes_start_with(start, codecs[i].magic, codecs[i].magic_size)) {
			struct decoder *decoder = xcalloc(1, sizeof(*decoder));
			decoder->codec = &codecs[i];
			*out = (struct input_filter){ .read = read_decoded,
						      .release = release_decoder,
						      .state = decoder };
			return true;
		}
	}
	return false;
}

struct input_filter decompress_zlib_filter(void)
{
	static const struct codec zlib = { .name = "zlib", .decode = decode_gzip };
	struct decoder *decoder = xmalloc(sizeof(*decoder));
	*decoder = (struct decoder){ .codec = &zlib, .is_zlib = true };
	return (struct input_filter){ .read = read_decoded,
				      .release = release_decoder,
				      .state = decoder };
}
