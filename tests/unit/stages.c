/* What an import must get right although its early stages run ahead of the later ones. */
#include <unistd.h>

#include "base/scratch.h"
#include "import/importer.h"
#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define PROGRAM "/opt/lab/pktparse"
#define BASE UINT64_C(0x5500000000)
#define STACK UINT64_C(0x7ff0000000)

/* In the arm64 packet parser, from objdump. crc32_frame is a leaf that makes no frame. */
enum { IN_CRC32_FRAME = 0xd08, IN_VERIFY_FRAMES = 0xeac, IN_MAIN = 0xaf0 };
enum { FP = 29, LR, SP, PC, REGISTERS };
/* Enough for each phase of a test to fill several batches. */
enum { DUMP_WORDS = 512, SAMPLES = 200 };

static void map_program(struct perf_writer *writer, uint64_t time, int32_t pid, uint64_t generation)
{
	struct encoder body = writer_encoder(writer);
	put_words(&body, (uint64_t)pid << 32 | (uint32_t)pid, BASE, 0x2000, 0, 1, 77, generation,
		  0);
	put_text(&body, PROGRAM, 8);
	write_timed_record(writer, PERF_MMAP2, MISC_MODE_USER, body, pid, time);
}

static void write_dump(struct perf_writer *writer, uint64_t time, int32_t pid)
{
	static const uint64_t registers[REGISTERS] = { [FP] = STACK,
						       [LR] = BASE + IN_VERIFY_FRAMES,
						       [SP] = STACK,
						       [PC] = BASE + IN_CRC32_FRAME };
	static const uint64_t stack[DUMP_WORDS] = { [1] = BASE + IN_MAIN };
	struct encoder tail = writer_encoder(writer);
	put_words(&tail, 2);
	put_word_list(&tail, registers, REGISTERS);
	put_words(&tail, sizeof(stack));
	put_word_list(&tail, stack, DUMP_WORDS);
	put_words(&tail, sizeof(stack));
	write_sample(writer,
		     (struct written_sample){
			     .time = time, .pid = pid, .ip = registers[PC], .tail = tail.bytes });
}

static struct database *import_with_jobs(const struct buffer *bytes, unsigned jobs)
{
	static const char *const symfs = "testdata/arm64/sysroot";
	struct import_options options = {
		.symbols = { .symfs = &symfs, .symfs_count = 1, .jobs = jobs }, .arch = "aarch64"
	};
	struct database *database = NULL;
	int fd;
	assert_ok(scratch_open(&fd));
	assert_ok(scratch_append(fd, bytes->items, bytes->count));
	SCOPED(free_at) char *path = xasprintf("/proc/self/fd/%d", fd);
	assert_ok(import_to_temporary((const char *[]){ path }, 1, &options, &database));
	close(fd);
	return database;
}

/*
 * The listed build id is not the program's. It rules the program out for process 10 until that
 * process's file is replaced, and from then on for process 20. The two share a hint, which is
 * therefore wrong for every other sample.
 */
TEST(a_dump_is_unwound_with_the_binary_and_the_maps_of_its_own_moment)
{
	struct perf_writer writer = {
		.events = { { .name = "cycles",
			      .sample_type =
				      USUAL_SAMPLE_TYPE | SAMPLE_REGS_USER | SAMPLE_STACK_USER,
			      .register_mask = (UINT64_C(1) << REGISTERS) - 1 } },
		.event_count = 1,
	};
	struct encoder *ids = &writer.features[FEATURE_BUILD_ID];
	put_words(ids, (uint64_t)MISC_MODE_USER << 32 | UINT64_C(60) << 48);
	put_uint(ids, UINT32_MAX, 4);
	put_words(ids, 0xab, 0, 0);
	put_text(ids, PROGRAM, 8);
	map_program(&writer, 1, 10, 500);
	for (int i = 0; i < SAMPLES; i++)
		write_dump(&writer, 1, 10);
	map_program(&writer, 2, 20, 501);
	for (int i = 0; i < 2 * SAMPLES; i++)
		write_dump(&writer, 2, i % 2 ? 10 : 20);
	write_map(&writer, 3, 10, BASE, 0x2000, 0, "/none/other");
	for (int i = 0; i < SAMPLES; i++)
		write_dump(&writer, 3, 10);
	SCOPED(vec_free) struct buffer bytes = perf_writer_finish(&writer);

	for (unsigned jobs = 1; jobs <= 4; jobs *= 2) {
		DATABASE = import_with_jobs(&bytes, jobs);
		assert_query(database,
			     "SELECT time, pid, count(*), sum(stack IN (SELECT stack FROM frames"
			     " WHERE function = '[truncated]')) FROM samples GROUP BY 1, 2",
			     "1|10|200|200\n2|10|200|0\n2|20|200|200\n3|10|200|200");
	}
}

RUN_TESTS(cmocka_unit_test(a_dump_is_unwound_with_the_binary_and_the_maps_of_its_own_moment))
