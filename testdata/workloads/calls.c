/* Calls whose true stacks are known, and which a frame-pointer chain gets wrong. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;
static char left[1 << 16], right[1 << 16];
static int (*volatile compare)(const void *, const void *, size_t) = memcmp;

/* Its locals make the compiler give it a frame. */
KEEP static void with_frame(void)
{
	volatile char local[256];
	for (int i = 0; i < 300000; i++)
		local[i % 256] = (char)i;
	sink += local[0];
}

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): gcc builds it
KEEP __attribute__((optimize("omit-frame-pointer"))) static void without_frame(void)
{
	for (int i = 0; i < 200000; i++)
		sink++;
}

KEEP static void calls_with_frame(void)
{
	with_frame();
	sink++;
}

KEEP static void calls_without_frame(void)
{
	without_frame();
	sink++;
}

KEEP static void calls_memcmp(void)
{
	for (int i = 0; i < 200; i++)
		sink += compare(left, right, sizeof(left));
}

KEEP static void on_signal(int number)
{
	with_frame();
	sink += number;
}

KEEP static void raises(void)
{
	raise(SIGUSR1);
	sink++;
}

KEEP static void coroutine(void)
{
	with_frame();
	sink++;
}

KEEP static void runs_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t here, there;
	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, coroutine, 0);
	swapcontext(&here, &there);
}

int main(void)
{
	signal(SIGUSR1, on_signal);
	while (clock() < CLOCKS_PER_SEC / 2) {
		calls_with_frame();
		calls_without_frame();
		calls_memcmp();
		raises();
		runs_coroutine();
	}
	return 0;
}
