#include "formats/record.h"

#include "base/text.h"

struct error *sink_fact(const struct record_sink *sink, const char *key, const char *value)
{
	if (!value || !*value)
		return NULL;
	return sink_emit(sink, &(struct record){ .type = RECORD_FACT, .fact = { key, value } });
}

struct error *sink_note(const struct record_sink *sink, enum note_id id, uint64_t count,
			const char *format, ...)
{
	if (!count)
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *message = xvasprintf(format, arguments);
	va_end(arguments);
	return sink_emit(sink,
			 &(struct record){ .type = RECORD_NOTE, .note = { id, count, message } });
}

static bool is_module_path(const char *path)
{
	const char *extension = strstr(path_base_name(path), ".ko");
	return extension && (!extension[3] || extension[3] == '.');
}

static bool is_jit_path(const char *path)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "[anon:",
						 "[heap]", "[stack",    "/SYSV",          "[JIT " };
	for (size_t i = 0; i < COUNT_OF(anonymous); i++) {
		if (text_starts_with(path, anonymous[i]))
			return true;
	}
	const char *name = path_base_name(path);
	return (text_starts_with(name, "perf-") && text_ends_with(name, ".map")) ||
	       text_starts_with(name, "TemporaryFile-") || strstr(name, "_jit_app_cache") ||
	       strstr(name, "_jit_zygote_cache") || strstr(name, "jit-cache") ||
	       strstr(name, "jit-code-cache") || strstr(name, "jit-zygote-cache");
}

static bool is_dex_path(const char *path)
{
	static const char *const extensions[] = { ".dex", ".vdex", ".jar" };
	for (size_t i = 0; i < COUNT_OF(extensions); i++) {
		if (text_ends_with(path, extensions[i]))
			return true;
	}
	return text_starts_with(path, "dexfile_in_memory");
}

enum dso_kind dso_kind_of_path(const char *path, bool in_kernel)
{
	if (text_starts_with(path, "[kernel.kallsyms") ||
	    text_starts_with(path_base_name(path), "vmlinux"))
		return DSO_KERNEL;
	if (text_equal(path, "[bpf]") || text_starts_with(path, "bpf_prog_"))
		return DSO_BPF;
	if (!*path || text_equal(path, UNKNOWN_NAME))
		return in_kernel ? DSO_KERNEL : DSO_UNKNOWN;
	if (in_kernel || is_module_path(path))
		return DSO_MODULE;
	if (is_dex_path(path))
		return DSO_DEX;
	return is_jit_path(path) ? DSO_JIT : DSO_USER;
}

enum unit unit_of_event(const char *name)
{
	static const char *const clocks[] = { "cpu-clock", "task-clock", "offcpu-time",
					      "sched:sched_stat_" };
	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		if (text_starts_with(name, clocks[i]))
			return UNIT_NANOSECONDS;
	}
	return UNIT_COUNT;
}

bool field_names_code(const char *name)
{
	return text_equal(name, "call_site") || text_equal(name, "caller");
}
