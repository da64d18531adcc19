/* What the translator's rules share. Each makes one record of a tracepoint's sample. */
#pragma once

#include "formats/text/str.h"
#include "formats/translator.h"

/* A tracepoint's sample, and the record that is being made from it. */
struct translation {
	struct translator *translator;
	struct translated_event *event;
	const struct sample_record *sample;
	struct record out; /* its time and task are set, and the rest is not cleared */
	char *name;        /* owned, for `out` to point to */
};

struct translation_rule {
	const char *name; /* without its system; one that ends in "_" is a prefix */
	/* False if the sample lacks what the record needs. */
	bool (*translate)(struct translation *translation);
	int variant;
};

#define MAX_KNOWN_FIELDS 8

struct translated_event {
	const struct translation_rule *rule; /* or NULL */
	const char *suffix; /* what follows the rule's prefix; else the whole name */
	bool is_in_probe_system;
	bool may_be_probe; /* until its first sample has told */
	/* Where the fields that the rule has asked for are among the declared ones. */
	const char *known_names[MAX_KNOWN_FIELDS];
	size_t known_places[MAX_KNOWN_FIELDS];
};

/* NULL if there is none. Here and below, `name` is a string literal. */
const struct field_value *translation_field(const struct translation *t, const char *name);
bool translation_number(const struct translation *t, const char *name, uint64_t *out);
/* Empty if there is none. */
struct str translation_text(const struct translation *t, const char *name);
