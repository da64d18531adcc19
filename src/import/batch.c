#include "import/batch.h"

#define SHORT_RECORD_BYTES                                                                         \
	(offsetof(struct record, wakeup) +                                                         \
	 MAX(sizeof(struct switch_record), sizeof(struct wakeup_record)))

#define BYTES_AHEAD 1024

/* A batch's memory was last read by another core, long ago. */
static void *prepare_next(void *memory, size_t size)
{
	for (size_t offset = 0; offset < MIN(size, BYTES_AHEAD); offset += CACHE_LINE_BYTES)
		prefetch_to_write(memory, BYTES_AHEAD + offset);
	return memory;
}

struct batch_entry *batch_add(struct batch *batch, const struct record *record)
{
	vec_reserve(&batch->entries, batch->entries.count + 1);
	struct batch_entry *entry = &batch->entries.items[batch->entries.count++];
	prepare_next(entry, sizeof(*entry));
	memset(entry, 0, offsetof(struct batch_entry, record));
	if (record->type == RECORD_SWITCH || record->type == RECORD_WAKEUP)
		memcpy(&entry->record, record, SHORT_RECORD_BYTES);
	else
		entry->record = *record;
	batch->bytes += sizeof(*entry);
	return entry;
}

void *batch_alloc(struct batch *batch, size_t size)
{
	batch->bytes += size;
	return prepare_next(arena_alloc(&batch->arena, size), size);
}

void *batch_copy(struct batch *batch, const void *data, size_t size)
{
	batch->bytes += size;
	return arena_copy(&batch->arena, data, size);
}

const char *batch_text(struct batch *batch, const char *text)
{
	return text ? batch_copy(batch, text, strlen(text) + 1) : NULL;
}

struct process_maps *batch_hold_maps(struct batch *batch, struct process_maps maps)
{
	address_space_share(maps.user);
	address_space_share(maps.modules);
	address_space_share(maps.kernel);
	vec_push(&batch->held_maps, batch_copy(batch, &maps, sizeof(maps)));
	return *vec_last(&batch->held_maps);
}

void batch_clear(struct batch *batch)
{
	vec_each(maps, &batch->held_maps) {
		address_space_release((*maps)->user);
		address_space_release((*maps)->modules);
		address_space_release((*maps)->kernel);
	}
	arena_reset(&batch->arena);
	batch->entries.count = batch->held_maps.count = batch->bytes = 0;
	batch->has_user_stacks = false;
}

void batch_free(struct batch *batch)
{
	batch_clear(batch);
	vec_free(&batch->entries);
	vec_free(&batch->held_maps);
	arena_free(&batch->arena);
}
