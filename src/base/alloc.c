#include "base/alloc.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Processors fetch cache lines two at a time. */
#define CACHE_PAIR_BYTES ((size_t)128)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void out_of_memory(void)
{
	flockfile(stderr); /* for good, since only one thread may call exit() */
	struct rlimit limit;
	bool is_limited = !getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY;
	fputs(is_limited ? "pdb: out of memory (past `ulimit -v`)\n" : "pdb: out of memory\n",
	      stderr);
	exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/* Linux starts a mapping at a huge page only if its length is a whole number of them. */
static size_t bytes_for(size_t count, size_t size)
{
	enum { HEADER_BYTES = 64 }; /* at least what malloc() puts first */
	size_t bytes;
	if (__builtin_mul_overflow(MAX(count, 1), size, &bytes) || bytes > SIZE_MAX / 2)
		out_of_memory();
	if (bytes < HUGE_PAGE_BYTES)
		return bytes;
	return ((bytes + HEADER_BYTES + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES) - HEADER_BYTES;
}

/* Huge pages spare page faults, and most misses of the TLB in a hash table. */
static void *with_huge_pages(void *memory, size_t size)
{
	if (size < HUGE_PAGE_BYTES)
		return memory;
	/* Advice for less than all of a mapping would split it, and mremap() could not move it. */
	size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
	madvise((char *)memory - before, before + MAX(size, malloc_usable_size(memory)),
		MADV_HUGEPAGE);
	return memory;
}

void *xmalloc(size_t size)
{
	size = bytes_for(size, 1);
	return with_huge_pages(checked(malloc(size)), size);
}

void *xcalloc(size_t count, size_t size)
{
	size = bytes_for(count, size);
	return with_huge_pages(checked(calloc(1, size)), size);
}

void *xcalloc_apart(size_t count, size_t size)
{
	size = (bytes_for(count, size) + CACHE_PAIR_BYTES - 1) & -CACHE_PAIR_BYTES;
	return memset(checked(aligned_alloc(CACHE_PAIR_BYTES, size)), 0, size);
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	size = bytes_for(count, size);
	return with_huge_pages(checked(realloc(items, size)), size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xrealpath(const char *path)
{
	char *real = realpath(path, NULL);
	if (!real && errno == ENOMEM)
		out_of_memory();
	return real;
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void keep_large_blocks_apart(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_BYTES / 2);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PAGE_BYTES);
#endif
}

void keep_heap_in_huge_pages(void)
{
#ifdef __GLIBC__
	/* A larger block is better off in a mapping of its own, where it grows without copying. */
	enum { LARGEST_BLOCK = 7 << 20, BLOCKS = 10 };
	mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK + HUGE_PAGE_BYTES / 2);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_ARENA_MAX, 1);
	char *blocks[BLOCKS];
	size_t count = 0;
	while (count < BLOCKS && (blocks[count] = malloc(LARGEST_BLOCK)))
		count++;
	if (count && blocks[count - 1] >= blocks[0])
		with_huge_pages(blocks[0], (size_t)(blocks[count - 1] - blocks[0]) + LARGEST_BLOCK);
	while (count)
		free(blocks[--count]);
#endif
}

void return_freed_memory(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
