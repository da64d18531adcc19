#include "symbols/binary.h"

#include <unistd.h>

#include "base/input.h"
#include "base/scratch.h"
#include "symbols/elf/file.h"
#include "tests/support/unit.h"

#define THUMB "testdata/arm/sysroot/opt/lab/pktparse"
#define MIPS16 "testdata/mipsel/sysroot/opt/lab/pktparse-mips16"

static struct buffer contents_of(const char *path)
{
	SCOPED(input_close_at) struct input *input = NULL;
	struct buffer contents = { 0 };
	assert_ok(input_open(path, &input));
	assert_ok(input_read_all(input, SIZE_MAX, &contents));
	return contents;
}

static const struct symbol *symbol_named(struct binary *binary, const char *name)
{
	size_t count;
	const struct symbol *symbol = symtab_symbols(binary_symtab(binary), &count);
	for (; count && strcmp(symbol->name, name) != 0; count--)
		symbol++;
	assert_true(count);
	return symbol;
}

static void assert_isa(const char *path, const char *name, enum isa wanted)
{
	SCOPED(binary_close_at) struct binary *binary = NULL;
	assert_ok(binary_open(path, &binary));
	const struct symbol *symbol = symbol_named(binary, name);
	uint64_t until;
	assert_int_equal(symbol->address % 2, 0);
	assert_int_equal(binary_isa_at(binary, symbol->address, &until), wanted);
	assert_in_range(until, symbol->address + 1, symbol->address + symbol->size);
}

TEST(knows_instruction_sets)
{
	assert_isa(THUMB, "main", ISA_THUMB);
	assert_isa(THUMB, "_init", ISA_ARM);
	assert_isa(MIPS16, "main", ISA_MIPS16);
	assert_isa(MIPS16, "__start", ISA_MIPS32);
}

TEST(finds_the_literal_pool_that_ends_a_function)
{
	SCOPED(binary_close_at) struct binary *binary = NULL;
	assert_ok(binary_open(THUMB, &binary));
	const struct symbol *symbol = symbol_named(binary, "main");
	uint64_t until;
	assert_int_equal(binary_isa_at(binary, symbol->address + symbol->size - 4, &until),
			 ISA_DATA);
}

TEST(a_file_that_shrinks_has_no_more_contents)
{
	SCOPED(vec_free) struct buffer contents = contents_of(THUMB);
	SCOPED(free_at) char *path = xasprintf("%s/pdb-XXXXXX", scratch_directory());
	int fd = mkstemp(path);
	assert_ok(scratch_append(fd, contents.items, contents.count));
	SCOPED(binary_close_at) struct binary *binary = NULL;
	assert_ok(binary_open(path, &binary));
	assert_int_equal(ftruncate(fd, 100), 0);
	struct region region;
	assert_false(binary_region_at(binary, binary_entry(binary), &region));
	assert_null(binary_symbol_at(binary, binary_entry(binary)));
	close(fd);
	unlink(path);
}

/* Every answer must keep the interface's promises. Returns how many addresses had a name. */
static size_t question(struct binary *binary)
{
	struct source_query queries[64];
	size_t named = 0;
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		uint64_t address = queries[i].address = binary_entry(binary) + 32 * i, until;
		const struct symbol *symbol = binary_symbol_at(binary, address);
		named += symbol != NULL;
		assert_true(!symbol || address - symbol->address < symbol->size);
		binary_isa_at(binary, address, &until);
		assert_true(until > address);
		struct region region;
		assert_true(!binary_region_at(binary, address, &region) ||
			    address - region.address < region.bytes.size);
	}
	binary_find_sources(binary, queries, COUNT_OF(queries), 1);
	return named;
}

TEST(survives_damage)
{
	static const char *const paths[] = { THUMB, MIPS16,
					     "testdata/mips/sysroot/opt/lab/pktparse",
					     "testdata/arm64/sysroot/opt/lab/camsim" };
	uint64_t seed = 1;
	size_t named = 0;
	for (size_t round = 0; round < 2000; round++) {
		struct buffer image = contents_of(paths[round % COUNT_OF(paths)]);
		for (int i = 0; i < 40; i++) {
			/* Half of it in the headers, which start and end the file. */
			size_t at = next_random(&seed) % (i % 2 ? image.count : 2000);
			image.items[i % 4 ? image.count - 1 - at : at] = (char)next_random(&seed);
		}
		struct elf_file *file = NULL;
		error_free(elf_file_from_memory("damaged", &image, &file));
		SCOPED(binary_close_at) struct binary *binary = file ? binary_of_file(file) : NULL;
		named += binary ? question(binary) : 0;
	}
	assert_true(named);
}

RUN_TESTS(cmocka_unit_test(knows_instruction_sets),
	  cmocka_unit_test(finds_the_literal_pool_that_ends_a_function),
	  cmocka_unit_test(a_file_that_shrinks_has_no_more_contents),
	  cmocka_unit_test(survives_damage))
