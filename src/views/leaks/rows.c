#include "views/leaks/replay.h"
#include "views/leaks/trend.h"

#define DISTINGUISHING_DEPTH 64

const char *leak_interrupt_label(enum interrupt_kind kind)
{
	return kind == INTERRUPT_SOFT ? "[softirq]" : "[irq]";
}

/* Some thread of the process that owns an allocation; 0 if it was never seen. */
static uint32_t thread_of_owner(struct replay *replay, int32_t pid)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	if (!replay->owner_threads.count) {
		each_row(thread, &catalog->threads) {
			const struct process *process = &catalog->processes.items[thread->process];
			/* Without pids, an owner is known by its main thread. */
			if (process->run == replay->run)
				*idmap_at(&replay->owner_threads,
					  (uint32_t)(process->pid == NO_ID ? thread->tid
									   : process->pid),
					  0) = row_id(&catalog->threads, thread);
		}
	}
	return idmap_get(&replay->owner_threads, (uint32_t)pid, 0);
}

static const char *owner_name(struct replay *replay, int32_t pid)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	uint32_t thread = thread_of_owner(replay, pid);
	const struct process *process = catalog_process_of(catalog, thread);
	return process->pid == NO_ID ? catalog->threads.items[thread].name : process->name;
}

static struct group shared_group(struct replay *replay, const struct allocation *allocation,
				 const struct leak_origin *origin)
{
	const struct leaks *leaks = replay->leaks;
	const struct grouping *grouping = leaks->shared_grouping;
	const struct selection *selection = &leaks->selection;
	struct group of_frame = group_of_frame(grouping, selection,
					       node_frame(&selection->view, allocation->caller));
	if (!allocation->caller && grouping->parts & GROUP_DSO)
		of_frame.dso = UNKNOWN_NAME;
	struct group of_task = group_of_task(grouping, selection,
					     (struct sample_origin){ .thread = allocation->thread,
								     .traits = origin->traits,
								     .cpu = origin->cpu });
	for (size_t i = 0; i < grouping->key_count; i++) {
		const struct key_kind *kind = grouping->keys[i].kind;
		if (kind->source == KEY_OF_TASK && allocation->interrupt) {
			of_task.values[i].text = leak_interrupt_label(allocation->interrupt);
			of_task.pid = of_task.tid = NO_ID;
		} else if (kind->parts == GROUP_PID &&
			   leaks->plan.sources.items[allocation->event].owner) {
			of_task.values[i].text = owner_name(replay, allocation->owner);
			of_task.pid = allocation->owner;
		}
	}
	return group_join(grouping, &of_frame, &of_task);
}

static uint64_t group_key(struct replay *replay, const struct allocation *allocation,
			  const struct leak_origin *origin, const struct leak_site *site)
{
	const struct selection *selection = &replay->leaks->selection;
	switch (replay->leaks->grouping) {
	case LEAKS_BY_STACK:
		return pack_ids(site->identity, origin->call_site_text);
	case LEAKS_BY_FUNCTION:
		return site->caller ? node_function_key(&selection->view, site->caller) : 0;
	case LEAKS_BY_PROCESS:
		if (allocation->interrupt)
			return pack_ids(2, allocation->interrupt);
		/* The field that names an owner does so even where the text has no pids. */
		return replay->leaks->plan.sources.items[allocation->event].owner
			       ? pack_ids(1, (uint32_t)allocation->owner)
			       : selection->catalog->threads.items[allocation->thread].process;
	case LEAKS_BY_GROUP:
		return 0;
	default:
		return origin->value;
	}
}

static const char *text_or_null(const struct leaks *leaks, uint32_t id)
{
	return id ? strpool_text(&leaks->texts, id) : NULL;
}

void leak_rows_assign(struct replay *replay, struct allocation *allocation,
		      const struct leak_origin *origin)
{
	const struct leaks *leaks = replay->leaks;
	struct leak_site site = leak_site_of(replay->stacks, origin->node, origin->call_site,
					     origin->interrupt_hint);
	allocation->node = site.node;
	allocation->caller = site.caller;
	/* The task that an interrupt landed on has nothing to do with it. */
	if (!leaks->plan.sources.items[allocation->event].owner && !leaks->plan.preset->is_heap)
		allocation->interrupt = site.interrupt;
	if (allocation->interrupt)
		allocation->owner = NO_ID;
	bool is_kept = site.is_kept &&
		       (allocation->interrupt
				? origin->is_kept_but_for_thread && !leaks->selection.names_tasks
				: origin->is_kept);
	replay->rejected += !is_kept;
	if (!is_kept || allocation->time > replay->window_end)
		return;
	bool is_imported = leaks->plan.sources.items[allocation->event].role == ROLE_IMPORT;
	replay->leaks->moved += site.is_moved;
	struct group group = { 0 };
	uint32_t number = 0;
	if (leaks->shared_grouping) {
		group = shared_group(replay, allocation, origin);
		number = group_number(&replay->group_numbers, leaks->shared_grouping, &group);
	}
	uint32_t *account =
		idmap_at(&replay->group_index, group_key(replay, allocation, origin, &site),
			 number << 1 | is_imported);
	if (!*account) {
		struct leak_row row = { .run = replay->run,
					.is_imported = is_imported,
					.group = group,
					.value = text_or_null(leaks, origin->value) };
		if (leaks->grouping == LEAKS_BY_STACK || leaks->grouping == LEAKS_BY_FUNCTION) {
			row.node = site.node;
			row.caller = site.caller;
		}
		if (leaks->grouping == LEAKS_BY_PROCESS) {
			row.interrupt = allocation->interrupt;
			row.process = row.interrupt ? NULL : owner_name(replay, allocation->owner);
		}
		if (leaks->grouping == LEAKS_BY_STACK)
			row.call_site = text_or_null(leaks, origin->call_site_text);
		vec_push(&replay->groups, (struct leak_group){ .row = row });
		*account = last_id(&replay->groups);
	}
	allocation->account = *account;
}

void leak_rows_checkpoint(struct replay *replay)
{
	for (size_t id = 1; id < replay->pairing.accounts.count; id++) {
		struct leak_group *group = &replay->groups.items[id];
		double bytes = replay->pairing.accounts.items[id].classes.outstanding.bytes;
		group->rises += bytes > group->checked_bytes;
		group->checked_bytes = bytes;
	}
}

static int compare_ages(const void *a, const void *b)
{
	const struct leak_object *one = a, *other = b;
	return COMPARE(other->age, one->age);
}

static void find_owner(struct leak_row *row, const struct catalog *catalog,
		       const struct leak_object *objects, size_t count)
{
	const struct thread *thread = &catalog->threads.items[objects->is->thread];
	const struct process *process = &catalog->processes.items[thread->process];
	row->pid = objects->is->owner;
	row->process = NULL;
	row->interrupt = objects->is->interrupt;
	/* Without pids, only the main thread has its process's name. */
	if (!row->interrupt &&
	    (process->pid == row->pid || (process->pid == NO_ID && thread->tid == row->pid)))
		row->process = process->name ? process->name : thread->name;
	for (size_t i = 1; i < count; i++)
		row->has_many_processes |=
			objects[i].is->owner != row->pid ||
			objects[i].is->interrupt != row->interrupt ||
			(row->pid == NO_ID && !row->interrupt &&
			 catalog_process_of(catalog, objects[i].is->thread) != process);
	if (row->has_many_processes)
		row->interrupt = INTERRUPT_NONE;
}

/* Memory does not pile up from one process to the next, so what was left at exits shows growth
 * only if it is all that of one process, with which the recording ended. */
static struct trend trend_of(const struct replay *replay, const struct leak_object *objects,
			     size_t count, bool *may_hide_growth)
{
	const struct leak_account *account = &replay->pairing.accounts.items[objects->is->account];
	const struct leak_group *group = &replay->groups.items[objects->is->account];
	bool is_last_exit = objects->is->exit_time >= replay->end_time - replay->end_time / 10;
	for (size_t i = 0; i < count; i++)
		is_last_exit &= objects[i].is->owner_has_exited &&
				objects[i].is->exit_time == objects->is->exit_time;
	SCOPED(free_at) int64_t *times = xcalloc(count, sizeof(*times));
	struct trend_evidence evidence = { .times = times,
					   .window_start = replay->window_start,
					   .window_end = replay->window_end,
					   .end_time = replay->end_time,
					   .freed = account->classes.freed.count,
					   .superseded = account->classes.superseded.count,
					   .lives = &account->lives };
	SCOPED(idmap_free) struct idmap left_by_exit = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (objects[i].is->owner_has_exited && !is_last_exit) {
			uint32_t *left =
				idmap_at(&left_by_exit, (uint64_t)objects[i].is->exit_time, 0);
			*may_hide_growth |= ++*left >= FEWEST_FOR_GROWTH;
			continue;
		}
		times[evidence.count++] = objects[i].is->time;
		evidence.bytes += (double)objects[i].is->size;
	}
	evidence.always_rose = group->rises >= CHECKPOINTS - 1 && evidence.count == count;
	struct trend left = { .kind = TREND_LEFT_AT_EXIT };
	if (!evidence.count)
		return left;
	struct trend trend = leak_trend_judge(&evidence);
	bool stands = trend.kind == TREND_GROWING || trend.kind == TREND_FREES_MISSED;
	return stands || (!is_last_exit && 2 * evidence.count > count) ? trend : left;
}

/* `objects` are all that is outstanding of one row, oldest first. */
static void add_row(struct replay *replay, const struct leak_object *objects, size_t count)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	struct leak_row row = replay->groups.items[objects->is->account].row;
	row.classes = replay->pairing.accounts.items[objects->is->account].classes;
	row.oldest_age = objects->age;
	row.first_object = (size_t)(objects - replay->leaks->objects.items);
	row.object_count = count;
	find_owner(&row, catalog, objects, count);
	if (catalog->runs.items[replay->run].start_time != NO_TIME) {
		struct trend trend = trend_of(replay, objects, count, &row.may_hide_growth);
		row.trend = trend.kind;
		row.bytes_per_second = trend.bytes_per_second;
		row.count_per_second = trend.count_per_second;
		row.is_sure = trend.is_clear && !replay->frees_may_be_missing &&
			      row.classes.superseded.count == 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (objects[i].is->owner_has_exited)
			amount_add(&replay->leaks->left_at_exit,
				   (struct amount){ .count = 1,
						    .bytes = (double)objects[i].is->size });
	}
	if (row.is_imported)
		amount_add(&replay->leaks->imported, row.classes.outstanding);
	vec_push(&replay->leaks->rows, row);
}

static void add_settled_row(struct replay *replay, size_t account)
{
	struct leak_row row = replay->groups.items[account].row;
	row.classes = replay->pairing.accounts.items[account].classes;
	if (row.classes.allocated.count > 0)
		vec_push(&replay->leaks->settled_rows, row);
}

void leak_rows_collect(struct replay *replay)
{
	struct leaks *leaks = replay->leaks;
	for (size_t id = 1; id < replay->pairing.accounts.count; id++)
		leak_classes_add(&leaks->classes, &replay->pairing.accounts.items[id].classes);
	amount_add(&leaks->unmatched_frees, replay->pairing.unmatched_frees);

	/* There may be millions, so they go straight to their account's place, unsorted. */
	const struct pairing *pairing = &replay->pairing;
	SCOPED(free_at) size_t *places = xcalloc(pairing->accounts.count + 1, sizeof(*places));
	const struct allocation *live;
	size_t first = places[0] = leaks->objects.count;
	for (size_t position = 0; (live = pairing_next_outstanding(pairing, &position));)
		places[live->account + 1]++;
	for (size_t id = 0; id < pairing->accounts.count; id++)
		places[id + 1] += places[id];
	vec_reserve(&leaks->objects, places[pairing->accounts.count]);
	leaks->objects.count = places[pairing->accounts.count];
	struct leak_object *objects = leaks->objects.items;
	for (size_t position = 0; (live = pairing_next_outstanding(pairing, &position));)
		objects[places[live->account]++] = (struct leak_object){
			.is = live, .run = replay->run, .age = replay->end_time - live->time
		};
	for (size_t id = 0; id < pairing->accounts.count; first = places[id++]) {
		if (first == places[id]) {
			if (id)
				add_settled_row(replay, id);
			continue;
		}
		sort_items(objects + first, places[id] - first, sizeof(*objects), compare_ages);
		add_row(replay, objects + first, places[id] - first);
	}
	vec_push(&leaks->pairings, replay->pairing);
	replay->pairing = (struct pairing){ 0 };
}

static int compare_rows(const void *a, const void *b)
{
	const struct leak_row *one = a, *other = b;
	struct amount mine = one->classes.outstanding, theirs = other->classes.outstanding;
	if (mine.bytes != theirs.bytes)
		return COMPARE(theirs.bytes, mine.bytes);
	if (mine.count != theirs.count)
		return COMPARE(theirs.count, mine.count);
	if (one->oldest_age != other->oldest_age)
		return COMPARE(other->oldest_age, one->oldest_age);
	int order = COMPARE(pack_ids(one->run, one->node), pack_ids(other->run, other->node));
	return order ? order : group_compare(&one->group, &other->group);
}

static int compare_objects(const void *a, const void *b)
{
	const struct leak_object *one = a, *other = b;
	if (one->is->size != other->is->size)
		return COMPARE(other->is->size, one->is->size);
	if (one->age != other->age)
		return COMPARE(other->age, one->age);
	return COMPARE(one->is->key.fields[0], other->is->key.fields[0]);
}

/* Counts the rows along each path outwards from the callers. A frame tells rows apart where
 * fewer of them go on through it than came to it. */
static void find_distinguishing_frames(struct leaks *leaks)
{
	const struct stack_view *view = &leaks->selection.view;
	SCOPED(idmap_free) struct idmap paths = { 0 };
	SCOPED(vec_free) VEC(uint32_t) counts = { 0 };
	vec_extend_to(&counts, 1);
	for (int pass = 0; pass < 2; pass++) {
		vec_each(row, &leaks->rows) {
			uint32_t path = 0, node = row->caller;
			for (int depth = 0; node && depth < DISTINGUISHING_DEPTH; depth++) {
				uint32_t *next =
					idmap_at(&paths, leak_frame_identity(view, node), path);
				if (!*next) {
					*next = (uint32_t)counts.count;
					vec_push(&counts, 0);
				}
				counts.items[*next] += !pass;
				if (pass && counts.items[*next] < counts.items[path])
					row->distinguishing_frames |= UINT64_C(1) << depth;
				path = *next;
				node = view->nodes.items[node].parent;
			}
		}
	}
}

void leak_rows_rank(struct leaks *leaks)
{
	vec_sort(&leaks->rows, compare_rows);
	if (leaks->grouping == LEAKS_BY_STACK)
		find_distinguishing_frames(leaks);
}

void leaks_rank_objects(struct leaks *leaks)
{
	vec_each(object, &leaks->objects)
		vec_push(&leaks->ranked_objects, *object);
	vec_sort(&leaks->ranked_objects, compare_objects);
}
