#include "base/text.h"
#include "names/demangle.h"
#include "names/name.h"
#include "names/shown.h"
#include "names/typed.h"
#include "tests/support/unit.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

/* The full name, the brief one, its last part, its class and its package. */
static const char *const examples[][5] = {
	{ "parse.isra.0", "parse.isra.0", "parse.isra.0" },
	{ "parse.llvm.123456", "parse", "parse" },
	{ ("bool std::operator< <char>(" STRING " const&, char const*)"), "std::operator<",
	  "operator<", "std", "std" },
	{ "operator new(unsigned long)@plt", "operator new@plt", "operator new@plt" },
	{ "ns::Flag::operator bool() const", "ns::Flag::operator bool", "operator bool", "ns::Flag",
	  "ns" },
	{ "ns::(anonymous namespace)::Queue<int>::name[abi:cxx11](int) const [clone .cold]",
	  "ns::Queue::name.cold", "name.cold", "ns::Queue", "ns" },
	{ "shop::pay(int)::{lambda(int)#2}::operator()(int) const", "shop::pay::{lambda#2}",
	  "pay::{lambda#2}", "shop", "shop" },
	{ "non-virtual thunk to Db::read(int)", "non-virtual thunk to Db::read", "read", "Db",
	  "Db" },
	{ "JS::Call(int)", "JS::Call", "Call", "JS", "JS" },
	{ "<shop::Cart<T> as core::fmt::Debug>::fmt::h0123456789abcdef", "shop::Cart::fmt", "fmt",
	  "shop::Cart", "shop" },
	{ "shop[3c1c0f5a9b2d47e1]::sum::<u64>::{closure#0}", "shop::sum::{closure#0}",
	  "sum::{closure#0}", "shop", "shop" },
	{ "core::ptr::drop_in_place<alloc::vec::Vec<u8>>::h0123456789abcdef",
	  "core::ptr::drop_in_place", "drop_in_place", "core::ptr", "core" },
	{ "net/http.(*conn).serve.func1", "http.(*conn).serve.func1", "serve.func1",
	  "net/http.conn", "net/http" },
	{ "github.com/Shop/cart.(*Cart[go.shape.int]).Total", "cart.(*Cart).Total", "Total",
	  "github.com/Shop/cart.Cart", "github.com/Shop/cart" },
	{ "runtime.mallocgc", "runtime.mallocgc", "mallocgc", NULL, "runtime" },
	{ "long[] com.shop.Cart.total(java.lang.String, int)", "com.shop.Cart.total", "total",
	  "com.shop.Cart", "com.shop" },
	{ "Lcom/shop/Cart$1;::<init>", "com.shop.Cart$1.<init>", "<init>", "com.shop.Cart$1",
	  "com.shop" },
	{ "JS:*get total file:///my app/cart.js:10:3", "get total (cart.js:10)",
	  "get total (cart.js:10)", NULL, "file:///my app/cart.js" },
	{ "Script:~ /app/cart.js:1:1", "<anonymous> (cart.js:1)", "<anonymous> (cart.js:1)", NULL,
	  "/app/cart.js" },
	{ "py::Cart.total:/app/cart.py", "Cart.total (cart.py)", "total (cart.py)", NULL,
	  "/app/cart.py" },
	{ "instance void [Shop] Shop.Cart::Total(int32)[OptimizedTier1]", "Shop.Cart::Total",
	  "Total", "Shop.Cart", "Shop.Cart" },
	{ "StubRoutines (1)", "StubRoutines (1)", "StubRoutines (1)" },
	{ "[libc.so.6]", "[libc.so.6]", "[libc.so.6]" },
	{ "-[View draw:in:]", "-[View draw:in:]", "-[View draw:in:]" },
	{ "broken<(", "broken<(", "broken<(" },
};

static void check_owned(char *text, const char *expected)
{
	assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
	free(text);
}

TEST(names_come_apart_in_each_language)
{
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		const char *const *example = examples[i];
		check_owned(name_brief(example[0]), example[1]);
		assert_string_equal(name_ending(example[1], 1), example[2]);
		check_owned(name_class(example[0]), example[3]);
		check_owned(name_package(example[0]), example[4]);
		assert_true(name_fit_of(example[1], example[0], NULL) >= FIT_FORM);
		assert_true(name_fit_of(example[2], example[0], NULL) >= FIT_ENDING);
	}
}

TEST(namesakes_get_the_least_that_tells_them_apart)
{
	static const char *const rows[][3] = {
		{ "add(int)", NULL, "add(int)" },
		{ "add(" STRING " const&)", NULL, "add(string const&)" },
		{ "add", NULL, "add" },
		{ "void make<ns::Leaf>()", NULL, "make<Leaf>" },
		{ "void make<ns::Root>()", NULL, "make<Root>" },
		{ "Db::get() const", NULL, "Db::get() const" },
		{ "Db::get()", NULL, "Db::get()" },
		{ "<app::Db as core::fmt::Debug>::fmt", NULL, "<Db as Debug>::fmt" },
		{ "<app::Db as core::fmt::Display>::fmt", NULL, "<Db as Display>::fmt" },
		{ "step", "/src/parse.c", "step (parse.c)" },
		{ "step", "/src/store.c", "step (store.c)" },
		{ "new", "/src/a/mod.rs", "new (a/mod.rs)" },
		{ "new", "/src/b/mod.rs", "new (b/mod.rs)" },
		{ "math/rand.Read", NULL, "math/rand.Read" },
		{ "crypto/rand.Read", NULL, "crypto/rand.Read" },
		{ "alone(int)", NULL, "alone" },
		{ "alone(int)", NULL, "alone" },
		{ "app::sum::h0123456789abcdef" },
		{ "app::sum::hfedcba9876543210" },
	};
	struct shown_name names[COUNT_OF(rows)];
	SCOPED(strpool_free) struct strpool pool = { 0 };
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		names[i] = (struct shown_name){ .full = rows[i][0], .file = rows[i][1] };
	shown_names_choose(names, COUNT_OF(names), false, &pool);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		if (rows[i][2])
			assert_string_equal(names[i].shown, rows[i][2]);
		else
			assert_true(text_starts_with(names[i].shown, "app::sum#"));
		assert_true(name_fit_of(names[i].shown, rows[i][0], rows[i][1]) >= FIT_FORM);
	}
	assert_string_not_equal(names[COUNT_OF(rows) - 1].shown, names[COUNT_OF(rows) - 2].shown);
}

TEST(an_edit_elsewhere_leaves_the_matched_form)
{
	static const char *const pairs[][2] = {
		{ "lookup(K)", "lookup(K const&) [clone .isra.0]" },
		{ "main::{lambda()#1}::operator()() const",
		  "main::{lambda()#12}::operator()() const" },
		{ "JS:~total /a/cart.js:3:15", "JS:*total /b/cart.js:4:15" },
		{ "void com.shop.Cart.total(int)", "com.shop.Cart.total" },
		{ "com.shop.Cart.lambda$total$0", "com.shop.Cart.lambda$total$1" },
		{ "main.main.func1", "main.main.func2" },
		{ "step$0123456789abcdef0123456789abcdef",
		  "step$fedcba9876543210fedcba9876543210" },
	};
	bool is_numbered;
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		SCOPED(free_at) char *before = name_matched(pairs[i][0], &is_numbered);
		check_owned(name_matched(pairs[i][1], &is_numbered), before);
	}
	check_owned(name_matched("sha256::round2(int)", &is_numbered), "sha256::round2");
	assert_false(is_numbered);
	check_owned(name_matched("void run<main::{lambda()#2}>()", &is_numbered), "run");
	assert_true(is_numbered);
}

TEST(a_hash_after_a_mangled_name_does_not_keep_it_mangled)
{
	check_owned(demangle("_ZN4shop5totalEi$0123456789abcdef0123456789abcdef"),
		    "shop::total(int)$0123456789abcdef0123456789abcdef");
}

/* The sanitizers watch the parser here. */
TEST(any_text_has_a_form_that_can_be_typed_back)
{
	static const char *const pieces[] = {
		"a", "B", "::", ".",  "<",    ">",    "(",        ")",     "[",        "]",
		"{", "}", " ",  "/",  ";",    ":",    "operator", " as ",  "{lambda(", "JS:",
		"1", "#", "(*", ", ", "py::", "@plt", " const",   "std::", "less<",    " [clone .",
	};
	for (uint64_t seed = 1; seed <= 20000; seed++) {
		SCOPED(vec_free) struct buffer text = { 0 };
		for (uint64_t i = 0; i <= seed % 9; i++)
			buffer_puts(&text,
				    pieces[hash_pair(hash_pair(seed, 7), i) % COUNT_OF(pieces)]);
		const char *full = buffer_text(&text);
		SCOPED(free_at) char *brief = name_brief(full);
		free(name_class(full));
		free(name_package(full));
		free(name_matched(full, &(bool){ false }));
		if (!*brief || name_fit_of(brief, full, NULL) < FIT_FORM)
			fail_msg("'%s' is shown as '%s'", full, brief);
	}
}

RUN_TESTS(cmocka_unit_test(names_come_apart_in_each_language),
	  cmocka_unit_test(namesakes_get_the_least_that_tells_them_apart),
	  cmocka_unit_test(an_edit_elsewhere_leaves_the_matched_form),
	  cmocka_unit_test(a_hash_after_a_mangled_name_does_not_keep_it_mangled),
	  cmocka_unit_test(any_text_has_a_form_that_can_be_typed_back))
