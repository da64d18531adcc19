/* What kind of code a frame is in, when the capture has only its address and its binary's name. */
#pragma once

#include "formats/record.h"

/* True of every 64-bit kernel. A 32-bit kernel cannot be told by its addresses. */
static inline bool address_is_kernel(uint64_t address)
{
	/* x86-64 runs its old vsyscall page, which is up there too, for user code. */
	return address >= UINT64_C(0xff00000000000000) &&
	       address >> 12 != UINT64_C(0xffffffffff600);
}

/* Going by the name alone. */
enum dso_kind named_dso_kind(const char *path);

/* For a frame in a binary of kind `by_name`. A kernel's image may be called anything. */
static inline enum dso_kind named_frame_kind(enum dso_kind by_name, uint64_t address)
{
	return by_name == DSO_USER && address_is_kernel(address) ? DSO_KERNEL : by_name;
}
