/* Version 7 says where each CPU's pages lie only after the last of them, so a cut takes that. */
#pragma once

#include "formats/ftrace/dat_file.h"

/* Finds the regions of the next instance in the body of its section, which `section` describes. */
struct error *dat_salvage_regions(struct dat_file *file, struct dat_region section);
