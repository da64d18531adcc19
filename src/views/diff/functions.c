#include "views/diff/functions.h"

#include "base/text.h"
#include "names/name.h"
#include "names/stable.h"

/* Of managed code, which may run from a JIT's memory in one run and from a file in the next. */
#define ANY_MANAGED_BINARY UINT32_MAX

/* A row of `pdb top` on one side. A family is those that have one matched form and binary. */
struct member {
	uint32_t family, function;
	enum side side;
	const char *spelling; /* its stable name, and its file if that is needed */
	struct function_row row;
	bool is_numbered, is_managed;
	uint32_t partner; /* members that have the same are one function */
};

struct members {
	struct member *items;
	size_t count, capacity;
};

/* The members of a family, sorted by side and spelling. */
struct family {
	struct member *all;
	size_t count;
	VEC(struct member *) distinct[SIDE_COUNT]; /* the first of each spelling */
};

static bool is_managed(const struct dso *dso)
{
	static const char *const patterns[] = { "*.odex", "*.oat",       "*.vdex",
						"*.dex",  "jitted-*.so", NULL };
	return dso->kind == DSO_JIT || dso->kind == DSO_DEX ||
	       text_matches_any(patterns, dso->name);
}

static void add_members(struct match *match, enum side side, struct idmap *families,
			struct members *members)
{
	const struct profile *profile = match->sides[side].profile;
	const struct catalog *catalog = profile->catalog;
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		const struct dso *dso = catalog_dso_of(catalog, id);
		struct member member = { .function = id,
					 .side = side,
					 .row = function_rows_get(profile->view->functions, id),
					 .spelling = "" };
		if (member.row.key != id)
			continue;
		uint32_t name = 0,
			 binary = match->sides[side].binaries[row_id(&catalog->dsos, dso)];
		if (function_is_named(&catalog->functions.items[id])) {
			SCOPED(free_at) char *matched =
				name_matched(member.row.name, &member.is_numbered);
			SCOPED(free_at) char *stable = name_stable(member.row.name);
			member.is_managed = is_managed(dso);
			member.spelling = strpool_intern(&match->names, stable);
			name = match_name(match, matched);
			binary = match->ignores_binaries ? dso_kind_is_kernel(dso->kind)
				 : member.is_managed     ? ANY_MANAGED_BINARY
							 : binary;
		}
		member.family = idmap_number(families, name, binary);
		vec_push(members, member);
	}
}

/* Numbers sort by value, so that closures are in the order of their lines. */
static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	if (a->family != b->family || a->side != b->side)
		return COMPARE(pack_ids(a->family, a->side), pack_ids(b->family, b->side));
	return strverscmp(a->spelling, b->spelling);
}

static void spell_with_files(struct match *match, struct family *family)
{
	bool has_namesakes = false;
	for (size_t i = 0; i < family->count; i++)
		has_namesakes |= family->all[i].row.has_namesake;
	for (size_t i = 0; has_namesakes && i < family->count; i++) {
		struct member *member = &family->all[i];
		if (!member->row.file)
			continue;
		SCOPED(free_at) char *placed =
			xasprintf("%s %u", member->spelling,
				  match_file(match, member->side, member->row.file));
		member->spelling = strpool_intern(&match->names, placed);
	}
	if (has_namesakes)
		qsort(family->all, family->count, sizeof(*family->all), compare_members);
}

/* Overloads cannot be told apart where a name has no parameters: in a dex file, or in the text of
 * `perf script`. */
static bool lacks_some_parameters(const struct family *family)
{
	size_t with[SIDE_COUNT] = { 0 }, without[SIDE_COUNT] = { 0 };
	for (size_t i = 0; i < family->count; i++) {
		const struct member *member = &family->all[i];
		(strchr(member->spelling, '(') ? with : without)[member->side]++;
	}
	if (family->all->is_managed)
		return with[BEFORE] + with[AFTER] && without[BEFORE] + without[AFTER];
	return (!with[BEFORE] && !without[AFTER] && without[BEFORE] && with[AFTER]) ||
	       (!with[AFTER] && !without[BEFORE] && without[AFTER] && with[BEFORE]);
}

/* Lines added to a script leave its functions their order and their columns. */
static bool has_only_new_lines(const struct family *family)
{
	if (family->distinct[BEFORE].count != family->distinct[AFTER].count)
		return false;
	for (size_t i = 0; i < family->distinct[BEFORE].count; i++) {
		const char *before = family->distinct[BEFORE].items[i]->spelling;
		const char *after = strrchr(family->distinct[AFTER].items[i]->spelling, ':');
		if (!text_starts_with(before, "JS:") || !after || !text_ends_with(before, after))
			return false;
	}
	return true;
}

/* Gives each distinct member its partner. Returns whether their numbers can be trusted. */
static bool pair_up(struct match *match, struct family *family)
{
	SCOPED(idmap_free) struct idmap sides = { 0 };
	each_side(side) {
		vec_each(member, &family->distinct[side]) {
			(*member)->partner = match_name(match, (*member)->spelling);
			*idmap_at(&sides, (*member)->partner, 0) |= 1U << side;
		}
	}
	size_t left[SIDE_COUNT] = { 0 };
	struct member *last[SIDE_COUNT] = { 0 };
	each_side(side) {
		vec_each(member, &family->distinct[side]) {
			if (idmap_get(&sides, (*member)->partner, 0) != 1U << side)
				continue;
			left[side]++;
			last[side] = *member;
		}
	}
	size_t count = family->distinct[BEFORE].count;
	bool is_alone = count <= 1 && family->distinct[AFTER].count <= 1;
	if (2 * left[BEFORE] > count && has_only_new_lines(family)) {
		for (size_t i = 0; i < count; i++)
			family->distinct[BEFORE].items[i]->partner =
				family->distinct[AFTER].items[i]->partner;
	} else if (left[BEFORE] == 1 && left[AFTER] == 1 &&
		   (is_alone || !last[AFTER]->is_numbered)) {
		last[BEFORE]->partner = last[AFTER]->partner;
	}
	/* Two closures may have traded numbers, but not lines and columns. */
	return is_alone ||
	       (!left[BEFORE] && !left[AFTER] && text_starts_with(family->all->spelling, "JS:"));
}

static void key_family(struct match *match, struct family *family)
{
	spell_with_files(match, family);
	each_side(side)
		family->distinct[side].count = 0;
	for (struct member *member = family->all; member < family->all + family->count; member++) {
		if (member == family->all || compare_members(member - 1, member))
			vec_push(&family->distinct[member->side], member);
	}
	bool is_one = !family->all->is_numbered && lacks_some_parameters(family);
	bool trusts_numbers = is_one || pair_up(match, family);
	for (struct member *member = family->all; member < family->all + family->count; member++) {
		if (member > family->all && !compare_members(member - 1, member))
			member->partner = member[-1].partner;
		struct match_side *keys = &match->sides[member->side];
		keys->functions[member->function] =
			idmap_number(&match->function_keys, member->family, member->partner);
		keys->is_numbered[member->function] = member->is_numbered && !trusts_numbers;
	}
}

void match_functions(struct match *match)
{
	SCOPED(vec_free) struct members members = { 0 };
	SCOPED(idmap_free) struct idmap families = { 0 };
	each_side(side) {
		struct match_side *keys = &match->sides[side];
		size_t count = keys->profile->catalog->functions.count;
		keys->functions = xcalloc(count, sizeof(*keys->functions));
		keys->is_numbered = xcalloc(count, sizeof(*keys->is_numbered));
		add_members(match, side, &families, &members);
	}
	vec_sort(&members, compare_members);
	struct family family = { 0 };
	for (size_t first = 0; first < members.count; first += family.count) {
		family.all = &members.items[first];
		family.count = 1;
		while (first + family.count < members.count &&
		       family.all[family.count].family == family.all->family)
			family.count++;
		key_family(match, &family);
	}
	each_side(side) {
		struct match_side *keys = &match->sides[side];
		vec_free(&family.distinct[side]);
		for (uint32_t id = 1; id < keys->profile->catalog->functions.count; id++) {
			uint32_t key = function_rows_get(keys->profile->view->functions, id).key;
			keys->functions[id] = keys->functions[key];
			keys->is_numbered[id] = keys->is_numbered[key];
		}
	}
}
