/* How names and maps follow processes through time. */
#include "import/address_space.h"
#include "store/format1_lives.h"
#include "tests/support/imported.h"
#include "tests/support/unit.h"

static void sample_at(struct perf_writer *writer, uint64_t time, int32_t pid, int32_t tid,
		      uint64_t ip)
{
	write_sample(writer, (struct written_sample){ 0, time, pid, tid, .ip = ip });
}

static void start_parent(struct perf_writer *writer)
{
	write_comm(writer, 0, 10, 10, "parent", false);
	write_map(writer, 0, 10, 0x1000, 0x3000, 0, "/none/first");
}

TEST(a_child_keeps_the_maps_that_it_was_forked_with)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	write_task(&writer, PERF_FORK, 1, 20, 20, 10);
	write_task(&writer, PERF_FORK, 2, 10, 11, 10);
	write_map(&writer, 3, 10, 0x1000, 0x3000, 0, "/none/second");
	sample_at(&writer, 4, 20, 20, 0x1010);
	sample_at(&writer, 5, 10, 11, 0x1010);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "parent: first+10\nparent: second+10");
}

TEST(a_copy_of_the_programs_code_keeps_its_names)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	write_map(&writer, 0, 10, 0x8000, 0x3000, 0, "/none/library");
	write_task(&writer, PERF_FORK, 1, 20, 20, 10);
	write_map(&writer, 2, 20, 0x2000, 0x1000, 0x2000, "//anon");
	write_map(&writer, 2, 20, 0x9000, 0x1000, 0x9000, "//anon");
	sample_at(&writer, 3, 20, 20, 0x2010);
	sample_at(&writer, 4, 20, 20, 0x9010);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "parent: first+1010\nparent: perf-20.map+9010");
	assert_query(database, "SELECT count(*) FROM notes WHERE message LIKE '%code of library;%'",
		     "1");
}

TEST(code_that_was_copied_before_the_recording_keeps_its_names)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	write_map(&writer, 0, 10, 0x4000, 0x2000, 0, "/anon_hugepage (deleted)");
	write_map(&writer, 0, 10, 0x6000, 0x1000, 0x5000, "/none/first");
	write_map(&writer, 0, 10, 0x7000, 0x1000, 0, "//anon");
	write_map(&writer, 0, 10, 0x8000, 0x1000, 0, "/none/library");
	sample_at(&writer, 1, 10, 10, 0x4010);
	sample_at(&writer, 2, 10, 10, 0x7010);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "parent: first+3010\nparent: perf-10.map+7010");
}

TEST(exec_starts_a_new_program_under_the_same_pid)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	sample_at(&writer, 1, 10, 10, 0x1010);
	write_comm(&writer, 2, 10, 10, "program", true);
	write_map(&writer, 3, 10, 0x1000, 0x1000, 0, "/none/program");
	sample_at(&writer, 4, 10, 10, 0x1010);
	write_task(&writer, PERF_EXIT, 5, 10, 10, 1);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "parent: first+10\nprogram: program+10");
	assert_query(database, "SELECT name, start_time, end_time, ended_by_exec FROM process",
		     "parent|NULL|2|1\nprogram|2|5|0");
}

TEST(a_thread_lasts_past_its_exit_until_its_id_is_reused)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	write_comm(&writer, 0, 30, 30, "other", false);
	write_task(&writer, PERF_EXIT, 1, 10, 10, 1);
	sample_at(&writer, 2, 10, 10, 0x1010);
	write_task(&writer, PERF_FORK, 3, 10, 10, 30);
	sample_at(&writer, 4, 10, 10, 0x1010);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "parent: first+10\nother: [unknown]+1010");
}

static void assert_lives(const struct catalog *catalog, const char *wanted)
{
	SCOPED(vec_free) struct buffer lives = { 0 };
	each_row(thread, &catalog->threads)
		buffer_printf(&lives, "%s=%u ", thread->name, thread->life);
	assert_string_equal(buffer_text(&lives), wanted);
}

TEST(a_thread_keeps_one_id_through_renames_and_exec_and_a_reused_tid_gets_another)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	sample_at(&writer, 1, 10, 10, 0x1010);
	write_task(&writer, PERF_FORK, 2, 10, 11, 10);
	sample_at(&writer, 3, 10, 11, 0x1010);
	write_comm(&writer, 4, 10, 11, "pool", false);
	sample_at(&writer, 5, 10, 11, 0x1010);
	write_task(&writer, PERF_EXIT, 6, 10, 11, 10);
	write_task(&writer, PERF_FORK, 7, 10, 11, 10);
	write_comm(&writer, 8, 10, 11, "pool", false);
	sample_at(&writer, 9, 10, 11, 0x1010);
	write_task(&writer, PERF_EXIT, 10, 10, 11, 10);
	write_comm(&writer, 11, 10, 10, "program", true);
	sample_at(&writer, 12, 10, 10, 0x1010);
	write_task(&writer, PERF_FORK, 13, 11, 11, 10);
	sample_at(&writer, 14, 11, 11, 0x1010);
	DATABASE = import_written(&writer);
	const char *wanted = "parent=1 parent=2 pool=2 pool=4 program=1 program=6 ";
	assert_lives(database->catalog, wanted);

	each_row(thread, &database->catalog->threads)
		thread->life = 0;
	format1_infer_lives(database->catalog);
	assert_lives(database->catalog, wanted);
}

TEST(a_process_ends_with_its_last_thread)
{
	struct perf_writer writer = { 0 };
	start_parent(&writer);
	write_task(&writer, PERF_FORK, 1, 10, 11, 10);
	write_task(&writer, PERF_EXIT, 2, 10, 10, 1);
	sample_at(&writer, 3, 10, 11, 0x1010);
	write_task(&writer, PERF_EXIT, 4, 10, 11, 1);
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT end_time FROM process", "4");
}

TEST(the_same_chain_means_something_else_after_a_new_map)
{
	struct perf_writer writer = { 0 };
	struct written_sample sample = { 0, 1, 10, .ip = 0x1010,
					 .chain = { USER_MARK, 0x1010, 0x2010, 0x3010 } };
	start_parent(&writer);
	write_sample(&writer, sample);
	write_map(&writer, 2, 10, 0x2000, 0x1000, 0x500000, "/none/middle");
	sample.time = 3;
	write_sample(&writer, sample);
	DATABASE = import_written(&writer);
	assert_query(
		database, STACKS_QUERY,
		"parent: first+10 < first+1010 < first+2010\nparent: first+10 < middle+500010 < first+2010");
}

TEST(a_module_wins_over_a_kernel_map_that_covers_it)
{
	struct perf_writer writer = { 0 };
	write_map(&writer, 0, -1, 0xbf000000, 0x1000, 0, "/lib/modules/3.4/snd-hda.ko.xz");
	write_map(&writer, 0, -1, 0x10, UINT64_MAX, 0xc0008000, "[kernel.kallsyms]_stext");
	write_sample(&writer,
		     (struct written_sample){ 0, 1, 0, 0, true, 0xbf000010,
					      .chain = { KERNEL_MARK, 0xbf000010, 0xc0009000 } });
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY,
		     "swapper: [snd_hda]+bf000010 < [kernel.kallsyms]+c0009000");
}

TEST(bpf_code_is_named_by_the_symbol_of_its_time)
{
	struct perf_writer writer = { 0 };
	static const char *const names[] = { "bpf_prog_1_filter", "bpf_prog_2_count" };
	for (uint64_t i = 0; i < COUNT_OF(names); i++) {
		struct encoder body = writer_encoder(&writer);
		put_words(&body, 0x9000, 0x100 | UINT64_C(1) << 32);
		put_text(&body, names[i], 8);
		write_timed_record(&writer, PERF_KSYMBOL, 0, body, 7, 10 * i + 1);
		write_sample(&writer, (struct written_sample){ 0, 10 * i + 2, 7, 0, true, 0x9010 });
	}
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT function, dso FROM samples",
		     "bpf_prog_1_filter|[bpf]\nbpf_prog_2_count|[bpf]");
}

TEST(overlapping_maps_agree_with_a_table_of_every_address)
{
	enum { ADDRESSES = 200, MAPS = 400 };
	static struct mapping mappings[MAPS];
	const struct mapping *model[ADDRESSES + 40] = { 0 };
	struct address_space *space = NULL;
	uint64_t seed = 1;
	for (size_t i = 0; i < MAPS; i++) {
		struct map_record *map = &mappings[i].map;
		map->kind = next_random(&seed) % 5 ? DSO_USER : DSO_UNKNOWN;
		map->start = next_random(&seed) % ADDRESSES;
		map->length = next_random(&seed) % 40;
		address_space_map(&space, &mappings[i]);
		for (uint64_t address = map->start; address < map->start + map->length; address++)
			model[address] = map->kind == DSO_USER ? &mappings[i] : NULL;
		for (uint64_t address = 0; address < COUNT_OF(model); address++) {
			const struct map_range *range = address_space_find(space, address);
			assert_ptr_equal(range ? range->mapping : NULL, model[address]);
		}
	}
	address_space_release(space);
}

static void map_inode(struct perf_writer *writer, int32_t pid, uint64_t device, uint64_t generation)
{
	struct encoder body = writer_encoder(writer);
	put_words(&body, (uint64_t)pid << 32 | (uint32_t)pid, 0x1000, 0x1000, 0, device, 77,
		  generation, 0);
	put_text(&body, "/none/app", 8);
	write_timed_record(writer, PERF_MMAP2, MISC_MODE_USER, body, pid, (uint64_t)pid);
	sample_at(writer, (uint64_t)pid, pid, pid, 0x1010);
}

TEST(a_listed_build_id_is_only_that_of_the_last_file_at_its_path)
{
	struct perf_writer writer = { 0 };
	struct encoder *ids = &writer.features[FEATURE_BUILD_ID];
	put_words(ids, (uint64_t)MISC_MODE_USER << 32 | UINT64_C(52) << 48);
	put_uint(ids, UINT32_MAX, 4);
	put_words(ids, 0xab, 0, 0);
	put_text(ids, "/none/app", 8);
	map_inode(&writer, 10, 1, 500);
	map_inode(&writer, 20, 1, 501);
	map_inode(&writer, 30, 2, 900); /* a container's copy replaces nothing */
	DATABASE = import_written(&writer);
	assert_query(
		database,
		"SELECT substr(d.build_id, 1, 2) FROM sample s JOIN stack k ON k.id = s.stack"
		" JOIN location l ON l.id = k.location JOIN dso d ON d.id = l.dso ORDER BY s.id",
		"NULL\nab\nab");
}

RUN_TESTS(cmocka_unit_test(a_child_keeps_the_maps_that_it_was_forked_with),
	  cmocka_unit_test(a_copy_of_the_programs_code_keeps_its_names),
	  cmocka_unit_test(code_that_was_copied_before_the_recording_keeps_its_names),
	  cmocka_unit_test(exec_starts_a_new_program_under_the_same_pid),
	  cmocka_unit_test(a_thread_lasts_past_its_exit_until_its_id_is_reused),
	  cmocka_unit_test(
		  a_thread_keeps_one_id_through_renames_and_exec_and_a_reused_tid_gets_another),
	  cmocka_unit_test(a_process_ends_with_its_last_thread),
	  cmocka_unit_test(the_same_chain_means_something_else_after_a_new_map),
	  cmocka_unit_test(a_module_wins_over_a_kernel_map_that_covers_it),
	  cmocka_unit_test(bpf_code_is_named_by_the_symbol_of_its_time),
	  cmocka_unit_test(overlapping_maps_agree_with_a_table_of_every_address),
	  cmocka_unit_test(a_listed_build_id_is_only_that_of_the_last_file_at_its_path))
