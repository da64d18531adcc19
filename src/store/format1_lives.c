#include "store/format1_lives.h"

/* Of two successive rows that have one tid. */
static bool is_same_thread(const struct catalog *catalog, const struct thread *earlier,
			   const struct thread *later)
{
	const struct process *before = &catalog->processes.items[earlier->process];
	const struct process *after = &catalog->processes.items[later->process];
	bool is_main = later->tid == after->pid;
	/* Within a process, a new row that has no new name is a new thread's. */
	if (before == after)
		return is_main || earlier->name != later->name;
	return before->pid == NO_ID ||
	       (is_main && before->pid == after->pid && before->ended_by_exec);
}

void format1_infer_lives(struct catalog *catalog)
{
	struct idmap latest = { 0 }; /* by run and tid */
	each_row(thread, &catalog->threads) {
		uint32_t id = row_id(&catalog->threads, thread);
		uint32_t *last = idmap_at(&latest, catalog_process_of(catalog, id)->run,
					  (uint32_t)thread->tid);
		const struct thread *earlier = &catalog->threads.items[*last];
		bool goes_on =
			*last && thread->tid != NO_ID && is_same_thread(catalog, earlier, thread);
		thread->life = goes_on ? earlier->life : id;
		*last = id;
	}
	idmap_free(&latest);
}
