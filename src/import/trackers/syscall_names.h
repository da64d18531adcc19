/*
 * Names the system calls that a capture only numbers. The numbers depend on the architecture, and
 * on a 64-bit one on whether the program is a 32-bit one. Where the capture does not say, the
 * calls' arguments and results decide, so the names are known only when the run has ended.
 */
#pragma once

#include "import/batch.h"
#include "store/catalog.h"

struct syscall_names;

struct syscall_names *syscall_names_new(void);
void syscall_names_free(struct syscall_names *names);

/* For a RECORD_MAP, RECORD_FORK or RECORD_COMM. */
void syscall_names_follow(struct syscall_names *names, const struct record *record);

/* For the beginning of a call. Returns the id of the program that made it. */
uint32_t syscall_names_enter(struct syscall_names *names, const struct batch_entry *entry);
/* For an end. False if it is not that of the call `number`, which its thread began last. */
bool syscall_names_exit(struct syscall_names *names, const struct batch_entry *entry,
			uint64_t number);

/* Follows the run's last record. */
void syscall_names_settle(struct syscall_names *names, const struct catalog *catalog);
/* After that. Programs of one ABI have the same small number. */
unsigned syscall_names_abi(const struct syscall_names *names, uint32_t program);
/* NULL if unknown. */
const char *syscall_names_find(struct syscall_names *names, unsigned abi, uint64_t number);
/* Says what was inferred, or is missing, if any name was sought. */
void syscall_names_add_notes(const struct syscall_names *names, struct catalog *catalog);
