/* The functions of C libraries and of Go's runtime that are not called and left as others are. */
#pragma once

enum runtime_role {
	ROLE_ORDINARY,
	ROLE_MAIN,          /* a stack that reaches it is complete */
	ROLE_ENTRY,         /* likewise, and only start-up code is above it */
	ROLE_MAYBE_ENTRY,   /* musl starts threads in it, but the name is a common one */
	ROLE_OUTERMOST,     /* a call made from it is the first on its stack */
	ROLE_PLANTED,       /* made to look like the caller of a coroutine's first function */
	ROLE_INJECTED,      /* a signal handler made the interrupted code seem to call it */
	ROLE_SWITCHES_STACK /* it moves to another stack, which its unwind table does not say */
};

enum runtime_role runtime_role_of(const char *symbol);
