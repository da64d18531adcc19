/* Moves about in a database from the keyboard. */
#pragma once

#include "cli/browse/scope.h"

/* Returns when the user leaves. *command is what shows the last view, and the caller owns it. */
struct error *browse(struct scope *scope, char **command);
