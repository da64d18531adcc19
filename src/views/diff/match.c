#include "views/diff/match.h"

#include <math.h>

#include "base/text.h"
#include "names/stable.h"
#include "query/grouping.h"

/* The kernel keeps this much of an executable's name as its task's. */
#define TASK_NAME_BYTES 15
/* Binaries of different names are one if functions that both have make up this much of each. */
#define LEAST_OVERLAP 0.5

uint32_t match_name(struct match *match, const char *name)
{
	return strpool_id(&match->names, name, strlen(name));
}

static const struct catalog *catalog_of(const struct match *match, enum side side)
{
	return match->sides[side].profile->catalog;
}

/* What is known of the binaries that share a key. */
struct binary {
	bool is_on[SIDE_COUNT];
	double samples[SIDE_COUNT];
	uint32_t partner;
};

/* By key. The caller owns the result. */
static struct binary *survey_binaries(const struct match *match)
{
	struct binary *binaries = xcalloc(match->names.strings.count + 1, sizeof(*binaries));
	each_side(side) {
		const struct catalog *catalog = catalog_of(match, side);
		const uint32_t *keys = match->sides[side].binaries;
		each_row(location, &catalog->locations) {
			binaries[keys[location->dso]].is_on[side] = true;
			binaries[keys[location->dso]].samples[side] += location->samples;
		}
	}
	return binaries;
}

static bool is_matched(const struct binary *binary)
{
	return binary->is_on[BEFORE] && binary->is_on[AFTER];
}

/* By exact name where both sides have it, so that two versions in use at once stay apart. */
static void key_binaries(struct match *match)
{
	each_side(side) {
		const struct catalog *catalog = catalog_of(match, side);
		uint32_t *keys = xcalloc(catalog->dsos.count, sizeof(*keys));
		bool has_names = catalog->dsos.count == 1;
		each_row(dso, &catalog->dsos) {
			keys[row_id(&catalog->dsos, dso)] = match_name(match, dso->name);
			has_names |=
				dso->kind != DSO_KERNEL && !text_equal(dso->name, UNKNOWN_NAME);
		}
		match->sides[side].binaries = keys;
		match->ignores_binaries |= !has_names;
	}
	SCOPED(free_at) struct binary *binaries = survey_binaries(match);
	each_side(side) {
		const struct catalog *catalog = catalog_of(match, side);
		each_row(dso, &catalog->dsos) {
			uint32_t *key = &match->sides[side].binaries[row_id(&catalog->dsos, dso)];
			if (dso->kind != DSO_JIT && is_matched(&binaries[*key]))
				continue;
			SCOPED(free_at) char *stable = name_stable_of_binary(dso->name);
			*key = match_name(match, stable);
		}
	}
}

/* Each function's stable name, as a key; 0 if it has none. The caller owns the result. */
static uint32_t *key_function_names(struct match *match, enum side side)
{
	const struct catalog *catalog = catalog_of(match, side);
	uint32_t *names = xcalloc(catalog->functions.count, sizeof(*names));
	each_row(function, &catalog->functions) {
		SCOPED(free_at) char *stable = function->name ? name_stable(function->name) : NULL;
		if (stable && !text_equal(stable, UNKNOWN_NAME))
			names[row_id(&catalog->functions, function)] = match_name(match, stable);
	}
	return names;
}

struct overlap {
	uint32_t binaries[SIDE_COUNT];
	double shares[SIDE_COUNT];
};

struct overlaps {
	struct overlap *items;
	size_t count, capacity;
};

/* Adds the samples of `side`'s unmatched binaries to the other side's that have their function. */
static void add_overlaps(const struct match *match, const struct binary *binaries,
			 uint32_t *const names[SIDE_COUNT], enum side side, struct idmap *index,
			 struct overlaps *overlaps)
{
	enum side other = other_side(side);
	const struct catalog *ours = catalog_of(match, side), *theirs = catalog_of(match, other);
	SCOPED(idmap_free) struct idmap homes = { 0 };
	for (uint32_t id = 1; id < theirs->functions.count; id++) {
		uint32_t home = match->sides[other].binaries[theirs->functions.items[id].dso];
		if (names[other][id] && home && !is_matched(&binaries[home]))
			*idmap_at(&homes, names[other][id], 0) = home;
	}
	for (uint32_t id = 1; id < ours->locations.count; id++) {
		const struct location *location = &ours->locations.items[id];
		struct overlap pair = { 0 };
		pair.binaries[side] = match->sides[side].binaries[location->dso];
		pair.binaries[other] = idmap_get(&homes, names[side][catalog_holder(ours, id)], 0);
		const struct binary *binary = &binaries[pair.binaries[side]];
		if (!pair.binaries[other] || is_matched(binary) || !(location->samples > 0))
			continue;
		uint32_t *slot = idmap_at(index, pair.binaries[BEFORE], pair.binaries[AFTER]);
		if (!*slot) {
			vec_push(overlaps, pair);
			*slot = (uint32_t)overlaps->count;
		}
		overlaps->items[*slot - 1].shares[side] +=
			location->samples / binary->samples[side];
	}
}

static bool pair_up(struct binary *binaries, const uint32_t keys[SIDE_COUNT])
{
	each_side(side) {
		const struct binary *binary = &binaries[keys[side]];
		if (!keys[side] || is_matched(binary) || binary->partner)
			return binaries[keys[BEFORE]].partner == keys[AFTER] && keys[AFTER];
	}
	each_side(side)
		binaries[keys[side]].partner = keys[other_side(side)];
	return true;
}

/* The key of the side's busiest binary that is not a library. */
static uint32_t find_executable(struct match *match, const struct binary *binaries, enum side side)
{
	const struct catalog *catalog = catalog_of(match, side);
	uint32_t best = 0;
	each_row(dso, &catalog->dsos) {
		uint32_t key = match->sides[side].binaries[row_id(&catalog->dsos, dso)];
		const struct binary *binary = &binaries[key];
		if (dso->kind != DSO_USER || dso->name[0] == '[' || strstr(dso->name, ".so") ||
		    !binary->is_on[side] ||
		    (best && binary->samples[side] <= binaries[best].samples[side]))
			continue;
		best = key;
		match->sides[side].executable = dso->name;
	}
	return best;
}

static bool is_mostly_named(const struct match *match, enum side side, const uint32_t *names,
			    uint32_t binary)
{
	const struct catalog *catalog = catalog_of(match, side);
	double balance = 0;
	for (uint32_t id = 1; id < catalog->locations.count; id++) {
		const struct location *location = &catalog->locations.items[id];
		if (match->sides[side].binaries[location->dso] == binary)
			balance += names[catalog_holder(catalog, id)] ? location->samples
								      : -location->samples;
	}
	return balance > 0;
}

static void pair_renamed_binaries(struct match *match, uint32_t *const names[SIDE_COUNT])
{
	SCOPED(free_at) struct binary *binaries = survey_binaries(match);
	SCOPED(vec_free) struct overlaps overlaps = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	uint32_t executables[SIDE_COUNT];
	vec_reserve(&overlaps, 1);
	each_side(side) {
		add_overlaps(match, binaries, names, side, &index, &overlaps);
		executables[side] = find_executable(match, binaries, side);
	}
	vec_each(overlap, &overlaps) {
		if (fmin(overlap->shares[BEFORE], overlap->shares[AFTER]) >= LEAST_OVERLAP)
			pair_up(binaries, overlap->binaries);
	}
	/* The two main programs need only one function in common, or too few names to tell. */
	bool are_akin = idmap_get(&index, executables[BEFORE], executables[AFTER]);
	each_side(side)
		are_akin |= !is_mostly_named(match, side, names[side], executables[side]);
	match->is_renamed = are_akin && pair_up(binaries, executables);
	for (size_t id = 1; id < catalog_of(match, BEFORE)->dsos.count; id++) {
		uint32_t *key = &match->sides[BEFORE].binaries[id];
		if (binaries[*key].partner)
			*key = binaries[*key].partner;
	}
}

void match_init(struct match *match, const struct profile *const profiles[SIDE_COUNT])
{
	*match = (struct match){ .sides = { { .profile = profiles[BEFORE] },
					    { .profile = profiles[AFTER] } } };
	key_binaries(match);
	uint32_t *names[] = { key_function_names(match, BEFORE), key_function_names(match, AFTER) };
	if (!match->ignores_binaries)
		pair_renamed_binaries(match, names);
	each_side(side)
		free(names[side]);
}

void match_free(struct match *match)
{
	each_side(side) {
		free(match->sides[side].binaries);
		free(match->sides[side].functions);
		free(match->sides[side].is_numbered);
		idmap_free(&match->sides[side].path_endings);
		idmap_free(&match->sides[side].directories);
	}
	strpool_free(&match->names);
	idmap_free(&match->function_keys);
}

uint32_t match_task(struct match *match, enum side side, const char *name)
{
	const char *executable = match->sides[side].executable;
	if (name && match->is_renamed && strncmp(name, executable, TASK_NAME_BYTES) == 0)
		name = match->sides[AFTER].executable;
	return match_name(match, name ? name : UNKNOWN_NAME);
}

static const char *next_ending(const char *path)
{
	const char *slash = strchr(path, '/');
	return slash ? slash + 1 : NULL;
}

static void index_path_endings(struct match *match, enum side side)
{
	struct idmap *endings = &match->sides[side].path_endings;
	SCOPED(idmap_free) struct idmap seen = { 0 };
	each_row(frame, &catalog_of(match, side)->frames) {
		uint32_t *is_seen = idmap_at(&seen, (uintptr_t)frame->file, 0);
		for (const char *at = *is_seen ? NULL : frame->file; at; at = next_ending(at))
			*idmap_at(endings, match_name(match, at), 0) = 1;
		*is_seen = 1;
	}
	*idmap_at(endings, 0, 0) = 1; /* so that it is not empty, and is built only once */
}

uint32_t match_file(struct match *match, enum side side, const char *path)
{
	const struct idmap *endings = &match->sides[other_side(side)].path_endings;
	if (!endings->count)
		index_path_endings(match, other_side(side));
	uint32_t whole = match_name(match, path);
	for (const char *at = path; at; at = next_ending(at)) {
		if (idmap_get(endings, match_name(match, at), 0))
			return match_name(match, at);
	}
	return whole;
}

#define NO_SHARED_FILE UINT32_MAX

static void index_directories(struct match *match, enum side side)
{
	struct catalog *catalog = match->sides[side].profile->selection.database->catalog;
	SCOPED(idmap_free) struct idmap seen = { 0 };
	each_row(frame, &catalog->frames) {
		if (!frame->file || (*idmap_at(&seen, (uintptr_t)frame->file, 0))++)
			continue;
		uint32_t file = match_file(match, side, frame->file);
		if (!idmap_get(&match->sides[other_side(side)].path_endings, file, 0))
			file = NO_SHARED_FILE;
		uint32_t *first =
			idmap_at(&match->sides[side].directories,
				 match_name(match, grouping_directory_of(catalog, frame)), 0);
		*first = *first ? MIN(*first, file) : file;
	}
}

uint32_t match_directory(struct match *match, enum side side, const char *path)
{
	if (!match->sides[side].directories.count &&
	    !match->sides[other_side(side)].directories.count) {
		index_directories(match, side);
		index_directories(match, other_side(side));
	}
	uint32_t name = match_name(match, path);
	uint32_t file = idmap_get(&match->sides[side].directories, name, 0);
	return file == NO_SHARED_FILE ||
			       idmap_get(&match->sides[other_side(side)].directories, name, 0)
		       ? name
		       : file;
}
