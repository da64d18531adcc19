#include "views/diff/names.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define HASH_DIGITS 16
/* Of a crate's hash, which is printed without leading zeroes. */
#define FEWEST_HASH_DIGITS 12

/* Each of these finders gives the length of the unstable part that starts at `at`, or 0. */

static size_t after_prefix(const char *at, const char *prefix)
{
	return text_starts_with(at, prefix) ? strlen(prefix) : 0;
}

/* ".isra.0". A bare number stays: Go's "init.0" and "init.1" are different functions. */
static size_t compiler_suffix(const char *at)
{
	static const char *const suffixes[] = {
		".isra",       ".constprop", ".part",        ".cold",   ".llvm",   ".lto_priv",
		".localalias", ".clone",     ".specialized", ".__uniq", ".__part", ".cfi",
	};
	for (size_t i = 0; *at == '.' && i < COUNT_OF(suffixes); i++) {
		size_t word = after_prefix(at, suffixes[i]), length = word;
		if (!word)
			continue;
		if (at[word] == '.' && strspn(at + word + 1, DIGITS "ABCDEF"))
			length += 1 + strspn(at + word + 1, DIGITS "ABCDEF");
		/* Without its number it could be a method, as in "java.lang.Object.clone". */
		else if (text_index((const char *const[]){ ".cold", ".localalias", ".cfi", NULL },
				    suffixes[i]) < 0)
			continue;
		if (!at[length] || strchr(".)@", at[length]))
			return length;
	}
	return 0;
}

/* " [clone .isra.0]" from c++filt, and " (.llvm.123)" from LLVM's demangler. */
static size_t demangled_suffix(const char *at)
{
	const char *end = after_prefix(at, " [clone .")                       ? strchr(at, ']')
			  : after_prefix(at, " (") && compiler_suffix(at + 2) ? strchr(at, ')')
									      : NULL;
	return end ? (size_t)(end - at) + 1 : 0;
}

/* "::h0123456789abcdef" at the end, and "[0123456789abcdef]" after a crate. */
static size_t rust_hash(const char *at)
{
	size_t prefix = after_prefix(at, "::h");
	if (prefix && strspn(at + prefix, HEX_DIGITS) == HASH_DIGITS)
		return prefix + HASH_DIGITS;
	size_t digits = *at == '[' ? strspn(at + 1, HEX_DIGITS) : 0;
	return digits >= FEWEST_HASH_DIGITS && at[digits + 1] == ']' ? digits + 2 : 0;
}

/* "@@GLIBC_2.34", but not "@plt". */
static size_t symbol_version(const char *at)
{
	return after_prefix(at, "@@") || after_prefix(at, "@GLIBC") ? strlen(at) : 0;
}

/* The address in the name of a JVM's hidden class: "Main$$Lambda$14/0x0000000800c03000". */
static size_t class_address(const char *at)
{
	size_t prefix = after_prefix(at, "/0x") + after_prefix(at, ".0x");
	size_t digits = prefix ? strspn(at + prefix, HEX_DIGITS) : 0;
	return digits == HASH_DIGITS ? prefix + digits : 0;
}

/* Copies a prefix after which V8 marks a function's tier, or BPF puts a hash, and skips that. */
static const char *take_prefix(struct buffer *out, const char *name)
{
	static const char *const scripts[] = { "JS:", "LazyCompile:", "Function:", "Eval:" };
	for (size_t i = 0; i < COUNT_OF(scripts); i++) {
		size_t prefix = after_prefix(name, scripts[i]);
		if (prefix && name[prefix] && strchr("*~^+", name[prefix])) {
			buffer_append(out, name, prefix);
			return name + prefix + 1;
		}
	}
	size_t prefix = after_prefix(name, "bpf_prog_");
	if (!prefix || strspn(name + prefix, HEX_DIGITS) != HASH_DIGITS ||
	    name[prefix + HASH_DIGITS] != '_')
		return name;
	buffer_append(out, name, prefix);
	return name + prefix + HASH_DIGITS + 1;
}

char *diff_stable_function_name(const char *name)
{
	static size_t (*const finders[])(const char *) = { compiler_suffix, demangled_suffix,
							   rust_hash, symbol_version,
							   class_address };
	struct buffer out = { 0 };
	for (const char *at = take_prefix(&out, name); *at;) {
		size_t skipped = 0;
		for (size_t i = 0; i < COUNT_OF(finders) && !skipped && at > name; i++)
			skipped = strchr(". :[@/", *at) ? finders[i](at) : 0;
		if (skipped)
			at += skipped;
		else
			vec_push(&out, *at++);
	}
	return buffer_take(&out);
}

char *diff_stable_binary_name(const char *name)
{
	if (text_starts_with(name, "perf-") && text_ends_with(name, ".map"))
		return xstrdup("perf-PID.map");
	if (text_starts_with(name, "jit-") && text_ends_with(name, ".dump"))
		return xstrdup("jit-PID.dump");
	if (text_starts_with(name, "jitted-") && text_ends_with(name, ".so"))
		return xstrdup("jitted-PID.so");
	const char *end = strstr(name, ".so.");
	if (!end && text_ends_with(name, ".so"))
		end = name + strlen(name) - strlen(".so");
	if (!end)
		return xstrdup(name);
	/* "libc-2.31.so" and "libpython3.11.so.1.0" have a version in the stem; "libx264.so" not.
	 */
	const char *version = end;
	while (version > name && strchr(DIGITS ".", version[-1]))
		version--;
	if (version > name && version < end && version[-1] == '-')
		end = version - 1;
	else if (version > name && memchr(version, '.', (size_t)(end - version)))
		end = version;
	return xasprintf("%.*s.so", (int)(end - name), name);
}

bool diff_is_placeholder_name(const char *name)
{
	size_t prefix = after_prefix(name, "0x");
	if (prefix)
		return !name[prefix + strspn(name + prefix, HEX_DIGITS "ABCDEF")];
	return (name[0] == '[' && text_ends_with(name, "]") && !strchr(name, ' ')) ||
	       strstr(name, "[+");
}
