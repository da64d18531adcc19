#include "import/jit_code.h"

#include <inttypes.h>

#include "symbolize/jit.h"

/* How far off a dump's times may be, when only its start ties them to the capture's clock. */
#define SLACK_NANOSECONDS 250000000

struct jit_process {
	struct address_space *code;
	uint64_t version;

	const char *path; /* of its dump, or NULL */
	int64_t mapped_at;
	bool is_read;
	uint32_t dso;
	VEC(struct jit_placement) placements;
	VEC(struct mapping *) mappings; /* of the placements that have been applied */
	size_t settled;                 /* how many of those are past all doubt */
	bool has_clock;
	int64_t shift, slack; /* a placement's time plus the shift is the capture's, give or take */
};

struct jit_tracker {
	struct dsos *dsos;
	struct symbolizer *symbolizer;
	struct idmap index; /* by pid */
	VEC(struct jit_process) processes;
	struct arena mappings;
	struct process_maps maps;
	uint64_t doubted_samples;
};

struct jit_tracker *jit_tracker_new(struct dsos *dsos, struct symbolizer *symbolizer)
{
	struct jit_tracker *tracker = xmalloc(sizeof(*tracker));
	*tracker = (struct jit_tracker){ .dsos = dsos, .symbolizer = symbolizer };
	return tracker;
}

static void forget_dump(struct jit_process *process)
{
	vec_free(&process->placements);
	vec_free(&process->mappings);
	*process = (struct jit_process){ .code = process->code, .version = process->version + 1 };
}

static void forget_process(struct jit_process *process)
{
	if (!process)
		return;
	address_space_release(process->code);
	process->code = NULL;
	forget_dump(process);
}

static void forget_all(struct jit_tracker *tracker)
{
	vec_each(process, &tracker->processes)
		forget_process(process);
	vec_free(&tracker->processes);
	idmap_free(&tracker->index);
	arena_free(&tracker->mappings);
	tracker->doubted_samples = 0;
}

void jit_tracker_free(struct jit_tracker *tracker)
{
	forget_all(tracker);
	free(tracker);
}

static struct jit_process *find_process(const struct jit_tracker *tracker, int32_t pid)
{
	uint32_t id = idmap_get(&tracker->index, (uint32_t)pid, 0);
	return id ? &tracker->processes.items[id - 1] : NULL;
}

static struct jit_process *process_of(struct jit_tracker *tracker, int32_t pid)
{
	uint32_t id = idmap_number(&tracker->index, (uint32_t)pid, 0);
	vec_extend_to(&tracker->processes, id);
	return &tracker->processes.items[id - 1];
}

/* False if the dump is of an earlier process, as one in a container with the same pid may be. */
static bool set_clock(struct jit_process *process, const struct jit_dump *dump, const char *clock)
{
	bool saw_start = process->mapped_at > 0;
	process->has_clock = !dump->counts_cycles;
	if (process->has_clock && clock && text_equal(clock, "monotonic"))
		return !saw_start || !dump->placements.count ||
		       vec_last(&dump->placements)->time >= process->mapped_at - SLACK_NANOSECONDS;
	process->has_clock &= saw_start;
	process->shift = process->mapped_at - dump->start_time;
	process->slack = SLACK_NANOSECONDS;
	return true;
}

static void read_dump(struct jit_tracker *tracker, struct jit_process *process, int32_t pid)
{
	struct catalog *catalog = tracker->dsos->catalog;
	uint32_t run = last_id(&catalog->runs);
	process->is_read = true;
	process->dso = dsos_of_mapping(
		tracker->dsos,
		&(struct mapping){ .map = { .kind = DSO_JIT, .path = process->path }, .pid = pid });
	SCOPED(jit_close_dump) struct jit_dump_file file = { 0 };
	if (!jit_open_dump(tracker->symbolizer, process->dso, &file))
		return;
	struct dso *dso = &catalog->dsos.items[process->dso];
	if (!set_clock(process, &file.dump, catalog_fact(catalog, run, FACT_CLOCK))) {
		SCOPED(free_at) char *detail =
			xasprintf("%s: it is from an earlier process", dso->source);
		dso->status = DSO_MISMATCH;
		dso->detail = catalog_text(catalog, detail);
		dso->source = NULL;
		return;
	}
	vec_each(placement, &file.dump.placements)
		vec_push(&process->placements, *placement);
	catalog_add_note(catalog,
			 (struct note){ .run = run,
					.id = NOTE_JITDUMP_RECORDS_SKIPPED,
					.count = file.dump.skipped,
					.subject = dso->path },
			 "%s: skipped %" PRIu64
			 " record%s as damaged or cut off, so JIT code may lack its name",
			 dso->name, file.dump.skipped, plural((double)file.dump.skipped));
}

/* Whether the next placement after `count` is at least `margin` in the past. */
static bool is_due(const struct jit_process *process, size_t count, int64_t time, int64_t margin)
{
	return count < process->placements.count &&
	       (long double)process->placements.items[count].time + process->shift + margin <= time;
}

/* Code is placed as early as it may have come. Where it replaces other code, neither is believed
 * until it must have come. */
static void advance(struct jit_tracker *tracker, struct jit_process *process, int32_t pid,
		    int64_t time)
{
	if (process->path && !process->is_read)
		read_dump(tracker, process, pid);
	bool is_timed = process->has_clock && time != NO_TIME;
	while (is_timed ? is_due(process, process->mappings.count, time, -process->slack)
			: process->mappings.count < process->placements.count) {
		const struct jit_placement *next =
			&process->placements.items[process->mappings.count];
		struct mapping *mapping = arena_alloc(&tracker->mappings, sizeof(*mapping));
		*mapping = (struct mapping){
			.map = { .kind = DSO_JIT,
				 .path = process->path,
				 .start = next->address,
				 .length = next->size,
				 .offset = next->offset },
			.pid = pid,
			.dso = process->dso,
			.is_of_dump = true,
			.is_in_doubt =
				address_space_overlaps(process->code, next->address, next->size),
		};
		address_space_map(&process->code, mapping);
		vec_push(&process->mappings, mapping);
		process->version++;
	}
	while (is_timed && process->settled < process->mappings.count &&
	       is_due(process, process->settled, time, process->slack)) {
		process->mappings.items[process->settled++]->is_in_doubt = false;
		process->version++;
	}
}

static void follow_map(struct jit_tracker *tracker, const struct record *record)
{
	if (record->map.kind != DSO_USER || !jit_is_dump_path(record->map.path))
		return;
	struct jit_process *process = process_of(tracker, record->pid);
	const char *path = catalog_text(tracker->dsos->catalog, record->map.path);
	if (path == process->path)
		return;
	advance(tracker, process, record->pid, record->time);
	forget_dump(process);
	process->path = path;
	process->mapped_at = record->time;
}

static void follow_fork(struct jit_tracker *tracker, const struct record *record)
{
	if (record->pid == record->fork.parent_pid || record->fork.existed ||
	    record->time == NO_TIME)
		return;
	forget_process(find_process(tracker, record->pid));
	struct jit_process *parent = find_process(tracker, record->fork.parent_pid);
	if (!parent)
		return;
	advance(tracker, parent, record->fork.parent_pid, record->time);
	struct address_space *code = address_space_share(parent->code);
	process_of(tracker, record->pid)->code = code;
}

void jit_tracker_follow(struct jit_tracker *tracker, const struct record *record)
{
	if (record->type == RECORD_MAP)
		follow_map(tracker, record);
	else if (record->type == RECORD_FORK)
		follow_fork(tracker, record);
	else if (record->type == RECORD_COMM && record->comm.is_exec && record->time != NO_TIME)
		forget_process(find_process(tracker, record->pid));
}

const struct process_maps *jit_tracker_maps(struct jit_tracker *tracker,
					    const struct batch_entry *sample)
{
	const struct record *record = &sample->record;
	struct jit_process *process = find_process(tracker, record->pid);
	if (!process || !sample->maps)
		return sample->maps;
	advance(tracker, process, record->pid, record->time);
	if (record->sample.addresses && record->sample.depth) {
		const struct map_range *leaf =
			address_space_find(process->code, record->sample.addresses[0]);
		tracker->doubted_samples += leaf && leaf->mapping->is_in_doubt;
	}
	tracker->maps = *sample->maps;
	tracker->maps.jit = process->code;
	/* Both only grow, so their sum changes whenever either does. */
	tracker->maps.version += process->version;
	return &tracker->maps;
}

void jit_tracker_end_run(struct jit_tracker *tracker)
{
	struct catalog *catalog = tracker->dsos->catalog;
	uint64_t count = tracker->doubted_samples;
	catalog_add_note(catalog,
			 (struct note){ .run = last_id(&catalog->runs),
					.id = NOTE_JIT_TIMES_UNSURE,
					.count = count },
			 "%" PRIu64 " sample%s in JIT code at an address that was used again, and "
			 "the jitdump is on another clock than the capture; record with -k mono",
			 count, count == 1 ? " is" : "s are");
	forget_all(tracker);
}
