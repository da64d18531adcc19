#include "views/why/excess.h"

#include <ctype.h>
#include <math.h>

/* Of one name. More would take longer and say no more. */
#define MAX_TYPICAL_SPANS 5000

/* The spans of one name. */
struct span_peers {
	double chosen; /* how many; one that --time cuts counts in part */
	struct named_spans typical;
	size_t explained; /* of those: a run may have no thread states */
};

/* What one cause takes in all the typical spans of one name. */
struct typical_time {
	uint64_t likeness;
	uint32_t name;
	double weight;
};

static void free_names(struct excess *excess)
{
	vec_each(name, &excess->names)
		vec_free(&name->typical);
	vec_free(&excess->names);
}

void excess_free(struct excess *excess)
{
	free_names(excess);
	vec_free(&excess->times);
	idmap_free(&excess->time_index);
	vec_free(&excess->of_causes);
}

struct search {
	struct excess *excess;
	const struct selection *selection;
	struct idmap names, chosen;
};

static void search_free(struct search *search)
{
	idmap_free(&search->names);
	idmap_free(&search->chosen);
}

static uint64_t name_key(const struct named_span *span)
{
	return hash_pair((uintptr_t)span->name, (uintptr_t)span->source);
}

static uint64_t identity_of(const struct named_span *span)
{
	return hash_pair(hash_pair((uint64_t)span->is.start, (uint64_t)span->is.end),
			 name_key(span));
}

/* Time that lies in two chosen spans is explained once, so only the outer one counts. */
static void count_chosen(struct search *search, const struct named_spans *chosen)
{
	const struct catalog *catalog = search->selection->catalog;
	SCOPED(free_at) int64_t *covered = xcalloc(catalog->threads.count, sizeof(*covered));
	vec_each(span, chosen) {
		uint32_t id = idmap_number(&search->names, name_key(span), 0);
		vec_extend_to(&search->excess->names, id);
		*idmap_at(&search->chosen, identity_of(span), span->is.thread) = 1;
		struct time_window part = span_kept_part(search->selection, span);
		int64_t *until = &covered[catalog->threads.items[span->is.thread].life];
		if (part.to > MAX(part.from, *until))
			search->excess->names.items[id - 1].chosen +=
				(double)(part.to - MAX(part.from, *until)) /
				(double)span_length(&span->is);
		*until = MAX(*until, part.to);
	}
}

static struct error *add_peer(void *context, const struct named_span *span)
{
	struct search *search = context;
	uint32_t id = idmap_get(&search->names, name_key(span), 0);
	struct time_window part = span_kept_part(search->selection, span);
	if (id && span->is.status == SPAN_FINISHED &&
	    part.to - part.from == span_length(&span->is) &&
	    !idmap_get(&search->chosen, identity_of(span), span->is.thread))
		vec_push(&search->excess->names.items[id - 1].typical, *span);
	return NULL;
}

/* The middle half by length, so that other slow spans do not pass for typical ones. */
static void keep_typical(struct named_spans *spans)
{
	vec_sort(spans, span_compare_slowest);
	size_t first = spans->count / 4, middle = spans->count - 2 * first;
	spans->count = MIN(middle, MAX_TYPICAL_SPANS);
	for (size_t i = 0; i < spans->count; i++)
		spans->items[i] =
			spans->items[first + (size_t)((uint64_t)i * middle / spans->count)];
}

static struct error *find_typical(struct excess *excess, const struct selection *selection,
				  bool merges_numbers, bool *has_any)
{
	SCOPED(span_scanner_free) struct span_scanner scanner = span_scanner_of(selection);
	SCOPED(vec_free) struct named_spans chosen = { 0 };
	SCOPED(search_free) struct search search = { .excess = excess, .selection = selection };
	scanner.choice.merges_numbers |= merges_numbers;
	TRY(span_scan_into(&scanner, &chosen));
	count_chosen(&search, &chosen);
	scanner.choice.slowest = 0;
	scanner.choice.has_longer_than = false;
	TRY(span_scan(&scanner, add_peer, &search));
	vec_each(name, &excess->names) {
		keep_typical(&name->typical);
		*has_any |= name->typical.count != 0;
	}
	return NULL;
}

struct error *excess_prepare(struct excess *excess, const struct selection *selection)
{
	bool has_any = false;
	if (!span_choice_is_by_length(&selection->filter.spans))
		return NULL;
	excess->chosen_count = selection->span_count;
	TRY(find_typical(excess, selection, false, &has_any));
	if (has_any)
		return NULL;
	/* Android has each frame's number in its name. */
	free_names(excess);
	return find_typical(excess, selection, true, &has_any);
}

/* The threads of a pool differ in a number, and any of them may have had the turn. */
static uint64_t hash_thread(const struct thread *thread)
{
	uint64_t hash = thread->name ? 0 : (uint32_t)thread->tid;
	for (const char *at = thread->name; at && *at; at++)
		hash = isdigit((unsigned char)*at) ? hash : hash_pair(hash, (unsigned char)*at);
	return hash;
}

/* By id: equal for causes that differ only in which thread had the span, or which of a pool's
 * threads did the work. The caller owns the array. */
static uint64_t *likenesses_of(const struct causes *causes)
{
	const struct stack_view *view = causes->view;
	uint64_t *likenesses = xcalloc(causes->all.count + 1, sizeof(*likenesses));
	for (size_t id = 1; id < causes->all.count; id++) {
		const struct cause *cause = &causes->all.items[id];
		uint64_t hash = hash_pair(likenesses[cause->parent],
					  cause->state * CAUSE_GAPS + cause->gap + 1);
		if (cause->parent)
			hash = hash_pair(hash,
					 hash_thread(&view->catalog->threads.items[cause->thread]));
		for (uint32_t node = cause->node; node; node = view->nodes.items[node].parent)
			hash = hash_pair(hash, node_function_key(view, node));
		likenesses[id] = hash;
	}
	return likenesses;
}

/* False if nothing is known of its thread. */
static bool explain_span(struct walk *walk, const struct selection *selection,
			 const struct span *span)
{
	const struct life_history *life = history_of_life(
		walk->history, selection->catalog->threads.items[span->thread].life);
	if (!life)
		return false;
	for (size_t i = history_find_interval(life, span->start);
	     i < life->intervals.count && life->intervals.items[i].start < span->end; i++) {
		if (selection_keeps_cpu(selection, life->intervals.items[i].cpu))
			walk_interval(walk, &life->intervals.items[i],
				      (struct time_window){ .from = span->start, .to = span->end });
	}
	return true;
}

static void add_times(struct excess *excess, uint32_t name, const struct causes *causes)
{
	SCOPED(free_at) uint64_t *likenesses = likenesses_of(causes);
	for (size_t id = 1; id < causes->all.count; id++) {
		uint32_t place = idmap_number(&excess->time_index, likenesses[id], name);
		if (place > excess->times.count)
			vec_push(&excess->times,
				 (struct typical_time){ .likeness = likenesses[id], .name = name });
		excess->times.items[place - 1].weight += (double)causes->all.items[id].weight;
	}
}

void excess_add_run(struct excess *excess, const struct selection *selection,
		    struct history *history, uint32_t run)
{
	SCOPED(walk_free) struct walk walk = { .history = history };
	vec_each(name, &excess->names) {
		if (!name->typical.count)
			continue;
		SCOPED(causes_free) struct causes causes = { .view = &selection->view };
		walk.causes = &causes;
		vec_each(span, &name->typical)
			name->explained +=
				span->run == run && explain_span(&walk, selection, &span->is);
		add_times(excess, row_id(&excess->names, name), &causes);
	}
}

struct like_causes {
	double chosen, typical;
};

/* Like causes share the typical time between them, by their weights. */
void excess_finish(struct excess *excess, const struct causes *causes)
{
	vec_each(name, &excess->names)
		excess->typical_count += name->explained;
	if (!excess->typical_count)
		return;
	SCOPED(idmap_free) struct idmap index = { 0 };
	SCOPED(vec_free) VEC(struct like_causes) sums = { 0 };
	SCOPED(free_at) uint64_t *likenesses = likenesses_of(causes);
	for (size_t id = 1; id < causes->all.count; id++) {
		uint32_t place = idmap_number(&index, likenesses[id], 0);
		vec_extend_to(&sums, place);
		sums.items[place - 1].chosen += (double)causes->all.items[id].weight;
	}
	double wall = 0;
	vec_each(time, &excess->times) {
		const struct span_peers *name = &excess->names.items[time->name];
		double weight = time->weight * name->chosen / (double)name->explained;
		uint32_t place = idmap_get(&index, time->likeness, 0);
		if (place)
			sums.items[place - 1].typical += weight;
		wall += weight;
	}
	excess->typical_wall = llround(fmin(wall, 0x1p62));
	vec_extend_to(&excess->of_causes, causes->all.count + 1);
	for (size_t id = 1; id < causes->all.count; id++) {
		const struct like_causes *sum =
			&sums.items[idmap_get(&index, likenesses[id], 0) - 1];
		int64_t weight = causes->all.items[id].weight;
		if (weight)
			excess->of_causes.items[id] =
				weight -
				llround(fmin(sum->typical * (double)weight / sum->chosen, 0x1p62));
	}
}
