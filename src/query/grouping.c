#include "query/grouping.h"

#include "base/text.h"

static const char *thread_name(const struct catalog *catalog, uint32_t thread)
{
	return catalog->threads.items[thread].name;
}

static const char *process_name(const struct catalog *catalog, uint32_t thread)
{
	return catalog_process_of(catalog, thread)->name;
}

static const char *source_file(const struct catalog *catalog, const struct frame *frame)
{
	(void)catalog;
	return frame->file;
}

/* A file or line that several binaries or functions share, as the instances of a template do, is
 * a group for each of them. */
#define EACH_GROUPING(ROW)                                                                         \
	ROW("function", .heading = "Function", .parts = GROUP_FUNCTION | GROUP_DSO)                \
	ROW("dso", .heading = "Binary", .parts = GROUP_DSO)                                        \
	ROW("thread", .heading = "Thread", .parts = GROUP_PID | GROUP_TID,                         \
	    .thread_text = thread_name)                                                            \
	ROW("process", .heading = "Process", .parts = GROUP_PID, .thread_text = process_name)      \
	ROW("cpu", .heading = "CPU", .parts = GROUP_CPU)                                           \
	ROW("file", .heading = "File", .parts = GROUP_DSO, .frame_text = source_file,              \
	    .is_of_source = true)                                                                  \
	ROW("line", .heading = "Line", .parts = GROUP_LINE | GROUP_FUNCTION | GROUP_DSO,           \
	    .frame_text = source_file, .is_of_source = true)

#define AS_GROUPING(word, ...) { .name = word, __VA_ARGS__ },
#define AS_NAME(word, ...) word,
const struct grouping groupings[] = { EACH_GROUPING(AS_GROUPING) };
const char *const grouping_names[] = { EACH_GROUPING(AS_NAME) NULL };

void grouping_prepare_request(const struct grouping *grouping, struct profile_request *request)
{
	request->by_cpu = grouping->parts & GROUP_CPU;
	/* An address belongs to the line of its innermost inlined function. */
	request->filter.view.inlines |= grouping->is_of_source;
}

struct group group_of_frame(const struct grouping *grouping, const struct stack_view *view,
			    const struct frame *frame)
{
	const struct catalog *catalog = view->catalog;
	struct group group = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	if (grouping->frame_text)
		group.text = grouping->frame_text(catalog, frame);
	if (grouping->parts & GROUP_DSO)
		group.dso = catalog_dso_of(catalog, frame->function)->name;
	if (grouping->parts & GROUP_FUNCTION) {
		group.function = function_name(&catalog->functions.items[frame->function]);
		group.function_key = view->function_keys.items[frame->function];
	}
	if (grouping->parts & GROUP_LINE && frame->file)
		group.line = frame->line;
	return group;
}

struct group group_of_task(const struct grouping *grouping, const struct catalog *catalog,
			   uint32_t thread, int32_t cpu)
{
	unsigned parts = grouping->parts;
	return (struct group){
		.text = grouping->thread_text ? grouping->thread_text(catalog, thread) : NULL,
		.pid = parts & GROUP_PID ? catalog_process_of(catalog, thread)->pid : NO_ID,
		.tid = parts & GROUP_TID ? catalog->threads.items[thread].tid : NO_ID,
		.cpu = parts & GROUP_CPU ? cpu : NO_ID,
	};
}

static int32_t task_id(const struct grouping *grouping, const struct group *group)
{
	return grouping->parts & GROUP_TID ? group->tid : group->pid;
}

uint32_t group_number(struct idmap *numbers, const struct grouping *grouping,
		      const struct group *group)
{
	/* Pointers are numbered under the subkey 0, and whole groups under the others. */
	uint32_t text =
		grouping_has_text(grouping) ? idmap_number(numbers, (uintptr_t)group->text, 0) : 0;
	if (!grouping_is_of_frames(grouping))
		return idmap_number(
			numbers, pack_ids((uint32_t)task_id(grouping, group), (uint32_t)group->cpu),
			text + 1);
	/* A function's key stands for its binary too. */
	uint32_t owner = grouping->parts & GROUP_FUNCTION
				 ? group->function_key
				 : idmap_number(numbers, (uintptr_t)group->dso, 0);
	return idmap_number(numbers, pack_ids(owner, group->line), text + 1);
}

int group_compare(const struct group *a, const struct group *b)
{
	const char *left[] = { a->function, a->dso, a->text };
	const char *right[] = { b->function, b->dso, b->text };
	for (size_t i = 0; i < COUNT_OF(left); i++) {
		int order = strcmp(left[i] ? left[i] : "", right[i] ? right[i] : "");
		if (order)
			return order;
	}
	int64_t numbers[][2] = {
		{ a->line, b->line }, { a->pid, b->pid }, { a->tid, b->tid }, { a->cpu, b->cpu }
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (numbers[i][0] != numbers[i][1])
			return COMPARE(numbers[i][0], numbers[i][1]);
	}
	return 0;
}

bool group_is_unknown(const struct grouping *grouping, const struct group *group)
{
	if (grouping->parts & GROUP_CPU)
		return group->cpu == NO_ID;
	const char *name = grouping_has_text(grouping)        ? group->text
			   : grouping->parts & GROUP_FUNCTION ? group->function
							      : group->dso;
	return !name || text_equal(name, UNKNOWN_NAME);
}

char *group_describe(const struct grouping *grouping, const struct group *group)
{
	if (group->cpu != NO_ID)
		return xasprintf("CPU %d", group->cpu);
	if (group->text && grouping->parts & GROUP_LINE)
		return xasprintf("%s:%u in %s", group->text, group->line, group->function);
	if (group->text || group->function)
		return xstrdup(group->text ? group->text : group->function);
	if (task_id(grouping, group) != NO_ID)
		return xasprintf(":%d", task_id(grouping, group));
	return xstrdup(group->dso && !grouping_has_text(grouping) ? group->dso : UNKNOWN_NAME);
}
