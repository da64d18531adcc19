#include "names/stable.h"

#include "tests/support/unit.h"

/* A pair without a second name must stay as it is. */
static void check(char *(*stable_name)(const char *), const char *const pairs[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		SCOPED(free_at) char *stable = stable_name(pairs[i][0]);
		assert_string_equal(stable, pairs[i][1] ? pairs[i][1] : pairs[i][0]);
	}
}

TEST(functions_lose_what_differs_between_builds)
{
	static const char *const pairs[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.12.isra.0.cold", "parse" },
		{ "parse.part.3.lto_priv.0", "parse" },
		{ "parse.cold.1", "parse" },
		{ "parse.llvm.1234567890123456789", "parse" },
		{ "parse.__uniq.2148.llvm.9D1C9369", "parse" },
		{ "ns::f(int) const [clone .isra.0] [clone .cold]", "ns::f(int) const" },
		{ "ns::f(int) (.llvm.77)", "ns::f(int)" },
		{ "core::fmt::write::h0123456789abcdef", "core::fmt::write" },
		{ "core::fmt::write::h0123456789abcdef.llvm.5", "core::fmt::write" },
		{ "<app[3c1c0f5a9b2d47e1]::Db as std[f5a9b2d47e13c1c]::Read>::read",
		  "<app::Db as std::Read>::read" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "JS:*render /app/view.js:10:3", "JS:render /app/view.js:10:3" },
		{ "Main$$Lambda/0x00007f3c8c000a00.run", "Main$$Lambda.run" },
		{ "bpf_prog_6deef7357e7b4530_filter", "bpf_prog_filter" },
	};
	check(name_stable, pairs, COUNT_OF(pairs));
}

TEST(functions_keep_what_tells_them_apart)
{
	static const char *const pairs[][2] = {
		{ "main.init.0" },   { "java.lang.Object.clone" },
		{ "net.partition" }, { "cache.colder" },
		{ "memcpy@plt" },    { "f(int (&) [16])" },
		{ "ns::hash" },      { "name[abi:cxx11]()" },
		{ ".cold" },         { "" },
	};
	check(name_stable, pairs, COUNT_OF(pairs));
}

TEST(binaries_lose_versions_and_process_ids)
{
	static const char *const pairs[][2] = {
		{ "libssl.so.1.1", "libssl.so" },
		{ "libc-2.31.so", "libc.so" },
		{ "libc.so.6", "libc.so" },
		{ "libpython3.11.so.1.0", "libpython.so" },
		{ "libx264.so.164", "libx264.so" },
		{ "perf-4242.map", "perf-PID.map" },
		{ "jitted-4242-17.so", "jitted-PID.so" },
		{ "server-2" },
		{ "[kernel.kallsyms]" },
		{ ".so" },
	};
	check(name_stable_of_binary, pairs, COUNT_OF(pairs));
}

TEST(placeholders_are_not_names)
{
	assert_true(name_is_placeholder("[unknown]"));
	assert_true(name_is_placeholder("[libc.so.6]"));
	assert_true(name_is_placeholder("0x7f12ab00"));
	assert_true(name_is_placeholder("libfoo.so[+1a2c]"));
	assert_false(name_is_placeholder("-[View draw]"));
	assert_false(name_is_placeholder("[linker]do_dlopen(char const*)"));
	assert_false(name_is_placeholder("operator[]"));
}

RUN_TESTS(cmocka_unit_test(functions_lose_what_differs_between_builds),
	  cmocka_unit_test(functions_keep_what_tells_them_apart),
	  cmocka_unit_test(binaries_lose_versions_and_process_ids),
	  cmocka_unit_test(placeholders_are_not_names))
