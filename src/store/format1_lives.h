#pragma once

#include "store/catalog.h"

/* Format 1 did not say which rows are one thread. This gives each row its likeliest life. */
void format1_infer_lives(struct catalog *catalog);
