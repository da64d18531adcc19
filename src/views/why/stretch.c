#include "views/why/stretch.h"

#include "query/filter_table.h"

struct error *explainer_load(struct explainer *explainer, const struct database *database,
			     const struct filter *filter, uint32_t run)
{
	*explainer = (struct explainer){
		.causes = { .view = &explainer->selection.view, .keeps_log = true },
		.walk = { .history = &explainer->history, .causes = &explainer->causes },
		.phraser.causes = &explainer->causes,
	};
	struct filter plain = { .has_time = filter->has_time,
				.from = filter->from,
				.to = filter->to,
				.view = filter->view };
	TRY(selection_init(&explainer->selection, database, &plain));
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(database->catalog);
	SCOPED(interval_reader_close) struct interval_reader reader;
	TRY(interval_reader_open(&reader, database));
	return history_load(&explainer->history, &explainer->selection, &reader, run,
			    history_clock_of_run(&sets, run));
}

static uint32_t sentence_of(struct explainer *explainer, uint32_t cause)
{
	struct causes *causes = &explainer->causes;
	for (size_t id = explainer->sentence_of_cause.count; id < causes->all.count; id++)
		causes->all.items[id].shown_node = causes->all.items[id].node;
	vec_extend_to(&explainer->sentence_of_cause, causes->all.count);
	uint32_t *known = &explainer->sentence_of_cause.items[cause];
	if (!*known) {
		const char *text = phraser_sentence(&explainer->phraser, cause, false);
		*known = strpool_id(&explainer->sentences, text, strlen(text));
		vec_extend_to(&explainer->place_of_sentence, *known + 1);
	}
	return *known;
}

static int compare_said(const void *left, const void *right)
{
	const struct said_cause *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->sentence, b->sentence);
}

void explainer_explain(struct explainer *explainer, uint32_t life, struct time_window window)
{
	const struct life_history *thread = history_of_life(&explainer->history, life);
	explainer->said.count = explainer->causes.log.count = 0;
	if (!thread)
		return;
	for (size_t i = history_find_interval(thread, window.from);
	     i < thread->intervals.count && thread->intervals.items[i].start < window.to; i++)
		walk_interval(&explainer->walk, &thread->intervals.items[i], window);
	vec_each(entry, &explainer->causes.log) {
		uint32_t sentence = sentence_of(explainer, entry->cause);
		uint32_t *place = &explainer->place_of_sentence.items[sentence];
		if (!*place) {
			vec_push(&explainer->said, (struct said_cause){ .sentence = sentence });
			*place = (uint32_t)explainer->said.count;
		}
		explainer->said.items[*place - 1].weight += entry->weight;
	}
	vec_each(cause, &explainer->said)
		explainer->place_of_sentence.items[cause->sentence] = 0;
	vec_sort(&explainer->said, compare_said);
}

void explainer_free(struct explainer *explainer)
{
	phraser_free(&explainer->phraser);
	walk_free(&explainer->walk);
	causes_free(&explainer->causes);
	history_free(&explainer->history);
	selection_free(&explainer->selection);
	strpool_free(&explainer->sentences);
	vec_free(&explainer->sentence_of_cause);
	vec_free(&explainer->place_of_sentence);
	vec_free(&explainer->said);
}
