#include "base/choices.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_LISTED 16
#define MAX_LIST_BYTES 400

void choices_add(struct choices *choices, const char *name)
{
	strpool_intern(&choices->names, name);
}

void choices_free(struct choices *choices)
{
	strpool_free(&choices->names);
}

char *choices_list(const struct choices *choices)
{
	struct buffer list = { 0 };
	size_t count = choices->names.strings.count, listed = 0;
	while (listed < MIN(count, MAX_LISTED) && list.count < MAX_LIST_BYTES)
		buffer_join(&list, ", ", choices->names.strings.items[listed++].text);
	if (listed < count)
		buffer_printf(&list, " and %zu more", count - listed);
	return buffer_take(&list);
}

struct error *choices_error(const struct choices *choices, const char *what, const char *typed)
{
	if (!choices->names.strings.count)
		return error_new("no %s '%s'; the capture has none", what, typed);
	struct suggestion suggestion = { .typed = typed };
	vec_each(name, &choices->names.strings)
		suggestion_consider(&suggestion, name->text);
	SCOPED(free_at) char *list = choices_list(choices);
	if (!suggestion.best || isdigit((uint8_t)typed[0]))
		return error_new("no %s '%s'; there are: %s", what, typed, list);
	return error_new("no %s '%s'; did you mean '%s'? There are: %s", what, typed,
			 suggestion.best, list);
}
