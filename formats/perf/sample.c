#include "formats/perf/sample.h"

#include <inttypes.h>

#define BRANCH_ENTRY_BYTES 24

enum registers_abi {
	REGISTERS_ABI_32 = 1 << 0,
	REGISTERS_ABI_64 = 1 << 1,
	REGISTERS_ABI_SIMD = 1 << 2, /* vector and predicate registers follow the others */
};

/* The part that samples and trailers have in common. `data` holds all of `places`. */
static inline void read_origin(const uint8_t *data, const struct perf_places *places, uint64_t type,
			       bool big_endian, struct perf_origin *out)
{
	bool has_task = type & SAMPLE_TID;
	uint64_t time = type & SAMPLE_TIME ? load_u64(data + places->time, big_endian) : UINT64_MAX;
	out->time = time > INT64_MAX ? NO_TIME : (int64_t)time;
	int32_t pid = has_task ? (int32_t)load_u32(data + places->task, big_endian) : NO_ID;
	int32_t tid = has_task ? (int32_t)load_u32(data + places->task + 4, big_endian) : NO_ID;
	out->pid = pid;
	out->tid = tid;
	out->cpu = type & SAMPLE_CPU ? (int32_t)load_u32(data + places->cpu, big_endian) : NO_ID;
}

/* `out` is all zeroes. */
static inline struct error *read_array(struct cursor *c, uint64_t count, size_t width,
				       const char *what, struct cursor *out)
{
	size_t fit = cursor_left(c) / width;
	if (count > fit)
		return error_new("%s claims %" PRIu64 " entries, %zu fit", what, count, fit);
	struct bytes items = cursor_bytes(c, count * width);
	/* Member by member: a copy of a struct that was just put together stalls the CPU. */
	out->data = items.data;
	out->size = items.size;
	out->big_endian = c->big_endian;
	out->failed = c->failed;
	return NULL;
}

static struct error *read_counters(struct cursor *c, uint64_t format, struct cursor *out)
{
	size_t times = 8 * words_in(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	size_t width = 8 + 8 * words_in(format & (READ_ID | READ_LOST));
	if (!(format & READ_GROUP)) {
		*out = cursor_slice(c, width + times);
		return NULL;
	}
	uint64_t count = cursor_u64(c);
	cursor_skip(c, times);
	return read_array(c, count, width, "group read", out);
}

static struct error *read_branches(struct cursor *c, uint64_t branch_type, struct cursor *out)
{
	uint64_t count = cursor_u64(c);
	if (branch_type & BRANCH_HW_INDEX)
		cursor_skip(c, 8);
	TRY(read_array(c, count, BRANCH_ENTRY_BYTES, "branch stack", out));
	if (branch_type & BRANCH_COUNTERS)
		cursor_array(c, count, 8);
	return NULL;
}

/* How many there are of each kind, and how many words one takes. Then their contents. */
static struct error *skip_simd_registers(struct cursor *c)
{
	uint64_t counts[2], words[2];
	for (size_t kind = 0; kind < 2; kind++) {
		counts[kind] = cursor_u64(c);
		words[kind] = cursor_u64(c);
	}
	for (size_t kind = 0; kind < 2; kind++) {
		uint64_t total;
		if (__builtin_mul_overflow(counts[kind], words[kind], &total))
			total = UINT64_MAX;
		TRY(read_array(c, total, 8, "the list of SIMD registers", &(struct cursor){ 0 }));
	}
	return NULL;
}

static struct error *read_user_state(struct cursor *c, const struct perf_attr *attr,
				     struct user_state *user)
{
	uint64_t abi = attr->sample_type & SAMPLE_REGS_USER ? cursor_u64(c) : 0;
	/* A new bit may put anything between the registers and the stack. */
	if (abi & ~(uint64_t)(REGISTERS_ABI_32 | REGISTERS_ABI_64 | REGISTERS_ABI_SIMD))
		return error_new("the user registers have ABI 0x%" PRIx64
				 ", which pdb does not know; "
				 "give the output of `perf script`",
				 abi);
	if (abi) {
		user->is_32_bit = abi & REGISTERS_ABI_32;
		user->big_endian = c->big_endian;
		user->mask = attr->user_register_mask;
		user->registers = cursor_array(c, words_in(user->mask), 8);
	}
	if (abi & REGISTERS_ABI_SIMD)
		TRY(skip_simd_registers(c));
	uint64_t room = attr->sample_type & SAMPLE_STACK_USER ? cursor_u64(c) : 0;
	if (!room)
		return NULL;
	if (room > cursor_left(c))
		return error_new("stack dump claims %" PRIu64 " bytes, %zu fit", room,
				 cursor_left(c));
	user->stack = cursor_bytes(c, room);
	uint64_t used = cursor_u64(c);
	if (used > room)
		return error_new("stack dump uses %" PRIu64 " of its %" PRIu64 " bytes", used,
				 room);
	user->stack.size = used;
	return NULL;
}

static struct error *too_short(void)
{
	return error_new("the sample is shorter than its event's fields");
}

struct error *perf_sample_parse(const struct perf_attr *attr, const struct perf_record *record,
				bool big_endian, struct perf_sample *out)
{
	struct cursor c = cursor_over(record->body, big_endian);
	uint64_t type = attr->sample_type;
	const uint8_t *head = record->body.data;
	if (!cursor_skip(&c, attr->head.size))
		return too_short();
	/* One assignment would first clear it all, with an instruction that is slow to start. */
	out->attr = attr;
	out->mode = record->misc & MISC_MODE_MASK;
	out->ip = type & SAMPLE_IP ? load_u64(head + attr->head.ip, big_endian) : 0;
	out->period = type & SAMPLE_PERIOD ? load_u64(head + attr->head.period, big_endian)
					   : attr->period;
	read_origin(head, &attr->head, type, big_endian, &out->origin);
	out->counters = out->chain = out->raw = out->branches = (struct cursor){ 0 };
	out->user = (struct user_state){ 0 };
	if (type & SAMPLE_READ)
		TRY(read_counters(&c, attr->read_format, &out->counters));
	if (type & SAMPLE_CALLCHAIN)
		TRY(read_array(&c, cursor_u64(&c), 8, "callchain", &out->chain));
	if (type & SAMPLE_RAW)
		TRY(read_array(&c, cursor_u32(&c), 1, "raw data", &out->raw));
	if (type & SAMPLE_BRANCH_STACK)
		TRY(read_branches(&c, attr->branch_type, &out->branches));
	TRY(read_user_state(&c, attr, &out->user));
	/* pdb uses none of the later fields, and the record's size steps over them. */
	return c.failed ? too_short() : NULL;
}

void perf_trailer_parse(const struct perf_attr *attr, struct cursor *body, struct perf_origin *out)
{
	if (!attr || !attr->trailer.size || attr->trailer.size > cursor_left(body)) {
		*out = (struct perf_origin){
			.time = NO_TIME, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID
		};
		return;
	}
	body->size -= attr->trailer.size;
	read_origin(body->data + body->size, &attr->trailer, attr->sample_type, body->big_endian,
		    out);
}

uint64_t perf_record_time(const struct perf_attr *attr, const struct perf_record *record,
			  bool big_endian)
{
	if (!attr || !(attr->sample_type & SAMPLE_TIME))
		return 0;
	size_t size = record->body.size;
	bool is_sample = record->type == PERF_SAMPLE;
	if (is_sample ? size < attr->head.time + 8U
		      : !attr->trailer.size || size < attr->trailer.size)
		return 0;
	size_t offset =
		is_sample ? attr->head.time : size - attr->trailer.size + attr->trailer.time;
	uint64_t time = load_u64(record->body.data + offset, big_endian);
	return time > INT64_MAX ? 0 : time;
}
