#include "views/export/extract.h"

#include "base/text.h"
#include "output/redaction.h"
#include "store/run_labels.h"
#include "views/leaks/leaks.h"

/* Recorders add facts of their own, so only those are kept that are known to be harmless. */
static const char *const public_facts[] = { FACT_FORMAT,
					    FACT_RECORDER,
					    FACT_ARCH,
					    FACT_BYTE_ORDER,
					    FACT_KERNEL_RELEASE,
					    FACT_PAGE_SIZE,
					    FACT_LONG_SIZE,
					    FACT_CPU_LIST,
					    FACT_WALL_CLOCK_OFFSET,
					    FACT_CLOCK,
					    FACT_SCOPE,
					    FACT_CAPTURES,
					    FACT_LIMITING_OPTIONS,
					    NULL };

struct frame_ids {
	uint32_t *items;
	size_t count, capacity;
};

static struct catalog *target_of(const struct extract *extract)
{
	return extract->target->catalogs.catalog;
}

static const char *copy_text(struct extract *extract, const char *text)
{
	SCOPED(vec_free) struct buffer scratch = { 0 };
	return catalog_text(target_of(extract),
			    text ? redaction_apply(REDACT_PATHS, text, &scratch) : NULL);
}

void extract_init(struct extract *extract, const struct selection *selection, struct merge *target,
		  bool keeps_private)
{
	const struct catalog *source = selection->catalog;
	*extract = (struct extract){
		.selection = selection,
		.target = target,
		.keeps_private = keeps_private,
		.events = xcalloc(source->events.count, sizeof(uint32_t)),
		.processes = xcalloc(source->processes.count, sizeof(uint32_t)),
		.threads = xcalloc(source->threads.count, sizeof(uint32_t)),
		.lives = xcalloc(source->threads.count, sizeof(uint32_t)),
		.dsos = xcalloc(source->dsos.count, sizeof(uint32_t)),
		.functions = xcalloc(source->functions.count, sizeof(uint32_t)),
		.stacks = xcalloc(selection->view.nodes.count, sizeof(uint32_t)),
	};
}

void extract_free(struct extract *extract)
{
	uint32_t *maps[] = { extract->events, extract->processes, extract->threads, extract->lives,
			     extract->dsos,   extract->functions, extract->stacks };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		free(maps[i]);
	idmap_free(&extract->locations);
	vec_free(&extract->pending);
	vec_free(&extract->frames);
}

static void copy_facts(struct extract *extract, uint32_t run)
{
	struct catalog *target = target_of(extract);
	each_row(fact, &extract->selection->catalog->facts) {
		if (fact->run != run)
			continue;
		bool is_label = text_starts_with(fact->key, FACT_LABEL_PREFIX) &&
				!text_equal(fact->key, FACT_LABEL_PREFIX "host");
		if (extract->keeps_private || is_label || text_index(public_facts, fact->key) >= 0)
			catalog_set_fact(target, extract->run, fact->key, fact->value);
		SCOPED(free_at) char *options = text_equal(fact->key, FACT_COMMAND)
							? leak_limiting_options(fact->value)
							: NULL;
		if (options && *options && !extract->keeps_private)
			catalog_set_fact(target, extract->run, FACT_LIMITING_OPTIONS, options);
	}
}

/* What makes the samples less than whole goes with them. */
static void copy_losses(struct extract *extract, uint32_t run)
{
	const struct catalog *source = extract->selection->catalog;
	struct catalog *target = target_of(extract);
	each_row(note, &source->notes) {
		bool is_of_samples = note->kind <= NOTE_DAMAGED || note->id == NOTE_LINES_SKIPPED ||
				     note->id == NOTE_SAMPLES_FILTERED;
		if (note->run != run || !is_of_samples)
			continue;
		struct note copy = *note;
		copy.run = extract->run;
		copy.subject = copy_text(extract, note->subject);
		copy.message = copy_text(extract, note->message);
		vec_push(&target->notes, copy);
	}
	each_row(loss, &source->losses) {
		if (loss->run == run)
			vec_push(&target->losses, (struct loss){ .run = extract->run,
								 .start_time = loss->start_time,
								 .end_time = loss->end_time });
	}
}

void extract_run(struct extract *extract, uint32_t run)
{
	struct run copy = extract->selection->catalog->runs.items[run];
	struct time_window window = selection_run_window(extract->selection, run);
	if (copy.start_time != NO_TIME) {
		copy.start_time = MIN(MAX(copy.start_time, window.from), copy.end_time);
		copy.end_time = MAX(MIN(copy.end_time, window.to), copy.start_time);
	}
	copy.import_arguments = NULL;
	vec_push(&target_of(extract)->runs, copy);
	extract->run = last_id(&target_of(extract)->runs);
	copy_facts(extract, run);
	copy_losses(extract, run);
}

uint32_t extract_event(struct extract *extract, uint32_t event)
{
	if (!extract->events[event]) {
		struct event copy = extract->selection->catalog->events.items[event];
		copy.name = catalog_text(target_of(extract), copy.name);
		copy.view = NULL;
		vec_push(&target_of(extract)->events, copy);
		extract->events[event] = last_id(&target_of(extract)->events);
	}
	return extract->events[event];
}

static uint32_t extract_process(struct extract *extract, uint32_t process)
{
	if (!extract->processes[process]) {
		struct process copy = extract->selection->catalog->processes.items[process];
		copy.run = extract->run;
		copy.name = catalog_text(target_of(extract), copy.name);
		vec_push(&target_of(extract)->processes, copy);
		extract->processes[process] = last_id(&target_of(extract)->processes);
	}
	return extract->processes[process];
}

uint32_t extract_thread(struct extract *extract, uint32_t thread)
{
	if (!extract->threads[thread]) {
		struct catalog *target = target_of(extract);
		struct thread copy = extract->selection->catalog->threads.items[thread];
		uint32_t *life = &extract->lives[copy.life];
		extract->threads[thread] = (uint32_t)target->threads.count;
		copy.life = *life = *life ? *life : extract->threads[thread];
		copy.process = extract_process(extract, copy.process);
		copy.name = catalog_text(target, copy.name);
		vec_push(&target->threads, copy);
	}
	return extract->threads[thread];
}

static uint32_t extract_dso(struct extract *extract, uint32_t dso)
{
	if (!extract->dsos[dso]) {
		struct dso copy = extract->selection->catalog->dsos.items[dso];
		copy.run = extract->run;
		copy.path = copy_text(extract, copy.path);
		copy.name = copy_text(extract, copy.name);
		copy.anchor_symbol = copy_text(extract, copy.anchor_symbol);
		/* These speak of the machine that imported it. */
		copy.source = copy.detail = NULL;
		vec_push(&target_of(extract)->dsos, copy);
		extract->dsos[dso] = last_id(&target_of(extract)->dsos);
	}
	return extract->dsos[dso];
}

static struct frame extract_frame(struct extract *extract, uint32_t id)
{
	const struct catalog *source = extract->selection->catalog;
	struct frame frame = source->frames.items[id];
	uint32_t *function = &extract->functions[frame.function];
	if (!*function) {
		struct function copy = source->functions.items[frame.function];
		copy.dso = extract_dso(extract, copy.dso);
		copy.name = copy_text(extract, copy.name);
		*function = catalog_function(target_of(extract), copy);
	}
	frame.function = *function;
	frame.file = copy_text(extract, frame.file);
	return frame;
}

/* `frames` are the source's, innermost first. */
static uint32_t location_with(struct extract *extract, uint32_t location, const uint32_t *frames,
			      size_t count)
{
	uint32_t key = 0;
	for (size_t i = 0; i < count; i++)
		key = idmap_number(&extract->locations, pack_ids(frames[i], 0), key);
	uint32_t known = idmap_get(&extract->locations, pack_ids(0, location), key);
	if (known)
		return known;
	struct catalog *target = target_of(extract);
	struct location copy = extract->selection->catalog->locations.items[location];
	copy.dso = extract_dso(extract, copy.dso);
	/* The view has mended the chains, and the counts follow from the samples. */
	copy.chain = copy.first_frame = copy.frame_count = 0;
	copy.samples = copy.appearances = 0;
	extract->frames.count = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&extract->frames, extract_frame(extract, frames[i]));
	vec_last(&extract->frames)->inlined = false;
	vec_push(&target->locations, copy);
	catalog_set_frames(target, last_id(&target->locations), extract->frames.items, count);
	return *idmap_at(&extract->locations, pack_ids(0, location), key) =
		       last_id(&target->locations);
}

uint32_t extract_location(struct extract *extract, uint32_t location)
{
	if (!location)
		return 0;
	const struct location *place = &extract->selection->catalog->locations.items[location];
	SCOPED(vec_free) struct frame_ids frames = { 0 };
	for (uint32_t i = 0; i < place->frame_count; i++)
		vec_push(&frames, place->first_frame + i);
	return location_with(extract, location, frames.items, frames.count);
}

/* The node above the inlined frames that `node` is among, and their holder. Adds their frames. */
static uint32_t climb_location(const struct stack_view *view, uint32_t node, struct frame_ids *list)
{
	for (const struct stack_node *at = &view->nodes.items[node];;) {
		const struct stack_node *outer = &view->nodes.items[at->parent];
		if (list)
			vec_push(list, at->frame);
		if (!at->parent || outer->location != at->location || outer->frame <= at->frame)
			return at->parent;
		at = outer;
	}
}

struct error *extract_stack(struct extract *extract, uint32_t node, uint32_t *out)
{
	const struct stack_view *view = &extract->selection->view;
	for (uint32_t at = node; at && !extract->stacks[at]; at = climb_location(view, at, NULL))
		vec_push(&extract->pending, at);
	while (extract->pending.count) {
		uint32_t at = extract->pending.items[--extract->pending.count];
		SCOPED(vec_free) struct frame_ids frames = { 0 };
		uint32_t parent = extract->stacks[climb_location(view, at, &frames)];
		TRY(merge_stack(extract->target, parent,
				location_with(extract, view->nodes.items[at].location, frames.items,
					      frames.count),
				&extract->stacks[at]));
	}
	*out = extract->stacks[node];
	return NULL;
}
