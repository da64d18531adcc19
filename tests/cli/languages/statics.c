/* Compile this twice, the second time with -DSECOND, and link the two. */
#include <stdlib.h>

void parse(void);

#ifndef SECOND
volatile unsigned long sum;

static __attribute__((noinline)) void step(void)
{
	for (long i = 0; i < 10000000; i++)
		sum += i;
}

void parse(void)
{
	step();
}
#else
#line 1 "store.c"
extern volatile unsigned long sum;

static __attribute__((noinline)) void step(void)
{
	for (long i = 0; i < 5000000; i++) {
		void *volatile block = malloc(16);
		free(block);
		sum ^= i;
	}
}

int main(void)
{
	parse();
	step();
	return 0;
}
#endif
