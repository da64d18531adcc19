/*
 * Stacks that a BPF program has summed in the kernel, as bpftrace and bcc's tools print them: a
 * frame on each line, leaf first, and then the sum.
 */
#pragma once

#include "formats/text/stack.h"

/* "name+12@dir/file.c:3", "address name+12 (binary)", "0x4005d0", and the forms between.
 */
struct error *summed_add_frame(struct text_stack *stack, struct str line, bool in_kernel);

/* Whether the frame is the kernel's and would be the outermost one of a kernel stack. These tools
 * mark the kernel's frames in no other way. */
bool summed_frame_enters_kernel(struct str line);
