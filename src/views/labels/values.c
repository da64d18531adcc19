#include "views/labels/values.h"

struct value labels_value(struct arena *arena, const struct run_labels *labels)
{
	struct value *items = arena_alloc(arena, (labels->count + 1) * sizeof(*items));
	for (size_t i = 0; i < labels->count; i++)
		items[i] = keyed(labels->items[i].key, text_value(labels->items[i].value));
	return object_value(items, labels->count);
}
