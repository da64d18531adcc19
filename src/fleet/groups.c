#include "fleet/groups.h"

#include "base/radix_sort.h"
#include "base/text.h"

struct key {
	const char *name;
	size_t values;
	bool is_wanted;
};

struct keys {
	struct key *items;
	size_t count, capacity;
};

static int compare_keys(const void *left, const void *right)
{
	const struct key *a = left, *b = right;
	return a->is_wanted != b->is_wanted ? COMPARE(b->is_wanted, a->is_wanted)
	       : a->values != b->values     ? COMPARE(a->values, b->values)
					    : strcmp(a->name, b->name);
}

/* The wanted ones first, and then those with the fewest values. */
static struct keys keys_of(const struct captures *captures, struct name_list wanted)
{
	struct keys keys = { 0 };
	SCOPED(idmap_free) struct idmap names = { 0 }, values = { 0 };
	vec_each(capture, captures) {
		vec_each(label, &capture->labels) {
			uint32_t id = idmap_number(&names, (uintptr_t)label->key, 0);
			size_t known = values.count;
			vec_extend_to(&keys, id);
			keys.items[id - 1].name = label->key;
			keys.items[id - 1].values +=
				idmap_number(&values, (uintptr_t)label->value, id) > known;
		}
	}
	vec_each(key, &keys) {
		for (size_t i = 0; i < wanted.count; i++)
			key->is_wanted |= text_equal(key->name, wanted.items[i]);
	}
	vec_sort(&keys, compare_keys);
	return keys;
}

/* Splits the classes of captures by a key, into `out`, and returns how many there then are. */
static size_t split_by(const struct captures *captures, const char *key, const uint32_t *classes,
		       uint32_t *out)
{
	SCOPED(idmap_free) struct idmap numbers = { 0 };
	for (size_t i = 0; i < captures->count; i++)
		out[i] = idmap_number(&numbers,
				      (uintptr_t)run_labels_find(&captures->items[i].labels, key),
				      classes[i]);
	return numbers.count;
}

/* Each class gets its share of the spare groups, in which its captures take turns. */
static void add_class(struct capture_groups *groups, const struct keyed_item *class, size_t size,
		      size_t parts)
{
	for (size_t part = 0; part < parts; part++) {
		struct capture_group group = { .members = groups->members.items +
							  groups->members.count };
		for (size_t i = part; i < size; i += parts, group.count++)
			vec_push(&groups->members, class[i].item);
		vec_push(groups, group);
	}
}

struct capture_groups groups_make(const struct captures *captures, size_t limit,
				  struct name_list wanted)
{
	struct capture_groups groups = { 0 };
	size_t count = captures->count, class_count = 1;
	SCOPED(vec_free) struct keys keys = keys_of(captures, wanted);
	SCOPED(free_at) uint32_t *classes = xcalloc(count, sizeof(*classes));
	SCOPED(free_at) uint32_t *finer = xcalloc(count, sizeof(*finer));
	vec_each(key, &keys) {
		size_t finer_count = split_by(captures, key->name, classes, finer);
		if (!key->is_wanted && finer_count > MAX(limit, class_count)) {
			vec_push(&groups.dropped_keys, key->name);
			continue;
		}
		vec_push(&groups.kept_keys, key->name);
		memcpy(classes, finer, count * sizeof(*classes));
		class_count = finer_count;
	}

	SCOPED(free_at) struct keyed_item *order = xcalloc(count, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed_item){ .key = count <= limit
							       ? i
							       : pack_ids(classes[i], (uint32_t)i),
						.item = &captures->items[i] };
	radix_sort(order, count);
	vec_reserve(&groups.members, count);
	size_t spare = limit > class_count ? limit - class_count : 0;
	for (size_t first = 0, size; first < count; first += size) {
		size = count_while(i, count - first,
				   order[first + i].key >> 32 == order[first].key >> 32);
		add_class(&groups, order + first, size,
			  count <= limit ? size : MIN(size, 1 + spare * size / count));
	}
	return groups;
}

void groups_free(struct capture_groups *groups)
{
	vec_free(&groups->members);
	vec_free(&groups->kept_keys);
	vec_free(&groups->dropped_keys);
	vec_free(groups);
}
