#include "symbols/symtab.h"

#include "base/buffer.h"
#include "symbols/jit/map.h"
#include "symbols/kallsyms.h"
#include "tests/support/unit.h"

static struct bytes text(const char *string)
{
	return (struct bytes){ (const uint8_t *)string, strlen(string) };
}

static const char *name_at(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab_find(symtab, address);
	return symbol ? symbol->name : "none";
}

static void assert_alias(struct symbol first, struct symbol second, const char *wanted)
{
	SCOPED(symtab_free_at) struct symtab *symtab = symtab_new();
	symtab_add(symtab, first);
	symtab_add(symtab, second);
	symtab_finish(symtab);
	assert_string_equal(name_at(symtab, 0), wanted);
}

static void assert_beats(struct symbol winner, struct symbol loser)
{
	assert_alias(winner, loser, winner.name);
	assert_alias(loser, winner, winner.name);
}

TEST(chooses_aliases_as_perf_does)
{
	assert_beats((struct symbol){ 0, 4, "__a", BINDING_LOCAL },
		     (struct symbol){ 0, 4, "weak", BINDING_WEAK });
	assert_beats((struct symbol){ 0, 4, "__a" },
		     (struct symbol){ 0, 4, "local", BINDING_LOCAL });
	assert_beats((struct symbol){ 0, 4, "_a" }, (struct symbol){ 0, 4, "__longer" });
	assert_beats((struct symbol){ 0, 4, "longer" }, (struct symbol){ 0, 4, "short" });
	assert_beats((struct symbol){ 0, 4, "sys_read" }, (struct symbol){ 0, 4, "SyS_read" });
	assert_beats((struct symbol){ 0, 4, "_Z6longerv" },
		     (struct symbol){ 0, 4, "_Z1fiiiiiiiiiiii" });
	assert_alias((struct symbol){ 0, 0, "label" }, (struct symbol){ 0, 4, "f", BINDING_WEAK },
		     "f");
	assert_alias((struct symbol){ 0, 0, "first" }, (struct symbol){ 0, 0, "z", BINDING_WEAK },
		     "z");
}

TEST(keeps_to_extents)
{
	SCOPED(symtab_free_at) struct symtab *symtab = symtab_new();
	symtab_add(symtab, (struct symbol){ 0x100, 0x100, "outer" });
	symtab_add(symtab, (struct symbol){ 0x120, 0x10, "inner" });
	symtab_add(symtab, (struct symbol){ 0x150, 0, "label" });
	symtab_add(symtab, (struct symbol){ 0x300, 0, "to_next" });
	symtab_add(symtab, (struct symbol){ 0x340, 0, "to_boundary" });
	symtab_add_boundary(symtab, 0x380);
	symtab_add(symtab, (struct symbol){ UINT64_MAX - 8, 100, "wraps" });
	symtab_finish(symtab);
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = { { 0, "none" },      { 0xff, "none" },           { 0x100, "outer" },
		      { 0x12f, "inner" }, { 0x130, "outer" },         { 0x150, "outer" },
		      { 0x200, "none" },  { 0x33f, "to_next" },       { 0x37f, "to_boundary" },
		      { 0x380, "none" },  { UINT64_MAX - 1, "wraps" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(name_at(symtab, cases[i].address), cases[i].name);
}

TEST(reads_kallsyms)
{
	struct bytes list = text("00000000 A percpu\n"
				 "c0100000 T _text\n"
				 "c0100000 t first\r\n"
				 "c0100020 t $d\n"
				 "c0100100 W second\n"
				 "not a symbol\n"
				 "c0100200 T _etext\n"
				 "c0100300 T before_data\n"
				 "c0100400 r table\n"
				 "bf008010 t late\t[other]\n"
				 "bf000000 t probe\t[driver]\n"
				 "c0200000 T last");
	SCOPED(symtab_free_at) struct symtab *symtab = symtab_new();
	symtab_add_kallsyms(symtab, list);
	symtab_finish(symtab);
	assert_string_equal(name_at(symtab, 0), "none");
	assert_string_equal(name_at(symtab, 0xc01000ff), "first");
	assert_string_equal(name_at(symtab, 0xc01001ff), "second");
	assert_string_equal(name_at(symtab, 0xc0100200), "none");
	assert_string_equal(name_at(symtab, 0xc0100400), "none");
	assert_string_equal(name_at(symtab, 0xbf000fff), "probe");
	assert_string_equal(symtab_find(symtab, 0xbf000000)->module, "driver");
	assert_string_equal(name_at(symtab, 0xbf001000), "none");
	assert_string_equal(name_at(symtab, 0xbf00a000), "none");
	assert_string_equal(name_at(symtab, 0xc0200fff), "last");
	assert_string_equal(name_at(symtab, 0xc0201000), "none");
	assert_int_equal(kallsyms_address_of(list, "_text"), 0xc0100000);
	assert_int_equal(kallsyms_address_of(list, "probe"), 0);
}

TEST(jit_map_agrees_with_painting_memory)
{
	enum { SPACE = 2000, LINES = 100 };
	unsigned painted[SPACE + 64] = { 0 };
	SCOPED(vec_free) struct buffer map = { 0 };
	uint64_t seed = 1;
	for (unsigned line = 1; line <= LINES; line++) {
		unsigned start = next_random(&seed) % SPACE, size = next_random(&seed) % 64;
		buffer_printf(&map, "%s%x %x JS: f %u\n", line % 2 ? "0x" : "", start, size, line);
		for (unsigned i = 0; i < size; i++)
			painted[start + i] = line;
	}
	SCOPED(free_at) struct jit_query *queries = xcalloc(SPACE, sizeof(*queries));
	for (size_t i = 0; i < SPACE; i++)
		queries[i].address = next_random(&seed) % SPACE;
	SCOPED(arena_free) struct arena names = { 0 };
	jit_map_find(text(buffer_text(&map)), queries, SPACE, &names);
	for (size_t i = 0; i < SPACE; i++) {
		SCOPED(free_at) char *wanted = xasprintf("JS: f %u", painted[queries[i].address]);
		assert_string_equal(queries[i].symbol.name ? queries[i].symbol.name : "JS: f 0",
				    wanted);
	}
}

RUN_TESTS(cmocka_unit_test(chooses_aliases_as_perf_does), cmocka_unit_test(keeps_to_extents),
	  cmocka_unit_test(reads_kallsyms), cmocka_unit_test(jit_map_agrees_with_painting_memory))
