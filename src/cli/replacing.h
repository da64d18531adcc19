/* What an output may replace. No option lets it replace an input; --force allows the rest. */
#pragma once

#include "cli/arguments.h"

extern const struct option force_option;

/* A result replaces only text that is no capture, or an earlier result of its kind. That is one of
 * `own_format`, as capture_format_name() has it, or one with the heading of the finished file at
 * `result`. Either may be NULL. */
struct error *replacing_check_result(const struct arguments *arguments, const char *path,
				     const char *own_format, const char *result);

/* A new database replaces only an earlier one, and only if that is kept as PATH.old. It is if
 * `remark` is given, which is set to what will have happened, or to NULL. The caller owns that. */
struct error *replacing_check_database(const struct arguments *arguments, const char *path,
				       char **remark);

/* For a file that a command changes where it is. */
struct error *replacing_check_writable(const struct arguments *arguments, const char *path);

/* Whether both name one entry of one folder, which need not exist. */
bool replacing_is_same_name(const char *a, const char *b);
