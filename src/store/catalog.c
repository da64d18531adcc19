#include "store/catalog.h"

#include <inttypes.h>

#include "base/text.h"
#include "store/catalog_tables.h"

struct catalog *catalog_new(void)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));
	each_catalog_table(table)
		catalog_add_row(catalog, table);
	catalog->indexed_functions = 1;
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	strpool_free(&catalog->strings);
	each_catalog_table(table)
		free(catalog_rows_at(catalog, table->array).items);
	idmap_free(&catalog->function_index);
	free(catalog);
}

const char *catalog_text(struct catalog *catalog, const char *text)
{
	if (!text || utf8_is_valid(text, strlen(text)))
		return strpool_intern(&catalog->strings, text);
	SCOPED(vec_free) struct buffer repaired = { 0 };
	utf8_append_repaired(&repaired, text, strlen(text));
	return strpool_intern(&catalog->strings, buffer_text(&repaired));
}

static struct fact *find_fact(const struct catalog *catalog, uint32_t run, const char *key)
{
	each_row(fact, &catalog->facts) {
		if (fact->run == run && text_equal(fact->key, key))
			return fact;
	}
	return NULL;
}

const char *catalog_fact(const struct catalog *catalog, uint32_t run, const char *key)
{
	const struct fact *fact = find_fact(catalog, run, key);
	return fact ? fact->value : NULL;
}

void catalog_add_note(struct catalog *catalog, struct note note, const char *format, ...)
{
	if (!note.count)
		return;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *message = xvasprintf(format, arguments);
	va_end(arguments);
	note.kind = note_kind_of(note.id);
	note.subject = catalog_text(catalog, note.subject);
	note.message = catalog_text(catalog, message);
	vec_push(&catalog->notes, note);
}

void catalog_set_fact(struct catalog *catalog, uint32_t run, const char *key, const char *value)
{
	struct fact fact = { .run = run,
			     .key = catalog_text(catalog, key),
			     .value = catalog_text(catalog, value) };
	struct fact *known = find_fact(catalog, run, fact.key);
	if (known)
		*known = fact;
	else
		vec_push(&catalog->facts, fact);
}

/* Probes until it finds the function or a free slot, since the key is only a hash. */
static uint32_t *function_slot(struct catalog *catalog, const struct function *function)
{
	uint64_t hash =
		hash_pair(hash_pair((uintptr_t)function->name, function->dso), function->address);
	for (uint32_t collisions = 0;; collisions++) {
		uint32_t *id = idmap_at(&catalog->function_index, hash, collisions);
		const struct function *known = &catalog->functions.items[*id];
		if (!*id || (known->name == function->name && known->dso == function->dso &&
			     known->address == function->address))
			return id;
	}
}

uint32_t catalog_function(struct catalog *catalog, struct function function)
{
	/* Loaded rows are indexed only now, so that queries never pay for it. */
	for (; catalog->indexed_functions < catalog->functions.count; catalog->indexed_functions++)
		*function_slot(catalog, &catalog->functions.items[catalog->indexed_functions]) =
			(uint32_t)catalog->indexed_functions;

	function.name = catalog_text(catalog, function.name);
	uint32_t *id = function_slot(catalog, &function);
	if (!*id) {
		vec_push(&catalog->functions, function);
		*id = last_id(&catalog->functions);
		catalog->indexed_functions++;
	}
	return *id;
}

void catalog_set_frames(struct catalog *catalog, uint32_t location, const struct frame *frames,
			size_t count)
{
	struct location *place = &catalog->locations.items[location];
	if (count > place->frame_count) {
		place->first_frame = (uint32_t)catalog->frames.count;
		vec_extend_to(&catalog->frames, catalog->frames.count + count);
	}
	memcpy(&catalog->frames.items[place->first_frame], frames, count * sizeof(*frames));
	place->frame_count = (uint32_t)count;
}

bool function_is_named(const struct function *function)
{
	const char *name = function->name;
	return name && (name[0] != '[' || !text_equal(name, UNKNOWN_NAME));
}

char *catalog_extent_name(const struct catalog *catalog, uint32_t function)
{
	const struct function *row = &catalog->functions.items[function];
	if (row->name || !row->size)
		return NULL;
	return xasprintf("%s+0x%" PRIx64, catalog_dso_of(catalog, function)->name, row->address);
}

bool function_is_marker(const struct function *function)
{
	const char *name = function->name;
	return name && (text_equal(name, TRUNCATED_NAME) || text_equal(name, GAP_NAME));
}
