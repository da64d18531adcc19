#include "views/leaks/compare.h"

#include "base/text.h"
#include "names/stable.h"
#include "views/leaks/render.h"
#include "views/leaks/stacks.h"
#include "views/leaks/trend.h"

/* Rows are paired by their functions' names, since a fix moves lines and addresses. Where several
 * have the same names, each of these in turn pairs those that are left. */
enum likeness { SAME_PLACES, SAME_SIZE_AND_TREND, SAME_SIZE, SAME_NAMES, LIKENESSES };

/* A row of either side. One of BEFORE stands for its like in all runs. */
struct party {
	const struct leak_row *row;
	uint32_t names, places;
	uint32_t partner; /* of AFTER's: an id among BEFORE's; of BEFORE's: whether it has any */
	uint32_t next;    /* with the same key, in this pass */
	bool is_outstanding_after;
	struct leak_classes later; /* what its partners did, if they left nothing outstanding */
	struct leak_before before;
};

struct parties {
	struct party *items; /* from 1 */
	size_t count, capacity;
};

struct comparer {
	struct leaks *after;
	const struct leaks *before;
	struct strpool texts;
	struct idmap paths;
	struct parties olds, news;
};

static uint32_t text_id(struct comparer *comparer, const char *text)
{
	return text ? strpool_id(&comparer->texts, text, strlen(text)) : 0;
}

static uint32_t extend(struct comparer *comparer, uint32_t path, uint64_t step)
{
	return idmap_number(&comparer->paths, step, path);
}

/* `known` holds the answers, by function. */
static uint32_t function_id(struct comparer *comparer, const struct stack_view *view, uint32_t node,
			    uint32_t *known)
{
	uint32_t *id = &known[node_frame(view, node)->function];
	if (!*id) {
		const char *name = node_function(view, node)->name;
		SCOPED(free_at) char *stable =
			name ? name_stable(name)
			     : name_stable_of_binary(node_dso(view, node)->name);
		*id = text_id(comparer, stable);
	}
	return *id;
}

/* Ids of tasks differ from one recording to the next, so they are left out. */
static uint32_t key_of_group(struct comparer *comparer, const struct leaks *leaks,
			     const struct leak_row *row)
{
	uint32_t key =
		extend(comparer, 0, pack_ids(row->is_imported, text_id(comparer, row->value)));
	if (leaks->grouping == LEAKS_BY_PROCESS)
		key = extend(comparer, key,
			     pack_ids(row->interrupt, text_id(comparer, row->process)));
	if (!leaks->shared_grouping)
		return key;
	struct group group = row->group;
	group.pid = group.tid = 0;
	SCOPED(free_at) char *text = group_describe(leaks->shared_grouping, &group);
	return extend(comparer, key, text_id(comparer, text));
}

static struct party party_of(struct comparer *comparer, const struct leaks *leaks,
			     const struct leak_row *row, uint32_t *known)
{
	const struct stack_view *view = &leaks->selection.view;
	struct party party = { .row = row, .names = key_of_group(comparer, leaks, row) };
	party.places = extend(comparer, party.names, text_id(comparer, row->call_site));
	for (uint32_t node = row->caller; node; node = view->nodes.items[node].parent) {
		uint32_t function = function_id(comparer, view, node, known);
		party.names = extend(comparer, party.names, function);
		if (leaks->grouping == LEAKS_BY_FUNCTION) {
			party.places = party.names;
			break;
		}
		party.places =
			extend(comparer, party.places,
			       pack_ids(function, (uint32_t)leak_frame_identity(view, node)));
	}
	return party;
}

static void list_olds(struct comparer *comparer)
{
	const struct leaks *leaks = comparer->before;
	SCOPED(free_at) uint32_t *known =
		xcalloc(leaks->selection.catalog->functions.count, sizeof(*known));
	SCOPED(idmap_free) struct idmap repeats = { 0 };
	SCOPED(idmap_free) struct idmap ids = { 0 };
	double runs = (double)selection_run_count(&leaks->selection);
	vec_extend_to(&comparer->olds, 1);
	vec_each(row, &leaks->rows) {
		struct party party = party_of(comparer, leaks, row, known);
		uint32_t *id =
			idmap_at(&ids, party.places, ++*idmap_at(&repeats, party.places, row->run));
		if (!*id) {
			vec_push(&comparer->olds, party);
			*id = last_id(&comparer->olds);
		}
		struct leak_before *before = &comparer->olds.items[*id].before;
		before->outstanding.count += row->classes.outstanding.count / runs;
		before->outstanding.bytes += row->classes.outstanding.bytes / runs;
		before->bytes_per_second += row->bytes_per_second / runs;
		before->count_per_second += row->count_per_second / runs;
		before->is_growing |= row->trend == TREND_GROWING;
	}
}

static void list_news(struct comparer *comparer)
{
	const struct leaks *leaks = comparer->after;
	SCOPED(free_at) uint32_t *known =
		xcalloc(leaks->selection.catalog->functions.count, sizeof(*known));
	vec_extend_to(&comparer->news, 1);
	vec_each(row, &leaks->rows)
		vec_push(&comparer->news, party_of(comparer, leaks, row, known));
	vec_each(row, &leaks->settled_rows)
		vec_push(&comparer->news, party_of(comparer, leaks, row, known));
}

static uint32_t key_of(struct comparer *comparer, const struct party *party, enum likeness likeness)
{
	const struct amount *made = &party->row->classes.allocated;
	if (likeness == SAME_PLACES || likeness == SAME_NAMES)
		return likeness == SAME_PLACES ? party->places : party->names;
	uint32_t key = extend(comparer, party->names,
			      (uint64_t)MIN(made->bytes / MAX(made->count, 1), 0x1p63));
	return likeness == SAME_SIZE ? key : extend(comparer, key, party->row->trend);
}

/* Each run of AFTER takes each of BEFORE's rows once. `taken` is by that row and the run. */
static void pair_alike(struct comparer *comparer, enum likeness likeness, struct idmap *taken)
{
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	SCOPED(idmap_free) struct idmap cursors = { 0 }; /* the next to try, plus 1 */
	struct party *olds = comparer->olds.items;
	for (uint32_t id = last_id(&comparer->olds); id; id--) {
		uint32_t *first = idmap_at(&firsts, key_of(comparer, &olds[id], likeness), 0);
		olds[id].next = *first;
		*first = id;
	}
	each_row(party, &comparer->news) {
		if (party->partner)
			continue;
		uint32_t key = key_of(comparer, party, likeness), run = party->row->run;
		uint32_t *cursor = idmap_at(&cursors, key, run);
		uint32_t id = *cursor ? *cursor - 1 : idmap_get(&firsts, key, 0);
		while (id && idmap_get(taken, id, run))
			id = olds[id].next;
		*cursor = id + 1;
		if (id)
			*idmap_at(taken, party->partner = id, run) = olds[id].partner = true;
	}
}

static int rank_of(const struct leak_row *row)
{
	return row->trend == TREND_GROWING ? 2 : row->before.is_growing;
}

static int compare_rows(const void *left, const void *right)
{
	const struct leak_row *a = left, *b = right;
	int order = COMPARE(rank_of(b), rank_of(a));
	if (!order)
		order = COMPARE(MAX(b->classes.outstanding.bytes, b->before.outstanding.bytes),
				MAX(a->classes.outstanding.bytes, a->before.outstanding.bytes));
	if (!order)
		order = COMPARE(MAX(b->classes.outstanding.count, b->before.outstanding.count),
				MAX(a->classes.outstanding.count, a->before.outstanding.count));
	return order ? order : COMPARE(a->place, b->place);
}

static void list_rows(struct comparer *comparer)
{
	struct leaks *after = comparer->after;
	each_row(party, &comparer->news) {
		struct party *old = &comparer->olds.items[party->partner];
		struct leak_row row = *party->row;
		row.before = old->before;
		if (row_id(&comparer->news, party) > after->rows.count) {
			leak_classes_add(&old->later, &row.classes);
			continue;
		}
		old->is_outstanding_after = true;
		vec_push(&after->compared_rows, row);
	}
	each_row(old, &comparer->olds) {
		if (old->is_outstanding_after)
			continue;
		struct leak_row row = *old->row;
		row.before = old->before;
		row.classes = old->later;
		row.trend = TREND_GONE;
		row.bytes_per_second = row.count_per_second = 0;
		row.is_sure = false;
		vec_push(&after->compared_rows, row);
	}
	vec_each(row, &after->compared_rows)
		row->place = row_id(&after->compared_rows, row);
	vec_sort(&after->compared_rows, compare_rows);
}

/* The processes of BEFORE that AFTER has too, by their names or by their stacks. */
static void find_present_processes(struct comparer *comparer, struct idmap *present)
{
	const struct catalog *catalog = comparer->after->selection.catalog;
	each_row(thread, &catalog->threads) {
		const struct process *process = &catalog->processes.items[thread->process];
		if (!comparer->after->selection.kept_threads
			     .items[row_id(&catalog->threads, thread)])
			continue;
		*idmap_at(present, text_id(comparer, thread->name), 0) = true;
		*idmap_at(present, text_id(comparer, process->name), 0) = true;
	}
	each_row(old, &comparer->olds)
		*idmap_at(present, text_id(comparer, old->row->process), 0) |= old->partner;
}

/* A leak also seems to be gone if nothing set it off. */
static void check_evidence(struct comparer *comparer)
{
	struct leaks *after = comparer->after;
	SCOPED(idmap_free) struct idmap present = { 0 };
	find_present_processes(comparer, &present);
	size_t idle = 0;
	SCOPED(free_at) char *first_idle = NULL;
	each_row(old, &comparer->olds) {
		if (!old->before.is_growing)
			continue;
		const char *process = old->row->process;
		double expected = old->before.count_per_second * (double)after->duration / 1e9;
		SCOPED(free_at) char *name = leak_row_name(comparer->before, old->row);
		if (!old->partner && !idle++)
			first_idle = xstrdup(name);
		if (after->untested)
			continue;
		if (process && !old->row->has_many_processes &&
		    !idmap_get(&present, text_id(comparer, process), 0))
			after->untested = xasprintf("%s, which leaked before, is not in this "
						    "recording; record while it works",
						    process);
		else if (expected > 0 && expected <= FEWEST_FOR_GROWTH &&
			 after->duration < comparer->before->duration / 2)
			after->untested =
				xasprintf("this recording is too short to show the growth "
					  "that %s had; record for as long as before",
					  name);
	}
	if (after->untested)
		warnings_add(&after->warnings, "%s", after->untested);
	else if (idle)
		warnings_add(&after->warnings,
			     "%s%s grew before and made no allocation now; unless the fix removed "
			     "or moved that call, check that the same work was recorded",
			     first_idle, idle > 1 ? ", among others," : "");
}

void leaks_compare(struct leaks *after, const struct leaks *before)
{
	struct comparer comparer = { .after = after, .before = before };
	SCOPED(idmap_free) struct idmap taken = { 0 };
	after->base = before;
	after->is_compared = true;
	list_olds(&comparer);
	list_news(&comparer);
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		pair_alike(&comparer, likeness, &taken);
	list_rows(&comparer);
	check_evidence(&comparer);
	vec_each(text, &before->warnings)
		warnings_add(&after->warnings, "before: %s", *text);
	if (selection_run_count(&before->selection) > 1)
		warnings_add(&after->remarks, "what was before is the mean of %zu runs",
			     selection_run_count(&before->selection));
	strpool_free(&comparer.texts);
	idmap_free(&comparer.paths);
	vec_free(&comparer.olds);
	vec_free(&comparer.news);
}

static struct leaks *family_like(const struct leak_families *families, const struct leaks *other)
{
	vec_each(leaks, &families->found) {
		if ((*leaks)->plan.preset == other->plan.preset &&
		    (*leaks)->grouping == other->grouping)
			return *leaks;
	}
	return NULL;
}

static const char *family_name(const struct leaks *leaks)
{
	return leaks->plan.preset->name ? leaks->plan.preset->name : "such";
}

static void compare_families(struct leak_families *after, const struct leak_families *before)
{
	vec_each(leaks, &after->found) {
		const struct leaks *base = family_like(before, *leaks);
		(*leaks)->is_compared = true;
		if (base) {
			leaks_compare(*leaks, base);
			continue;
		}
		vec_each(row, &(*leaks)->rows)
			vec_push(&(*leaks)->compared_rows, *row);
		warnings_add(&(*leaks)->warnings, "the base has no %s allocations to compare with",
			     family_name(*leaks));
	}
	vec_each(base, &before->found) {
		if (family_like(after, *base))
			continue;
		warnings_add(&after->left_out,
			     "only the base has %s allocations; record the same "
			     "events, or choose with --preset",
			     family_name(*base));
		warnings_add(&after->found.items[0]->warnings, "%s", *vec_last(&after->left_out));
	}
}

struct error *leak_families_find_both(const struct database *after, const struct database *before,
				      const struct leak_request *request, struct leak_families *out,
				      struct leak_families *base)
{
	struct leak_request lenient = *request;
	lenient.filter.may_match_nothing = true;
	struct error *error = leak_families_find(after, request, out);
	bool has_failed = error;
	error_free(error);
	if (has_failed) {
		leak_families_free(out);
		*out = (struct leak_families){ 0 };
		TRY(leak_families_find(after, &lenient, out));
	}
	TRY(error_wrap(leak_families_find(before, has_failed ? request : &lenient, base),
		       "--base"));
	compare_families(out, base);
	vec_each(leaks, &out->found) {
		if ((*leaks)->base)
			return NULL;
	}
	return error_new("%s has %s allocations and %s has %s ones, so there is nothing to compare",
			 after->name, family_name(out->found.items[0]), before->name,
			 family_name(base->found.items[0]));
}
