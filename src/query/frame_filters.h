/* The rows of the filter table that choose stacks by their frames, or hide frames. */
#pragma once

#include "query/selection.h"

struct error *frame_filter_dso(struct selection *selection, struct name_list values);
struct error *frame_filter_through(struct selection *selection, struct name_list values);
struct error *frame_filter_kernel(struct selection *selection, struct name_list values);
struct error *frame_filter_user(struct selection *selection, struct name_list values);
struct error *frame_filter_focus(struct selection *selection, struct name_list values);
struct error *frame_filter_ignore(struct selection *selection, struct name_list values);
struct error *frame_filter_hide(struct selection *selection, struct name_list values);
/* Keeps the frames that either list names. */
struct error *frame_filter_show(struct selection *selection, struct name_list patterns,
				struct name_list binaries);
