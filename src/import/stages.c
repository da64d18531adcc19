#include "import/stages.h"

#include "base/parallel.h"
#include "base/pipeline.h"
#include "import/decode.h"
#include "import/intern.h"
#include "import/tasks.h"
#include "import/trackers/trackers.h"
#include "import/user_stack.h"

/* A batch is full at this size, whatever the number of threads. */
#define BATCH_BYTES ((size_t)240 << 10)
/* How many full batches the caller may be ahead of the last stage: enough to ride out a thread's
 * wait for a core, and more for each that may be unwinding. */
#define SLACK_BATCHES 12
#define BATCHES_PER_JOB 2
#define QUEUE_LENGTH 256

struct queued_batch {
	struct batch batch;
	size_t bytes; /* when it was submitted */
};

struct stages {
	struct stages_setup setup;
	struct pipeline *pipeline;
	struct queued_batch queue[QUEUE_LENGTH];

	/* The caller's. */
	struct decoder *decoder;
	struct tasks *tasks;
	struct batch filling;
	VEC(struct batch) spare;
	size_t submitted, cleared, queued_bytes;

	struct shared_sites *sites;
	struct user_stack_worker *workers[MAX_JOBS]; /* each is made when first needed */

	/* Those that take the batches in order. */
	struct interner *interner;
	struct events *events;
	struct samples *samples;
	struct trackers *trackers;
};

static void unwind_batch(void *context, unsigned worker, size_t number)
{
	struct stages *stages = context;
	struct batch *batch = &stages->queue[number % QUEUE_LENGTH].batch;
	if (!batch->has_user_stacks)
		return;
	if (!stages->workers[worker])
		stages->workers[worker] = user_stack_worker_new(stages->sites);
	user_stack_unwind_batch(stages->workers[worker], batch);
}

static struct error *finish_batch(void *context, size_t number)
{
	struct stages *stages = context;
	struct batch *batch = &stages->queue[number % QUEUE_LENGTH].batch;
	TRY(interner_take(stages->interner, batch));
	vec_each(entry, &batch->entries) {
		TRY(samples_accept(stages->samples, entry));
		TRY(trackers_accept(stages->trackers, entry));
	}
	return NULL;
}

struct stages *stages_new(struct stages_setup setup)
{
	struct stages *stages = xcalloc(1, sizeof(*stages));
	stages->setup = setup;
	stages->decoder = decoder_new(setup.arch);
	stages->sites = shared_sites_new();
	stages->interner =
		interner_new(setup.catalog, setup.symbolizer, stages->sites, setup.writer);
	stages->events = events_new(setup.catalog);
	stages->samples = samples_new(setup.catalog, stages->events, setup.writer, setup.fields);
	stages->pipeline =
		pipeline_new(setup.jobs, (struct pipeline_steps){ .prepare = unwind_batch,
								  .finish = finish_batch,
								  .context = stages });
	return stages;
}

void stages_free(struct stages *stages)
{
	if (!stages)
		return;
	pipeline_free(stages->pipeline);
	for (size_t i = stages->cleared; i < stages->submitted; i++)
		batch_free(&stages->queue[i % QUEUE_LENGTH].batch);
	batch_free(&stages->filling);
	vec_each(batch, &stages->spare)
		batch_free(batch);
	vec_free(&stages->spare);
	for (size_t i = 0; i < MAX_JOBS; i++)
		user_stack_worker_free(stages->workers[i]);
	trackers_free(stages->trackers);
	samples_free(stages->samples);
	events_free(stages->events);
	interner_free(stages->interner);
	shared_sites_free(stages->sites);
	tasks_free(stages->tasks);
	decoder_free(stages->decoder);
	free(stages);
}

/* A batch that held one huge record would otherwise keep its memory. */
static void recycle(struct stages *stages, struct queued_batch *queued)
{
	stages->queued_bytes -= queued->bytes;
	if (queued->bytes > 2 * BATCH_BYTES) {
		batch_free(&queued->batch);
		return;
	}
	batch_clear(&queued->batch);
	vec_push(&stages->spare, queued->batch);
}

/* Waits until at most so many bytes are under way, and takes back the batches that are done. */
static struct error *shorten_queue(struct stages *stages, size_t bytes)
{
	while (stages->queued_bytes > bytes ||
	       stages->submitted - stages->cleared == QUEUE_LENGTH) {
		while (!pipeline_has_reached(stages->pipeline, stages->cleared + 1) &&
		       block_queue_help(stages->setup.writer->queue))
			continue;
		TRY(pipeline_wait(stages->pipeline, stages->cleared + 1));
		recycle(stages, &stages->queue[stages->cleared++ % QUEUE_LENGTH]);
	}
	return NULL;
}

static struct error *submit(struct stages *stages, size_t byte_limit)
{
	struct batch *batch = &stages->filling;
	/* The queue is full here only if a stage has failed, which the wait will say again. */
	if (batch->entries.count && stages->submitted - stages->cleared < QUEUE_LENGTH) {
		tasks_follow(stages->tasks, batch);
		stages->queue[stages->submitted++ % QUEUE_LENGTH] =
			(struct queued_batch){ .batch = *batch, .bytes = batch->bytes };
		stages->queued_bytes += batch->bytes;
		*batch = (struct batch){ 0 };
		pipeline_submit(stages->pipeline);
	}
	TRY(shorten_queue(stages, byte_limit));
	if (!batch->entries.items && stages->spare.count)
		*batch = stages->spare.items[--stages->spare.count];
	return NULL;
}

struct error *stages_accept(struct stages *stages, const struct record *record)
{
	TRY(decoder_add(stages->decoder, record, &stages->filling));
	if (stages->filling.bytes < BATCH_BYTES)
		return NULL;
	size_t jobs = MIN(stages->setup.jobs, MAX_JOBS);
	return submit(stages,
		      jobs > 1 ? (SLACK_BATCHES + jobs * BATCHES_PER_JOB) * BATCH_BYTES : 0);
}

void stages_begin_capture(struct stages *stages)
{
	decoder_begin_capture(stages->decoder);
	events_begin_capture(stages->events);
	samples_begin_capture(stages->samples);
}

struct error *stages_end_capture(struct stages *stages, struct error *read_error)
{
	struct error *errors[] = { submit(stages, 0), read_error };
	TRY(parallel_first_error(errors, COUNT_OF(errors)));
	interner_end_capture(stages->interner);
	return NULL;
}

void stages_begin_run(struct stages *stages)
{
	decoder_begin_run(stages->decoder);
	stages->tasks = tasks_new(stages->setup.catalog);
	interner_begin_run(stages->interner);
	samples_begin_run(stages->samples);
	stages->trackers = trackers_new((struct tracker_output){ .catalog = stages->setup.catalog,
								 .events = stages->events,
								 .interner = stages->interner,
								 .samples = stages->samples,
								 .writer = stages->setup.writer });
}

struct error *stages_end_run(struct stages *stages)
{
	tasks_save(stages->tasks, stages->setup.catalog);
	TRY(trackers_end_run(stages->trackers));
	interner_end_run(stages->interner);
	trackers_free(stages->trackers);
	tasks_free(stages->tasks);
	stages->trackers = NULL;
	stages->tasks = NULL;
	return NULL;
}
