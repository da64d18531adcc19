#include "formats/ftrace/ring.h"

#include "base/bounds.h"
#include "base/decompress.h"

#define READ_BYTES (32 << 10)
/* How many events of interrupts may come between an event and its stack. */
#define LOOK_AHEAD 16
/* While recording, trace-cmd may be handed pages with next to nothing on them. */
#define MAX_PAGES_AHEAD 4

/* Of a page's `commit`. */
#define MISSED_EVENTS (UINT32_C(1) << 31)
#define MISSED_COUNT_STORED (UINT32_C(1) << 30)
#define LENGTH_MASK ((UINT32_C(1) << 27) - 1)

/* An entry begins with five bits of type or length, and 27 of time since the one before. */
#define DELTA_BITS 27
#define TIME_STAMP_BITS 59
enum { TYPE_LONG_DATA, TYPE_PADDING = 29, TYPE_TIME_EXTEND, TYPE_TIME_STAMP };

/* Every event begins with its type in two bytes, its flags, a preempt count and its pid. */
#define COMMON_BYTES 8
#define FLAGS_OFFSET 2
#define PID_OFFSET 4
#define INTERRUPT_FLAGS 0x58

static struct error *append_chunk(struct ring *ring)
{
	struct ring_set *set = ring->set;
	struct dat_region *region = &ring->region;
	/* The size leaves out the count. */
	if (!ring->has_begun) {
		TRY(dat_file_number_at(set->file, region->offset, 4, &ring->chunks));
		region->offset += 4;
	}
	bool is_cut = region->offset > input_size(set->file->input);
	uint64_t start = region->offset, held = ring->pages.count;
	if (!is_cut && ring->chunks) {
		TRY(dat_file_expand(set->file, &region->offset, start + region->size, &ring->pages,
				    &is_cut));
		ring->chunks -= !is_cut;
	}
	region->size -= region->offset - start;
	set->packed_bytes += region->offset - start;
	set->expanded_bytes += ring->pages.count - held;
	ring->has_ended = is_cut || !ring->chunks;
	return decompress_check_growth(set->packed_bytes, set->expanded_bytes);
}

static struct error *append_pages(struct ring *ring)
{
	struct dat_region *region = &ring->region;
	size_t held = ring->pages.count;
	uint64_t wanted = MIN(region->size, MAX(READ_BYTES, region->page_size));
	TRY(input_read_at(ring->set->file->input, region->offset, wanted, &ring->pages));
	size_t got = ring->pages.count - held;
	region->offset += got;
	region->size -= got;
	ring->has_ended = got < wanted || !region->size;
	return NULL;
}

static struct error *append_more(struct ring *ring)
{
	size_t capacity = ring->pages.capacity;
	TRY(ring->region.is_compressed ? append_chunk(ring) : append_pages(ring));
	ring->has_begun = true;
	ring->set->held_bytes += ring->pages.capacity - capacity;
	if (ring->set->held_bytes > MAX_SECTION_BYTES)
		return error_new(
			"its CPU buffers need more memory at once than the limit of %d bytes",
			MAX_SECTION_BYTES);
	return NULL;
}

/* Whether the data ended before all that was announced. */
static bool fell_short(const struct ring *ring)
{
	if (!ring->region.is_compressed)
		return ring->region.size;
	return ring->chunks || ring->region.offset > input_size(ring->set->file->input);
}

static void drop_delivered_entries(struct ring *ring)
{
	ring->entries.count -= ring->next;
	if (ring->entries.count)
		memmove(ring->entries.items, ring->entries.items + ring->next,
			ring->entries.count * sizeof(*ring->entries.items));
	ring->next = 0;
}

static void drop_used_pages(struct ring *ring)
{
	uint32_t used =
		ring->entries.count ? ring->entries.items[0].data.offset : (uint32_t)ring->parsed;
	if (!used)
		return;
	memmove(ring->pages.items, ring->pages.items + used, ring->pages.count -= used);
	ring->parsed -= used;
	vec_each(entry, &ring->entries) {
		entry->data.offset -= used;
		for (enum ring_stack side = 0; side < RING_STACKS; side++)
			entry->stacks[side].offset -= entry->stacks[side].size ? used : 0;
	}
}

/* A stack has its event's task and interrupt flags. */
static void attach_stack(struct ring *ring, struct ring_slice stack, enum ring_stack side)
{
	const char *own = ring->pages.items + stack.offset;
	size_t left = ring->is_in_gap ? 0 : MIN(ring->entries.count, LOOK_AHEAD);
	for (size_t i = ring->entries.count; left; left--) {
		struct ring_entry *entry = &ring->entries.items[--i];
		const char *other = ring->pages.items + entry->data.offset;
		if (memcmp(own + PID_OFFSET, other + PID_OFFSET, sizeof(int32_t)) != 0)
			break;
		if (!((own[FLAGS_OFFSET] ^ other[FLAGS_OFFSET]) & INTERRUPT_FLAGS)) {
			if (entry->stacks[side].size)
				break;
			entry->stacks[side] = stack;
			return;
		}
		if (entry->follows_gap)
			break;
	}
	ring->set->stray_stacks++;
}

static void add_entry(struct ring *ring, uint64_t time, struct bytes data)
{
	struct ring_slice slice = { .offset =
					    (uint32_t)((const char *)data.data - ring->pages.items),
				    .size = (uint32_t)data.size };
	struct cursor c = ring_cursor(ring, slice);
	int32_t type = cursor_u16(&c);
	for (enum ring_stack side = 0; side < RING_STACKS; side++) {
		if (type == ring->set->stack_types[side]) {
			attach_stack(ring, slice, side);
			return;
		}
	}
	vec_push(
		&ring->entries,
		(struct ring_entry){ .time = time, .data = slice, .follows_gap = ring->is_in_gap });
	ring->is_in_gap = false;
}

/* False if the entries do not fit the page. */
static bool parse_entries(struct ring *ring, struct cursor c, uint64_t time)
{
	while (cursor_left(&c)) {
		uint32_t word = cursor_u32(&c);
		uint32_t type = c.big_endian ? word >> DELTA_BITS : word & 31;
		uint64_t delta = c.big_endian ? word & LENGTH_MASK : word >> 5;
		if (type == TYPE_PADDING && !delta)
			break;
		if (type == TYPE_TIME_EXTEND || type == TYPE_TIME_STAMP)
			delta |= (uint64_t)cursor_u32(&c) << DELTA_BITS;
		time = delta + (type == TYPE_TIME_STAMP ? time >> TIME_STAMP_BITS << TIME_STAMP_BITS
							: time);
		if (type > TYPE_PADDING)
			continue;
		/* A length in a word of its own counts that word. */
		uint64_t size = type == TYPE_LONG_DATA || type == TYPE_PADDING
					? ((uint64_t)cursor_u32(&c) - 4 + 3) & ~UINT64_C(3)
					: (uint64_t)type * 4;
		struct bytes data = cursor_bytes(&c, size);
		if (type != TYPE_PADDING && data.size < COMMON_BYTES)
			return false;
		if (type != TYPE_PADDING)
			add_entry(ring, time, data);
	}
	return !c.failed;
}

static void parse_page(struct ring *ring)
{
	struct ring_set *set = ring->set;
	const struct dat_file *file = set->file;
	struct ring_slice slice = { .offset = (uint32_t)ring->parsed,
				    .size = (uint32_t)MIN(ring->region.page_size,
							  ring->pages.count - ring->parsed) };
	struct cursor page = ring_cursor(ring, slice);
	ring->parsed += slice.size;
	uint64_t time = cursor_u64(&page);
	uint32_t commit = (uint32_t)cursor_uint(&page, file->long_size);
	uint32_t length = commit & LENGTH_MASK;
	cursor_seek(&page, file->data_offset);
	bool is_whole = length <= ring->region.page_size - file->data_offset;
	struct cursor entries = cursor_slice(&page, MIN(length, cursor_left(&page)));
	if (is_whole && commit & MISSED_EVENTS) {
		uint64_t count =
			commit & MISSED_COUNT_STORED ? cursor_uint(&page, file->long_size) : 0;
		set->lost += MIN(count, UINT64_MAX - set->lost);
		set->uncounted_gaps += !count;
		ring->is_in_gap = true;
	}
	is_whole = is_whole && parse_entries(ring, entries, time) && entries.size == length;
	ring->is_in_gap |= !is_whole;
	set->damaged_pages += !is_whole && slice.size == ring->region.page_size;
}

struct error *ring_next(struct ring *ring, const struct ring_entry **out)
{
	for (int pages = 0; ring->entries.count - ring->next <= LOOK_AHEAD;) {
		if ((ring->has_ended && ring->parsed == ring->pages.count) ||
		    (ring->next < ring->entries.count && pages++ == MAX_PAGES_AHEAD))
			break;
		drop_delivered_entries(ring);
		if (ring->has_ended || ring->pages.count - ring->parsed >= ring->region.page_size) {
			parse_page(ring);
		} else {
			drop_used_pages(ring);
			TRY(append_more(ring));
		}
	}
	*out = ring->next < ring->entries.count ? &ring->entries.items[ring->next++] : NULL;
	if (!*out && fell_short(ring))
		ring->is_in_gap = ring->set->is_cut = true;
	return NULL;
}

struct error *ring_read_whole(struct ring *ring, struct bytes *out)
{
	while (!ring->has_ended)
		TRY(append_more(ring));
	ring->set->is_cut |= fell_short(ring);
	*out = buffer_bytes(&ring->pages);
	return NULL;
}

void ring_free(struct ring *ring)
{
	vec_free(&ring->pages);
	vec_free(&ring->entries);
}
