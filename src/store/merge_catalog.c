#include "store/merge_catalog.h"

#include "base/bounds.h"
#include "store/catalog_tables.h"

#define AT(rows) offsetof(struct catalog, rows)

struct any_rows {
	char *items;
	size_t count, capacity;
};

struct adding {
	struct catalog_merger *merger;
	const struct catalog *source;
	struct id_maps *maps;
	struct buffer key; /* the content of the row at hand */
};

static size_t index_of(size_t array)
{
	size_t index = 0;
	while (catalog_tables[index].array != array)
		index++;
	return index;
}

const uint32_t *id_maps_of(const struct id_maps *maps, size_t array)
{
	return maps->tables.items[index_of(array)];
}

void id_maps_free(struct id_maps *maps)
{
	vec_each(map, &maps->tables)
		free(*map);
	vec_free(&maps->tables);
}

static struct any_rows rows_of(const struct catalog *catalog, const struct db_table *table)
{
	struct any_rows rows;
	memcpy(&rows, (const char *)catalog + table->array, sizeof(rows));
	return rows;
}

/* Gives the row the new ids, and the new catalog's texts. */
static void translate(const struct adding *adding, const struct db_table *table, void *row)
{
	each_column(column, table) {
		void *member = (char *)row + column->offset;
		if (column->type == AS_ID || column->type == AS_OPTIONAL_ID)
			*(uint32_t *)member =
				id_maps_of(adding->maps, column->target)[*(uint32_t *)member];
		if (column->type == AS_TEXT || column->type == AS_OPTIONAL_TEXT ||
		    column->type == AS_FILE)
			*(const char **)member =
				catalog_text(adding->merger->catalog, *(const char **)member);
	}
}

static void add_to_key(struct adding *adding, const uint64_t *words, size_t count)
{
	buffer_append(&adding->key, words, count * sizeof(*words));
}

#define ADD_TO_KEY(adding, ...)                                                                    \
	add_to_key(adding, (const uint64_t[]){ __VA_ARGS__ },                                      \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* Where the id of the row with the key's content is kept; 0 there if it is new. Ends the key. */
static uint32_t *shared_id(struct adding *adding)
{
	struct catalog_merger *merger = adding->merger;
	uint32_t number = strpool_id(&merger->contents, adding->key.items, adding->key.count);
	adding->key.count = 0;
	vec_extend_to(&merger->shared_ids, number + 1);
	return &merger->shared_ids.items[number];
}

/* As in an import, two events that only share a name must not be summed. */
static uint32_t add_event(struct adding *adding, struct event event)
{
	struct catalog *catalog = adding->merger->catalog;
	const char *base = event.name;
	for (unsigned number = 2;; number++) {
		ADD_TO_KEY(adding, AT(events), (uintptr_t)event.name);
		uint32_t *id = shared_id(adding);
		if (!*id) {
			event.view = NULL;
			vec_push(&catalog->events, event);
			*id = last_id(&catalog->events);
		}
		struct event *known = &catalog->events.items[*id];
		if (known->unit == event.unit && known->derived == event.derived) {
			known->counts_unknown |= event.counts_unknown;
			return *id;
		}
		SCOPED(free_at) char *numbered = xasprintf("%s #%u", base, number);
		event.name = catalog_text(catalog, numbered);
	}
}

static uint32_t add_dso(struct adding *adding, struct dso dso)
{
	struct catalog *catalog = adding->merger->catalog;
	bool is_same_everywhere =
		(dso.kind == DSO_USER && dso.build_id.size) ||
		(dso.status == DSO_RECORDED && dso.pid == NO_ID && !dso.map_length);
	uint32_t own = 0, *id = &own;
	if (is_same_everywhere) {
		ADD_TO_KEY(adding, AT(dsos), dso.kind, (uintptr_t)dso.path, dso.status,
			   dso.has_recorded_names);
		buffer_append(&adding->key, dso.build_id.bytes, dso.build_id.size);
		id = shared_id(adding);
	}
	if (!*id) {
		vec_push(&catalog->dsos, dso);
		*id = last_id(&catalog->dsos);
	}
	return *id;
}

/* Its frames come with it, since they must lie together. */
static uint32_t add_location(struct adding *adding, struct location location, uint32_t first_frame)
{
	struct catalog *catalog = adding->merger->catalog;
	size_t known_frames = catalog->frames.count;
	ADD_TO_KEY(adding, AT(locations), location.dso, location.is_return, location.has_offset,
		   location.had_mode_bit, location.offset, location.address, location.chain);
	for (uint32_t i = 0; i < location.frame_count; i++) {
		struct frame frame = adding->source->frames.items[first_frame + i];
		translate(adding, &catalog_tables[index_of(AT(frames))], &frame);
		vec_push(&catalog->frames, frame);
		ADD_TO_KEY(adding, frame.function, frame.line, (uintptr_t)frame.file,
			   frame.inlined);
	}
	uint32_t *id = shared_id(adding);
	if (*id) {
		catalog->frames.count = known_frames;
		catalog->locations.items[*id].samples += location.samples;
		return *id;
	}
	location.first_frame = (uint32_t)known_frames;
	vec_push(&catalog->locations, location);
	return *id = last_id(&catalog->locations);
}

static uint32_t add_row(struct adding *adding, const struct db_table *table, void *row,
			const void *original)
{
	struct catalog *catalog = adding->merger->catalog;
	if (table->array == AT(events))
		return add_event(adding, *(struct event *)row);
	if (table->array == AT(dsos))
		return add_dso(adding, *(struct dso *)row);
	if (table->array == AT(functions))
		return catalog_function(catalog, *(struct function *)row);
	if (table->array == AT(locations))
		return add_location(adding, *(struct location *)row,
				    ((const struct location *)original)->first_frame);
	memcpy(catalog_add_row(catalog, table), row, table->row_size);
	return (uint32_t)rows_of(catalog, table).count - 1;
}

static struct error *add_table(struct adding *adding, const struct db_table *table)
{
	struct any_rows rows = rows_of(adding->source, table);
	size_t known = rows_of(adding->merger->catalog, table).count;
	if (known + rows.count >= UINT32_MAX)
		return error_new("more than the limit of %u rows of %s", UINT32_MAX - 1,
				 table->name);
	uint32_t *map = xcalloc(rows.count, sizeof(*map));
	vec_push(&adding->maps->tables, map);
	SCOPED(free_at) void *row = xmalloc(table->row_size);
	for (size_t id = 1;
	     id < rows.count && table->array != AT(frames) && table->array != AT(fields); id++) {
		const char *original = rows.items + id * table->row_size;
		/* A thread may refer to itself. */
		map[id] = (uint32_t)(known + id - 1);
		translate(adding, table, memcpy(row, original, table->row_size));
		map[id] = add_row(adding, table, row, original);
	}
	return NULL;
}

struct error *catalog_merger_add(struct catalog_merger *merger, const struct catalog *source,
				 struct id_maps *maps)
{
	struct adding adding = { .merger = merger, .source = source, .maps = maps };
	struct error *error = NULL;
	for (const struct db_table *table = catalog_tables; table->name && !error; table++)
		error = add_table(&adding, table);
	vec_free(&adding.key);
	if (!error && merger->catalog->events.count > MAX_EVENTS + 1)
		return error_new("more than the limit of %d events", MAX_EVENTS);
	return error;
}

void catalog_merger_free(struct catalog_merger *merger)
{
	strpool_free(&merger->contents);
	vec_free(&merger->shared_ids);
}
