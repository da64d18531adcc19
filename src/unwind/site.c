#include "unwind/site.h"

#include "base/text.h"
#include "unwind/tables/exidx.h"
#include "unwind/tables/go.h"

/* Enough for the start-up code of glibc, musl and bionic to make its call. */
#define PROGRAM_ENTRY_BYTES 96

bool site_is_near_entry(struct binary *binary, uint64_t address)
{
	uint64_t entry = binary_entry(binary) & ~UINT64_C(1);
	return entry && address - entry <= PROGRAM_ENTRY_BYTES;
}

static bool find_in_cfi(struct binary_tables *tables, const struct place *place,
			struct rule_row *row, uint64_t *start)
{
	/* Some assemblers put the mode bit into the table. This address is right either way. */
	uint64_t address =
		place->is_return ? place->address - 1 : place->address + place->has_mode_bit;
	if (cfi_find(&tables->eh_frame, address, row, start))
		return true;
	if (!tables->has_loaded_debug_frame)
		cfi_load_debug_frame(&tables->debug_frame, place->binary,
				     tables->eh_frame.word_size);
	tables->has_loaded_debug_frame = true;
	return cfi_find(&tables->debug_frame, address, row, start) ||
	       go_find_rule(place->binary, address, row, start);
}

static enum certainty analyse(const struct place *place, enum certainty wanted,
			      struct rule_row *row)
{
	const struct analyser *analyser = analyser_of(place->arch);
	return analyser->analyse ? analyser->analyse(place, wanted, row) : CERTAINTY_NONE;
}

static enum rule_source find_rule(struct binary_tables *tables, const struct place *place,
				  struct rule_row *row, struct site *site)
{
	if (find_in_cfi(tables, place, row, &site->function)) {
		/* Some compilers describe a prologue only once it is over. */
		bool is_empty = row->cfa.kind == RULE_VALUE && row->cfa.base == place->arch->sp &&
				!row->cfa.offset;
		enum certainty wanted = is_empty ? CERTAINTY_LIKELY : CERTAINTY_PROVEN;
		struct rule_row from_code;
		if (place->is_return || row->is_signal_frame ||
		    row->registers[row->return_register].kind == RULE_UNDEFINED ||
		    analyse(place, wanted, &from_code) < wanted)
			return SOURCE_CFI;
		*row = from_code;
		return SOURCE_CODE;
	}
	if (place->arch->has_exidx && place->is_return &&
	    exidx_find(place->binary, place->address - 1, row))
		return SOURCE_EXIDX;
	if ((!place->is_return || site->follows_call) &&
	    analyse(place, CERTAINTY_LIKELY, row) != CERTAINTY_NONE)
		return SOURCE_CODE;
	if (place->arch->has_exidx && !place->is_return &&
	    exidx_find(place->binary, place->address, row))
		return SOURCE_EXIDX;
	return SOURCE_NONE;
}

/* Linkers and compilers put these between a call and a function that may be in another binary. */
static bool is_stub(const char *name)
{
	return strcasestr(name, "thunk") || strstr(name, "veneer") || strstr(name, "retpoline") ||
	       strstr(name, "_from_thumb") || strstr(name, "_from_arm");
}

static void describe_call(const struct place *place, struct site *site)
{
	uint64_t target = 0;
	site->follows_call = analyser_of(place->arch)->follows_call(place, &target);
	const struct symbol *callee = target ? binary_symbol_at(place->binary, target) : NULL;
	if (!callee || text_ends_with(callee->name, "@plt"))
		return;
	site->callee = callee->address;
	site->calls_own_function = target - callee->address <= 1 && !is_stub(callee->name);
}

static bool matches_any(const struct place *place, const struct signature *signatures, size_t count)
{
	for (size_t i = 0; i < count && signatures[i].bytes; i++) {
		if (place_has(place, place->address - signatures[i].back, signatures[i].bytes,
			      signatures[i].size))
			return true;
	}
	return false;
}

/* A table can say so too, by giving the code there no caller. */
static bool is_planted(const struct place *place, const struct site *site)
{
	const struct symbol *function = binary_symbol_at(place->binary, place->address);
	return site->is_outermost ||
	       (function && runtime_role_of(function->name) == ROLE_PLANTED) ||
	       matches_any(place, place->arch->stack_starts, COUNT_OF(place->arch->stack_starts));
}

static void describe_function(const struct place *place, struct site *site)
{
	if (!place->function) {
		site->is_entry = site->source != SOURCE_CFI &&
				 site_is_near_entry(place->binary, place->address);
		return;
	}
	site->function = place->function->address;
	site->role = runtime_role_of(place->function->name);
	site->is_entry = site->role == ROLE_MAIN || site->role == ROLE_ENTRY ||
			 site->function == (binary_entry(place->binary) & ~UINT64_C(1));
	site->is_outermost |=
		site->role == ROLE_PLANTED || (place->is_return && site->role == ROLE_OUTERMOST);
}

static uint32_t binary_id(struct site_cache *cache, const struct arch *arch, struct binary *binary)
{
	if (cache->last_binary == binary && cache->last_arch == arch)
		return cache->last_id;
	uint32_t *id = idmap_at(&cache->binary_ids, (uintptr_t)binary, arch->sp);
	if (!*id) {
		vec_extend_to(&cache->tables, cache->tables.count + 1);
		*id = (uint32_t)cache->tables.count;
	}
	cache->last_binary = binary;
	cache->last_arch = arch;
	return cache->last_id = *id;
}

static struct binary_tables *tables_of(struct site_cache *cache, const struct place *place)
{
	uint32_t id = binary_id(cache, place->arch, place->binary);
	struct binary_tables *tables = &cache->tables.items[id - 1];
	if (!tables->has_loaded_eh_frame)
		cfi_load_eh_frame(&tables->eh_frame, place->binary, place->arch->word_size);
	tables->has_loaded_eh_frame = true;
	return tables;
}

struct site site_describe(struct site_cache *cache, const struct place *place)
{
	struct binary_tables *tables = tables_of(cache, place);
	const struct analyser *analyser = analyser_of(place->arch);
	struct site site = { .source = SOURCE_NONE, .knows_calls = analyser->follows_call };
	if (place->is_return && site.knows_calls)
		describe_call(place, &site);
	if (!place->is_return && analyser->unrecorded)
		site.unrecorded = analyser->unrecorded(place);

	struct rule_row row;
	site.source = find_rule(tables, place, &row, &site);
	if (site.source != SOURCE_NONE) {
		site.rule = rule_from_row(&row, &cache->arena);
		site.is_outermost = row.registers[row.return_register].kind == RULE_UNDEFINED;
	}
	site.returns_from_signal =
		site.rule.is_signal_frame || matches_any(place, place->arch->signal_returns,
							 COUNT_OF(place->arch->signal_returns));
	site.is_planted = place->is_return && !site.follows_call && !site.returns_from_signal &&
			  is_planted(place, &site);
	describe_function(place, &site);
	site.is_outermost |= site.is_planted;
	site.is_entry |= site.is_outermost;
	return site;
}

static const struct site *new_site(struct site_cache *cache, const struct arch *arch,
				   struct binary *binary, uint64_t address, bool is_return)
{
	if (cache->shared) {
		pthread_mutex_lock(&cache->shared->lock);
		const struct site *site =
			site_at(&cache->shared->cache, arch, binary, address, is_return);
		pthread_mutex_unlock(&cache->shared->lock);
		return site;
	}
	struct site site = { .source = SOURCE_NONE };
	struct place place;
	if (place_at(arch, binary, address, is_return, &place))
		site = site_describe(cache, &place);
	return arena_copy(&cache->arena, &site, sizeof(site));
}

const struct site *site_at(struct site_cache *cache, const struct arch *arch, struct binary *binary,
			   uint64_t address, bool is_return)
{
	uint32_t owner = binary_id(cache, arch, binary);
	uint32_t id = idmap_get(&cache->site_ids, address, owner * 2 + is_return);
	if (id)
		return cache->sites.items[id - 1];
	vec_push(&cache->sites, new_site(cache, arch, binary, address, is_return));
	*idmap_at(&cache->site_ids, address, owner * 2 + is_return) = (uint32_t)cache->sites.count;
	return *vec_last(&cache->sites);
}

void site_cache_free(struct site_cache *cache)
{
	vec_each(tables, &cache->tables) {
		cfi_free(&tables->eh_frame);
		cfi_free(&tables->debug_frame);
	}
	vec_free(&cache->tables);
	vec_free(&cache->sites);
	idmap_free(&cache->binary_ids);
	idmap_free(&cache->site_ids);
	arena_free(&cache->arena);
}
