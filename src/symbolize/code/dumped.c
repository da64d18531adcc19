/* The code of a jitdump, which has its bytes and lines in place of a binary. */
#include "symbolize/code/state.h"
#include "symbolize/jit.h"

static void add_lines(struct jit_dump *dump, const struct jit_code *dumped,
		      struct code_names *names, struct code *code)
{
	SCOPED(vec_free) struct jit_lines lines = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	jit_dump_lines(dump, dumped, &lines);
	vec_each(line, &lines) {
		struct code_place place = { .function = code_name_id(names, dumped->name),
					    .file = code_name_id(names, line->frame.file),
					    .line = line->frame.line };
		uint32_t id = place.file ? idmap_number(&index, place.line, place.file) : 0;
		if (id > code->places.count)
			vec_push(&code->places, place);
		vec_push(&code->lines,
			 (struct code_line){ .offset = (uint32_t)line->offset, .place = id });
	}
	if (code->places.count)
		code->quality = CODE_WITH_LINES;
}

struct error *code_store_dump(struct symbolizer *symbolizer, uint32_t dso,
			      struct code_writer *writer, struct source_keeper *keeper)
{
	SCOPED(jit_close_dump) struct jit_dump_file file = { 0 };
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	if (!symbols->locations.count || !jit_open_dump(symbolizer, dso, &file))
		return NULL;
	const struct catalog *catalog = symbolizer->catalog;
	const struct run_symbols *run = symbolizer_run(symbolizer, catalog->dsos.items[dso].run);
	const struct arch *arch =
		arch_from_elf((uint16_t)file.dump.machine, run->places.origin.arch->word_size != 4);
	SCOPED(idmap_free) struct idmap stored = { 0 };
	SCOPED(code_names_free) struct code_names names = { .writer = writer };
	vec_each(id, &symbols->locations) {
		const struct location *location = &catalog->locations.items[*id];
		const struct jit_code *dumped =
			jit_dump_code_at(&file.dump, sampled_offset(location));
		if (!location_is_passed(location) || !dumped ||
		    dumped->bytes.size > MAX_CODE_BYTES ||
		    (*idmap_at(&stored, dumped->offset, 0))++)
			continue;
		SCOPED(code_free)
		struct code code = { .dso = dso,
				     .offset = dumped->offset,
				     .address = dumped->address,
				     .quality = CODE_WITH_SYMBOLS,
				     .big_endian =
					     file.dump.big_endian && !arch->elf.has_little_code,
				     .data_big_endian = file.dump.big_endian,
				     .bytes = dumped->bytes };
		vec_push(&code.ranges, (struct code_range){ .isa = arch->elf.isa });
		if (!symbolizer->sources->no_lines)
			add_lines(&file.dump, dumped, &names, &code);
		source_keeper_add(keeper, &code, file.dump.created_at);
		TRY(code_writer_add(writer, &code));
	}
	return NULL;
}
