/* One libFuzzer program for all targets: $FUZZ_TARGET chooses. scripts/fuzz builds and runs it. */
#include "targets.h"

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"

static const struct target {
	const char *name;
	void (*run)(struct bytes input);
} targets[] = {
	{ "perf", fuzz_perf },
	{ "tracing", fuzz_tracing },
	{ "script", fuzz_script },
	{ "ftrace", fuzz_ftrace },
	{ "function_graph", fuzz_ftrace },
	{ "systrace", fuzz_systrace },
	{ "trace_dat", fuzz_trace_dat },
	{ "folded", fuzz_folded },
	{ "bpftrace", fuzz_bpftrace },
	{ "bcc", fuzz_bcc },
	{ "perf_stat", fuzz_perf_stat },
	{ "sysstat", fuzz_sysstat },
	{ "sadf", fuzz_sadf },
	{ "vmstat", fuzz_vmstat },
	{ "proc_dumps", fuzz_proc_dumps },
	{ "time_table", fuzz_time_table },
	{ "report_sample", fuzz_report_sample },
	{ "report_sample_text", fuzz_report_sample_text },
	{ "pprof", fuzz_pprof },
	{ "perfetto", fuzz_perfetto },
	{ "trace_event", fuzz_trace_event },
	{ "import", fuzz_import },
	{ "database", fuzz_database },
	{ "kallsyms", fuzz_kallsyms },
	{ "jit_map", fuzz_jit_map },
	{ "jit_dump", fuzz_jit_dump },
	{ "proguard", fuzz_proguard },
	{ "bundle", fuzz_bundle },
	{ "zip", fuzz_zip },
	{ "elf", fuzz_elf },
	{ "dwarf", fuzz_dwarf },
	{ "cfi", fuzz_cfi },
	{ "exidx", fuzz_exidx },
	{ "code", fuzz_code },
	{ "instructions", fuzz_instructions },
};

void touch(const void *data, size_t size)
{
	assert(!size || (data && !__asan_region_is_poisoned((void *)data, size)));
}

void touch_text(const char *text)
{
	if (text)
		touch(text, strlen(text) + 1);
}

struct memory_file memory_file_of(struct bytes contents)
{
	struct memory_file file = { memfd_create("input", MFD_CLOEXEC) };
	ssize_t written = write(file.fd, contents.data, contents.size);
	assert(written == (ssize_t)contents.size);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

void memory_file_close(struct memory_file *file)
{
	close(file->fd);
}

/* libFuzzer's own limit goes by the wall clock, which on a busy machine means little. */
static void stop_when_time_is_up(void)
{
	const char *seconds = getenv("FUZZ_CPU_SECONDS");
	if (seconds && clock() / CLOCKS_PER_SEC >= strtol(seconds, NULL, 10))
		raise(SIGUSR1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	stop_when_time_is_up();
	const char *name = getenv("FUZZ_TARGET");
	for (size_t i = 0; name && i < COUNT_OF(targets); i++) {
		if (text_equal(name, targets[i].name)) {
			targets[i].run((struct bytes){ data, size });
			return 0;
		}
	}
	fputs("FUZZ_TARGET names no target\n", stderr);
	_exit(2);
}
