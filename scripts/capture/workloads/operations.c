/* Makes system calls or binder transactions, and prints how many, and how long they took by its own
 * clock. */
#include <linux/android/binder.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lab.h"

#define SLEEPS 20
#define SLEEP_MICROSECONDS 3000
#define CALLS 12
#define ONE_WAY_CALLS 5

static void ignore(int signal)
{
	(void)signal;
}

static void make_system_calls(void)
{
	int ends[2];
	char byte = 0;
	require(pipe(ends) == 0, "pipe");
	for (int i = 0; i < 30; i++) {
		struct iovec part = { &byte, 1 };
		require(syscall(SYS_writev, ends[1], &part, 1) == 1, "writev");
		require(read(ends[0], &byte, 1) == 1, "read");
	}
	for (int i = 0; i < 7; i++)
		syscall(SYS_getppid);
	signal(SIGUSR1, ignore);
	for (int i = 0; i < 3; i++)
		kill(getpid(), SIGUSR1);
	double start = seconds_on(CLOCK_MONOTONIC);
	for (int i = 0; i < SLEEPS; i++)
		syscall(SYS_nanosleep, (long[]){ 0, SLEEP_MICROSECONDS * 1000L }, NULL);
	printf("name\tcount\tnanoseconds\nwritev\t30\t\nread\t30\t\ngetppid\t7\t\nkill\t3\t\n");
	printf("nanosleep\t%d\t%.0f\n", SLEEPS, 1e9 * (seconds_on(CLOCK_MONOTONIC) - start));
}

static int open_binder(void)
{
	int binder = open("/dev/binder", O_RDWR);
	require(binder >= 0, "/dev/binder");
	require(mmap(NULL, 1 << 17, PROT_READ, MAP_PRIVATE, binder, 0) != MAP_FAILED, "mmap");
	return binder;
}

static void send_command(int binder, uint32_t command, const void *data)
{
	char buffer[sizeof command + sizeof(struct binder_transaction_data)];
	memcpy(buffer, &command, sizeof command);
	memcpy(buffer + sizeof command, data, _IOC_SIZE(command));
	struct binder_write_read request = { .write_size = sizeof command + _IOC_SIZE(command),
					     .write_buffer = (uintptr_t)buffer };
	require(ioctl(binder, BINDER_WRITE_READ, &request) == 0, "binder");
}

/* Returns the transaction's flags. Freeing its buffer lets the next one-way call through. */
static uint32_t receive(int binder, uint32_t wanted)
{
	for (;;) {
		char buffer[256];
		struct binder_write_read request = { .read_size = sizeof buffer,
						     .read_buffer = (uintptr_t)buffer };
		require(ioctl(binder, BINDER_WRITE_READ, &request) == 0, "binder");
		uint32_t command;
		for (size_t at = 0; at < request.read_consumed; at += 4 + _IOC_SIZE(command)) {
			struct binder_transaction_data data;
			memcpy(&command, buffer + at, sizeof command);
			if (command != wanted)
				continue;
			memcpy(&data, buffer + at + 4, sizeof data);
			send_command(binder, BC_FREE_BUFFER, &data.data.ptr.buffer);
			return data.flags;
		}
	}
}

static void serve(int ready)
{
	int binder = open_binder();
	require(ioctl(binder, BINDER_SET_CONTEXT_MGR, 0) == 0, "BINDER_SET_CONTEXT_MGR");
	send_command(binder, BC_ENTER_LOOPER, "");
	close(ready);
	for (int i = 0; i < CALLS + ONE_WAY_CALLS; i++) {
		if (receive(binder, BR_TRANSACTION) & TF_ONE_WAY)
			continue;
		usleep(SLEEP_MICROSECONDS);
		send_command(binder, BC_REPLY, &(struct binder_transaction_data){ 0 });
	}
	exit(0);
}

static void make_transactions(void)
{
	int ready[2];
	require(pipe(ready) == 0, "pipe");
	if (!fork())
		serve(ready[1]);
	close(ready[1]);
	require(read(ready[0], &(char){ 0 }, 1) == 0, "read");
	int binder = open_binder();
	double start = seconds_on(CLOCK_MONOTONIC);
	for (int i = 0; i < CALLS; i++) {
		send_command(binder, BC_TRANSACTION,
			     &(struct binder_transaction_data){ .code = 1 });
		receive(binder, BR_REPLY);
	}
	double seconds = seconds_on(CLOCK_MONOTONIC) - start;
	for (int i = 0; i < ONE_WAY_CALLS; i++)
		send_command(binder, BC_TRANSACTION,
			     &(struct binder_transaction_data){ .code = 2, .flags = TF_ONE_WAY });
	wait(NULL);
	printf("name\tcount\tnanoseconds\nbinder transaction\t%d\t%.0f\n", CALLS, 1e9 * seconds);
	printf("binder reply\t%d\t\nbinder transaction async\t%d\t\n", CALLS, ONE_WAY_CALLS);
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "binder") == 0)
		make_transactions();
	else
		make_system_calls();
	return 0;
}
