#include "symbolize/chains.h"

#include "base/radix_sort.h"
#include "unwind/chain.h"

/* From this version on, the kernel finds the caller of a function that has a uprobe. */
#define PROBES_HAVE_CALLERS "6.12"

static void check_in_binaries(struct symbolizer *symbolizer, uint32_t id,
			      struct chain_checker *checker)
{
	struct catalog *catalog = symbolizer->catalog;
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
	const char *release =
		catalog_fact(catalog, catalog->dsos.items[id].run, FACT_KERNEL_RELEASE);
	uint32_t passed = release && strverscmp(release, PROBES_HAVE_CALLERS) >= 0
				  ? CHAIN_RECORDED
				  : CHAIN_RECORDED & ~CHAIN_PROBE;
	SCOPED(vec_free) VEC(struct keyed_item) by_offset = { 0 };
	vec_each(member, &symbols->locations) {
		const struct location *location = &catalog->locations.items[*member];
		if (location->chain && (!(location->chain & CHAIN_CHECKED) || symbols->may_rename))
			vec_push(&by_offset,
				 (struct keyed_item){ .key = location->offset, .item = member });
	}
	radix_sort(by_offset.items, by_offset.count);
	vec_each(next, &by_offset) {
		struct location *location =
			&catalog->locations.items[*(const uint32_t *)next->item];
		if (!(location->chain & CHAIN_CHECKED))
			location->chain |= CHAIN_NO_BINARY;
		uint64_t inside = location->offset - location->is_return, address;
		struct binary *binary = symbolizer_binary_at(symbolizer, id, inside);
		if (!binary || !binary_address_of_offset(binary, inside, &address))
			continue;
		address += location->is_return + location->had_mode_bit;
		uint32_t found = chain_check(checker, binary, address, location->chain & passed);
		if (found)
			location->chain = (location->chain & CHAIN_RECORDED) | found;
	}
}

/* The frame after the link register is the caller of neither, whatever their code is like. */
static void mark_gaps_at_link(struct symbolizer *symbolizer, uint32_t dso)
{
	struct catalog *catalog = symbolizer->catalog;
	const struct run_symbols *run = symbolizer_run(symbolizer, catalog->dsos.items[dso].run);
	if (!run->places.origin.arch->chains_have_link)
		return;
	vec_each(member, &symbolizer_dso(symbolizer, dso)->locations) {
		struct location *location = &catalog->locations.items[*member];
		if (location->chain & (CHAIN_LEAF | CHAIN_LINK_REGISTER))
			location->chain |= CHAIN_NO_FRAME;
	}
}

void chains_check(struct symbolizer *symbolizer)
{
	struct catalog *catalog = symbolizer->catalog;
	/* One for all the dsos, since those of different runs share their binaries. */
	SCOPED(chain_checker_free) struct chain_checker checker = { 0 };
	for (uint32_t dso = 1; dso < catalog->dsos.count; dso++) {
		enum dso_kind kind = catalog->dsos.items[dso].kind;
		if (kind == DSO_USER)
			check_in_binaries(symbolizer, dso, &checker);
		mark_gaps_at_link(symbolizer, dso);
		if (kind != DSO_UNKNOWN)
			continue;
		const struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
		vec_each(member, &symbols->locations) {
			struct location *location = &catalog->locations.items[*member];
			location->chain |= location->chain ? CHAIN_UNMAPPED : 0;
		}
	}
}

static uint32_t marker_dso(struct catalog *catalog)
{
	each_row(dso, &catalog->dsos) {
		if (dso->kind == DSO_UNKNOWN && !*dso->path && dso->has_recorded_names)
			return row_id(&catalog->dsos, dso);
	}
	vec_push(&catalog->dsos, (struct dso){ .run = 1,
					       .kind = DSO_UNKNOWN,
					       .path = catalog_text(catalog, ""),
					       .name = catalog_text(catalog, UNKNOWN_NAME),
					       .pid = NO_ID,
					       .has_recorded_names = true,
					       .status = DSO_RECORDED });
	return last_id(&catalog->dsos);
}

static void add_marker(struct catalog *catalog, const char *name, enum chain_flags flag)
{
	uint32_t dso = marker_dso(catalog);
	struct frame frame = { .function = catalog_function(
				       catalog, (struct function){ .dso = dso, .name = name }) };
	vec_push(&catalog->locations, (struct location){ .dso = dso, .chain = flag });
	catalog_set_frames(catalog, last_id(&catalog->locations), &frame, 1);
}

void chains_add_markers(struct catalog *catalog)
{
	uint32_t seen = 0;
	each_row(location, &catalog->locations)
		seen |= location->chain;
	if ((seen & (CHAIN_NO_CALL | CHAIN_MAY_BE_STALE | CHAIN_NO_FRAME)) &&
	    !(seen & CHAIN_MARKS_CUT))
		add_marker(catalog, TRUNCATED_NAME, CHAIN_MARKS_CUT);
	if ((seen & (CHAIN_NO_FRAME | CHAIN_CALLS_OWN)) && !(seen & CHAIN_MARKS_GAP))
		add_marker(catalog, GAP_NAME, CHAIN_MARKS_GAP);
}
