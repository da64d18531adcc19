/* Says why for many stretches of time in one run, each as `pdb why --tid T --time A,B` would. */
#pragma once

#include "views/why/phrases.h"
#include "views/why/walk.h"

struct said_cause {
	uint32_t sentence; /* among the explainer's */
	int64_t weight;
};

/* It must stay where it is. */
struct explainer {
	struct selection selection;
	struct history history;
	struct causes causes;
	struct walk walk;
	struct phraser phraser;
	struct strpool sentences;
	VEC(uint32_t) sentence_of_cause;
	VEC(uint32_t) place_of_sentence; /* in `said`, plus 1 */
	VEC(struct said_cause) said;     /* of the last stretch, largest first */
};

/* Of the filter, only --time and the way to show frames count. Call explainer_free() even if this
 * fails. */
struct error *explainer_load(struct explainer *explainer, const struct database *database,
			     const struct filter *filter, uint32_t run);
/* Sets `said`. */
void explainer_explain(struct explainer *explainer, uint32_t life, struct time_window window);
void explainer_free(struct explainer *explainer);
