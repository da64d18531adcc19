/* UTF-16, which PowerShell's > writes, as an input filter that gives UTF-8. */
#pragma once

#include "base/input.h"

/* Adds that filter if the input needs it. */
struct error *utf16_take_off(struct input *input, bool *was_utf16);
