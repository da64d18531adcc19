/* Small files that refer to the same bytes over and over must not take unbounded time or memory. */
#include <elf.h>
#include <sys/resource.h>

#include "base/bounds.h"
#include "formats/reader.h"
#include "import/address_space.h"
#include "symbols/binary.h"
#include "symbols/elf/file.h"
#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define LONG_NAME_BYTES 1000000
/* Enough copies of that name to pass every allowance. */
#define COPIES 2000

#define TOO_REPETITIVE "repeated names expand the file past the limit of 256 times"
#define LITERAL(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

/* ASan, which reserves terabytes. */
extern void __asan_init(void) __attribute__((weak)); /* NOLINT */

__attribute__((constructor)) static void cap_address_space(void)
{
	if (!__asan_init)
		setrlimit(RLIMIT_AS, &(struct rlimit){ UINT64_C(2) << 30, UINT64_C(2) << 30 });
}

static struct bytes bytes_of(struct buffer buffer)
{
	return (struct bytes){ (const uint8_t *)buffer.items, buffer.count };
}

static void repeat(struct buffer *out, struct bytes unit, size_t count)
{
	while (count--)
		buffer_append(out, unit.data, unit.size);
}

static struct error *ignore(void *context, const struct record *record)
{
	(void)context;
	(void)record;
	return NULL;
}

/* Frees the file. A transcript of it would be huge. */
static void assert_refused(struct buffer file, const char *part)
{
	SCOPED(input_close_at) struct input *input = NULL;
	assert_ok(input_open_memory(bytes_of(file), &input));
	assert_fails(
		capture_read(input, &(struct read_options){ 0 }, &(struct record_sink){ ignore }),
		part);
	vec_free(&file);
}

/* Appends a protobuf field that holds `count` times `unit`. */
static void put_field(struct buffer *out, uint8_t number, struct bytes unit, size_t count)
{
	vec_push(out, (char)(number << 3 | 2));
	size_t size = unit.size * count;
	for (; size > 0x7f; size >>= 7)
		vec_push(out, (char)(size | 0x80));
	vec_push(out, (char)size);
	repeat(out, unit, count);
}

/* One sample type, a long string 2, and function 1 and location 1 with that name. */
static struct buffer pprof_with_long_name(void)
{
	struct buffer file = { 0 };
	put_field(&file, 1, LITERAL("\x08\1"), 1);
	put_field(&file, 6, LITERAL(""), 1);
	put_field(&file, 6, LITERAL("samples"), 1);
	put_field(&file, 6, LITERAL("a"), LONG_NAME_BYTES);
	put_field(&file, 5, LITERAL("\x08\1\x10\2"), 1);
	put_field(&file, 4, LITERAL("\x08\1\x22\2\x08\1"), 1);
	return file;
}

TEST(pprof_tables_cannot_multiply_a_name)
{
	const struct {
		uint8_t table;
		struct bytes entry;
	} cases[] = { { 1, LITERAL("\x08\2") },
		      { 3, LITERAL("\x28\2") },
		      { 4, LITERAL("\x22\2\x08\1") } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buffer file = pprof_with_long_name();
		for (int copy = 0; copy < COPIES; copy++)
			put_field(&file, cases[i].table, cases[i].entry, 1);
		assert_refused(file, TOO_REPETITIVE);
	}
}

TEST(nor_can_a_pprof_stack)
{
	struct buffer file = pprof_with_long_name();
	SCOPED(vec_free) struct buffer sample = { 0 };
	put_field(&sample, 1, LITERAL("\1"), COPIES);
	put_field(&sample, 2, LITERAL("\1"), 1);
	put_field(&file, 2, bytes_of(sample), 1);
	assert_refused(file, "the stack's names are longer than the limit");
}

TEST(pprof_has_the_common_limits)
{
	struct buffer file = pprof_with_long_name();
	put_field(&file, 6, LITERAL("a"), MAX_NAME_BYTES + 1);
	assert_refused(file, "longer than the limit of 1048576 bytes");

	file = pprof_with_long_name();
	for (int i = 0; i < MAX_EVENTS; i++)
		put_field(&file, 1, LITERAL("\x08\1"), 1);
	assert_refused(file, "more than the limit of 16384");

	file = pprof_with_long_name();
	SCOPED(vec_free) struct buffer sample = { 0 };
	put_field(&sample, 1, LITERAL("\1"), MAX_STACK_DEPTH + 1);
	put_field(&file, 2, bytes_of(sample), 1);
	assert_refused(file, "longer than the limit of 65536");
}

static void put_message(struct encoder *out, uint8_t number, struct bytes unit, size_t count)
{
	SCOPED(vec_free) struct buffer message = { 0 };
	put_field(&message, number, unit, count);
	put_uint(out, message.count, 4);
	repeat(&out->bytes, bytes_of(message), 1);
}

TEST(nor_can_report_sample)
{
	/* Field 3 is a file's symbol and a thread's name, and a sample with one frame has both. */
	enum { SAMPLE = 1, FILE_TABLE = 3, THREAD_TABLE };
	SCOPED(vec_free) struct buffer name = { 0 };
	put_field(&name, 3, LITERAL("a"), LONG_NAME_BYTES);
	for (int table = FILE_TABLE; table <= THREAD_TABLE; table++) {
		struct encoder file = { 0 };
		repeat(&file.bytes, LITERAL("SIMPLEPERF\1\0"), 1);
		put_message(&file, table, bytes_of(name), 1);
		for (int copy = 0; copy < COPIES; copy++)
			put_message(&file, SAMPLE, LITERAL("\x1a\0"), 1);
		assert_refused(file.bytes, TOO_REPETITIVE);
	}
}

TEST(so_has_report_sample)
{
	enum { SAMPLE = 1, FILE_TABLE = 3, META = 5 };
	SCOPED(vec_free) struct buffer name = { 0 };
	put_field(&name, 3, LITERAL("a"), MAX_NAME_BYTES + 1);
	const struct {
		uint8_t message;
		struct bytes unit;
		size_t count;
		const char *refusal;
	} cases[] = {
		{ SAMPLE, LITERAL("\x1a\0"), MAX_STACK_DEPTH + 1, "the limit of 65536 frames" },
		{ FILE_TABLE, bytes_of(name), 1, "a name is longer than the limit of 1048576" },
		{ META, LITERAL("\x0a\1e"), MAX_EVENTS + 1, "more events than the limit of 16384" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct encoder file = { 0 };
		repeat(&file.bytes, LITERAL("SIMPLEPERF\1\0"), 1);
		put_message(&file, cases[i].message, cases[i].unit, cases[i].count);
		assert_refused(file.bytes, cases[i].refusal);
	}
}

TEST(and_perf_data)
{
	enum { HEADER = 104, ENTRY = 80, SIZE = HEADER + (MAX_EVENTS + 1) * ENTRY };
	struct encoder file = { 0 };
	buffer_puts(&file.bytes, "PERFILE2");
	put_words(&file, HEADER, ENTRY, HEADER, SIZE - HEADER, SIZE, 0, 0, 0, 0, 0, 0, 0);
	vec_extend_to(&file.bytes, SIZE);
	assert_refused(file.bytes, "more than the limit of 16384 events");
}

TEST(events_cannot_share_their_ids)
{
	enum { HEADER = 104, ENTRY = 80, EVENTS = 3, SIZE = HEADER + EVENTS * ENTRY };
	struct encoder file = { 0 };
	buffer_puts(&file.bytes, "PERFILE2");
	put_words(&file, HEADER, ENTRY, HEADER, SIZE - HEADER, SIZE, 0, 0, 0, 0, 0, 0, 0);
	for (int i = 0; i < EVENTS; i++)
		put_words(&file, 0, 0, 0, 0, 0, 0, 0, 0, 0, SIZE);
	assert_refused(file.bytes, "event 2: the events' lists of ids overlap");
}

static void assert_format_refused(const char *system, const char *name, const char *fields,
				  const char *part)
{
	struct perf_writer writer = { .events = { { .sample_type = USUAL_SAMPLE_TYPE } },
				      .event_count = 1 };
	write_sample(&writer, (struct written_sample){ .time = 1 });
	write_tracing_data(&writer, system, name, 1, fields);
	assert_refused(perf_writer_finish(&writer), part);
}

TEST(tracepoints_have_short_names)
{
	SCOPED(free_at) char *name = xasprintf("%0256d", 0);
	SCOPED(free_at) char *field = xasprintf("\tfield:int %s;\toffset:8;\tsize:4;\n", name);
	SCOPED(free_at) char *padding = xasprintf("%*s\n", 1 << 20, "");
	assert_format_refused(name, "a", "", "name is longer than the limit of 255 bytes");
	assert_format_refused("a", name, "", "name is longer than the limit of 255 bytes");
	assert_format_refused("a", "b", field, "the format of a:b has a damaged field");
	assert_format_refused("a", "b", padding, "a format is larger than the limit");
}

TEST(tracepoints_have_few_fields)
{
	SCOPED(vec_free) struct buffer fields = { 0 };
	for (int i = 0; i <= MAX_FIELDS; i++)
		buffer_printf(&fields, "\tfield:int f%d;\toffset:8;\tsize:4;\n", i);
	assert_format_refused("a", "b", buffer_text(&fields), "more than the limit of 512 fields");
}

TEST(simpleperf_binaries_have_short_paths)
{
	struct perf_writer writer = { .events = { { .sample_type = USUAL_SAMPLE_TYPE } },
				      .event_count = 1 };
	SCOPED(free_at) char *path = xasprintf("%04096d", 0);
	struct encoder body = writer_encoder(&writer);
	put_words(&body, 0, 0, 0);
	put_text(&body, path, 8);
	write_record(&writer, SIMPLEPERF_DSO, 0, body);
	assert_refused(perf_writer_finish(&writer), "path is longer than the limit of 4095 bytes");
}

TEST(a_first_line_past_the_limit_is_called_that)
{
	struct buffer file = { 0 };
	repeat(&file, LITERAL("function;"), MAX_LINE_BYTES / 8);
	assert_refused(file, "line 1 is longer than the limit");
}

TEST(fields_past_the_limit_are_not_dropped_in_silence)
{
	struct buffer text = { 0 };
	buffer_puts(&text, "  task-1 [000] 1.000000: event:");
	for (int i = 0; i <= MAX_FIELDS; i++)
		buffer_printf(&text, " a%d=1", i);
	assert_refused(text, "line 1: a sample has more than the limit of 512 fields");
}

TEST(symbols_cannot_multiply_a_name)
{
	static struct {
		Elf64_Ehdr header;
		Elf64_Shdr sections[4];
		Elf64_Sym symbols[COPIES];
		char names[LONG_NAME_BYTES];
	} elf;
	uint8_t order = HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;
	elf.header = (Elf64_Ehdr){ { 0x7f, 'E', 'L', 'F', ELFCLASS64, order, EV_CURRENT },
				   ET_DYN,
				   .e_shoff = sizeof(elf.header),
				   .e_shentsize = sizeof(Elf64_Shdr),
				   .e_shnum = COUNT_OF(elf.sections) };
	size_t start = sizeof(elf.header) + sizeof(elf.sections);
	elf.sections[1] = (Elf64_Shdr){ 0, SHT_NOBITS, SHF_EXECINSTR, .sh_size = COPIES };
	elf.sections[2] = (Elf64_Shdr){ 0, SHT_SYMTAB, .sh_offset = start, sizeof(elf.symbols), 3 };
	elf.sections[3] = (Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = start + sizeof(elf.symbols),
					sizeof(elf.names) };
	for (size_t i = 0; i < COPIES; i++)
		elf.symbols[i] = (Elf64_Sym){ 0, STT_FUNC, 0, 1, i, 1 };
	memset(elf.names, 'a', sizeof(elf.names) - 1);

	struct buffer image = { 0 };
	struct elf_file *file;
	buffer_append(&image, &elf, sizeof(elf));
	assert_ok(elf_file_from_memory("elf", &image, &file));
	SCOPED(binary_close_at) struct binary *binary = binary_of_file(file);
	size_t count;
	symtab_symbols(binary_symtab(binary), &count);
	assert_in_range(count, 1, (EXPANSION_ALLOWANCE + 16 * sizeof(elf)) / LONG_NAME_BYTES);
}

TEST(nested_symbols_agree_with_painting_memory)
{
	enum { SYMBOLS = 2000, ADDRESSES = 3 * SYMBOLS };
	uint64_t seed = 1, painted[ADDRESSES] = { 0 };
	SCOPED(symtab_free_at) struct symtab *symtab = symtab_new();
	for (uint64_t start = 1; start <= SYMBOLS; start++) {
		/* Mostly each inside the last, and now and then reaching out of a few. */
		uint64_t end = ADDRESSES - 10 - start + next_random(&seed) % 3;
		symtab_add(symtab, (struct symbol){ start, end - start, "f" });
		for (uint64_t address = start; address < end; address++)
			painted[address] = start;
	}
	symtab_finish(symtab);
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct symbol *symbol = symtab_find(symtab, address);
		assert_int_equal(symbol ? symbol->address : 0, painted[address]);
	}
}

TEST(events_have_short_names)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "  task-1 [000] 1.000000: e%0*d: a=1\n", MAX_EVENT_NAME_BYTES, 0);
	assert_import_fails(text, "an event's name is longer than the limit");
}

TEST(forks_share_the_maps_that_they_leave_alone)
{
	enum { MAPS = 1000 };
	static struct mapping mappings[MAPS], replacement = { { DSO_USER, .length = 1 } };
	struct address_space *parent = NULL;
	for (size_t i = MAPS; i--;) {
		mappings[i].map = (struct map_record){ DSO_USER, .start = i, .length = 1 };
		address_space_map(&parent, &mappings[i]);
	}
	struct address_space *child = address_space_share(parent);
	address_space_map(&child, &replacement);
	size_t copied = 0;
	for (size_t i = 0; i < MAPS; i++) {
		assert_ptr_equal(address_space_find(parent, i)->mapping, &mappings[i]);
		assert_ptr_equal(address_space_find(child, i)->mapping,
				 i ? &mappings[i] : &replacement);
		copied += address_space_find(parent, i) != address_space_find(child, i);
	}
	assert_in_range(copied, 1, MAPS / 4);
	address_space_release(parent);
	address_space_release(child);
}

RUN_TESTS(cmocka_unit_test(pprof_has_the_common_limits), cmocka_unit_test(so_has_report_sample),
	  cmocka_unit_test(and_perf_data), cmocka_unit_test(tracepoints_have_few_fields),
	  cmocka_unit_test(events_have_short_names),
	  cmocka_unit_test(forks_share_the_maps_that_they_leave_alone),
	  cmocka_unit_test(pprof_tables_cannot_multiply_a_name),
	  cmocka_unit_test(nor_can_a_pprof_stack), cmocka_unit_test(nor_can_report_sample),
	  cmocka_unit_test(events_cannot_share_their_ids),
	  cmocka_unit_test(tracepoints_have_short_names),
	  cmocka_unit_test(simpleperf_binaries_have_short_paths),
	  cmocka_unit_test(a_first_line_past_the_limit_is_called_that),
	  cmocka_unit_test(symbols_cannot_multiply_a_name),
	  cmocka_unit_test(nested_symbols_agree_with_painting_memory),
	  cmocka_unit_test(fields_past_the_limit_are_not_dropped_in_silence))
