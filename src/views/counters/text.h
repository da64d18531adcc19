/* Counters in words, for tables, plots and messages alike. The caller owns each text. */
#pragma once

#include "output/value.h"
#include "views/counters/summary.h"

/* "1,234", "12.35" or "0.00123"; empty for NAN. */
struct number_text counter_format(double value);
/* Null for NAN. */
struct value counter_value(double value);

/* For programs: "3", a pid, or a device's name. NULL for the whole. */
char *counter_instance(const struct counter *counter);
/* For people: "CPU 3", "camera[106]" or "eth0". Empty for the whole. */
char *counter_describe_instance(const struct counter *counter);
/* "%user of CPU 3" */
char *counter_describe(const struct counter *counter);
/* "+2.01 kB/h", in a unit of time that suits the log; and with " [+1.86, +2.15]" if asked. */
char *counter_describe_slope(const struct counter_row *row, bool with_interval);
/* "rising", "levelled off" or "may be rising"; empty if it was not tested. */
const char *counter_trend_word(const struct series_trend *trend);
/* "2.5 s", "90 min" or "4.0 days" */
struct number_text counter_format_duration(double seconds);
