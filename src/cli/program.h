/* What the main() of pdb and of pdb-fleet share. */
#pragma once

#include "cli/arguments.h"

/* Calls `run` with the words after the program's name, prints its error, and returns the status. */
int program_main(int argc, char **argv, struct error *(*run)(char **words));
/* `words` follow the command's name. */
struct error *program_run_command(const struct command *command, char **words);
