/* Says what the code shows about an address in a frame-pointer chain. */
#pragma once

#include "base/chain.h"
#include "unwind/site.h"

/* It holds only the code near the last address, so go through a binary in order. Start from all
 * zeroes. The binaries must outlive it. */
struct chain_checker {
	struct site_cache sites;
	struct binary *binary;
	uint64_t block; /* the number of the block that `text` surrounds */
	struct region text;
	struct buffer space;
};

/* `address` is in the binary's terms, with any mode bit, and `recorded` has its enum chain_flags.
 * Returns CHAIN_CHECKED and the findings, or 0 if the binary has no code there. */
uint32_t chain_check(struct chain_checker *checker, struct binary *binary, uint64_t address,
		     uint32_t recorded);
void chain_checker_free(struct chain_checker *checker);
