/*
 * A treap of ranges, whose nodes are shared between spaces and copied only on the way to a change.
 * So a map costs logarithmic time and memory, even in a child of a process that has many.
 */
#include "import/address_space.h"

#include "base/alloc.h"
#include "base/hash.h"

enum side { BELOW, ABOVE };

struct address_space {
	struct map_range range;
	struct address_space *children[2];
	uint32_t users, priority;
};

struct address_space *address_space_share(struct address_space *space)
{
	if (space)
		space->users++;
	return space;
}

void address_space_release(struct address_space *space)
{
	if (!space || --space->users)
		return;
	address_space_release(space->children[BELOW]);
	address_space_release(space->children[ABOVE]);
	free(space);
}

static struct address_space *new_node(struct map_range range)
{
	struct address_space *node = xmalloc(sizeof(*node));
	/* A capture cannot choose where its mappings are allocated, and so cannot skew the tree. */
	uint32_t priority = (uint32_t)hash_pair((uintptr_t)range.mapping, range.start);
	*node = (struct address_space){ .range = range, .users = 1, .priority = priority };
	return node;
}

/* This and the next two take over the trees that they are given. */
static struct address_space *own_copy(struct address_space *node)
{
	if (node->users == 1)
		return node;
	node->users--;
	struct address_space *copy = xmalloc(sizeof(*copy));
	*copy = *node;
	copy->users = 1;
	address_space_share(copy->children[BELOW]);
	address_space_share(copy->children[ABOVE]);
	return copy;
}

static struct address_space *join(struct address_space *below, struct address_space *above)
{
	if (!below || !above)
		return below ? below : above;
	if (below->priority > above->priority) {
		below = own_copy(below);
		below->children[ABOVE] = join(below->children[ABOVE], above);
		return below;
	}
	above = own_copy(above);
	above->children[BELOW] = join(below, above->children[BELOW]);
	return above;
}

/* Goes by where ranges start. */
static void split(struct address_space *node, uint64_t address, struct address_space **below,
		  struct address_space **above)
{
	while (node) {
		node = own_copy(node);
		bool is_below = node->range.start < address;
		struct address_space ***end = is_below ? &below : &above;
		**end = node;
		*end = &node->children[is_below ? ABOVE : BELOW];
		node = **end;
	}
	*below = *above = NULL;
}

void address_space_map(struct address_space **space, struct mapping *mapping)
{
	uint64_t start = mapping->map.start;
	uint64_t end = start + MIN(mapping->map.length, UINT64_MAX - start);
	if (start == end)
		return;
	const struct map_range *first = address_space_find(*space, start);
	const struct map_range *last = address_space_find(*space, end - 1);
	struct map_range pieces[] = {
		{ first ? first->start : start, start, first ? first->mapping : NULL },
		{ start, mapping->map.kind == DSO_UNKNOWN ? start : end, mapping },
		{ end, last ? last->end : end, last ? last->mapping : NULL },
	};

	struct address_space *below, *covered, *above;
	split(*space, pieces[0].start, &below, &above);
	split(above, end, &covered, &above);
	address_space_release(covered);
	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		if (pieces[i].start < pieces[i].end)
			below = join(below, new_node(pieces[i]));
	}
	*space = join(below, above);
}

void address_space_excerpt(struct address_space **excerpt, const struct address_space *space,
			   uint64_t address)
{
	const struct map_range *range =
		address_space_find(*excerpt, address) ? NULL : address_space_find(space, address);
	if (!range)
		return;
	struct address_space *below, *above;
	split(*excerpt, range->start, &below, &above);
	*excerpt = join(join(below, new_node(*range)), above);
}

const struct map_range *address_space_find(const struct address_space *space, uint64_t address)
{
	while (space && address - space->range.start >= space->range.end - space->range.start)
		space = space->children[address < space->range.start ? BELOW : ABOVE];
	return space ? &space->range : NULL;
}

bool address_space_overlaps(const struct address_space *space, uint64_t start, uint64_t length)
{
	while (space && (space->range.end <= start || space->range.start >= start + length))
		space = space->children[space->range.end <= start ? ABOVE : BELOW];
	return space;
}

static const struct map_range *find_user_code(const struct process_maps *maps, uint64_t address)
{
	const struct map_range *range = address_space_find(maps->user, address);
	if (!maps->jit || (range && range->mapping->map.kind != DSO_JIT))
		return range;
	const struct map_range *dumped = address_space_find(maps->jit, address);
	return dumped && !dumped->mapping->is_in_doubt ? dumped : range;
}

const struct map_range *process_maps_find(const struct process_maps *maps, uint64_t address,
					  unsigned flags)
{
	if (flags & FRAME_FOREIGN)
		return NULL;
	if (!(flags & FRAME_KERNEL))
		return find_user_code(maps, address);
	/* Address 0 is a tracepoint's on machines that record none, whatever the map claims. */
	const struct map_range *module = address_space_find(maps->modules, address);
	return module || !address ? module : address_space_find(maps->kernel, address);
}
