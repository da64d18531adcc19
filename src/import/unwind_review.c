#include "import/unwind_review.h"

struct unwind_review {
	struct catalog *catalog;
	struct dsos *dsos;
	struct symbolizer *symbolizer;
	struct shared_sites *sites;
	struct user_stack_worker *worker;
	struct idmap tallies;
};

struct unwind_review *unwind_review_new(struct dsos *dsos, struct symbolizer *symbolizer,
					struct shared_sites *sites)
{
	struct unwind_review *review = xmalloc(sizeof(*review));
	*review = (struct unwind_review){ .catalog = dsos->catalog,
					  .dsos = dsos,
					  .symbolizer = symbolizer,
					  .sites = sites,
					  .worker = user_stack_worker_new(sites) };
	return review;
}

void unwind_review_free(struct unwind_review *review)
{
	user_stack_worker_free(review->worker);
	idmap_free(&review->tallies);
	free(review);
}

/* The symbolizer may look into a binary that a worker is reading. */
static struct binary *seek(struct unwind_review *review, const struct binary_choice *choice)
{
	uint32_t dso = dsos_of_mapping(review->dsos, choice->mapping);
	shared_sites_lock(review->sites);
	struct binary *binary = symbolizer_binary_at(review->symbolizer, dso, choice->offset);
	shared_sites_unlock(review->sites);
	return binary;
}

static bool seek_and_leave_hint(void *review, struct binary_choice *choice)
{
	struct binary_hint *hint = choice->mapping->hint;
	hint->binary = choice->binary = seek(review, choice);
	hint->is_set = true;
	return true;
}

/* It stops at the first wrong choice, and so seeks nothing that unwinding here would not. */
static bool is_confirmed(struct unwind_review *review, const struct user_stack *stack)
{
	for (size_t i = 0; i < stack->choice_count; i++) {
		if (seek(review, &stack->choices[i]) != stack->choices[i].binary)
			return false;
	}
	return stack->is_unwound;
}

static void tally_dump(struct unwind_review *review, const struct completed_stack *completed)
{
	struct catalog *catalog = review->catalog;
	uint32_t run = last_id(&catalog->runs);
	uint32_t dso =
		completed->stopped_in ? dsos_of_mapping(review->dsos, completed->stopped_in) : 0;
	uint32_t *id = idmap_at(&review->tallies, pack_ids(run, dso), completed->outcome);
	if (!*id) {
		const char *outcome = completed->outcome == UNWIND_COMPLETE
					      ? UNWIND_COMPLETE_NAME
					      : unwind_outcome_names[completed->outcome];
		vec_push(&catalog->unwind_tallies,
			 (struct unwind_tally){ .run = run,
						.outcome = catalog_text(catalog, outcome),
						.dso = dso });
		*id = last_id(&catalog->unwind_tallies);
	}
	catalog->unwind_tallies.items[*id].samples++;
}

struct raw_stack unwind_review_sample(struct unwind_review *review,
				      const struct batch_entry *sample)
{
	struct binary_chooser chooser = { .choose = seek_and_leave_hint, .context = review };
	struct completed_stack completed =
		is_confirmed(review, sample->user_stack)
			? sample->user_stack->completed
			: user_stack_complete(review->worker, sample, chooser);
	if (completed.is_from_dump)
		tally_dump(review, &completed);
	return completed.stack;
}
