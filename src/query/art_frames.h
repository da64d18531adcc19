/*
 * Shows Java stacks as simpleperf's scripts do. An unbroken run of interpreter frames is hidden
 * if it touches a Java frame, except for a function that a JNI trampoline called. A JIT-compiled
 * method counts as the dex method of the same name, and is dropped if that is its caller.
 */
#pragma once

#include "query/stack_view.h"

bool art_frames_present(const struct catalog *catalog);
bool art_frames_may_hide(const struct catalog *catalog, uint32_t function);
/* Gives every stack of the view its node. */
void art_frames_build_nodes_without(struct stack_view *view, bool inlines);
