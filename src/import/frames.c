#include "import/frames.h"

#include "base/bounds.h"

#define LOCATION_CACHE_BITS 16

struct cached_location {
	uint64_t address;
	uint64_t context; /* the version of the maps, and the frame's flags */
	uint32_t process, location;
};

struct steps {
	struct stack_step *items; /* root first */
	size_t count, capacity;
};

/* A thread's last stack. */
struct recent_stack {
	struct steps steps;
	uint64_t context; /* the version of the maps, and whether it was truncated */
	uint32_t process;
};

struct frames {
	struct locations *locations;
	struct idmap recent_index; /* by life */
	VEC(struct recent_stack) recent;
	struct steps named;
	struct steps *last; /* of the tail that was made last */
	uint32_t truncated; /* the location that stands for missing outer frames, once needed */
	struct cached_location cache[1 << LOCATION_CACHE_BITS];
};

struct frames *frames_new(struct locations *locations)
{
	struct frames *frames = xcalloc(1, sizeof(*frames));
	frames->locations = locations;
	return frames;
}

void frames_forget_thread(struct frames *frames, uint32_t life)
{
	uint32_t id = idmap_get(&frames->recent_index, life, 0);
	if (id)
		vec_free(&frames->recent.items[id - 1].steps);
}

void frames_forget_threads(struct frames *frames)
{
	vec_each(recent, &frames->recent)
		vec_free(&recent->steps);
	vec_free(&frames->recent);
	idmap_free(&frames->recent_index);
}

void frames_free(struct frames *frames)
{
	frames_forget_threads(frames);
	vec_free(&frames->named);
	free(frames);
}

static size_t cache_slot(uint32_t process, uint64_t address)
{
	return (address + process) * HASH_MULTIPLIER >> (64 - LOCATION_CACHE_BITS);
}

void frames_prefetch(const struct frames *frames, const struct batch_entry *sample,
		     uint64_t address)
{
	prefetch(&frames->cache[cache_slot(sample->task.process, address)]);
}

static uint32_t look_up(struct frames *frames, const struct process_maps *maps, uint64_t address,
			uint8_t flags)
{
	const struct map_range *range =
		process_maps_find(maps, frame_instruction(address, flags), flags);
	return locations_of_address(frames->locations, range, maps->pid, address, flags);
}

/* Most addresses have been seen lately, which saves finding their map. */
static inline uint32_t locate(struct frames *frames, const struct process_maps *maps,
			      uint32_t process, uint64_t address, uint8_t flags)
{
	struct cached_location *cached = &frames->cache[cache_slot(process, address)];
	uint64_t context = maps->version << 8 | flags;
	if (cached->address != address || cached->context != context || cached->process != process)
		*cached = (struct cached_location){ .address = address,
						    .context = context,
						    .process = process,
						    .location =
							    look_up(frames, maps, address, flags) };
	return cached->location;
}

uint32_t frames_locate(struct frames *frames, const struct batch_entry *sample, uint64_t address,
		       uint8_t flags)
{
	return locate(frames, sample->maps, sample->task.process, address, flags);
}

static struct stack_path path_of(const struct steps *steps)
{
	return steps->count ? vec_last(steps)->path : (struct stack_path){ 0 };
}

static void add_step(struct steps *steps, uint32_t location)
{
	vec_push(steps, (struct stack_step){ .path = stack_path_child(path_of(steps), location),
					     .location = location });
}

struct stack_tail frames_of_names(struct frames *frames, const struct batch_entry *sample)
{
	frames->named.count = 0;
	frames->last = &frames->named;
	for (size_t i = 0; i < sample->name_count; i++)
		add_step(&frames->named, locations_of_name(frames->locations, &sample->names[i]));
	return (struct stack_tail){ .steps = frames->named.items, .count = frames->named.count };
}

/* The steps of the thread's last stack, or none if its addresses meant something else. */
static struct steps *recent_steps(struct frames *frames, const struct batch_entry *sample,
				  bool is_truncated)
{
	static const struct named_frame truncated = { .function = TRUNCATED_NAME,
						      .verbatim = true };
	uint32_t *id = idmap_at(&frames->recent_index, sample->task.life, 0);
	if (!*id) {
		vec_extend_to(&frames->recent, frames->recent.count + 1);
		*id = (uint32_t)frames->recent.count;
	}
	struct recent_stack *recent = &frames->recent.items[*id - 1];
	uint64_t context = sample->maps->version << 1 | is_truncated;
	if (recent->context != context || recent->process != sample->task.process)
		recent->steps.count = 0;
	recent->context = context;
	recent->process = sample->task.process;
	if (is_truncated && !recent->steps.count) {
		if (!frames->truncated)
			frames->truncated = locations_add_named(frames->locations, &truncated, 1);
		add_step(&recent->steps, frames->truncated);
	}
	return &recent->steps;
}

/* Successive samples of a thread mostly share their outer frames, whose steps can stay. */
struct stack_tail frames_of_addresses(struct frames *frames, const struct batch_entry *sample,
				      const struct raw_stack *raw)
{
	struct steps *steps = frames->last = recent_steps(frames, sample, raw->is_truncated);
	const uint64_t *addresses = raw->addresses;
	const uint8_t *flags = raw->flags;
	size_t shared = raw->is_truncated, left = raw->depth;
	while (shared < steps->count && left &&
	       steps->items[shared].address == addresses[left - 1] &&
	       steps->items[shared].flags == flags[left - 1]) {
		shared++;
		left--;
	}
	steps->count = shared;
	struct stack_path path = path_of(steps);
	steps->count += left;
	vec_reserve(steps, steps->count);

	const struct process_maps *maps = sample->maps;
	uint32_t process = sample->task.process;
	for (struct stack_step *step = steps->items + shared; left--; step++) {
		uint32_t location = locate(frames, maps, process, addresses[left], flags[left]);
		path = stack_path_child(path, location);
		*step = (struct stack_step){ .path = path,
					     .address = addresses[left],
					     .location = location,
					     .flags = flags[left] };
	}
	size_t first = shared ? shared - 1 : 0;
	return (struct stack_tail){ .steps = steps->items + first, .count = steps->count - first };
}

/* What a sample has in place of its address, on machines that record none. */
static bool is_blank(const struct catalog *catalog, uint32_t id)
{
	const struct location *location = &catalog->locations.items[id];
	return !location->offset && (location->has_offset ||
				     !catalog->functions.items[catalog_holder(catalog, id)].name);
}

struct stack_tail frames_add_call_site(struct frames *frames, struct stack_tail tail,
				       uint32_t call_site)
{
	const struct catalog *catalog = frames->locations->catalog;
	struct steps *steps = frames->last;
	size_t first = steps->count - tail.count;
	uint32_t leaf = steps->count ? vec_last(steps)->location : 0;
	if (steps->count >= MAX_STACK_DEPTH)
		return tail;
	if (leaf && is_blank(catalog, leaf))
		steps->count--;
	else if (leaf &&
		 dso_kind_is_kernel(catalog->dsos.items[catalog->locations.items[leaf].dso].kind))
		return tail;
	first = MIN(first, steps->count ? steps->count - 1 : 0);
	add_step(steps, call_site);
	/* No recorded frame has every flag, so the thread's next stack will not share the step. */
	vec_last(steps)->flags = UINT8_MAX;
	return (struct stack_tail){ .steps = steps->items + first, .count = steps->count - first };
}
