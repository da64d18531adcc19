/* Each thread's samples in time order, as speedscope's JSON. */
#include "output/escape.h"
#include "output/value.h"
#include "query/call_tree.h"
#include "views/export/export.h"

/* speedscope knows its format by this, and does not fetch it. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

/* Neighbouring samples with one stack. */
struct stretch {
	uint32_t node;
	double weight;
};

struct track {
	uint32_t label; /* of the thread; 0 in input that has none */
	double weight;
	VEC(struct stretch) stretches;
};

struct exporter {
	FILE *stream;
	const struct profile *profile;
	struct call_tree threads, frames; /* only for their labels */
	struct call_labeller thread_labeller, frame_labeller;
	VEC(struct track) tracks;
	struct buffer text;
};

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct exporter *exporter = context;
	if (sample->weight < 0)
		return error_new("a sample has a negative weight, which speedscope does not take");
	uint32_t label = call_label_of_thread(&exporter->thread_labeller, sample->thread);
	while (exporter->tracks.count <= label)
		vec_push(&exporter->tracks,
			 (struct track){ .label = (uint32_t)exporter->tracks.count });
	struct track *track = &exporter->tracks.items[label];
	if (!track->stretches.count || vec_last(&track->stretches)->node != sample->node)
		vec_push(&track->stretches, (struct stretch){ .node = sample->node });
	vec_last(&track->stretches)->weight += sample->weight;
	track->weight += sample->weight;
	return NULL;
}

static void put_string(struct exporter *exporter, const char *before, const char *text)
{
	exporter->text.count = 0;
	escape_json(&exporter->text, text);
	fprintf(exporter->stream, "%s%s", before, buffer_text(&exporter->text));
}

/* Frames count from 0, and labels from 1. This is most of the file, so it avoids printf. */
static void put_stack(struct exporter *exporter, uint32_t node)
{
	const struct stack_node *nodes = exporter->profile->view->nodes.items;
	struct buffer *reversed = &exporter->text;
	reversed->count = 0;
	vec_push(reversed, ']');
	for (; node; node = nodes[node].parent) {
		uint32_t frame =
			call_label_of_frame(&exporter->frame_labeller, nodes[node].frame) - 1;
		do
			vec_push(reversed, (char)('0' + frame % 10));
		while (frame /= 10);
		if (nodes[node].parent)
			vec_push(reversed, ',');
	}
	vec_push(reversed, '[');
	while (reversed->count)
		putc_unlocked(reversed->items[--reversed->count], exporter->stream);
}

static void put_track(struct exporter *exporter, const struct track *track)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "none", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
	};
	FILE *stream = exporter->stream;
	put_string(exporter, "\n{\"type\":\"sampled\",\"name\":",
		   track->label ? exporter->threads.labels.items[track->label].name
				: profile_event_name(exporter->profile));
	fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%s,\"samples\":[",
		units[exporter->profile->unit], format_number(track->weight, STYLE_PLAIN).text);
	vec_each(stretch, &track->stretches) {
		fputs(stretch == track->stretches.items ? "\n" : ",\n", stream);
		put_stack(exporter, stretch->node);
	}
	fputs("],\n\"weights\":[", stream);
	vec_each(stretch, &track->stretches)
		fprintf(stream, "%s%s", stretch == track->stretches.items ? "" : ",",
			format_number(stretch->weight, STYLE_PLAIN).text);
	fputs("]}", stream);
}

static int compare_heavier_first(const void *left, const void *right)
{
	const struct track *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->label, b->label);
}

static void put_document(struct exporter *exporter, const char *name)
{
	put_string(exporter, "{\"$schema\":\"" SCHEMA "\",\"exporter\":\"pdb\",\"name\":", name);
	fputs(",\"activeProfileIndex\":0,\"profiles\":[", exporter->stream);
	vec_sort(&exporter->tracks, compare_heavier_first);
	const char *separator = "";
	vec_each(track, &exporter->tracks) {
		/* speedscope needs one profile, even of nothing. */
		if (!track->stretches.count && exporter->tracks.count > 1)
			continue;
		fputs(separator, exporter->stream);
		put_track(exporter, track);
		separator = ",";
	}
	fputs("],\n\"shared\":{\"frames\":[", exporter->stream);
	each_row(label, &exporter->frames.labels) {
		bool is_first = row_id(&exporter->frames.labels, label) == 1;
		put_string(exporter, is_first ? "\n{\"name\":" : ",\n{\"name\":", label->name);
		if (*label->dso)
			put_string(exporter, ",\"file\":", label->dso);
		fputs("}", exporter->stream);
	}
	fputs("]}}\n", exporter->stream);
}

struct error *export_speedscope(FILE *stream, const struct profile *profile, const char *name)
{
	struct exporter exporter = { .stream = stream, .profile = profile };
	exporter.thread_labeller = (struct call_labeller){ .tree = &exporter.threads,
							   .profile = profile,
							   .options = { ROOT_THREAD } };
	exporter.frame_labeller =
		(struct call_labeller){ .tree = &exporter.frames, .profile = profile };
	call_tree_start(&exporter.threads);
	call_tree_start(&exporter.frames);
	vec_push(&exporter.tracks, (struct track){ 0 });
	struct error *error = profile_each_sample(profile, add_sample, &exporter);
	if (!error)
		put_document(&exporter, name);
	vec_each(track, &exporter.tracks)
		vec_free(&track->stretches);
	vec_free(&exporter.tracks);
	vec_free(&exporter.text);
	call_labeller_free(&exporter.thread_labeller);
	call_labeller_free(&exporter.frame_labeller);
	call_tree_free(&exporter.threads);
	call_tree_free(&exporter.frames);
	return error;
}
