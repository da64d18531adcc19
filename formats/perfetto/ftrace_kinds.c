#include "formats/perfetto/ftrace_kinds.h"

#include "base/bounds.h"
#include "base/text.h"
#include "formats/text/str.h"

/* In the order of FtraceEvent's field numbers. */
static const char event_names[] =
	"- - - print sched_switch - - - - - - cpu_frequency cpu_frequency_limits cpu_idle "
	"clock_enable clock_disable clock_set_rate sched_wakeup sched_blocked_reason "
	"sched_cpu_hotplug sched_waking ipi_entry ipi_exit ipi_raise softirq_entry softirq_exit "
	"softirq_raise i2c_read i2c_write i2c_result i2c_reply smbus_read smbus_write "
	"smbus_result smbus_reply lowmemory_kill irq_handler_entry irq_handler_exit sync_pt "
	"sync_timeline sync_wait ext4_da_write_begin ext4_da_write_end ext4_sync_file_enter "
	"ext4_sync_file_exit block_rq_issue mm_vmscan_direct_reclaim_begin "
	"mm_vmscan_direct_reclaim_end mm_vmscan_kswapd_wake mm_vmscan_kswapd_sleep "
	"binder_transaction binder_transaction_received binder_set_priority binder_lock "
	"binder_locked binder_unlock workqueue_activate_work workqueue_execute_end "
	"workqueue_execute_start workqueue_queue_work regulator_disable "
	"regulator_disable_complete regulator_enable regulator_enable_complete "
	"regulator_enable_delay regulator_set_voltage regulator_set_voltage_complete "
	"cgroup_attach_task cgroup_mkdir cgroup_remount cgroup_rmdir cgroup_transfer_tasks "
	"cgroup_destroy_root cgroup_release cgroup_rename cgroup_setup_root mdp_cmd_kickoff "
	"mdp_commit mdp_perf_set_ot mdp_sspp_change mdp_tracing_mark_write "
	"mdp_cmd_pingpong_done mdp_compare_bw mdp_perf_set_panic_luts mdp_sspp_set "
	"mdp_cmd_readptr_done mdp_misr_crc mdp_perf_set_qos_luts mdp_trace_counter "
	"mdp_cmd_release_bw mdp_mixer_update mdp_perf_set_wm_levels mdp_video_underrun_done "
	"mdp_cmd_wait_pingpong mdp_perf_prefill_calc mdp_perf_update_bus "
	"rotator_bw_ao_as_context mm_filemap_add_to_page_cache "
	"mm_filemap_delete_from_page_cache mm_compaction_begin mm_compaction_defer_compaction "
	"mm_compaction_deferred mm_compaction_defer_reset mm_compaction_end "
	"mm_compaction_finished mm_compaction_isolate_freepages "
	"mm_compaction_isolate_migratepages mm_compaction_kcompactd_sleep "
	"mm_compaction_kcompactd_wake mm_compaction_migratepages mm_compaction_suitable "
	"mm_compaction_try_to_compact_pages mm_compaction_wakeup_kcompactd suspend_resume "
	"sched_wakeup_new block_bio_backmerge block_bio_bounce block_bio_complete "
	"block_bio_frontmerge block_bio_queue block_bio_remap block_dirty_buffer block_getrq "
	"block_plug block_rq_abort block_rq_complete block_rq_insert - block_rq_remap "
	"block_rq_requeue block_sleeprq block_split block_touch_buffer block_unplug "
	"ext4_alloc_da_blocks ext4_allocate_blocks ext4_allocate_inode "
	"ext4_begin_ordered_truncate ext4_collapse_range ext4_da_release_space "
	"ext4_da_reserve_space ext4_da_update_reserve_space ext4_da_write_pages "
	"ext4_da_write_pages_extent ext4_direct_IO_enter ext4_direct_IO_exit "
	"ext4_discard_blocks ext4_discard_preallocations ext4_drop_inode ext4_es_cache_extent "
	"ext4_es_find_delayed_extent_range_enter ext4_es_find_delayed_extent_range_exit "
	"ext4_es_insert_extent ext4_es_lookup_extent_enter ext4_es_lookup_extent_exit "
	"ext4_es_remove_extent ext4_es_shrink ext4_es_shrink_count ext4_es_shrink_scan_enter "
	"ext4_es_shrink_scan_exit ext4_evict_inode ext4_ext_convert_to_initialized_enter "
	"ext4_ext_convert_to_initialized_fastpath ext4_ext_handle_unwritten_extents "
	"ext4_ext_in_cache ext4_ext_load_extent ext4_ext_map_blocks_enter "
	"ext4_ext_map_blocks_exit ext4_ext_put_in_cache ext4_ext_remove_space "
	"ext4_ext_remove_space_done ext4_ext_rm_idx ext4_ext_rm_leaf ext4_ext_show_extent "
	"ext4_fallocate_enter ext4_fallocate_exit ext4_find_delalloc_range ext4_forget "
	"ext4_free_blocks ext4_free_inode ext4_get_implied_cluster_alloc_exit "
	"ext4_get_reserved_cluster_alloc ext4_ind_map_blocks_enter ext4_ind_map_blocks_exit "
	"ext4_insert_range ext4_invalidatepage ext4_journal_start ext4_journal_start_reserved "
	"ext4_journalled_invalidatepage ext4_journalled_write_end ext4_load_inode "
	"ext4_load_inode_bitmap ext4_mark_inode_dirty ext4_mb_bitmap_load "
	"ext4_mb_buddy_bitmap_load ext4_mb_discard_preallocations ext4_mb_new_group_pa "
	"ext4_mb_new_inode_pa ext4_mb_release_group_pa ext4_mb_release_inode_pa "
	"ext4_mballoc_alloc ext4_mballoc_discard ext4_mballoc_free ext4_mballoc_prealloc "
	"ext4_other_inode_update_time ext4_punch_hole ext4_read_block_bitmap_load ext4_readpage "
	"ext4_releasepage ext4_remove_blocks ext4_request_blocks ext4_request_inode "
	"ext4_sync_fs ext4_trim_all_free ext4_trim_extent ext4_truncate_enter "
	"ext4_truncate_exit ext4_unlink_enter ext4_unlink_exit ext4_write_begin - - - - - - - - "
	"- - ext4_write_end ext4_writepage ext4_writepages ext4_writepages_result "
	"ext4_zero_range task_newtask task_rename sched_process_exec sched_process_exit "
	"sched_process_fork sched_process_free sched_process_hang sched_process_wait "
	"f2fs_do_submit_bio f2fs_evict_inode f2fs_fallocate f2fs_get_data_block f2fs_get_victim "
	"f2fs_iget f2fs_iget_exit f2fs_new_inode f2fs_readpage f2fs_reserve_new_block "
	"f2fs_set_page_dirty f2fs_submit_write_page f2fs_sync_file_enter f2fs_sync_file_exit "
	"f2fs_sync_fs f2fs_truncate f2fs_truncate_blocks_enter f2fs_truncate_blocks_exit "
	"f2fs_truncate_data_blocks_range f2fs_truncate_inode_blocks_enter "
	"f2fs_truncate_inode_blocks_exit f2fs_truncate_node f2fs_truncate_nodes_enter "
	"f2fs_truncate_nodes_exit f2fs_truncate_partial_nodes f2fs_unlink_enter "
	"f2fs_unlink_exit f2fs_vm_page_mkwrite f2fs_write_begin f2fs_write_checkpoint "
	"f2fs_write_end alloc_pages_iommu_end alloc_pages_iommu_fail alloc_pages_iommu_start "
	"alloc_pages_sys_end alloc_pages_sys_fail alloc_pages_sys_start "
	"dma_alloc_contiguous_retry iommu_map_range iommu_sec_ptbl_map_range_end "
	"iommu_sec_ptbl_map_range_start ion_alloc_buffer_end ion_alloc_buffer_fail "
	"ion_alloc_buffer_fallback ion_alloc_buffer_start ion_cp_alloc_retry "
	"ion_cp_secure_buffer_end ion_cp_secure_buffer_start ion_prefetching "
	"ion_secure_cma_add_to_pool_end ion_secure_cma_add_to_pool_start "
	"ion_secure_cma_allocate_end ion_secure_cma_allocate_start "
	"ion_secure_cma_shrink_pool_end ion_secure_cma_shrink_pool_start kfree kmalloc "
	"kmalloc_node kmem_cache_alloc kmem_cache_alloc_node kmem_cache_free migrate_pages_end "
	"migrate_pages_start migrate_retry mm_page_alloc mm_page_alloc_extfrag "
	"mm_page_alloc_zone_locked mm_page_free mm_page_free_batched mm_page_pcpu_drain "
	"rss_stat ion_heap_shrink ion_heap_grow fence_init fence_destroy fence_enable_signal "
	"fence_signaled clk_enable clk_disable clk_set_rate binder_transaction_alloc_buf "
	"signal_deliver signal_generate oom_score_adj_update generic mm_event_record sys_enter "
	"sys_exit zero gpu_frequency sde_tracing_mark_write mark_victim ion_stat "
	"ion_buffer_create ion_buffer_destroy scm_call_start scm_call_end gpu_mem_total "
	"thermal_temperature cdev_update cpuhp_exit cpuhp_multi_enter cpuhp_enter cpuhp_latency "
	"fastrpc_dma_stat dpu_tracing_mark_write g2d_tracing_mark_write mali_tracing_mark_write "
	"dma_heap_stat cpuhp_pause sched_pi_setprio sde_evtlog sde_perf_calc_crtc "
	"sde_perf_crtc_update sde_perf_set_qos_luts sde_perf_update_bus rss_stat_throttled "
	"netif_receive_skb net_dev_xmit inet_sock_set_state tcp_retransmit_skb "
	"cros_ec_sensorhub_data napi_gro_receive_entry napi_gro_receive_exit kfree_skb "
	"kvm_access_fault kvm_ack_irq kvm_age_hva kvm_age_page kvm_arm_clear_debug "
	"kvm_arm_set_dreg32 kvm_arm_set_regset kvm_arm_setup_debug kvm_entry kvm_exit kvm_fpu "
	"kvm_get_timer_map kvm_guest_fault kvm_handle_sys_reg kvm_hvc_arm64 kvm_irq_line "
	"kvm_mmio kvm_mmio_emulate kvm_set_guest_debug kvm_set_irq kvm_set_spte_hva "
	"kvm_set_way_flush kvm_sys_access kvm_test_age_hva kvm_timer_emulate "
	"kvm_timer_hrtimer_expire kvm_timer_restore_state kvm_timer_save_state "
	"kvm_timer_update_irq kvm_toggle_cache kvm_unmap_hva_range kvm_userspace_exit "
	"kvm_vcpu_wakeup kvm_wfx_arm64 trap_reg vgic_update_irq_pending wakeup_source_activate "
	"wakeup_source_deactivate ufshcd_command ufshcd_clk_gating console drm_vblank_event "
	"drm_vblank_event_delivered drm_sched_job drm_run_job drm_sched_process_job "
	"dma_fence_init dma_fence_emit dma_fence_signaled dma_fence_wait_start "
	"dma_fence_wait_end f2fs_iostat f2fs_iostat_latency sched_cpu_util_cfs v4l2_qbuf "
	"v4l2_dqbuf vb2_v4l2_buf_queue vb2_v4l2_buf_done vb2_v4l2_qbuf vb2_v4l2_dqbuf "
	"dsi_cmd_fifo_status dsi_rx dsi_tx android_fs_dataread_end android_fs_dataread_start "
	"android_fs_datawrite_end android_fs_datawrite_start android_fs_fsync_end "
	"android_fs_fsync_start funcgraph_entry funcgraph_exit virtio_video_cmd "
	"virtio_video_cmd_done virtio_video_resource_queue virtio_video_resource_queue_done "
	"mm_shrink_slab_start mm_shrink_slab_end trusty_smc trusty_smc_done trusty_std_call32 "
	"trusty_std_call32_done trusty_share_memory trusty_share_memory_done "
	"trusty_reclaim_memory trusty_reclaim_memory_done trusty_irq trusty_ipc_handle_event "
	"trusty_ipc_connect trusty_ipc_connect_end trusty_ipc_write trusty_ipc_poll - "
	"trusty_ipc_read trusty_ipc_read_end trusty_ipc_rx - trusty_enqueue_nop cma_alloc_start "
	"cma_alloc_info lwis_tracing_mark_write virtio_gpu_cmd_queue virtio_gpu_cmd_response "
	"mali_KCPU_CQS_SET mali_KCPU_CQS_WAIT_START mali_KCPU_CQS_WAIT_END "
	"mali_KCPU_FENCE_SIGNAL mali_KCPU_FENCE_WAIT_START mali_KCPU_FENCE_WAIT_END hyp_enter "
	"hyp_exit host_hcall host_smc host_mem_abort suspend_resume_minimal "
	"mali_CSF_INTERRUPT_START mali_CSF_INTERRUPT_END samsung_tracing_mark_write "
	"binder_command binder_return sched_switch_with_ctrs gpu_work_period rpm_status "
	"panel_write_generic sched_migrate_task dpu_dsi_cmd_fifo_status dpu_dsi_rx dpu_dsi_tx "
	"f2fs_background_gc f2fs_gc_begin f2fs_gc_end fastrpc_dma_free fastrpc_dma_alloc "
	"fastrpc_dma_unmap fastrpc_dma_map google_icc_event google_irm_event "
	"device_pm_callback_start device_pm_callback_end thermal_exynos_acpm_bulk "
	"thermal_exynos_acpm_high_overhead dcvsh_freq kgsl_gpu_frequency - - - - - - - - - - - "
	"- - - - - - - - - - - - bcl_irq_trigger adreno_cmdbatch_queued "
	"adreno_cmdbatch_submitted adreno_cmdbatch_sync adreno_cmdbatch_retired "
	"pixel_mm_kswapd_wake pixel_mm_kswapd_done sched_wakeup_task_attr devfreq_frequency "
	"kprobe_event param_set_value_cpm do_sys_open open_exec block_io_start block_io_done "
	"mali_gpu_power_state disp_dpu_underrun disp_vblank_irq_enable hrtimer_start "
	"hrtimer_cancel hrtimer_expire_entry hrtimer_expire_exit timer_start timer_cancel "
	"timer_expire_entry timer_expire_exit local_timer_entry local_timer_exit ";

#define WAKEUP "t:comm i:pid i:prio i:success i:target_cpu"
#define ALLOCATION "u:bytes_alloc u:bytes_req c:call_site u:gfp_flags"
#define REQUEST "u:dev u:sector u:nr_sector"
#define CLOCK "t:name u:state u:cpu_id"
#define FUNCTION "k:work s:function"

/*
 * Each event's fields in the order of their numbers, from 1. Before the name, t is text, i signed,
 * u unsigned, p a pointer, c an address of code, s an interned symbol, k an interned pointer,
 * and a an array of words.
 */
static const struct {
	const char *name, *fields;
} layouts[] = {
	{ "print", "- t:buf" },
	{ "console", "t:msg" },
	{ "sched_switch",
	  "t:prev_comm i:prev_pid i:prev_prio i:prev_state t:next_comm i:next_pid i:next_prio" },
	{ "sched_wakeup", WAKEUP },
	{ "sched_waking", WAKEUP },
	{ "sched_wakeup_new", WAKEUP },
	{ "sched_blocked_reason", "i:pid s:caller u:io_wait" },
	{ "sched_cpu_hotplug", "i:affected_cpu i:error i:status" },
	{ "sched_migrate_task", "t:comm i:pid i:prio i:orig_cpu i:dest_cpu" },
	{ "sched_pi_setprio", "t:comm i:newprio i:oldprio i:pid" },
	{ "sched_process_exec", "t:filename i:pid i:old_pid" },
	{ "sched_process_exit", "t:comm i:pid i:tgid i:prio" },
	{ "sched_process_fork", "t:parent_comm i:parent_pid t:child_comm i:child_pid" },
	{ "sched_process_free", "t:comm i:pid i:prio" },
	{ "sched_process_hang", "t:comm i:pid" },
	{ "sched_process_wait", "t:comm i:pid i:prio" },
	{ "task_newtask", "i:pid t:comm u:clone_flags i:oom_score_adj" },
	{ "task_rename", "i:pid t:oldcomm t:newcomm i:oom_score_adj" },
	{ "sys_enter", "i:id a:args" },
	{ "sys_exit", "i:id i:ret" },
	{ "irq_handler_entry", "i:irq t:name" },
	{ "irq_handler_exit", "i:irq i:ret" },
	{ "softirq_entry", "u:vec" },
	{ "softirq_exit", "u:vec" },
	{ "softirq_raise", "u:vec" },
	{ "ipi_entry", "t:reason" },
	{ "ipi_exit", "t:reason" },
	{ "ipi_raise", "u:target_cpus t:reason" },
	{ "local_timer_entry", "i:vector" },
	{ "local_timer_exit", "i:vector" },
	{ "workqueue_activate_work", FUNCTION },
	{ "workqueue_execute_start", FUNCTION },
	{ "workqueue_execute_end", FUNCTION },
	{ "workqueue_queue_work", FUNCTION " - i:req_cpu i:cpu t:workqueue" },
	{ "block_rq_issue", REQUEST " u:bytes t:rwbs t:comm t:cmd" },
	{ "block_rq_insert", REQUEST " u:bytes t:rwbs t:comm t:cmd" },
	{ "block_rq_complete", REQUEST " i:errors t:rwbs t:cmd i:error" },
	{ "block_rq_requeue", REQUEST " i:errors t:rwbs t:cmd" },
	{ "block_bio_queue", REQUEST " t:rwbs t:comm" },
	{ "block_bio_complete", REQUEST " i:error t:rwbs" },
	{ "binder_transaction",
	  "i:debug_id i:target_node i:to_proc i:to_thread i:reply u:code u:flags" },
	{ "binder_transaction_received", "i:debug_id" },
	{ "binder_transaction_alloc_buf",
	  "u:data_size i:debug_id u:offsets_size u:extra_buffers_size" },
	{ "binder_set_priority", "i:proc i:thread u:old_prio u:new_prio u:desired_prio" },
	{ "binder_lock", "t:tag" },
	{ "binder_locked", "t:tag" },
	{ "binder_unlock", "t:tag" },
	{ "funcgraph_entry", "i:depth s:func" },
	{ "funcgraph_exit", "u:calltime i:depth s:func u:overrun u:rettime" },
	{ "kprobe_event", "t:name u:type" },
	{ "cpu_frequency", "u:state u:cpu_id" },
	{ "cpu_frequency_limits", "u:min_freq u:max_freq u:cpu_id" },
	{ "cpu_idle", "u:state u:cpu_id" },
	{ "clock_enable", CLOCK },
	{ "clock_disable", CLOCK },
	{ "clock_set_rate", CLOCK },
	{ "suspend_resume", "t:action i:val u:start" },
	{ "gpu_frequency", "u:gpu_id u:state" },
	{ "wakeup_source_activate", "t:name u:state" },
	{ "wakeup_source_deactivate", "t:name u:state" },
	{ "signal_deliver", "i:code u:sa_flags i:sig" },
	{ "signal_generate", "i:code t:comm i:group i:pid i:result i:sig" },
	{ "thermal_temperature", "i:id i:temp i:temp_prev t:thermal_zone" },
	{ "cdev_update", "u:target t:type" },
	{ "gpu_mem_total", "u:gpu_id u:pid u:size" },
	{ "rss_stat", "i:member i:size u:curr u:mm_id" },
	{ "rss_stat_throttled", "u:curr i:member u:mm_id i:size" },
	{ "kmalloc", ALLOCATION " p:ptr" },
	{ "kmalloc_node", ALLOCATION " i:node p:ptr" },
	{ "kmem_cache_alloc", ALLOCATION " p:ptr" },
	{ "kmem_cache_alloc_node", ALLOCATION " i:node p:ptr" },
	{ "kfree", "c:call_site p:ptr" },
	{ "kmem_cache_free", "c:call_site p:ptr" },
	{ "mm_page_alloc", "u:gfp_flags i:migratetype u:order p:page u:pfn" },
	{ "mm_page_free", "u:order p:page u:pfn" },
	{ "mm_page_free_batched", "i:cold p:page u:pfn" },
	{ "dma_heap_stat", "u:inode i:len u:total_allocated" },
	{ "ion_stat", "u:buffer_id i:len u:total_allocated" },
};

enum { DESCRIPTION_NUMBER = 1, DESCRIPTION_MESSAGE };
/* Of protobuf's own DescriptorProto and FieldDescriptorProto. */
enum { MESSAGE_NAME = 1, MESSAGE_FIELD };
enum { MEMBER_NAME = 1, MEMBER_NUMBER = 3, MEMBER_TYPE = 5 };
enum { TYPE_INT64 = 3, TYPE_INT32 = 5, TYPE_STRING = 9, TYPE_BYTES = 12 };

static struct ftrace_field parse_field(struct held_records *held, struct str word)
{
	static const char letters[] = "tiupcska";
	static const enum field_type types[] = { FIELD_TEXT,    FIELD_SIGNED, FIELD_UNSIGNED,
						 FIELD_POINTER, FIELD_CODE,   FIELD_CODE,
						 FIELD_POINTER, FIELD_BYTES };
	if (str_is(word, "-"))
		return (struct ftrace_field){ 0 };
	struct bytes name = { (const uint8_t *)word.at + 2, str_size(word) - 2 };
	return (struct ftrace_field){ .name = held_text(held, name),
				      .type = types[strchr(letters, *word.at) - letters],
				      .is_interned = *word.at == 's' || *word.at == 'k' };
}

static void fill_kind(struct held_records *held, struct ftrace_kind *kind, uint64_t number)
{
	kind->name = held_text(held, wire_name(event_names, number));
	for (size_t i = 0; kind->name && i < COUNT_OF(layouts); i++) {
		if (!text_equal(layouts[i].name, kind->name))
			continue;
		vec_extend_to(&kind->fields, 1);
		for (struct str rest = str_of(layouts[i].fields); !str_empty(rest);)
			vec_push(&kind->fields, parse_field(held, str_take_word(&rest)));
	}
}

struct ftrace_kind *ftrace_kinds_find(struct ftrace_kinds *kinds, uint64_t number)
{
	uint32_t id = idmap_number(&kinds->index, number, 0);
	if (id > kinds->all.count) {
		vec_extend_to(&kinds->all, id);
		fill_kind(kinds->held, vec_last(&kinds->all), number);
	}
	return &kinds->all.items[id - 1];
}

enum field_type ftrace_type_of_number(const char *name, bool is_signed)
{
	static const char *const pointers[] = { "ptr", "page", "gpuaddr", NULL };
	if (field_names_code(name))
		return FIELD_CODE;
	if (text_index(pointers, name) >= 0)
		return FIELD_POINTER;
	return is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
}

void ftrace_kinds_describe(struct ftrace_kinds *kinds, struct cursor description)
{
	struct wire_fields parts = wire_fields_of(description);
	struct cursor message = parts.at[DESCRIPTION_MESSAGE].bytes;
	struct ftrace_kind *kind = ftrace_kinds_find(kinds, parts.at[DESCRIPTION_NUMBER].value);
	if (kind->name)
		return;
	struct wire_fields head = wire_fields_of(message);
	kind->name = held_text(kinds->held, wire_bytes(&head.at[MESSAGE_NAME]));
	vec_extend_to(&kind->fields, 1);
	wire_each(each, &message) {
		struct wire_fields member = wire_fields_of(each.bytes);
		uint64_t number = member.at[MEMBER_NUMBER].value,
			 type = member.at[MEMBER_TYPE].value;
		if (each.number != MESSAGE_FIELD || number > MAX_FIELDS ||
		    !member.at[MEMBER_NAME].bytes.size)
			continue;
		vec_extend_to(&kind->fields, number + 1);
		struct ftrace_field *field = &kind->fields.items[number];
		field->name = held_text(kinds->held, wire_bytes(&member.at[MEMBER_NAME]));
		field->type =
			type == TYPE_STRING || type == TYPE_BYTES
				? FIELD_TEXT
				: ftrace_type_of_number(field->name,
							type == TYPE_INT64 || type == TYPE_INT32);
	}
}

struct error *ftrace_kinds_declare(struct ftrace_kinds *kinds, struct ftrace_kind *kind)
{
	if (kind->is_declared)
		return NULL;
	kind->is_declared = true;
	/* Not its fields: those that a kernel lacks are left out of the file. */
	return held_event(kinds->held,
			  &(struct event_record){ .name = kind->name, .is_tracepoint = true },
			  &kind->event);
}

void ftrace_kinds_free(struct ftrace_kinds *kinds)
{
	vec_each(kind, &kinds->all)
		vec_free(&kind->fields);
	vec_free(&kinds->all);
	idmap_free(&kinds->index);
}
