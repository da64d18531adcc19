#include "query/traits.h"

#include "base/text.h"
#include "query/field_text.h"

bool trait_request_has_fields(const struct trait_request *request)
{
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++) {
		if (request->fields[key])
			return true;
	}
	return false;
}

static uint32_t *find_fields(const struct catalog *catalog, const char *name)
{
	uint32_t *fields = xcalloc(catalog->events.count, sizeof(*fields));
	each_row(field, &catalog->fields) {
		if (text_equal(field->name, name))
			fields[field->event] = row_id(&catalog->fields, field);
	}
	return fields;
}

struct trait_table *trait_table_new(struct catalog *catalog, const struct trait_request *request)
{
	struct trait_table *table = xcalloc(1, sizeof(*table));
	table->catalog = catalog;
	table->request = *request;
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++) {
		if (request->fields[key])
			table->fields[key] = find_fields(catalog, request->fields[key]);
	}
	if (trait_request_has_fields(request))
		labels_init(&table->field_labels, catalog);
	if (request->run_labels)
		table->run_labels = run_labels_load(catalog);
	vec_push(&table->all, (struct traits){ .context = WORK_KERNEL });
	return table;
}

void trait_table_free(struct trait_table *table)
{
	if (!table)
		return;
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++)
		free(table->fields[key]);
	labels_free(&table->field_labels);
	run_labels_free(&table->run_labels);
	vec_free(&table->all);
	idmap_free(&table->paths);
	idmap_free(&table->index);
	vec_free(&table->text);
	free(table);
}

void trait_table_want(const struct trait_table *table, bool *fields)
{
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++) {
		for (size_t event = 1; table->fields[key] && event < table->catalog->events.count;
		     event++)
			fields[table->fields[key][event]] = true;
	}
}

static struct key_value value_of(struct trait_table *table, uint32_t run, uint32_t field,
				 const struct field_reading *reading)
{
	struct catalog *catalog = table->catalog;
	enum field_type type = catalog->fields.items[field].type;
	struct key_value value = { 0 };
	if (!field || reading->kind == READING_ABSENT)
		return value;
	if (reading->kind == READING_NUMBER) {
		value.text = labels_find(&table->field_labels, catalog, run, field,
					 (uint64_t)reading->number);
		value.kind = type == FIELD_SIGNED     ? KEY_SIGNED
			     : type == FIELD_UNSIGNED ? KEY_UNSIGNED
						      : KEY_TEXT;
		value.number = reading->number;
	}
	if (value.text)
		return value;
	table->text.count = 0;
	field_text_append(&table->text, catalog, field, reading);
	value.text = catalog_text(catalog, buffer_text(&table->text));
	return value;
}

uint32_t trait_table_id(struct trait_table *table, enum work_context context, uint32_t run,
			uint32_t event, const struct field_reading *fields)
{
	struct traits traits = { .context = context };
	uint32_t path = idmap_number(&table->paths, context, 0);
	for (size_t key = 0; key < MAX_GROUP_KEYS; key++) {
		if (!table->fields[key])
			continue;
		uint32_t field = table->fields[key][event];
		traits.fields[key] = value_of(table, run, field, &fields[field]);
		path = idmap_number(&table->paths, (uintptr_t)traits.fields[key].text, path);
	}
	uint32_t id = idmap_number(&table->index, path, 0);
	if (id == table->all.count)
		vec_push(&table->all, traits);
	return id;
}
