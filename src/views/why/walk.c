#include "views/why/walk.h"

#include "base/text.h"

#define MAX_WAKERS 256
/* A long wait for a busy CPU is probed at so many moments, and not gone through. */
#define MAX_HOLDERS 64

enum wait_kind { NOT_ASKED, FOR_TIMER, FOR_PROCESS, FOR_THREAD, FOR_ANYTHING };

/* Waits that only their timer ends, but for a signal. */
static const char *const timer_functions[] = {
	"*nanosleep*",          "usleep",        "sleep",          "msleep",
	"msleep_interruptible", "usleep_range*", "runtime.usleep", NULL
};

/* Waits for the end of a child, and of a thread. */
static const char *const process_functions[] = { "do_wait", "*wait4", "*waitpid", "*waitid", NULL };
static const char *const thread_functions[] = { "*pthread_join", "*pthread_*join_ex",
						"*pthread_timedjoin_np", NULL };

/* A stretch of one interval, and the wait that it explains. */
struct piece {
	const struct thread_interval *interval;
	struct time_window window;
	uint32_t parent;
};

static void explain(struct walk *walk, struct piece piece);

static uint32_t node_of(const struct walk *walk, uint32_t stack)
{
	return stack ? walk->causes->view->leaves.items[stack] : 0;
}

static enum wait_kind kind_of_wait(struct walk *walk, const struct thread_interval *wait)
{
	const struct stack_view *view = walk->causes->view;
	uint32_t node = node_of(walk, wait->stack);
	vec_extend_to(&walk->wait_kinds, view->nodes.count);
	uint8_t *kind = &walk->wait_kinds.items[node];
	for (uint32_t at = node; at && !*kind; at = view->nodes.items[at].parent) {
		const char *name = function_name(node_function(view, at));
		*kind = text_matches_any(timer_functions, name)     ? FOR_TIMER
			: text_matches_any(process_functions, name) ? FOR_PROCESS
			: text_matches_any(thread_functions, name)  ? FOR_THREAD
								    : NOT_ASKED;
	}
	*kind = *kind ? *kind : FOR_ANYTHING;
	return *kind;
}

static bool awaits_timer(struct walk *walk, const struct thread_interval *wait)
{
	return kind_of_wait(walk, wait) == FOR_TIMER;
}

/* perf lets go of a task before that wakes whoever waits for its end, so a recording of some
 * processes has the exit alone. */
static bool was_ended_by_exit(struct walk *walk, const struct thread_interval *wait)
{
	if (wait->ending != ENDED_SWITCH_IN || !wait->waker)
		return false;
	const struct catalog *catalog = walk->causes->view->catalog;
	const struct process *process = catalog_process_of(catalog, wait->waker);
	bool is_own = process->pid == catalog_process_of(catalog, wait->thread)->pid;
	return kind_of_wait(walk, wait) == (is_own ? FOR_THREAD : FOR_PROCESS);
}

static uint32_t cause_of(struct walk *walk, struct piece piece, uint32_t node, enum cause_gap gap)
{
	return causes_find(walk->causes,
			   (struct cause){ .parent = piece.parent,
					   .thread = piece.interval->thread,
					   .node = node,
					   .state = gap ? THREAD_UNKNOWN : piece.interval->state,
					   .gap = gap });
}

static int64_t length_of(struct time_window window)
{
	return window.to - window.from;
}

static struct time_window overlap(struct time_window window, const struct thread_interval *interval)
{
	return (struct time_window){ .from = MAX(window.from, interval->start),
				     .to = MIN(window.to, interval->end) };
}

/* The piece stays with its own thread. */
static uint32_t settle(struct walk *walk, struct piece piece, enum cause_gap gap)
{
	uint32_t cause = cause_of(walk, piece, node_of(walk, piece.interval->stack), gap);
	causes_add_time(walk->causes, cause, length_of(piece.window));
	return cause;
}

/* One of `count` shares that are as equal as whole numbers allow, and sum to `length`. */
static int64_t share_of(int64_t length, size_t index, size_t count)
{
	return length / (int64_t)count + ((int64_t)index < length % (int64_t)count);
}

static const struct life_history *life_of_thread(const struct walk *walk, uint32_t thread)
{
	return history_of_life(walk->history,
			       walk->causes->view->catalog->threads.items[thread].life);
}

static void explain_running(struct walk *walk, struct piece piece)
{
	const struct life_history *life = history_of_life(walk->history, piece.interval->life);
	size_t first = history_find_sample(life, piece.window.from),
	       end = history_find_sample(life, piece.window.to);
	if (first >= end)
		causes_add_time(walk->causes, cause_of(walk, piece, 0, GAP_NONE),
				length_of(piece.window));
	for (size_t i = first; i < end; i++)
		causes_add_time(walk->causes,
				cause_of(walk, piece, life->samples.items[i].node, GAP_NONE),
				share_of(length_of(piece.window), i - first, end - first));
}

static void explain_runnable(struct walk *walk, struct piece piece)
{
	uint32_t cause = settle(walk, piece, GAP_NONE);
	struct cpu_history *cpu = history_of_cpu(walk->history, piece.interval->cpu);
	if (!cpu)
		return;
	size_t first = history_find_on_cpu(cpu, piece.window.from),
	       end = MIN(history_find_on_cpu(cpu, piece.window.to) + 1, cpu->count);
	int64_t step = length_of(piece.window) / MAX_HOLDERS;
	bool is_probed = end > first + MAX_HOLDERS;
	for (size_t i = 0; is_probed ? i < MAX_HOLDERS : first + i < end; i++) {
		int64_t moment = piece.window.from + step * (int64_t)i + step / 2;
		size_t index =
			is_probed ? MIN(history_find_on_cpu(cpu, moment), end - 1) : first + i;
		const struct thread_interval *holder = cpu->items[index].item;
		int64_t held = !is_probed ? length_of(overlap(piece.window, holder))
			       : holder->start <= moment && moment < holder->end ? step
										 : 0;
		if (held > 0)
			causes_add_witness(walk->causes, cause, holder->thread, held);
	}
}

static bool is_being_followed(const struct walk *walk, uint32_t life)
{
	vec_each(waiting, &walk->lives) {
		if (*waiting == life)
			return true;
	}
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_WAKERS deep
static void follow_waker(struct walk *walk, struct piece piece, const struct life_history *waker)
{
	uint32_t wait = cause_of(walk, piece, node_of(walk, piece.interval->stack), GAP_NONE);
	struct time_window rest = piece.window;
	int64_t stays = 0;
	for (size_t i = history_find_interval(waker, rest.from); i < waker->intervals.count; i++) {
		const struct thread_interval *interval = &waker->intervals.items[i];
		if (interval->start >= rest.to)
			break;
		struct time_window part = overlap(rest, interval);
		if (part.from >= part.to)
			continue;
		stays += part.from - rest.from;
		rest.from = part.to;
		explain(walk,
			(struct piece){ .interval = interval, .window = part, .parent = wait });
	}
	/* The waker had not begun yet, or was on its way out. */
	stays += length_of(rest);
	if (stays)
		causes_add_time(walk->causes, wait, stays);
}

/* A recording of some processes lacks the wakeups from outside, and so those of most interrupts.
 * A timer or a device must have ended such a wait as this. */
static bool needs_no_waker(struct walk *walk, const struct thread_interval *wait)
{
	bool may_be_lost = wait->ending == ENDED_UNSEEN && walk->history->has_losses;
	return (wait->state == THREAD_UNINTERRUPTIBLE && !may_be_lost) || awaits_timer(walk, wait);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void explain_wait(struct walk *walk, struct piece piece)
{
	const struct thread_interval *wait = piece.interval;
	enum interval_ending ending = wait->ending;
	if (ending == WOKEN_BY_THREAD_OR_INTERRUPT && awaits_timer(walk, wait))
		ending = WOKEN_BY_HARDIRQ;
	if (was_ended_by_exit(walk, wait))
		ending = WOKEN_BY_THREAD;
	if (ending < WOKEN_BY_THREAD) {
		bool outlasts = ending == ENDED_UNSEEN && wait->end >= walk->history->end_time;
		bool is_known =
			outlasts || !walk->history->has_wakeups || needs_no_waker(walk, wait);
		uint32_t cause = settle(walk, piece, is_known ? GAP_NONE : GAP_WAKER);
		if (is_known && ending == ENDED_SWITCH_IN)
			walk->causes->all.items[cause].unwoken += length_of(piece.window);
		if (!is_known && wait->waker)
			causes_add_witness(walk->causes, cause, wait->waker,
					   length_of(piece.window));
		return;
	}
	if (ending == WOKEN_BY_THREAD_OR_INTERRUPT && wait->waker) {
		causes_add_witness(walk->causes, settle(walk, piece, GAP_INTERRUPT), wait->waker,
				   length_of(piece.window));
		return;
	}
	if (ending > WOKEN_BY_THREAD_OR_INTERRUPT) {
		settle(walk, piece, GAP_NONE);
		return;
	}
	const struct life_history *waker = life_of_thread(walk, wait->waker);
	vec_push(&walk->lives, wait->life);
	if (!waker)
		settle(walk, piece, GAP_WAKER);
	else if (walk->lives.count > MAX_WAKERS ||
		 is_being_followed(walk, waker->intervals.items->life))
		settle(walk, piece, GAP_CYCLE);
	else
		follow_waker(walk, piece, waker);
	walk->lives.count--;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void explain(struct walk *walk, struct piece piece)
{
	switch (piece.interval->state) {
	case THREAD_UNKNOWN:
		causes_add_time(walk->causes, cause_of(walk, piece, 0, GAP_STATE),
				length_of(piece.window));
		break;
	case THREAD_RUNNING:
		explain_running(walk, piece);
		break;
	case THREAD_RUNNABLE:
		explain_runnable(walk, piece);
		break;
	default:
		explain_wait(walk, piece);
	}
}

void walk_interval(struct walk *walk, const struct thread_interval *interval,
		   struct time_window window)
{
	struct piece piece = { .interval = interval, .window = overlap(window, interval) };
	if (piece.window.from < piece.window.to)
		explain(walk, piece);
}

void walk_free(struct walk *walk)
{
	vec_free(&walk->wait_kinds);
	vec_free(&walk->lives);
}
