#include "views/top/moved.h"

#include "base/text.h"
#include "output/value.h"

static void append_amount(struct buffer *text, const struct profile *profile,
			  const struct cost *cost)
{
	double whole = profile->sum.weight;
	buffer_printf(text, "%s sample%s (%.1f%%)", format_number(cost->samples, STYLE_COUNT).text,
		      plural(cost->samples), whole != 0 ? 100 * cost->weight / whole : 0);
}

char *moved_cost_describe(const struct profile *profile)
{
	bool is_asked = profile->selection.whole_leaves.count,
	     has_art = profile->moved_from_art.samples != 0;
	if (!is_asked && !has_art)
		return NULL;
	struct buffer text = { 0 };
	buffer_puts(&text, "Moved to callers: ");
	if (is_asked) {
		append_amount(&text, profile, &profile->moved);
		buffer_puts(&text, has_art ? " from hidden frames, and " : " from hidden frames");
	}
	if (has_art) {
		append_amount(&text, profile, &profile->moved_from_art);
		buffer_puts(&text, " from ART's frames, which --show-art-frames keeps");
	}
	return buffer_take(&text);
}
