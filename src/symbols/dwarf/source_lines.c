/* Sorts addresses into compilation units, and shares the units out among threads. */
#include "symbols/dwarf/source_lines.h"

#include "base/parallel.h"
#include "symbols/dwarf/image.h"
#include "symbols/dwarf/unit.h"

/* Of a spilled image. libdw keeps what it has parsed of a unit for as long as the handle is open,
 * and looking at a unit's header maps the pages around it too. */
#define UNITS_PER_HANDLE 24
#define HEADERS_PER_TRIM 16

/* libdw is not thread-safe, so each thread has its own handles. */
struct reader {
	Elf *elf, *supplement_elf;
	Dwarf *dwarf, *supplement;
	struct unit_reader units;
	size_t units_read;  /* through these handles */
	Dwarf_CU *furthest; /* of the headers that libdw has seen; NULL if none */
	Dwarf_Off furthest_root;
};

struct unit_range {
	uint64_t start, end;
	uint64_t furthest_end; /* of this range and all that start before it */
	Dwarf_Off unit;
};

struct source_lines {
	struct dwarf_image image, supplement;
	bool has_code_at_0;
	bool ends_early; /* a unit is so damaged that the next cannot be found */
	VEC(struct unit_range) ranges;
	struct reader readers[MAX_JOBS];
	struct split_units *split;
	struct idmap unit_readers; /* for each unit that was read, its reader plus 1 */
};

struct batch {
	struct source_lines *lines;
	VEC(struct unit_query) queries; /* by unit, then address */
	VEC(size_t) starts;             /* of each unit's queries, and their end */
	VEC(struct split_unit *) split; /* for each unit, its other half or NULL */
	VEC(unsigned) workers;          /* for each unit, which one read it plus 1, or 0 */
};

static struct reader *open_reader(struct source_lines *lines, unsigned worker)
{
	struct reader *reader = &lines->readers[worker];
	if (!reader->elf) {
		reader->dwarf = dwarf_image_open(&lines->image, &reader->elf);
		reader->units.has_code_at_0 = lines->has_code_at_0;
		if (reader->dwarf)
			reader->supplement =
				dwarf_image_open(&lines->supplement, &reader->supplement_elf);
		if (reader->supplement)
			dwarf_setalt(reader->dwarf, reader->supplement);
	}
	return reader;
}

/* The answers stay. */
static void close_reader(struct reader *reader)
{
	dwarf_end(reader->dwarf);
	dwarf_end(reader->supplement);
	elf_end(reader->elf);
	elf_end(reader->supplement_elf);
	*reader = (struct reader){ .units = reader->units };
}

/* libdw finds a unit by going through the headers of all before it. */
static bool find_unit(const struct source_lines *lines, struct reader *reader, Dwarf_Off offset,
		      Dwarf_Die *root)
{
	for (size_t seen = 1; lines->image.spilled_units.size && reader->furthest_root < offset;
	     seen++) {
		if (dwarf_get_units(reader->dwarf, reader->furthest, &reader->furthest, NULL, NULL,
				    root, NULL))
			break;
		reader->furthest_root = root->addr ? dwarf_dieoffset(root) : reader->furthest_root;
		if (seen % HEADERS_PER_TRIM == 0)
			dwarf_image_trim(&lines->image);
	}
	return dwarf_offdie(reader->dwarf, offset, root);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;
	/* Look-ups go backwards, and of the units that had a copy of a function, the linker kept
	 * the first one's. */
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->unit, a->unit);
}

/* From the units themselves, because clang writes no .debug_aranges. */
static void index_units(struct source_lines *lines, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	int status;
	for (size_t seen = 1;
	     !(status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL)); seen++) {
		if (seen % HEADERS_PER_TRIM == 0)
			dwarf_image_trim(&lines->image);
		Dwarf_Addr base, start, end;
		for (ptrdiff_t at = 0;
		     root.addr && (at = dwarf_ranges(&root, at, &base, &start, &end)) > 0;) {
			if (dwarf_is_live_range(start, end, lines->has_code_at_0))
				vec_push(&lines->ranges,
					 (struct unit_range){ .start = start,
							      .end = end,
							      .furthest_end = 0,
							      .unit = dwarf_dieoffset(&root) });
		}
		dwarf_check_memory();
	}
	dwarf_check_memory();
	lines->ends_early = status < 0;
	vec_sort(&lines->ranges, compare_ranges);
	uint64_t furthest = 0;
	vec_each(range, &lines->ranges)
		range->furthest_end = furthest = MAX(furthest, range->end);
}

struct source_lines *source_lines_new(struct elf_file *file, struct elf_file *supplement,
				      struct split_units *split, unsigned jobs)
{
	struct source_lines *lines = xcalloc(1, sizeof(*lines));
	lines->split = split;
	lines->image = dwarf_image_of(file, jobs);
	if (supplement)
		lines->supplement = dwarf_image_of(supplement, jobs);
	lines->has_code_at_0 = file->type == ET_REL;
	Dwarf *dwarf = open_reader(lines, 0)->dwarf;
	if (dwarf)
		index_units(lines, dwarf);
	/* A section that could not be read is counted already. */
	lines->ends_early &= !file->omitted[OMITTED_SECTION];
	return lines;
}

void source_lines_free(struct source_lines *lines)
{
	if (!lines)
		return;
	for (struct reader *reader = lines->readers; reader < lines->readers + MAX_JOBS; reader++) {
		close_reader(reader);
		arena_free(&reader->units.answers);
		strpool_free(&reader->units.paths);
		idmap_free(&reader->units.omitted);
	}
	dwarf_image_free(&lines->image);
	dwarf_image_free(&lines->supplement);
	vec_free(&lines->ranges);
	idmap_free(&lines->unit_readers);
	free(lines);
}

uint64_t source_lines_omitted(const struct source_lines *lines)
{
	uint64_t count = lines->ends_early;
	for (size_t i = 0; i < MAX_JOBS; i++)
		count += lines->readers[i].units.omitted.count;
	return count;
}

static const struct unit_range *range_at(const struct source_lines *lines, uint64_t address)
{
	const struct unit_range *ranges = lines->ranges.items;
	size_t low = count_while(i, lines->ranges.count, ranges[i].start <= address);
	for (; low && ranges[low - 1].furthest_end > address; low--) {
		if (ranges[low - 1].end > address)
			return &ranges[low - 1];
	}
	return NULL;
}

static int compare_queries(const void *left, const void *right)
{
	const struct unit_query *a = left, *b = right;
	return a->unit != b->unit ? COMPARE(a->unit, b->unit)
				  : COMPARE(a->query->address, b->query->address);
}

static void answer_unit(void *context, unsigned worker, size_t index)
{
	struct batch *batch = context;
	struct reader *reader = open_reader(batch->lines, worker);
	const size_t *start = &batch->starts.items[index];
	struct unit_query *queries = &batch->queries.items[start[0]];
	Dwarf_Die root;
	if (find_unit(batch->lines, reader, queries->unit, &root))
		unit_answer(&reader->units, &root, batch->split.items[index], queries,
			    start[1] - start[0]);
	dwarf_check_memory();
	dwarf_image_trim(&batch->lines->image);
	if (batch->lines->image.spilled_units.size && ++reader->units_read == UNITS_PER_HANDLE) {
		close_reader(reader);
		return_freed_memory();
	}
}

/* A reader keeps the line tables that it has parsed, so it gets the same units again. */
static void answer_known_units(void *context, unsigned worker, size_t reader)
{
	(void)worker;
	struct batch *batch = context;
	for (size_t i = 0; i < batch->workers.count; i++) {
		if (batch->workers.items[i] == reader + 1)
			answer_unit(batch, (unsigned)reader, i);
	}
}

static void answer_new_unit(void *context, unsigned worker, size_t index)
{
	struct batch *batch = context;
	if (batch->workers.items[index])
		return;
	batch->workers.items[index] = worker + 1;
	answer_unit(batch, worker, index);
}

/* Before the threads start, since this opens files. */
static void find_split_units(struct batch *batch)
{
	struct reader *reader = open_reader(batch->lines, 0);
	vec_extend_to(&batch->split, batch->starts.count - 1);
	for (size_t i = 0; i < batch->split.count; i++) {
		Dwarf_Die root;
		if (i % HEADERS_PER_TRIM == 0)
			dwarf_image_trim(&batch->lines->image);
		if (find_unit(batch->lines, reader,
			      batch->queries.items[batch->starts.items[i]].unit, &root))
			batch->split.items[i] =
				split_units_find(batch->lines->split, reader->elf, &root);
		dwarf_check_memory();
	}
}

static void answer_batch(struct batch *batch, unsigned jobs)
{
	struct idmap *known = &batch->lines->unit_readers;
	size_t count = batch->starts.count - 1, readers = 0;
	for (size_t i = 0; i < count; i++) {
		vec_push(&batch->workers,
			 idmap_get(known, batch->queries.items[batch->starts.items[i]].unit, 0));
		readers = MAX(readers, *vec_last(&batch->workers));
	}
	parallel_for(jobs, readers, answer_known_units, batch);
	parallel_for(jobs, count, answer_new_unit, batch);
	for (size_t i = 0; i < count; i++)
		*idmap_at(known, batch->queries.items[batch->starts.items[i]].unit, 0) =
			batch->workers.items[i];
}

void source_lines_find(struct source_lines *lines, struct source_query *queries, size_t count,
		       unsigned jobs)
{
	struct batch batch = { .lines = lines };
	for (struct source_query *query = queries; query < queries + count; query++) {
		query->depth = query->later_count = 0;
		const struct unit_range *range = range_at(lines, query->address);
		if (range)
			vec_push(&batch.queries,
				 (struct unit_query){ .unit = range->unit, .query = query });
	}
	vec_sort(&batch.queries, compare_queries);
	for (size_t i = 0; i < batch.queries.count; i++) {
		if (!i || batch.queries.items[i].unit != batch.queries.items[i - 1].unit)
			vec_push(&batch.starts, i);
	}
	vec_push(&batch.starts, batch.queries.count);
	find_split_units(&batch);
	answer_batch(&batch, jobs);
	vec_free(&batch.split);
	vec_free(&batch.workers);
	vec_free(&batch.queries);
	vec_free(&batch.starts);
}
