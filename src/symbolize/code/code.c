#include "symbolize/code/code.h"

#include "base/parallel.h"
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

struct binary_code {
	struct codes codes;
	int64_t built_at;
};

struct code_search {
	struct symbolizer *symbolizer;
	struct db_writer *database;
	struct code_writer writer;
	VEC(struct binary_code) binaries;
};

static void code_search_free(struct code_search *search)
{
	vec_each(binary, &search->binaries)
		free_codes(&binary->codes);
	vec_free(&search->binaries);
	code_writer_close(&search->writer);
}

static void find_in_binary(struct code_search *search, const struct code_sample *samples,
			   size_t count)
{
	const struct symbol_sources *sources = search->symbolizer->sources;
	struct binary_code found = { .built_at = build_time(samples->binary) };
	struct code_names names = { .writer = &search->writer };
	code_find_extents(samples, count, &found.codes);
	code_find_targets(samples->binary, sources->jobs, &names, &found.codes);
	if (!sources->no_lines && binary_has_lines(samples->binary))
		code_find_lines(samples->binary, sources->jobs, &names, &found.codes);
	code_names_free(&names);
	vec_push(&search->binaries, found);
}

/* It leaves the database alone, and the catalog's locations and frames. */
static struct error *find_code(void *context)
{
	struct code_search *search = context;
	SCOPED(vec_free) struct code_samples samples = { 0 };
	find_samples(search->symbolizer, search->symbolizer->catalog, &samples);
	for (size_t first = 0, end = 0; first < samples.count; first = end) {
		while (end < samples.count && samples.items[end].rank == samples.items[first].rank)
			end++;
		find_in_binary(search, samples.items + first, end - first);
	}
	return NULL;
}

static struct error *write_places(void *context)
{
	const struct code_search *search = context;
	return db_write_places(search->database, search->symbolizer->catalog);
}

static struct error *store_code(struct code_search *search)
{
	struct catalog *catalog = search->symbolizer->catalog;
	struct code_writer *writer = &search->writer;
	SCOPED(source_keeper_free) struct source_keeper keeper = { .catalog = catalog,
								   .writer = writer };
	vec_each(binary, &search->binaries) {
		vec_each(use, &binary->codes.uses) {
			struct code code = binary->codes.items[use->piece];
			code.dso = use->dso;
			code.offset = use->offset;
			source_keeper_add(&keeper, &code, binary->built_at);
			TRY(code_writer_add(writer, &code));
		}
	}
	each_row(dso, &catalog->dsos) {
		if (jit_dso_is_dump(dso))
			TRY(code_store_dump(search->symbolizer, row_id(&catalog->dsos, dso), writer,
					    &keeper));
	}
	TRY(code_writer_finish(writer));
	return source_keeper_write(&keeper, search->symbolizer->sources, search->database);
}

struct error *code_import(struct symbolizer *symbolizer, struct db_writer *writer)
{
	SCOPED(code_search_free) struct code_search search = { .symbolizer = symbolizer,
							       .database = writer };
	TRY(db_write_error(writer, code_writer_open(&search.writer, writer)));
	TRY(parallel_run_both(symbolizer->sources->jobs,
			      (struct parallel_task){ .run = find_code, .context = &search },
			      (struct parallel_task){ .run = write_places, .context = &search }));
	return db_write_error(writer, store_code(&search));
}
