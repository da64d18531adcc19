#include "formats/counters/sysstat_table.h"

#include <math.h>

#include "base/text.h"
#include "formats/counters/number.h"

enum role { VALUE, IGNORED, CPU, NODE, PID, TID, COMMAND, DEVICE, NUMBERED, INTERRUPT };

static const struct {
	const char *name;
	enum role role;
} keys[] = {
	{ "CPU", CPU },           { "NODE", NODE },      { "PID", PID },
	{ "TGID", PID },          { "TID", TID },        { "Command", COMMAND },
	{ "DEV", DEVICE },        { "IFACE", DEVICE },   { "FILESYSTEM", DEVICE },
	{ "MOUNTPOINT", DEVICE }, { "FCHOST", DEVICE },  { "TTY", NUMBERED },
	{ "BAT", NUMBERED },      { "FAN", NUMBERED },   { "TEMP", NUMBERED },
	{ "IN", NUMBERED },       { "INTR", INTERRUPT }, { "UID", IGNORED },
	{ "USER", IGNORED },      { "DEVICE", IGNORED }, { "CORE", IGNORED },
	{ "SOCK", IGNORED },      { "policy", IGNORED }, { "status", IGNORED },
};

/* The first pattern that matches decides. What none matches is a level with no unit. */
static const struct {
	const char *patterns[10], *unit;
	enum counter_kind kind;
} meanings[] = {
	{ { "%*used", "%commit", "%swpcad", "%MEM", "%cap", "%temp", "%in", "%*-[0-9]*" },
	  "%",
	  COUNTER_LEVEL },
	{ { "%*" }, "%", COUNTER_RATE },
	{ { "*kB*/s" }, "kB/s", COUNTER_RATE },
	{ { "*/s", "tps", "?tps" }, "/s", COUNTER_RATE },
	{ { "kb*", "VSZ", "RSS", "StkSize", "StkRef" }, "kB", COUNTER_LEVEL },
	{ { "MB*" }, "MB", COUNTER_LEVEL },
	{ { "areq-sz" }, "kB", COUNTER_RATE },
	{ { "await", "svctm" }, "ms", COUNTER_RATE },
	{ { "aqu-sz", "avgqu-sz", "avgrq-sz", "cap/min" }, NULL, COUNTER_RATE },
	{ { "*-ms" }, "ms", COUNTER_COUNT },
	{ { "m??flt-nr", "iodelay" }, NULL, COUNTER_COUNT },
	{ { "wghMHz" }, "MHz", COUNTER_RATE },
	{ { "MHz" }, "MHz", COUNTER_LEVEL },
	{ { "rpm", "drpm" }, "rpm", COUNTER_LEVEL },
	{ { "degC" }, "degC", COUNTER_LEVEL },
	{ { "inV" }, "V", COUNTER_LEVEL },
};

/* With --human, a size has a letter after it, and a share has its sign. */
static bool read_value(struct str text, const char *unit, double *value)
{
	static const char sizes[] = "BkMGTP";
	str_drop(&text, "%");
	const char *size = str_empty(text) || !unit ? NULL : strchr(sizes, text.end[-1]);
	const char *own = size && unit[0] && unit[1] == 'B' ? strchr(sizes, unit[0]) : NULL;
	text.end -= own != NULL;
	if (!number_read_ungrouped(text, value))
		return false;
	*value = own ? ldexp(*value, 10 * (int)(size - own)) : *value;
	return isfinite(*value);
}

bool sysstat_is_heading(const struct table_cells *cells)
{
	double unused;
	vec_each(cell, cells) {
		if (read_value(*cell, "kB", &unused))
			return false;
	}
	return cells->count;
}

static bool has_heading(const struct table_cells *headings, const char *name)
{
	vec_each(heading, headings) {
		if (str_is(*heading, name))
			return true;
	}
	return false;
}

static struct sysstat_column column_of(const char *name)
{
	struct sysstat_column column = { .name = name, .cpu = NO_ID };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		column.role = text_equal(keys[i].name, name) ? (uint8_t)keys[i].role : column.role;
	for (size_t i = COUNT_OF(meanings); !column.role && i--;) {
		if (text_matches_any(meanings[i].patterns, name)) {
			column.unit = meanings[i].unit;
			column.kind = meanings[i].kind;
		}
	}
	return column;
}

void sysstat_table_set(struct sysstat_table *table, const struct table_cells *headings)
{
	bool is_of_tasks = has_heading(headings, "Command"), has_cpus = false;
	bool is_of_interrupts = has_heading(headings, "INTR");
	bool is_of_tcp = has_heading(headings, "atmptf/s");
	arena_reset(&table->texts);
	table->columns.count = 0;
	table->source = is_of_tasks ? "pidstat" : "sysstat";
	table->is_inventory = has_heading(headings, "idvendor");
	table->spreads_cpus = has_heading(headings, "CPU*");
	vec_each(heading, headings) {
		struct sysstat_column column = column_of(str_copy(&table->texts, *heading));
		struct str cpu = *heading;
		/* pidstat's CPU is where the task last ran, and mpstat -T says where a CPU is. */
		if ((column.role == CPU && is_of_tasks) || (column.role == NODE && has_cpus))
			column.role = IGNORED;
		has_cpus |= column.role == CPU;
		if (is_of_interrupts && column.role == VALUE) {
			column = column_of("intr/s");
			if (str_take(&cpu, "CPU"))
				str_to_id(cpu, &column.cpu);
		}
		/* As sysstat calls it now, since NFS has the old name too. */
		if (is_of_tcp && text_equal(column.name, "retrans/s"))
			column.name = "retrseg/s";
		vec_push(&table->columns, column);
	}
	table->ends_in_text = vec_last(&table->columns)->role != VALUE;
}

void sysstat_table_free(struct sysstat_table *table)
{
	vec_free(&table->columns);
	arena_free(&table->texts);
}

static void set_device(struct log *log, struct counter_record *point, const char *kind,
		       struct str name)
{
	SCOPED(free_at) char *text =
		xasprintf("%s%s%.*s", kind, *kind ? " " : "", (int)str_size(name), name.at);
	point->scope = COUNTER_OF_DEVICE;
	point->instance_name = log_text(log, str_of(text));
}

/* False if the cell is no such key. */
static bool read_key(struct log *log, const struct sysstat_column *column, struct str cell,
		     struct counter_record *point)
{
	bool is_whole = str_is(cell, "all") || str_is(cell, "sum") || str_is(cell, "-1");
	switch (column->role) {
	case CPU:
		point->scope = is_whole ? COUNTER_OF_WHOLE : COUNTER_OF_CPU;
		return is_whole || str_to_id(cell, &point->instance);
	case PID:
	case TID:
		if (str_is(cell, "-") || (column->role == TID && str_is(cell, "0")))
			return true;
		point->scope = column->role == PID ? COUNTER_OF_PROCESS : COUNTER_OF_THREAD;
		return str_to_id(cell, &point->instance);
	case COMMAND:
		str_take(&cell, "|__");
		point->instance_name = log_text(log, cell);
		return true;
	case DEVICE:
		set_device(log, point, "", cell);
		return true;
	case INTERRUPT:
	case NODE:
	case NUMBERED:
		if (column->role != INTERRUPT || !is_whole)
			set_device(log, point, column->name, cell);
		return true;
	default:
		return true;
	}
}

static void put_on_cpu(struct log *log, struct counter_record *point, int32_t cpu)
{
	if (point->scope == COUNTER_OF_WHOLE) {
		point->scope = COUNTER_OF_CPU;
		point->instance = cpu;
		return;
	}
	SCOPED(free_at) char *name = xasprintf("on CPU %d", cpu);
	set_device(log, point, point->instance_name ? point->instance_name : "", str_of(name));
}

static struct sysstat_column column_at(const struct sysstat_table *table, size_t index)
{
	size_t last = table->columns.count - 1;
	struct sysstat_column column = table->columns.items[MIN(index, last)];
	/* The first under CPU* is the sum. */
	if (table->spreads_cpus && index > last)
		column.cpu = (int32_t)(index - last - 1);
	return column;
}

struct error *sysstat_table_read_row(const struct sysstat_table *table, struct log *log,
				     const struct table_cells *cells, int64_t time,
				     struct counter_record when)
{
	if (table->is_inventory)
		return log_skip(log);
	size_t count = table->spreads_cpus ? cells->count : table->columns.count;
	if (!table->columns.count)
		return log_misfit(log, "has no heading above it");
	if (cells->count < table->columns.count || (cells->count > count && !table->ends_in_text))
		return log_misfit(log, "does not have the columns of the heading above it");
	double *values = arena_alloc(&log->texts, count * sizeof(*values));
	when.source = table->source;
	for (size_t i = 0; i < count; i++) {
		struct sysstat_column column = column_at(table, i);
		struct str cell = cells->items[i];
		cell.end = i + 1 == count ? vec_last(cells)->end : cell.end;
		values[i] = -1;
		/* pidstat prints -1 for what it may not read, and others a dash. */
		if (column.role ? !read_key(log, &column, cell, &when)
				: !table_cell_is_missing(cell) &&
					  !read_value(cell, column.unit, &values[i]))
			return log_misfit(log, "has something else where a number belongs");
	}
	for (size_t i = 0; i < count; i++) {
		struct sysstat_column column = column_at(table, i);
		if (column.role != VALUE)
			continue;
		struct counter_record point = when;
		point.name = column.name;
		point.unit = column.unit;
		point.kind = column.kind;
		point.value = values[i];
		point.is_absent = values[i] == -1 && (!number_is_valid(cells->items[i]) ||
						      text_equal(table->source, "pidstat"));
		point.interval = column.kind == COUNTER_LEVEL ? 0 : when.interval;
		if (column.cpu != NO_ID)
			put_on_cpu(log, &point, column.cpu);
		TRY(log_emit(log, time, &point));
	}
	return NULL;
}
