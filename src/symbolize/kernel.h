/* Finds the symbols of the kernel, its modules and BPF programs, and looks addresses up. */
#pragma once

#include "symbolize/state.h"

#define HOST_KALLSYMS "/proc/kallsyms"

void kernel_seek(struct symbolizer *symbolizer, uint32_t id);
/* For a location whose dso has been sought. The name lasts as long as the symbolizer. */
struct naming kernel_name(struct symbolizer *symbolizer, const struct location *location);
/* Lets go of a run's kallsyms, once all its locations are named. */
void kernel_release(struct symbolizer *symbolizer, uint32_t run);
