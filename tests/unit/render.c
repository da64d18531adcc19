#include "output/escape.h"
#include "output/fit.h"
#include "output/value.h"
#include "tests/support/unit.h"

static void assert_escapes(void (*escape)(struct buffer *, const char *), const char *text,
			   const char *wanted)
{
	SCOPED(vec_free) struct buffer out = { 0 };
	escape(&out, text);
	assert_string_equal(buffer_text(&out), wanted);
}

TEST(text_stays_text_in_every_format)
{
	assert_escapes(escape_terminal, "a\033[2J\n\xc2\x9b\xe2\x80\xae\xffé",
		       "a\\x1b[2J\\x0a\\x9b\\u202e\xef\xbf\xbdé");
	assert_escapes(escape_json, "\"\\\t</script>", "\"\\\"\\\\\\u0009\\u003c/script>\"");
	assert_escapes(escape_xml, "<a b='\"'>&\1", "&lt;a b=&#39;&quot;&#39;&gt;&amp;\\x01");
	assert_escapes(escape_markdown, "__f_g|<b>*[x]", "\\_\\_f_g\\|&lt;b&gt;\\*\\[x\\]");
	assert_escapes(escape_csv, "=SUM(1,\"2\")", "\"'=SUM(1,\"\"2\"\")\"");
	assert_escapes(escape_csv, "plain_name", "plain_name");
}

static void assert_fits(const char *name, size_t width, const char *wanted)
{
	SCOPED(vec_free) struct buffer out = { 0 };
	fit_name(&out, name, width);
	assert_string_equal(buffer_text(&out), wanted);
	assert_true(text_width(wanted) <= width);
}

TEST(a_long_name_gives_up_its_start_and_keeps_the_own_name)
{
	const char *name = "shop::Cart::find(vector<int> const&)";
	assert_fits(name, 80, name);
	assert_fits(name, 30, "…art::find(vector<int> const&)");
	assert_fits(name, 16, "…find(vect…nst&)");
	assert_fits("com.example.shop.Cart.total", 11, "…Cart.total");
	assert_fits("日本語の関数", 6, "…関数");
}

TEST(numbers_read_well_and_plain_ones_lose_nothing)
{
	assert_string_equal(format_number(-1234567, STYLE_COUNT).text, "-1,234,567");
	assert_string_equal(format_number(999, STYLE_NANOSECONDS).text, "999 ns");
	assert_string_equal(format_number(999999, STYLE_NANOSECONDS).text, "1.00 ms");
	assert_string_equal(format_number(123375616, STYLE_BYTES).text, "117.7 MiB");
	assert_string_equal(format_number(9007199254740992.0, STYLE_PLAIN).text,
			    "9007199254740992");
	assert_string_equal(format_number(0.1 + 0.2, STYLE_PLAIN).text, "0.3");
	assert_string_equal(format_number(0.0000001, STYLE_PLAIN).text, "0.0000001");
}

RUN_TESTS(cmocka_unit_test(text_stays_text_in_every_format),
	  cmocka_unit_test(a_long_name_gives_up_its_start_and_keeps_the_own_name),
	  cmocka_unit_test(numbers_read_well_and_plain_ones_lose_nothing))
