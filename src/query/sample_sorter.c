/* A first pass finds how early a time may still come after each stretch of samples. */
#include "query/sample_sorter.h"

#include "base/radix_sort.h"

#define STRETCH_SAMPLES 4096

struct held_field {
	uint32_t id;
	struct field_reading reading;
};

/* One allocation, which ends with the fields' text and bytes. */
struct held_sample {
	int64_t id;
	struct sample_row row;
	size_t field_count;
	struct held_field fields[];
};

struct sorter {
	const struct sample_reader *reader;
	const bool *fields;
	stored_sample_handler handle;
	void *context;

	size_t seen;
	VEC(uint64_t) earliest; /* by stretch: the least key in it or after it */
	VEC(struct keyed_item) held;
	size_t worth_sorting; /* so many held; doubling keeps a wholly shuffled run from being slow
			       */
	VEC(struct field_reading) readings;
};

static uint64_t key_of(const struct sample_row *row)
{
	return (uint64_t)row->time - (uint64_t)NO_TIME;
}

static struct error *note_time(void *context, const struct stored_sample *sample)
{
	struct sorter *sorter = context;
	if (sorter->seen++ % STRETCH_SAMPLES == 0)
		vec_push(&sorter->earliest, UINT64_MAX);
	uint64_t *earliest = vec_last(&sorter->earliest);
	*earliest = MIN(*earliest, key_of(sample->row));
	return NULL;
}

static struct held_sample *copy_of(const struct sorter *sorter, const struct stored_sample *sample)
{
	const struct field_ids *fields = &sorter->reader->events.items[sample->row->event];
	size_t count = 0, data_size = 0;
	vec_each(field, fields) {
		if (sorter->fields && sorter->fields[*field]) {
			count++;
			data_size += sample->fields[*field].data.size + 1;
		}
	}
	struct held_sample *copy =
		xmalloc(sizeof(*copy) + count * sizeof(struct held_field) + data_size);
	uint8_t *data = (uint8_t *)&copy->fields[count];
	*copy = (struct held_sample){ .id = sample->id, .row = *sample->row };
	vec_each(field, fields) {
		if (!sorter->fields || !sorter->fields[*field])
			continue;
		struct field_reading reading = sample->fields[*field];
		if (reading.data.data) {
			reading.data.data = memcpy(data, reading.data.data, reading.data.size + 1);
			data += reading.data.size + 1;
		}
		copy->fields[copy->field_count++] =
			(struct held_field){ .id = *field, .reading = reading };
	}
	return copy;
}

static struct error *release_up_to(struct sorter *sorter, uint64_t last_key)
{
	struct keyed_item *held = sorter->held.items;
	struct error *error = NULL;
	size_t done = 0;
	radix_sort(held, sorter->held.count);
	for (; !error && done < sorter->held.count && held[done].key <= last_key; done++) {
		struct held_sample *sample = (struct held_sample *)held[done].item;
		for (size_t i = 0; i < sample->field_count; i++)
			sorter->readings.items[sample->fields[i].id] = sample->fields[i].reading;
		error = sorter->handle(sorter->context,
				       &(struct stored_sample){ .id = sample->id,
								.row = &sample->row,
								.fields = sorter->readings.items });
		free(sample);
	}
	sorter->held.count -= done;
	sorter->worth_sorting = 2 * sorter->held.count;
	if (done)
		memmove(held, held + done, sorter->held.count * sizeof(*held));
	return error;
}

static struct error *hold(void *context, const struct stored_sample *sample)
{
	struct sorter *sorter = context;
	vec_push(&sorter->held, (struct keyed_item){ .key = key_of(sample->row),
						     .item = copy_of(sorter, sample) });
	size_t stretch = ++sorter->seen / STRETCH_SAMPLES;
	bool is_due = sorter->seen % STRETCH_SAMPLES == 0 && stretch < sorter->earliest.count &&
		      sorter->held.count >= sorter->worth_sorting;
	return is_due ? release_up_to(sorter, sorter->earliest.items[stretch]) : NULL;
}

static void sorter_free(struct sorter *sorter)
{
	vec_each(held, &sorter->held)
		free((void *)held->item);
	vec_free(&sorter->held);
	vec_free(&sorter->earliest);
	vec_free(&sorter->readings);
}

struct error *sample_sorter_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context)
{
	SCOPED(sorter_free) struct sorter sorter = {
		.reader = reader, .fields = query->fields, .handle = handle, .context = context
	};
	struct sample_query of_times = *query;
	of_times.fields = NULL;
	vec_extend_to(&sorter.readings, reader->database->catalog->fields.count);
	TRY(sample_reader_read(reader, &of_times, note_time, &sorter));
	uint64_t *earliest = sorter.earliest.items;
	for (size_t i = sorter.earliest.count; i > 1; i--)
		earliest[i - 2] = MIN(earliest[i - 2], earliest[i - 1]);
	sorter.seen = 0;
	TRY(sample_reader_read(reader, query, hold, &sorter));
	return release_up_to(&sorter, UINT64_MAX);
}
