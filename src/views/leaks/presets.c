#include "views/leaks/presets.h"

#include "base/text.h"

#define PERF_RECORD "perf record -a -g -c 1 -e "
#define SIMPLEPERF_RECORD "simpleperf record -a -g -c 1 -e "
#define PROBE "perf probe -x \"$LIBC\" -a "
#define VMALLOC_FUNCTIONS "__vmalloc* vmalloc* vzalloc* __get_vm_area_node"

const struct leak_preset leak_presets[] = {
	{
		.name = "kgsl",
		.summary = "GPU buffers of Qualcomm's Adreno driver",
		.events = { { "kgsl_mem_alloc", ROLE_ALLOCATE, true },
			    { "kgsl_mem_map", ROLE_IMPORT, true },
			    { "kgsl_mem_free", ROLE_FREE, true },
			    { "kgsl_mem_timestamp_free", ROLE_FREE_BY_PARTIAL_KEY, true } },
		.keys = { { "tgid,id" }, { "tgid,gpuaddr" }, { "gpuaddr", true } },
		.sizes = { "size" },
		.owner = "tgid",
		.dies_with_process = true,
		.is_driver = true,
		.libraries = "libgsl.so *adreno*.so libCB.so libOpenCL.so libEGL.so libGLES*.so "
			     "libvulkan.so",
		.recording = SIMPLEPERF_RECORD "kgsl:kgsl_mem_alloc,kgsl:kgsl_mem_map,"
					       "kgsl:kgsl_mem_free,kgsl:kgsl_mem_timestamp_free",
	},
	{
		.name = "slab",
		.summary = "kernel objects from kmalloc and the slab caches",
		.events = { { "kmalloc", ROLE_ALLOCATE, true },
			    { "kmalloc_node", ROLE_ALLOCATE },
			    { "kmem_cache_alloc", ROLE_ALLOCATE, true },
			    { "kmem_cache_alloc_node", ROLE_ALLOCATE },
			    { "kfree", ROLE_FREE, true },
			    { "kmem_cache_free", ROLE_FREE, true } },
		.keys = { { "ptr" } },
		.sizes = { "bytes_alloc" },
		.null_keys = NULL_SLAB,
		.allocators = "*kmalloc* *kzalloc* *kcalloc* *krealloc* *kvmalloc* kvzalloc* "
			      "kvcalloc* kvrealloc* *kmem_cache_*alloc* slab_alloc* kmemdup* "
			      "kstrdup* kstrndup kasprintf kvasprintf* memdup_user*",
		.caveat = "bulk frees (kfree_rcu, some network buffers) are never traced",
		.unwatched =
			"objects that are allocated in bulk, such as some network buffers, and "
			"memory from vmalloc or taken as whole pages",
		.bulk_users = VMALLOC_FUNCTIONS,
		.recording = PERF_RECORD "'kmem:kmalloc*,kmem:kfree,kmem:kmem_cache_*'",
	},
	{
		.name = "pages",
		.summary = "blocks from the kernel's page allocator",
		.events = { { "mm_page_alloc", ROLE_ALLOCATE, true },
			    { "mm_page_free", ROLE_FREE, true },
			    { "mm_page_free_batched", ROLE_REPEAT } },
		.keys = { { "pfn" }, { "page" } },
		.sizes = { "order" },
		.null_keys = NULL_PAGE,
		.size_is_order = true,
		.allocators = "__alloc_pages* alloc_pages* *alloc_frozen_pages* __folio_alloc* "
			      "folio_alloc* vma_alloc_folio* *get_free_pages* get_zeroed_page*",
		.unwatched = "pages that are allocated in bulk, as vmalloc's and page_pool's are",
		.bulk_users = VMALLOC_FUNCTIONS,
		.companion = "page-pool",
		.recording = PERF_RECORD "kmem:mm_page_alloc,kmem:mm_page_free",
	},
	{
		.name = "page-pool",
		.summary = "network drivers' receive pages, which the pages preset cannot see",
		.events = { { "page_pool_state_hold", ROLE_ALLOCATE, true },
			    { "page_pool_state_release", ROLE_FREE, true } },
		/* Device memory has a netmem but no pfn. */
		.keys = { { "netmem" }, { "pfn" }, { "page" } },
		.size_is_page = true,
		.allocators = "page_pool_* __page_pool_*",
		.unwatched = "all but the first page of each block, in a pool of larger blocks",
		.recording = PERF_RECORD "page_pool:page_pool_state_hold,"
					 "page_pool:page_pool_state_release",
	},
	{
		.name = "percpu",
		.summary = "the kernel's per-CPU variables",
		.events = { { "percpu_alloc_percpu", ROLE_ALLOCATE, true },
			    { "percpu_free_percpu", ROLE_FREE, true } },
		.keys = { { "ptr" } },
		.sizes = { "bytes_alloc", "size" },
		.allocators = "pcpu_alloc* __alloc_percpu* __alloc_reserved_percpu",
		.recording = PERF_RECORD "percpu:percpu_alloc_percpu,percpu:percpu_free_percpu",
	},
	{
		.name = "dma-heap",
		.summary = "DMA-BUF heap buffers, from Android 12",
		.events = { { "dma_heap_stat", ROLE_SIGNED, true } },
		.keys = { { "inode" } },
		.sizes = { "len" },
		.is_driver = true,
		.libraries = "libdmabufheap.so",
		.recording = SIMPLEPERF_RECORD "dmabuf_heap:dma_heap_stat",
	},
	{
		.name = "ion",
		.summary = "ION buffers, up to Android 11",
		.events = { { "ion_stat", ROLE_SIGNED, true } },
		.keys = { { "buffer_id" } },
		.sizes = { "len" },
		.is_driver = true,
		.libraries = "libion.so libdmabufheap.so",
		.recording = SIMPLEPERF_RECORD "ion:ion_stat",
	},
	{
		.name = "binder",
		.summary = "buffers of Binder transactions",
		.events = { { "binder_transaction_alloc_buf", ROLE_ALLOCATE, true },
			    { "binder_transaction_buffer_release", ROLE_FREE, true },
			    { "binder_transaction_failed_buffer_release", ROLE_FREE, true },
			    { "binder_transaction_update_buffer_release", ROLE_FREE } },
		.keys = { { "debug_id" } },
		.sizes = { "data_size+offsets_size+extra_buffers_size", "data_size+offsets_size" },
		.is_driver = true,
		.libraries = "libbinder*.so libhwbinder.so libhidlbase.so",
		.recording = SIMPLEPERF_RECORD "binder:binder_transaction_alloc_buf,"
					       "binder:binder_transaction_buffer_release,"
					       "binder:binder_transaction_failed_buffer_release",
	},
	{
		.name = "malloc",
		.summary = "a program's heap, through uprobes (registers as on x86-64)",
		.events = { { "malloc", ROLE_CALL, true },
			    { "calloc", ROLE_CALL_ARRAY, true },
			    { "realloc", ROLE_CALL_RESIZE, true },
			    { "memalign", ROLE_CALL },
			    { "aligned_alloc", ROLE_CALL },
			    { "free", ROLE_FREE, true } },
		.keys = { { "ptr", true }, { "mem", true }, { "oldmem", true }, { "ret", true } },
		.sizes = { "size", "bytes", "elem_size" },
		.null_keys = NULL_ZERO,
		.dies_with_process = true,
		.is_heap = true,
		.allocators = "malloc calloc realloc reallocarray __libc_*alloc operator?new* "
			      "*strdup *strndup xmalloc xcalloc xrealloc g_malloc* g_realloc* "
			      "std::*allocat* __gnu_cxx::new_allocator* __rust_*alloc* __rdl_*",
		.unwatched =
			"memory from mmap and posix_memalign, and from allocators without probes",
		.recording = "LIBC=$(ldd /bin/sh | awk '/libc.so/ { print $3 }')\n" PROBE
			     "'malloc size=%di:u64'\n" PROBE
			     "'calloc nmemb=%di:u64 size=%si:u64'\n" PROBE
			     "'realloc ptr=%di:x64 size=%si:u64'\n" PROBE
			     "'free ptr=%di:x64'\n" PROBE "'malloc%return ptr=$retval:x64'\n" PROBE
			     "'calloc%return ptr=$retval:x64'\n" PROBE
			     "'realloc%return ptr=$retval:x64'\n"
			     "perf record --call-graph dwarf -c 1 -e 'probe_libc:*' -p PID",
	},
	{ 0 },
};

const char *leak_event_short_name(const struct event *event)
{
	const char *colon = strchr(event->name, ':');
	return colon ? colon + 1 : event->name;
}

const struct preset_event *leak_preset_event(const struct leak_preset *preset,
					     const struct event *event, bool *is_return)
{
	static const char *const return_suffixes[] = { "__return", "_return", "_ret", NULL };
	const char *name = leak_event_short_name(event);
	for (const struct preset_event *known = preset->events; known->name; known++) {
		if (event->derived || !text_starts_with(name, known->name))
			continue;
		const char *suffix = name + strlen(known->name);
		*is_return =
			leak_role_is_call(known->role) && text_index(return_suffixes, suffix) >= 0;
		if (*is_return || !*suffix || *suffix == ':')
			return known;
	}
	return NULL;
}
