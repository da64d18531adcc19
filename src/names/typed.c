#include "names/typed.h"

#include "base/text.h"
#include "names/name.h"
#include "names/stable.h"

/* Each ellipsis stands for any text. */
static bool fits_around_ellipses(const char *typed, const char *text)
{
	const char *gap = strstr(typed, NAME_ELLIPSIS);
	if (strncmp(typed, text, (size_t)(gap - typed)) != 0)
		return false;
	for (text += gap - typed;; text += gap - typed) {
		typed = gap + strlen(NAME_ELLIPSIS);
		gap = strstr(typed, NAME_ELLIPSIS);
		if (!gap)
			return text_ends_with(text, typed);
		text = memmem(text, strlen(text), typed, (size_t)(gap - typed));
		if (!text)
			return false;
	}
}

static enum name_fit fit_of_form(const char *typed, const char *form)
{
	if (text_equal(typed, form))
		return FIT_FORM;
	if (strstr(typed, NAME_ELLIPSIS)) {
		bool fits = fits_around_ellipses(typed, form) ||
			    fits_around_ellipses(typed, name_ending(form, 1));
		return fits ? FIT_ENDING : FIT_NONE;
	}
	enum name_fit best = FIT_NONE;
	for (const char *found = form; *found && (found = strstr(found, typed)); found++) {
		const char *next = found + strlen(typed);
		bool is_whole = !*next || *next == '(' || text_starts_with(next, " (");
		if (is_whole && found == form)
			return FIT_FORM;
		best = MAX(best, is_whole && strchr(":. ", found[-1]) ? FIT_ENDING : FIT_PART);
	}
	return best;
}

/* Every form begins with a word of the full name, which spares most names their parsing. */
static bool has_first_word(const char *typed, const char *full)
{
	if (text_starts_with(typed, NAME_ELLIPSIS) || *typed == '<')
		return true;
	size_t length = 0;
	while (name_is_word_character(typed[length]) && (uint8_t)typed[length] < 0x80)
		length++;
	return memmem(full, strlen(full), typed, length) || text_starts_with(typed, "JS:");
}

enum name_fit name_fit_of(const char *typed, const char *full, const char *file)
{
	if (text_equal(typed, full))
		return FIT_FULL;
	if (!has_first_word(typed, full))
		return FIT_NONE;
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, full);
	SCOPED(free_at) char *stable = name_stable(full);
	SCOPED(free_at) char *typed_without_tier = name_without_tier(typed);
	if (typed_without_tier && text_equal(typed_without_tier, name.text))
		return FIT_FORM;
	SCOPED(vec_free) struct buffer form = { 0 };
	if (file)
		buffer_printf(&form, "%s (%s)", full, file);
	else
		buffer_puts(&form, full);
	enum name_fit best = fit_of_form(typed, buffer_text(&form));
	/* A clone yields to the function itself. */
	best = MAX(best, MIN(fit_of_form(typed, stable), FIT_ENDING));
	for (enum name_detail detail = NAME_BRIEF; detail < NAME_DETAILS; detail++) {
		form.count = 0;
		name_append_form(&form, &name, full, file, detail);
		enum name_fit fit = fit_of_form(typed, buffer_text(&form));
		/* A few letters may well be in a tag. */
		best = detail >= NAME_TAG && fit == FIT_PART ? best : MAX(best, fit);
	}
	return best;
}
