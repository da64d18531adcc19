#include "import/moved_code.h"

#include "base/text.h"

/* Anonymous memory, or a memfd or hugetlbfs file, which is deleted from the start. */
static bool could_hold_copy(const struct map_record *map, const struct map_record *file)
{
	return file->kind == DSO_USER &&
	       (map->kind == DSO_JIT ||
		(map->kind == DSO_USER && text_ends_with(map->path, DELETED_SUFFIX) &&
		 !text_starts_with(map->path, file->path)));
}

const struct map_range *moved_code_covered(const struct address_space *space,
					   const struct map_record *map)
{

	const struct map_range *range = address_space_find(space, map->start);
	return range && could_hold_copy(map, &range->mapping->map) &&
			       map->length <= range->end - map->start
		       ? range
		       : NULL;
}

bool moved_code_reclaim(const struct address_space *space, struct map_record *map)
{

	const struct map_range *below = address_space_find(space, map->start - 1);
	if (!below || !could_hold_copy(&below->mapping->map, map) || below->end != map->start)
		return false;
	uint64_t size = below->end - below->start;
	if (size > map->offset || map->length > UINT64_MAX - size)
		return false;
	map->start -= size;
	map->offset -= size;
	map->length += size;
	return true;
}
