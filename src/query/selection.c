#include "query/selection.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>

#include "base/choices.h"
#include "base/text.h"

/* Rows of the catalog that a list of names chooses among. */
struct chooser {
	const char *what;
	size_t count;
	/* NULL if the row has none. `space` is for a name that must be made up. */
	const char *(*name_of)(const struct catalog *catalog, uint32_t row, char space[static 16]);
};

static const char *number_name(int32_t number, char space[static 16])
{
	snprintf(space, 16, "%d", number);
	return number == NO_ID ? NULL : space;
}

static const char *pid_of(const struct catalog *catalog, uint32_t thread, char space[static 16])
{
	return number_name(catalog_process_of(catalog, thread)->pid, space);
}

static const char *tid_of(const struct catalog *catalog, uint32_t thread, char space[static 16])
{
	return number_name(catalog->threads.items[thread].tid, space);
}

static const char *comm_of(const struct catalog *catalog, uint32_t thread, char space[static 16])
{
	*space = '\0';
	return catalog->threads.items[thread].name;
}

static const char *dso_name_of(const struct catalog *catalog, uint32_t dso, char space[static 16])
{
	*space = '\0';
	return catalog->dsos.items[dso].name;
}

static bool mark_named(const struct catalog *catalog, const struct chooser *chooser,
		       const char *wanted, bool *marks)
{
	bool found = false;
	for (uint32_t row = 1; row < chooser->count; row++) {
		char space[16];
		const char *name = chooser->name_of(catalog, row, space);
		if (name && text_equal(name, wanted))
			found = marks[row] = true;
	}
	return found;
}

static struct error *no_such_name(const struct catalog *catalog, const struct chooser *chooser,
				  const char *wanted)
{
	SCOPED(choices_free) struct choices choices = { 0 };
	for (uint32_t row = 1; row < chooser->count; row++)
		choices_add(&choices, chooser->name_of(catalog, row, (char[16]){ 0 }));
	return choices_error(&choices, chooser->what, wanted);
}

/* Clears kept[row] for every row that the list does not name. */
static struct error *keep_named(const struct catalog *catalog, const struct filter *filter,
				struct chooser chooser, struct name_list list, bool *kept)
{
	SCOPED(free_at) bool *marks = xcalloc(chooser.count, sizeof(*marks));
	for (size_t i = 0; i < list.count; i++) {
		if (mark_named(catalog, &chooser, list.items[i], marks))
			continue; /* the comma, if any, was part of the name */
		SCOPED(free_at) char *copy = xstrdup(list.items[i]);
		for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
			if (!mark_named(catalog, &chooser, name, marks) &&
			    !filter->may_match_nothing)
				return no_such_name(catalog, &chooser, name);
		}
	}
	for (size_t row = 0; list.count && row < chooser.count; row++)
		kept[row] &= marks[row];
	return NULL;
}

static struct error *select_threads(struct selection *selection)
{
	const struct catalog *catalog = selection->catalog;
	const struct filter *filter = &selection->filter;
	size_t count = catalog->threads.count;
	if (filter->run >= catalog->runs.count)
		return error_new("no run %u; the last is run %zu", filter->run,
				 catalog->runs.count - 1);
	vec_extend_to(&selection->kept_threads, count);
	bool *kept = selection->kept_threads.items;
	for (uint32_t thread = 1; thread < count; thread++)
		kept[thread] =
			!filter->run || catalog_process_of(catalog, thread)->run == filter->run;
	TRY(keep_named(catalog, filter, (struct chooser){ "pid", count, pid_of }, filter->pids,
		       kept));
	TRY(keep_named(catalog, filter, (struct chooser){ "tid", count, tid_of }, filter->tids,
		       kept));
	return keep_named(catalog, filter, (struct chooser){ "thread name", count, comm_of },
			  filter->comms, kept);
}

struct error *filter_choose_dsos(const struct filter *filter, const struct catalog *catalog,
				 bool *kept)
{
	each_row(dso, &catalog->dsos)
		kept[row_id(&catalog->dsos, dso)] =
			dso_kind_is_kernel(dso->kind) ? !filter->user_only : !filter->kernel_only;
	return keep_named(catalog, filter,
			  (struct chooser){ "binary", catalog->dsos.count, dso_name_of },
			  filter->dsos, kept);
}

static struct error *select_leaves(struct selection *selection)
{
	SCOPED(free_at) bool *kept = xcalloc(selection->catalog->dsos.count, sizeof(*kept));
	TRY(filter_choose_dsos(&selection->filter, selection->catalog, kept));
	bool keeps_all = !filter_goes_by_dso(&selection->filter);
	const struct stack_view *view = &selection->view;
	vec_extend_to(&selection->kept_stacks, view->stacks->count);
	for (uint32_t stack = 1; stack < view->stacks->count; stack++)
		selection->kept_stacks.items[stack] =
			keeps_all || kept[node_function(view, view->leaves.items[stack])->dso];
	return NULL;
}

static struct error *no_such_function(const struct catalog *catalog, const char *pattern)
{
	SCOPED(choices_free) struct choices names = { 0 };
	each_row(function, &catalog->functions)
		choices_add(&names, function->name);
	return choices_error(&names, "function matches", pattern);
}

/* Without memory regexec() finds no match. errno is only a hint of that, since an allocation that
 * succeeds may set it too. */
static bool is_match(const regex_t *regex, const char *name)
{
	enum { AMPLE_BYTES = 1 << 20 };
	errno = 0;
	if (regexec(regex, name, 0, NULL, 0) == 0)
		return true;
	if (errno != ENOMEM)
		return false;
	free(xmalloc(AMPLE_BYTES));
	return regexec(regex, name, 0, NULL, 0) == 0;
}

struct error *match_functions(const struct catalog *catalog, const char *pattern, bool *matches,
			      bool *any)
{
	regex_t regex;
	int status = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
	if (status == REG_ESPACE)
		out_of_memory();
	if (status) {
		char problem[128];
		regerror(status, &regex, problem, sizeof(problem));
		return error_usage("'%s' is not a regular expression: %s", pattern, problem);
	}
	/* A name pasted from a table has brackets that were not meant as a pattern's. */
	each_row(function, &catalog->functions) {
		const char *name = function_name(function);
		bool matched = text_equal(name, pattern) || is_match(&regex, name);
		matches[row_id(&catalog->functions, function)] = matched;
		*any |= matched;
	}
	regfree(&regex);
	return NULL;
}

/* Keeps the stacks that have a matching function anywhere, or those that have none. */
static struct error *select_by_pattern(struct selection *selection, const char *pattern,
				       bool wanted)
{
	if (!pattern)
		return NULL;
	const struct catalog *catalog = selection->catalog;
	const struct stack_view *view = &selection->view;
	SCOPED(free_at) bool *functions = xcalloc(catalog->functions.count, sizeof(bool));
	SCOPED(free_at) bool *stacks = xcalloc(view->stacks->count, sizeof(bool));
	bool any = false;
	TRY(match_functions(catalog, pattern, functions, &any));
	if (!any && wanted && !selection->filter.may_match_nothing)
		return no_such_function(catalog, pattern);
	for (uint32_t id = 1; id < view->stacks->count; id++) {
		const struct stored_stack *stack = &view->stacks->items[id];
		const struct location *location = &catalog->locations.items[stack->location];
		stacks[id] = stacks[stack->parent];
		for (uint32_t i = 0; i < location->frame_count; i++)
			stacks[id] |= functions[catalog->frames.items[location->first_frame + i]
							.function];
		selection->kept_stacks.items[id] &= stacks[id] == wanted;
	}
	return NULL;
}

/* "0,2-3", as perf takes them. */
static struct error *parse_cpus(struct selection *selection, const char *list)
{
	enum { MAX_CPU = 65535 };
	for (const char *next = list;; next++) {
		char *end;
		long first = strtol(next, &end, 10), last = first;
		if (end != next && *end == '-')
			last = strtol(next = end + 1, &end, 10);
		if (end == next || (*end && *end != ',') || first < 0 || last < first ||
		    last > MAX_CPU)
			return error_usage(
				"--cpu takes numbers and ranges, such as 0,2-3, not '%s'", list);
		for (long cpu = first; cpu <= last; cpu++)
			vec_push(&selection->cpus, (int32_t)cpu);
		if (!*(next = end))
			return NULL;
	}
}

struct error *selection_init(struct selection *selection, const struct database *database,
			     const struct filter *filter)
{
	*selection = (struct selection){ database, database->catalog, *filter };
	for (size_t i = 0; i < filter->cpus.count; i++)
		TRY(parse_cpus(selection, filter->cpus.items[i]));
	TRY(select_threads(selection));
	TRY(stack_view_load(&selection->view, database, filter->view));
	TRY(select_leaves(selection));
	TRY(select_by_pattern(selection, filter->focus, true));
	return select_by_pattern(selection, filter->ignore, false);
}

void selection_free(struct selection *selection)
{
	stack_view_free(&selection->view);
	vec_free(&selection->kept_threads);
	vec_free(&selection->kept_stacks);
	vec_free(&selection->cpus);
}

bool selection_keeps_moment(const struct selection *selection, uint32_t run, int64_t time,
			    int32_t cpu)
{
	const struct filter *filter = &selection->filter;
	if (filter->has_time) {
		double seconds = run_seconds(&selection->catalog->runs.items[run], time);
		if (time == NO_TIME || seconds < filter->from || seconds >= filter->to)
			return false;
	}
	vec_each(wanted, &selection->cpus) {
		if (*wanted == cpu)
			return true;
	}
	return !selection->cpus.count;
}

static struct error *add_cpu(void *context, sqlite3_value **columns)
{
	choices_add(context, (const char *)sqlite3_value_text(columns[0]));
	return NULL;
}

static void describe_cpus(const struct selection *selection, struct buffer *out)
{
	SCOPED(choices_free) struct choices cpus = { 0 };
	error_free(sql_scan(selection->database->sql, "cpu",
			    "(SELECT DISTINCT cpu FROM sample ORDER BY cpu LIMIT -1)", add_cpu,
			    &cpus));
	SCOPED(free_at) char *list = choices_list(&cpus);
	if (*list)
		buffer_printf(out, "; the CPUs are %s", list);
	else
		buffer_puts(out, "; the capture has no CPU numbers: record with --sample-cpu");
}

struct error *selection_empty_error(const struct selection *selection, const char *what)
{
	SCOPED(vec_free) struct buffer facts = { 0 };
	if (selection->cpus.count)
		describe_cpus(selection, &facts);
	if (selection->filter.has_time) {
		double longest = -1;
		each_row(run, &selection->catalog->runs) {
			if (run->start_time != NO_TIME)
				longest = MAX(longest, run_seconds(run, run->end_time));
		}
		if (longest < 0)
			buffer_puts(&facts, "; the capture has no times");
		else
			buffer_printf(&facts, "; times run from 0 to %.3f seconds", longest);
	}
	if (!facts.count)
		buffer_puts(&facts, "; `pdb top --by dso` and `--by thread` show what there is");
	return error_new("no sample of %s passes the filters%s", what, buffer_text(&facts));
}
