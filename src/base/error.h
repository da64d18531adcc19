/*
 * A function that can fail returns an error, which its caller then owns, or NULL. Each layer
 * adds what only it knows and main prints once: "a.data: record at 0x1f40: callchain is cut off".
 */
#pragma once

#include "base/alloc.h"

/* These are the program's exit statuses. */
enum error_kind { ERROR_FAILED = 1, ERROR_USAGE = 2, ERROR_THRESHOLD = 3 };

struct error {
	enum error_kind kind;
	char *message;
	char **lines; /* what follows it, each on a line of its own */
	size_t line_count;
	int cause; /* errno, if the system is what failed */
};

NEVER_NULL struct error *error_of_kind(enum error_kind kind, const char *format, ...)
	PRINTF_LIKE(2, 3);
#define error_new(...) error_of_kind(ERROR_FAILED, __VA_ARGS__)
#define error_usage(...) error_of_kind(ERROR_USAGE, __VA_ARGS__)

/* The message, then what errno says. */
NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);

void error_add_line(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "context: " before the message and returns `error`. NULL stays NULL. */
#define error_wrap(failure, ...)                                                                   \
	__extension__({                                                                            \
		struct error *wrapped_ = (failure);                                                \
		if (wrapped_)                                                                      \
			error_prefix(wrapped_, __VA_ARGS__);                                       \
		wrapped_;                                                                          \
	})

void error_free(struct error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *tried_ = (call);                                                     \
		if (tried_)                                                                        \
			return tried_;                                                             \
	} while (0)
