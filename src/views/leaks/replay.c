#include "views/leaks/replay.h"

#include "base/text.h"

#define USUAL_PAGE_SIZE 4096

static const struct run *run_of(const struct replay *replay)
{
	return &replay->leaks->selection.catalog->runs.items[replay->run];
}

static int64_t time_in_run(const struct replay *replay, int64_t time)
{
	return MAX(MAX(time, 0) - replay->start_time, 0);
}

static int compare_ends(const void *a, const void *b)
{
	const struct process_end *one = a, *other = b;
	return COMPARE(one->time, other->time);
}

/* --at asks what was live, and --include-exited keeps everything so. */
static bool counts_exits(const struct replay *replay)
{
	return replay->leaks->plan.preset->is_heap && replay->request->moment == AT_END &&
	       !replay->request->exited_is_outstanding;
}

/* A driver's memory belongs to an open file, which may outlive an exec. A heap does not, but only
 * a program that has run to its end has had the chance to free it. */
static void list_process_ends(struct replay *replay)
{
	const struct leak_plan *plan = &replay->leaks->plan;
	const struct catalog *catalog = replay->leaks->selection.catalog;
	each_row(thread, &catalog->threads) {
		const struct process *process = &catalog->processes.items[thread->process];
		/* Where text has no pids, an owner that a field names is its main thread's tid. */
		int32_t pid =
			process->pid == NO_ID && plan->preset->owner ? thread->tid : process->pid;
		if (plan->rules.dies_with_owner && process->run == replay->run && pid != NO_ID &&
		    process->end_time != NO_TIME &&
		    !(process->ended_by_exec && plan->preset->is_driver))
			vec_push(
				&replay->ledger->ends,
				(struct process_end){
					.time = time_in_run(replay, process->end_time),
					.pid = pid,
					.leaks = counts_exits(replay) && !process->ended_by_exec });
	}
	vec_sort(&replay->ledger->ends, compare_ends);
}

static struct error *visit(void *context, const struct sample *sample, bool *stop)
{
	struct replay *replay = context;
	int64_t time = time_in_run(replay, sample->time);
	*stop = time > replay->end_time;
	if (*stop)
		return NULL;
	replay->feed.time = time;
	leak_replay_sample(replay, sample, time);
	ledger_feed_end_sample(&replay->feed);
	*stop = ++replay->step == replay->last_step;
	return NULL;
}

static void read_machine(struct replay *replay)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	const char *page_size = catalog_fact(catalog, replay->run, FACT_PAGE_SIZE);
	const char *long_size = catalog_fact(catalog, replay->run, FACT_LONG_SIZE);
	replay->has_long_64 = long_size && text_equal(long_size, "8");
	replay->page_size = replay->request->page_size;
	if (!replay->page_size && page_size)
		replay->page_size = strtoull(page_size, NULL, 10);
	if (replay->page_size && replay->page_size <= MAX_PAGE_SIZE)
		return;
	replay->page_size = USUAL_PAGE_SIZE;
	if (replay->leaks->plan.size_is_order || replay->leaks->plan.size_is_page)
		warnings_add(&replay->leaks->warnings,
			     "the capture does not give its page size, so 4 KiB is assumed: "
			     "--page-size sets another");
}

static void want_fields(const struct leak_source *source, bool *fields)
{
	for (size_t i = 0; i < MAX_KEY_FIELDS; i++)
		fields[source->key[i]] = true;
	for (size_t i = 0; i < MAX_SIZE_FIELDS; i++)
		fields[source->size[i]] = true;
	fields[source->owner] = fields[source->item_count] = true;
	fields[source->call_site] |= source->role != ROLE_FREE;
	fields[source->partial_id] = fields[source->partial_address] = true;
}

static struct error *scan_run(struct replay *replay)
{
	const struct leak_plan *plan = &replay->leaks->plan;
	const struct selection *selection = &replay->leaks->selection;
	SCOPED(free_at) bool *events = xcalloc(plan->sources.count, sizeof(bool));
	SCOPED(free_at) bool *fields = xcalloc(selection->catalog->fields.count, sizeof(bool));
	for (uint32_t event = 1; event < plan->sources.count; event++) {
		events[event] = plan->sources.items[event].role != ROLE_NONE;
		want_fields(&plan->sources.items[event], fields);
		fields[replay->group_fields[event]] = true;
	}
	return scan_samples(selection, &(struct sample_scan){ .events = events,
							      .fields = fields,
							      .run = replay->run,
							      .in_time_order = true,
							      .with_rejected = true,
							      .reads_ahead = true,
							      .visit = visit,
							      .context = replay });
}

struct error *leak_replay_run(struct replay *replay)
{
	struct ledger *ledger = replay->ledger = xcalloc_apart(1, sizeof(*ledger));
	*ledger = (struct ledger){ .run = replay->run,
				   .end_time = replay->end_time,
				   .pairing.rules = replay->leaks->plan.rules };
	ledger->pairing.rules.exited_is_outstanding = replay->request->exited_is_outstanding;
	replay->start_time = MAX(run_of(replay)->start_time, 0);
	vec_extend_to(&replay->rows, 1);
	read_machine(replay);
	list_process_ends(replay);
	ledger_feed_open(&replay->feed, ledger);
	struct error *error = scan_run(replay);
	ledger_feed_close(&replay->feed);
	TRY(error);
	/* An exit comes after the last sample of its process, which may be the last of all. A
	 * heap's last point shows what it held then. */
	ledger_finish(ledger, counts_exits(replay)                ? EXITS_AFTER_LAST_POINT
			      : replay->request->moment == AT_END ? EXITS_BEFORE_LAST_POINT
								  : EXITS_NEVER);
	vec_each(point, &ledger->points) {
		if (run_of(replay)->start_time != NO_TIME)
			vec_push(&replay->leaks->live_bytes, *point);
	}
	leak_doubts_note_run(replay);
	leak_rows_collect(replay);
	return NULL;
}

void leak_replay_free(struct replay *replay)
{
	if (replay->ledger)
		ledger_free(replay->ledger);
	free(replay->ledger);
	vec_free(&replay->rows);
	vec_free(&replay->groups);
	densemap_free(&replay->row_index);
	idmap_free(&replay->group_numbers);
	idmap_free(&replay->owner_threads);
	vec_free(&replay->call_stacks);
	idmap_free(&replay->call_stack_index);
}
