#include "views/why/table.h"

#include "base/text.h"
#include "views/trace/sample_values.h"
#include "views/why/phrases.h"

#define NAMED_WITNESSES 3
/* Of a row's time. */
#define NOTABLE_WITNESS 0.1

/* The causes that read alike, or the threads of one name. */
struct tally {
	const char *text;
	int64_t excess, weight;
	uint32_t group; /* for a witness, the id of its sentence */
	const struct cause *first;
};

struct tallies {
	struct tally *items;
	size_t count, capacity;
	struct idmap index;
};

static void tallies_free(struct tallies *tallies)
{
	vec_free(tallies);
	idmap_free(&tallies->index);
}

static void add_to_tally(struct tallies *tallies, struct tally more)
{
	uint32_t id = idmap_number(&tallies->index, (uintptr_t)more.text, more.group);
	if (id > tallies->count) {
		vec_push(tallies, more);
		return;
	}
	tallies->items[id - 1].weight += more.weight;
	tallies->items[id - 1].excess += more.excess;
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;
	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->text, b->text);
}

char *why_describe(const struct why *why)
{
	const struct thread *thread = &why->selection.catalog->threads.items[why->last_thread];
	struct buffer text = { 0 };
	if (why->thread_count == 1)
		buffer_printf(&text, "%s %d", thread->name ? thread->name : "Thread", thread->tid);
	else
		buffer_printf(&text, "%s threads",
			      format_number((double)why->thread_count, STYLE_COUNT).text);
	buffer_printf(&text, ": %s of wall time",
		      format_number((double)why->wall, STYLE_NANOSECONDS).text);
	size_t spans = why->selection.span_count;
	if (spans)
		buffer_printf(&text, " in %s span%s",
			      format_number((double)spans, STYLE_COUNT).text,
			      plural((double)spans));
	if (why->runs.count > 1)
		buffer_printf(&text, ", over %zu runs", why->runs.count);
	return buffer_take(&text);
}

/* "held by a 60%, b 30%", for each sentence by its id; the caller owns the array and each text. */
static struct buffer *describe_witnesses(struct tallies *witnesses, const struct tallies *sentences)
{
	struct buffer *texts = xcalloc(sentences->count + 1, sizeof(*texts));
	SCOPED(free_at) uint8_t *counts = xcalloc(sentences->count + 1, sizeof(*counts));
	vec_sort(witnesses, compare_tallies);
	vec_each(witness, witnesses) {
		const struct tally *sentence = &sentences->items[witness->group - 1];
		double share = (double)witness->weight / (double)sentence->weight;
		if (share < NOTABLE_WITNESS || counts[witness->group] == NAMED_WITNESSES)
			continue;
		const char *opening =
			sentence->first->gap ? "perhaps woken by " : "the CPU was held by ";
		buffer_printf(&texts[witness->group], "%s%s (%.0f%%)",
			      counts[witness->group]++ ? ", " : opening, witness->text,
			      100 * share);
	}
	return texts;
}

static uint32_t id_of_sentence(const struct tallies *sentences, const char *text)
{
	return idmap_get(&sentences->index, (uintptr_t)text, 0);
}

size_t why_put_sentences(struct output *output, const struct why *why, size_t limit)
{
	const struct column columns[] = {
		{ .heading = excess_is_known(&why->excess) ? "Excess" : NULL,
		  .style = STYLE_NANOSECONDS },
		{ .heading = "Share", .style = STYLE_PERCENT },
		{ .heading = "Time", .style = STYLE_NANOSECONDS },
		{ .heading = "Cause", .style = STYLE_WRAPPED },
	};
	const struct causes *causes = &why->causes;
	SCOPED(phraser_free) struct phraser phraser = { .causes = causes };
	SCOPED(strpool_free) struct strpool texts = { 0 };
	SCOPED(tallies_free) struct tallies sentences = { 0 }, witnesses = { 0 };
	vec_each(id, &why->rows) {
		const struct cause *cause = &causes->all.items[*id];
		const char *text = strpool_intern(&texts, phraser_sentence(&phraser, *id, false));
		add_to_tally(&sentences, (struct tally){ .text = text,
							 .excess = excess_of(&why->excess, *id),
							 .weight = cause->weight,
							 .first = cause });
		for (uint32_t at = cause->first_witness; at;
		     at = causes->witnesses.items[at].next) {
			const struct witness *witness = &causes->witnesses.items[at];
			SCOPED(free_at) char *name = phraser_thread_name(&phraser, witness->thread);
			add_to_tally(&witnesses,
				     (struct tally){ .text = strpool_intern(&texts, name),
						     .weight = witness->weight,
						     .group = id_of_sentence(&sentences, text) });
		}
	}
	SCOPED(free_at) struct buffer *notes = describe_witnesses(&witnesses, &sentences);
	vec_sort(&sentences, compare_tallies);

	struct table table = { .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < MIN(limit, sentences.count); i++) {
		const struct tally *sentence = &sentences.items[i];
		struct buffer *note = &notes[id_of_sentence(&sentences, sentence->text)];
		SCOPED(free_at) char *text = xasprintf("%s%s%s", sentence->text,
						       note->count ? "; " : "", buffer_text(note));
		output_row(output, (struct value[]){
					   signed_value(sentence->excess),
					   share_value((double)sentence->weight, (double)why->wall),
					   signed_value(sentence->weight), text_value(text) });
	}
	output_end_table(output);
	for (size_t id = 0; id <= sentences.count; id++)
		vec_free(&notes[id]);
	return sentences.count;
}

/* The values of one row, which last until it is written. */
struct row_writer {
	const struct why *why;
	struct phraser phraser;
	struct arena arena;
};

static struct value name_value(struct row_writer *writer, uint32_t thread)
{
	SCOPED(free_at) char *name = phraser_thread_name(&writer->phraser, thread);
	return text_value(arena_text(&writer->arena, name, strlen(name)));
}

static struct value thread_object(struct row_writer *writer, uint32_t thread, struct value more)
{
	struct value members[] = {
		keyed("tid", id_value(writer->why->selection.catalog->threads.items[thread].tid)),
		keyed("comm", name_value(writer, thread)),
		more,
	};
	return object_value(arena_copy(&writer->arena, members, sizeof(members)),
			    COUNT_OF(members));
}

static struct value stack_of(struct row_writer *writer, const struct cause *cause)
{
	return sample_values_stack(&writer->arena, &writer->why->selection.view, cause->shown_node,
				   false);
}

static struct value via_value(struct row_writer *writer, const struct cause *cause)
{
	SCOPED(vec_free) struct cause_chain chain = { 0 };
	causes_chain(&writer->why->causes, cause->parent, &chain);
	struct value *waits = arena_alloc(&writer->arena, chain.count * sizeof(*waits));
	for (size_t i = 0; i < chain.count; i++) {
		const struct cause *wait = &writer->why->causes.all.items[chain.items[i]];
		waits[i] =
			thread_object(writer, wait->thread, keyed("stack", stack_of(writer, wait)));
	}
	return list_value(waits, chain.count);
}

static int compare_witnesses(const void *left, const void *right)
{
	const struct witness *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->thread, b->thread);
}

static struct value witnesses_value(struct row_writer *writer, uint32_t first)
{
	const struct witness *all = writer->why->causes.witnesses.items;
	SCOPED(vec_free) VEC(struct witness) sorted = { 0 };
	for (uint32_t at = first; at; at = all[at].next)
		vec_push(&sorted, all[at]);
	vec_sort(&sorted, compare_witnesses);
	struct value *items = arena_alloc(&writer->arena, sorted.count * sizeof(*items));
	for (size_t i = 0; i < sorted.count; i++)
		items[i] = thread_object(writer, sorted.items[i].thread,
					 keyed("weight", signed_value(sorted.items[i].weight)));
	return list_value(items, sorted.count);
}

size_t why_put_causes(struct output *output, const struct why *why, size_t limit)
{
	bool has_excess = why->excess.chosen_count;
	const struct column columns[] = {
		{ .key = "weight" },  { .key = has_excess ? "excess" : NULL },
		{ .key = "state" },   { .key = "run" },
		{ .key = "pid" },     { .key = "tid" },
		{ .key = "comm" },    { .key = "text" },
		{ .key = "stack" },   { .key = "via" },
		{ .key = "held_by" }, { .key = "maybe_woken_by" }
	};
	const struct catalog *catalog = why->selection.catalog;
	struct row_writer writer = { .why = why, .phraser.causes = &why->causes };
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < MIN(limit, why->rows.count); i++) {
		const struct cause *cause = &why->causes.all.items[why->rows.items[i]];
		const struct process *process = catalog_process_of(catalog, cause->thread);
		arena_reset(&writer.arena);
		output_row(
			output,
			(struct value[]){
				signed_value(cause->weight),
				excess_is_known(&why->excess)
					? signed_value(excess_of(&why->excess, why->rows.items[i]))
					: (struct value){ 0 },
				text_value(thread_state_names[cause->state]),
				unsigned_value(process->run), id_value(process->pid),
				id_value(catalog->threads.items[cause->thread].tid),
				name_value(&writer, cause->thread),
				text_value(phraser_sentence(&writer.phraser, why->rows.items[i],
							    false)),
				stack_of(&writer, cause), via_value(&writer, cause),
				witnesses_value(&writer, cause->gap ? 0 : cause->first_witness),
				witnesses_value(&writer, cause->gap ? cause->first_witness : 0) });
	}
	output_end_table(output);
	phraser_free(&writer.phraser);
	arena_free(&writer.arena);
	return why->rows.count;
}
