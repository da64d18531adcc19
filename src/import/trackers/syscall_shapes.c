#include "import/trackers/syscall_shapes.h"

#include "base/macros.h"
#include "base/text.h"

#define PAGE 4096
/* No descriptor or id is higher. */
#define LARGEST_NUMBER (1 << 22)

enum {
	NUMBER_FIRST = 1 << 0, /* a descriptor, an id or a constant */
	POINTER_FIRST = 1 << 1,
	POINTER_SECOND = 1 << 2,
	GIVES_ZERO = 1 << 3,
	GIVES_NUMBER = 1 << 4,
	GIVES_AT_MOST_THIRD = 1 << 5,
	GIVES_POINTER = 1 << 6,
	GIVES_ID = 1 << 7,
	NEVER_SUCCEEDS = 1 << 8, /* it does not return, or Linux never had it */
};

static const struct {
	unsigned shape;
	const char *names; /* each between spaces */
} shapes[] = {
	{ NUMBER_FIRST | GIVES_AT_MOST_THIRD,
	  " read write pread64 pwrite64 getdents64 sendto epoll_wait epoll_pwait " },
	{ NUMBER_FIRST | POINTER_SECOND, " readv writev sendmsg recvmsg openat readlinkat " },
	{ NUMBER_FIRST | POINTER_SECOND | GIVES_ZERO,
	  " fstat fstat64 fstatfs newfstatat fstatat64 faccessat unlinkat mkdirat connect bind"
	  " clock_gettime clock_gettime64 getrusage " },
	{ NUMBER_FIRST | GIVES_ZERO,
	  " close fsync fdatasync ftruncate flock fchmod fchown fchdir listen shutdown epoll_ctl"
	  " setsockopt getsockopt rt_sigaction rt_sigprocmask clock_nanosleep clock_nanosleep_time64"
	  " kill tgkill prlimit64 mlockall sched_setaffinity " },
	{ NUMBER_FIRST | GIVES_NUMBER, " dup dup2 dup3 accept accept4 socket " },
	{ NUMBER_FIRST, " ioctl fcntl fcntl64 lseek _llseek recvfrom prctl " },
	{ POINTER_FIRST | GIVES_ZERO,
	  " stat lstat stat64 access munmap mprotect madvise nanosleep uname sysinfo pipe pipe2"
	  " unlink mkdir rmdir chdir rename statfs set_robust_list rseq setxattr lsetxattr"
	  " io_destroy " },
	{ POINTER_FIRST | GIVES_NUMBER, " open readlink getcwd futex futex_time64 " },
	{ POINTER_FIRST | GIVES_ID, " set_tid_address " },
	{ POINTER_SECOND | GIVES_ZERO, " io_setup " },
	{ GIVES_NUMBER, " poll ppoll pselect6 select wait4 " },
	{ GIVES_POINTER, " mmap mmap2 brk mremap " },
	{ GIVES_ZERO, " sched_yield execve sync gettimeofday " },
	{ GIVES_ID, " getpid gettid " },
	{ NEVER_SUCCEEDS, " exit exit_group pause rt_sigsuspend break stty gtty ftime prof lock mpx"
			  " ulimit profil afs_syscall tuxcall security vserver " },
};

unsigned syscall_shape_of(const char *name)
{
	SCOPED(free_at) char *word = xasprintf(" %s ", name);
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		if (strstr(shapes[i].names, word))
			return shapes[i].shape;
	}
	return 0;
}

bool syscall_shape_fits(unsigned shape, const uint64_t arguments[static 3], uint64_t result)
{
	/* AT_FDCWD and the clocks of threads are negative. */
	int64_t first = (int32_t)arguments[0];
	bool is_extended = arguments[0] <= UINT32_MAX || (int64_t)arguments[0] == first;
	unsigned found = (is_extended && llabs(first) <= LARGEST_NUMBER ? NUMBER_FIRST : 0) |
			 (arguments[0] >= PAGE ? POINTER_FIRST : 0) |
			 (arguments[1] >= PAGE ? POINTER_SECOND : 0) | (!result ? GIVES_ZERO : 0) |
			 (result <= LARGEST_NUMBER ? GIVES_NUMBER : 0) |
			 (result <= arguments[2] ? GIVES_AT_MOST_THIRD : 0) |
			 (result >= PAGE ? GIVES_POINTER : 0) |
			 (result && result <= LARGEST_NUMBER ? GIVES_ID : 0);
	return !(shape & ~found);
}
