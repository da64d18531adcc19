#include "formats/counters/proc_line.h"

#include "formats/counters/number.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_()."

static bool read_count(struct str text, double *out)
{
	return str_consists_of(text, "-0123456789") && number_read(text, '.', out);
}

/* "kmalloc-4k 120 128 4096 8 8 : tunables 0 0 0 : slabdata 16 16 0" */
static enum proc_line_type parse_slab(struct str line, const char *colon, struct proc_line *out)
{
	double unused;
	line.end = colon;
	for (int i = 0; i < 4; i++) {
		if (!read_count(str_drop_word(&line), &unused))
			return PROC_UNKNOWN;
	}
	if (!read_count(str_drop_word(&line), &out->value))
		return PROC_UNKNOWN;
	out->name = str_trim(line);
	out->unit = "objects";
	out->source = SOURCE_SLABINFO;
	return str_empty(out->name) ? PROC_UNKNOWN : PROC_VALUE;
}

static enum proc_line_type parse_vmstat(struct str line, struct proc_line *out)
{
	static const char *const levels[] = { "nr_", "workingset_nodes", NULL };
	static const char *const totals[] = { "nr_dirtied",       "nr_written", "nr_vmscan_",
					      "nr_foll_pin_",     "nr_tlb_",    "nr_throttled_",
					      "nr_pages_scanned", NULL };
	out->name = str_take_word(&line);
	out->source = SOURCE_VMSTAT_FILE;
	bool is_level = str_starts_any(out->name, levels) && !str_starts_any(out->name, totals);
	out->kind = is_level ? COUNTER_LEVEL : COUNTER_CUMULATIVE;
	return !str_empty(out->name) && *out->name.at >= 'a' &&
			       str_consists_of(out->name, NAME_CHARACTERS) &&
			       read_count(str_trim(line), &out->value)
		       ? PROC_VALUE
		       : PROC_UNKNOWN;
}

static enum proc_line_type parse_field(struct str value, struct proc_line *out)
{
	static const char *const of_tasks[] = { "Vm", "Rss", "HugetlbPages", NULL };
	static const char *const counted[] = { "Threads", "FDSize", NULL };
	static const char *const other_fields[] = {
		"Umask",   "State",       "Tgid",     "Ngid",  "PPid", "TracerPid", "Uid",
		"Gid",     "Groups",      "NS",       "Sig",   "Shd",  "Cap",       "NoNewPrivs",
		"Seccomp", "Speculation", "Cpus_",    "Mems_", "Core", "THP_",      "Kthread",
		"untag_",  "x86_",        "SleepAVG", NULL
	};
	if (str_is(out->name, "Name")) {
		out->name = value;
		return PROC_TASK_NAME;
	}
	if (str_is(out->name, "Pid"))
		return str_to_id(value, &out->pid) ? PROC_TASK_ID : PROC_UNKNOWN;
	bool is_of_task = str_starts_any(out->name, of_tasks) && !str_starts(out->name, "Vmalloc");
	if (str_drop(&value, "kB")) {
		out->unit = "kB";
	} else if (str_ends(out->name, "_ctxt_switches")) {
		out->kind = COUNTER_CUMULATIVE;
		is_of_task = true;
	} else if (str_is_any(out->name, counted)) {
		is_of_task = true;
	} else if (!str_starts(out->name, "HugePages_")) {
		return str_starts_any(out->name, other_fields) ? PROC_NO_VALUE : PROC_UNKNOWN;
	}
	out->source = is_of_task ? SOURCE_PROCESS_STATUS : SOURCE_MEMINFO;
	return read_count(str_trim(value), &out->value) ? PROC_VALUE : PROC_UNKNOWN;
}

/* grep puts "/proc/123/status:" before a line if it reads several files. */
static void take_path(struct str *line, int32_t *pid)
{
	const char *colon = str_first(*line, ':');
	if (!colon || !str_take(line, "/proc/"))
		return;
	str_take_id(line, pid);
	line->at = colon + 1;
}

enum proc_line_type proc_line_parse(struct str line, struct proc_line *out)
{
	*out = (struct proc_line){ .pid = NO_ID };
	take_path(&line, &out->pid);
	if (str_starts(line, "slabinfo - version") || str_starts(line, "# name "))
		return PROC_NO_VALUE;
	const char *colon = str_find(line, ": tunables ");
	if (colon)
		return parse_slab(line, colon, out);
	colon = str_first(line, ':');
	if (!colon)
		return parse_vmstat(line, out);
	out->name = (struct str){ .at = line.at, .end = colon };
	if (str_empty(out->name) || !is_letter(*line.at) ||
	    !str_consists_of(out->name, NAME_CHARACTERS))
		return PROC_UNKNOWN;
	return parse_field(str_trim((struct str){ .at = colon + 1, .end = line.end }), out);
}
