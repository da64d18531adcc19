#include "base/pipeline.h"

#include <pthread.h>
#include <stdint.h>

#include "base/parallel.h"

#define NO_ITEM SIZE_MAX

struct worker {
	struct pipeline *pipeline;
	pthread_t thread;
	size_t preparing; /* or NO_ITEM */
};

struct pipeline {
	struct pipeline_steps steps;
	unsigned jobs;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t has_work, has_finished;
	struct worker workers[MAX_JOBS]; /* the first is the thread that submits */
	unsigned worker_count, idle_count;
	size_t submitted, begun, finished;
	size_t awaited; /* the end that pipeline_wait() was last given */
	bool is_finishing, is_stopping;
	struct error *error;
};

static bool can_finish(const struct pipeline *pipeline)
{
	if (pipeline->is_finishing || pipeline->finished == pipeline->begun)
		return false;
	for (unsigned i = 0; i < pipeline->worker_count; i++) {
		if (pipeline->workers[i].preparing == pipeline->finished)
			return false;
	}
	return true;
}

static void finish_next(struct pipeline *pipeline)
{
	size_t item = pipeline->finished;
	pipeline->is_finishing = true;
	pthread_mutex_unlock(&pipeline->lock);
	struct error *error = pipeline->steps.finish(pipeline->steps.context, item);
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_finishing = false;
	pipeline->error = error;
	pipeline->finished += !error;
	if (error || pipeline->finished == pipeline->awaited)
		pthread_cond_signal(&pipeline->has_finished);
}

static void prepare_next(struct pipeline *pipeline, struct worker *worker)
{
	size_t item = worker->preparing = pipeline->begun++;
	pthread_mutex_unlock(&pipeline->lock);
	pipeline->steps.prepare(pipeline->steps.context, (unsigned)(worker - pipeline->workers),
				item);
	pthread_mutex_lock(&pipeline->lock);
	worker->preparing = NO_ITEM;
}

/* False if there is none to take. The lock is held before and after. Finishing comes first, since
 * it is the step that more threads cannot speed up. */
static bool take_step(struct pipeline *pipeline, struct worker *worker)
{
	if (can_finish(pipeline))
		finish_next(pipeline);
	else if (pipeline->begun < pipeline->submitted)
		prepare_next(pipeline, worker);
	else
		return false;
	return true;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct pipeline *pipeline = worker->pipeline;
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->is_stopping && !pipeline->error) {
		if (take_step(pipeline, worker))
			continue;
		pipeline->idle_count++;
		pthread_cond_wait(&pipeline->has_work, &pipeline->lock);
		pipeline->idle_count--;
	}
	pthread_mutex_unlock(&pipeline->lock);
	return NULL;
}

/* Threads start only as they are needed. One that cannot be had only costs time. */
static void call_worker(struct pipeline *pipeline)
{
	if (pipeline->idle_count) {
		pthread_cond_signal(&pipeline->has_work);
	} else if (pipeline->worker_count < pipeline->jobs) {
		struct worker *worker = &pipeline->workers[pipeline->worker_count];
		*worker = (struct worker){ .pipeline = pipeline, .preparing = NO_ITEM };
		pipeline->worker_count += !pthread_create(&worker->thread, NULL, work, worker);
	}
}

struct pipeline *pipeline_new(unsigned jobs, struct pipeline_steps steps)
{
	struct pipeline *pipeline = xmalloc(sizeof(*pipeline));
	*pipeline = (struct pipeline){ .steps = steps,
				       .jobs = MIN(jobs, MAX_JOBS),
				       .workers[0].preparing = NO_ITEM,
				       .worker_count = 1 };
	pthread_mutex_init(&pipeline->lock, NULL);
	pthread_cond_init(&pipeline->has_work, NULL);
	pthread_cond_init(&pipeline->has_finished, NULL);
	return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_stopping = true;
	pthread_cond_broadcast(&pipeline->has_work);
	pthread_mutex_unlock(&pipeline->lock);
	for (unsigned i = 1; i < pipeline->worker_count; i++)
		pthread_join(pipeline->workers[i].thread, NULL);
	error_free(pipeline->error);
	pthread_mutex_destroy(&pipeline->lock);
	pthread_cond_destroy(&pipeline->has_work);
	pthread_cond_destroy(&pipeline->has_finished);
	free(pipeline);
}

void pipeline_submit(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->submitted++;
	if (!pipeline->steps.prepare)
		pipeline->begun++;
	call_worker(pipeline);
	pthread_mutex_unlock(&pipeline->lock);
}

bool pipeline_has_reached(struct pipeline *pipeline, size_t end)
{
	pthread_mutex_lock(&pipeline->lock);
	bool has_reached = pipeline->error || pipeline->finished >= end;
	pthread_mutex_unlock(&pipeline->lock);
	return has_reached;
}

bool pipeline_help(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	bool is_ready = !pipeline->error && can_finish(pipeline);
	if (is_ready) {
		finish_next(pipeline);
		/* Whoever waits must take the next itself, since this thread may not be back. */
		pthread_cond_signal(&pipeline->has_finished);
	}
	pthread_mutex_unlock(&pipeline->lock);
	return is_ready;
}

struct error *pipeline_wait(struct pipeline *pipeline, size_t end)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->awaited = end;
	while (!pipeline->error && pipeline->finished < end) {
		if (!take_step(pipeline, &pipeline->workers[0]))
			pthread_cond_wait(&pipeline->has_finished, &pipeline->lock);
	}
	/* This thread may have left an item ready to finish, with every other one asleep. */
	if (!pipeline->error && can_finish(pipeline))
		call_worker(pipeline);
	struct error *error = NULL;
	if (pipeline->finished < end) {
		error = error_of_kind(pipeline->error->kind, "%s", pipeline->error->message);
		error->cause = pipeline->error->cause;
	}
	pthread_mutex_unlock(&pipeline->lock);
	return error;
}
