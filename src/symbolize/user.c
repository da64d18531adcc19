#include "symbolize/user.h"

#include "base/text.h"

/* Each costs a search, and a real app has far fewer libraries. */
#define MAX_ARCHIVE_MEMBERS 256

static const struct symbol *symbol_at_offset(void *binary, uint64_t offset)
{
	uint64_t address;
	return binary_address_of_offset(binary, offset, &address)
		       ? binary_symbol_at(binary, address)
		       : NULL;
}

static struct build_id kernel_id_of(struct symbolizer *symbolizer, uint32_t run)
{
	symbolizer_index_catalog(symbolizer);
	const struct run_symbols *symbols = symbolizer_run(symbolizer, run);
	vec_each(id, &symbols->kernel_dsos) {
		const struct dso *dso = &symbolizer->catalog->dsos.items[*id];
		if (dso->kind == DSO_KERNEL && dso->build_id.size)
			return dso->build_id;
	}
	return (struct build_id){ 0 };
}

void user_seek_binary(struct symbolizer *symbolizer, uint32_t id)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	struct wanted_binary wanted = wanted_binary_of(dso);
	if (text_equal(dso->path, VDSO_PATH))
		wanted.kernel_id = kernel_id_of(symbolizer, dso->run);
	struct search_log log = { 0 };
	struct binary *binary =
		binary_pool_find(&symbolizer->binaries,
				 &symbolizer_run(symbolizer, dso->run)->places, &wanted, &log);
	if (log.outcome == SEARCH_UNVERIFIED &&
	    recorded_names_contradict(symbolizer, id, symbol_at_offset, binary)) {
		search_note(&log, SEARCH_MISMATCH, binary_file(binary)->path,
			    "its names differ from the recorded ones");
		log.outcome = SEARCH_MISMATCH;
		binary = NULL;
	}
	symbolizer_dso(symbolizer, id)->binary = binary;
	bool is_stripped = binary && !binary_has_full_symbols(binary);
	symbolizer_report(symbolizer, id, is_stripped ? DSO_STRIPPED : dso_status_of_search(&log),
			  binary ? binary_names_file(binary)->path : NULL, &log);
	vec_free(&log.lines);
}

struct binary *user_archive_member(struct symbolizer *symbolizer, uint32_t dso, uint64_t offset)
{
	const struct dso *row = &symbolizer->catalog->dsos.items[dso];
	uint64_t address;
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	vec_each(member, &symbols->members) {
		if (member->offset == offset ||
		    (member->binary && binary_address_of_offset(member->binary, offset, &address)))
			return member->binary;
	}
	if (symbols->members.count >= MAX_ARCHIVE_MEMBERS) {
		binary_file(symbols->binary)->omitted[OMITTED_CODE]++;
		return NULL;
	}
	struct wanted_binary wanted = { .kind = DSO_USER,
					.path = row->path,
					.inode = { row->inode, row->inode_generation },
					.map.offset = offset };
	struct search_log log = { 0 };
	struct binary *binary =
		binary_pool_find(&symbolizer->binaries,
				 &symbolizer_run(symbolizer, row->run)->places, &wanted, &log);
	vec_free(&log.lines);
	vec_push(&symbols->members, (struct archive_member){ .offset = offset, .binary = binary });
	return binary;
}
