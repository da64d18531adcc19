/* Whole walks over made-up stacks, through the code of the arm64 packet parser. */
#include "tests/support/unit.h"
#include "unwind/chain.h"
#include "unwind/unwind.h"

#define PROGRAM "testdata/arm64/sysroot/opt/lab/pktparse"

/* From objdump. The last four are return addresses. */
enum {
	IN_CRC32_FRAME = 0xd08,
	VERIFY_FRAMES = 0xe80, /* a frame of 48 bytes, with the record at the bottom */
	IN_VERIFY_FRAMES = 0xeac,
	IN_LINK_LAYER = 0x1034,       /* likewise, of 64 */
	AFTER_CLOCK_GETTIME = 0x1010, /* also in link_layer */
	IN_MAIN = 0xaf0,
};

enum { FP = 29, LR, SP, PC, PERF_REGISTERS };

#define BASE UINT64_C(0x5500000000)
#define LIBC UINT64_C(0x7f00000000)
#define VDSO UINT64_C(0x7f10000000)
#define MAP_SIZE 0x10000
#define STACK UINT64_C(0x7ff0000000)

struct sample {
	uint64_t registers[PERF_REGISTERS];
	uint64_t stack[1024];
	size_t words;
	const struct arch *arch;
	bool is_thread;
};

static struct binary *program;
static struct unwinder *unwinder;

static bool find_code(void *context, uint64_t address, struct unwind_code *out)
{
	*out = (struct unwind_code){ address - BASE < MAP_SIZE ? context : NULL, address - BASE,
				     .is_vdso = address - VDSO < MAP_SIZE,
				     .is_c_library = address - LIBC < MAP_SIZE };
	return out->binary || out->is_vdso || out->is_c_library;
}

static struct unwind_request request_for(const struct sample *sample)
{
	return (struct unwind_request){
		.arch = sample->arch ? sample->arch : &arch_arm64,
		.big_endian = HOST_IS_BIG_ENDIAN,
		.register_mask = (UINT64_C(1) << PERF_REGISTERS) - 1,
		.registers = { (const uint8_t *)sample->registers, sizeof(sample->registers) },
		.stack = { (const uint8_t *)sample->stack, sample->words * 8 },
		.is_main_thread = !sample->is_thread,
		.find_code = find_code,
		.context = program,
	};
}

static struct unwind_result check(const struct sample *sample, enum unwind_outcome outcome,
				  const uint64_t *addresses, size_t count)
{
	struct unwind_request request = request_for(sample);
	struct unwind_result result = unwind_stack(unwinder, &request);
	assert_string_equal(unwind_outcome_names[result.outcome], unwind_outcome_names[outcome]);
	assert_int_equal(result.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(result.frames[i].address, addresses[i]);
	return result;
}

#define assert_stack(sample, outcome, ...)                                                         \
	check(sample, outcome, (const uint64_t[]){ __VA_ARGS__ },                                  \
	      COUNT_OF(((const uint64_t[]){ __VA_ARGS__ })))

/* crc32_frame, called from verify_frames, link_layer and then, to keep it short, main. */
static struct sample busy_sample(void)
{
	return (struct sample){
		.registers = { [FP] = STACK,
			       [LR] = BASE + IN_VERIFY_FRAMES,
			       [SP] = STACK,
			       [PC] = BASE + IN_CRC32_FRAME },
		.stack = { [0] = STACK + 48,
			   [1] = BASE + IN_LINK_LAYER,
			   [6] = STACK + 112,
			   [7] = BASE + IN_MAIN,
			   [15] = LIBC + 0x100 },
		.words = 64,
	};
}

#define BUSY_FRAMES BASE + IN_CRC32_FRAME, BASE + IN_VERIFY_FRAMES, BASE + IN_LINK_LAYER

TEST(main_completes_a_stack_without_libc)
{
	struct sample sample = busy_sample();
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, BASE + IN_MAIN, LIBC + 0x100);
	sample.words = 8;
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, BASE + IN_MAIN);
}

TEST(a_broken_stack_keeps_what_is_sure)
{
	struct sample sample = busy_sample();
	sample.words = 7;
	assert_stack(&sample, UNWIND_DUMP_TOO_SMALL, BUSY_FRAMES);
	sample.words = 64;
	sample.stack[7] = 0x1234;
	assert_stack(&sample, UNWIND_BAD_FRAME, BUSY_FRAMES);
}

TEST(signatures_are_removed)
{
	struct sample sample = busy_sample();
	sample.stack[1] |= UINT64_C(0x004a000000000000);
	sample.stack[7] |= UINT64_C(0x0031e58000000000); /* as with 39-bit addresses */
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, BASE + IN_MAIN, LIBC + 0x100);
}

TEST(a_thread_start_is_told_from_a_callback)
{
	struct sample sample = busy_sample();
	sample.stack[7] = LIBC + 0x200;
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, LIBC + 0x200, LIBC + 0x100);
	/* Other architectures have no frame records to follow to their end. */
	sample.stack[6] = 1;
	assert_stack(&sample, UNWIND_BINARY_MISSING, BUSY_FRAMES, LIBC + 0x200);
	sample.is_thread = true;
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, LIBC + 0x200);
	sample.stack[40] = BASE + AFTER_CLOCK_GETTIME;
	assert_stack(&sample, UNWIND_BINARY_MISSING, BUSY_FRAMES, LIBC + 0x200);
}

TEST(a_leaf_in_a_missing_library_has_the_link_register)
{
	struct sample sample = {
		.registers = { [FP] = STACK + 32,
			       [LR] = BASE + AFTER_CLOCK_GETTIME,
			       [SP] = STACK,
			       [PC] = LIBC + 0x300 },
		.stack = { [5] = BASE + IN_MAIN },
		.words = 12,
	};
	assert_stack(&sample, UNWIND_COMPLETE, LIBC + 0x300, BASE + AFTER_CLOCK_GETTIME,
		     BASE + IN_MAIN);
	/* The same, once the leaf has a frame record of its own. */
	sample.stack[0] = sample.registers[FP];
	sample.stack[1] = sample.registers[LR];
	sample.registers[FP] = STACK;
	assert_stack(&sample, UNWIND_COMPLETE, LIBC + 0x300, BASE + AFTER_CLOCK_GETTIME,
		     BASE + IN_MAIN);
}

TEST(a_signal_frame_is_crossed_without_the_vdso)
{
	/* The offsets of the kernel's struct rt_sigframe, in words. */
	enum { SAVED_REGISTERS = 39, FPSIMD_HEADER = 74, FRAME_WORDS = 586 };
	struct sample interrupted = busy_sample();
	struct sample sample = {
		.registers = { [LR] = VDSO + 0x7c0,
			       [SP] = STACK - FRAME_WORDS * UINT64_C(8),
			       [PC] = BASE + VERIFY_FRAMES },
		.words = FRAME_WORDS + interrupted.words,
	};
	memcpy(&sample.stack[SAVED_REGISTERS], interrupted.registers,
	       sizeof(interrupted.registers));
	memcpy(&sample.stack[FRAME_WORDS], interrupted.stack, interrupted.words * 8);
	assert_stack(&sample, UNWIND_BINARY_MISSING, BASE + VERIFY_FRAMES, VDSO + 0x7c0);

	memcpy(&sample.stack[FPSIMD_HEADER], &(uint32_t){ 0x46508001 }, 4);
	struct unwind_result result =
		assert_stack(&sample, UNWIND_COMPLETE, BASE + VERIFY_FRAMES, VDSO + 0x7c0,
			     BUSY_FRAMES, BASE + IN_MAIN, LIBC + 0x100);
	assert_false(result.frames[2].is_return);
	assert_true(result.frames[3].is_return);
}

static uint32_t check_leaf(uint64_t address)
{
	SCOPED(chain_checker_free) struct chain_checker checker = { 0 };
	return chain_check(&checker, program, address, CHAIN_LEAF);
}

TEST(a_caller_is_missed_until_the_frame_record_is_made)
{
	const uint32_t missed = CHAIN_CHECKED | CHAIN_NO_FRAME | CHAIN_RETURNS_TO_LINK;
	assert_int_equal(check_leaf(IN_CRC32_FRAME), missed);
	assert_int_equal(check_leaf(VERIFY_FRAMES), missed);
	assert_int_equal(check_leaf(VERIFY_FRAMES + 4), missed);
	assert_int_equal(check_leaf(VERIFY_FRAMES + 8), CHAIN_CHECKED);
	assert_int_equal(check_leaf(IN_VERIFY_FRAMES), CHAIN_CHECKED);

	struct sample sample = busy_sample();
	struct unwind_request request = request_for(&sample);
	sample.registers[LR] |= UINT64_C(0x0031e58000000000); /* a signature */
	request.register_mask = UINT64_C(1) << LR;
	request.registers = (struct bytes){ (const uint8_t *)&sample.registers[LR], 8 };
	assert_int_equal(unwind_link_register(&request), BASE + IN_VERIFY_FRAMES);
	sample.registers[LR] = STACK;
	assert_int_equal(unwind_link_register(&request), 0);
}

TEST(a_table_does_not_vouch_for_an_address_that_no_call_precedes)
{
	struct sample sample = busy_sample();
	sample.stack[1] += 4;
	assert_stack(&sample, UNWIND_BAD_FRAME, BASE + IN_CRC32_FRAME, BASE + IN_VERIFY_FRAMES);
}

TEST(a_descriptor_without_an_analyser_unwinds_by_tables)
{
	static struct arch new_cpu;
	new_cpu = arch_arm64;
	struct sample sample = busy_sample();
	sample.arch = &new_cpu;
	assert_null(analyser_of(&new_cpu)->analyse);
	assert_stack(&sample, UNWIND_COMPLETE, BUSY_FRAMES, BASE + IN_MAIN, LIBC + 0x100);
}

TEST(an_arm_process_on_arm64_has_its_pc_in_the_kernels_place)
{
	struct sample sample = { .registers = { [13] = 0x7000, [15] = 0x1111, [PC] = 0x2222 },
				 .arch = &arch_arm };
	assert_stack(&sample, UNWIND_BINARY_MISSING, 0x2222);
	sample.arch = &arch_mips64;
	check(&sample, UNWIND_UNSUPPORTED, NULL, 0);
}

TEST(random_stacks_end_and_stay_in_mapped_code)
{
	static const uint64_t areas[] = { BASE, BASE, LIBC, VDSO, STACK, 0 };
	uint64_t seed = 1;
	for (int i = 0; i < 3000; i++) {
		struct sample sample = { .words = next_random(&seed) % 256, .is_thread = i % 2 };
		for (size_t j = 0; j < sample.words + PERF_REGISTERS; j++) {
			uint64_t *word = j < sample.words ? &sample.stack[j]
							  : &sample.registers[j - sample.words];
			*word = areas[next_random(&seed) % COUNT_OF(areas)];
			*word += next_random(&seed) % 0x500 * 4;
		}
		sample.registers[SP] = STACK;
		struct unwind_request request = request_for(&sample);
		struct unwind_result result = unwind_stack(unwinder, &request);
		assert_true(result.count <= sample.words + 3);
		struct unwind_code code;
		for (size_t j = 1; j < result.count; j++)
			assert_true(find_code(program, result.frames[j].address, &code));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(main_completes_a_stack_without_libc),
		cmocka_unit_test(a_broken_stack_keeps_what_is_sure),
		cmocka_unit_test(signatures_are_removed),
		cmocka_unit_test(a_thread_start_is_told_from_a_callback),
		cmocka_unit_test(a_leaf_in_a_missing_library_has_the_link_register),
		cmocka_unit_test(a_signal_frame_is_crossed_without_the_vdso),
		cmocka_unit_test(a_caller_is_missed_until_the_frame_record_is_made),
		cmocka_unit_test(a_table_does_not_vouch_for_an_address_that_no_call_precedes),
		cmocka_unit_test(a_descriptor_without_an_analyser_unwinds_by_tables),
		cmocka_unit_test(an_arm_process_on_arm64_has_its_pc_in_the_kernels_place),
		cmocka_unit_test(random_stacks_end_and_stay_in_mapped_code),
	};
	assert_ok(binary_open(PROGRAM, &program));
	unwinder = unwinder_new(NULL);
	int failures = cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);
	unwinder_free(unwinder);
	binary_close(program);
	return failures;
}
