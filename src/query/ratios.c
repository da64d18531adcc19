#include "query/ratios.h"

#include "base/text.h"
#include "query/event_name.h"

#define CPU_TIME "cpu time"

static const struct rule {
	const char *name, *numerator, *denominator, *unit;
	double scale;
} rules[] = {
	{ "insn per cycle", "instructions", "cycles", NULL, 1 },
	{ RATIO_GHZ, "cycles", CPU_TIME, NULL, 1 },
	{ "CPUs utilized", CPU_TIME, "time elapsed", NULL, 1 },
	{ "branch miss rate", "branch-misses", "branches", "%", 100 },
	{ "cache miss rate", "cache-misses", "cache-references", "%", 100 },
	{ "cache misses per 1k insn", "cache-misses", "instructions", NULL, 1000 },
	{ "frontend cycles idle", "stalled-cycles-frontend", "cycles", "%", 100 },
	{ "backend cycles idle", "stalled-cycles-backend", "cycles", "%", 100 },
};

struct parsed_term {
	const char *base, *modes, *core; /* interned; the last two may be "" */
	double nanoseconds;
};

struct finder {
	struct strpool names;
	VEC(struct parsed_term) terms;
	struct idmap index; /* from key_of() to a term's place plus 1 */
	struct ratios found;
};

static void finder_free(struct finder *finder)
{
	strpool_free(&finder->names);
	vec_free(&finder->terms);
	idmap_free(&finder->index);
}

static uint32_t key_of(struct finder *finder, const char *base, const struct parsed_term *term)
{
	/* A clock runs in every mode and on every core. */
	bool is_clock = text_equal(base, CPU_TIME) || text_equal(base, "time elapsed");
	SCOPED(free_at) char *key = xasprintf("%s\n%s\n%s", base, is_clock ? "" : term->modes,
					      is_clock ? "" : term->core);
	return strpool_id(&finder->names, key, strlen(key));
}

static void add_term(struct finder *finder, const struct ratio_term *given)
{
	struct event_name name =
		event_name_parse(&(struct event){ .name = given->name }, &finder->names);
	size_t length = strcspn(name.quantity, ":");
	SCOPED(free_at) char *base = xstrndup(name.quantity, length);
	bool is_cpu_time = text_equal(base, "task-clock") || text_equal(base, "cpu-clock");
	/* Old versions of perf print a clock with no unit, and then it is not known. */
	if (is_cpu_time && !given->nanoseconds)
		is_cpu_time = false;
	struct parsed_term term = {
		.base = strpool_intern(&finder->names, is_cpu_time ? CPU_TIME : base),
		.modes = name.quantity + length,
		.core = name.core_pmu && !text_equal(name.core_pmu, "cpu") ? name.core_pmu : "",
		.nanoseconds = given->nanoseconds,
	};
	vec_push(&finder->terms, term);
	uint32_t *first = idmap_at(&finder->index, key_of(finder, term.base, &term), 0);
	if (!*first)
		*first = (uint32_t)finder->terms.count;
}

static void try_rule(struct finder *finder, size_t place, const struct rule *rule)
{
	const struct parsed_term *top = &finder->terms.items[place];
	uint32_t found = idmap_get(&finder->index, key_of(finder, rule->denominator, top), 0);
	if (!found)
		return;
	const struct parsed_term *bottom = &finder->terms.items[found - 1];
	bool is_of_time = text_equal(top->base, CPU_TIME);
	/* Cycles in one mode, or on one kind of core, are no measure of the clock's speed. */
	if (text_equal(rule->name, RATIO_GHZ) &&
	    (*top->core || !text_equal(top->modes, bottom->modes)))
		return;
	vec_push(
		&finder->found,
		(struct ratio){
			.name = xasprintf("%s%s%s%s%s", rule->name, is_of_time ? "" : top->modes,
					  *top->core ? " (" : "", top->core, *top->core ? ")" : ""),
			.unit = rule->unit,
			.numerator = place,
			.denominator = found - 1,
			.scale = rule->scale * (top->nanoseconds ? top->nanoseconds : 1) /
				 (bottom->nanoseconds ? bottom->nanoseconds : 1),
		});
}

/* perf's cache events come in pairs, such as LLC-load-misses and LLC-loads. */
static void try_cache(struct finder *finder, size_t place)
{
	const char *base = finder->terms.items[place].base;
	if (!text_ends_with(base, "-load-misses") && !text_ends_with(base, "-store-misses") &&
	    !text_ends_with(base, "-prefetch-misses"))
		return;
	int stem = (int)(strlen(base) - strlen("-misses"));
	SCOPED(free_at) char *name = xasprintf("%.*s miss rate", stem, base);
	SCOPED(free_at) char *accesses =
		xasprintf("%.*s%s", stem, base, base[stem - 1] == 'h' ? "es" : "s");
	try_rule(
		finder, place,
		&(struct rule){ .name = name, .denominator = accesses, .unit = "%", .scale = 100 });
}

struct ratios ratios_find(const struct ratio_term *terms, size_t count)
{
	SCOPED(finder_free) struct finder finder = { 0 };
	for (size_t i = 0; i < count; i++)
		add_term(&finder, &terms[i]);
	for (size_t i = 0; i < count; i++) {
		const struct parsed_term *term = &finder.terms.items[i];
		if (idmap_get(&finder.index, key_of(&finder, term->base, term), 0) != i + 1)
			continue;
		for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
			if (text_equal(term->base, rules[rule].numerator))
				try_rule(&finder, i, &rules[rule]);
		}
		try_cache(&finder, i);
	}
	return finder.found;
}

void ratios_free(struct ratios *ratios)
{
	vec_each(ratio, ratios)
		free(ratio->name);
	vec_free(ratios);
}

double ratios_nanoseconds_in(const char *unit)
{
	static const char *const names[] = { "ns", "msec", "seconds", NULL };
	int index = unit ? text_index(names, unit) : -1;
	return index < 0 ? 0 : (double[]){ 1, 1e6, 1e9 }[index];
}
