#include "unwind/chain.h"

/* Code is read a block at a time, with enough on either side for the function at its edge. */
#define BLOCK_BYTES (256 << 10)
#define MARGIN_BYTES (32 << 10)

static bool load_text(struct chain_checker *checker, struct place *place)
{
	uint64_t address = place->address - place->is_return, block = address / BLOCK_BYTES;
	if (checker->binary != place->binary || checker->block != block ||
	    address - checker->text.address >= checker->text.bytes.size) {
		uint64_t start = block * BLOCK_BYTES;
		checker->binary = NULL;
		if (!binary_region_part(place->binary, address, start - MIN(start, MARGIN_BYTES),
					start + BLOCK_BYTES + MARGIN_BYTES, &checker->space,
					&checker->text))
			return false;
		checker->binary = place->binary;
		checker->block = block;
	}
	place->text = checker->text;
	return true;
}

static uint32_t check_frame(const struct place *place, const struct site *site, uint32_t recorded)
{
	const struct rule *rule = site->source == SOURCE_NONE ? NULL : &site->rule;
	enum frame_state state =
		analyser_of(place->arch)->frame_state(place, rule, recorded & CHAIN_PROBE);
	if (state == FRAME_LINKED || state == FRAME_UNKNOWN)
		return 0;
	uint32_t flags = CHAIN_NO_FRAME;
	if (site->role == ROLE_ENTRY || site->is_outermost)
		flags |= CHAIN_FIRST;
	if (state == FRAME_IN_LINK_REGISTER && (recorded & CHAIN_LEAF))
		flags |= CHAIN_RETURNS_TO_LINK;
	if (place->is_return && place->arch->user_chains == USER_CHAINS_RARE)
		flags |= CHAIN_MAY_BE_STALE;
	return flags;
}

uint32_t chain_check(struct chain_checker *checker, struct binary *binary, uint64_t address,
		     uint32_t recorded)
{
	const struct arch *arch = binary_arch(binary);
	if (recorded & CHAIN_ADJUSTED)
		address += arch->simpleperf_adjustment;
	struct place place = place_without_text(arch, binary, address, !(recorded & CHAIN_LEAF));
	if (!analyser_of(arch)->frame_state || !load_text(checker, &place))
		return 0;
	arena_reset(&checker->sites.arena);
	struct site site = site_describe(&checker->sites, &place);
	/* A handler returns to a trampoline, and the chain lacks the function that it stopped. */
	if (site.returns_from_signal)
		return CHAIN_CHECKED | CHAIN_PLANTED | CHAIN_NO_FRAME;
	if (site.is_planted)
		return CHAIN_CHECKED | CHAIN_PLANTED | CHAIN_FIRST;

	uint32_t flags = CHAIN_CHECKED;
	if (place.is_return && site.knows_calls && !site.follows_call) {
		flags |= CHAIN_NO_CALL;
		/* The rest matters if this turns out to be where a goroutine was preempted. */
		place = place_without_text(arch, binary, address, false);
		place.text = checker->text;
		site = site_describe(&checker->sites, &place);
	}
	if (site.role == ROLE_INJECTED)
		flags |= CHAIN_INJECTED;
	if (site.calls_own_function)
		flags |= CHAIN_CALLS_OWN;
	return flags | check_frame(&place, &site, recorded);
}

void chain_checker_free(struct chain_checker *checker)
{
	site_cache_free(&checker->sites);
	vec_free(&checker->space);
}
