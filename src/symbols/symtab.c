#include "symbols/symtab.h"

#include "base/radix_sort.h"
#include "base/strpool.h"
#include "base/text.h"
#include "names/demangle.h"

#define ENTRIES_AHEAD 8

/* Symbols are numbered from 1 here, and 0 is none. */
struct nesting {
	uint32_t outer; /* the nearest earlier symbol that ends later */
	uint32_t leap;  /* one further out, spaced so that any is reached in logarithmic time */
	uint32_t depth;
};

struct symbols {
	struct symbol *items;
	size_t count, capacity;
};

struct symtab {
	struct arena names;
	struct strpool modules;
	struct symbols added, symbols;
	VEC(uint64_t) boundaries;
	VEC(struct nesting) nestings; /* one for each symbol, after a blank one */
};

struct symtab *symtab_new(void)
{
	return xcalloc(1, sizeof(struct symtab));
}

void symtab_free(struct symtab *symtab)
{
	if (!symtab)
		return;
	arena_free(&symtab->names);
	strpool_free(&symtab->modules);
	vec_free(&symtab->added);
	vec_free(&symtab->boundaries);
	vec_free(&symtab->symbols);
	vec_free(&symtab->nestings);
	free(symtab);
}

void symtab_add(struct symtab *symtab, struct symbol symbol)
{
	symbol.name = arena_text(&symtab->names, symbol.name, strlen(symbol.name));
	symbol.module = strpool_intern(&symtab->modules, symbol.module);
	vec_push(&symtab->added, symbol);
}

void symtab_add_lasting(struct symtab *symtab, struct symbol symbol)
{
	vec_push(&symtab->added, symbol);
}

void symtab_add_boundary(struct symtab *symtab, uint64_t address)
{
	vec_push(&symtab->boundaries, address);
}

static bool covers(const struct symbol *symbol, uint64_t address)
{
	return address - symbol->address < symbol->size;
}

/* True for the variants of one constructor or destructor, which are most C++ aliases. */
static bool differ_in_one_digit(const char *a, const char *b)
{
	for (; *a && *a == *b; b++)
		a++;
	return *a >= '0' && *a <= '9' && *b >= '0' && *b <= '9' && text_equal(a + 1, b + 1);
}

/* What perf judges a name by, as it shows it. A length of 0 means not worked out yet. */
struct name_rank {
	size_t underscores, length;
	bool is_system_call_alias;
};

static struct name_rank name_rank_of(const char *name)
{
	SCOPED(free_at) char *plain = demangle_briefly(name);
	const char *shown = plain ? plain : name;
	return (struct name_rank){ .underscores = strspn(shown, "_"),
				   .length = strlen(shown),
				   .is_system_call_alias = text_starts_with(shown, "SyS") ||
							   text_starts_with(shown, "compat_SyS") };
}

/* Fewer leading underscores win, then the current version (`free`, not `cfree`), then the longer
 * name. `held` caches the holder's looks. */
static bool is_better(const struct symbol *challenger, const struct symbol *holder,
		      struct name_rank *held)
{
	if (challenger->binding != holder->binding)
		return challenger->binding < holder->binding;
	if (text_equal(challenger->name, holder->name) ||
	    differ_in_one_digit(challenger->name, holder->name))
		return false;
	if (!held->length)
		*held = name_rank_of(holder->name);
	struct name_rank looks = name_rank_of(challenger->name);
	if (looks.underscores != held->underscores)
		return looks.underscores < held->underscores;
	if (challenger->is_outdated != holder->is_outdated)
		return holder->is_outdated;
	return looks.length != held->length ? looks.length > held->length
					    : held->is_system_call_alias;
}

/* perf extends only the last of the aliases to the next symbol, and then prefers those with an
 * extent. So one of size 0 has a chance only if it is the last. */
static struct symbol choose_alias(const struct keyed_item *aliases, size_t count)
{
	struct symbol best = { 0 };
	struct name_rank looks = { 0 };
	uint64_t size = 0;
	enum isa isa = ISA_UNKNOWN;
	for (size_t i = 0; i < count; i++) {
		const struct symbol *alias = aliases[i].item;
		size = MAX(size, alias->size);
		isa = isa ? isa : alias->isa;
		if (alias->name && (alias->size || i == count - 1) &&
		    (!best.name || is_better(alias, &best, &looks))) {
			best = *alias;
			looks.length = 0;
		}
	}
	best.size = size;
	best.isa = isa;
	return best;
}

/* 1 + the index of the innermost of the first `count` symbols that covers `address`; else 0. */
static size_t innermost(const struct symtab *symtab, size_t count, uint64_t address)
{
	while (count && !covers(&symtab->symbols.items[count - 1], address)) {
		struct nesting nesting = symtab->nestings.items[count];
		bool is_too_far =
			!nesting.leap || covers(&symtab->symbols.items[nesting.leap - 1], address);
		count = is_too_far ? nesting.outer : nesting.leap;
	}
	return count;
}

static void append(struct symtab *symtab, struct symbol symbol)
{
	uint32_t outer =
		(uint32_t)innermost(symtab, symtab->symbols.count, symbol.address + symbol.size);
	const struct nesting *all = symtab->nestings.items, *near = &all[outer],
			     *far = &all[near->leap];
	bool joins_leaps = near->depth - far->depth == far->depth - all[far->leap].depth;
	vec_push(&symtab->nestings, (struct nesting){ .outer = outer,
						      .leap = joins_leaps ? far->leap : outer,
						      .depth = near->depth + 1 });
	vec_push(&symtab->symbols, symbol);
}

/* At one address boundaries come first, then the symbols in the order of their adding. */
static struct keyed_item *sorted_entries(const struct symtab *symtab, const struct symbols *old,
					 size_t count)
{
	static const struct symbol boundary = { 0 };
	struct keyed_item *entries = xreallocarray(NULL, count, sizeof(*entries)), *next = entries;
	vec_each(address, &symtab->boundaries)
		*next++ = (struct keyed_item){ .key = *address, .item = &boundary };
	vec_each(symbol, old)
		*next++ = (struct keyed_item){ .key = symbol->address, .item = symbol };
	vec_each(symbol, &symtab->added)
		*next++ = (struct keyed_item){ .key = symbol->address, .item = symbol };
	radix_sort(entries, count);
	return entries;
}

/* In the order of addresses, symbols and their names lie all over memory. */
static void prefetch_entry(const struct keyed_item *entries, size_t index, size_t count)
{
	if (index + ENTRIES_AHEAD < count)
		prefetch(entries[index + ENTRIES_AHEAD].item);
	if (index + 1 < count && entries[index].key == entries[index + 1].key) {
		prefetch(((const struct symbol *)entries[index].item)->name);
		prefetch(((const struct symbol *)entries[index + 1].item)->name);
	}
}

void symtab_finish(struct symtab *symtab)
{
	SCOPED(vec_free) struct symbols old = symtab->symbols;
	size_t count = symtab->boundaries.count + old.count + symtab->added.count;
	SCOPED(free_at) struct keyed_item *entries = sorted_entries(symtab, &old, count);
	symtab->symbols = (struct symbols){ 0 };
	symtab->nestings.count = 0;
	vec_reserve(&symtab->symbols, count);
	vec_reserve(&symtab->nestings, count + 1);
	vec_extend_to(&symtab->nestings, 1);

	for (size_t first = 0, fetched = 0, next; first < count; first = next) {
		uint64_t address = entries[first].key;
		for (; fetched < MIN(first + ENTRIES_AHEAD, count); fetched++)
			prefetch_entry(entries, fetched, count);
		for (next = first + 1; next < count && entries[next].key == address;)
			next++;
		struct symbol symbol = choose_alias(entries + first, next - first);
		/* A label inside a function does not split it. */
		if (!symbol.name ||
		    (!symbol.size && innermost(symtab, symtab->symbols.count, address)))
			continue;
		if (!symbol.size)
			symbol.size = next < count ? entries[next].key - address
						   : symbol_size_at_most(address);
		symbol.size = MIN(symbol.size, UINT64_MAX - address);
		append(symtab, symbol);
	}
	vec_free(&symtab->added);
	vec_free(&symtab->boundaries);
}

static size_t count_up_to(const struct symtab *symtab, uint64_t address)
{
	return count_while(i, symtab->symbols.count, symtab->symbols.items[i].address <= address);
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t found = innermost(symtab, count_up_to(symtab, address), address);
	return found ? &symtab->symbols.items[found - 1] : NULL;
}

const struct symbol *symtab_after(const struct symtab *symtab, uint64_t address)
{
	size_t index = count_up_to(symtab, address);
	return index < symtab->symbols.count ? &symtab->symbols.items[index] : NULL;
}

const struct symbol *symtab_symbols(const struct symtab *symtab, size_t *count)
{
	*count = symtab->symbols.count;
	return symtab->symbols.items;
}
