/* Delivers a call that function_graph printed, as a sample and as the edges of its span. */
#pragma once

#include "formats/ftrace/graph_line.h"

struct error *graph_sample_deliver(struct text_stream *stream, struct calls *calls,
				   struct sample_head head, struct graph_call printed);
