#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/macros.h"

struct pool {
	void (*work)(void *context, unsigned worker, size_t index);
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_worker;
};

static void *run_worker(void *argument)
{
	struct pool *pool = argument;
	unsigned worker = pool->next_worker++;
	for (size_t index; (index = pool->next_index++) < pool->count;)
		pool->work(pool->context, worker, index);
	return NULL;
}

void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, unsigned worker, size_t index), void *context)
{
	struct pool pool = { .work = work, .context = context, .count = count };
	pthread_t threads[MAX_JOBS];
	size_t wanted = MIN(MIN(jobs, MAX_JOBS), count), started = 0;
	/* This thread works too, so failing to start others only costs time. */
	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, run_worker, &pool))
		started++;
	run_worker(&pool);
	while (started)
		pthread_join(threads[--started], NULL);
}

struct pair {
	struct parallel_task tasks[2];
	struct error *errors[2];
};

static void run_one(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct pair *pair = context;
	pair->errors[index] = pair->tasks[index].run(pair->tasks[index].context);
}

struct error *parallel_run_both(unsigned jobs, struct parallel_task first,
				struct parallel_task second)
{
	struct pair pair = { .tasks = { first, second } };
	parallel_for(jobs, 2, run_one, &pair);
	return parallel_first_error(pair.errors, 2);
}

static void *run_job(void *argument)
{
	const struct background_job *job = argument;
	job->run(job->context);
	return NULL;
}

void background_start(struct background_job *job, unsigned jobs, void (*run)(void *context),
		      void *context)
{
	*job = (struct background_job){ .run = run, .context = context };
	job->has_thread = jobs > 1 && !pthread_create(&job->thread, NULL, run_job, job);
}

void background_finish(struct background_job *job)
{
	if (job->has_thread)
		pthread_join(job->thread, NULL);
	else if (job->run)
		run_job(job);
	*job = (struct background_job){ 0 };
}

struct error *parallel_first_error(struct error **errors, size_t count)
{
	struct error *first = NULL;
	for (size_t i = 0; i < count; i++) {
		if (first)
			error_free(errors[i]);
		else
			first = errors[i];
	}
	return first;
}

unsigned parallel_usable_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof(cores), &cores)
		       ? 1
		       : MIN((unsigned)CPU_COUNT(&cores), MAX_JOBS);
}
