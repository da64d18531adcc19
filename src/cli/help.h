#pragma once

#include <stdio.h>

#include "cli/arguments.h"

void help_print_overview(FILE *stream);
void help_print_command(FILE *stream, const struct command *command);
