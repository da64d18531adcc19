/*
 * A server whose requests wait for a helper process, a lock and a timer. Every tenth request is
 * slow, because the helper rebuilds an index. It prints where its main thread's time went.
 *
 * Usage: server REQUESTS [TRACE_MARKER]
 */
#include "ledger.h"

static int queries[2], rows[2], marker = -1;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

static FRAME void await_query(void)
{
	RECEIVE_BYTE(queries);
	WAITED_FOR("server");
}

static FRAME void compress_page(void)
{
	WORK(5);
}

static FRAME void rebuild_index(void)
{
	WORK(25);
}

static FRAME void send_row(void)
{
	SEND_BYTE(rows);
	RAN();
}

static void *run_database(void *unused)
{
	/* Otherwise it would take the CPU from the server before that has begun to wait. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
	ledger_join("database");
	for (int query = 1;; query++) {
		await_query();
		compress_page();
		if (query % 10 == 0)
			rebuild_index();
		send_row();
	}
	return unused;
}

static FRAME void flush_log(void)
{
	NAP(9);
}

static void *run_logger(void *unused)
{
	ledger_join("logger");
	for (;;) {
		pthread_mutex_lock(&log_lock);
		flush_log();
		pthread_mutex_unlock(&log_lock);
		RAN();
		do
			NAP(2);
		while (lock_is_wanted);
	}
	return unused;
}

static FRAME void parse_request(void)
{
	WORK(2);
}

static FRAME void fetch_row(void)
{
	SEND_BYTE(queries);
	RAN();
	RECEIVE_BYTE(rows);
	WAITED_FOR("database");
}

static FRAME void append_log(void)
{
	LOCK_AFTER("logger", &log_lock);
	pthread_mutex_unlock(&log_lock);
}

static FRAME void limit_rate(void)
{
	NAP(3);
}

static FRAME void handle_request(void)
{
	parse_request();
	fetch_row();
	append_log();
	limit_rate();
}

/* As Android's atrace does. */
static FRAME void mark(char kind, const char *name)
{
	if (marker < 0)
		return;
	char text[64];
	int length = snprintf(text, sizeof text, "%c|%d|%s", kind, getpid(), name);
	require(write(marker, text, (size_t)length) == length, "trace_marker");
	RAN();
}

int main(int argc, char **argv)
{
	if (argc > 2) {
		marker = open(argv[2], O_WRONLY);
		require(marker >= 0, argv[2]);
	}
	require(pipe(queries) == 0 && pipe(rows) == 0, "pipe");
	ledger_open();
	start_process(run_database);
	start_thread(run_logger);
	ledger_join_after("server", 2 + start_bystanders());
	for (int left = rounds_argument(argc, argv); left > 0; left--) {
		mark('B', "handle_request");
		handle_request();
		mark('E', "handle_request");
	}
	ledger_print();
	return 0;
}
