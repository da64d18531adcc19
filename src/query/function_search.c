#include "query/function_search.h"

#include "base/choices.h"
#include "base/text.h"

enum closeness { UNRELATED, ANY_PART, LAST_PART, WITHOUT_PARAMETERS, WHOLE_NAME };

static enum closeness closeness_of(const char *name, const char *typed)
{
	if (text_equal(name, typed))
		return WHOLE_NAME;
	enum closeness best = UNRELATED;
	for (const char *found = name; *found && (found = strstr(found, typed)); found++) {
		char next = found[strlen(typed)];
		enum closeness closeness = ANY_PART;
		if (found == name && next == '(')
			closeness = WITHOUT_PARAMETERS;
		else if (found > name && strchr(":. ", found[-1]) && (!next || next == '('))
			closeness = LAST_PART;
		best = MAX(best, closeness);
	}
	return best;
}

struct error *function_search_name(const struct catalog *catalog, const bool *eligible,
				   const char *typed, const char **out)
{
	SCOPED(choices_free) struct choices candidates = { 0 };
	enum closeness best = UNRELATED;
	each_row(function, &catalog->functions) {
		if (!eligible[row_id(&catalog->functions, function)])
			continue;
		enum closeness closeness = closeness_of(function_name(function), typed);
		if (closeness > best)
			choices_free(&candidates);
		best = MAX(best, closeness);
		if (closeness == best) {
			*out = function_name(function);
			choices_add(&candidates, *out);
		}
	}
	if (best == UNRELATED)
		return choices_error(&candidates, "function", typed);
	if (candidates.names.strings.count == 1)
		return NULL;
	SCOPED(free_at) char *list = choices_list(&candidates);
	return error_new("'%s' could be any of these functions: %s", typed, list);
}
