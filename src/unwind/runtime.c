#include "unwind/runtime.h"

#include "base/macros.h"
#include "base/text.h"

/* Go adds this to the functions that are written in assembly. */
#define GO_SUFFIX ".abi0"

static const struct {
	const char *name;
	enum runtime_role role;
} functions[] = {
	{ "main", ROLE_MAIN },
	{ "runtime.main", ROLE_MAIN },

	{ "__libc_start_main", ROLE_ENTRY },
	{ "__libc_start_call_main", ROLE_ENTRY },
	{ "__libc_init", ROLE_ENTRY },
	{ "_start_c", ROLE_ENTRY },
	{ "start_thread", ROLE_ENTRY },
	{ "__start_thread", ROLE_ENTRY },
	{ "_ZL15__pthread_startPv", ROLE_ENTRY },
	{ "runtime.mstart", ROLE_ENTRY },
	{ "start", ROLE_MAYBE_ENTRY },
	{ "start_c11", ROLE_MAYBE_ENTRY },

	{ "_start", ROLE_OUTERMOST },
	{ "__start", ROLE_OUTERMOST },
	{ "_dl_start_user", ROLE_OUTERMOST },
	{ "clone", ROLE_OUTERMOST },
	{ "__clone", ROLE_OUTERMOST },
	{ "clone3", ROLE_OUTERMOST },
	{ "__clone3", ROLE_OUTERMOST },
	{ "__bionic_clone", ROLE_OUTERMOST },
	{ "thread_start", ROLE_OUTERMOST },
	{ "__thread_start", ROLE_OUTERMOST },
	{ "runtime.rt0_go", ROLE_OUTERMOST },

	{ "__start_context", ROLE_PLANTED },
	{ "__startcontext", ROLE_PLANTED },
	{ "runtime.goexit", ROLE_PLANTED },

	{ "runtime.asyncPreempt", ROLE_INJECTED },
	{ "runtime.sigpanic", ROLE_INJECTED },

	{ "gogo", ROLE_SWITCHES_STACK },
	{ "runtime.asmcgocall", ROLE_SWITCHES_STACK },
	{ "runtime.cgocallback", ROLE_SWITCHES_STACK },
	{ "runtime.mcall", ROLE_SWITCHES_STACK },
	{ "runtime.morestack", ROLE_SWITCHES_STACK },
	{ "runtime.nanotime1", ROLE_SWITCHES_STACK },
	{ "runtime.switchToCrashStack0", ROLE_SWITCHES_STACK },
	{ "runtime.systemstack", ROLE_SWITCHES_STACK },
	{ "runtime.vgetrandom1", ROLE_SWITCHES_STACK },
	{ "runtime.walltime", ROLE_SWITCHES_STACK },
	{ "runtime.walltime1", ROLE_SWITCHES_STACK },
	{ "time.now", ROLE_SWITCHES_STACK },
};

enum runtime_role runtime_role_of(const char *symbol)
{
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (*symbol != *functions[i].name || !text_starts_with(symbol, functions[i].name))
			continue;
		const char *rest = symbol + strlen(functions[i].name);
		if (!*rest || text_equal(rest, GO_SUFFIX))
			return functions[i].role;
	}
	return ROLE_ORDINARY;
}
