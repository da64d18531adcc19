/* The rows of the filter table that choose threads. */
#pragma once

#include "query/selection.h"

struct error *task_filter_pid(struct selection *selection, struct name_list values);
struct error *task_filter_tid(struct selection *selection, struct name_list values);
struct error *task_filter_comm(struct selection *selection, struct name_list values);
struct error *task_filter_process(struct selection *selection, struct name_list values);
struct error *task_filter_not_comm(struct selection *selection, struct name_list values);
struct error *task_filter_not_process(struct selection *selection, struct name_list values);
