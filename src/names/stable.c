#include "names/stable.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define HASH_DIGITS 16
/* Of a crate's hash, which is printed without leading zeroes. */
#define FEWEST_HASH_DIGITS 12
#define FEWEST_MODULE_HASH_DIGITS 8
#define LONGEST_SUFFIX 64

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
		if (!at[length] || strchr(".)@$", at[length]))
			return length;
	}
	return 0;
}

/* " [clone .isra.0]" from c++filt, and " (.llvm.123)" from LLVM's demangler. */
static size_t demangled_suffix(const char *at)
{
	bool is_clone = after_prefix(at, " [clone .");
	if (!is_clone && !(after_prefix(at, " (") && compiler_suffix(at + 2)))
		return 0;
	const char *end = memchr(at, is_clone ? ']' : ')', strnlen(at, LONGEST_SUFFIX));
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

size_t name_module_hash(const char *at)
{
	size_t digits = *at == '$' ? strspn(at + 1, HEX_DIGITS) : 0;
	return digits >= FEWEST_MODULE_HASH_DIGITS && strchr(". @", at[1 + digits]) ? 1 + digits
										    : 0;
}

/* A suffix that is a hash, and says nothing about the code: ".llvm.123", " (.llvm.123)". */
static size_t hashed_suffix(const char *at)
{
	const char *suffix = at + after_prefix(at, " (") + after_prefix(at, " [clone ");
	if (!after_prefix(suffix, ".llvm.") && !after_prefix(suffix, ".__uniq."))
		return 0;
	return suffix == at ? compiler_suffix(at) : demangled_suffix(at);
}

/* V8 puts the kind of code and a mark first. A script's own code changes its kind with its tier. */
static char *without_v8_tier(const char *name)
{
	static const char *const kinds[] = { "JS:",   "LazyCompile:", "Function:",
					     "Eval:", "Script:",      "InterpretedFunction:" };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const char *rest = name + after_prefix(name, kinds[i]);
		size_t marks = strspn(rest, "*~^+'");
		if (rest > name && *rest != ':' && (i || marks))
			return xasprintf("JS:%s", rest + marks);
	}
	return NULL;
}

char *name_without_tier(const char *name)
{
	/* WebAssembly in V8, and .NET. */
	static const char *const tiers[] = {
		"-liftoff",       "-turbofan",
		"[QuickJitted]",  "[OptimizedTier1]",
		"[Optimized]",    "[OptimizedTier1OSR]",
		"[MinOptJitted]", "[InstrumentedTier]",
		"[PreJIT]",       "[InstrumentedTierOptimized]",
	};
	if (!strchr(name, ':'))
		return NULL;
	char *plain = without_v8_tier(name);
	const char *last = name + strlen(name) - 1;
	for (size_t i = 0; !plain && strchr("fn]", *last) && i < COUNT_OF(tiers); i++) {
		if (text_ends_with(name, tiers[i]))
			plain = xstrndup(name, strlen(name) - strlen(tiers[i]));
	}
	return plain;
}

/* Copies the prefix after which BPF puts a hash, and skips that. */
static const char *take_bpf_prefix(struct buffer *out, const char *name)
{
	size_t prefix = after_prefix(name, "bpf_prog_");
	if (!prefix || strspn(name + prefix, HEX_DIGITS) != HASH_DIGITS ||
	    name[prefix + HASH_DIGITS] != '_')
		return name;
	buffer_append(out, name, prefix);
	return name + prefix + HASH_DIGITS + 1;
}

static char *without_parts(const char *name, bool keeps_clones)
{
	static const struct {
		size_t (*find)(const char *at);
		char first[2]; /* what its parts may start with */
	} finders[] = {
		{ rust_hash, { ':', '[' } },     { symbol_version, { '@' } },
		{ class_address, { '/', '.' } }, { name_module_hash, { '$' } },
		{ hashed_suffix, { ' ', '.' } }, { compiler_suffix, { '.' } },
		{ demangled_suffix, { ' ' } },
	};
	size_t count = COUNT_OF(finders) - (keeps_clones ? 2 : 0);
	SCOPED(free_at) char *plain = name_without_tier(name);
	name = plain ? plain : name;
	struct buffer out = { 0 };
	vec_reserve(&out, strlen(name) + 1);
	for (const char *at = take_bpf_prefix(&out, name); *at;) {
		size_t skipped = 0;
		for (size_t i = 0; i < count && !skipped && at > name; i++) {
			if (*at == finders[i].first[0] || *at == finders[i].first[1])
				skipped = finders[i].find(at);
		}
		size_t kept = skipped ? 0 : 1 + strcspn(at + 1, ". :[@/$");
		buffer_append(&out, at, kept);
		at += skipped + kept;
	}
	return buffer_take(&out);
}

char *name_without_hashes(const char *name)
{
	return without_parts(name, true);
}

char *name_stable(const char *name)
{
	return without_parts(name, false);
}

char *name_stable_of_binary(const char *name)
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

bool name_is_placeholder(const char *name)
{
	size_t prefix = after_prefix(name, "0x");
	if (prefix)
		return !name[prefix + strspn(name + prefix, HEX_DIGITS "ABCDEF")];
	return (name[0] == '[' && text_ends_with(name, "]") && !strchr(name, ' ')) ||
	       strstr(name, "[+");
}
