#include "formats/ftrace/dat_options.h"

#include "formats/text/lines.h"

void dat_options_set_clock(struct dat_file *file, struct bytes list)
{
	struct str name = str_over(list);
	name.at = str_first(name, '[');
	if (name.at && (name.end = str_first(name, ']')))
		file->clock = str_copy(&file->arena, (struct str){ name.at + 1, name.end });
}

static uint64_t count_after(struct str line, const char *label)
{
	uint64_t count;
	return str_take(&line, label) && str_to_decimal(line, &count) && count <= UINT64_MAX >> 16
		       ? count
		       : 0;
}

/* per_cpu/cpuN/stats, or the title above those of an instance. */
static void read_counts(struct dat_file *file, const char *text)
{
	struct dat_counts counts = { .group = file->count_groups, .cpu = -1 };
	struct lines lines = lines_of((struct bytes){ (const uint8_t *)text, strlen(text) });
	for (struct str line; lines_take(&lines, &line);) {
		file->count_groups += str_starts(line, "Buffer: ");
		if (str_take(&line, "CPU: "))
			str_to_id(line, &counts.cpu);
		counts.kept += count_after(line, "entries: ") + count_after(line, "read events: ");
		counts.overwritten += count_after(line, "overrun: ");
		counts.dropped += count_after(line, "dropped events: ") +
				  count_after(line, "commit overrun: ");
	}
	if (counts.cpu >= 0 && file->counts.count < MAX_DAT_REGIONS)
		vec_push(&file->counts, counts);
}

static const char *text_of(struct dat_file *file, struct cursor data)
{
	return str_copy(&file->arena, str_over(cursor_bytes(&data, cursor_left(&data))));
}

void dat_options_apply(struct dat_file *file, uint16_t id, struct cursor data)
{
	switch (id) {
	case OPTION_DATE:
		file->time_offset += strtoull(text_of(file, data), NULL, 0) * 1000;
		break;
	case OPTION_OFFSET:
		file->time_offset += strtoull(text_of(file, data), NULL, 0);
		break;
	case OPTION_CPU_STATS:
		read_counts(file, text_of(file, data));
		break;
	case OPTION_TRACE_CLOCK:
		if (!file->clock)
			dat_options_set_clock(file, cursor_bytes(&data, cursor_left(&data)));
		break;
	case OPTION_UNAME:
		file->uname = text_of(file, data);
		break;
	case OPTION_VERSION:
		file->recorder_version = text_of(file, data);
		break;
	case OPTION_PROCESS_MAPS:
		vec_push(&file->process_maps, text_of(file, data));
		break;
	case OPTION_TSC_TO_NANOSECONDS:
		file->tsc_factor = cursor_u32(&data);
		file->tsc_shift = cursor_u32(&data);
		break;
	default:
		break;
	}
}
