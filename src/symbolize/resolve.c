/* Looks up each location once, and merges the answer with what it had. */
#include "base/parallel.h"
#include "base/text.h"
#include "names/demangle.h"
#include "symbolize/chains.h"
#include "symbolize/jit.h"
#include "symbolize/kernel.h"
#include "symbolize/unwind_extents.h"

/* The addresses whose lines are wanted from one binary, which many dsos may share. */
struct batch {
	struct binary *binary;
	VEC(struct source_query) queries;
};

struct finding {
	struct naming naming;
	uint32_t batch, query;            /* from 1; 0 if no lines are sought */
	const struct source_query *lines; /* if they came with the name; else NULL */
};

struct resolver {
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	struct finding *findings;      /* by location */
	VEC(struct binary *) programs; /* the binaries of all but the kernel */
	VEC(struct batch) batches;
	/* Sources give the same string many times, at one address. These map that to an id. */
	struct idmap function_of_name, file_of_name;
	VEC(const char *) files;
	VEC(struct frame) frames;
	struct arena jit_names;
	struct unwind_extents extents;
};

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
	struct function found = { .dso = dso,
				  .name = naming->symbol.name,
				  .address = naming->symbol.address,
				  .size = naming->symbol.size };
	/* DWARF has extents too, and outlives the symbol table in some builds. */
	if (!found.name && source->depth && !old.name)
		found.name = source->frames[source->depth - 1].function;
	if (!found.name && found.size && !old.name)
		return catalog_function(catalog, found);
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
		struct frame frame = { .function = holder,
				       .line = found->line,
				       .file = file_named(resolver, found->file),
				       .inlined = i + 1 < source->depth };
		/* Its line means nothing without its name, but its caller's is still right. */
		if (frame.inlined && !found->function)
			continue;
		if (frame.inlined)
			frame.function = function_named(
				resolver,
				(struct function){ .dso = location->dso, .name = found->function });
		vec_push(&resolver->frames, frame);
	}
	if (!resolver->frames.count)
		vec_push(&resolver->frames, (struct frame){ .function = holder });
	catalog_set_frames(catalog, id, resolver->frames.items, resolver->frames.count);
}

static uint64_t step_back(struct symbolizer *symbolizer, const struct location *location)
{
	uint32_t run = symbolizer->catalog->dsos.items[location->dso].run;
	return location_step_back(symbolizer_run(symbolizer, run), location);
}

static struct naming name_in_file(struct resolver *resolver, const struct location *location)
{
	struct symbolizer *symbolizer = resolver->symbolizer;
	uint64_t address, back = step_back(symbolizer, location);
	struct binary *binary =
		symbolizer_binary_at(symbolizer, location->dso, location->offset - back);
	if (!binary || !binary_address_of_offset(binary, location->offset - back, &address))
		return (struct naming){ .address = location->address };
	const struct symbol *symbol = binary_symbol_at(binary, address);
	return (struct naming){
		.address = address + back,
		.binary = binary,
		.symbol = symbol ? *symbol : unwind_extent_at(&resolver->extents, binary, address)
	};
}

static void name_jit_code(struct resolver *resolver, uint32_t dso)
{
	const struct dso_symbols *symbols = symbolizer_dso(resolver->symbolizer, dso);
	struct jit_finding *found =
		arena_alloc(&resolver->jit_names, symbols->locations.count * sizeof(*found));
	jit_name_locations(resolver->symbolizer, dso, &resolver->jit_names, found);
	for (size_t i = 0; i < symbols->locations.count; i++)
		resolver->findings[symbols->locations.items[i]] =
			(struct finding){ .naming = found[i].naming, .lines = &found[i].source };
}

static void name_user_code(struct resolver *resolver)
{
	const struct catalog *catalog = resolver->catalog;
	for (uint32_t dso = 1; dso < catalog->dsos.count; dso++) {
		if (dso_kind_is_kernel(catalog->dsos.items[dso].kind))
			continue;
		struct dso_symbols *symbols = symbolizer_dso(resolver->symbolizer, dso);
		vec_each(id, &symbols->locations)
			resolver->findings[*id].naming =
				name_in_file(resolver, &catalog->locations.items[*id]);
		if (symbols->locations.count && catalog->dsos.items[dso].kind == DSO_JIT)
			name_jit_code(resolver, dso);
	}
}

static void name_kernel_dso(struct resolver *resolver, uint32_t dso)
{
	struct catalog *catalog = resolver->catalog;
	const struct dso_symbols *symbols = symbolizer_dso(resolver->symbolizer, dso);
	if (!symbols->locations.count)
		return;
	symbolizer_binary(resolver->symbolizer, dso); /* which seeks its kallsyms too */
	bool has_names = false;
	vec_each(id, &symbols->locations) {
		struct naming *naming = &resolver->findings[*id].naming;
		*naming = kernel_name(resolver->symbolizer, &catalog->locations.items[*id]);
		has_names |= naming->symbol.name != NULL;
	}
	/* Addresses outside the kernel's map are its own after all, if it has names for them. */
	struct dso *row = &catalog->dsos.items[dso];
	if (has_names && row->kind == DSO_KERNEL && !row->path[0])
		row->name = catalog_text(catalog, KERNEL_NAME);
}

/* A run at a time, so that only a few kallsyms are ever in memory. */
static void name_kernel_code(struct resolver *resolver)
{
	for (uint32_t id = 0; id < resolver->symbolizer->runs.count; id++) {
		const struct run_symbols *run = resolver->symbolizer->runs.items[id];
		if (!run)
			continue;
		vec_each(dso, &run->kernel_dsos)
			name_kernel_dso(resolver, *dso);
		kernel_release(resolver->symbolizer, id);
	}
	kernel_cache_trim(&resolver->symbolizer->kernels, 0);
}

/* Only the first task touches the symbolizer and the catalog. */
static void load(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct resolver *resolver = context;
	if (!index) {
		name_kernel_code(resolver);
		return;
	}
	const struct symbol_sources *sources = resolver->symbolizer->sources;
	binary_symtab(resolver->programs.items[index - 1]);
	if (!sources->no_lines)
		binary_load_dwarf(resolver->programs.items[index - 1], sources->jobs);
}

/* One that came last would keep all the other threads waiting. */
static int compare_larger_first(const void *left, const void *right)
{
	return COMPARE(binary_names_file(*(struct binary *const *)right)->size,
		       binary_names_file(*(struct binary *const *)left)->size);
}

static void find_programs(struct resolver *resolver)
{
	SCOPED(idmap_free) struct idmap seen = { 0 };
	each_row(dso, &resolver->catalog->dsos) {
		uint32_t id = row_id(&resolver->catalog->dsos, dso);
		if (dso->has_recorded_names && dso->status == DSO_NOT_SOUGHT)
			dso->status = DSO_RECORDED;
		/* A JIT map is sought only when it is used, so that few are in memory at once. */
		if (!symbolizer_dso(resolver->symbolizer, id)->locations.count ||
		    dso->kind != DSO_USER)
			continue;
		struct binary *binary = symbolizer_binary(resolver->symbolizer, id);
		if (binary && !(*idmap_at(&seen, (uintptr_t)binary, 0))++)
			vec_push(&resolver->programs, binary);
	}
	vec_sort(&resolver->programs, compare_larger_first);
}

/* One batch for each binary, with each address once. */
static void find_lines(struct resolver *resolver)
{
	SCOPED(idmap_free) struct idmap batch_of = { 0 };
	SCOPED(idmap_free) struct idmap query_of = { 0 };
	each_row(location, &resolver->catalog->locations) {
		struct finding *finding =
			&resolver->findings[row_id(&resolver->catalog->locations, location)];
		struct binary *binary = finding->naming.binary;
		if (!binary)
			continue;
		uint32_t *batch_id = idmap_at(&batch_of, (uintptr_t)binary, 0);
		if (!*batch_id) {
			vec_push(&resolver->batches, (struct batch){ .binary = binary });
			*batch_id = (uint32_t)resolver->batches.count;
		}
		struct batch *batch = &resolver->batches.items[*batch_id - 1];
		uint64_t address =
			finding->naming.address - step_back(resolver->symbolizer, location);
		uint32_t *query_id = idmap_at(&query_of, address, *batch_id);
		if (!*query_id) {
			vec_push(&batch->queries, (struct source_query){ .address = address });
			*query_id = (uint32_t)batch->queries.count;
		}
		finding->batch = *batch_id;
		finding->query = *query_id;
	}
	vec_each(batch, &resolver->batches)
		binary_find_sources(batch->binary, batch->queries.items, batch->queries.count,
				    resolver->symbolizer->sources->jobs);
}

static void apply_findings(struct resolver *resolver)
{
	static const struct source_query no_lines;
	for (uint32_t dso = 1; dso < resolver->catalog->dsos.count; dso++) {
		const struct dso_symbols *symbols = symbolizer_dso(resolver->symbolizer, dso);
		vec_each(id, &symbols->locations) {
			const struct finding *finding = &resolver->findings[*id];
			const struct source_query *lines =
				finding->lines ? finding->lines : &no_lines;
			if (finding->batch)
				lines = &resolver->batches.items[finding->batch - 1]
						 .queries.items[finding->query - 1];
			apply(resolver, *id, &finding->naming, lines);
		}
	}
}

/* The names then stand as recorded ones do, so that a map read again does not undo them. */
static void restore_java_names(struct catalog *catalog, const struct proguard_mapping *mapping)
{
	each_row(function, &catalog->functions) {
		struct dso *dso = &catalog->dsos.items[function->dso];
		SCOPED(free_at) char *name = function->name && !dso_kind_is_kernel(dso->kind)
						     ? proguard_restore(mapping, function->name)
						     : NULL;
		if (!name)
			continue;
		function->name = catalog_text(catalog, name);
		dso->has_recorded_names = true;
	}
	idmap_free(&catalog->function_index);
	catalog->indexed_functions = 0;
}

static void resolver_free(struct resolver *resolver)
{
	free(resolver->findings);
	vec_free(&resolver->programs);
	vec_each(batch, &resolver->batches)
		vec_free(&batch->queries);
	vec_free(&resolver->batches);
	idmap_free(&resolver->function_of_name);
	idmap_free(&resolver->file_of_name);
	vec_free(&resolver->files);
	vec_free(&resolver->frames);
	arena_free(&resolver->jit_names);
	unwind_extents_free(&resolver->extents);
}

static struct error *resolve_loaded(void *context)
{
	struct resolver *resolver = context;
	struct symbolizer *symbolizer = resolver->symbolizer;
	chains_check(symbolizer);
	name_user_code(resolver);
	if (!symbolizer->sources->no_lines)
		find_lines(resolver);
	apply_findings(resolver);
	if (symbolizer->proguard)
		restore_java_names(symbolizer->catalog, symbolizer->proguard);
	chains_add_markers(symbolizer->catalog);
	return NULL;
}

struct error *symbolizer_resolve(struct symbolizer *symbolizer,
				 const struct parallel_task *meanwhile)
{
	SCOPED(resolver_free)
	struct resolver resolver = {
		.symbolizer = symbolizer,
		.catalog = symbolizer->catalog,
		.findings = xcalloc(symbolizer->catalog->locations.count, sizeof(struct finding)),
	};
	symbolizer_index_catalog(symbolizer);
	find_programs(&resolver);
	parallel_for(symbolizer->sources->jobs, 1 + resolver.programs.count, load, &resolver);
	if (!meanwhile)
		return resolve_loaded(&resolver);
	return parallel_run_both(
		symbolizer->sources->jobs,
		(struct parallel_task){ .run = resolve_loaded, .context = &resolver }, *meanwhile);
}
