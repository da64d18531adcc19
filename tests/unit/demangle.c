#include "names/demangle.h"

#include "base/buffer.h"
#include "tests/support/unit.h"

static void assert_demangles(const char *name, const char *wanted)
{
	SCOPED(free_at) char *got = demangle(name);
	assert_string_equal(got, wanted);
}

/* The expected names are c++filt's. */
TEST(gives_what_cxxfilt_gives)
{
	assert_demangles("_ZNSs6appendEPKc", "std::basic_string<char, std::char_traits<char>, "
					     "std::allocator<char> >::append(char const*)");
	assert_demangles("_Z3fooi.cold", "foo(int) [clone .cold]");
	assert_demangles("_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
			 "core::ptr::drop_in_place::h0123456789abcdef");
	assert_demangles("_RNvC5crate4main", "crate[0]::main");
	assert_demangles("i", "i");
	assert_demangles("_Z", "_Z");
	assert_demangles("", "");
}

TEST(handles_affixes)
{
	assert_demangles("_Znwm@plt", "operator new(unsigned long)@plt");
	assert_demangles("_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)");
	assert_demangles("memcpy@GLIBC_2.2.5", "memcpy");
	assert_demangles("__dl__Z3fooi", "[linker]foo(int)");
	assert_demangles("__dl_strlen", "[linker]strlen");
	assert_demangles("JS:*run /node_modules/@Scope/a.js", "JS:*run /node_modules/@Scope/a.js");
	assert_demangles("handler@main.js", "handler@main.js");
}

TEST(takes_names_past_libibertys_limit)
{
	SCOPED(free_at) char *name = xasprintf("_Z2000f%01999dv", 0);
	SCOPED(free_at) char *wanted = xasprintf("f%01999d()", 0);
	assert_demangles(name, wanted);
}

TEST(leaves_deep_nesting_alone)
{
	for (size_t depth = 8000; depth < 1000000; depth *= 10) {
		SCOPED(vec_free) struct buffer name = { 0 };
		buffer_puts(&name, "_Z1f");
		for (size_t i = 0; i < depth; i++)
			buffer_puts(&name, "P");
		buffer_puts(&name, "i");
		assert_demangles(buffer_text(&name), buffer_text(&name));
	}
}

TEST(leaves_exponential_names_alone)
{
	/* Each parameter is a template of the one before it, twice. */
	SCOPED(vec_free) struct buffer name = { 0 };
	buffer_puts(&name, "_Z1f1AIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
	assert_demangles(buffer_text(&name), buffer_text(&name));
}

TEST(leaves_exponential_pack_expansions_alone)
{
	SCOPED(vec_free) struct buffer name = { 0 };
	buffer_puts(&name, "_Z1fDp1AIS_IiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&name, "S_IS%c_S%c_S%c_E", *digit, *digit, *digit);
	buffer_puts(&name, "E");
	assert_demangles(buffer_text(&name), buffer_text(&name));
	assert_demangles("_Z1fIJilEEvDpT_", "void f<int, long>(int, long)");
}

TEST(leaves_names_that_would_fill_the_stack_alone)
{
	SCOPED(vec_free) struct buffer name = { 0 };
	buffer_puts(&name, "_Z1fIiEv");
	for (int group = 0; group < 30; group++) {
		buffer_puts(&name, "1aI");
		for (int i = 0; i < 30; i++)
			buffer_puts(&name, "1bIRT_E");
		buffer_puts(&name, "E");
	}
	assert_demangles(buffer_text(&name), buffer_text(&name));
}

RUN_TESTS(cmocka_unit_test(leaves_exponential_pack_expansions_alone),
	  cmocka_unit_test(leaves_names_that_would_fill_the_stack_alone),
	  cmocka_unit_test(gives_what_cxxfilt_gives), cmocka_unit_test(handles_affixes),
	  cmocka_unit_test(takes_names_past_libibertys_limit),
	  cmocka_unit_test(leaves_deep_nesting_alone),
	  cmocka_unit_test(leaves_exponential_names_alone))
