#include "unwind/chain.h"

static uint32_t check_frame(const struct arch *arch, struct binary *binary, uint64_t address,
			    bool is_return, const struct site *site, uint32_t recorded)
{
	struct place place;
	if (!place_at(arch, binary, address, is_return, &place))
		return 0;
	const struct rule *rule = site->source == SOURCE_NONE ? NULL : &site->rule;
	enum frame_state state =
		analyser_of(arch)->frame_state(&place, rule, recorded & CHAIN_PROBE);
	if (state == FRAME_LINKED || state == FRAME_UNKNOWN)
		return 0;
	uint32_t flags = CHAIN_NO_FRAME;
	if (site->role == ROLE_ENTRY || site->is_outermost)
		flags |= CHAIN_FIRST;
	if (state == FRAME_IN_LINK_REGISTER && (recorded & CHAIN_LEAF))
		flags |= CHAIN_RETURNS_TO_LINK;
	if (is_return && arch->user_chains == USER_CHAINS_RARE)
		flags |= CHAIN_MAY_BE_STALE;
	return flags;
}

uint32_t chain_check(struct site_cache *cache, struct binary *binary, uint64_t address,
		     uint32_t recorded)
{
	const struct arch *arch = binary_arch(binary);
	if (!analyser_of(arch)->frame_state)
		return 0;
	if (recorded & CHAIN_ADJUSTED)
		address += arch->simpleperf_adjustment;
	bool is_return = !(recorded & CHAIN_LEAF);
	const struct site *site = site_at(cache, arch, binary, address, is_return);
	if (!site->knows_calls)
		return 0;
	/* A handler returns to a trampoline, and the chain lacks the function that it stopped. */
	if (site->returns_from_signal)
		return CHAIN_CHECKED | CHAIN_PLANTED | CHAIN_NO_FRAME;
	if (site->is_planted)
		return CHAIN_CHECKED | CHAIN_PLANTED | CHAIN_FIRST;

	uint32_t flags = CHAIN_CHECKED;
	if (is_return && !site->follows_call) {
		flags |= CHAIN_NO_CALL;
		/* The rest matters if this turns out to be where a goroutine was preempted. */
		is_return = false;
		site = site_at(cache, arch, binary, address, false);
	}
	if (site->role == ROLE_INJECTED)
		flags |= CHAIN_INJECTED;
	if (site->calls_own_function)
		flags |= CHAIN_CALLS_OWN;
	return flags | check_frame(arch, binary, address, is_return, site, recorded);
}
