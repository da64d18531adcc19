/* Says what the code shows about an address in a frame-pointer chain. */
#pragma once

#include "base/chain.h"
#include "unwind/site.h"

/* `address` is in the binary's terms, with any mode bit, and `recorded` has its enum chain_flags.
 * Returns CHAIN_CHECKED and the findings, or 0 if the binary has no code there. */
uint32_t chain_check(struct site_cache *cache, struct binary *binary, uint64_t address,
		     uint32_t recorded);
