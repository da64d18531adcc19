#include "symbolize/code/code.h"

#include "base/source_search.h"
#include "symbolize/code/state.h"
#include "symbolize/jit.h"

struct code_samples {
	struct code_sample *items;
	size_t count, capacity;
};

/* Kernel code counts only where the file, and not just kallsyms, puts the function. */
static bool find_in_kernel(struct symbolizer *symbolizer, const struct catalog *catalog,
			   const struct location *location, struct code_sample *sample)
{
	uint32_t holder = catalog_holder(catalog, row_id(&catalog->locations, location));
	const struct function *function = &catalog->functions.items[holder];
	sample->binary = symbolizer_binary(symbolizer, location->dso);
	sample->address = location->address - (location->offset - sample->offset);
	const struct symbol *symbol =
		sample->binary ? binary_symbol_at(sample->binary, sample->address) : NULL;
	return symbol && function->name && symbol->address == function->address;
}

static bool find_in_file(struct symbolizer *symbolizer, struct code_sample *sample)
{
	sample->binary = symbolizer_binary_at(symbolizer, sample->dso, sample->offset);
	return sample->binary &&
	       binary_address_of_offset(sample->binary, sample->offset, &sample->address);
}

static int compare_samples(const void *left, const void *right)
{
	const struct code_sample *a = left, *b = right;
	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	return a->dso != b->dso ? COMPARE(a->dso, b->dso) : COMPARE(a->offset, b->offset);
}

static void rank_binaries(struct code_samples *samples)
{
	SCOPED(idmap_free) struct idmap ranks = { 0 };
	vec_each(sample, samples) {
		uint32_t *rank = idmap_at(&ranks, (uintptr_t)sample->binary, 0);
		if (!*rank)
			*rank = (uint32_t)ranks.count;
		sample->rank = *rank;
	}
}

static void find_samples(struct symbolizer *symbolizer, const struct catalog *catalog,
			 struct code_samples *out)
{
	each_row(location, &catalog->locations) {
		if (!location_is_passed(location) || !location->has_offset)
			continue;
		const struct function *holder = &catalog->functions.items[catalog_holder(
			catalog, row_id(&catalog->locations, location))];
		enum dso_kind kind = catalog->dsos.items[location->dso].kind;
		struct code_sample sample = { .dso = location->dso,
					      .offset = sampled_offset(location),
					      .is_return = location->is_return,
					      .had_mode_bit = location->had_mode_bit };
		if (!holder->name)
			sample.extent =
				(struct symbol){ .address = holder->address, .size = holder->size };
		bool is_kernel = kind == DSO_KERNEL || kind == DSO_MODULE;
		if (is_kernel ? find_in_kernel(symbolizer, catalog, location, &sample)
			      : kind == DSO_USER && find_in_file(symbolizer, &sample))
			vec_push(out, sample);
	}
	vec_sort(out, compare_samples);
	rank_binaries(out);
	vec_sort(out, compare_samples);
}

static void free_codes(struct codes *codes)
{
	vec_each(code, codes)
		code_free(code);
	arena_free(&codes->bytes);
	vec_free(&codes->uses);
	vec_free(codes);
}

/* Stripping and copying only make a date later. 0 if no file has one. */
static int64_t build_time(const struct binary *binary)
{
	int64_t earliest = 0;
	const struct elf_file *file;
	for (size_t i = 0; (file = binary_part(binary, i)); i++) {
		int64_t time = timespec_nanoseconds(file->status.st_mtim);
		if (time && (!earliest || time < earliest))
			earliest = time;
	}
	return earliest;
}

static struct error *store_binary(const struct code_sample *samples, size_t count,
				  const struct symbol_sources *sources, struct code_writer *writer,
				  struct source_keeper *keeper)
{
	SCOPED(free_codes) struct codes codes = { 0 };
	struct code_names names = { .writer = writer };
	code_find_extents(samples, count, &codes);
	code_find_targets(samples->binary, sources->jobs, &names, &codes);
	if (!sources->no_lines && binary_has_lines(samples->binary))
		code_find_lines(samples->binary, sources->jobs, &names, &codes);
	code_names_free(&names);
	vec_each(use, &codes.uses) {
		struct code code = codes.items[use->piece];
		code.dso = use->dso;
		code.offset = use->offset;
		source_keeper_add(keeper, &code, build_time(samples->binary));
		TRY(code_writer_add(writer, &code));
	}
	return NULL;
}

static struct error *store_all(const struct code_samples *samples, struct symbolizer *symbolizer,
			       struct db_writer *database)
{
	const struct symbol_sources *sources = symbolizer->sources;
	struct catalog *catalog = symbolizer->catalog;
	SCOPED(code_writer_close) struct code_writer writer = { 0 };
	SCOPED(source_keeper_free) struct source_keeper keeper = { .catalog = catalog,
								   .writer = &writer };
	TRY(code_writer_open(&writer, database));
	for (size_t first = 0, end = 0; first < samples->count; first = end) {
		const struct code_sample *sample = &samples->items[first];
		while (end < samples->count && samples->items[end].rank == sample->rank)
			end++;
		TRY(store_binary(sample, end - first, sources, &writer, &keeper));
	}
	each_row(dso, &catalog->dsos) {
		if (jit_dso_is_dump(dso))
			TRY(code_store_dump(symbolizer, row_id(&catalog->dsos, dso), &writer,
					    &keeper));
	}
	TRY(code_writer_finish(&writer));
	return source_keeper_write(&keeper, sources, database);
}

struct error *code_import(struct symbolizer *symbolizer, struct db_writer *writer)
{
	SCOPED(vec_free) struct code_samples samples = { 0 };
	find_samples(symbolizer, symbolizer->catalog, &samples);
	return db_write_error(writer, store_all(&samples, symbolizer, writer));
}
