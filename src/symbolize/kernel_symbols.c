#include "symbolize/kernel_symbols.h"

#include "base/text.h"
#include "symbols/elf/symbols.h"
#include "symbols/find/places.h"
#include "symbols/kallsyms.h"

struct cached_kernel {
	struct kernel_symbols symbols;
	char *path; /* that a kallsyms was last read from */
};

static struct bytes text_of(const struct kernel_symbols *symbols)
{
	return (struct bytes){ (const uint8_t *)symbols->text.items, symbols->text.count };
}

const struct symtab *kernel_symbols_table(struct kernel_symbols *symbols)
{
	if (symbols->vmlinux)
		return binary_symtab(symbols->vmlinux);
	if (!symbols->symtab) {
		symbols->symtab = symtab_new();
		symtab_add_kallsyms(symbols->symtab, text_of(symbols));
		symtab_finish(symbols->symtab);
	}
	return symbols->symtab;
}

static uint64_t search_for(const struct kernel_symbols *symbols, const char *name)
{
	if (!symbols->vmlinux)
		return kallsyms_address_of(text_of(symbols), name);
	struct elf_symbol_table table = elf_full_symbols(binary_names_file(symbols->vmlinux));
	return elf_address_of(&table, name);
}

uint64_t kernel_symbols_address(struct kernel_symbols *symbols, const char *name)
{
	uint32_t id = strpool_id(&symbols->asked, name, strlen(name));
	if (id > symbols->addresses.count)
		vec_push(&symbols->addresses, search_for(symbols, name));
	return symbols->addresses.items[id - 1];
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	vec_free(&symbols->text);
	symtab_free(symbols->symtab);
	strpool_free(&symbols->asked);
	vec_free(&symbols->addresses);
}

static struct cached_kernel *move_to_end(struct kernel_cache *cache, struct cached_kernel **entry)
{
	struct cached_kernel *moved = *entry, **last = vec_last(&cache->entries);
	for (; entry < last; entry++)
		entry[0] = entry[1];
	return *last = moved;
}

static struct cached_kernel *add(struct kernel_cache *cache, struct kernel_symbols symbols)
{
	struct cached_kernel *entry = xmalloc(sizeof(*entry));
	*entry = (struct cached_kernel){ .symbols = symbols };
	vec_push(&cache->entries, entry);
	return entry;
}

struct kernel_symbols *kernel_cache_vmlinux(struct kernel_cache *cache, struct binary *vmlinux)
{
	vec_each(entry, &cache->entries) {
		if ((*entry)->symbols.vmlinux == vmlinux)
			return &move_to_end(cache, entry)->symbols;
	}
	return &add(cache, (struct kernel_symbols){ .vmlinux = vmlinux })->symbols;
}

/* Takes over `text`. Each capture may have its own copy of one kallsyms. */
static struct cached_kernel *with_text(struct kernel_cache *cache, struct buffer text)
{
	vec_each(entry, &cache->entries) {
		struct bytes known = text_of(&(*entry)->symbols);
		if (text.count && known.size == text.count &&
		    bytes_start_with(known, text.items, text.count)) {
			vec_free(&text);
			return move_to_end(cache, entry);
		}
	}
	return add(cache, (struct kernel_symbols){ .text = text });
}

static void preload(void *context)
{
	struct cached_kernel *entry = context;
	struct error *error = places_read_symbol_list(entry->path, NULL, &entry->symbols.text);
	if (!error)
		kernel_symbols_table(&entry->symbols);
	error_free(error);
}

void kernel_cache_preload(struct kernel_cache *cache, const char *path, unsigned jobs)
{
	if (cache->preloaded || cache->entries.count || jobs == 1)
		return;
	cache->preloaded = xcalloc(1, sizeof(*cache->preloaded));
	cache->preloaded->path = xstrdup(path);
	background_start(&cache->preloading, jobs, preload, cache->preloaded);
}

static void free_entry(struct cached_kernel *entry)
{
	kernel_symbols_free(&entry->symbols);
	free(entry->path);
	free(entry);
}

static void take_preloaded(struct kernel_cache *cache)
{
	background_finish(&cache->preloading);
	if (cache->preloaded && cache->preloaded->symbols.symtab)
		vec_push(&cache->entries, cache->preloaded);
	else if (cache->preloaded)
		free_entry(cache->preloaded);
	cache->preloaded = NULL;
}

struct error *kernel_cache_kallsyms(struct kernel_cache *cache, const char *path,
				    struct read_faults *faults, struct kernel_symbols **out)
{
	take_preloaded(cache);
	vec_each(entry, &cache->entries) {
		if ((*entry)->path && text_equal((*entry)->path, path)) {
			*out = &move_to_end(cache, entry)->symbols;
			return NULL;
		}
	}
	struct buffer text = { 0 };
	struct error *error = places_read_symbol_list(path, faults, &text);
	if (error) {
		vec_free(&text);
		return error;
	}
	struct cached_kernel *entry = with_text(cache, text);
	free(entry->path);
	entry->path = xstrdup(path);
	*out = &entry->symbols;
	return NULL;
}

void kernel_cache_trim(struct kernel_cache *cache, size_t kept)
{
	take_preloaded(cache);
	while (cache->entries.count > kept) {
		free_entry(move_to_end(cache, cache->entries.items));
		cache->entries.count--;
	}
	if (!kept)
		vec_free(&cache->entries);
}
