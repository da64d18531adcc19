#include "formats/perf/event_name.h"

#include <inttypes.h>

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const simpleperf_hardware_names[COUNT_OF(hardware_names)] = {
	[0] = "cpu-cycles",
	[4] = "branch-instructions",
};

static const char *const software_names[] = {
	"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static char *cache_event_name(uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",      "branch",    "node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	uint8_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16 & 0xff;
	if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(accesses) || result > 1)
		return xasprintf("cache-0x%" PRIx64, config);
	return xasprintf("%s-%s", caches[cache], (result ? misses : accesses)[operation]);
}

static char *plain_name(const struct perf_attr *attr, bool is_simpleperf)
{
	/* On a hybrid CPU the high half of a generic event's config is the PMU. */
	uint32_t generic = (uint32_t)attr->config;
	if (attr->type == TYPE_HARDWARE && generic < COUNT_OF(hardware_names)) {
		const char *own = is_simpleperf ? simpleperf_hardware_names[generic] : NULL;
		return xstrdup(own ? own : hardware_names[generic]);
	}
	if (attr->type == TYPE_SOFTWARE && attr->config < COUNT_OF(software_names))
		return xstrdup(software_names[attr->config]);
	switch (attr->type) {
	case TYPE_HW_CACHE:
		return cache_event_name(generic);
	case TYPE_TRACEPOINT:
		return xasprintf("tracepoint-%" PRIu64, attr->config);
	case TYPE_RAW:
		return xasprintf("r%" PRIx64, attr->config);
	case TYPE_BREAKPOINT:
		return xstrdup("breakpoint");
	default:
		return xasprintf("pmu%" PRIu32 "/0x%" PRIx64 "/", attr->type, attr->config);
	}
}

char *perf_event_name(const struct perf_attr *attr, const char *base, bool is_simpleperf)
{
	SCOPED(free_at) char *plain = base ? xstrdup(base) : plain_name(attr, is_simpleperf);
	const char *modifier = "";
	if (attr->type != TYPE_TRACEPOINT && attr->exclude_kernel != attr->exclude_user)
		modifier = attr->exclude_kernel ? ":u" : ":k";
	/* The parts of one event must be told from two events, even without the PMUs' names. */
	uint32_t core_pmu = (uint32_t)(attr->config >> 32);
	if (core_pmu && (attr->type == TYPE_HARDWARE || attr->type == TYPE_HW_CACHE))
		return xasprintf("cpu_pmu%" PRIu32 "/%s%s/", core_pmu, plain, modifier);
	return xasprintf("%s%s", plain, modifier);
}
