#include "import/recorded_symbols.h"

#include "names/demangle.h"
#include "symbols/kallsyms.h"

static uintptr_t path_key(struct recorded_symbols *recorded, const char *path)
{
	return (uintptr_t)catalog_text(recorded->catalog, path);
}

void recorded_symbols_add(struct recorded_symbols *recorded, const struct symbols_record *record)
{
	uint32_t *id = idmap_at(&recorded->index, path_key(recorded, record->path), 0);
	if (!*id) {
		vec_push(&recorded->tables, (struct recorded_table){ .base = record->base,
								     .bias = record->bias,
								     .symtab = symtab_new() });
		*id = (uint32_t)recorded->tables.count;
	}
	struct symtab *symtab = recorded->tables.items[*id - 1].symtab;
	for (size_t i = 0; i < record->count; i++) {
		const struct recorded_symbol *symbol = &record->symbols[i];
		symtab_add(symtab, (struct symbol){ .address = symbol->address,
						    .size = symbol->size,
						    .name = symbol->name });
	}
	if (record->kallsyms.size)
		symtab_add_kallsyms(symtab, record->kallsyms);
}

/* Returns whether the table of `path` had a name for it. */
static bool name_first_use(struct recorded_symbols *recorded, const struct first_use *first_use,
			   const char *path)
{
	struct catalog *catalog = recorded->catalog;
	uint32_t id = idmap_get(&recorded->index, path_key(recorded, path), 0);
	if (!id)
		return false;
	const struct recorded_table *table = &recorded->tables.items[id - 1];
	struct location *location = &catalog->locations.items[first_use->location];
	struct dso *dso = &catalog->dsos.items[location->dso];

	uint64_t address = first_use->address;
	if (dso->kind != DSO_JIT && table->base == SYMBOLS_BY_FILE_OFFSET)
		address = location->offset + table->bias;
	else if (dso->kind != DSO_JIT && table->base == SYMBOLS_BY_MAP_OFFSET)
		address = first_use->address - first_use->map_start + table->bias;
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
	struct frame frame = { .function = catalog_function(
				       catalog, (struct function){ .dso = location->dso,
								   .name = name,
								   .address = start,
								   .size = symbol->size }) };
	catalog_set_frames(catalog, first_use->location, &frame, 1);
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
	vec_each(first_use, &recorded->first_uses) {
		const struct dso *dso =
			&catalog->dsos.items[catalog->locations.items[first_use->location].dso];
		if (!name_first_use(recorded, first_use, dso->path) && dso->kind == DSO_MODULE)
			name_first_use(recorded, first_use, KERNEL_NAME);
	}
}

void recorded_symbols_clear(struct recorded_symbols *recorded)
{
	vec_each(table, &recorded->tables)
		symtab_free(table->symtab);
	vec_free(&recorded->tables);
	vec_free(&recorded->first_uses);
	idmap_free(&recorded->index);
}
