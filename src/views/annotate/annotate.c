/* Finds the stored code that holds a function's samples, and puts each on its instruction. */
#include "base/text.h"
#include "names/name.h"
#include "query/remedy.h"
#include "views/annotate/state.h"

/* The samples at one location. */
struct hit {
	uint32_t location;
	struct cost cost;
	uint64_t address;
	size_t piece; /* NO_ROW if its code is not stored */
};

struct piece {
	struct code code;
	size_t shown_as;             /* the piece whose rows get its samples */
	size_t first_row, row_count; /* no rows until it is listed */
};

struct placing {
	VEC(struct hit) hits;
	VEC(struct piece) pieces;
	struct idmap piece_of_id, piece_of_bytes;
};

static void placing_free(struct placing *placing)
{
	vec_each(piece, &placing->pieces)
		code_free(&piece->code);
	vec_free(&placing->hits);
	vec_free(&placing->pieces);
	idmap_free(&placing->piece_of_id);
	idmap_free(&placing->piece_of_bytes);
}

static void annotator_free(struct annotator *annotator)
{
	code_reader_close(&annotator->reader);
	vec_free(&annotator->paths);
	vec_free(&annotator->names);
	idmap_free(&annotator->name_index);
	source_files_free(annotator);
	error_free(annotator->failure);
}

void annotation_free(struct annotation *annotation)
{
	vec_free(&annotation->rows);
	vec_free(&annotation->lines);
	vec_free(&annotation->files);
	idmap_free(&annotation->location_rows);
	warnings_free(&annotation->warnings);
	arena_free(&annotation->arena);
}

static struct hit *hit_at(struct placing *placing, struct idmap *index, uint32_t location)
{
	uint32_t id = idmap_number(index, location, 0);
	if (id > placing->hits.count)
		vec_push(&placing->hits, (struct hit){ .location = location, .piece = NO_ROW });
	return &placing->hits.items[id - 1];
}

static void gather_hits(struct annotator *annotator, uint32_t function, struct placing *placing)
{
	const struct profile *profile = annotator->profile;
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_each(entry, &profile->entries) {
		if (node_function_key(profile->view, entry->node) != function)
			continue;
		uint32_t location = profile->view->nodes.items[entry->node].location;
		cost_add(&hit_at(placing, &index, location)->cost, &entry->cost);
		cost_add(&annotator->annotation->cost, &entry->cost);
		annotator_note_run(annotator, entry);
	}
	if (annotator->options->without_totals)
		return;
	annotator_find_paths(annotator, function);
	each_row(path, &annotator->paths) {
		if (path->is_taken)
			hit_at(placing, &index, path->location);
	}
}

static bool is_same_code(const struct code *a, const struct code *b)
{
	return a->address == b->address && a->bytes.size == b->bytes.size &&
	       memcmp(a->bytes.data, b->bytes.data, a->bytes.size) == 0;
}

/* Several runs may each have a copy of the same code, and the first then stands for all. */
static size_t first_copy(struct placing *placing, size_t index)
{
	const struct code *code = &placing->pieces.items[index].code;
	uint32_t *id = idmap_at(&placing->piece_of_bytes, code->address,
				(uint32_t)hash_bytes(code->bytes.data, code->bytes.size));
	if (!*id)
		*id = (uint32_t)index + 1;
	return is_same_code(code, &placing->pieces.items[*id - 1].code) ? *id - 1 : index;
}

static struct error *place_hit(struct annotator *annotator, struct placing *placing,
			       struct hit *hit)
{
	const struct catalog *catalog = annotator->profile->catalog;
	const struct location *location = &catalog->locations.items[hit->location];
	uint64_t offset = sampled_offset(location);
	int64_t id = 0;
	hit->address = location->address;
	if (location->has_offset)
		id = code_reader_find(&annotator->reader, location->dso, offset);
	if (!id)
		return NULL;
	uint32_t number = idmap_get(&placing->piece_of_id, (uint64_t)id, 0);
	if (!number) {
		vec_push(&placing->pieces, (struct piece){ 0 });
		TRY(code_reader_load(&annotator->reader, id, &annotator->annotation->arena,
				     &vec_last(&placing->pieces)->code));
		number = (uint32_t)placing->pieces.count;
		*idmap_at(&placing->piece_of_id, (uint64_t)id, 0) = number;
		vec_last(&placing->pieces)->shown_as = first_copy(placing, number - 1);
	}
	const struct piece *piece = &placing->pieces.items[number - 1];
	if (offset - piece->code.offset >= piece->code.bytes.size)
		return sql_damaged("code", "an offset is wrong");
	hit->address = piece->code.address + (offset - piece->code.offset);
	hit->piece = piece->shown_as;
	return NULL;
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->location, b->location);
}

/* The last of `count` ascending rows from `first` that starts at or before `address`. */
static size_t row_at(const struct annotation *annotation, size_t first, size_t count,
		     uint64_t address)
{
	while (count > 1) {
		size_t half = count / 2;
		bool is_later = annotation->rows.items[first + half].address <= address;
		first += is_later ? half : 0;
		count = is_later ? count - half : half;
	}
	return first;
}

/* What the catalog knows of a location's line, for want of a line table. */
static const struct annotated_place *place_of_location(struct annotator *annotator,
						       const struct location *location)
{
	const struct catalog *catalog = annotator->profile->catalog;
	struct annotated_place *caller = NULL;
	annotator->dso = location->dso;
	if (!catalog->frames.items[location->first_frame].file && location->frame_count == 1)
		return NULL;
	for (uint32_t i = MIN(location->frame_count, MAX_INLINE_DEPTH); i--;) {
		const struct frame *frame = &catalog->frames.items[location->first_frame + i];
		struct annotated_place place = {
			.caller = caller,
			.depth = caller ? caller->depth + 1 : 0,
			.function = catalog->functions.items[frame->function].name,
			.file = frame->file,
			.line = frame->line,
			.dso = location->dso,
			.source = source_line(annotator, frame->file, frame->line),
		};
		caller = arena_copy(&annotator->annotation->arena, &place, sizeof(place));
	}
	return caller;
}

static void add_bare_row(struct annotator *annotator, const struct hit *hit)
{
	struct annotation *annotation = annotator->annotation;
	const struct location *location =
		&annotator->profile->catalog->locations.items[hit->location];
	struct annotated_row row = {
		.address = hit->address,
		.has_address = location->has_offset || hit->address,
		.cost = hit->cost,
		.place = place_of_location(annotator, location),
		.text = "",
		.mnemonic = "",
		.operands = "",
		.target_row = NO_ROW,
	};
	struct annotated_row *last = annotation->rows.count ? vec_last(&annotation->rows) : NULL;
	if (last && !last->bytes.size && last->address == row.address && !last->place && !row.place)
		cost_add(&last->cost, &row.cost);
	else
		vec_push(&annotation->rows, row);
}

static struct error *add_rows(struct annotator *annotator, struct placing *placing)
{
	struct annotation *annotation = annotator->annotation;
	vec_each(hit, &placing->hits) {
		if (hit->piece == NO_ROW) {
			add_bare_row(annotator, hit);
			*idmap_at(&annotation->location_rows, hit->location, 0) =
				(uint32_t)annotation->rows.count;
			continue;
		}
		struct piece *piece = &placing->pieces.items[hit->piece];
		if (!piece->row_count) {
			piece->first_row = annotation->rows.count;
			TRY(annotator_add_code_rows(annotator, &piece->code));
			piece->row_count = annotation->rows.count - piece->first_row;
		}
		size_t row = row_at(annotation, piece->first_row, piece->row_count, hit->address);
		cost_add(&annotation->rows.items[row].cost, &hit->cost);
		*idmap_at(&annotation->location_rows, hit->location, 0) = (uint32_t)row + 1;
	}
	for (size_t i = 1; i < annotation->rows.count; i++) {
		struct annotated_row *row = &annotation->rows.items[i];
		row->follows_break = (row->bytes.size || row[-1].bytes.size) &&
				     row->address != row[-1].address + row[-1].bytes.size;
	}
	return NULL;
}

/* The caller owns it. */
static char *how_to_get_code(const struct database *database, const struct location *location)
{
	const struct dso *dso = &database->catalog->dsos.items[location->dso];
	const char *symfs = remedy_symbolize(database, "--symfs DIR");
	if (!location->has_offset)
		return xstrdup(
			"the capture gives only names; import the recorder's own file instead");
	if (dso->kind == DSO_KERNEL)
		return xasprintf("`%s` adds it from the recorded kernel's vmlinux",
				 remedy_symbolize(database, "--vmlinux FILE"));
	if (dso->kind == DSO_MODULE)
		return xasprintf("`%s` adds it, if the module's .ko is under DIR", symfs);
	if (dso->kind == DSO_JIT || dso->kind == DSO_BPF)
		return xstrdup(
			"it was generated at run time, and captures do not hold it; for JIT code, "
			"have the runtime write a jitdump, as `node --perf-prof` does");
	if (dso->kind != DSO_USER)
		return xstrdup("these addresses are in no file of machine code");
	if (dso->status == DSO_STRIPPED)
		return xasprintf(
			"no symbol says which instruction set it is in; `%s` adds it, if an "
			"unstripped copy is under DIR",
			symfs);
	return xasprintf("`%s` adds it, if the recorded binary itself is under DIR; `%s` says "
			 "where pdb looked",
			 symfs, remedy_info(database));
}

static void warn_of_missing_code(struct annotator *annotator, const struct placing *placing)
{
	const struct database *database = annotator->profile->selection.database;
	struct annotation *annotation = annotator->annotation;
	const struct hit *bare = NULL;
	bool has_fragments = false;
	vec_each(hit, &placing->hits) {
		if (hit->piece == NO_ROW)
			bare = hit;
		else
			has_fragments |=
				placing->pieces.items[hit->piece].code.quality == CODE_FRAGMENT;
	}
	SCOPED(free_at) char *advice =
		bare ? how_to_get_code(database,
				       &database->catalog->locations.items[bare->location])
		     : NULL;
	if (bare)
		warnings_add(&annotation->warnings, "the database %s of this code: %s",
			     placing->pieces.count ? "lacks some" : "has none", advice);
	if (has_fragments)
		warnings_add(
			&annotation->warnings,
			"no symbol gives this code's extent, so it is listed only from each "
			"sample to the next jump or call; `%s` adds the rest, if an unstripped "
			"copy is under DIR",
			remedy_symbolize(database, "--symfs DIR"));
}

static struct error *read_rows(struct annotator *annotator, struct placing *placing)
{
	TRY(code_reader_open(&annotator->reader, annotator->profile->selection.database));
	TRY(source_text_open(&annotator->kept, annotator->profile->selection.database));
	vec_each(hit, &placing->hits)
		TRY(place_hit(annotator, placing, hit));
	vec_sort(&placing->hits, compare_hits);
	warn_of_missing_code(annotator, placing);
	return add_rows(annotator, placing);
}

char *annotation_name(const struct annotation *annotation, const char *function)
{
	if (!function)
		return NULL;
	if (text_equal(function, annotation->function))
		return xstrdup(annotation->shown);
	return annotation->shows_full_names ? xstrdup(function) : name_brief(function);
}

struct error *annotate(const struct profile *profile, uint32_t function,
		       const struct annotate_options *options, struct annotation *out)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(annotator_free) struct annotator annotator = {
		.profile = profile,
		.options = options,
		.annotation = out,
		.recorded_at = INT64_MAX,
		.search = { .directories = options->source_dirs, .maps = options->source_maps },
	};
	SCOPED(placing_free) struct placing placing = { 0 };
	struct function_row own = function_rows_get(profile->view->functions, function);
	out->function = own.name;
	out->file = own.file;
	out->shown = function_rows_shown(profile->view->functions, function);
	out->shows_full_names = profile->view->options.naming.full_names;
	out->dso = catalog_dso_of(catalog, function)->name;
	gather_hits(&annotator, function, &placing);
	TRY(error_wrap(read_rows(&annotator, &placing), "%s", profile->selection.database->name));
	vec_each(row, &out->rows) {
		if (!out->isa && row->isa != ISA_DATA)
			out->isa = row->isa;
	}
	annotator_add_row_totals(&annotator);
	annotator_add_line_view(&annotator);
	struct error *failure = annotator.failure;
	annotator.failure = NULL;
	return error_wrap(failure, "%s", profile->selection.database->name);
}
