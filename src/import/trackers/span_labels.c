#include "import/trackers/span_labels.h"

uint32_t span_labels_find(struct span_labels *labels, struct span_name name)
{
	name.run = last_id(&labels->catalog->runs);
	name.name = catalog_text(labels->catalog, name.name);
	name.track = catalog_text(labels->catalog, name.track);
	uint32_t variant = idmap_number(&labels->variants, (uintptr_t)name.track,
					name.source << 1 | name.is_asynchronous);
	uint32_t id = idmap_number(&labels->index, (uintptr_t)name.name, variant);
	if (id >= labels->all.count) {
		vec_extend_to(&labels->all, id);
		vec_push(&labels->all, (struct span_label){ .is = name });
	}
	return id;
}

uint32_t span_labels_row(struct span_labels *labels, uint32_t label)
{
	struct span_label *known = &labels->all.items[label];
	if (!known->row) {
		vec_push(&labels->catalog->span_names, known->is);
		known->row = last_id(&labels->catalog->span_names);
	}
	return known->row;
}

void span_labels_free(struct span_labels *labels)
{
	vec_free(&labels->all);
	idmap_free(&labels->variants);
	idmap_free(&labels->index);
}
