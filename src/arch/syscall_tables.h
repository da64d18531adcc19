/* The names of system calls, by their numbers in each ABI. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct syscall_table {
	uint32_t first; /* the number of names[0] */
	size_t count;
	const char *const *names; /* NULL where there is none */
};

extern const struct syscall_table syscalls_x86_64, syscalls_i386, syscalls_arm64, syscalls_arm,
	syscalls_arm_private, syscalls_mips_o32, syscalls_mips_n64, syscalls_mips_n32;
