#include "formats/ftrace/survey.h"

#include "formats/ftrace/graph_line.h"
#include "formats/ftrace/line.h"

/* A systrace page leaves a blank line for each of its viewer's. */
#define PEEK_BYTES (256 << 10)

struct surveying {
	struct ftrace_survey *survey;
	bool may_have_overrun;
};

static struct cpu_start *start_of(struct ftrace_survey *survey, int32_t cpu)
{
	uint32_t id = idmap_number(&survey->index, (uint32_t)cpu, 0);
	if (id > survey->cpus.count)
		vec_push(&survey->cpus, (struct cpu_start){ .cpu = cpu,
							    .time = NO_TIME,
							    .task.kernel_tid = NO_ID });
	return &survey->cpus.items[id - 1];
}

static void see_entry(struct surveying *state, const struct sample_head *head)
{
	struct cpu_start *start = start_of(state->survey, head->cpu);
	if (start->time == NO_TIME && head->time != NO_TIME) {
		start->time = head->time;
		state->survey->seen_cpus++;
	}
	if (start->task.kernel_tid == NO_ID && head->tid != NO_ID)
		start->task = ftrace_task_of(head->tid, head->comm);
}

static void see_header(struct surveying *state, struct str line)
{
	struct ftrace_survey *survey = state->survey;
	uint64_t overwritten;
	struct str cpus = { str_find(line, "#P:"), line.end };
	if (cpus.at && str_take(&cpus, "#P:"))
		str_take_decimal(&cpus, &survey->announced_cpus);
	survey->is_graph |= str_starts(line, "# tracer: function_graph");
	survey->seen_cpus += str_starts(line, "CPU ") && str_ends(line, " is empty");
	survey->has_overrun |= str_starts(line, "##### CPU ");
	if (ftrace_parse_counts(line, &overwritten)) {
		survey->has_overrun |= overwritten > 0;
		state->may_have_overrun = overwritten;
	} else if (str_starts(line, "# tracer: ")) {
		state->may_have_overrun = !survey->is_graph;
	} else if (str_take(&line, "cpus=")) {
		state->may_have_overrun = str_take_decimal(&line, &survey->announced_cpus);
	}
}

static void see_line(struct surveying *state, struct str line)
{
	struct ftrace_survey *survey = state->survey;
	struct ftrace_line entry;
	struct graph_line graph;
	struct ftrace_gap gap;
	if (ftrace_parse_line(line, &entry)) {
		see_entry(state, &entry.head);
	} else if (graph_parse_line(line, &graph) && (graph.has_columns || survey->is_graph)) {
		survey->lacks_tasks |= graph.head.tid == NO_ID;
		if (graph.kind == GRAPH_SWITCH) {
			graph.head.tid = graph.previous_tid;
			graph.head.comm = graph.previous_comm;
		}
		see_entry(state, &graph.head);
	} else if (ftrace_parse_gap(line, &gap)) {
		struct cpu_start *start = start_of(survey, gap.cpu);
		start->follows_gap |= start->time == NO_TIME;
	} else {
		see_header(state, str_trim(line));
	}
}

static bool knows_enough(const struct surveying *state)
{
	const struct ftrace_survey *survey = state->survey;
	bool saw_all = survey->announced_cpus && survey->seen_cpus >= survey->announced_cpus;
	return !survey->lacks_tasks && (!state->may_have_overrun || saw_all);
}

struct error *ftrace_survey_take(struct ftrace_survey *survey, struct input *input)
{
	struct surveying state = { .survey = survey };
	struct bytes start;
	TRY(input_peek(input, PEEK_BYTES, &start));
	struct lines lines = lines_of(start);
	for (struct str line; lines_take(&lines, &line) && !lines.unended;)
		see_line(&state, line);
	if (!knows_enough(&state) && start.size >= PEEK_BYTES) {
		uint64_t seen = lines.number - lines.unended;
		TRY(input_make_seekable(input));
		lines = (struct lines){ .input = input };
		for (struct str line = str_of(""); line.at && !knows_enough(&state);) {
			TRY(lines_next(&lines, &line));
			if (line.at && lines.number > seen)
				see_line(&state, line);
		}
		input_seek(input, 0);
	}
	vec_each(cpu, &survey->cpus)
		cpu->follows_gap |= survey->has_overrun;
	return NULL;
}

void ftrace_survey_free(struct ftrace_survey *survey)
{
	vec_free(&survey->cpus);
	idmap_free(&survey->index);
}
