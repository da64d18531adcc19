/*
 * Lets a workload work out from its own clocks where one thread's wall time went.
 *
 * After each thing that it does, a thread notes a step: the function, whether it ran or waited, and
 * for whom. The kernel's count of its time on a run queue tells how much of the step was a wait for
 * a CPU, so the ledger stays true on a loaded machine.
 */
#ifndef LEDGER_H
#define LEDGER_H

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "lab.h"

enum { MAX_STEPS = 1 << 18, MAX_CAUSES = 128, MAX_WAKERS = 4 };
enum { SPINS = 5000, JUMP_NS = 300000 };

/* In nanoseconds. Its thread ran, then waited as `state` says, and then waited for a CPU. */
struct step {
	int64_t start, blocked, woken, end;
	const char *function, *state, *waker;
	const char *_Atomic thread; /* stored last */
};

/* Shared with child processes, in which strings have the same addresses. */
static struct ledger {
	_Atomic int joined, count;
	struct step steps[MAX_STEPS];
} * ledger;

static const char working[] = "running";

struct clocks {
	int64_t wall, cpu, queued;
};

static _Thread_local struct {
	const char *name;
	int schedstat;
	struct clocks last;
	int64_t began, ran, seen;
	volatile unsigned sink;
} self;

static struct {
	char path[256];
	const char *state;
	int64_t time;
} causes[MAX_CAUSES];

INLINE int64_t nanoseconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

INLINE int64_t time_queued(void)
{
	char text[80] = "";
	require(pread(self.schedstat, text, sizeof text - 1, 0) > 0, "schedstat");
	return strtoll(text + strcspn(text, " "), NULL, 10);
}

/* Reads them again if the thread was preempted meanwhile. */
INLINE struct clocks read_clocks(void)
{
	struct clocks now = { .queued = time_queued() };
	int64_t before;
	do {
		before = now.queued;
		now.cpu = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
		now.wall = nanoseconds_on(CLOCK_MONOTONIC);
		now.queued = time_queued();
	} while (now.queued != before || nanoseconds_on(CLOCK_MONOTONIC) - now.wall > JUMP_NS);
	return now;
}

INLINE int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

INLINE int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static FRAME void ledger_note(const char *function, const char *state, const char *waker)
{
	struct clocks last = self.last, now = read_clocks();
	int index = ledger->count++;
	require(index < MAX_STEPS, "too many steps");
	struct step *step = &ledger->steps[index];
	step->start = last.wall;
	step->end = now.wall;
	step->woken = later(now.wall - (now.queued - last.queued), last.wall);
	step->blocked = state && state != working
				? earlier(last.wall + now.cpu - last.cpu, step->woken)
				: step->woken;
	step->function = function;
	step->state = state;
	step->waker = waker;
	step->thread = self.name;
	self.ran += step->blocked - step->start;
	self.last = now;
}

/* What the thread has done since its last step. */
#define RAN() ledger_note(__func__, NULL, NULL)
#define SLEPT() ledger_note(__func__, "sleeping", NULL)
#define WAITED_FOR_DISK() ledger_note(__func__, "uninterruptible", NULL)
#define WAITED_FOR(thread) ledger_note(__func__, "sleeping", thread)

/* A step's wait for a CPU comes last, so one ends wherever the clock jumps. */
INLINE int must_work_on(const char *function, int64_t until)
{
	int64_t now = nanoseconds_on(CLOCK_MONOTONIC);
	if (now - self.seen > JUMP_NS || self.ran + now - self.last.wall >= until)
		ledger_note(function, working, NULL);
	self.seen = later(now, self.last.wall);
	return self.ran < until;
}

/* These are macros, so that their caller is the function that a profile names. */
#define WORK(milliseconds)                                                                         \
	for (int64_t until = self.ran + (milliseconds)*INT64_C(1000000);                           \
	     must_work_on(__func__, until);)                                                       \
		for (unsigned spin = 0; spin < SPINS; spin++)                                      \
	self.sink += spin
#define NAP(milliseconds) (usleep((milliseconds)*1000), SLEPT())

static void ledger_open(void)
{
	ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	require(ledger != MAP_FAILED, "mmap");
}

/* Names the calling thread, and starts its first step. */
static void ledger_join(const char *name)
{
	prctl(PR_SET_NAME, name);
	self.name = name;
	self.schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	require(self.schedstat >= 0, "/proc/thread-self/schedstat");
	self.last = read_clocks();
	self.began = self.last.wall;
	ledger->joined++;
}

/* For the thread whose time is to be explained, which starts once the others have. */
static void ledger_join_after(const char *name, int others)
{
	while (ledger->joined < others)
		usleep(1000);
	ledger_join(name);
}

static void add_cause(const char *path, const char *state, int64_t time)
{
	if (time <= 0)
		return;
	size_t i = 0;
	while (causes[i].state &&
	       (strcmp(causes[i].path, path) != 0 || strcmp(causes[i].state, state) != 0))
		require(++i < MAX_CAUSES, "too many causes");
	snprintf(causes[i].path, sizeof causes[i].path, "%s", path);
	causes[i].state = state;
	causes[i].time += time;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_WAKERS deep
static void explain(const char *thread, int64_t from, int64_t to, const char *via, int depth)
{
	for (const struct step *step = ledger->steps; step < ledger->steps + ledger->count;
	     step++) {
		if (step->end <= from || step->start >= to || !step->thread ||
		    strcmp(step->thread, thread) != 0)
			continue;
		int64_t start = later(step->start, from), end = earlier(step->end, to);
		int64_t blocked = later(earlier(step->blocked, end), start);
		int64_t woken = later(earlier(step->woken, end), start);
		char path[sizeof causes->path];
		snprintf(path, sizeof path, "%s%s%s:%s", via, depth ? ">" : "", thread,
			 step->function);
		if (!step->waker)
			add_cause(path, step->state, woken - blocked);
		else if (blocked < woken && depth < MAX_WAKERS)
			explain(step->waker, blocked, woken, path, depth + 1);
		add_cause(path, "runnable", end - woken);
		/* The bursts around a wait are too short to be told apart by samples. */
		if (step->state != working)
			snprintf(strrchr(path, ':'), sizeof ":*", ":*");
		add_cause(path, "running", blocked - start);
	}
}

/* Prints the causes of the calling thread's time. testdata/README.md describes the columns. */
static void ledger_print(void)
{
	explain(self.name, self.began, self.last.wall, "", 0);
	printf("# %s from %lld to %lld\npath\tstate\tnanoseconds\n", self.name,
	       (long long)self.began, (long long)self.last.wall);
	for (size_t i = 0; causes[i].state; i++)
		printf("%s\t%s\t%lld\n", causes[i].path, causes[i].state,
		       (long long)causes[i].time);
}

/* Runs `entry` in a process that ends with this one. */
static void start_process(void *(*entry)(void *))
{
	pid_t child = fork();
	require(child >= 0, "fork");
	if (child)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	entry(NULL);
	_exit(0);
}

/* A step holds one wait, so a thread that has been woken must not find the lock taken again. */
static _Atomic int lock_is_wanted;
#define LOCK_AFTER(holder, mutex)                                                                  \
	do {                                                                                       \
		lock_is_wanted = 1;                                                                \
		pthread_mutex_lock(mutex);                                                         \
		lock_is_wanted = 0;                                                                \
		WAITED_FOR(holder);                                                                \
	} while (0)

#define SEND_BYTE(pipe) require(write((pipe)[1], "", 1) == 1, "write")
#define RECEIVE_BYTE(pipe) require(read((pipe)[0], &(char){ 0 }, 1) == 1, "read")

static FRAME void scan_documents(void)
{
	for (unsigned i = 0; i < SPINS; i++)
		self.sink += i;
}

static void *run_indexer(void *unused)
{
	ledger_join("indexer");
	setpriority(PRIO_PROCESS, 0, 5);
	for (;;)
		scan_documents();
	return unused;
}

static void *run_watchdog(void *unused)
{
	ledger_join("watchdog");
	for (;;)
		usleep(20000);
	return unused;
}

/* A busy thread and an idle one, for which nobody waits. Returns how many they are. */
static int start_bystanders(void)
{
	start_thread(run_indexer);
	start_thread(run_watchdog);
	return 2;
}

#endif
