/* Tells the user what the symbolizer went on without. */
#include "base/text.h"
#include "symbolize/state.h"

#define CONSEQUENCE "so names, lines, code or callers may be missing"

/* What an earlier symbolizing said of a dso gives way to what this one finds. */
static void forget_dso(struct catalog *catalog, const struct dso *dso)
{
	size_t kept = 1;
	each_row(note, &catalog->notes) {
		if (note->run != dso->run || note->subject != dso->path ||
		    (note->id != NOTE_BINARY_PARTS_SKIPPED && note->id != NOTE_SPLIT_DWARF_MISSING))
			catalog->notes.items[kept++] = *note;
	}
	catalog->notes.count = kept;
}

static void note_binary(struct catalog *catalog, const struct dso *dso, const struct binary *binary)
{
	SCOPED(vec_free) struct buffer list = { 0 };
	uint64_t count = binary ? binary_list_omissions(binary, &list) : 0;
	catalog_add_note(catalog,
			 (struct note){ .run = dso->run,
					.id = NOTE_BINARY_PARTS_SKIPPED,
					.count = count,
					.subject = dso->path },
			 "%s: skipped %s as damaged or past a limit, " CONSEQUENCE, dso->path,
			 buffer_text(&list));
	size_t missing = binary ? binary_missing_split_units(binary) : 0;
	catalog_add_note(
		catalog,
		(struct note){ .run = dso->run,
			       .id = NOTE_SPLIT_DWARF_MISSING,
			       .count = missing,
			       .subject = dso->path },
		"%s: %zu unit%s of its split DWARF not found, so inlined calls are missing; "
		"give the .dwo files or the .dwp with --symfs",
		dso->path, missing, missing == 1 ? "" : "s");
}

/* NULL if none was sought or found. */
static const struct binary *binary_of(const struct symbolizer *symbolizer, uint32_t id)
{
	uint32_t run_id = symbolizer->catalog->dsos.items[id].run;
	const struct run_symbols *run =
		run_id < symbolizer->runs.count ? symbolizer->runs.items[run_id] : NULL;
	if (run && run->kernel == id)
		return run->vmlinux;
	return symbolizer->dsos.items[id] ? symbolizer->dsos.items[id]->binary : NULL;
}

struct error *symbolizer_read_fault(const struct symbolizer *symbolizer)
{
	const char *first = symbolizer->faults.first;
	return first ? error_new("%s", first) : NULL;
}

static void note_read_faults(struct symbolizer *symbolizer)
{
	size_t count = symbolizer->faults.paths.strings.count;
	for (uint32_t run = 1; run < symbolizer->catalog->runs.count; run++)
		catalog_add_note(
			symbolizer->catalog,
			(struct note){ .run = run, .id = NOTE_SYMBOL_FILES_UNREAD, .count = count },
			"%zu file%s of symbols could not be read, " CONSEQUENCE
			"; import again (%s)",
			count, plural((double)count), symbolizer->faults.first);
}

void symbolizer_note_omissions(struct symbolizer *symbolizer)
{
	struct catalog *catalog = symbolizer->catalog;
	note_read_faults(symbolizer);
	for (uint32_t id = 1; id < symbolizer->dsos.count; id++) {
		if (binary_of(symbolizer, id))
			forget_dso(catalog, &catalog->dsos.items[id]);
	}
	for (uint32_t id = 1; id < symbolizer->dsos.count; id++) {
		note_binary(catalog, &catalog->dsos.items[id], binary_of(symbolizer, id));
		vec_each(member, &symbolizer_dso(symbolizer, id)->members)
			note_binary(catalog, &catalog->dsos.items[id], member->binary);
	}
}
