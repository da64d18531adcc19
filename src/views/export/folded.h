#pragma once

#include <stdio.h>

#include "query/profile.h"

/* A line "thread;root;...;leaf weight" for each stack, in order of name. */
void write_folded(FILE *stream, const struct profile *profile);
