#pragma once

#include "store/catalog.h"

/* Format 1 kept only a note's kind and message. This gives each its id and subject. */
void format1_identify_notes(struct catalog *catalog);
