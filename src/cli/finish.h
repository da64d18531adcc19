/* How a command ends, be it the program's own or one that `pdb browse` runs. */
#pragma once

#include "base/error.h"

/* Prints the error, if there is one, and frees it. Returns the exit status. */
int program_finish(struct error *error);
