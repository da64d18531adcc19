#include "views/info/frequencies.h"

/* CPUs that share a clock report its changes a moment apart. */
#define ALIKE_SHARE 0.001

static double run_length(const struct catalog *catalog, const struct residency *row)
{
	const struct run *run = &catalog->runs.items[row->run];
	return 1e9 * run_seconds(run, run->end_time);
}

static void put_for_programs(struct output *output, const struct catalog *catalog,
			     const struct residencies *rows)
{
	static const struct column columns[] = {
		{ "run" }, { "cpu" }, { "khz" }, { "duration" }, { "share" }
	};
	struct table table = { .key = "frequencies",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = true };
	output_begin_table(output, &table);
	vec_each(row, rows)
		output_row(output,
			   (struct value[]){
				   unsigned_value(row->run), id_value(row->cpu),
				   row->kilohertz > 0 ? number_value(row->kilohertz)
						      : (struct value){ 0 },
				   signed_value(row->duration),
				   share_value((double)row->duration, run_length(catalog, row)) });
	output_end_table(output);
}

static size_t count_of_cpu(const struct residencies *rows, size_t first)
{
	size_t end = first;
	while (end < rows->count && rows->items[end].run == rows->items[first].run &&
	       rows->items[end].cpu == rows->items[first].cpu)
		end++;
	return end - first;
}

static bool are_alike(const struct catalog *catalog, const struct residency *a,
		      const struct residency *b, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (a[i].run != b[i].run || a[i].kilohertz != b[i].kilohertz ||
		    (double)llabs(a[i].duration - b[i].duration) >
			    ALIKE_SHARE * run_length(catalog, a))
			return false;
	}
	return true;
}

static void put_row(struct output *output, const struct catalog *catalog,
		    const struct residency *row, const char *cpus)
{
	SCOPED(free_at) char *speed =
		row->kilohertz > 0
			? xasprintf("%s MHz", format_number(row->kilohertz / 1e3, STYLE_COUNT).text)
			: xstrdup("unknown");
	output_row(output, (struct value[]){
				   unsigned_value(row->run), text_value(cpus),
				   coloured(row->kilohertz > 0 ? PLAIN : DIM, text_value(speed)),
				   signed_value(row->duration),
				   share_value((double)row->duration, run_length(catalog, row)) });
}

static void put_for_people(struct output *output, const struct catalog *catalog,
			   const struct residencies *rows, size_t limit)
{
	const struct column columns[] = { { NULL, catalog->runs.count > 2 ? "Run" : NULL,
					    STYLE_PLAIN },
					  { NULL, "CPU" },
					  { NULL, "Frequency", STYLE_PLAIN },
					  { NULL, "Time", STYLE_NANOSECONDS },
					  { NULL, "Share", STYLE_PERCENT } };
	struct table table = { .title = "Time at each frequency",
			       .columns = columns,
			       .column_count = COUNT_OF(columns) };
	output_begin_table(output, &table);
	size_t seen = 0;
	for (size_t first = 0, next = 0; first < rows->count; first = next) {
		const struct residency *group = &rows->items[first];
		size_t count = count_of_cpu(rows, first);
		int32_t last = group->cpu;
		for (next = first + count;
		     count_of_cpu(rows, next) == count && rows->items[next].cpu - 1 == last &&
		     are_alike(catalog, group, &rows->items[next], count);
		     next += count)
			last++;
		SCOPED(free_at) char *cpus = last == group->cpu
						     ? xasprintf("%d", last)
						     : xasprintf("%d-%d", group->cpu, last);
		for (size_t i = 0; i < count; i++) {
			if (seen++ < limit)
				put_row(output, catalog, &group[i], cpus);
		}
	}
	output_end_table(output);
	if (seen > limit)
		output_line(output, DIM, "%zu more; --limit 0 shows all.", seen - limit);
}

void info_put_frequencies(struct output *output, const struct catalog *catalog,
			  const struct cpu_clocks *clocks, size_t limit)
{
	SCOPED(vec_free) struct residencies rows = cpu_clocks_residencies(clocks, catalog);
	put_for_programs(output, catalog, &rows);
	if (rows.count > clocks->cpus.count && !output_is_for_programs(output_format_of(output)))
		put_for_people(output, catalog, &rows, limit);
}
