/* All that a binary says about one code address, worked out once and kept. */
#pragma once

#include <pthread.h>

#include "base/idmap.h"
#include "unwind/analyser.h"
#include "unwind/runtime.h"
#include "unwind/tables/cfi.h"

enum rule_source { SOURCE_NONE, SOURCE_CFI, SOURCE_EXIDX, SOURCE_CODE };

struct site {
	struct rule rule;
	enum rule_source source;
	uint32_t unrecorded;    /* see struct analyser */
	uint64_t function;      /* its start, or 0 */
	uint64_t callee;        /* of the call before it, if that names a function of this binary */
	enum runtime_role role; /* of its function */
	bool knows_calls;       /* there is code here, and an analyser that can find a call in it */
	bool follows_call;
	bool calls_own_function; /* the callee is a function in earnest, not a stub */
	/* Return addresses that the kernel or a runtime made up, and that no call precedes. */
	bool returns_from_signal, is_planted;
	bool is_entry;     /* in main, or in what starts a program or thread */
	bool is_outermost; /* nothing called this function */
};

struct binary_tables {
	struct cfi_table eh_frame, debug_frame;
	bool has_loaded_eh_frame, has_loaded_debug_frame;
};

/* All zeroes is an empty cache. */
struct site_cache {
	struct arena arena;
	struct idmap binary_ids, site_ids;
	const struct binary *last_binary; /* callers tend to be in their callee's */
	const struct arch *last_arch;
	uint32_t last_id;
	VEC(struct binary_tables) tables;
	VEC(const struct site *) sites;
	struct shared_sites *shared; /* if set, it is asked for the sites that this cache lacks */
};

/* The cache behind those of several threads. Binaries are read only under its lock. */
struct shared_sites {
	pthread_mutex_t lock;
	struct site_cache cache;
};

/* `address` includes the mode bit. The site lasts until site_cache_free(). */
const struct site *site_at(struct site_cache *cache, const struct arch *arch, struct binary *binary,
			   uint64_t address, bool is_return);
/* Keeps nothing but the binary's tables. The rule is allocated from the cache's arena. */
struct site site_describe(struct site_cache *cache, const struct place *place);
void site_cache_free(struct site_cache *cache);

/* Whether `address` is among the first instructions of the program. */
bool site_is_near_entry(struct binary *binary, uint64_t address);
