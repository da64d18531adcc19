/* The decode stage checks the records that a reader lends it, and copies them into a batch. */
#pragma once

#include "import/batch.h"

struct decoder;

/* `arch` overrides what the captures say, and may be NULL. */
struct decoder *decoder_new(const char *arch);
/* Entries point into it, so it must outlast their way through the stages. */
void decoder_free(struct decoder *decoder);

void decoder_begin_run(struct decoder *decoder);
void decoder_begin_capture(struct decoder *decoder);

/* On failure the batch has no more entries than before. */
struct error *decoder_add(struct decoder *decoder, const struct record *record,
			  struct batch *batch);
