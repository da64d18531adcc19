#include "formats/translation.h"

#include "base/text.h"

/* The number of fields if there is none. */
static size_t find_field(const struct sample_record *sample, const char *name)
{
	size_t place = 0;
	while (place < sample->field_count && (*sample->fields[place].name != *name ||
					       !text_equal(sample->fields[place].name, name)))
		place++;
	return place;
}

static inline size_t place_of_field(const struct translation *t, const char *name)
{
	struct translated_event *event = t->event;
	for (size_t i = 0; t->sample->has_declared_fields && i < MAX_KNOWN_FIELDS; i++) {
		if (!event->known_names[i]) {
			event->known_names[i] = name;
			event->known_places[i] = find_field(t->sample, name);
		}
		if (event->known_names[i] == name)
			return event->known_places[i];
	}
	return find_field(t->sample, name);
}

const struct field_value *translation_field(const struct translation *t, const char *name)
{
	size_t place = place_of_field(t, name);
	return place < t->sample->field_count ? &t->sample->fields[place] : NULL;
}

bool translation_number(const struct translation *t, const char *name, uint64_t *out)
{
	const struct field_value *field = translation_field(t, name);
	if (!field || field->data.data)
		return false;
	*out = field->number;
	return true;
}

struct str translation_text(const struct translation *t, const char *name)
{
	const struct field_value *field = translation_field(t, name);
	return field && field->data.data ? str_over(field->data)
					 : str_of(field && field->label ? field->label : "");
}
