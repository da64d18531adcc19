#include "base/parallel.h"
#include "views/leaks/replay.h"
#include "views/leaks/trend.h"

#define DISTINGUISHING_DEPTH 64
#define OBJECTS_AHEAD 32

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

/* What tells rows apart, beside the shared grouping: an index, and a number. */
struct row_key {
	uint32_t index, number;
};

static struct row_key key_of_row(struct replay *replay, const struct allocation *allocation,
				 const struct leak_origin *origin, const struct leak_site *site)
{
	const struct selection *selection = &replay->leaks->selection;
	switch (replay->leaks->grouping) {
	case LEAKS_BY_STACK:
		return (struct row_key){ site->identity, origin->call_site_text };
	case LEAKS_BY_FUNCTION:
		return (struct row_key){ site->caller
						 ? node_function_key(&selection->view, site->caller)
						 : 0 };
	case LEAKS_BY_PROCESS:
		if (allocation->interrupt)
			return (struct row_key){ 2, allocation->interrupt };
		/* The field that names an owner does so even where the text has no pids. */
		if (replay->leaks->plan.sources.items[allocation->event].owner)
			return (struct row_key){ 1, (uint32_t)allocation->owner };
		return (struct row_key){
			0, selection->catalog->threads.items[allocation->thread].process
		};
	case LEAKS_BY_GROUP:
		return (struct row_key){ 0 };
	default:
		return (struct row_key){ origin->value };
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
	struct group group;
	uint32_t number = 0;
	if (leaks->shared_grouping) {
		group = shared_group(replay, allocation, origin);
		number = group_number(&replay->group_numbers, leaks->shared_grouping, &group);
	}
	struct row_key key = key_of_row(replay, allocation, origin, &site);
	uint32_t *account = densemap_at(&replay->row_index, key.index,
					pack_ids(key.number, number << 1 | is_imported));
	if (!*account) {
		vec_push(&replay->rows,
			 (struct row_start){ .node = site.node,
					     .caller = site.caller,
					     .value = origin->value,
					     .call_site_text = origin->call_site_text,
					     .owner = allocation->owner,
					     .interrupt = allocation->interrupt,
					     .is_imported = is_imported });
		*account = last_id(&replay->rows);
		if (leaks->shared_grouping)
			vec_push(&replay->groups, group);
	}
	allocation->account = *account;
}

static struct leak_row row_of_account(struct replay *replay, size_t account)
{
	const struct leaks *leaks = replay->leaks;
	const struct row_start *start = &replay->rows.items[account];
	struct leak_row row = { .run = replay->run,
				.is_imported = start->is_imported,
				.value = text_or_null(leaks, start->value),
				.classes =
					replay->ledger->pairing.accounts.items[account].classes };
	if (leaks->shared_grouping)
		row.group = replay->groups.items[account - 1];
	if (leaks->grouping == LEAKS_BY_STACK || leaks->grouping == LEAKS_BY_FUNCTION) {
		row.node = start->node;
		row.caller = start->caller;
	}
	if (leaks->grouping == LEAKS_BY_PROCESS) {
		row.interrupt = start->interrupt;
		row.process = row.interrupt ? NULL : owner_name(replay, start->owner);
	}
	if (leaks->grouping == LEAKS_BY_STACK)
		row.call_site = text_or_null(leaks, start->call_site_text);
	return row;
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
	const struct leak_account *account =
		&replay->ledger->pairing.accounts.items[objects->is->account];
	bool is_last_exit = objects->is->exit_time >= replay->end_time - replay->end_time / 10;
	for (size_t i = 0; i < count; i++)
		is_last_exit &= objects[i].is->owner_has_exited &&
				objects[i].is->exit_time == objects->is->exit_time;
	SCOPED(free_at) int64_t *times = xcalloc(count, sizeof(*times));
	SCOPED(free_at) double *sizes = xcalloc(count, sizeof(*sizes));
	struct trend_evidence evidence = { .times = times,
					   .sizes = sizes,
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
		sizes[evidence.count] = (double)objects[i].is->size;
		times[evidence.count++] = objects[i].is->time;
		evidence.bytes += (double)objects[i].is->size;
	}
	evidence.always_rose =
		replay->ledger->histories.items[objects->is->account].rises >= CHECKPOINTS - 1 &&
		evidence.count == count;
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
	struct leak_row row = row_of_account(replay, objects->is->account);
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
	if (!replay->request->omits_settled_rows &&
	    replay->ledger->pairing.accounts.items[account].classes.allocated.count > 0)
		vec_push(&replay->leaks->settled_rows, row_of_account(replay, account));
}

static void prefetch_allocation(const struct allocation *allocation)
{
	prefetch(&allocation->size);
	prefetch(&allocation->owner_has_exited);
}

struct placed_objects {
	struct leak_object *objects;
	size_t first;
	const size_t *ends; /* by account */
};

static void sort_account(void *context, unsigned worker, size_t account)
{
	(void)worker;
	const struct placed_objects *placed = context;
	size_t first = account ? placed->ends[account - 1] : placed->first;
	sort_items(placed->objects + first, placed->ends[account] - first, sizeof(*placed->objects),
		   compare_ages);
}

/* Adds what is outstanding to the result, by account and then oldest first. Returns where each
 * account's objects end, which the caller owns. */
static size_t *list_objects(struct replay *replay)
{
	struct leaks *leaks = replay->leaks;
	const struct pairing *pairing = &replay->ledger->pairing;
	size_t *places = xcalloc(pairing->accounts.count + 1, sizeof(*places));
	const struct allocation *live;
	size_t first = places[0] = leaks->objects.count;
	for (size_t position = 0; (live = pairing_next_outstanding(pairing, &position));)
		places[live->account + 1]++;
	for (size_t id = 0; id < pairing->accounts.count; id++)
		places[id + 1] += places[id];
	vec_reserve(&leaks->objects, places[pairing->accounts.count]);
	leaks->objects.count = places[pairing->accounts.count];
	struct placed_objects placed = { leaks->objects.items, first, places };
	for (size_t position = 0; (live = pairing_next_outstanding(pairing, &position));)
		placed.objects[places[live->account]++] = (struct leak_object){
			.is = live, .run = replay->run, .age = replay->end_time - live->time
		};
	parallel_for(parallel_usable_cores(), pairing->accounts.count, sort_account, &placed);
	return places;
}

void leak_rows_collect(struct replay *replay)
{
	struct leaks *leaks = replay->leaks;
	for (size_t id = 1; id < replay->ledger->pairing.accounts.count; id++)
		leak_classes_add(&leaks->classes,
				 &replay->ledger->pairing.accounts.items[id].classes);
	amount_add(&leaks->unmatched_frees, replay->ledger->pairing.unmatched_frees);

	const struct pairing *pairing = &replay->ledger->pairing;
	size_t first = leaks->objects.count, fetched = first;
	SCOPED(free_at) size_t *places = list_objects(replay);
	struct leak_object *objects = leaks->objects.items;
	for (size_t id = 0; id < pairing->accounts.count; first = places[id++]) {
		if (first == places[id]) {
			if (id)
				add_settled_row(replay, id);
			continue;
		}
		/* Most rows are short, so the next rows' objects are fetched during this one. */
		for (; fetched < MIN(places[id] + OBJECTS_AHEAD, leaks->objects.count); fetched++)
			prefetch_allocation(objects[fetched].is);
		add_row(replay, objects + first, places[id] - first);
	}
	vec_push(&leaks->pairings, replay->ledger->pairing);
	replay->ledger->pairing = (struct pairing){ 0 };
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

struct path {
	uint32_t inner; /* the path without its last frame */
	uint32_t rows;
};

struct path_end {
	uint32_t path, depth;
};

/* Counts the rows along each path outwards from the callers. A frame tells rows apart where
 * fewer of them go on through it than came to it. */
static void find_distinguishing_frames(struct leaks *leaks)
{
	const struct stack_view *view = &leaks->selection.view;
	SCOPED(densemap_free) struct densemap index = { 0 };
	SCOPED(vec_free) VEC(struct path) paths = { 0 };
	SCOPED(free_at) struct path_end *ends = xcalloc(leaks->rows.count, sizeof(*ends));
	vec_extend_to(&paths, 1);
	for (size_t i = 0; i < leaks->rows.count; i++) {
		struct path_end *end = &ends[i];
		for (uint32_t node = leaks->rows.items[i].caller;
		     node && end->depth < DISTINGUISHING_DEPTH;
		     node = view->nodes.items[node].parent) {
			uint32_t *next =
				densemap_at(&index, end->path, leak_frame_identity(view, node));
			if (!*next) {
				vec_push(&paths, (struct path){ .inner = end->path });
				*next = last_id(&paths);
			}
			paths.items[*next].rows++;
			*end = (struct path_end){ .path = *next, .depth = end->depth + 1 };
		}
	}
	for (size_t i = 0; i < leaks->rows.count; i++) {
		const struct path *path = &paths.items[ends[i].path];
		for (uint32_t depth = ends[i].depth; depth--; path = &paths.items[path->inner]) {
			if (path->rows < paths.items[path->inner].rows)
				leaks->rows.items[i].distinguishing_frames |= UINT64_C(1) << depth;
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
