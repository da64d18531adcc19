#include "formats/perfetto/stats.h"

#include "formats/text/str.h"

enum {
	SYSTEM_MEMINFO = 1,
	SYSTEM_VMSTAT,
	SYSTEM_CPU,
	SYSTEM_FORKS,
	SYSTEM_INTERRUPTS,
	SYSTEM_SOFTIRQS = 7,
	SYSTEM_END_TIME = 9,
	SYSTEM_DEVFREQ,
	SYSTEM_CPU_FREQUENCY,
	SYSTEM_PRESSURE = 14,
};
enum { ENTRY_KEY = 1, ENTRY_VALUE };
enum { STATS_PROCESS = 1 };
enum { PROCESS_PID = 1, PROCESS_OOM_SCORE = 10 };

/* Each list is in the order of Perfetto's numbers. */
static const char system_names[] =
	"- meminfo vmstat cpu_stat processes intr num_irq softirq num_softirq - devfreq cpufreq_khz "
	"buddy_info disk_stat psi thermal_zone cpuidle_state gpufreq_mhz slab_info ";
static const char cpu_names[] = "- - cpu.user cpu.nice cpu.system cpu.idle cpu.iowait cpu.irq "
				"cpu.softirq cpu.steal ";
static const char pressure_names[] =
	"- psi.cpu.some psi.cpu.full psi.io.some psi.io.full psi.memory.some psi.memory.full ";
static const char process_names[] =
	"- - VmSize VmRSS RssAnon RssFile RssShmem VmSwap VmLck VmHWM oom_score_adj ";
static const char meminfo_names[] =
	"- MemTotal MemFree MemAvailable Buffers Cached SwapCached Active Inactive Active(anon) "
	"Inactive(anon) Active(file) Inactive(file) Unevictable Mlocked SwapTotal SwapFree Dirty "
	"Writeback AnonPages Mapped Shmem Slab SReclaimable SUnreclaim KernelStack PageTables "
	"CommitLimit Committed_AS VmallocTotal VmallocUsed VmallocChunk CmaTotal CmaFree Gpu Zram "
	"Misc ION_heap ION_heap_pool ";
static const char vmstat_names[] =
	"- nr_free_pages nr_alloc_batch nr_inactive_anon nr_active_anon nr_inactive_file "
	"nr_active_file nr_unevictable nr_mlock nr_anon_pages nr_mapped nr_file_pages nr_dirty "
	"nr_writeback nr_slab_reclaimable nr_slab_unreclaimable nr_page_table_pages "
	"nr_kernel_stack nr_overhead nr_unstable nr_bounce nr_vmscan_write "
	"nr_vmscan_immediate_reclaim nr_writeback_temp nr_isolated_anon nr_isolated_file "
	"nr_shmem nr_dirtied nr_written nr_pages_scanned workingset_refault workingset_activate "
	"workingset_nodereclaim nr_anon_transparent_hugepages nr_free_cma nr_swapcache "
	"nr_dirty_threshold nr_dirty_background_threshold pgpgin pgpgout pgpgoutclean pswpin "
	"pswpout pgalloc_dma pgalloc_normal pgalloc_movable pgfree pgactivate pgdeactivate "
	"pgfault pgmajfault pgrefill_dma pgrefill_normal pgrefill_movable pgsteal_kswapd_dma "
	"pgsteal_kswapd_normal pgsteal_kswapd_movable pgsteal_direct_dma pgsteal_direct_normal "
	"pgsteal_direct_movable pgscan_kswapd_dma pgscan_kswapd_normal pgscan_kswapd_movable "
	"pgscan_direct_dma pgscan_direct_normal pgscan_direct_movable pgscan_direct_throttle "
	"pginodesteal slabs_scanned kswapd_inodesteal kswapd_low_wmark_hit_quickly "
	"kswapd_high_wmark_hit_quickly pageoutrun allocstall pgrotated drop_pagecache drop_slab "
	"pgmigrate_success pgmigrate_fail compact_migrate_scanned compact_free_scanned "
	"compact_isolated compact_stall compact_fail compact_success compact_daemon_wake "
	"unevictable_pgs_culled unevictable_pgs_scanned unevictable_pgs_rescued "
	"unevictable_pgs_mlocked unevictable_pgs_munlocked unevictable_pgs_cleared "
	"unevictable_pgs_stranded nr_zspages nr_ion_heap nr_gpu_heap allocstall_dma "
	"allocstall_movable allocstall_normal compact_daemon_free_scanned "
	"compact_daemon_migrate_scanned nr_fastrpc nr_indirectly_reclaimable nr_ion_heap_pool "
	"nr_kernel_misc_reclaimable nr_shadow_call_stack_bytes nr_shmem_hugepages "
	"nr_shmem_pmdmapped nr_unreclaimable_pages nr_zone_active_anon nr_zone_active_file "
	"nr_zone_inactive_anon nr_zone_inactive_file nr_zone_unevictable nr_zone_write_pending "
	"oom_kill pglazyfree pglazyfreed pgrefill pgscan_direct pgscan_kswapd pgskip_dma "
	"pgskip_movable pgskip_normal pgsteal_direct pgsteal_kswapd swap_ra swap_ra_hit "
	"workingset_restore ";

struct poll {
	struct trace *trace;
	int64_t time;
};

static struct error *add_point(const struct poll *poll, const char *names, uint64_t number,
			       struct counter_record counter)
{
	counter.name = held_text(&poll->trace->held, wire_name(names, number));
	if (!counter.name) {
		tally_add(&poll->trace->unread, "polled values that pdb has no name for", 1);
		return NULL;
	}
	int32_t pid = counter.scope == COUNTER_OF_PROCESS ? counter.instance : NO_ID;
	return held_add(
		&poll->trace->held,
		&(struct record){ RECORD_COUNTER, poll->time, pid, pid, .counter = counter }, 0);
}

/* The rest of /proc/vmstat counts events since boot. */
static bool is_vmstat_level(struct bytes name)
{
	static const char *const counts[] = { "nr_dirtied",  "nr_written",   "nr_vmscan_",
					      "nr_foll_pin", "nr_throttled", NULL };
	struct str text = str_over(name);
	return name.data && (str_is(text, "workingset_nodes") ||
			     (str_starts(text, "nr_") && !str_starts_any(text, counts)));
}

static struct error *add_cpu_times(const struct poll *poll, struct cursor times)
{
	struct counter_record counter = {
		.unit = "ns",
		.kind = COUNTER_CUMULATIVE,
		.scope = COUNTER_OF_CPU,
		.instance = (int32_t)wire_fields_of(times).at[ENTRY_KEY].value
	};
	wire_each(field, &times) {
		counter.value = (double)field.value;
		if (field.number != ENTRY_KEY)
			TRY(add_point(poll, cpu_names, field.number, counter));
	}
	return NULL;
}

static struct error *add_frequencies(const struct poll *poll, struct cursor stats)
{
	struct wire_list list = wire_list_of(stats, SYSTEM_CPU_FREQUENCY);
	struct counter_record counter = { .unit = "kHz", .scope = COUNTER_OF_CPU };
	for (uint64_t value; wire_list_next(&list, &value); counter.instance++) {
		counter.value = (double)value;
		TRY(add_point(poll, system_names, SYSTEM_CPU_FREQUENCY, counter));
	}
	return NULL;
}

static struct error *add_system_field(const struct poll *poll, const struct protobuf_field *field)
{
	struct wire_fields entry = wire_fields_of(field->bytes);
	uint64_t key = entry.at[ENTRY_KEY].value;
	struct counter_record counter = {
		.kind = COUNTER_CUMULATIVE,
		.value = (double)(field->is_bytes ? entry.at[ENTRY_VALUE].value : field->value)
	};
	switch (field->number) {
	case SYSTEM_MEMINFO:
		counter.kind = COUNTER_LEVEL;
		counter.unit = "kB";
		counter.source = SOURCE_MEMINFO;
		return add_point(poll, meminfo_names, key, counter);
	case SYSTEM_VMSTAT:
		if (is_vmstat_level(wire_name(vmstat_names, key)))
			counter.kind = COUNTER_LEVEL;
		counter.source = SOURCE_VMSTAT_FILE;
		return add_point(poll, vmstat_names, key, counter);
	case SYSTEM_CPU:
		return add_cpu_times(poll, field->bytes);
	case SYSTEM_FORKS:
	case SYSTEM_INTERRUPTS:
	case SYSTEM_SOFTIRQS:
		return add_point(poll, system_names, field->number, counter);
	case SYSTEM_DEVFREQ:
		counter.kind = COUNTER_LEVEL;
		counter.scope = COUNTER_OF_DEVICE;
		counter.instance_name =
			held_text(&poll->trace->held, wire_bytes(&entry.at[ENTRY_KEY]));
		return add_point(poll, system_names, field->number, counter);
	case SYSTEM_PRESSURE:
		counter.unit = "ns";
		return add_point(poll, pressure_names, key, counter);
	case SYSTEM_END_TIME:
	case SYSTEM_CPU_FREQUENCY:
		return NULL;
	default:
		break;
	}
	const char *name = held_text(&poll->trace->held, wire_name(system_names, field->number));
	tally_add(&poll->trace->unread, name ? name : "sys_stats", 1);
	return NULL;
}

struct error *stats_add_system(struct trace *trace, struct cursor stats, int64_t time)
{
	struct poll poll = { trace, time };
	TRY(add_frequencies(&poll, stats));
	wire_each(field, &stats)
		TRY(add_system_field(&poll, &field));
	return NULL;
}

static struct error *add_process(const struct poll *poll, struct cursor process)
{
	struct wire_fields fields = wire_fields_of(process);
	int32_t pid = wire_id(&fields.at[PROCESS_PID]);
	wire_each(field, &process) {
		bool is_size = field.number != PROCESS_OOM_SCORE;
		struct counter_record counter = { .unit = is_size ? "kB" : NULL,
						  .source = is_size ? SOURCE_PROCESS_STATUS : NULL,
						  .scope = COUNTER_OF_PROCESS,
						  .instance = pid,
						  .value = (double)(int64_t)field.value };
		if (field.number != PROCESS_PID)
			TRY(add_point(poll, process_names, field.number, counter));
	}
	return NULL;
}

struct error *stats_add_processes(struct trace *trace, struct cursor stats, int64_t time)
{
	wire_each(field, &stats) {
		if (field.number == STATS_PROCESS)
			TRY(add_process(&(struct poll){ trace, time }, field.bytes));
	}
	return NULL;
}
