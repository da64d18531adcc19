#include "formats/ftrace/dat_salvage.h"

#include "base/vocabulary.h"

/* trace-cmd writes the CPUs in order, each on a page boundary, and leaves out those with no event.
 * The kernel's counts tell which those are. Without them, every CPU is taken to have had some. */
struct cpu_order {
	const struct dat_file *file;
	size_t next;
	uint32_t group;
	int32_t guess;
};

static struct cpu_order order_of_instance(const struct dat_file *file, uint32_t instance)
{
	struct cpu_order order = { .file = file, .group = UINT32_MAX };
	for (; order.next < file->counts.count; order.next++) {
		const struct dat_counts *counts = &file->counts.items[order.next];
		if (!counts->kept || counts->group == order.group)
			continue;
		order.group = counts->group;
		if (!instance--)
			break;
	}
	return order;
}

static int32_t next_cpu(struct cpu_order *order)
{
	while (order->next < order->file->counts.count) {
		const struct dat_counts *counts = &order->file->counts.items[order->next++];
		if (counts->kept && counts->group == order->group)
			return counts->cpu;
	}
	return order->file->counts.count ? NO_ID : order->guess++;
}

static struct error *skip_chunks(const struct dat_file *file, uint64_t *offset, uint64_t end)
{
	uint64_t count, size = 1;
	TRY(dat_file_number_at(file, *offset, 4, &count));
	for (*offset += 4; count && size && *offset < end; count--) {
		TRY(dat_file_number_at(file, *offset, 4, &size));
		*offset += 8 + size;
	}
	return NULL;
}

/* A CPU's pages are in order of time, so an earlier one begins the next CPU. */
static struct error *skip_pages(const struct dat_file *file, uint64_t *offset, uint64_t end)
{
	for (uint64_t last = 0, time; *offset < end; *offset += file->page_size, last = time) {
		TRY(dat_file_number_at(file, *offset, 8, &time));
		if (time < last)
			break;
	}
	return NULL;
}

struct error *dat_salvage_regions(struct dat_file *file, struct dat_region section)
{
	struct cpu_order order = order_of_instance(file, file->instances);
	struct dat_region region = section;
	region.instance = file->instances++;
	for (uint64_t offset = section.offset, end = offset + section.size;;) {
		region.offset = offset += -offset % file->page_size;
		if (offset >= end || (region.cpu = next_cpu(&order)) == NO_ID)
			return NULL;
		TRY((section.is_compressed ? skip_chunks : skip_pages)(file, &offset, end));
		region.size = offset - region.offset;
		TRY(dat_file_add_region(file, region));
	}
}
