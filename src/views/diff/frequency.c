/*
 * At a higher frequency, code that computes takes less time and as many cycles, while code that
 * waits for memory takes as long and more cycles. Real code lies between, so the frequency leaves a
 * range of doubt. Each row goes by the frequency at its own samples.
 */
#include "views/diff/frequency.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "output/value.h"
#include "query/frequency.h"

#define NOTABLE_SHARE 0.01
/* If only one frequency is known, the one before it may have been this much higher or lower. */
#define UNKNOWN_FACTOR 10

/* A cost is reused to sum these over stacks: the weight, and that times each bound. */
static struct cost clocked_cost(double weight, double low, double high)
{
	return (struct cost){ .samples = weight,
			      .weight = weight * low,
			      .weight_squares = weight * high };
}

static struct interval mean_frequency(const struct cost *clocked)
{
	return (struct interval){ .low = clocked->weight / clocked->samples,
				  .high = clocked->weight_squares / clocked->samples };
}

struct clocked_side {
	struct cpu_clocks clocks;
	struct interval unknown; /* what to assume where the capture does not say */
	struct profile profile;  /* the side's, but for its entries, which have clocked costs */
	struct idmap entry_kinds, entry_index;
	bool is_by_cpu;
	struct cost whole;
	struct key_cost *rows; /* in the order of the diff's */
};

struct clocked {
	struct clocked_side sides[SIDE_COUNT];
	bool counts_cycles, has_frequencies;
};

static void clocked_free(struct clocked *clocked)
{
	each_side(side) {
		cpu_clocks_free(&clocked->sides[side].clocks);
		vec_free(&clocked->sides[side].profile.entries);
		idmap_free(&clocked->sides[side].entry_kinds);
		idmap_free(&clocked->sides[side].entry_index);
		free(clocked->sides[side].rows);
	}
}

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct clocked_side *side = context;
	struct interval frequency;
	if (!cpu_clocks_at(&side->clocks, sample->run, sample->cpu, sample->time, &frequency.low,
			   &frequency.high))
		frequency = side->unknown;
	struct cost cost = clocked_cost(fabs(sample->weight), frequency.low, frequency.high);
	uint32_t entry = idmap_get(&side->entry_index, pack_ids(sample->thread, sample->node),
				   idmap_get(&side->entry_kinds,
					     (uint32_t)(side->is_by_cpu ? sample->cpu : NO_ID),
					     sample_traits(&side->profile.selection, sample)));
	if (entry)
		cost_add(&side->profile.entries.items[entry - 1].cost, &cost);
	cost_add(&side->whole, &cost);
	return NULL;
}

static void add_row(void *rows, uint32_t run, uint32_t key, const struct key_cost *cost)
{
	struct key_cost *row = (struct key_cost *)rows + key;
	(void)run;
	cost_add(&row->self, &cost->self);
	cost_add(&row->total, &cost->total);
}

static struct error *clock_samples(struct clocked_side *out, const struct diff *diff,
				   const struct diff_side *side)
{
	out->profile = *side->profile;
	memset(&out->profile.entries, 0, sizeof(out->profile.entries));
	out->is_by_cpu = diff->options.grouping->parts & GROUP_CPU;
	vec_each(entry, &side->profile->entries) {
		vec_push(&out->profile.entries, (struct profile_entry){ .thread = entry->thread,
									.node = entry->node,
									.cpu = entry->cpu });
		uint32_t kind =
			idmap_number(&out->entry_kinds, (uint32_t)entry->cpu, entry->traits);
		*idmap_at(&out->entry_index, pack_ids(entry->thread, entry->node), kind) =
			(uint32_t)out->profile.entries.count;
	}
	TRY(profile_each_sample(side->profile, add_sample, out));
	costs_by_run(&out->profile, &(struct run_cost_request){ .node_keys = side->node_keys,
								.entry_keys = side->entry_keys,
								.key_count = diff->key_count,
								.pairs = diff->pairs,
								.visit = add_row,
								.context = out->rows });
	return NULL;
}

/* Time that is not sampled on a CPU, such as a wait, goes by the mean over the run. */
static void clock_whole(struct clocked_side *side, const struct catalog *catalog)
{
	SCOPED(vec_free) struct residencies rows = cpu_clocks_residencies(&side->clocks, catalog);
	vec_each(row, &rows) {
		struct cost cost = row->kilohertz > 0
					   ? clocked_cost((double)row->duration, row->kilohertz,
							  row->kilohertz)
					   : clocked_cost((double)row->duration, side->unknown.low,
							  side->unknown.high);
		cost_add(&side->whole, &cost);
	}
	if (!rows.count)
		side->whole = clocked_cost(1, side->unknown.low, side->unknown.high);
}

/* After over before. A row that a side lacks goes by that side's whole. */
static struct interval frequency_ratio(const struct clocked *clocked, const struct cost *before,
				       const struct cost *after)
{
	struct interval from =
		mean_frequency(before->samples > 0 ? before : &clocked->sides[BEFORE].whole);
	struct interval to =
		mean_frequency(after->samples > 0 ? after : &clocked->sides[AFTER].whole);
	return (struct interval){ .low = to.low / from.high, .high = to.high / from.low };
}

static struct interval factor_of(const struct clocked *clocked, struct interval ratio)
{
	if (clocked->counts_cycles)
		ratio = (struct interval){ .low = 1 / ratio.high, .high = 1 / ratio.low };
	return (struct interval){ .low = fmin(ratio.low, 1), .high = fmax(ratio.high, 1) };
}

static bool is_notable(struct interval factor)
{
	return factor.low < 1 - DIFF_NOTABLE_FREQUENCY_CHANGE ||
	       factor.high > 1 + DIFF_NOTABLE_FREQUENCY_CHANGE;
}

void diff_widen_change(struct change *change, struct interval factor, double min_change)
{
	if (!is_notable(factor))
		return;
	struct interval *interval = &change->interval;
	*interval = (struct interval){ .low = (1 + interval->low) * factor.low - 1,
				       .high = (1 + interval->high) * factor.high - 1 };
	bool holds = interval->low > -min_change && interval->high < min_change;
	if (change->verdict == VERDICT_SLOWER)
		holds = interval->low > 0 && (1 + change->size) * factor.low - 1 >= min_change;
	if (change->verdict == VERDICT_FASTER)
		holds = interval->high < 0 && (1 + change->size) * factor.high - 1 <= -min_change;
	if (!holds)
		change->verdict = VERDICT_UNSURE;
}

/* Returns whether it took back a finding. */
static bool discount(struct diff *diff, struct diff_measure *measure, struct interval factor)
{
	struct change *change = &measure->change;
	if (!is_notable(factor))
		return false;
	if ((1 + change->interval.low) * factor.high > 1 || measure == &diff->overall)
		diff->rise_behind_frequency =
			fmax(diff->rise_behind_frequency, (1 + change->size) * factor.high - 1);
	if (fmax(measure->shares[BEFORE], measure->shares[AFTER]) >= NOTABLE_SHARE)
		diff->frequency_factor =
			(struct interval){ .low = fmin(diff->frequency_factor.low, factor.low),
					   .high = fmax(diff->frequency_factor.high, factor.high) };
	bool was_finding = verdict_is_finding(change->verdict);
	measure->frequency_share = 1 - factor.low;
	diff_widen_change(change, factor, diff->options.min_change);
	return was_finding && !verdict_is_finding(change->verdict);
}

static struct number_text describe_frequency(const struct clocked_side *side)
{
	struct number_text out = { "unknown" };
	struct interval mean = mean_frequency(&side->whole);
	if (side->clocks.cpus.count && mean.high > mean.low * (1 + DIFF_NOTABLE_FREQUENCY_CHANGE))
		snprintf(out.text, sizeof(out.text), "%.3g to %.3g GHz", mean.low / 1e6,
			 mean.high / 1e6);
	else if (side->clocks.cpus.count)
		snprintf(out.text, sizeof(out.text), "%.3g GHz", (mean.low + mean.high) / 2e6);
	return out;
}

static void warn(struct warnings *warnings, const struct clocked *clocked)
{
	warnings_add(
		warnings,
		"the CPU's frequency moved: its mean is %s before, and %s after; a change that "
		"this may explain is unsure",
		describe_frequency(&clocked->sides[BEFORE]).text,
		describe_frequency(&clocked->sides[AFTER]).text);
}

static void discount_all(struct diff *diff, const struct clocked *clocked)
{
	const struct clocked_side *before = &clocked->sides[BEFORE],
				  *after = &clocked->sides[AFTER];
	struct interval whole = frequency_ratio(clocked, &before->whole, &after->whole);
	size_t taken_back = diff->options.normalize
				    ? 0
				    : discount(diff, &diff->overall, factor_of(clocked, whole));
	/* What every row has in common leaves their shares alone. */
	double common = diff->options.normalize ? sqrt(whole.low * whole.high) : 1;
	for (size_t i = 0; i < diff->rows.count; i++) {
		const struct key_cost *from = &before->rows[i], *to = &after->rows[i];
		struct interval self = frequency_ratio(clocked, &from->self, &to->self);
		struct interval total = frequency_ratio(clocked, &from->total, &to->total);
		taken_back += discount(diff, &diff->rows.items[i].self,
				       factor_of(clocked, (struct interval){ self.low / common,
									     self.high / common }));
		taken_back +=
			discount(diff, &diff->rows.items[i].total,
				 factor_of(clocked, (struct interval){ total.low / common,
								       total.high / common }));
	}
	if (taken_back || is_notable(whole))
		warn(&diff->warnings, clocked);
}

static bool counts(const struct diff *diff, const char *name)
{
	const char *quantity = diff->sides[AFTER].profile->events->parsed.quantity;
	return quantity && strcspn(quantity, ":") == strlen(name) &&
	       text_starts_with(quantity, name);
}

static struct error *load_clocks(struct clocked *clocked,
				 const struct selection *const selections[SIDE_COUNT])
{
	struct interval seen = { .low = INFINITY };
	each_side(side) {
		struct cpu_clocks *clocks = &clocked->sides[side].clocks;
		TRY(cpu_clocks_load(clocks, selections[side]->database, selections[side]->runs));
		seen = (struct interval){ fmin(seen.low, clocks->lowest),
					  fmax(seen.high, clocks->highest) };
	}
	clocked->has_frequencies = seen.high > 0;
	each_side(side) {
		struct clocked_side *out = &clocked->sides[side];
		double factor =
			seen.low == seen.high && out->clocks.cpus.count ? UNKNOWN_FACTOR : 1;
		out->unknown = (struct interval){ seen.low / factor, seen.high * factor };
	}
	return NULL;
}

struct error *diff_discount_frequency(struct diff *diff)
{
	SCOPED(clocked_free) struct clocked clocked = { .counts_cycles = counts(diff, "cycles") };
	bool is_sampled =
		clocked.counts_cycles || counts(diff, "cpu-clock") || counts(diff, "task-clock");
	diff->frequency_factor = (struct interval){ .low = 1, .high = 1 };
	if (diff->basis == BASIS_IDENTICAL || (!is_sampled && diff->unit != UNIT_NANOSECONDS))
		return NULL;
	TRY(load_clocks(&clocked,
			(const struct selection *[]){ &diff->sides[BEFORE].profile->selection,
						      &diff->sides[AFTER].profile->selection }));
	if (!clocked.has_frequencies)
		return NULL;
	each_side(side) {
		struct clocked_side *out = &clocked.sides[side];
		out->rows = xcalloc(diff->rows.count + 1, sizeof(*out->rows));
		if (is_sampled)
			TRY(clock_samples(out, diff, &diff->sides[side]));
		if (!(out->whole.samples > 0))
			clock_whole(out, diff->sides[side].profile->catalog);
	}
	discount_all(diff, &clocked);
	return NULL;
}

struct error *diff_frequency_factor(const struct selection *before, const struct selection *after,
				    struct warnings *warnings, struct interval *factor)
{
	SCOPED(clocked_free) struct clocked clocked = { 0 };
	struct clocked_side *sides = clocked.sides;
	*factor = (struct interval){ .low = 1, .high = 1 };
	TRY(load_clocks(&clocked, (const struct selection *[]){ before, after }));
	if (!clocked.has_frequencies)
		return NULL;
	clock_whole(&sides[BEFORE], before->catalog);
	clock_whole(&sides[AFTER], after->catalog);
	struct interval ratio =
		frequency_ratio(&clocked, &sides[BEFORE].whole, &sides[AFTER].whole);
	if (is_notable(ratio)) {
		*factor = factor_of(&clocked, ratio);
		warn(warnings, &clocked);
	}
	return NULL;
}
