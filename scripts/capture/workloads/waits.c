/*
 * Ways for a thread to wait for others. It prints where the time of its main thread, `client`,
 * went.
 *
 * Usage: waits ROUNDS chain|mutex|condition|pool|disk|crowd|turns
 */
#include <sched.h>
#include <semaphore.h>

#include "ledger.h"

static FRAME void use_result(void)
{
	WORK(2);
}

/* chain: a request goes through pipes to a second process, and on to a third. */

static int to_relay[2], from_relay[2], to_backend[2], from_backend[2];

static FRAME void search_table(void)
{
	WORK(4);
}

static FRAME void await_replica(void)
{
	NAP(3);
}

static void *run_backend(void *unused)
{
	ledger_join("backend");
	for (;;) {
		RECEIVE_BYTE(to_backend);
		WAITED_FOR("relay");
		search_table();
		await_replica();
		SEND_BYTE(from_backend);
		RAN();
	}
	return unused;
}

static FRAME void check_access(void)
{
	WORK(3);
}

static FRAME void ask_backend(void)
{
	SEND_BYTE(to_backend);
	RAN();
	RECEIVE_BYTE(from_backend);
	WAITED_FOR("backend");
}

static void *run_relay(void *unused)
{
	ledger_join("relay");
	for (;;) {
		RECEIVE_BYTE(to_relay);
		WAITED_FOR("client");
		check_access();
		ask_backend();
		SEND_BYTE(from_relay);
		RAN();
	}
	return unused;
}

static int start_chain(void)
{
	require(!pipe(to_relay) && !pipe(from_relay) && !pipe(to_backend) && !pipe(from_backend),
		"pipe");
	start_process(run_relay);
	start_process(run_backend);
	return 2;
}

static FRAME void ask_relay(void)
{
	SEND_BYTE(to_relay);
	RAN();
	RECEIVE_BYTE(from_relay);
	WAITED_FOR("relay");
}

/* mutex: its holder works and sleeps. The client comes late, and so waits for only part of that. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static FRAME void update_cache(void)
{
	WORK(4);
}

static FRAME void sleep_with_lock(void)
{
	NAP(6);
}

static void *run_holder(void *unused)
{
	ledger_join("holder");
	for (;;) {
		pthread_mutex_lock(&lock);
		WAITED_FOR("client");
		update_cache();
		sleep_with_lock();
		pthread_mutex_unlock(&lock);
		RAN();
		do
			NAP(1);
		while (lock_is_wanted);
	}
	return unused;
}

static int start_holder(void)
{
	start_thread(run_holder);
	return 1;
}

static FRAME void take_lock(void)
{
	LOCK_AFTER("holder", &lock);
	pthread_mutex_unlock(&lock);
}

/* condition: one broadcast wakes the client and many others, which are no cause of its wait. */

enum { LISTENERS = 8 };

static pthread_cond_t published = PTHREAD_COND_INITIALIZER;
static int edition;

static FRAME void await_edition(void)
{
	pthread_mutex_lock(&lock);
	for (int seen = edition; edition == seen;)
		pthread_cond_wait(&published, &lock);
	pthread_mutex_unlock(&lock);
	WAITED_FOR("publisher");
}

static void *run_listener(void *unused)
{
	ledger_join("listener");
	for (;;)
		await_edition();
	return unused;
}

static FRAME void render_edition(void)
{
	WORK(5);
}

static FRAME void await_deadline(void)
{
	NAP(5);
}

static void *run_publisher(void *unused)
{
	ledger_join("publisher");
	for (;;) {
		await_deadline();
		render_edition();
		pthread_mutex_lock(&lock);
		edition++;
		pthread_mutex_unlock(&lock);
		pthread_cond_broadcast(&published);
		RAN();
	}
	return unused;
}

static int start_publisher(void)
{
	for (int i = 0; i < LISTENERS; i++)
		start_thread(run_listener);
	start_thread(run_publisher);
	return LISTENERS + 1;
}

/* pool: workers share a batch of tasks, and the last to finish wakes the client. */

enum { TASKS = 6 };

static const char *const workers[] = { "worker-1", "worker-2", "worker-3" };
static const char *last_worker;
static _Atomic int started_workers, taken_tasks, finished_tasks;
static sem_t tasks, batch_done;

static FRAME void resize_image(void)
{
	WORK(3);
}

static FRAME void await_upload(void)
{
	NAP(4);
}

static void *run_worker(void *unused)
{
	ledger_join(workers[started_workers++]);
	for (;;) {
		sem_wait(&tasks);
		WAITED_FOR("client");
		if (taken_tasks++ % 2)
			await_upload();
		else
			resize_image();
		if (++finished_tasks % TASKS == 0) {
			last_worker = self.name;
			sem_post(&batch_done);
		}
		RAN();
	}
	return unused;
}

static int start_pool(void)
{
	sem_init(&tasks, 0, 0);
	sem_init(&batch_done, 0, 0);
	for (size_t i = 0; i < COUNT(workers); i++)
		start_thread(run_worker);
	return COUNT(workers);
}

static FRAME void run_batch(void)
{
	for (int i = 0; i < TASKS; i++)
		sem_post(&tasks);
	RAN();
	sem_wait(&batch_done);
	WAITED_FOR(last_worker);
}

/* turns: two threads wake each other, so each is the other's waker all the time. */

static sem_t served, returned;

static FRAME void return_ball(void)
{
	WORK(3);
}

static void *run_partner(void *unused)
{
	ledger_join("partner");
	for (;;) {
		sem_wait(&served);
		WAITED_FOR("client");
		return_ball();
		sem_post(&returned);
		RAN();
	}
	return unused;
}

static int start_partner(void)
{
	sem_init(&served, 0, 0);
	sem_init(&returned, 0, 0);
	start_thread(run_partner);
	return 1;
}

static FRAME void serve_ball(void)
{
	sem_post(&served);
	RAN();
	sem_wait(&returned);
	WAITED_FOR("partner");
}

/* disk: another thread reads blocks past the page cache, from a file in the current folder. */

enum { BLOCK = 1 << 20, BLOCKS = 8 };

static _Alignas(4096) char block[BLOCK];
static int file;

static FRAME void read_blocks(void)
{
	for (off_t i = 0; i < BLOCKS; i++) {
		require(pread(file, block, BLOCK, i * BLOCK) == BLOCK, "pread");
		WAITED_FOR_DISK();
	}
}

static void *run_reader(void *unused)
{
	ledger_join("reader");
	for (;;) {
		sem_wait(&served);
		WAITED_FOR("client");
		read_blocks();
		sem_post(&returned);
		RAN();
	}
	return unused;
}

static int start_reader(void)
{
	file = open(".", O_TMPFILE | O_RDWR | O_DIRECT, 0600);
	require(file >= 0, "a file for direct I/O");
	memset(block, 1, BLOCK);
	for (int i = 0; i < BLOCKS; i++)
		require(write(file, block, BLOCK) == BLOCK, "write");
	sem_init(&served, 0, 0);
	sem_init(&returned, 0, 0);
	start_thread(run_reader);
	return 1;
}

static FRAME void load_file(void)
{
	sem_post(&served);
	RAN();
	sem_wait(&returned);
	WAITED_FOR("reader");
}

/* crowd: the client shares one CPU with rivals that never stop. */

enum { RIVALS = 3 };

static void *run_rival(void *unused)
{
	ledger_join("rival");
	for (;;)
		self.sink++;
	return unused;
}

static int start_rivals(void)
{
	cpu_set_t cpus = { 0 };
	CPU_SET(sched_getcpu(), &cpus);
	require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
	for (int i = 0; i < RIVALS; i++)
		start_thread(run_rival);
	return RIVALS;
}

static FRAME void sort_records(void)
{
	WORK(2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*start)(void); /* returns how many threads it started */
		void (*round)(void);
	} kinds[] = {
		{ .name = "chain", .start = start_chain, .round = ask_relay },
		{ .name = "mutex", .start = start_holder, .round = take_lock },
		{ .name = "condition", .start = start_publisher, .round = await_edition },
		{ .name = "pool", .start = start_pool, .round = run_batch },
		{ .name = "turns", .start = start_partner, .round = serve_ball },
		{ .name = "disk", .start = start_reader, .round = load_file },
		{ .name = "crowd", .start = start_rivals, .round = sort_records },
	};
	for (size_t i = 0; argc == 3 && i < COUNT(kinds); i++) {
		if (strcmp(argv[2], kinds[i].name) != 0)
			continue;
		ledger_open();
		int others = kinds[i].start();
		ledger_join_after("client", others + start_bystanders());
		for (int left = rounds_argument(argc, argv); left > 0; left--) {
			kinds[i].round();
			use_result();
		}
		ledger_print();
		return 0;
	}
	fputs("usage: waits ROUNDS chain|mutex|condition|pool|disk|crowd|turns\n", stderr);
	return 2;
}
