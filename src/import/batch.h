/*
 * Records on their way through the stages. A batch owns what its entries point to, and belongs to
 * one stage at a time, which adds what it has found out.
 */
#pragma once

#include "base/arena.h"
#include "import/address_space.h"
#include "store/sample.h"

/* A function and those inlined into it, as the capture named them. */
struct named_location {
	uint32_t number; /* from 1; equal frames have equal numbers throughout an import */
	uint32_t frame_count;
	const struct named_frame *frames; /* innermost first; given only when the number is new */
};

/* A sample's field of type FIELD_CODE. */
struct code_field {
	uint32_t position; /* among the sample's fields */
	bool is_call_site;
	struct named_location name; /* its number is 0 if the field holds an address */
};

/* A record's thread, as it was just after that record. All zeroes if it is unknown. */
struct task_view {
	/* Ids in the catalog, each 0 until there has been a sample to store with it. */
	uint32_t thread, life, process;
	bool is_main, has_exited;
};

/* The record comes last, since most kinds use only its start and the rest is then never touched. */
struct batch_entry {
	/* From the tasks stage. */
	struct task_view task;
	const struct process_maps *maps; /* of a sample, or a span with code */

	/* From the intern stage. */
	uint32_t stack;    /* of a sample */
	uint32_t location; /* of a span's code */

	/* From the store stage, for a sample or an event. Valid until the next entry is stored. */
	const struct capture_event *event;

	/* From the decode stage. All but the record are for samples. */
	const struct named_location *names; /* root first; they replace record.sample.frames */
	/* Those of the fields, whose locations are from the intern stage. record.sample.fields has
	 * only names and types, and is NULL if they are as in the event's last sample with fields.
	 */
	struct field_row *values;
	struct code_field *code_fields;
	struct user_stack *user_stack; /* if it has user registers; the unwind stage fills it in */
	uint32_t name_count;
	uint16_t code_field_count;
	bool lacks_stack;   /* as most samples of a trace do; it has no `names` either */
	bool repeats_stack; /* its stack is that of the sample before, and was not copied */
	struct record record;
};

/* All zeroes is an empty batch. */
struct batch {
	VEC(struct batch_entry) entries;
	VEC(struct process_maps *) held_maps;
	struct arena arena;
	size_t bytes; /* of the entries and what they point to */
	bool has_user_stacks;
};

/* The entry is valid until the next is added. Its pointers are still the record's. */
struct batch_entry *batch_add(struct batch *batch, const struct record *record);

/* What these return lasts until the batch is cleared. */
void *batch_alloc(struct batch *batch, size_t size);
void *batch_copy(struct batch *batch, const void *data, size_t size);
const char *batch_text(struct batch *batch, const char *text); /* NULL stays NULL */
struct process_maps *batch_hold_maps(struct batch *batch, struct process_maps maps);

/* Both let go of the maps, so they are for the tasks stage's thread. The first keeps the memory. */
void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);
