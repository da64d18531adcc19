/* Runs a reader and writes down its records, a line each, for a test to compare. */
#pragma once

#include "formats/reader.h"

/*
 * Expects capture_read() to give `wanted` for the bytes. Facts are left out. The lines are
 *
 *     event NAME UNIT [tracepoint] [uncounted]
 *     NOTE_KIND: MESSAGE
 *     comm|fork|exit|switch PID/TID @TIME
 *     EVENT COMM PID/TID [CPU] @TIME COUNTxWEIGHT | FRAME | FRAME FIELD=VALUE
 *
 * without whatever is unknown. A frame is "function[inlined] path kind file:line".
 */
void assert_bytes_read_as(struct bytes bytes, const char *wanted);
/* The same for only the switches, wakeups, span edges, counter values, losses and labels. */
void assert_bytes_mean(struct bytes bytes, const char *wanted);
void assert_text_reads_as(const char *text, const char *wanted);
/* Expects an error whose message holds `part`. */
void assert_bytes_refused(struct bytes bytes, const char *part);
