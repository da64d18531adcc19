#include "import/intern.h"

#include <inttypes.h>

#include "base/text.h"
#include "import/frames.h"
#include "import/jit_code.h"
#include "import/unwind_review.h"

#define PREFETCH_DISTANCE ((size_t)2)
#define ENTRIES_AHEAD 16

struct interner {
	struct catalog *catalog;
	struct symbolizer *symbolizer;
	struct locations locations;
	struct unwind_review *review;
	struct jit_tracker *jit;
	struct frames *frames;
	struct stacks *stacks;
	VEC(uint32_t) lone_stacks; /* by location: the stack with no other frame, or 0 */
	uint32_t last_stack;
	uint32_t empty_stack; /* of the current run, once it is needed */

	/* Of the current capture. */
	uint64_t replaced_files;
	uint32_t last_replaced_dso;
};

struct interner *interner_new(struct catalog *catalog, struct symbolizer *symbolizer,
			      struct shared_sites *sites, struct db_writer *writer)
{
	struct interner *interner = xmalloc(sizeof(*interner));
	*interner = (struct interner){ .catalog = catalog, .symbolizer = symbolizer };
	locations_init(&interner->locations, catalog);
	interner->review = unwind_review_new(&interner->locations.dsos, symbolizer, sites);
	interner->jit = jit_tracker_new(&interner->locations.dsos, symbolizer);
	interner->frames = frames_new(&interner->locations);
	interner->stacks = stacks_new(writer);
	return interner;
}

void interner_free(struct interner *interner)
{
	vec_free(&interner->lone_stacks);
	stacks_free(interner->stacks);
	frames_free(interner->frames);
	jit_tracker_free(interner->jit);
	unwind_review_free(interner->review);
	locations_free(&interner->locations);
	free(interner);
}

/* A recording without call chains has no other stacks than these. */
static struct error *intern_lone_frame(struct interner *interner, uint32_t location, uint32_t *id)
{
	vec_extend_to(&interner->lone_stacks, (size_t)location + 1);
	uint32_t *known = &interner->lone_stacks.items[location];
	if (!*known) {
		struct stack_step step = { .location = location };
		step.path = stack_path_child(step.path, location);
		TRY(stacks_intern(interner->stacks,
				  (struct stack_tail){ .steps = &step, .count = 1 }, known));
		TRY(stacks_flush(interner->stacks));
	}
	*id = *known;
	return NULL;
}

/* Returns the location of the call_site field, or 0. */
static uint32_t locate_code_fields(struct interner *interner, struct batch_entry *entry)
{
	uint32_t call_site = 0;
	for (size_t i = 0; i < entry->code_field_count; i++) {
		const struct code_field *field = &entry->code_fields[i];
		struct field_row *row = &entry->values[field->position];
		uint64_t address = (uint64_t)row->value.integer;
		row->location = field->name.number
					? locations_of_name(&interner->locations, &field->name)
					: frames_locate(interner->frames, entry, address,
							FRAME_KERNEL | FRAME_RETURN);
		call_site = field->is_call_site ? row->location : call_site;
	}
	return call_site;
}

/* The fields follow the stack, since they may have a name that only the stack spells out. */
static struct error *intern_tail(struct interner *interner, struct batch_entry *entry,
				 struct stack_tail tail)
{
	uint32_t call_site = locate_code_fields(interner, entry);
	if (call_site)
		tail = frames_add_call_site(interner->frames, tail, call_site);
	return stacks_intern(interner->stacks, tail, &entry->stack);
}

static struct error *intern_sample(struct interner *interner, struct batch_entry *entry)
{
	if (entry->repeats_stack) {
		locate_code_fields(interner, entry);
		return NULL;
	}
	if (entry->lacks_stack) {
		uint32_t call_site = locate_code_fields(interner, entry);
		return call_site ? intern_lone_frame(interner, call_site, &entry->stack)
				 : interner_empty_stack(interner, &entry->stack);
	}
	if (entry->names)
		return intern_tail(interner, entry, frames_of_names(interner->frames, entry));
	entry->maps = jit_tracker_maps(interner->jit, entry);
	const struct sample_record *sample = &entry->record.sample;
	if (sample->depth == 1 && !entry->user_stack &&
	    (!entry->code_field_count || *sample->flags & FRAME_KERNEL)) {
		uint32_t call_site = locate_code_fields(interner, entry);
		return intern_lone_frame(interner,
					 call_site && !*sample->addresses
						 ? call_site
						 : frames_locate(interner->frames, entry,
								 *sample->addresses,
								 *sample->flags),
					 &entry->stack);
	}
	struct raw_stack raw = { .addresses = sample->addresses,
				 .flags = sample->flags,
				 .depth = sample->depth };
	if (entry->user_stack) {
		raw = unwind_review_sample(interner->review, entry);
		TRY(stacks_check_depth(raw.depth));
	}
	return intern_tail(interner, entry, frames_of_addresses(interner->frames, entry, &raw));
}

/* The search for binaries goes by the facts, so they cannot wait for the store stage. */
static void set_fact(struct interner *interner, const char *key, const char *value)
{
	if (text_equal(key, FACT_ARCH))
		locations_set_arch(&interner->locations, arch_from_name(value));
	catalog_set_fact(interner->catalog, last_id(&interner->catalog->runs), key, value);
}

static void note_map(struct interner *interner, const struct map_record *map)
{
	uint32_t replaced = dsos_note_map(&interner->locations.dsos, map);
	if (!replaced)
		return;
	symbolizer_start_over(interner->symbolizer, replaced);
	interner->last_replaced_dso = replaced;
	interner->replaced_files++;
}

static struct error *intern_entry(struct interner *interner, struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	switch (record->type) {
	case RECORD_SAMPLE:
		return intern_sample(interner, entry);
	case RECORD_FACT:
		set_fact(interner, record->fact.key, record->fact.value);
		return NULL;
	case RECORD_BUILD_ID:
		dsos_add_build_id(&interner->locations.dsos, &record->build_id);
		if (text_equal(record->build_id.path, KERNEL_NAME))
			symbolizer_expect_kernel(interner->symbolizer, &record->build_id.id);
		return NULL;
	case RECORD_SYMBOLS:
		recorded_symbols_add(&interner->locations.recorded, &record->symbols);
		return NULL;
	case RECORD_MAP:
		note_map(interner, &record->map);
		jit_tracker_follow(interner->jit, record);
		return NULL;
	case RECORD_FORK:
	case RECORD_COMM:
		jit_tracker_follow(interner->jit, record);
		return NULL;
	case RECORD_SPAN_EDGE:
		if (record->span.code)
			entry->location = frames_locate(interner->frames, entry, record->span.code,
							FRAME_KERNEL);
		return NULL;
	case RECORD_EXIT:
		frames_forget_thread(interner->frames, entry->task.life);
		return NULL;
	default:
		return NULL;
	}
}

static void prefetch_bytes(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES)
		prefetch((const char *)start + offset);
}

/* NULL unless the batch has a sample with addresses there. */
static const struct sample_record *raw_sample_at(const struct batch *batch, size_t index)
{
	const struct record *record =
		index < batch->entries.count ? &batch->entries.items[index].record : NULL;
	return record && record->type == RECORD_SAMPLE && record->sample.addresses ? &record->sample
										   : NULL;
}

/* Another core wrote the batch. An entry leads to its frames, and its leaf to a location that is
 * seldom in the cache either, so each is fetched some way ahead of the next. */
static void prefetch_after(const struct interner *interner, const struct batch *batch, size_t index)
{
	if (index + ENTRIES_AHEAD < batch->entries.count)
		prefetch_bytes(&batch->entries.items[index + ENTRIES_AHEAD],
			       sizeof(struct batch_entry));
	const struct batch_entry *entry = &batch->entries.items[index];
	if (entry->values) /* for the store stage */
		prefetch_bytes(entry->values,
			       entry->record.sample.field_count * sizeof(*entry->values));
	const struct sample_record *sample = raw_sample_at(batch, index + 2 * PREFETCH_DISTANCE);
	if (sample) {
		prefetch_bytes(sample->addresses, sample->depth * sizeof(uint64_t));
		prefetch_bytes(sample->flags, sample->depth);
	}
	sample = raw_sample_at(batch, index + PREFETCH_DISTANCE);
	if (sample)
		frames_prefetch(interner->frames, &batch->entries.items[index + PREFETCH_DISTANCE],
				sample->addresses[0]);
}

struct error *interner_take(struct interner *interner, struct batch *batch)
{
	for (size_t i = 0; i < batch->entries.count; i++) {
		prefetch_after(interner, batch, i);
		TRY(intern_entry(interner, &batch->entries.items[i]));
	}
	TRY(stacks_flush(interner->stacks));
	vec_each(entry, &batch->entries) {
		if (entry->repeats_stack)
			entry->stack = interner->last_stack;
		else if (entry->stack)
			interner->last_stack = entry->stack;
	}
	return NULL;
}

struct error *interner_empty_stack(struct interner *interner, uint32_t *id)
{
	if ((*id = interner->empty_stack))
		return NULL;
	uint32_t location =
		locations_add_named(&interner->locations, &(struct named_frame){ 0 }, 1);
	TRY(intern_lone_frame(interner, location, id));
	interner->empty_stack = *id;
	return NULL;
}

void interner_begin_run(struct interner *interner)
{
	interner->empty_stack = 0;
	locations_begin_run(&interner->locations);
}

void interner_end_capture(struct interner *interner)
{
	struct catalog *catalog = interner->catalog;
	uint64_t count = interner->replaced_files;
	locations_end_capture(&interner->locations);
	catalog_add_note(
		catalog,
		(struct note){
			.run = last_id(&catalog->runs), .id = NOTE_FILES_REPLACED, .count = count },
		"%" PRIu64
		" file%s replaced during the recording, such as %s; a recorded build id is only "
		"that of the last file at its path",
		count, count == 1 ? " was" : "s were",
		catalog->dsos.items[interner->last_replaced_dso].path);
	interner->replaced_files = 0;
}

void interner_end_run(struct interner *interner)
{
	frames_forget_threads(interner->frames);
	jit_tracker_end_run(interner->jit);
}
