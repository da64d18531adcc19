#include "import/recorded_symbols.h"

#include "symbols/demangle.h"
#include "symbols/kallsyms.h"

static uintptr_t path_key(struct recorded_symbols *recorded, const char *path)
{
	return (uintptr_t)catalog_text(recorded->catalog, path);
}

void recorded_symbols_add(struct recorded_symbols *recorded, const struct symbols_record *record)
{
	uint32_t *id = idmap_at(&recorded->index, path_key(recorded, record->path), 0);
	if (!*id) {
		vec_push(&recorded->tables,
			 (struct recorded_table){ record->base, record->bias, symtab_new() });
		*id = (uint32_t)recorded->tables.count;
	}
	struct symtab *symtab = recorded->tables.items[*id - 1].symtab;
	for (size_t i = 0; i < record->count; i++) {
		const struct recorded_symbol *symbol = &record->symbols[i];
		symtab_add(symtab, (struct symbol){ symbol->address, symbol->size, symbol->name });
	}
	if (record->kallsyms.size)
		symtab_add_kallsyms(symtab, record->kallsyms);
}

/* Returns whether the table of `path` had a name for it. */
static bool name_sighting(struct recorded_symbols *recorded, const struct sighting *sighting,
			  const char *path)
{
	struct catalog *catalog = recorded->catalog;
	uint32_t id = idmap_get(&recorded->index, path_key(recorded, path), 0);
	if (!id)
		return false;
	const struct recorded_table *table = &recorded->tables.items[id - 1];
	struct location *location = &catalog->locations.items[sighting->location];
	struct dso *dso = &catalog->dsos.items[location->dso];

	uint64_t address = sighting->address;
	if (dso->kind != DSO_JIT && table->base == SYMBOLS_BY_FILE_OFFSET)
		address = location->offset + table->bias;
	else if (dso->kind != DSO_JIT && table->base == SYMBOLS_BY_MAP_OFFSET)
		address = sighting->address - sighting->map_start + table->bias;
	if (dso->kind == DSO_USER)
		location->address = address;

	/* Old recorders kept only the symbol at a return address itself. */
	const struct symbol *(*find)(const struct symtab *, uint64_t) =
		dso->kind == DSO_KERNEL ? kallsyms_find : symtab_find;
	const struct symbol *symbol = find(table->symtab, address - location->is_return);
	if (!symbol)
		symbol = find(table->symtab, address);
	if (!symbol)
		return false;
	SCOPED(free_at) char *name = demangle(symbol->name);
	uint64_t start = location->address - (address - symbol->address);
	struct frame frame = { catalog_function(
		catalog, (struct function){ location->dso, name, start, symbol->size }) };
	catalog_set_frames(catalog, sighting->location, &frame, 1);
	dso->has_recorded_names = true;
	if (dso->status == DSO_NOT_SOUGHT)
		dso->status = DSO_RECORDED;
	return true;
}

void recorded_symbols_apply(struct recorded_symbols *recorded)
{
	if (!recorded->tables.count)
		return;
	vec_each(table, &recorded->tables)
		symtab_finish(table->symtab);
	const struct catalog *catalog = recorded->catalog;
	vec_each(sighting, &recorded->sightings) {
		const struct dso *dso =
			&catalog->dsos.items[catalog->locations.items[sighting->location].dso];
		if (!name_sighting(recorded, sighting, dso->path) && dso->kind == DSO_MODULE)
			name_sighting(recorded, sighting, KERNEL_NAME);
	}
}

void recorded_symbols_clear(struct recorded_symbols *recorded)
{
	vec_each(table, &recorded->tables)
		symtab_free(table->symtab);
	vec_free(&recorded->tables);
	vec_free(&recorded->sightings);
	idmap_free(&recorded->index);
}
