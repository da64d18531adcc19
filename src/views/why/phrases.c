#include "views/why/phrases.h"

#include "base/text.h"
#include "output/fit.h"
#include "query/top.h"

#define NAME_COLUMNS 48

char *phraser_thread_name(const struct phraser *phraser, uint32_t thread)
{
	const struct thread *row = &phraser->causes->view->catalog->threads.items[thread];
	return top_task_label(row->name, row->tid);
}

/* glibc's debug info knows wait4 as __GI___wait4, and pread64 as __libc_pread64. */
static const char *public_name(const char *name)
{
	static const char *const prefixes[] = { "__GI___libc_", "__GI___", "__GI_", "__libc_" };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	}
	return name;
}

static void put_function(struct phraser *phraser, const char *before, uint32_t node)
{
	buffer_puts(&phraser->text, before);
	fit_name(&phraser->text,
		 public_name(function_rows_short_name(
			 phraser->causes->view->functions,
			 node_frame(phraser->causes->view, node)->function)),
		 NAME_COLUMNS);
}

static void put_place(struct phraser *phraser, struct user_frame frame)
{
	if (frame.own)
		put_function(phraser, frame.is_indirect ? " below " : " in ", frame.own);
	else if (frame.call)
		put_function(phraser, " in ", frame.call);
}

static void put_running(struct phraser *phraser, const struct cause *cause, struct user_frame frame)
{
	const struct stack_view *view = phraser->causes->view;
	buffer_puts(&phraser->text, " runs");
	if (frame.own || frame.call)
		put_function(phraser, frame.own && frame.is_indirect ? " below " : " ",
			     frame.own ? frame.own : frame.call);
	else if (cause->node)
		buffer_printf(&phraser->text, " unnamed code of %s",
			      node_dso(view, cause->node)->name);
	else
		buffer_puts(&phraser->text, " (no sample)");
}

static void put_sleep(struct phraser *phraser, const struct cause *cause, struct user_frame frame)
{
	bool names_call = frame.own && frame.call, is_deep = cause->state == THREAD_UNINTERRUPTIBLE;
	buffer_puts(&phraser->text, " sleeps");
	put_place(phraser, frame);
	if (names_call)
		put_function(phraser, " (", frame.call);
	if (is_deep)
		buffer_puts(&phraser->text, names_call ? ", uninterruptible" : " (uninterruptible");
	if (names_call || is_deep)
		buffer_puts(&phraser->text, ")");
}

static void put_phrase(struct phraser *phraser, const struct cause *cause, bool as_wait)
{
	static const char *const gaps[CAUSE_GAPS] = {
		[GAP_WAKER] = "the waker was not recorded",
		[GAP_INTERRUPT] = "a thread or an interrupt",
		[GAP_CYCLE] = "no end to the wakers",
	};
	SCOPED(free_at) char *name = phraser_thread_name(phraser, cause->thread);
	struct user_frame frame = user_frame_of_stack(&phraser->frames, cause->node);
	buffer_join(&phraser->text, " → ", name);
	if (cause->gap == GAP_STATE) {
		buffer_puts(&phraser->text, " is in an unknown state");
	} else if (as_wait || cause->gap) {
		buffer_puts(&phraser->text, " waits");
		put_place(phraser, frame);
		if (cause->gap)
			buffer_printf(&phraser->text, " → unknown (%s)", gaps[cause->gap]);
	} else if (cause->state == THREAD_RUNNING) {
		put_running(phraser, cause, frame);
	} else if (cause->state == THREAD_RUNNABLE) {
		/* Where it was preempted is chance, and would split the row. */
		buffer_puts(&phraser->text, " waits for a CPU");
	} else {
		put_sleep(phraser, cause, frame);
	}
}

const char *phraser_sentence(struct phraser *phraser, uint32_t cause, bool as_wait)
{
	phraser->frames.view = phraser->causes->view;
	phraser->frames.hiding = phraser->causes->hiding;
	phraser->text.count = 0;
	causes_chain(phraser->causes, cause, &phraser->chain);
	vec_each(link, &phraser->chain)
		put_phrase(phraser, &phraser->causes->all.items[*link], as_wait || *link != cause);
	return buffer_text(&phraser->text);
}

void phraser_free(struct phraser *phraser)
{
	user_frame_finder_free(&phraser->frames);
	vec_free(&phraser->chain);
	vec_free(&phraser->text);
}
