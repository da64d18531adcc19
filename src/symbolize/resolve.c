/* Looks up each location once, a dso at a time, and merges the answer with what it had. */
#include "base/chain.h"
#include "base/parallel.h"
#include "base/text.h"
#include "symbolize/chains.h"
#include "symbols/demangle.h"
#include "symbols/jit/map.h"

struct resolver {
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	/* Sources give the same string many times, at one address. These map that to an id. */
	struct idmap function_of_name, file_of_name;
	VEC(const char *) files;
	VEC(struct frame) frames;
	struct arena jit_names;
};

uint64_t location_step_back(const struct run_symbols *run, const struct location *location)
{
	if (location->chain & (CHAIN_NO_CALL | CHAIN_PLANTED))
		return 0;
	/* A return address from a link register still has its Thumb or MIPS16 bit. */
	enum arch family = arch_compat(run->places.origin.arch);
	bool has_mode_bit = (family == ARCH_ARM || family == ARCH_MIPS) && (location->offset & 1);
	return location->is_return ? 1U + has_mode_bit : 0;
}

static uint32_t function_named(struct resolver *resolver, struct function function)
{
	uint32_t *id =
		idmap_at(&resolver->function_of_name,
			 hash_pair((uintptr_t)function.name, function.address), function.dso);
	if (!*id) {
		SCOPED(free_at) char *name = demangle(function.name);
		function.name = name;
		*id = catalog_function(resolver->catalog, function);
	}
	return *id;
}

static const char *file_named(struct resolver *resolver, const char *name)
{
	if (!name)
		return NULL;
	uint32_t *id = idmap_at(&resolver->file_of_name, (uintptr_t)name, 0);
	if (!*id) {
		vec_push(&resolver->files, catalog_text(resolver->catalog, name));
		*id = (uint32_t)resolver->files.count;
	}
	return resolver->files.items[*id - 1];
}

/* The function that holds a location from now on; 0 if the new source has nothing to add. */
static uint32_t choose_holder(struct resolver *resolver, uint32_t id, const struct naming *naming,
			      const struct source_query *source)
{
	struct catalog *catalog = resolver->catalog;
	uint32_t dso = catalog->locations.items[id].dso, old_id = catalog_holder(catalog, id);
	struct function old = catalog->functions.items[old_id];
	struct function found = { dso, naming->symbol.name, naming->symbol.address,
				  naming->symbol.size };
	/* DWARF has extents too, and outlives the symbol table in some builds. */
	if (!found.name && source->depth && !old.name)
		found.name = source->frames[source->depth - 1].function;
	if (!found.name)
		return naming->binary || !old.name ? old_id : 0;
	if (!old.name || symbolizer_dso(resolver->symbolizer, dso)->may_rename)
		return function_named(resolver, found);
	if (!catalog->dsos.items[dso].has_recorded_names) {
		uint32_t new_id = function_named(resolver, found);
		return catalog->functions.items[new_id].name == old.name ? new_id : 0;
	}
	found.name = old.name;
	return catalog_function(catalog, found);
}

static void apply(struct resolver *resolver, uint32_t id, const struct naming *naming,
		  const struct source_query *source)
{
	struct catalog *catalog = resolver->catalog;
	struct location *location = &catalog->locations.items[id];
	uint32_t holder = choose_holder(resolver, id, naming, source);
	if (!holder)
		return;
	location->address = naming->address;
	struct frame *outermost =
		&catalog->frames.items[location->first_frame + location->frame_count - 1];
	const char *old_name = catalog->functions.items[outermost->function].name;
	if (!source->depth && (!old_name || old_name == catalog->functions.items[holder].name)) {
		outermost->function = holder;
		return;
	}

	resolver->frames.count = 0;
	for (size_t i = 0; i < source->depth; i++) {
		const struct source_frame *found = &source->frames[i];
		struct frame frame = { holder, found->line, file_named(resolver, found->file),
				       i + 1 < source->depth };
		/* Its line means nothing without its name, but its caller's is still right. */
		if (frame.inlined && !found->function)
			continue;
		if (frame.inlined)
			frame.function = function_named(
				resolver, (struct function){ location->dso, found->function });
		vec_push(&resolver->frames, frame);
	}
	if (!resolver->frames.count)
		vec_push(&resolver->frames, (struct frame){ holder });
	catalog_set_frames(catalog, id, resolver->frames.items, resolver->frames.count);
}

static struct naming name_in_file(struct symbolizer *symbolizer, const struct location *location,
				  uint64_t back)
{
	struct naming naming = { location->address };
	uint64_t address;
	struct binary *binary =
		symbolizer_binary_at(symbolizer, location->dso, location->offset - back);
	if (!binary || !binary_address_of_offset(binary, location->offset - back, &address))
		return naming;
	const struct symbol *symbol = binary_symbol_at(binary, address);
	return (struct naming){ address + back, binary, symbol ? *symbol : (struct symbol){ 0 } };
}

static void name_jit_code(struct resolver *resolver, const struct dso_symbols *symbols,
			  const struct source_query *sources, struct naming *namings)
{
	size_t count = symbols->locations.count;
	SCOPED(free_at) struct jit_query *queries = xcalloc(count, sizeof(*queries));
	for (size_t i = 0; i < count; i++)
		queries[i].address = sources[i].address;
	struct bytes text = { (const uint8_t *)symbols->jit_map.items, symbols->jit_map.count };
	jit_map_find(text, queries, count, &resolver->jit_names);
	for (size_t i = 0; i < count; i++)
		namings[i].symbol = queries[i].symbol;
}

/* One batch for each binary, and a dso nearly always has just one. */
static void find_sources(struct naming *namings, struct source_query *sources, size_t count,
			 unsigned jobs)
{
	SCOPED(vec_free) VEC(struct source_query) batch = { 0 };
	SCOPED(free_at) bool *is_done = xcalloc(count, sizeof(*is_done));
	for (size_t first = 0; first < count; first++) {
		struct binary *binary = namings[first].binary;
		if (!binary || is_done[first])
			continue;
		batch.count = 0;
		for (size_t i = first; i < count; i++) {
			if (namings[i].binary == binary)
				vec_push(&batch, sources[i]);
		}
		binary_find_sources(binary, batch.items, batch.count, jobs);
		for (size_t i = first, next = 0; i < count && next < batch.count; i++) {
			if (namings[i].binary == binary) {
				sources[i] = batch.items[next++];
				is_done[i] = true;
			}
		}
	}
}

static void resolve_dso(struct resolver *resolver, uint32_t id, const struct dso_symbols *symbols)
{
	struct symbolizer *symbolizer = resolver->symbolizer;
	const struct dso *dso = &resolver->catalog->dsos.items[id];
	const struct run_symbols *run = symbolizer_run(symbolizer, dso->run);
	chains_check_dso(symbolizer, id);
	size_t count = symbols->locations.count;
	SCOPED(free_at) struct naming *namings = xcalloc(count, sizeof(*namings));
	SCOPED(free_at) struct source_query *sources = xcalloc(count, sizeof(*sources));
	for (size_t i = 0; i < count; i++) {
		const struct location *location =
			&resolver->catalog->locations.items[symbols->locations.items[i]];
		uint64_t back = location_step_back(run, location);
		namings[i] = dso_kind_is_kernel(dso->kind)
				     ? kernel_name(symbolizer, location)
				     : name_in_file(symbolizer, location, back);
		sources[i].address = namings[i].address - back;
	}
	if (symbols->jit_map.count)
		name_jit_code(resolver, symbols, sources, namings);
	if (!symbolizer->sources->no_lines)
		find_sources(namings, sources, count, symbolizer->sources->jobs);
	for (size_t i = 0; i < count; i++)
		apply(resolver, symbols->locations.items[i], &namings[i], &sources[i]);

	/* Addresses outside the kernel's map are the kernel's after all, if it has names for them.
	 */
	for (size_t i = 0; dso->kind == DSO_KERNEL && !dso->path[0] && i < count; i++) {
		if (namings[i].symbol.name)
			resolver->catalog->dsos.items[id].name =
				catalog_text(resolver->catalog, KERNEL_NAME);
	}
}

struct loading {
	struct symbolizer *symbolizer;
	VEC(uint32_t) kernel_dsos;
	VEC(struct binary *) binaries;
};

/* Only the first task touches the symbolizer and the catalog. */
static void load(void *context, unsigned worker, size_t index)
{
	(void)worker;
	const struct loading *loading = context;
	if (!index) {
		vec_each(dso, &loading->kernel_dsos)
			symbolizer_seek(loading->symbolizer, *dso);
		return;
	}
	const struct symbol_sources *sources = loading->symbolizer->sources;
	binary_symtab(loading->binaries.items[index - 1]);
	if (!sources->no_lines)
		binary_load_dwarf(loading->binaries.items[index - 1], sources->jobs);
}

static void group_locations(struct symbolizer *symbolizer)
{
	const struct catalog *catalog = symbolizer->catalog;
	vec_each(symbols, &symbolizer->dsos) {
		if (*symbols)
			(*symbols)->locations.count = 0;
	}
	each_row(location, &catalog->locations) {
		if (!location->dso || !location->has_offset)
			continue;
		struct dso_symbols *symbols = symbolizer_dso(symbolizer, location->dso);
		vec_push(&symbols->locations, row_id(&catalog->locations, location));
	}
}

/* One that came last would keep all the other threads waiting. */
static int compare_larger_first(const void *left, const void *right)
{
	return COMPARE(binary_names_file(*(struct binary *const *)right)->size,
		       binary_names_file(*(struct binary *const *)left)->size);
}

static void load_sources(struct symbolizer *symbolizer)
{
	struct loading loading = { symbolizer };
	each_row(dso, &symbolizer->catalog->dsos) {
		uint32_t id = row_id(&symbolizer->catalog->dsos, dso);
		const struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
		if (dso->has_recorded_names && dso->status == DSO_NOT_SOUGHT)
			dso->status = DSO_RECORDED;
		if (!symbols->locations.count)
			continue;
		if (dso_kind_is_kernel(dso->kind))
			vec_push(&loading.kernel_dsos, id);
		else if (symbolizer_seek(symbolizer, id)->binary)
			vec_push(&loading.binaries, symbols->binary);
	}
	vec_sort(&loading.binaries, compare_larger_first);
	run_in_parallel(symbolizer->sources->jobs, 1 + loading.binaries.count, load, &loading);
	vec_free(&loading.kernel_dsos);
	vec_free(&loading.binaries);
}

struct error *symbolizer_resolve(struct symbolizer *symbolizer)
{
	group_locations(symbolizer);
	load_sources(symbolizer);
	struct resolver resolver = { symbolizer, symbolizer->catalog };
	for (uint32_t id = 1; id < symbolizer->catalog->dsos.count; id++) {
		const struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
		if (symbols->locations.count)
			resolve_dso(&resolver, id, symbols);
	}
	chains_add_markers(symbolizer->catalog);
	idmap_free(&resolver.function_of_name);
	idmap_free(&resolver.file_of_name);
	vec_free(&resolver.files);
	vec_free(&resolver.frames);
	arena_free(&resolver.jit_names);
	return NULL;
}
