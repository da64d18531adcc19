/* The kernel's functions that show, in a stack, that it was serving an interrupt. */
#pragma once

enum kernel_role {
	ROLE_NOT_ASKED, /* for a caller's cache */
	ROLE_ORDINARY,
	ROLE_SOFT_HANDLER,
	ROLE_SOFT_ENTRY,
	ROLE_HARD_ENTRY,
	ROLE_BACK_IN_TASK,
};

/* It tries many patterns, so keep the answer. */
enum kernel_role kernel_role_of(const char *function);
