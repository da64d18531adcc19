#pragma once

#include <stddef.h>

#define CACHE_LINE_BYTES 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sort callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index, first_index)                                                     \
	__attribute__((format(printf, format_index, first_index)))

/* Starts fetching memory that will soon be read. Without the empty statement, gcc takes a function
 * that does only this for one that does nothing, and drops its calls. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

/* The same before a write, which must first take the memory from any core that has read it. It may
 * lie past the end of the object. */
static inline void prefetch_to_write(const void *address, size_t ahead)
{
#ifdef __x86_64__
	__asm__ volatile("prefetchw (%0,%1)" : : "r"(address), "r"(ahead));
#else
	__builtin_prefetch((const char *)address + ahead, 1);
#endif
}

/* Calls release(&variable) when the variable goes out of scope. */
#define SCOPED(release) __attribute__((cleanup(release)))

/* Lets SCOPED(name_free_at) guard a pointer whose name_free() accepts NULL. */
#define DEFINE_GUARD(type, release)                                                                \
	static inline void release##_at(__typeof__(type) **pointer)                                \
	{                                                                                          \
		release(*pointer);                                                                 \
	}
