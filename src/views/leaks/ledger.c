#include "views/leaks/ledger.h"

#include "base/parallel.h"

#define GRAPH_STEPS 240
#define BATCH_ENTRIES 2048
#define BATCHES 8
#define ENTRIES_AHEAD ((size_t)8)

struct ledger_queue {
	struct ledger *ledger;
	size_t counts[BATCHES];
	struct ledger_entry batches[BATCHES][BATCH_ENTRIES];
};

static void end_processes_before(struct ledger *ledger, int64_t time)
{
	while (ledger->next_end < ledger->ends.count &&
	       ledger->ends.items[ledger->next_end].time < time) {
		const struct process_end *end = &ledger->ends.items[ledger->next_end++];
		(end->leaks ? pairing_exit_leaking : pairing_exit)(&ledger->pairing, end->pid,
								   end->time);
	}
}

static int64_t next_point_time(const struct ledger *ledger)
{
	int64_t steps = (int64_t)MIN(ledger->points.count, GRAPH_STEPS),
		end_time = ledger->end_time;
	return end_time / GRAPH_STEPS * steps + end_time % GRAPH_STEPS * steps / GRAPH_STEPS;
}

static void check_accounts(struct ledger *ledger)
{
	vec_extend_to(&ledger->histories, ledger->pairing.accounts.count);
	for (size_t id = 1; id < ledger->pairing.accounts.count; id++) {
		struct account_history *history = &ledger->histories.items[id];
		double bytes = ledger->pairing.accounts.items[id].classes.outstanding.bytes;
		history->rises += bytes > history->checked_bytes;
		history->checked_bytes = bytes;
	}
}

static void add_point(struct ledger *ledger)
{
	double bytes = ledger->pairing.live_bytes;
	size_t point = ledger->points.count;
	vec_push(&ledger->points, (struct leak_point){ .run = ledger->run,
						       .time = ledger->next_time,
						       .bytes = bytes,
						       .most_bytes = ledger->most_bytes });
	ledger->most_bytes = bytes;
	ledger->next_time = next_point_time(ledger);
	if (point && point % (GRAPH_STEPS / CHECKPOINTS) == 0)
		check_accounts(ledger);
}

/* The last point waits for the end of the run. */
static void advance_to(struct ledger *ledger, int64_t time)
{
	while (ledger->next_time < time && ledger->points.count < GRAPH_STEPS) {
		end_processes_before(ledger, ledger->next_time);
		add_point(ledger);
	}
	end_processes_before(ledger, time);
}

static void apply(struct pairing *pairing, const struct ledger_entry *entry)
{
	switch (entry->action) {
	case LEDGER_NOTHING:
		break;
	case LEDGER_ALLOCATE:
		pairing_allocate(pairing, &entry->allocation);
		break;
	case LEDGER_RELEASE:
		pairing_release(pairing, &entry->allocation);
		break;
	case LEDGER_RELEASE_BY_PARTIAL_KEY:
		pairing_release_by_partial_key(pairing, &entry->allocation);
		break;
	case LEDGER_RETRACT:
		pairing_retract(pairing, &entry->allocation.key);
		break;
	case LEDGER_REKEY:
		pairing_rekey(pairing, &entry->from, &entry->to);
		break;
	}
}

static void end_sample(struct ledger *ledger, int64_t time)
{
	double bytes = ledger->pairing.live_bytes;
	ledger->step++;
	ledger->most_bytes = MAX(ledger->most_bytes, bytes);
	if (!(bytes > ledger->peak.bytes))
		return;
	ledger->peak = (struct leak_point){
		.run = ledger->run, .time = time, .bytes = bytes, .most_bytes = bytes
	};
	ledger->peak_step = ledger->step;
}

static struct error *take_batch(void *context, size_t number)
{
	struct ledger_queue *queue = context;
	struct ledger *ledger = queue->ledger;
	const struct ledger_entry *entries = queue->batches[number % BATCHES];
	size_t count = queue->counts[number % BATCHES];
	for (size_t i = 0; i < count; i++) {
		const struct ledger_entry *coming = &entries[MIN(i + ENTRIES_AHEAD, count - 1)];
		if (coming->action != LEDGER_NOTHING && coming->action != LEDGER_REKEY)
			pairing_expect(&ledger->pairing, &coming->allocation.key);
		advance_to(ledger, entries[i].time);
		apply(&ledger->pairing, &entries[i]);
		if (entries[i].ends_sample)
			end_sample(ledger, entries[i].time);
	}
	return NULL;
}

void ledger_finish(struct ledger *ledger, enum last_exits exits)
{
	advance_to(ledger, ledger->end_time);
	if (exits == EXITS_BEFORE_LAST_POINT)
		end_processes_before(ledger, INT64_MAX);
	while (ledger->points.count <= GRAPH_STEPS)
		add_point(ledger);
	if (exits == EXITS_AFTER_LAST_POINT)
		end_processes_before(ledger, INT64_MAX);
}

void ledger_free(struct ledger *ledger)
{
	pairing_free(&ledger->pairing);
	vec_free(&ledger->ends);
	vec_free(&ledger->points);
	vec_free(&ledger->histories);
}

static void open_batch(struct ledger_feed *feed)
{
	feed->next = feed->queue->batches[feed->submitted % BATCHES];
	feed->end = feed->next + BATCH_ENTRIES;
}

void ledger_feed_open(struct ledger_feed *feed, struct ledger *ledger)
{
	*feed = (struct ledger_feed){ .queue = xmalloc(sizeof(*feed->queue)) };
	feed->queue->ledger = ledger;
	feed->pipeline = pipeline_new(
		MIN(parallel_usable_cores(), 2),
		(struct pipeline_steps){ .finish = take_batch, .context = feed->queue });
	open_batch(feed);
}

/* Then waits until at most so many batches are under way. */
static void submit(struct ledger_feed *feed, size_t most)
{
	feed->queue->counts[feed->submitted++ % BATCHES] =
		BATCH_ENTRIES - (size_t)(feed->end - feed->next);
	pipeline_submit(feed->pipeline);
	if (feed->submitted > most)
		error_free(pipeline_wait(feed->pipeline, feed->submitted - most));
}

void ledger_feed_next_batch(struct ledger_feed *feed)
{
	submit(feed, BATCHES - 1);
	open_batch(feed);
}

void ledger_feed_close(struct ledger_feed *feed)
{
	submit(feed, 0);
	pipeline_free(feed->pipeline);
	free(feed->queue);
}
