/* The fuzzer's targets. Each takes any bytes, and aborts if a promise of a header is broken. */
#pragma once

#include "base/cursor.h"

/* captures.c */
void fuzz_perf(struct bytes input);
void fuzz_tracing(struct bytes input);
void fuzz_script(struct bytes input);
void fuzz_ftrace(struct bytes input);
void fuzz_systrace(struct bytes input);
void fuzz_trace_dat(struct bytes input);
void fuzz_folded(struct bytes input);
void fuzz_bpftrace(struct bytes input);
void fuzz_bcc(struct bytes input);
void fuzz_perf_stat(struct bytes input);
void fuzz_sysstat(struct bytes input);
void fuzz_sadf(struct bytes input);
void fuzz_vmstat(struct bytes input);
void fuzz_proc_dumps(struct bytes input);
void fuzz_time_table(struct bytes input);
void fuzz_report_sample(struct bytes input);
void fuzz_report_sample_text(struct bytes input);
void fuzz_pprof(struct bytes input);
void fuzz_perfetto(struct bytes input);
void fuzz_trace_event(struct bytes input);
void fuzz_import(struct bytes input);

/* databases.c */
void fuzz_database(struct bytes input);

/* binaries.c */
void fuzz_kallsyms(struct bytes input);
void fuzz_jit_map(struct bytes input);
void fuzz_jit_dump(struct bytes input);
void fuzz_proguard(struct bytes input);
void fuzz_bundle(struct bytes input);
void fuzz_zip(struct bytes input);
void fuzz_elf(struct bytes input);
void fuzz_dwarf(struct bytes input);

/* frames.c */
void fuzz_cfi(struct bytes input);
void fuzz_exidx(struct bytes input);
void fuzz_code(struct bytes input);
void fuzz_instructions(struct bytes input);

/* Reads memory, so that ASan objects if it is not there. NULL text is allowed. */
void touch(const void *data, size_t size);
void touch_text(const char *text);

/* A file in memory, for what takes a path. */
struct memory_file {
	int fd;
	char path[32];
};

struct memory_file memory_file_of(struct bytes contents);
void memory_file_close(struct memory_file *file);
