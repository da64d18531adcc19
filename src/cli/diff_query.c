#include "cli/diff_query.h"

#include <math.h>

#include "base/text.h"

static const struct option normalize_option = {
	.name = "normalize",
	.type = OPTION_FLAG,
	.help = "compare shares, for recordings of unequal length",
};
static const struct option min_change_option = {
	.name = "min-change",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "the smallest change that is slower or faster (default: 5)",
};
static const struct option noise_option = {
	.name = "noise",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "the noise between runs to assume until repeated runs show it (default: 5)",
};
static const struct option period_option = {
	.name = "period",
	.type = OPTION_NUMBER,
	.placeholder = "N",
	.help = "in folded input, one sample counts as N",
};

const struct option *const comparison_options[] = { &normalize_option, &min_change_option,
						    &noise_option, &period_option, NULL };

struct diff_options diff_options_from(const struct arguments *arguments, double gate)
{
	/* A gate lower than the default could otherwise never close. */
	double min_change = fmin(100 * DIFF_DEFAULT_MIN_CHANGE, gate);
	return (struct diff_options){
		.normalize = option_given(arguments, &normalize_option),
		.min_change = option_number(arguments, &min_change_option, min_change) / 100,
		.noise = option_number(arguments, &noise_option, 100 * DIFF_DEFAULT_NOISE) / 100,
		.period = option_number(arguments, &period_option, 0),
	};
}

/* The first event that has samples on both sides, or NULL. */
static const char *shared_event(struct database *const databases[SIDE_COUNT])
{
	const struct catalog *before = databases[BEFORE]->catalog,
			     *after = databases[AFTER]->catalog;
	each_row(ours, &before->run_events) {
		const char *name = before->events.items[ours->event].name;
		each_row(theirs, &after->run_events) {
			if (ours->samples != 0 && theirs->samples != 0 &&
			    text_equal(name, after->events.items[theirs->event].name))
				return name;
		}
	}
	return NULL;
}

static struct error *open_profile(const struct database *database,
				  const struct profile_request *request, struct profile **out)
{
	struct error *error = profile_open(database, request, out);
	if (error && error->kind != ERROR_USAGE &&
	    !text_starts_with(error->message, database->name))
		error_prefix(error, "%s", database->name);
	return error;
}

struct error *open_both_profiles(struct database *const databases[SIDE_COUNT],
				 struct profile_request request, struct profile *out[SIDE_COUNT])
{
	request.event = request.event ? request.event : shared_event(databases);
	request.filter.may_match_nothing = true;
	each_side(side)
		TRY(open_profile(databases[side], &request, &out[side]));
	if (out[BEFORE]->entries.count || out[AFTER]->entries.count)
		return NULL;
	/* Asked strictly, a side says what there is instead. */
	request.filter.may_match_nothing = false;
	each_side(side) {
		SCOPED(profile_close_at) struct profile *strict = NULL;
		TRY(open_profile(databases[side], &request, &strict));
	}
	return error_new("neither side has samples of %s; `pdb info` may say why",
			 profile_event_name(out[AFTER]));
}
