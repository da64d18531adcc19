/* The tracepoints that begin and end spans. docs/spans.md lists them. */
#pragma once

#include "formats/translation.h"

/* It ends with one that has no name. */
extern const struct translation_rule span_rules[];

/* For an event with no other rule: that of a probe if its sample shows it to be one, else NULL. */
const struct translation_rule *span_rule_for_probe(const struct translation *t);
