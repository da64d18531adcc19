/* Merges the CPUs' rings by time, and accounts for what is missing from them. */
#include "formats/ftrace/dat.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/ftrace/calls.h"
#include "formats/ftrace/dat_events.h"
#include "formats/ftrace/gap.h"
#include "formats/ftrace/text.h"
#include "formats/newlines.h"
#include "formats/text/str.h"
#include "formats/tracing.h"

/* A ring that has entries left. */
struct source {
	int64_t time;
	struct ring *ring;
	const struct ring_entry *entry;
};

struct merge {
	const struct dat_file *file;
	const struct record_sink *sink;
	struct ring_set set;
	VEC(struct ring) rings;
	VEC(struct source) heap;
	struct idmap dropping_cpus;
};

static void merge_free(struct merge *merge)
{
	vec_each(ring, &merge->rings)
		ring_free(ring);
	vec_free(&merge->rings);
	vec_free(&merge->heap);
	idmap_free(&merge->dropping_cpus);
}

static int64_t nanoseconds_of(const struct dat_file *file, uint64_t time)
{
	if (file->tsc_factor && file->tsc_shift <= 32)
		time = ((time & UINT32_MAX) * file->tsc_factor >> file->tsc_shift) +
		       ((time >> 32) * file->tsc_factor << (32 - file->tsc_shift));
	int64_t shifted = (int64_t)(time + file->time_offset);
	return MIN(MAX(shifted, 0), LATEST_TIME);
}

static bool comes_first(const struct source *a, const struct source *b)
{
	return a->time != b->time ? a->time < b->time : a->ring < b->ring;
}

static void sift_down(struct merge *merge, size_t i)
{
	struct source *heap = merge->heap.items, moved = heap[i];
	for (size_t child; (child = 2 * i + 1) < merge->heap.count; i = child) {
		child += child + 1 < merge->heap.count &&
			 comes_first(&heap[child + 1], &heap[child]);
		if (!comes_first(&heap[child], &moved))
			break;
		heap[i] = heap[child];
	}
	heap[i] = moved;
}

/* A gap is reported where it begins, before the other CPUs' events that fall inside it. */
static struct error *advance(struct merge *merge, struct source *source)
{
	struct ring *ring = source->ring;
	TRY(error_wrap(ring_next(ring, &source->entry), "CPU %" PRId32, ring->region.cpu));
	if (source->entry) {
		source->time = nanoseconds_of(merge->file, source->entry->time);
		return source->entry->follows_gap
			       ? ftrace_deliver_gap(merge->sink, ring->region.cpu, source->time)
			       : NULL;
	}
	if (ring->is_in_gap || idmap_get(&merge->dropping_cpus, (uint32_t)ring->region.cpu, 0))
		return ftrace_deliver_gap(merge->sink, ring->region.cpu, NO_TIME);
	return NULL;
}

static struct error *start_rings(struct merge *merge)
{
	const struct dat_file *file = merge->file;
	vec_each(counts, &file->counts) {
		if (counts->dropped)
			idmap_number(&merge->dropping_cpus, (uint32_t)counts->cpu, 0);
	}
	vec_each(region, &file->regions)
		vec_push(&merge->rings, (struct ring){ .set = &merge->set, .region = *region });
	vec_each(ring, &merge->rings) {
		struct source source = { .ring = ring };
		TRY(advance(merge, &source));
		if (source.entry)
			vec_push(&merge->heap, source);
	}
	for (size_t i = merge->heap.count / 2; i--;)
		sift_down(merge, i);
	return NULL;
}

/* Without its table, a file may lack whole CPUs. */
static struct error *report_missing_cpus(const struct merge *merge)
{
	const struct dat_file *file = merge->file;
	SCOPED(idmap_free) struct idmap present = { 0 };
	vec_each(region, &file->regions)
		(*idmap_at(&present, (uint32_t)region->cpu, 0))++;
	vec_each(counts, &file->counts) {
		uint32_t left = idmap_get(&present, (uint32_t)counts->cpu, 0);
		if (counts->kept && !left)
			TRY(ftrace_deliver_gap(merge->sink, counts->cpu, NO_TIME));
		else if (counts->kept && left == 1)
			idmap_remove(&present, (uint32_t)counts->cpu, 0);
		else if (counts->kept)
			(*idmap_at(&present, (uint32_t)counts->cpu, 0))--;
	}
	return file->counts.count ? NULL : ftrace_deliver_gap(merge->sink, NO_ID, NO_TIME);
}

static struct error *report_losses(const struct merge *merge)
{
	const struct record_sink *sink = merge->sink;
	const struct ring_set *set = &merge->set;
	uint64_t overwritten = 0, dropped = 0;
	vec_each(counts, &merge->file->counts) {
		overwritten += counts->overwritten;
		dropped += counts->dropped;
	}
	/* A full page has no room to say how many went before it. */
	uint64_t uncounted = overwritten > set->lost ? 0 : set->uncounted_gaps;
	uint64_t lost = MAX(overwritten, set->lost) + dropped;
	TRY(sink_note(sink, NOTE_RECORDS_LOST, lost,
		      "%" PRIu64
		      " record%s lost while recording; give trace-cmd a larger buffer with -b",
		      lost, lost == 1 ? " was" : "s were"));
	TRY(sink_note(sink, NOTE_UNCOUNTED_LOSSES, uncounted,
		      "an unknown number of records was lost in %" PRIu64 " place%s", uncounted,
		      plural((double)uncounted)));
	TRY(sink_note(sink, NOTE_PAGES_DAMAGED, set->damaged_pages,
		      "%" PRIu64 " page%s damaged, and read only up to the damage",
		      set->damaged_pages, set->damaged_pages == 1 ? " is" : "s are"));
	return sink_note(sink, NOTE_STACKS_WITHOUT_EVENT, set->stray_stacks,
			 "%" PRIu64 " stack%s to no event in the trace", set->stray_stacks,
			 set->stray_stacks == 1 ? " belongs" : "s belong");
}

static struct error *report_clock(const struct dat_file *file, const struct record_sink *sink)
{
	static const char *const ticking[] = { "counter", "uptime", "x86-tsc", "ppc-tb", NULL };
	TRY(sink_note(sink, NOTE_CLOCK_TICKS,
		      file->clock && !file->tsc_factor && text_index(ticking, file->clock) >= 0,
		      "the trace clock counts ticks, which are shown as if they were nanoseconds"));
	return sink_note(sink, NOTE_CLOCKS_DIFFER, file->clocks_differ,
			 "the instances have different clocks, so their times cannot be compared; "
			 "give each the same with -C");
}

static struct error *read_events(struct merge *merge)
{
	SCOPED(dat_events_free_at) struct dat_events *events =
		dat_events_new(merge->file, merge->sink);
	TRY(dat_events_begin(events, &merge->set));
	if (merge->file->lacks_table)
		TRY(report_missing_cpus(merge));
	TRY(start_rings(merge));
	while (merge->heap.count) {
		struct source *first = merge->heap.items;
		TRY(dat_events_deliver(events, first->ring, first->entry, first->time));
		TRY(advance(merge, first));
		if (!first->entry)
			*first = merge->heap.items[--merge->heap.count];
		sift_down(merge, 0);
	}
	TRY(dat_events_finish(events));
	TRY(report_losses(merge));
	return report_clock(merge->file, merge->sink);
}

/* The latency tracers, such as irqsoff, leave the kernel's text. */
static struct error *read_text(struct merge *merge)
{
	SCOPED(ring_free) struct ring ring = { .set = &merge->set, .region = merge->file->text };
	SCOPED(input_close_at) struct input *input = NULL;
	struct bytes text;
	TRY(ring_read_whole(&ring, &text));
	TRY(input_open_memory(text, &input));
	return ftrace_read_entries(input, merge->sink);
}

static struct error *report_facts(const struct dat_file *file, const struct record_sink *sink)
{
	/* "Linux HOST RELEASE MACHINE" */
	struct str uname = str_of(file->uname ? file->uname : "");
	static const char *const keys[] = { FACT_ARCH, FACT_KERNEL_RELEASE, FACT_HOSTNAME };
	SCOPED(arena_free) struct arena texts = { 0 };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		TRY(sink_fact(sink, keys[i], str_copy(&texts, str_drop_word(&uname))));
	struct str version = str_of(file->recorder_version ? file->recorder_version : "");
	version = str_take_word(&version);
	SCOPED(free_at) char *recorder = xasprintf("trace-cmd%s%s", str_empty(version) ? "" : " ",
						   str_copy(&texts, version));
	SCOPED(free_at) char *page_size = xasprintf("%" PRIu32, file->page_size);
	TRY(sink_fact(sink, FACT_RECORDER, recorder));
	TRY(sink_fact(sink, FACT_BYTE_ORDER, file->big_endian ? "big" : "little"));
	TRY(sink_fact(sink, FACT_PAGE_SIZE, page_size));
	TRY(sink_fact(sink, FACT_LONG_SIZE, file->long_size == 8 ? "8" : "4"));
	return sink_fact(sink, "clock", file->clock);
}

bool trace_dat_recognise(struct bytes start)
{
	return bytes_start_with(start, TRACING_MAGIC, strlen(TRACING_MAGIC));
}

struct error *trace_dat_read(struct input *input, const struct read_options *options,
			     const struct record_sink *sink)
{
	(void)options;
	TRY(newlines_check_intact(input));
	TRY(input_make_seekable(input));
	SCOPED(dat_file_free) struct dat_file file = { .input = input };
	TRY(dat_file_read(&file));
	TRY(sink_fact(sink, FACT_FORMAT, "trace.dat"));
	TRY(report_facts(&file, sink));
	SCOPED(merge_free) struct merge merge = { .file = &file, .sink = sink, .set.file = &file };
	TRY(file.text.size && !file.regions.count ? read_text(&merge) : read_events(&merge));
	return sink_note(sink, NOTE_CUT_OFF,
			 (file.is_cut || merge.set.is_cut) && !input_is_cut_off(input),
			 "the file is cut off; what came before the cut was read");
}
