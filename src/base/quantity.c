#include "base/quantity.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

struct suffix {
	const char *names; /* each with a space on either side */
	double factor;
};

static const struct suffix size_suffixes[] = {
	{ " b ", 1 },
	{ " k kb kib ", 0x1p10 },
	{ " m mb mib ", 0x1p20 },
	{ " g gb gib ", 0x1p30 },
	{ " t tb tib ", 0x1p40 },
	{ 0 },
};

static const struct suffix time_suffixes[] = {
	{ " ns ", 1e-9 },  { " us ", 1e-6 }, { " ms ", 1e-3 }, { " s ", 1 },
	{ " m min ", 60 }, { " h ", 3600 },  { " d ", 86400 }, { 0 },
};

bool quantity_parse(const char *text, enum quantity quantity, double *out)
{
	const struct suffix *suffix = quantity == QUANTITY_SIZE ? size_suffixes : time_suffixes;
	char *unit;
	double number = strtod(text, &unit), factor = !*unit;
	SCOPED(free_at) char *word = xasprintf(" %s ", unit + strspn(unit, " "));
	for (; suffix->names; suffix++) {
		if (strcasestr(suffix->names, word))
			factor = suffix->factor;
	}
	*out = number * factor;
	return unit != text && factor > 0 && number >= 0 && isfinite(*out);
}
