#pragma once

#include <stdio.h>

#include "query/profile.h"

/* A line "thread;root;...;leaf weight" for each stack, in order of name. */
void export_folded(FILE *stream, const struct profile *profile);
