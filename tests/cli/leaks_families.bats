#!/usr/bin/env bats
# The ways in which each family of events can be paired wrongly, in small ftrace texts.

load common

# trace: reads lines of "PID[/TID] EVENT FIELDS", a second apart, and imports them.
trace() {
	awk '{
		tid = split($1, id, "/") > 1 ? id[2] : id[1]; event = $2; $1 = $2 = ""
		printf " app-%d (%5d) [000] .... %d.000000: %s:%s\n", tid, id[1], NR, event, substr($0, 2)
	}' >trace.txt
	pdb import trace.txt >/dev/null
}

# classes ARGUMENT...: those that are not empty, as "name=count/bytes".
classes() {
	json '{outstanding, freed, superseded, owner_exited, unmatched_frees} | to_entries
		| map(select(.value.count + .value.bytes > 0) | "\(.key)=\(.value.count)/\(.value.bytes)") | join(" ")' leaks "$@"
}

@test "kgsl: ids are per process, addresses mean nothing, and mmap allocates nothing" {
	trace <<-'END'
		1 kgsl_mem_alloc gpuaddr=0x0 size=100 tgid=1 id=1
		2 kgsl_mem_alloc gpuaddr=0x5000 size=20 tgid=2 id=1
		1 kgsl_mem_mmap useraddr=0x7000 gpuaddr=0x5000 size=100 id=1
		9 kgsl_mem_free gpuaddr=0x5000 size=100 tgid=1 id=1
		1 kgsl_mem_alloc gpuaddr=0x5000 size=3 tgid=1 id=1
	END
	equal "$(classes)" 'outstanding=2/23 freed=1/100'
}

@test "kgsl: a free on a timestamp goes by id, size and address" {
	trace <<-'END'
		1 kgsl_mem_alloc gpuaddr=0x1000 size=100 tgid=1 id=1
		2 kgsl_mem_alloc gpuaddr=0x2000 size=100 tgid=2 id=1
		3 kgsl_mem_alloc gpuaddr=0x0 size=100 tgid=3 id=1
		4 kgsl_mem_alloc gpuaddr=0x2000 size=7 tgid=4 id=1
		9 kgsl_mem_timestamp_free gpuaddr=0x2000 size=100 id=1
		9 kgsl_mem_timestamp_free gpuaddr=0x7000 size=100 id=1
		9 kgsl_mem_timestamp_free gpuaddr=0x8000 size=100 id=1
		9 kgsl_mem_free gpuaddr=0x9000 size=5 tgid=1 id=9
	END
	equal "$(json '[.rows[].pid]' leaks --alloc kgsl_mem_alloc --free kgsl_mem_free --by process)" '[1,4]'
	equal "$(classes)" 'outstanding=2/107 freed=2/200 unmatched_frees=2/105'
	equal "$(json .outstanding.count leaks --alloc kgsl_mem_alloc --free kgsl_mem_free --exact)" 4
}

@test "kgsl: a free on a timestamp that fits two buffers is a warning" {
	trace <<-'END'
		1 kgsl_mem_alloc gpuaddr=0x1000 size=100 tgid=1 id=1
		2 kgsl_mem_alloc gpuaddr=0x1000 size=100 tgid=2 id=1
		9 kgsl_mem_timestamp_free gpuaddr=0x1000 size=100 id=1
	END
	contains "$(json .warnings leaks)" 'several processes'
}

@test "kgsl: the earliest kernels pair by process and address" {
	trace <<-'END'
		1 kgsl_mem_alloc gpuaddr=0x1000 size=100
		2 kgsl_mem_alloc gpuaddr=0x1000 size=20
		2/5 kgsl_mem_free gpuaddr=0x1000 size=20
	END
	equal "$(classes)" 'outstanding=1/100 freed=1/20'
}

@test "kgsl: buffers die with their process, even in text without pids" {
	trace <<-'END'
		1/5 kgsl_mem_alloc gpuaddr=0x1000 size=100 tgid=1 id=1
		1 sched_process_exit comm=app pid=1 prio=120
		1/5 sched_process_exit comm=app pid=5 prio=120
		2 kgsl_mem_alloc gpuaddr=0x1000 size=20 tgid=2 id=1
	END
	equal "$(classes)" 'outstanding=1/20 owner_exited=1/100'
	sed -E 's/\( *[0-9]+\) //' trace.txt >no-pids.txt
	equal "$(classes no-pids.txt)" 'outstanding=1/20 owner_exited=1/100'
}

@test "slab: one pool, no NULL or zero-size pointers, and nothing dies with a process" {
	trace <<-'END'
		1 kmem_cache_alloc call_site=a+0x1 ptr=0xf000 bytes_req=1 bytes_alloc=100
		1 kmalloc_node call_site=b+0x1 ptr=0xe000 bytes_req=1 bytes_alloc=20
		1 kmalloc call_site=c+0x1 ptr=0x10 bytes_req=0 bytes_alloc=0
		1 kmalloc call_site=c+0x1 ptr=00000000abcdef12 bytes_req=0 bytes_alloc=0
		1 kmalloc call_site=c+0x1 ptr=(null) bytes_req=9 bytes_alloc=16
		2 kfree call_site=d+0x1 ptr=0xf000
		2 kfree call_site=d+0x1 ptr=0x10
		2 kfree call_site=d+0x1 ptr=(null)
		1 sched_process_exit comm=app pid=1 prio=120
	END
	equal "$(classes)" 'outstanding=1/20 freed=1/100'
	equal "$(json '[.failed_allocations, .null_frees, .rows[0].stack]' leaks)" '[3,2,["b"]]'
	contains "$(json .warnings leaks)" kmem_cache_free
}

@test "slab: a reused key hides no leak, and one that was not freed is superseded" {
	trace <<-'END'
		1 kmalloc call_site=a+0x1 ptr=0xf000 bytes_alloc=100
		1 kfree call_site=d+0x1 ptr=0xf000
		1 kmalloc call_site=a+0x1 ptr=0xf000 bytes_alloc=20
		1 kmalloc call_site=a+0x1 ptr=0xf000 bytes_alloc=3
		1 kmalloc call_site=a+0x1 ptr=(ptrval) bytes_alloc=3
		1 kmalloc call_site=a+0x1 ptr=0xa000 bytes_alloc=18446744073709551615
	END
	equal "$(classes)" 'outstanding=1/3 freed=1/100 superseded=1/20'
	equal "$(json '.rows[0].trend' leaks)" frees_missed
	contains "$(json .warnings leaks)" 'bulk frees'
	contains "$(json .warnings leaks)" 'left out 2 events'
}

@test "pages: blocks are ranges, the batched free repeats, and text has no page size" {
	trace <<-'END'
		1 mm_page_alloc page=0x1 pfn=0x100 order=2
		1 mm_page_alloc page=(nil) pfn=0x0 order=9
		1 mm_page_free page=0x1 pfn=0x101 order=0
		1 mm_page_free_batched page=0x1 pfn=0x101 order=0
		1 mm_page_alloc page=0x1 pfn=0x200 order=1
		1 mm_page_free page=0x1 pfn=0x201 order=0
		1 mm_page_free page=0x1 pfn=0x200 order=0
	END
	equal "$(classes)" 'outstanding=1/12288 freed=1/12288'
	equal "$(classes --alloc mm_page_alloc --free mm_page_free,mm_page_free_batched --page-size 16K)" \
		'outstanding=1/49152 freed=1/49152'
	contains "$(json .warnings leaks)" '4 KiB is assumed'
	equal "$(json '[.failed_allocations, .warnings]' leaks --page-size 4K)" '[1,[]]'
}

@test "pages: old kernels name a page by its address" {
	trace <<-'END'
		1 mm_page_alloc page=0xc1000000 order=2
		1 mm_page_alloc page=0xc1000001 order=0
		1 mm_page_free page=0xc1000000 order=2
	END
	equal "$(classes)" 'outstanding=1/4096 freed=1/16384'
}

@test "percpu, dma-heap, ion and binder" {
	trace <<-'END'
		1 percpu_alloc_percpu size=8 ptr=0x1000 bytes_alloc=64
		1 percpu_alloc_percpu size=4 ptr=0x2000 bytes_alloc=32
		1 percpu_free_percpu off=0 ptr=0x2000
		1 dma_heap_stat inode=5 len=4096B total_allocated=4096B
		1 dma_heap_stat inode=6 len=8192B total_allocated=12288B
		2 dma_heap_stat inode=5 len=-4096B total_allocated=8192B
		1 ion_stat buffer_id=5 len=100B total_allocated=100B
		2 ion_stat buffer_id=6 len=-20B total_allocated=80B
		1 binder_transaction_alloc_buf transaction=1 data_size=100 offsets_size=20 extra_buffers_size=3
		1 binder_transaction_alloc_buf transaction=2 data_size=1 offsets_size=0 extra_buffers_size=0
		1 binder_transaction_alloc_buf transaction=3 data_size=1 offsets_size=0 extra_buffers_size=0
		1 binder_transaction_alloc_buf transaction=4 data_size=1 offsets_size=0 extra_buffers_size=0
		2 binder_transaction_buffer_release transaction=2
		2 binder_transaction_failed_buffer_release transaction=3
		2 binder_transaction_update_buffer_release transaction=4
	END
	equal "$(classes)" 'outstanding=1/64 freed=1/32'
	equal "$(json '[.other_families[] | [.preset, .outstanding.bytes]]' leaks)" '[["dma-heap",8192],["ion",100],["binder",123]]'
	equal "$(classes --alloc dma_heap_stat --free dma_heap_stat)" 'outstanding=1/8192 freed=1/4096'
	equal "$(classes --preset ion)" 'outstanding=1/100 unmatched_frees=1/20'
	equal "$(classes --preset binder)" 'outstanding=1/123 freed=3/3'
	sed 's/ bytes_alloc=.*//' trace.txt >older.txt
	equal "$(classes older.txt)" 'outstanding=1/8 freed=1/4'
}

@test "malloc: calls join per thread, nest, and calloc multiplies" {
	trace <<-'END'
		1/1 calloc nmemb=10 size=10
		1/2 malloc size=20
		1/1 malloc size=100
		1/2 malloc__return ptr=0x2000
		1/1 malloc__return ptr=0x1000
		1/1 calloc__return ptr=0x1000
		3 free ptr=0x1000
		1/1 free ptr=0x2000
		1/1 free ptr=0x0
		1/1 calloc nmemb=9223372036854775807 size=4
		1/1 calloc__return ptr=0x0
	END
	equal "$(classes)" 'outstanding=1/100 freed=1/20 unmatched_frees=1/0'
	equal "$(json '[.allocated.count, .failed_allocations, .null_frees]' leaks)" '[2,1,1]'
	sed -E 's/\( *[0-9]+\) //' trace.txt >no-pids.txt
	contains "$(json .warnings leaks no-pids.txt)" record-tgid
}

@test "malloc: realloc may fail, move through malloc and free, stay, or free" {
	trace <<-'END'
		1 malloc size=1
		1 malloc__return ptr=0x1000
		1 realloc ptr=0x1000 size=99999
		1 malloc size=99999
		1 malloc__return ptr=0x0
		1 realloc__return ptr=0x0
		1 realloc ptr=0x1000 size=20
		1 malloc size=20
		1 malloc__return ptr=0x2000
		1 free ptr=0x1000
		1 realloc__return ptr=0x2000
		1 realloc ptr=0x2000 size=300
		1 realloc__return ptr=0x2000
		1 realloc ptr=0x2000 size=0
		1 realloc__return ptr=0x0
	END
	equal "$(classes --at 5)" 'outstanding=1/1'
	equal "$(classes --at 12)" 'outstanding=1/300 freed=2/21'
	equal "$(classes)" 'freed=3/321'
	equal "$(json .failed_allocations leaks)" 1
}

@test "malloc: another thread may get the old block before realloc returns" {
	trace <<-'END'
		1/1 malloc size=1
		1/1 malloc__return ptr=0x1000
		1/1 realloc ptr=0x1000 size=20
		1/2 malloc size=300
		1/2 malloc__return ptr=0x1000
		1/1 realloc__return ptr=0x2000
	END
	equal "$(classes)" 'outstanding=2/320 freed=1/1'
}

@test "malloc: a lost return hides nothing after it, and no returns at all is an error" {
	trace <<-'END'
		1 malloc__return ptr=0x9000
		1 malloc size=1
		1 malloc size=20
		1 malloc__return ptr=0x1000
		1 malloc size=300
		1 malloc__return ptr=0x2000
	END
	equal "$(classes)" 'outstanding=2/320'
	contains "$(json .warnings leaks)" 'entry or return was not recorded'
	grep -v return trace.txt >entries.txt
	run -1 pdb leaks entries.txt
	contains "$output" 'without its return'
}

@test "malloc: the caller that frame pointers skip at an entry comes from the return" {
	printf '%b\n' 'app 1/1 1.000000: probe_libc:malloc: (1000) size=8' '\t1000 malloc (/lib/libc.so.6)' '\t3000 main (/bin/app)' '' \
		'app 1/1 1.000001: probe_libc:malloc__return: (1000 <- 2000) ptr=0x5000' '\t2000 make (/bin/app)' '\t3000 main (/bin/app)' >fp.txt
	equal "$(json '.rows[0] | [.function, .stack]' leaks fp.txt)" '["make",["malloc","make","main"]]'
}

@test "any other pair needs a key, and takes a free key, a size and a scope" {
	trace <<-'END'
		1 get dev=eth0 handle=1 len=100
		1 get dev=eth1 handle=1 len=20
		2 put name=eth0 which=1
	END
	run -2 pdb leaks --alloc get --free put
	contains "$output" 'get has dev, handle, len; put has name, which'
	run -1 pdb leaks --alloc get --free put --key handle
	local pair=(--alloc get --free put --key 'dev,handle' --free-key 'name,which')
	equal "$(classes "${pair[@]}" --size len)" 'outstanding=1/20 freed=1/100'
	equal "$(classes "${pair[@]}" --scope process)" 'outstanding=2/0 unmatched_frees=1/0'
	equal "$(json '.objects[0].key' leaks "${pair[@]}" --list)" '{"dev":"eth1","handle":1}'
	run -2 pdb leaks "${pair[@]}" --fail-above 1
	run -2 pdb leaks "${pair[@]}" --free-key name
}

@test "lost records are a warning, and a sampled event is refused" {
	trace <<-'END'
		1 kmalloc ptr=0x1000 bytes_alloc=8
		1 kfree ptr=0x2000
	END
	equal "$(json '[.warnings, .rows[0].stack]' leaks --flame no-stacks.svg)" '[[],[]]'
	echo 'CPU:0 [LOST 12 EVENTS]' >>trace.txt
	contains "$(json .warnings leaks trace.txt)" 'frees may be among the lost records'
	printf 'app 1 [000] 1.00000%d: 100 kmem:%s: ptr=0x1000 bytes_alloc=8\n' 1 kmalloc 2 kfree >sampled.txt
	run -1 pdb leaks sampled.txt
	contains "$output" 'record with -c 1'
}

@test "growth is told from a cache, a burst and work in flight, over hours too" {
	awk 'function made(site) { printf " app-1 [000] .... %d.000000: kmalloc: call_site=%s+0x1 ptr=0x%x bytes_alloc=4096\n", t, site, 4096 + ++n }
	BEGIN {
		for (t = 0; t <= 86400; t += 600) {
			made("queue"); queued[t] = n
			if (t >= 3000) printf " app-1 [000] .... %d.000000: kfree: ptr=0x%x\n", t, 4096 + queued[t - 3000]
			if (t % 7200 == 0) made("slow")
			if (t < 20000) made("cache")
			if (t == 30000) for (i = 0; i < 20; i++) made("burst")
		}
	}' >day.txt
	equal "$(json '.rows | map({(.function): .trend}) | add' leaks day.txt)" \
		'{"cache":"levelled_off","burst":"one_off","slow":"growing","queue":"in_flight"}'
	contains "$(pdb leaks day.txt)" 'Likely leak: slow, +2.00 KiB/h'
}

@test "one slow free hides no leak, long lives make none, and --time keeps the verdict" {
	awk 'function made(site, id) { printf " app-1 [000] .... %.6f: kmalloc: call_site=%s+0x1 ptr=0x%x bytes_alloc=64\n", t / 10, site, id }
	function freed(id) { printf " app-1 [000] .... %.6f: kfree: ptr=0x%x\n", t / 10, id }
	BEGIN {
		for (t = 0; t <= 1000; t++) {
			made("leaky", 10000 + t); made("steady", 20000 + t)
			if (t > 11 && t % 50) freed(10000 + t - 10)
			if (t == 700) freed(10001)
			if (t >= 550) freed(20000 + t - 550)
		}
	}' >lives.txt
	equal "$(json '.rows | map({(.function): .trend}) | add' leaks lives.txt)" '{"steady":"in_flight","leaky":"growing"}'
	equal "$(json '.rows[0].trend' leaks lives.txt --focus leaky --time 0,30)" growing
}

@test "a key that is printed in hex without 0x pairs, whatever it looks like" {
	trace <<-'END'
		1 get h=1a len=1
		1 get h=10 len=2
		1 get h=1e5 len=4
		1 put h=10
		1 put h=1e5
	END
	equal "$(classes --alloc get --free put --key h --size len)" 'outstanding=1/1 freed=2/6'
}

@test "--dso chooses the allocations that have a frame in it" {
	import_fixture arm64/perf-kgsl
	equal "$(json .outstanding leaks --dso camsim)" '{"count":82,"bytes":123375616}'
	import_fixture mips/perf-kmem
	equal "$(json .outstanding leaks --dso '[kernel.kallsyms]')" "$(json .outstanding leaks)"
	run -1 pdb leaks --user
}

# A small slab leak, a larger one of pages, and the largest in a page pool.
three_families() {
	trace <<-'END'
		1 kmalloc call_site=small+0x1 ptr=0x1000 bytes_alloc=64
		1 kfree ptr=0x2000
		1 mm_page_alloc pfn=0x100 order=1
		1 mm_page_free pfn=0x900 order=0
		2 page_pool_state_hold page_pool=0xa0 page=0xb1 pfn=0x201 hold=1
		2 page_pool_state_hold page_pool=0xa0 page=0xb2 pfn=0x202 hold=2
		2 page_pool_state_hold page_pool=0xa0 page=0xb3 pfn=0x203 hold=3
		2 page_pool_state_release page_pool=0xa0 page=0xb2 pfn=0x202 release=1
		2 page_pool_state_hold page_pool=0xa0 page=0xb2 pfn=0x202 hold=4
	END
}

@test "every family is reported, in every format" {
	three_families
	equal "$(json '[., .other_families[] | [.preset, .outstanding.bytes, (.rows | length)]]' leaks)" \
		'[["slab",64,1],["pages",8192,1],["page-pool",12288,1]]'
	equal "$(pdb leaks | grep -o '^[a-z-]*: [0-9.]* [A-Za-z]*' | xargs)" 'slab: 64 B pages: 8.00 KiB page-pool: 12.0 KiB'
	equal "$(pdb leaks --format csv | awk -F, '{ print $2, $NF }' | xargs)" 'bytes preset 64 slab 8192 pages 12288 page-pool'
	equal "$(json '.other_families[1].objects | length' leaks --list)" 3
	pdb leaks --flame all.svg
	contains "$(<all.svg)" 'page-pool: 12.0 KiB'
	contains "$(<all.svg)" small
}

@test "every family is gated, each by itself" {
	three_families
	run -3 pdb leaks --fail-above 12287
	contains "${lines[-1]}" '12,288 bytes of page-pool are outstanding'
	run -0 pdb leaks --fail-above 12288
	run -0 pdb leaks --fail-above 64 --preset slab
	run -3 pdb leaks --fail-above 8192 --preset pages
}

@test "a filter, an event or a field need suit only one family" {
	three_families
	equal "$(json '[., .other_families[] | .outstanding.bytes]' leaks --pid 2)" '[0,0,12288]'
	equal "$(json '[.preset, .other_families]' leaks --event mm_page_alloc)" '["pages",[]]'
	equal "$(json '[., .other_families[] | .rows[0].value]' leaks --by order)" '[null,"1",null]'
	run -1 pdb leaks --by nothing
	contains "$output" nothing
	run -1 pdb leaks --key nothing
	run -1 pdb leaks --pid 2 --focus small
}

@test "a family that cannot be paired is a warning, and passes no gate" {
	printf 'app 1 [000] 1.00000%d: %s\n' 1 '1 kmem:kmalloc: ptr=0x1000 bytes_alloc=8' 2 '1 kmem:kfree: ptr=0x2000' \
		3 '100 kmem:mm_page_alloc: pfn=0x1 order=0' 4 '100 kmem:mm_page_free: pfn=0x1 order=0' >sampled.txt
	contains "$(json .warnings leaks sampled.txt)" 'pages is left out'
	run -1 pdb leaks sampled.txt --fail-above 1G
	contains "${lines[-1]}" 'record with -c 1'
	run -3 pdb leaks sampled.txt --fail-above 7
}

@test "a gate passes on no lost records, no empty count and no key that collides" {
	trace <<-'END'
		1 kmalloc ptr=0x1000 bytes_alloc=8 node=100
		1 kmalloc ptr=0x2000 bytes_alloc=8 node=100
		1 kfree ptr=0x3000 node=200
	END
	run -0 pdb leaks --fail-above 16
	run -1 pdb leaks --fail-above 16 --min-age 1h
	contains "${lines[-1]}" 'no allocation was counted'
	run -1 pdb leaks --fail-above 8 --key node
	contains "${lines[-1]}" 'may not be unique'
	echo 'CPU:0 [LOST 12 EVENTS]' >>trace.txt
	run -1 pdb leaks trace.txt --fail-above 16
	contains "${lines[-1]}" 'larger buffer'
	run -3 pdb leaks trace.txt --fail-above 15
	run -2 pdb leaks --list-presets --fail-above 16
}

@test "page-pool: device memory goes by netmem, and pages say what they cannot see" {
	trace <<-'END'
		1 page_pool_state_hold page_pool=0xa0 netmem=0xc1 is_net_iov=1, pfn=0x0 hold=1
		1 page_pool_state_hold page_pool=0xa0 netmem=0xd1 is_net_iov=1, pfn=0x0 hold=2
		1 page_pool_state_release page_pool=0xa0 netmem=0xc1 is_net_iov=1 pfn=0x0 release=1
	END
	equal "$(classes --page-size 16K)" 'outstanding=1/16384 freed=1/16384'
	trace <<-'END'
		1 mm_page_alloc pfn=0x100 order=0
		1 mm_page_free pfn=0x900 order=0
	END
	run -0 pdb leaks
	lacks "$output" 'Nothing was'
	contains "$output" 'not all memory was watched'
	contains "$(json .notes leaks)" 'the page-pool preset watches'
}

@test "a leak of vmalloc's memory, whose size is not seen, passes no gate" {
	local i
	for i in {1..40}; do
		echo "app 7/7 [000] $i.000000: kmem:kmalloc: ptr=0x${i}000 bytes_alloc=64"
		printf '\tc0%s00000 %s ([kernel.kallsyms])\n' 1 __kmalloc_node 2 __vmalloc_node_range 3 probe
		echo
	done >vmalloc.txt
	echo 'app 7/7 [000] 41.000000: kmem:kfree: ptr=0x900000' >>vmalloc.txt
	run -1 pdb leaks vmalloc.txt --fail-above 1M
	contains "$output" 'the leak is larger'
	contains "${lines[-1]}" VmallocUsed
	run -3 pdb leaks vmalloc.txt --fail-above 1K
	sed s/__vmalloc_node_range/get_buffer/ vmalloc.txt >plain.txt
	run -0 pdb leaks plain.txt --fail-above 1M
}

@test "malloc: many short programs make no growth and no peak" {
	for pid in {10..29}; do
		printf '%s\n' "$pid malloc size=100" "$pid malloc__return ptr=0x1000" "$pid free ptr=0x0" \
			"$pid sched_process_exit comm=app pid=$pid prio=120"
	done | trace
	equal "$(classes)" 'outstanding=20/2000'
	equal "$(json '[.peak.bytes, .rows[0].trend, .rows[0].bytes_per_second]' leaks)" '[100,"left_at_exit",0]'
}
