/* What an import lost, skipped or found worth saying. Code asks for a note by its id or its kind,
 * never by its message. */
#pragma once

enum note_kind {
	NOTE_LOST,      /* records that the kernel or the recorder dropped */
	NOTE_THROTTLED, /* times that the kernel paused sampling */
	NOTE_DAMAGED,   /* the file is cut off or had to be repaired */
	NOTE_SKIPPED,   /* records or lines that pdb could not use */
	NOTE_REMARK,
};
extern const char *const note_kind_names[];

/* X(id, kind, name). Databases hold the name, so it never changes. */
#define EACH_NOTE(X)                                                                               \
	X(NOTE_RECORDS_LOST, NOTE_LOST, "records_lost")                                            \
	X(NOTE_SAMPLES_DROPPED, NOTE_LOST, "samples_dropped")                                      \
	X(NOTE_ENTRIES_OVERWRITTEN, NOTE_LOST, "entries_overwritten")                              \
	X(NOTE_UNCOUNTED_LOSSES, NOTE_LOST, "uncounted_losses")                                    \
	X(NOTE_SAMPLING_THROTTLED, NOTE_THROTTLED, "sampling_throttled")                           \
	X(NOTE_CUT_OFF, NOTE_DAMAGED, "cut_off")                                                   \
	X(NOTE_RECORDER_KILLED, NOTE_DAMAGED, "recorder_killed")                                   \
	X(NOTE_FILES_MISSING, NOTE_DAMAGED, "files_missing")                                       \
	X(NOTE_ROTATED_FILE_MISSING, NOTE_DAMAGED, "rotated_file_missing")                         \
	X(NOTE_PAGES_DAMAGED, NOTE_DAMAGED, "pages_damaged")                                       \
	X(NOTE_STACKS_WITHOUT_EVENT, NOTE_SKIPPED, "stacks_without_event")                         \
	X(NOTE_RETURNS_WITHOUT_CALL, NOTE_SKIPPED, "returns_without_call")                         \
	X(NOTE_CALLS_UNTIMED, NOTE_SKIPPED, "calls_untimed")                                       \
	X(NOTE_EVENTS_REPEATED, NOTE_REMARK, "events_repeated")                                    \
	X(NOTE_PAGE_PARTS_SKIPPED, NOTE_SKIPPED, "page_parts_skipped")                             \
	X(NOTE_CLOCKS_DIFFER, NOTE_REMARK, "clocks_differ")                                        \
	X(NOTE_TIMES_MISSING, NOTE_SKIPPED, "times_missing")                                       \
	X(NOTE_SPLIT_DWARF_MISSING, NOTE_SKIPPED, "split_dwarf_missing")                           \
	X(NOTE_BINARY_PARTS_SKIPPED, NOTE_SKIPPED, "binary_parts_skipped")                         \
	X(NOTE_SYMBOL_FILES_UNREAD, NOTE_SKIPPED, "symbol_files_unread")                           \
	X(NOTE_LINES_SKIPPED, NOTE_SKIPPED, "lines_skipped")                                       \
	X(NOTE_POINTS_SKIPPED, NOTE_SKIPPED, "points_skipped")                                     \
	X(NOTE_LOG_APART, NOTE_REMARK, "log_apart")                                                \
	X(NOTE_NEGATIVE_VALUES, NOTE_SKIPPED, "negative_values")                                   \
	X(NOTE_POINTERS_WITHHELD, NOTE_SKIPPED, "pointers_withheld")                               \
	X(NOTE_SAMPLES_WITHOUT_EVENT, NOTE_SKIPPED, "samples_without_event")                       \
	X(NOTE_SAMPLES_WITHOUT_FORMAT, NOTE_SKIPPED, "samples_without_format")                     \
	X(NOTE_SHORT_PAYLOADS, NOTE_SKIPPED, "short_payloads")                                     \
	X(NOTE_CHAINS_UNJOINED, NOTE_SKIPPED, "chains_unjoined")                                   \
	X(NOTE_UNKNOWN_RECORDS, NOTE_SKIPPED, "unknown_records")                                   \
	X(NOTE_HARDWARE_TRACE, NOTE_SKIPPED, "hardware_trace")                                     \
	X(NOTE_PARTS_UNUSABLE, NOTE_SKIPPED, "parts_unusable")                                     \
	X(NOTE_SAMPLES_FILTERED, NOTE_REMARK, "samples_filtered")                                  \
	X(NOTE_PARTS_UNREAD, NOTE_REMARK, "parts_unread")                                          \
	X(NOTE_THREADS_RENUMBERED, NOTE_REMARK, "threads_renumbered")                              \
	X(NOTE_FILES_REPLACED, NOTE_REMARK, "files_replaced")                                      \
	X(NOTE_PAUSE_BETWEEN_FILES, NOTE_REMARK, "pause_between_files")                            \
	X(NOTE_NEWLINES_REPAIRED, NOTE_REMARK, "newlines_repaired")                                \
	X(NOTE_RECORDER_MESSAGES, NOTE_REMARK, "recorder_messages")                                \
	X(NOTE_ARCH_NOT_RECORDED, NOTE_REMARK, "arch_not_recorded")                                \
	X(NOTE_WEIGHTS_ESTIMATED, NOTE_REMARK, "weights_estimated")                                \
	X(NOTE_MAPS_CUT_SHORT, NOTE_REMARK, "maps_cut_short")                                      \
	X(NOTE_COUNTER_TOTALS, NOTE_REMARK, "counter_totals")                                      \
	X(NOTE_EVENTS_UNNAMED, NOTE_REMARK, "events_unnamed")                                      \
	X(NOTE_EMPTY_CHAINS, NOTE_REMARK, "empty_chains")                                          \
	X(NOTE_CLOCK_SET_BACK, NOTE_REMARK, "clock_set_back")                                      \
	X(NOTE_MARK_ASSUMED, NOTE_REMARK, "mark_assumed")                                          \
	X(NOTE_COMMANDS_MIXED, NOTE_REMARK, "commands_mixed")                                      \
	X(NOTE_MEANS_SINCE_BOOT, NOTE_REMARK, "means_since_boot")                                  \
	X(NOTE_JITDUMP_RECORDS_SKIPPED, NOTE_SKIPPED, "jitdump_records_skipped")                   \
	X(NOTE_JIT_TIMES_UNSURE, NOTE_REMARK, "jit_times_unsure")                                  \
	X(NOTE_CODE_MOVED, NOTE_REMARK, "code_moved")                                              \
	X(NOTE_CODE_COVERED, NOTE_REMARK, "code_covered")                                          \
	X(NOTE_SPAN_ENDS_UNMATCHED, NOTE_REMARK, "span_ends_unmatched")                            \
	X(NOTE_SPANS_SAMPLED, NOTE_REMARK, "spans_sampled")                                        \
	X(NOTE_SPANS_ABANDONED, NOTE_REMARK, "spans_abandoned")                                    \
	X(NOTE_SYSCALLS_UNNAMED, NOTE_REMARK, "syscalls_unnamed")                                  \
	X(NOTE_SYSCALLS_INFERRED, NOTE_REMARK, "syscalls_inferred")                                \
	X(NOTE_CLOCK_TICKS, NOTE_REMARK, "clock_ticks")                                            \
	X(NOTE_LEAF_CALLERS_UNCHECKED, NOTE_REMARK, "leaf_callers_unchecked")                      \
	X(NOTE_WAITS_LEFT_OUT, NOTE_REMARK, "waits_left_out")                                      \
	X(NOTE_WAITS_WITHOUT_STACK, NOTE_REMARK, "waits_without_stack")                            \
	X(NOTE_WAITS_WITHOUT_STATE, NOTE_REMARK, "waits_without_state")                            \
	X(NOTE_SWITCHES_SAMPLED, NOTE_REMARK, "switches_sampled")                                  \
	X(NOTE_THREADS_OUTSIDE, NOTE_REMARK, "threads_outside")                                    \
	X(NOTE_WAITS_WITHOUT_END, NOTE_REMARK, "waits_without_end")

#define NOTE_ENUMERATOR(id, kind, name) id,
/* NOTE_UNRECOGNISED is for a message of format 1 that has no id. */
enum note_id { NOTE_UNRECOGNISED, EACH_NOTE(NOTE_ENUMERATOR) };
extern const char *const note_id_names[];

enum note_kind note_kind_of(enum note_id id);
