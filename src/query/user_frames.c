#include "query/user_frames.h"

#include "base/text.h"

enum role { NOT_ASKED, SCHEDULER, KERNEL, RUNTIME, UNNAMED, OWN };

/* The way off a CPU, which every wait shares. */
static const char *const scheduler_functions[] = {
	"perf_trace_*", "trace_event_*",       "__traceiter_*",  "perf_tp_event",  "*schedule*",
	"__switch_to*", "finish_task_switch*", "context_switch", "*cond_resched*", NULL
};

static const char *const runtime_binaries[] = {
	"libc.so*",       "libc-*.so", "ld-*",       "libpthread*", "libuClibc*",
	"librt[.-]*",     "libm[.-]*", "libstdc++*", "libc++*",     "libgcc_s*",
	"libgomp*",       "libjvm.so", "libjava.so", "libnio.so",   "libart.so",
	"libopenjdk*.so", "linker",    "linker64",   "\\[vdso*",    NULL
};

/* Runtimes that are linked or inlined into the program. */
static const char *const runtime_functions[] = {
	/* C */
	"__*", "_IO_*", "_start", "_int_malloc", "_int_free", "pthread_*", "sem_*", "futex_*",
	"start_thread", "thread_start", "clone", "clone3", "syscall", "read", "write", "readv",
	"writev", "pread", "pread64", "pwrite", "pwrite64", "fsync", "fdatasync", "poll", "ppoll",
	"select", "pselect", "epoll_wait", "epoll_pwait", "ioctl", "recv", "recvfrom", "recvmsg",
	"send", "sendto", "sendmsg", "accept", "accept4", "connect", "sleep", "usleep", "nanosleep",
	"clock_nanosleep", "clock_gettime", "pause", "wait4", "waitpid", "sched_yield", "sigwait*",
	"sigtimedwait", "sigsuspend", "flock", "fgets", "fread", "fwrite", "fflush",
	/* What glibc and musl call on the way from those to the kernel */
	"do_futex_wait*", "new_do_write", "sccp",
	/* C++ and Rust */
	"std::*", "void std::*", "bool std::*", "core::*", "alloc::*", "<std::*", "<core::*",
	"<alloc::*",
	/* Go */
	"runtime.*", "runtime/internal/*", "internal/*", "syscall.*", "sync.*", "os.(\\*File).*",
	"time.Sleep",
	/* Java */
	"java.util.concurrent.*", "java.lang.Thread.sleep*", "java.lang.Object.wait*",
	"jdk.internal.*", "sun.misc.Unsafe.*", NULL
};

static enum role find_role(const struct stack_view *view, uint32_t node)
{
	const struct function *function = node_function(view, node);
	const struct dso *dso = node_dso(view, node);
	bool is_named = function_is_named(function) && !function_is_marker(function);
	if (dso_kind_is_kernel(dso->kind))
		return is_named && !text_matches_any(scheduler_functions, function->name)
			       ? KERNEL
			       : SCHEDULER;
	if (text_matches_any(runtime_binaries, dso->name))
		return RUNTIME;
	if (!is_named)
		return UNNAMED;
	/* A symbol's version, or "@plt", is no part of the name. */
	SCOPED(free_at) char *name = xstrndup(function->name, strcspn(function->name, "@"));
	return text_matches_any(runtime_functions, name) || text_ends_with(function->name, "@plt")
		       ? RUNTIME
		       : OWN;
}

static enum role role_of(struct user_frame_finder *finder, uint32_t node)
{
	uint32_t function = node_frame(finder->view, node)->function;
	vec_extend_to(&finder->roles, finder->view->catalog->functions.count);
	if (!finder->roles.items[function])
		finder->roles.items[function] = (uint8_t)find_role(finder->view, node);
	return finder->roles.items[function];
}

static uint32_t holder_of(const struct stack_view *view, uint32_t node)
{
	while (node_frame(view, node)->inlined && view->nodes.items[node].parent)
		node = view->nodes.items[node].parent;
	return node;
}

struct user_frame user_frame_of_stack(struct user_frame_finder *finder, uint32_t node)
{
	const struct stack_view *view = finder->view;
	struct user_frame found = { 0 };
	bool has_left_runtime = false;
	for (; node && !found.own; node = view->nodes.items[node].parent) {
		enum role role = role_of(finder, node);
		/* What the runtime has inlined goes by its own name, which may be anything. */
		if (role == OWN && role_of(finder, holder_of(view, node)) == RUNTIME &&
		    !text_starts_with(function_name(node_function(view, holder_of(view, node))),
				      "std::"))
			role = RUNTIME;
		if (role == OWN && finder->hiding &&
		    finder->hiding->functions.items[node_frame(view, node)->function])
			role = RUNTIME;
		bool is_start = role == RUNTIME &&
				(has_left_runtime ||
				 strstr(function_name(node_function(view, node)), "start"));
		if (role == OWN)
			found.own = node;
		else if (role == UNNAMED)
			found.is_indirect = has_left_runtime = true;
		else if (role == KERNEL ? !found.call
					: role == RUNTIME && !is_start &&
						  function_is_named(node_function(view, node)))
			found.call = node;
	}
	return found;
}

void user_frame_finder_free(struct user_frame_finder *finder)
{
	vec_free(&finder->roles);
}
