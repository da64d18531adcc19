/* What a span was made from. Databases hold the name. */
#pragma once

enum span_source {
	SPAN_MARKER, /* the program's own: atrace markers, track events and trace events */
	SPAN_SYSCALL,
	SPAN_IRQ,
	SPAN_SOFTIRQ,
	SPAN_FUNCTION, /* function_graph */
	SPAN_PROBE,
	SPAN_WORKQUEUE,
	SPAN_BLOCK,
	SPAN_BINDER,
	SPAN_SOURCES,
};
extern const char *const span_source_names[];

/* The subject of the notes about spans. */
#define SPANS_SUBJECT "spans"
