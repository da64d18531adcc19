#include "formats/counters/number.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_NUMBER 64

/* A number in the C locale's spelling. */
struct spelling {
	char text[LONGEST_NUMBER + 1];
	size_t size;
};

static size_t copy_digits(struct str *text, struct spelling *out)
{
	size_t count = 0;
	for (; !str_empty(*text) && is_digit(*text->at); count++)
		out->text[out->size++] = *text->at++;
	return count;
}

static bool copy_one_of(struct str *text, const char *characters, struct spelling *out)
{
	if (str_empty(*text) || !strchr(characters, *text->at))
		return false;
	out->text[out->size++] = *text->at++;
	return true;
}

static bool take_group_mark(struct str *text, char decimal_mark)
{
	/* The last are a no-break space, a narrow one and a right quote. */
	return !str_empty(*text) && *text->at != decimal_mark &&
	       (str_take(text, decimal_mark == '.' ? "," : ".") || str_take(text, " ") ||
		str_take(text, "'") || str_take(text, "\xc2\xa0") ||
		str_take(text, "\xe2\x80\xaf") || str_take(text, "\xe2\x80\x99"));
}

/* The last group has three digits. Those before it may have two, as in India. */
static bool copy_whole_part(struct str *text, char mark, struct spelling *out)
{
	bool starts_with_zero = str_starts(*text, "0");
	size_t digits = copy_digits(text, out);
	if (!take_group_mark(text, mark))
		return true;
	if (starts_with_zero || !digits || digits > 3)
		return false;
	do {
		digits = copy_digits(text, out);
	} while ((digits == 2 || digits == 3) && take_group_mark(text, mark));
	return digits == 3;
}

bool number_read(struct str text, char mark, double *out)
{
	if (str_empty(text) || str_size(text) > LONGEST_NUMBER || !is_digit(text.end[-1]))
		return false;
	struct spelling spelling;
	spelling.size = 0;
	if (str_take(&text, "\xe2\x88\x92")) /* a minus sign */
		spelling.text[spelling.size++] = '-';
	else
		copy_one_of(&text, "+-", &spelling);
	if (!copy_whole_part(&text, mark, &spelling))
		return false;
	if (str_take(&text, mark == '.' ? "." : ",")) {
		spelling.text[spelling.size++] = '.';
		copy_digits(&text, &spelling);
	}
	if (copy_one_of(&text, "eE", &spelling)) {
		copy_one_of(&text, "+-", &spelling);
		copy_digits(&text, &spelling);
	}
	if (!str_empty(text))
		return false;
	spelling.text[spelling.size] = '\0';
	char *end;
	*out = strtod(spelling.text, &end);
	return !*end && isfinite(*out);
}

bool number_read_ungrouped(struct str text, double *out)
{
	bool has_comma = str_first(text, ',');
	return !(has_comma && str_first(text, '.')) &&
	       number_read(text, has_comma ? ',' : '.', out);
}

char number_proven_mark(struct str text)
{
	double unused;
	if (!str_first(text, '.') && !str_first(text, ','))
		return 0;
	bool with_point = number_read(text, '.', &unused);
	bool with_comma = number_read(text, ',', &unused);
	return (char)(with_point == with_comma ? 0 : with_point ? '.' : ',');
}

bool number_is_ambiguous(struct str text)
{
	return (str_first(text, '.') || str_first(text, ',')) && number_is_valid(text) &&
	       !number_proven_mark(text);
}

bool number_is_valid(struct str text)
{
	double unused;
	return number_read(text, '.', &unused) || number_read(text, ',', &unused);
}
