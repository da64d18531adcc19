#include "views/counters/growth.h"

#include <math.h>

#include "base/text.h"
#include "views/counters/text.h"
#include "views/leaks/presets.h"

const char *const growth_result_names[] = { "passed", "failed", "cannot tell", NULL };

static char *describe_rise(const struct counter_row *row, const char *verb, const char *rest)
{
	SCOPED(free_at) char *name = counter_describe(row->counter);
	SCOPED(free_at) char *slope = counter_describe_slope(row, true);
	return xasprintf("%s %s by %s%s", name, verb, slope, rest);
}

static char *find_lack_of_evidence(const struct counter_summary *summary)
{
	if (!summary->tested)
		return xasprintf("no counter has the %d points that a trend needs; log for longer",
				 TREND_FEWEST_POINTS);
	if (summary->rows.items->trend.may_rise)
		return describe_rise(summary->rows.items, "may be rising",
				     "; log for longer, or choose other counters with --name");
	/* A short life is no leak, but a counter that the log only began or ceased to list may be.
	 */
	vec_each(row, &summary->rows) {
		if (row->trend.is_tested || row->counter->kind != COUNTER_LEVEL ||
		    row->counter->scope != COUNTER_OF_WHOLE ||
		    !(row->totals.last > row->totals.first) || row->totals.last < row->totals.max ||
		    row->totals.first > row->totals.min)
			continue;
		return xasprintf("%s rose, but has too few points for a trend; log for longer, or "
				 "choose other counters with --name",
				 row->counter->name);
	}
	each_row(note, &summary->catalog->notes) {
		if (!run_set_has(summary->runs, note->run))
			continue;
		if (note->kind == NOTE_LOST || note->kind == NOTE_DAMAGED ||
		    note->id == NOTE_POINTS_SKIPPED)
			return xasprintf("some points may be missing: %s", note->message);
	}
	return NULL;
}

struct growth_gate growth_check(const struct counter_summary *summary)
{
	if (summary->rising) {
		SCOPED(free_at) char *rest =
			summary->rising > 1 ? xasprintf(", and %zu more", summary->rising - 1)
					    : xstrdup("");
		return (struct growth_gate){ GROWTH_FAILED, describe_rise(summary->rows.items,
									  "is rising", rest) };
	}
	char *reason = find_lack_of_evidence(summary);
	return (struct growth_gate){ reason ? GROWTH_CANNOT_TELL : GROWTH_PASSED, reason };
}

/* The first that is rising speaks. */
static const struct clue {
	const char *counters[6], *preset, *finding;
} clues[] = {
	{ { "SUnreclaim", "nr_slab_unreclaimable" },
	  "slab",
	  "Kernel objects are piling up. A log of /proc/slabinfo would name their cache" },
	{ { "Percpu" }, "percpu", "Per-CPU memory is piling up" },
	{ { "RssAnon", "VmData", "VmRSS", "RSS", "rss_stat.anon" },
	  "malloc",
	  "A process's memory is growing" },
	{ { "gpu_mem_total" }, "kgsl", "GPU memory is piling up" },
	{ { "Slab", "kbslab" },
	  "slab",
	  "Kernel objects are piling up, which SUnreclaim in /proc/meminfo tells from a cache" },
};

static struct leak_advice advice_of(const struct counter *counter, const char *preset_name,
				    char *finding)
{
	const struct leak_preset *preset = leak_presets;
	while (!text_equal(preset->name, preset_name))
		preset++;
	const char *pid = strstr(preset->recording, "-p PID");
	bool has_pid = pid && counter->scope == COUNTER_OF_PROCESS && counter->instance != NO_ID;
	return (struct leak_advice){
		.counter = counter,
		.finding = finding,
		.record = has_pid ? xasprintf("%.*s-p %d%s", (int)(pid - preset->recording),
					      preset->recording, counter->instance,
					      pid + strlen("-p PID"))
				  : xstrdup(preset->recording),
		.analyse = xasprintf("pdb leaks --preset %s", preset->name),
	};
}

/* "kmalloc-4k", "kmalloc-cg-512" and "kmalloc-4096" say how large their objects are. */
static double object_size(const char *cache)
{
	const char *size = strrchr(cache, '-');
	char *unit = NULL;
	double bytes = size && strstr(cache, "kmalloc-") ? (double)strtoul(size + 1, &unit, 10) : 0;
	return unit && *unit ? text_equal(unit, "k") * 1024 * bytes : bytes;
}

static struct leak_advice advice_on_cache(const struct counter_row *row)
{
	const struct counter *cache = row->counter;
	double size = object_size(cache->name);
	SCOPED(free_at) char *bytes =
		size > 0 && cache->has_times && cache->unit && text_equal(cache->unit, "objects")
			? xasprintf(", by %s an hour",
				    format_number(3600 * row->trend.slope * size, STYLE_BYTES).text)
			: xstrdup("");
	struct leak_advice advice = advice_of(
		cache, "slab", xasprintf("The slab cache %s is growing%s", cache->name, bytes));
	advice.cache = cache->name;
	return advice;
}

struct leak_advice leak_advice_find(const struct counter_summary *summary)
{
	const struct counter_row *rising = summary->rows.items;
	for (size_t i = 0; i < summary->rising; i++) {
		const char *source = rising[i].counter->source;
		if (source && text_equal(source, SOURCE_SLABINFO))
			return advice_on_cache(&rising[i]);
	}
	for (const struct clue *clue = clues; clue < clues + COUNT_OF(clues); clue++) {
		for (size_t i = 0; i < summary->rising; i++) {
			if (text_index(clue->counters, rising[i].counter->name) >= 0)
				return advice_of(rising[i].counter, clue->preset,
						 xstrdup(clue->finding));
		}
	}
	vec_each(row, &summary->rows) {
		const char *name = row->counter->name;
		if (row->trend.verdict == TREND_FALLING &&
		    (text_equal(name, "MemAvailable") || text_equal(name, "kbavail")))
			return advice_of(
				row->counter, "pages",
				xstrdup("Available memory is falling, as it does when a driver keeps whole pages"));
	}
	return (struct leak_advice){ 0 };
}

void leak_advice_free(struct leak_advice *advice)
{
	free(advice->finding);
	free(advice->record);
	free(advice->analyse);
}
