/*
 * Allocation that cannot fail: without memory these print one line and exit with status 1.
 * A size that comes from a file must be checked against the file first.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

__attribute__((noreturn)) void out_of_memory(void);

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *items, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* NULL if `path` leads nowhere. */
char *xrealpath(const char *path);

/* For SCOPED(free_at), on a pointer of any type. */
static inline void free_at(void *pointer)
{
	free(*(void **)pointer);
}

/* Shares no cache line with other memory, for what one thread writes often while others run. */
NEVER_NULL void *xcalloc_apart(size_t count, size_t size);

/* Makes each large block go back to the system when it is freed, which glibc would soon stop doing.
 */
void keep_large_blocks_apart(void);

/* For queries, which would spend a third of their time on page faults. From now on, small blocks
 * that are freed are kept for later ones. */
void keep_heap_in_huge_pages(void);

/* After much has been freed that the C library would otherwise keep for later. */
void return_freed_memory(void);
