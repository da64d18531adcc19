/* The format is that of tools/perf/Documentation/jitdump-specification.txt in Linux. */
#include "symbols/jit/dump.h"

#include <ctype.h>
#include <limits.h>

#include "base/bounds.h"

#define HEADER_BYTES 40
#define RECORD_HEADER_BYTES 16
#define LINE_HEADER_BYTES 16
#define FLAG_ARCH_TIMESTAMP 1
/* What V8 puts in the header's padding. */
#define V8_MARK 0xdeadbeef
/* V8 adds to each line's address the size of the header that `perf inject` once wrote. */
#define V8_LINE_BIAS 0x40
#define SAME_FILE "\xff"
/* A header that is longer than this before the first record is taken to be on another clock. */
#define MAX_IDLE_NANOSECONDS (INT64_C(3600) * 1000000000)

enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO };

struct reader {
	struct jit_dump *dump;
	const uint8_t *start;
	struct idmap code_of_index, lines_of_address;
	VEC(struct bytes) line_records;
};

static bool place(struct reader *reader, const struct jit_code *code, int64_t time,
		  uint64_t address)
{
	if (address > UINT64_MAX - code->bytes.size)
		return false;
	vec_push(&reader->dump->placements, (struct jit_placement){ .time = time,
								    .address = address,
								    .size = code->bytes.size,
								    .offset = code->offset });
	return true;
}

static bool read_load(struct reader *reader, struct cursor *c, int64_t time)
{
	cursor_skip(c, 16); /* pid, tid and vma */
	struct jit_code code = { .address = cursor_u64(c) };
	uint64_t size = cursor_u64(c), index = cursor_u64(c);
	code.name = cursor_string(c);
	if (c->failed || size > cursor_left(c) || strlen(code.name) > MAX_NAME_BYTES)
		return false;
	/* perf takes the code from the record's end, since some runtimes pad the name. Others pad
	 * the record, which leaves zeroes at its end and none before the code. */
	if (size < cursor_left(c) && !c->data[c->position])
		cursor_skip(c, cursor_left(c) - size);
	code.bytes = cursor_bytes(c, size);
	code.offset = (uint64_t)(code.bytes.data - reader->start);
	uint32_t lines = idmap_remove(&reader->lines_of_address, code.address, 0);
	if (lines && lines <= reader->line_records.count)
		code.lines = reader->line_records.items[lines - 1];
	if (!size)
		return true;
	if (!place(reader, &code, time, code.address))
		return false;
	vec_push(&reader->dump->codes, code);
	*idmap_at(&reader->code_of_index, index, 0) = (uint32_t)reader->dump->codes.count;
	return true;
}

static bool read_move(struct reader *reader, struct cursor *c, int64_t time)
{
	cursor_skip(c, 24); /* pid, tid, vma and the old address */
	uint64_t address = cursor_u64(c);
	cursor_skip(c, 8); /* the size, which cannot change */
	uint32_t id = idmap_get(&reader->code_of_index, cursor_u64(c), 0);
	return !c->failed && id && place(reader, &reader->dump->codes.items[id - 1], time, address);
}

/* They come before their code. */
static bool read_lines(struct reader *reader, struct cursor *c)
{
	uint64_t address = cursor_u64(c);
	vec_push(&reader->line_records, cursor_bytes(c, cursor_left(c)));
	*idmap_at(&reader->lines_of_address, address, 0) = (uint32_t)reader->line_records.count;
	return !c->failed;
}

static void read_records(struct jit_dump *dump, struct cursor *c)
{
	struct reader reader = { .dump = dump, .start = c->data };
	while (cursor_left(c)) {
		uint32_t type = cursor_u32(c), size = cursor_u32(c);
		int64_t time = (int64_t)(cursor_u64(c) & INT64_MAX);
		struct cursor body = cursor_slice(c, (uint64_t)size - RECORD_HEADER_BYTES);
		if (body.failed)
			dump->skipped++;
		else if (type == CODE_LOAD)
			dump->skipped += !read_load(&reader, &body, time);
		else if (type == CODE_MOVE)
			dump->skipped += !read_move(&reader, &body, time);
		else if (type == CODE_DEBUG_INFO)
			dump->skipped += !read_lines(&reader, &body);
	}
	idmap_free(&reader.code_of_index);
	idmap_free(&reader.lines_of_address);
	vec_free(&reader.line_records);
}

static int compare_placements(const void *left, const void *right)
{
	const struct jit_placement *a = left, *b = right;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->offset != b->offset ? COMPARE(a->offset, b->offset)
				      : COMPARE(a->address, b->address);
}

struct error *jit_dump_read(struct bytes file, struct jit_dump *out)
{
	*out = (struct jit_dump){ .big_endian = bytes_start_with(file, "JiTD", 4) };
	if (!out->big_endian && !bytes_start_with(file, "DTiJ", 4))
		return error_new(file.size ? "not a jitdump" : "it is empty");
	struct cursor c = cursor_over(file, out->big_endian);
	cursor_skip(&c, 4);
	uint32_t version = cursor_u32(&c), size = cursor_u32(&c);
	out->machine = cursor_u32(&c);
	out->is_from_v8 = cursor_u32(&c) == V8_MARK;
	cursor_skip(&c, 4); /* pid */
	int64_t time = (int64_t)(cursor_u64(&c) & INT64_MAX);
	out->counts_cycles = cursor_u64(&c) & FLAG_ARCH_TIMESTAMP;
	if (size < HEADER_BYTES || !cursor_seek(&c, size))
		return error_new("its header is damaged or cut off");
	if (version > 2)
		return error_new("it is a jitdump of version %u, which pdb does not know", version);

	read_records(out, &c);
	int64_t first = out->placements.count ? out->placements.items[0].time : time;
	out->stamp = hash_pair(hash_bytes(file.data, HEADER_BYTES), (uint64_t)first);
	vec_sort(&out->placements, compare_placements);
	out->start_time =
		time <= first && first - time < MAX_IDLE_NANOSECONDS && time ? time : first;
	/* V8's header has the wall clock, in microseconds. */
	if (out->is_from_v8 && time < INT64_MAX / 1000)
		out->created_at = time * 1000;
	return NULL;
}

void jit_dump_free(struct jit_dump *dump)
{
	vec_free(&dump->codes);
	vec_free(&dump->placements);
	strpool_free(&dump->files);
}

const struct jit_code *jit_dump_code_at(const struct jit_dump *dump, uint64_t offset)
{
	size_t count = count_while(i, dump->codes.count, dump->codes.items[i].offset <= offset);
	const struct jit_code *code = count ? &dump->codes.items[count - 1] : NULL;
	return code && offset - code->offset < code->bytes.size ? code : NULL;
}

/* Of "JS:*total /app/cart.js:7:15". Empty if the name has none. */
static struct bytes v8_script_of(const char *name)
{
	const char *end = name + strlen(name), *start = strstr(name, " /");
	for (int numbers = 0; numbers < 2; numbers++) {
		while (end > name && isdigit((uint8_t)end[-1]))
			end--;
		if (end == name || *--end != ':')
			return (struct bytes){ 0 };
	}
	start = start ? start : memrchr(name, ' ', (size_t)(end - name));
	if (!start || start >= end)
		return (struct bytes){ 0 };
	return (struct bytes){ (const uint8_t *)start + 1, (size_t)(end - start - 1) };
}

static bool is_text(struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		if (bytes.data[i] < ' ')
			return false;
	}
	return utf8_is_valid((const char *)bytes.data, bytes.size);
}

/* Node 20 may write a script's name from memory that it has freed, so that the first bytes are
 * anything, NULs too. The length and the rest are right, and tell whether it is the function's. */
static bool take_spoilt_name(struct cursor *c, struct bytes script)
{
	enum { SPOILT_BYTES = 16 };
	struct cursor after = *c;
	struct bytes name = cursor_bytes(&after, script.size);
	size_t spoilt = MIN(script.size, SPOILT_BYTES);
	if (!script.size || cursor_u8(&after) || after.failed || is_text(name) ||
	    memcmp(name.data + spoilt, script.data + spoilt, script.size - spoilt) != 0)
		return false;
	*c = after;
	return true;
}

/* NULL if it is no name, and then the entries after it cannot be found. */
static const char *take_file(struct jit_dump *dump, struct cursor *c, struct bytes script,
			     const char *last)
{
	struct bytes name = script;
	if (!take_spoilt_name(c, script)) {
		const char *text = cursor_string(c);
		if (text_equal(text, SAME_FILE))
			return last;
		name = (struct bytes){ (const uint8_t *)text, strlen(text) };
	}
	if (c->failed || name.size >= PATH_MAX || (dump->is_from_v8 && !is_text(name)))
		return NULL;
	/* A module's name is its URL. */
	size_t skipped = bytes_start_with(name, "file:///", 8) ? strlen("file://") : 0;
	return strpool_text(&dump->files,
			    strpool_id(&dump->files, name.data + skipped, name.size - skipped));
}

/* For interpreted and baseline code, V8 gives offsets in the bytecode as if they were addresses. */
static bool has_bytecode_lines(const struct jit_dump *dump, const struct jit_code *code)
{
	const char *colon = strchr(code->name, ':');
	return dump->is_from_v8 && colon && (colon[1] == '~' || colon[1] == '^');
}

void jit_dump_lines(struct jit_dump *dump, const struct jit_code *code, struct jit_lines *out)
{
	out->count = 0;
	if (!code->lines.size || has_bytecode_lines(dump, code))
		return;
	struct cursor c = cursor_over(code->lines, dump->big_endian);
	struct bytes script = dump->is_from_v8 ? v8_script_of(code->name) : (struct bytes){ 0 };
	script.size = script.size < PATH_MAX ? script.size : 0;
	const char *file = NULL;
	for (uint64_t left = cursor_u64(&c); left; left--) {
		struct cursor entry = cursor_slice(&c, LINE_HEADER_BYTES);
		uint64_t offset =
			cursor_u64(&entry) - code->address - (dump->is_from_v8 ? V8_LINE_BIAS : 0);
		uint32_t number = cursor_u32(&entry);
		file = take_file(dump, &c, script, file);
		if (entry.failed) {
			out->count = 0;
			return;
		}
		struct jit_line line = { .offset = offset, .frame.function = code->name };
		if (file && *file && number <= INT32_MAX) {
			line.frame.file = file;
			line.frame.line = number;
		}
		if (out->count && vec_last(out)->offset == offset)
			out->count--;
		if (offset < code->bytes.size && (!out->count || offset > vec_last(out)->offset))
			vec_push(out, line);
		if (!file)
			return;
	}
}
