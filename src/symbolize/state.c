#include "symbolize/state.h"

#include "base/chain.h"
#include "base/text.h"
#include "names/demangle.h"

static void look_beside_capture(struct run_symbols *run, const char *capture)
{
	if (!capture || text_equal(capture, "-"))
		return;
	int length = (int)(path_base_name(capture) - capture);
	run->capture_directory = length ? xasprintf("%.*s", length, capture) : xstrdup("./");
	SCOPED(free_at) char *cache = xasprintf("%.*sbinary_cache", length, capture);
	struct stat status;
	if (!stat(cache, &status) && S_ISDIR(status.st_mode)) {
		run->binary_cache = tree_new(cache, run->places.faults);
		vec_push(&run->places.given, run->binary_cache);
	}
}

struct run_symbols *symbolizer_run(struct symbolizer *symbolizer, uint32_t id)
{
	const struct catalog *catalog = symbolizer->catalog;
	vec_extend_to(&symbolizer->runs, (size_t)id + 1);
	if (symbolizer->runs.items[id])
		return symbolizer->runs.items[id];
	struct run_symbols *run = symbolizer->runs.items[id] = xcalloc(1, sizeof(*run));
	run->id = id;
	run->places.origin = (struct origin){
		.hostname = catalog_fact(catalog, id, FACT_HOSTNAME),
		.kernel_release = catalog_fact(catalog, id, FACT_KERNEL_RELEASE),
		.arch = arch_from_name(catalog_fact(catalog, id, FACT_ARCH)),
		.byte_order = catalog_fact(catalog, id, FACT_BYTE_ORDER),
		.recorded_at = catalog->runs.items[id].recorded_at,
	};
	run->places.faults = &symbolizer->faults;
	run->places.host = symbolizer->host;
	run->places.host_cache = symbolizer->host_cache;
	run->places.debuginfod = symbolizer->debuginfod;
	vec_each(tree, &symbolizer->symfs)
		vec_push(&run->places.given, *tree);
	look_beside_capture(run, catalog_fact(catalog, id, FACT_PATH));
	return run;
}

struct dso_symbols *symbolizer_dso(struct symbolizer *symbolizer, uint32_t dso)
{
	vec_extend_to(&symbolizer->dsos, (size_t)dso + 1);
	if (!symbolizer->dsos.items[dso])
		symbolizer->dsos.items[dso] = xcalloc(1, sizeof(struct dso_symbols));
	return symbolizer->dsos.items[dso];
}

void symbolizer_index_catalog(struct symbolizer *symbolizer)
{
	const struct catalog *catalog = symbolizer->catalog;
	while (symbolizer->indexed_dsos < last_id(&catalog->dsos)) {
		const struct dso *dso = &catalog->dsos.items[++symbolizer->indexed_dsos];
		if (!dso_kind_is_kernel(dso->kind))
			continue;
		struct run_symbols *run = symbolizer_run(symbolizer, dso->run);
		vec_push(&run->kernel_dsos, symbolizer->indexed_dsos);
	}
	while (symbolizer->indexed_locations < last_id(&catalog->locations)) {
		const struct location *location =
			&catalog->locations.items[++symbolizer->indexed_locations];
		if (!location->dso || !location->has_offset)
			continue;
		struct dso_symbols *symbols = symbolizer_dso(symbolizer, location->dso);
		vec_push(&symbols->locations, symbolizer->indexed_locations);
	}
}

struct wanted_binary wanted_binary_of(const struct dso *dso)
{
	return (struct wanted_binary){ .kind = dso->kind,
				       .path = dso->path,
				       .build_id = dso->build_id,
				       .inode = { dso->inode, dso->inode_generation },
				       .map = { dso->map_start, dso->map_length,
						dso->map_offset } };
}

enum dso_status dso_status_of_search(const struct search_log *log)
{
	static const enum dso_status statuses[] = {
		[SEARCH_NOT_FOUND] = DSO_NOT_FOUND, [SEARCH_WRONG_ARCH] = DSO_WRONG_ARCH,
		[SEARCH_MISMATCH] = DSO_MISMATCH,   [SEARCH_UNVERIFIED] = DSO_UNVERIFIED,
		[SEARCH_VERIFIED] = DSO_VERIFIED,
	};
	return statuses[log->outcome];
}

static int worth(enum dso_status status)
{
	static const int worths[] = {
		[DSO_NOT_SOUGHT] = 0, [DSO_NOT_FOUND] = 1,  [DSO_WRONG_ARCH] = 2,
		[DSO_MISMATCH] = 2,   [DSO_HIDDEN] = 2,     [DSO_STRIPPED] = 3,
		[DSO_RECORDED] = 4,   [DSO_UNVERIFIED] = 5, [DSO_VERIFIED] = 6,
	};
	return worths[status];
}

/* The catalog's copy, in which a file that was unpacked is "archive!/member". */
static const char *lasting_text(const struct symbolizer *symbolizer, const char *text)
{
	SCOPED(free_at) char *copy = text ? xstrdup(text) : NULL;
	vec_each(unpacked, &symbolizer->bundles) {
		const char *folder = bundle_folder(unpacked->bundle), *rest = copy;
		if (!copy)
			break;
		struct buffer changed = { 0 };
		for (const char *at; (at = strstr(rest, folder)); rest = at + strlen(folder))
			buffer_printf(&changed, "%.*s%s%s", (int)(at - rest), rest, unpacked->path,
				      at[strlen(folder)] == '/' ? "!" : "");
		buffer_puts(&changed, rest);
		free(copy);
		copy = buffer_take(&changed);
	}
	return catalog_text(symbolizer->catalog, copy);
}

void symbolizer_report(struct symbolizer *symbolizer, uint32_t id, enum dso_status status,
		       const char *source, struct search_log *log)
{
	struct dso *dso = &symbolizer->catalog->dsos.items[id];
	if (dso->has_recorded_names && worth(status) < worth(DSO_RECORDED))
		status = DSO_RECORDED;
	if (worth(status) < worth(dso->status) || (status == dso->status && dso->source && !source))
		return;
	symbolizer_dso(symbolizer, id)->may_rename = !dso->has_recorded_names;
	dso->status = status;
	dso->source = lasting_text(symbolizer, source);
	dso->detail = log->lines.count ? lasting_text(symbolizer, buffer_text(&log->lines)) : NULL;
}

bool recorded_names_contradict(struct symbolizer *symbolizer, uint32_t dso,
			       const struct symbol *(*symbol_at)(void *context, uint64_t offset),
			       void *context)
{
	const struct catalog *catalog = symbolizer->catalog;
	if (!catalog->dsos.items[dso].has_recorded_names)
		return false;
	/* By function. A binary, which has passed other checks, may differ in a few aliases. */
	const size_t enough = 200, aliases = catalog->dsos.items[dso].kind == DSO_USER ? 2 : 0;
	size_t agreed = 0, differed = 0;
	struct idmap seen = { 0 };
	symbolizer_index_catalog(symbolizer);
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	vec_each(id, &symbols->locations) {
		if (seen.count >= enough)
			break;
		const struct location *location = &catalog->locations.items[*id];
		uint32_t function = catalog_holder(catalog, *id);
		const char *recorded = catalog->functions.items[function].name;
		const struct symbol *symbol =
			symbol_at(context, location->offset - location->is_return);
		if (!recorded || !symbol || idmap_get(&seen, function, 0))
			continue;
		*idmap_at(&seen, function, 0) = 1;
		SCOPED(free_at) char *name = demangle(symbol->name);
		*(text_equal(name, recorded) ? &agreed : &differed) += 1;
	}
	idmap_free(&seen);
	return differed > MAX(agreed, aliases);
}

uint64_t location_step_back(const struct run_symbols *run, const struct location *location)
{
	if (location->chain & (CHAIN_NO_CALL | CHAIN_PLANTED))
		return 0;
	/* A return address from a link register still has its Thumb or MIPS16 bit. */
	bool has_mode_bit =
		arch_compat(run->places.origin.arch)->has_mode_bit && (location->offset & 1);
	return location->is_return ? 1U + has_mode_bit : 0;
}
