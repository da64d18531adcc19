/* The formats have the shapes of real kernels', and the words are what those kernels print. */
#include "formats/print_format.h"

#include "tests/support/unit.h"

static void assert_label(const char *format, const char *field, uint64_t value, const char *wanted)
{
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(vec_free) struct buffer label = { 0 };
	const char *labeller = print_format_labeller(&arena, format, field);
	bool has_label = labeller && print_format_label(labeller, value, &label);
	assert_string_equal(has_label ? buffer_text(&label) : "no label", wanted);
}

#define OLD_SWITCH(max)                                                                                      \
	"print fmt: \"prev_pid=%d prev_state=%s%s ==> next_pid=%d\", REC->prev_pid, REC->prev_state & (" max \
	"-1) ? "                                                                                             \
	"__print_flags(REC->prev_state & (" max                                                              \
	"-1), \"|\", { 1, \"S\"} , { 2, \"D\" }, { 64, \"x\" }, "                                            \
	"{ 128, \"K\" }, { 1024, \"N\" }) : \"R\", REC->prev_state & " max                                   \
	" ? \"+\" : \"\", REC->next_pid"
#define REPORT_MAX "(((0x0000 | 0x0001 | 0x0002 | 0x0040) + 61) << 1)"

TEST(a_state_has_its_letters_wherever_its_bits_are)
{
	const char *current =
		"print fmt: \"prev_state=%s%s\", (REC->prev_state & (" REPORT_MAX " - 1)) ? "
		"__print_flags(REC->prev_state & (" REPORT_MAX
		" - 1), \"|\", { 0x01, \"S\" }, { 0x80, \"I\" }) : \"R\", "
		"REC->prev_state & " REPORT_MAX " ? \"+\" : \"\"";
	assert_label(current, "prev_state", 0, "R");
	assert_label(current, "prev_state", 0x100, "R+");
	assert_label(current, "prev_state", 0x80, "I");
	assert_label(OLD_SWITCH("1024"), "prev_state", 1024, "R+");
	assert_label(OLD_SWITCH("1024"), "prev_state", 130, "D|K");
	assert_label(OLD_SWITCH("2048"), "prev_state", 1026, "D|N");
	assert_label(OLD_SWITCH("2048"), "prev_state", 2049, "S+");
	assert_label(OLD_SWITCH("2048"), "next_pid", 1, "no label");
}

TEST(flags_take_their_bits_in_order_and_the_rest_is_hex)
{
	const char *format =
		"print fmt: \"100%% %*d flags=%s accounted=%s\", 3, REC->node, (REC->flags) ? __print_flags(REC->flags, \"|\", "
		"{( unsigned long)((( gfp_t)(0x400u|0x800u)) | (( gfp_t)((((1UL))) << (6)))), \"GFP_NOFS\"}, "
		"{(unsigned long)((gfp_t)0xc00 & ~((gfp_t)0x800)), \"DIRECT, }\"}, { 1 << UNRESOLVED, \"NEVER\" }, { 0, ((void *)0) } ) : \"none\", "
		"REC->flags & 4 ? \"true\" : \"false\"";
	assert_label(format, "flags", 0xc40, "GFP_NOFS");
	assert_label(format, "flags", 0x403, "DIRECT, }|0x3");
	assert_label(format, "flags", 0, "none");
}

TEST(a_symbol_matches_the_whole_value)
{
	const char *format =
		"print fmt: \"%s vec=%u [%s] %s\", __print_symbolic(REC->error, { -12, \"ENOMEM\" }, { 0, \"OK\" }, { }), "
		"REC->vec, __print_symbolic(REC->vec, { 0, \"HI\" }), __print_symbolic(REC->a + REC->b, { 0, \"SUM\" })";
	assert_label(format, "error", (uint64_t)-12, "ENOMEM");
	assert_label(format, "error", 0, "OK");
	assert_label(format, "error", 26, "0x1a");
	assert_label(format, "vec", 0, "no label"); /* text has it as a number too */
	assert_label(format, "a", 0, "no label");
}

TEST(damaged_text_gives_no_label)
{
	const char *whole = OLD_SWITCH("1024");
	for (size_t length = 0; whole[length + 1] != ':' || length < 20; length++) {
		SCOPED(free_at) char *cut = xstrndup(whole, length);
		assert_label(cut, "prev_state", 1, "no label");
	}
	SCOPED(vec_free) struct buffer deep = { 0 };
	buffer_puts(&deep, "print fmt: \"%s\", __print_symbolic(REC->x, { ");
	for (int i = 0; i < 200000; i++)
		buffer_puts(&deep, i % 2 ? "(" : "1 ? ~");
	assert_label(buffer_text(&deep), "x", 1, "no label");
}

RUN_TESTS(cmocka_unit_test(a_state_has_its_letters_wherever_its_bits_are),
	  cmocka_unit_test(flags_take_their_bits_in_order_and_the_rest_is_hex),
	  cmocka_unit_test(a_symbol_matches_the_whole_value),
	  cmocka_unit_test(damaged_text_gives_no_label))
