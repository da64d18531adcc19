#include "query/grouping.h"

#include <stdio.h>

#include "base/choices.h"
#include "base/text.h"
#include "names/name.h"

#define LABEL_PREFIX "label:"
#define FIELD_PREFIX "field:"
#define NONE_NAME "[none]"

static const char *thread_name(const struct catalog *catalog, uint32_t thread)
{
	return catalog->threads.items[thread].name;
}

static const char *process_name(const struct catalog *catalog, uint32_t thread)
{
	return catalog_process_of(catalog, thread)->name;
}

static const char *source_file(struct catalog *catalog, const struct frame *frame)
{
	(void)catalog;
	return frame->file;
}

const char *grouping_directory_of(struct catalog *catalog, const struct frame *frame)
{
	if (!frame->file)
		return NULL;
	SCOPED(vec_free) struct buffer path = { 0 };
	SCOPED(vec_free) VEC(size_t) starts = { 0 }; /* of the parts that a ".." may take back */
	SCOPED(free_at) char *copy =
		xstrndup(frame->file, (size_t)(path_base_name(frame->file) - frame->file));
	bool is_absolute = *copy == '/';
	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (text_equal(part, "..") && starts.count) {
			path.count = starts.items[--starts.count];
		} else if (*part && !text_equal(part, ".")) {
			if (!text_equal(part, ".."))
				vec_push(&starts, path.count);
			buffer_printf(&path, "%s%s", path.count || is_absolute ? "/" : "", part);
		}
	}
	return catalog_text(catalog, path.count ? buffer_text(&path) : is_absolute ? "/" : ".");
}

static const char *part_of_name(struct catalog *catalog, const struct frame *frame,
				char *(*find)(const char *full))
{
	const struct function *function = &catalog->functions.items[frame->function];
	if (!function_is_named(function) || function_is_marker(function))
		return NULL;
	SCOPED(free_at) char *part = find(function->name);
	return catalog_text(catalog, part ? part : NONE_NAME);
}

static const char *class_name(struct catalog *catalog, const struct frame *frame)
{
	return part_of_name(catalog, frame, name_class);
}

static const char *package_name(struct catalog *catalog, const struct frame *frame)
{
	return part_of_name(catalog, frame, name_package);
}

/* A file or line that several binaries or functions share, as the instances of a template do, is
 * a group for each of them. */
static const struct key_kind kinds[] = {
	{ .name = "function", .heading = "Function", .parts = GROUP_FUNCTION | GROUP_DSO },
	{ .name = "dso", .heading = "Binary", .parts = GROUP_DSO },
	{ .name = "thread",
	  .heading = "Thread",
	  .parts = GROUP_PID | GROUP_TID,
	  .source = KEY_OF_TASK,
	  .thread_text = thread_name },
	{ .name = "process",
	  .heading = "Process",
	  .parts = GROUP_PID,
	  .source = KEY_OF_TASK,
	  .thread_text = process_name },
	{ .name = "comm", .heading = "Name", .source = KEY_OF_TASK, .thread_text = thread_name },
	{ .name = "cpu", .heading = "CPU", .parts = GROUP_CPU },
	{ .name = "context", .heading = "Context", .source = KEY_OF_CONTEXT },
	{ .name = "file",
	  .heading = "File",
	  .parts = GROUP_DSO,
	  .source = KEY_OF_FILE,
	  .frame_text = source_file },
	{ .name = "line",
	  .heading = "Line",
	  .parts = GROUP_LINE | GROUP_FUNCTION | GROUP_DSO,
	  .source = KEY_OF_FILE,
	  .frame_text = source_file },
	{ .name = "directory",
	  .heading = "Directory",
	  .source = KEY_OF_DIRECTORY,
	  .frame_text = grouping_directory_of },
	{ .name = "class", .heading = "Class", .source = KEY_OF_CODE, .frame_text = class_name },
	{ .name = "package",
	  .heading = "Package",
	  .source = KEY_OF_CODE,
	  .frame_text = package_name },
};
static const struct key_kind label_kind = { .source = KEY_OF_LABEL };
static const struct key_kind field_kind = { .source = KEY_OF_FIELD };

const struct grouping grouping_by_function = { .keys = { { .kind = kinds, .name = "function" } },
					       .key_count = 1,
					       .parts = GROUP_FUNCTION | GROUP_DSO,
					       .is_of_frames = true,
					       .heading = "Function" };

const char *grouping_key_name(size_t index)
{
	return index < COUNT_OF(kinds) ? kinds[index].name : NULL;
}

static bool is_of_frames(const struct key_kind *kind)
{
	return kind->frame_text || kind->parts & GROUP_DSO;
}

static struct group_key key_named(const char *name)
{
	if (text_starts_with(name, LABEL_PREFIX))
		return (struct group_key){ .kind = &label_kind,
					   .name = name + strlen(LABEL_PREFIX) };
	if (text_starts_with(name, FIELD_PREFIX))
		return (struct group_key){ .kind = &field_kind,
					   .name = name + strlen(FIELD_PREFIX) };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (text_equal(kinds[i].name, name))
			return (struct group_key){ .kind = &kinds[i], .name = name };
	}
	return (struct group_key){ .kind = &field_kind, .name = name };
}

static struct error *add_key(struct grouping *grouping, const char *name)
{
	struct group_key key = key_named(name);
	if (!*key.name)
		return error_usage(
			"a key to group by has no name; write them as cpu,function or label:device");
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i].kind == key.kind &&
		    text_equal(grouping->keys[i].name, key.name))
			return error_usage("the key '%s' is given twice", name);
	}
	if (grouping->key_count == MAX_GROUP_KEYS)
		return error_usage("there may be at most %d keys to group by", MAX_GROUP_KEYS);
	grouping->keys[grouping->key_count++] = key;
	grouping->parts |= key.kind->parts;
	grouping->is_of_frames |= is_of_frames(key.kind);
	grouping->is_of_tasks |= !is_of_frames(key.kind);
	grouping->is_of_source |=
		key.kind->source == KEY_OF_FILE || key.kind->source == KEY_OF_DIRECTORY;
	size_t length = strlen(grouping->heading);
	const char *heading = key.kind->heading ? key.kind->heading : key.name;
	if (length + strlen(", ") + strlen(heading) < sizeof(grouping->heading))
		snprintf(grouping->heading + length, sizeof(grouping->heading) - length, "%s%s",
			 length ? ", " : "", heading);
	return NULL;
}

struct error *grouping_parse(const char *list, struct grouping **out)
{
	list = list ? list : kinds->name;
	size_t size = strlen(list) + 1;
	struct grouping *grouping = *out = xcalloc(1, sizeof(*grouping) + size);
	for (char *rest = memcpy(grouping + 1, list, size), *name; (name = strsep(&rest, ","));)
		TRY(add_key(grouping, name + strspn(name, " ")));
	return NULL;
}

static struct error *check_field(const struct catalog *catalog, const bool *events,
				 const char *name)
{
	SCOPED(choices_free) struct choices keys = { 0 }, owners = { 0 };
	each_row(field, &catalog->fields) {
		if (events[field->event] && text_equal(field->name, name))
			return NULL;
		choices_add(&keys, events[field->event] ? field->name : NULL);
		choices_add(&owners, text_equal(field->name, name)
					     ? catalog->events.items[field->event].name
					     : NULL);
	}
	SCOPED(free_at) char *list = choices_list(&owners);
	if (*list)
		return error_new("the field '%s' is of other events: %s", name, list);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		choices_add(&keys, kinds[i].name);
	return choices_error(&keys, "key or field", name);
}

static struct error *check_label(const struct labelled_runs *runs, const char *key)
{
	SCOPED(choices_free) struct choices keys = { 0 };
	each_row(labels, runs) {
		if (run_labels_find(labels, key))
			return NULL;
		vec_each(label, labels)
			choices_add(&keys, label->key);
	}
	return choices_error(&keys, "label", key);
}

struct error *grouping_check(const struct grouping *grouping, const struct selection *selection,
			     const bool *events)
{
	for (size_t i = 0; i < grouping->key_count; i++) {
		const struct group_key *key = &grouping->keys[i];
		if (key->kind == &field_kind)
			TRY(check_field(selection->catalog, events, key->name));
		if (key->kind == &label_kind)
			TRY(check_label(&selection->traits->run_labels, key->name));
	}
	return NULL;
}

struct error *grouping_check_profile(const struct grouping *grouping, const struct profile *profile)
{
	SCOPED(free_at) bool *events = xcalloc(profile->catalog->events.count, sizeof(bool));
	vec_each(event, &profile->events->events)
		events[*event] = true;
	struct error *error = grouping_check(grouping, &profile->selection, events);
	if (error)
		error->kind = ERROR_USAGE;
	return error;
}

void grouping_prepare_request(const struct grouping *grouping, struct profile_request *request)
{
	struct filter *filter = &request->filter;
	request->by_cpu = grouping->parts & GROUP_CPU;
	filter->view.may_be_coarse &= !(grouping->parts & GROUP_LINE);
	for (size_t i = 0; i < grouping->key_count; i++) {
		enum key_source source = grouping->keys[i].kind->source;
		/* An address belongs to the line of its innermost inlined function. */
		filter->view.inlines |= source == KEY_OF_FILE ||
					(source == KEY_OF_DIRECTORY && !request->refuses_inlines);
		filter->traits.context |= source == KEY_OF_CONTEXT;
		filter->traits.run_labels |= source == KEY_OF_LABEL;
		filter->traits.fields[i] = source == KEY_OF_FIELD ? grouping->keys[i].name : NULL;
	}
}

struct group group_of_frame(const struct grouping *grouping, const struct selection *selection,
			    const struct frame *frame)
{
	struct catalog *catalog = selection->database->catalog;
	struct group group = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i].kind->frame_text)
			group.values[i].text = grouping->keys[i].kind->frame_text(catalog, frame);
	}
	if (grouping->parts & GROUP_DSO)
		group.dso = catalog_dso_of(catalog, frame->function)->name;
	if (grouping->parts & GROUP_FUNCTION) {
		group.functions = selection->view.functions;
		group.function = function_rows_get(group.functions, frame->function).name;
		group.function_key = selection->view.function_keys.items[frame->function];
	}
	if (grouping->parts & GROUP_LINE && frame->file)
		group.line = frame->line;
	return group;
}

struct group group_of_function(const struct selection *selection, uint32_t function)
{
	return group_of_frame(GROUPING_BY_FUNCTION, selection,
			      &(struct frame){ .function = function });
}

struct group group_of_task(const struct grouping *grouping, const struct selection *selection,
			   struct sample_origin origin)
{
	const struct catalog *catalog = selection->catalog;
	const struct process *process = catalog_process_of(catalog, origin.thread);
	const struct traits *traits = &selection->traits->all.items[origin.traits];
	unsigned parts = grouping->parts;
	struct group group = {
		.pid = parts & GROUP_PID ? process->pid : NO_ID,
		.tid = parts & GROUP_TID ? catalog->threads.items[origin.thread].tid : NO_ID,
		.cpu = parts & GROUP_CPU ? origin.cpu : NO_ID,
	};
	for (size_t i = 0; i < grouping->key_count; i++) {
		const struct group_key *key = &grouping->keys[i];
		struct key_value *value = &group.values[i];
		if (key->kind->source == KEY_OF_TASK)
			value->text = key->kind->thread_text(catalog, origin.thread);
		else if (key->kind->source == KEY_OF_CONTEXT)
			value->text = work_context_names[traits->context];
		else if (key->kind->source == KEY_OF_LABEL)
			value->text = run_labels_find(
				&selection->traits->run_labels.items[process->run], key->name);
		else if (key->kind->source == KEY_OF_FIELD)
			*value = traits->fields[i];
	}
	return group;
}

struct group group_join(const struct grouping *grouping, const struct group *of_frame,
			const struct group *of_task)
{
	struct group group = *of_frame;
	group.pid = of_task->pid;
	group.tid = of_task->tid;
	group.cpu = of_task->cpu;
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (!is_of_frames(grouping->keys[i].kind))
			group.values[i] = of_task->values[i];
	}
	return group;
}

uint32_t group_number(struct idmap *numbers, const struct grouping *grouping,
		      const struct group *group)
{
	/* Each member in turn is numbered under the number of those before it. */
	unsigned parts = grouping->parts;
	uint32_t number = 0;
	/* A function's key stands for its binary too. */
	if (parts & GROUP_FUNCTION)
		number = idmap_number(numbers, pack_ids(group->function_key, group->line), number);
	else if (parts & GROUP_DSO)
		number = idmap_number(numbers, (uintptr_t)group->dso, number);
	if (parts & (GROUP_PID | GROUP_CPU))
		number = idmap_number(
			numbers,
			pack_ids((uint32_t)(parts & GROUP_TID ? group->tid : group->pid),
				 (uint32_t)group->cpu),
			number);
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i].kind->source)
			number = idmap_number(numbers, (uintptr_t)group->values[i].text, number);
	}
	return number;
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int group_compare(const struct group *a, const struct group *b)
{
	int order = compare_texts(a->function, b->function);
	order = order ? order : compare_texts(a->dso, b->dso);
	order = order ? order
		      : compare_texts(group_function_row(a).file, group_function_row(b).file);
	for (size_t i = 0; !order && i < MAX_GROUP_KEYS; i++) {
		order = COMPARE(a->values[i].number, b->values[i].number);
		order = order ? order : compare_texts(a->values[i].text, b->values[i].text);
	}
	int64_t numbers[][2] = {
		{ a->line, b->line }, { a->pid, b->pid }, { a->tid, b->tid }, { a->cpu, b->cpu }
	};
	for (size_t i = 0; !order && i < COUNT_OF(numbers); i++)
		order = COMPARE(numbers[i][0], numbers[i][1]);
	return order;
}

/* NULL if it has none. */
static const char *name_of_key(const struct grouping *grouping, const struct group *group,
			       size_t key)
{
	const struct key_kind *kind = grouping->keys[key].kind;
	return kind->source                   ? group->values[key].text
	       : kind->parts & GROUP_FUNCTION ? group->function
	       : kind->parts & GROUP_DSO      ? group->dso
					      : NULL;
}

static bool may_have_none(const struct key_kind *kind)
{
	return kind->source == KEY_OF_LABEL || kind->source == KEY_OF_FIELD;
}

bool group_lacks_key(const struct grouping *grouping, const struct group *group, size_t key)
{
	const struct key_kind *kind = grouping->keys[key].kind;
	if (kind->parts & GROUP_CPU)
		return group->cpu == NO_ID;
	const char *name = name_of_key(grouping, group, key);
	return !may_have_none(kind) && (!name || text_equal(name, UNKNOWN_NAME));
}

bool group_is_unknown(const struct grouping *grouping, const struct group *group)
{
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (group_lacks_key(grouping, group, i))
			return true;
	}
	return false;
}

char *group_describe_key(const struct grouping *grouping, const struct group *group, size_t key)
{
	const struct key_kind *kind = grouping->keys[key].kind;
	const char *name = name_of_key(grouping, group, key);
	int32_t id = kind->parts & GROUP_TID ? group->tid : group->pid;
	if (kind->parts & GROUP_CPU && group->cpu != NO_ID)
		return xasprintf("CPU %d", group->cpu);
	if (kind->parts & GROUP_LINE)
		return name ? xasprintf("%s:%u in %s", name, group->line,
					group_shown_function(group))
			    : xstrdup(group->function ? group_shown_function(group) : UNKNOWN_NAME);
	if (name)
		return xstrdup(kind->parts & GROUP_FUNCTION ? group_shown_function(group) : name);
	if (kind->parts & GROUP_PID && id != NO_ID)
		return xasprintf(":%d", id);
	return xstrdup(may_have_none(kind) ? NONE_NAME : UNKNOWN_NAME);
}

struct function_row group_function_row(const struct group *group)
{
	return group->functions ? function_rows_get(group->functions, group->function_key)
				: (struct function_row){ .name = group->function };
}

const char *group_shown_function(const struct group *group)
{
	if (group->shown || !group->functions)
		return group->shown ? group->shown : group->function;
	return function_rows_shown(group->functions, group->function_key);
}

char *group_describe(const struct grouping *grouping, const struct group *group)
{
	struct buffer text = { 0 };
	for (size_t i = 0; i < grouping->key_count; i++) {
		SCOPED(free_at) char *value = group_describe_key(grouping, group, i);
		bool is_named = may_have_none(grouping->keys[i].kind);
		buffer_printf(&text, "%s%s%s%s", i ? ", " : "",
			      is_named ? grouping->keys[i].name : "", is_named ? "=" : "", value);
	}
	return buffer_take(&text);
}
