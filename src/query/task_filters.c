#include "query/task_filters.h"

#include <stdio.h>

#include "query/filter_names.h"

static const char *number_name(int32_t number, char space[static NAME_SPACE])
{
	snprintf(space, NAME_SPACE, "%d", number);
	return number == NO_ID ? NULL : space;
}

static const char *pid_of(const struct catalog *catalog, uint32_t thread,
			  char space[static NAME_SPACE])
{
	return number_name(catalog_process_of(catalog, thread)->pid, space);
}

static const char *tid_of(const struct catalog *catalog, uint32_t thread,
			  char space[static NAME_SPACE])
{
	return number_name(catalog->threads.items[thread].tid, space);
}

static const char *comm_of(const struct catalog *catalog, uint32_t thread,
			   char space[static NAME_SPACE])
{
	*space = '\0';
	return catalog->threads.items[thread].name;
}

/* Without pids, a thread's name is all that is known of its process. */
static const char *process_name_of(const struct catalog *catalog, uint32_t thread,
				   char space[static NAME_SPACE])
{
	const struct process *process = catalog_process_of(catalog, thread);
	return process->name || process->pid != NO_ID ? process->name
						      : comm_of(catalog, thread, space);
}

static const struct chooser comms = { .what = "thread name",
				      .name_of = comm_of,
				      .is_meant = filter_name_matches };
static const struct chooser processes = { .what = "process name",
					  .name_of = process_name_of,
					  .is_meant = filter_name_matches };

static struct error *keep_threads(struct selection *selection, struct name_list values,
				  struct chooser chooser)
{
	chooser.count = selection->catalog->threads.count;
	chooser.unmatched = selection_unmatched(selection);
	selection->names_tasks = true;
	return filter_keep_named(selection->catalog, &chooser, values,
				 selection->kept_threads.items);
}

/* What is not there need not be dropped, so a name that nothing has is no error. */
static struct error *drop_threads(struct selection *selection, struct name_list values,
				  struct chooser chooser)
{
	SCOPED(strpool_free) struct strpool unmatched = { 0 };
	chooser.count = selection->catalog->threads.count;
	chooser.unmatched = &unmatched;
	SCOPED(free_at) bool *named = xmalloc(chooser.count);
	memset(named, true, chooser.count);
	TRY(filter_keep_named(selection->catalog, &chooser, values, named));
	for (size_t thread = 0; thread < chooser.count; thread++)
		selection->kept_threads.items[thread] &= !named[thread];
	return NULL;
}

struct error *task_filter_pid(struct selection *selection, struct name_list values)
{
	return keep_threads(selection, values,
			    (struct chooser){ .what = "pid", .name_of = pid_of });
}

struct error *task_filter_tid(struct selection *selection, struct name_list values)
{
	return keep_threads(selection, values,
			    (struct chooser){ .what = "tid", .name_of = tid_of });
}

struct error *task_filter_comm(struct selection *selection, struct name_list values)
{
	const struct catalog *catalog = selection->catalog;
	for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
		const char *process = catalog_process_of(catalog, thread)->name;
		selection->comm_is_process |= process &&
					      process != catalog->threads.items[thread].name &&
					      filter_name_matches(process, values.items[0]);
	}
	return keep_threads(selection, values, comms);
}

struct error *task_filter_process(struct selection *selection, struct name_list values)
{
	return keep_threads(selection, values, processes);
}

struct error *task_filter_not_comm(struct selection *selection, struct name_list values)
{
	return drop_threads(selection, values, comms);
}

struct error *task_filter_not_process(struct selection *selection, struct name_list values)
{
	return drop_threads(selection, values, processes);
}
