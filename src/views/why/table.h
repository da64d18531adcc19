/* The result of `pdb why`: sentences for people, and whole stacks for programs. */
#pragma once

#include "output/output.h"
#include "views/why/why.h"

/* "main 4711: 2.95 s of wall time". The caller owns it. */
char *why_describe(const struct why *why);

/* Each writes at most `limit` rows, and returns how many there are. */
size_t why_put_sentences(struct output *output, const struct why *why, size_t limit);
size_t why_put_causes(struct output *output, const struct why *why, size_t limit);
