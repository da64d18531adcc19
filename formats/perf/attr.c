#include "formats/perf/attr.h"

#include "base/bounds.h"

#define ATTR_KNOWN_BYTES 88
#define SIMPLEPERF_COUNTER_PERIOD (UINT64_C(1) << 62)
#define TRAILER_FIELDS                                                                             \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

/* Bit positions as a little-endian compiler lays them out. */
enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQUENCY = 10,
	FLAG_PRECISE_LOW = 15,
	FLAG_PRECISE_HIGH = 16,
	FLAG_SAMPLE_ID_ALL = 18,
};

/* Big-endian compilers fill bit fields from the top. */
static bool has_flag(uint64_t flags, enum attr_flag bit, bool big_endian)
{
	return flags >> (big_endian ? 63 - bit : bit) & 1;
}

/* Adds the field's word if `type` has it, and returns its offset. */
static uint8_t place(struct perf_places *places, uint64_t type, uint64_t fields)
{
	uint8_t offset = places->size;
	places->size += (uint8_t)(8 * words_in(type & fields));
	return offset;
}

static struct perf_places find_places(uint64_t type, bool is_trailer)
{
	struct perf_places places = { 0 };
	uint64_t head_type = is_trailer ? 0 : type;
	uint8_t first = place(&places, head_type, SAMPLE_IDENTIFIER);
	places.ip = place(&places, head_type, SAMPLE_IP);
	places.task = place(&places, type, SAMPLE_TID);
	places.time = place(&places, type, SAMPLE_TIME);
	place(&places, head_type, SAMPLE_ADDR);
	places.id = place(&places, type, SAMPLE_ID);
	place(&places, type, SAMPLE_STREAM_ID);
	places.cpu = place(&places, type, SAMPLE_CPU);
	places.period = place(&places, head_type, SAMPLE_PERIOD);
	if (type & SAMPLE_IDENTIFIER)
		places.id = is_trailer ? place(&places, type, SAMPLE_IDENTIFIER) : first;
	return places;
}

struct error *perf_attrs_add(struct perf_attrs *attrs, struct cursor bytes)
{
	size_t size = cursor_left(&bytes);
	if (size < ATTR_MIN_BYTES)
		return error_new("an event's attr has %zu bytes, fewer than the %d of the oldest",
				 size, ATTR_MIN_BYTES);
	if (attrs->list.count == MAX_EVENTS)
		return error_new("more than the limit of %d events", MAX_EVENTS);

	uint8_t padded[ATTR_KNOWN_BYTES] = { 0 };
	memcpy(padded, cursor_bytes(&bytes, size).data, MIN(size, sizeof(padded)));
	struct cursor c = cursor_over((struct bytes){ padded, sizeof(padded) }, bytes.big_endian);
	struct perf_attr attr = { .type = cursor_u32(&c) };
	cursor_skip(&c, 4); /* size */
	attr.config = cursor_u64(&c);
	attr.period = cursor_u64(&c);
	attr.sample_type = cursor_u64(&c);
	attr.read_format = cursor_u64(&c);
	uint64_t flags = cursor_u64(&c);
	cursor_skip(&c, 24); /* wakeup, breakpoint type, config1, config2 */
	attr.branch_type = cursor_u64(&c);
	attr.user_register_mask = cursor_u64(&c);

	attr.inherit = has_flag(flags, FLAG_INHERIT, c.big_endian);
	attr.exclude_user = has_flag(flags, FLAG_EXCLUDE_USER, c.big_endian);
	attr.exclude_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, c.big_endian);
	attr.uses_frequency = has_flag(flags, FLAG_FREQUENCY, c.big_endian);
	attr.is_precise = has_flag(flags, FLAG_PRECISE_LOW, c.big_endian) ||
			  has_flag(flags, FLAG_PRECISE_HIGH, c.big_endian);
	attr.sample_id_all = has_flag(flags, FLAG_SAMPLE_ID_ALL, c.big_endian);
	attr.head = find_places(attr.sample_type, false);
	attr.trailer = find_places(attr.sample_id_all ? attr.sample_type : 0, true);
	vec_push(&attrs->list, attr);
	const struct perf_attr *first = attrs->list.items;
	attrs->trailers_differ |= attr.sample_id_all != first->sample_id_all ||
				  ((attr.sample_type ^ first->sample_type) & TRAILER_FIELDS);
	return NULL;
}

void perf_attrs_add_ids(struct perf_attrs *attrs, size_t index, struct cursor ids)
{
	while (cursor_left(&ids) >= 8)
		*idmap_at(&attrs->by_id, cursor_u64(&ids), 0) = (uint32_t)index + 1;
}

void perf_attrs_free(struct perf_attrs *attrs)
{
	vec_each(attr, &attrs->list) {
		free(attr->name);
		free(attr->unit);
	}
	vec_free(&attrs->list);
	idmap_free(&attrs->by_id);
}

struct perf_attr *perf_attrs_find(const struct perf_attrs *attrs, uint64_t id)
{
	uint32_t found = idmap_get(&attrs->by_id, id, 0);
	return found ? &attrs->list.items[found - 1] : NULL;
}

const struct perf_attr *perf_attrs_of_record(const struct perf_attrs *attrs,
					     const struct perf_record *record, bool big_endian)
{
	if (attrs->list.count <= 1)
		return attrs->list.count ? attrs->list.items : NULL;

	/* All events keep their id in one place, so the first attr says where. */
	const struct perf_attr *first = attrs->list.items;
	uint64_t type = first->sample_type;
	bool is_sample = record->type == PERF_SAMPLE;
	if (!(type & (SAMPLE_ID | SAMPLE_IDENTIFIER)) ||
	    !(is_sample || (first->sample_id_all && attrs->trailers_differ)))
		return first;
	size_t gap = is_sample ? first->head.id : first->trailer.size - first->trailer.id - 8U;
	if (record->body.size < gap + 8)
		return first;
	size_t position = is_sample ? gap : record->body.size - gap - 8;
	uint64_t id = load_u64(record->body.data + position, big_endian);
	const struct perf_attr *attr = perf_attrs_find(attrs, id);
	/* The records that the recorder makes up have id 0. */
	return attr || (id && is_sample) ? attr : first;
}

void perf_attr_rename(struct perf_attr *attr, struct bytes name)
{
	if (!name.size || !name.data[0])
		return;
	free(attr->name);
	attr->name = xstrndup((const char *)name.data, name.size);
}

bool perf_attr_is_only_read(const struct perf_attr *attr)
{
	return (attr->read_format & READ_GROUP) &&
	       (attr->period == 0 || attr->period == SIMPLEPERF_COUNTER_PERIOD);
}

bool perf_attr_is_clock(const struct perf_attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config <= 1;
}
