#include "query/labels.h"

#include "base/bounds.h"

/* Equal strings of the catalog have equal addresses. */
static uint64_t field_key(const char *name, uint32_t event)
{
	return (uint64_t)(uintptr_t)name * MAX_EVENTS + event;
}

void labels_init(struct labels *labels, const struct catalog *catalog)
{
	*labels = (struct labels){ 0 };
	each_row(label, &catalog->labels) {
		uint32_t id = row_id(&catalog->labels, label);
		uint32_t *first = idmap_at(&labels->fields, field_key(label->field, label->event),
					   label->run);
		*first = *first ? *first : id;
		*idmap_at(&labels->values, label->value, *first) = id;
	}
}

void labels_free(struct labels *labels)
{
	idmap_free(&labels->fields);
	idmap_free(&labels->values);
}

const char *labels_find(const struct labels *labels, const struct catalog *catalog, uint32_t run,
			uint32_t field, uint64_t value)
{
	const struct field *row = &catalog->fields.items[field];
	uint32_t number = idmap_get(&labels->fields, field_key(row->name, row->event), run);
	return catalog->labels.items[idmap_get(&labels->values, value, number)].text;
}
