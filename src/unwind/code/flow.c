#include "unwind/code/flow.h"

#define MAX_INSTRUCTIONS 50000
/* For a function whose start is not known. */
#define MAX_FUNCTION_BYTES 65536
#define MAX_PROLOGUES 4
/* A thread's first function calls, and then exits at once. */
#define MAX_EXIT_BYTES 32

/* What a run found, from least to most trusted. */
enum finding {
	FOUND_NOTHING,
	FOUND_SWITCH, /* the state at a jump table, whose cases presumably lead to the pc */
	FOUND_TAIL_CALL,
	FOUND_PATH,       /* to a return, or from the entry */
	FOUND_PLAIN_PATH, /* to a return, past no call that might not come back */
};

/*
 * Takes paths in order of the calls and guesses on them. What follows a call that does not return
 * is unrelated code or data, so it must not get anywhere before a true path does.
 */
struct search {
	struct machine machine;
	const struct instruction_set *instructions;
	VEC(struct machine_path) postponed;
	unsigned round, budget;
	bool has_variable_frame;
	/* With either of these, no path past a call can lead to the pc. */
	bool seems_frameless;
	bool will_save_link; /* soon after the pc, which is thus in a prologue or before it */
};

static void search_free(struct search *search)
{
	vec_free(&search->machine.forks);
	idmap_free(&search->machine.visited);
	vec_free(&search->postponed);
}

static void search_start(struct search *search, uint64_t address)
{
	struct machine *machine = &search->machine;
	search_free(search);
	search->round = 0;
	search->budget = MAX_INSTRUCTIONS;
	search->has_variable_frame = false;
	machine->path = (struct machine_path){ .pc = address };
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		machine_set(machine, number, symbolic_initial(number));
	machine->event = PATH_GOES_ON;
}

static bool is_in_function(const struct place *place, uint64_t address)
{
	return !place->function || address - place->function->address < place->function->size;
}

/* Marks the pc with the depth of the stack there, which differs between paths only after alloca. */
static bool visit(struct search *search)
{
	struct machine *machine = &search->machine;
	struct symbolic sp = machine_get(machine, machine->arch->sp);
	uint32_t depth = sp.kind == SYMBOLIC_INITIAL ? (uint32_t)sp.offset * 2 + 1 : 2;
	uint32_t *mark = idmap_at(&machine->visited, machine->path.pc, 0);
	bool is_new = !*mark;
	if (is_new)
		*mark = depth;
	if (sp.kind != SYMBOLIC_INITIAL ||
	    (*mark != depth && *mark != UINT32_MAX && !machine->path.has_just_called))
		search->has_variable_frame = true;
	return is_new && !place_cursor(machine->place, machine->path.pc + 2).failed;
}

static bool take_next_path(struct search *search, bool may_start_round)
{
	struct machine *machine = &search->machine;
	if (!machine->forks.count && may_start_round) {
		while (search->postponed.count)
			vec_push(&machine->forks,
				 search->postponed.items[--search->postponed.count]);
		search->round++;
	}
	if (!machine->forks.count)
		return false;
	machine->path = machine->forks.items[--machine->forks.count];
	return true;
}

/* Moves to an instruction that has not run yet. False when there is none. */
static bool search_next(struct search *search, bool may_start_round)
{
	struct machine *machine = &search->machine;
	struct machine_path *path = &machine->path;
	if (!search->budget)
		return false;
	search->budget--;
	path->has_just_called = machine->event == PATH_CALLED;
	if ((machine->event == PATH_CALLED || machine->event == PATH_SWITCHED) && path->pc &&
	    is_in_function(machine->place, path->pc))
		vec_push(&search->postponed, *path);
	bool goes_on = machine->event == PATH_GOES_ON && visit(search);
	while (!goes_on && take_next_path(search, may_start_round))
		goes_on = visit(search);
	machine->event = PATH_GOES_ON;
	return goes_on;
}

static struct register_rule rule_of_value(const struct search *search, struct symbolic value)
{
	uint32_t bases =
		search->instructions->frame_registers | REGISTER_BIT(search->machine.arch->sp);
	bool is_in_frame = bases & REGISTER_BIT(value.base);
	if (value.kind == SYMBOLIC_LOADED && is_in_frame)
		return rule_memory(value.base, value.offset);
	if (value.kind == SYMBOLIC_INITIAL && (is_in_frame || !value.offset))
		return rule_value(value.base, value.offset);
	return (struct register_rule){ .kind = RULE_UNDEFINED };
}

static void set_register_rule(struct rule_row *row, unsigned number, struct register_rule how)
{
	if (how.kind != RULE_VALUE || how.base != number || how.offset)
		row->registers[number] = how;
}

/* The path has left the function, so its registers are the caller's. */
static bool row_from_exit(const struct search *search, struct rule_row *row)
{
	const struct machine *machine = &search->machine;
	const struct arch *arch = machine->arch;
	struct register_rule cfa = rule_of_value(search, machine_get(machine, arch->sp));
	struct register_rule link = rule_of_value(search, machine->destination);
	if (cfa.kind == RULE_UNDEFINED || link.kind == RULE_UNDEFINED ||
	    (cfa.base == arch->sp
		     ? cfa.offset < 0
		     : !(search->instructions->frame_registers & REGISTER_BIT(cfa.base))))
		return false;
	if (link.kind == RULE_VALUE
		    ? link.offset != 0
		    : cfa.kind == RULE_VALUE && link.base == cfa.base && link.offset >= cfa.offset)
		return false;
	*row = (struct rule_row){ .cfa = cfa, .return_register = arch->link };
	set_register_rule(row, arch->link, link);
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		if (arch->preserved & REGISTER_BIT(number))
			set_register_rule(row, number,
					  rule_of_value(search, machine_get(machine, number)));
	}
	return true;
}

static bool is_stack_address(const struct search *search, struct symbolic value)
{
	return value.kind == SYMBOLIC_INITIAL && value.base == search->machine.arch->sp;
}

/* Where a path has put what the register held at its start. */
static struct register_rule find_initial(const struct search *search,
					 const struct machine_path *path, unsigned number)
{
	struct symbolic wanted = symbolic_initial(number),
			sp = path->registers[search->machine.arch->sp];
	for (unsigned i = 0; i < path->store_count; i++) {
		struct symbolic slot = path->stores[i].address;
		if (symbolic_equal(path->stores[i].value, wanted) &&
		    is_stack_address(search, slot) &&
		    (!is_stack_address(search, sp) || slot.offset >= sp.offset))
			return rule_memory(BASE_CFA, slot.offset);
	}
	for (unsigned i = 0; i < REGISTER_COUNT; i++) {
		unsigned holder = (number + i) % REGISTER_COUNT;
		if (symbolic_equal(path->registers[holder], wanted))
			return rule_value(holder, 0);
	}
	return (struct register_rule){ .kind = RULE_UNDEFINED };
}

static bool has_saved_link(const struct search *search, const struct machine_path *path)
{
	return find_initial(search, path, search->machine.arch->link).kind == RULE_MEMORY;
}

static struct rule_row frameless_row(const struct arch *arch)
{
	return (struct rule_row){ .cfa = rule_value(arch->sp, 0), .return_register = arch->link };
}

/* Whether the path is about to make a frame, having done nothing to one so far. */
static bool is_at_prologue(const struct search *search)
{
	const struct machine *machine = &search->machine;
	unsigned sp = machine->arch->sp;
	uint64_t pc = machine->path.pc;
	return search->instructions->prologue_at &&
	       symbolic_equal(machine_get(machine, sp), symbolic_initial(sp)) &&
	       search->instructions->prologue_at(machine->place, pc) == pc;
}

static enum finding run_to_exit(struct search *search, enum certainty wanted, struct rule_row *row)
{
	struct machine *machine = &search->machine;
	const struct place *place = machine->place;
	const struct arch *arch = machine->arch;
	if (place->is_return && !is_in_function(place, place->address))
		return FOUND_NOTHING;
	search_start(search, place->address);
	if (place->is_return)
		machine_set(machine, arch->link, (struct symbolic){ .kind = SYMBOLIC_CLOBBERED });

	enum finding finding = FOUND_NOTHING;
	bool has_met_prologue = false;
	while (search_next(search, wanted != CERTAINTY_PROVEN && finding == FOUND_NOTHING)) {
		bool has_jumped_out = !is_in_function(place, machine->path.pc);
		has_met_prologue |= !search->round && is_at_prologue(search);
		search->instructions->execute(machine);
		search->will_save_link |= !search->round && has_saved_link(search, &machine->path);
		if (machine->event == PATH_RETURNED && row_from_exit(search, row))
			return search->round || place->is_return ? FOUND_PATH : FOUND_PLAIN_PATH;
		if (machine->event == PATH_TAIL_CALLED && !finding && row_from_exit(search, row)) {
			/* A stub or an epilogue before the jump shows that it is no computed goto.
			 */
			if (!search->round && !place->is_return &&
			    (has_jumped_out || machine->destination.kind == SYMBOLIC_LOADED))
				return FOUND_PLAIN_PATH;
			finding = FOUND_TAIL_CALL;
			search->seems_frameless = !search->round;
		}
		if (machine->event == PATH_EXITED_THREAD && place->is_return && !search->round &&
		    machine->path.pc - place->address <= MAX_EXIT_BYTES) {
			*row = frameless_row(arch);
			row->registers[arch->link].kind = RULE_UNDEFINED;
			return FOUND_PLAIN_PATH;
		}
	}

	if (!finding && has_met_prologue && search->will_save_link) {
		*row = frameless_row(arch);
		return FOUND_PATH;
	}
	return finding;
}

static bool row_from_entry(const struct search *search, const struct machine_path *path,
			   struct rule_row *row)
{
	const struct arch *arch = search->machine.arch;
	unsigned base = arch->sp;
	for (unsigned number = 0; number < REGISTER_COUNT && search->has_variable_frame; number++) {
		if ((search->instructions->frame_registers & REGISTER_BIT(number)) &&
		    is_stack_address(search, path->registers[number]))
			base = number;
	}
	if (!is_stack_address(search, path->registers[base]))
		return false;
	*row = (struct rule_row){ .cfa = rule_value(
					  base, (int32_t) - (int64_t)path->registers[base].offset),
				  .return_register = arch->link };
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		if (number == arch->link || (arch->preserved & REGISTER_BIT(number)))
			set_register_rule(row, number, find_initial(search, path, number));
	}
	return row->registers[arch->link].kind != RULE_UNDEFINED;
}

/* If `entry` is only a guess, a path must save the return address to bear it out. */
static enum finding run_from_entry(struct search *search, uint64_t entry, bool is_guess,
				   struct rule_row *row)
{
	struct machine *machine = &search->machine;
	const struct place *place = machine->place;
	enum finding finding = FOUND_NOTHING;
	struct machine_path found;
	search_start(search, entry);
	while (search_next(search, true)) {
		const struct machine_path *path = &machine->path;
		uint64_t pc = path->pc;
		if (!is_in_function(place, pc)) {
			machine->event = PATH_ENDED;
			continue;
		}
		if (pc == place->address && !place->is_return) {
			if (is_guess && search->round &&
			    (search->seems_frameless || search->will_save_link))
				return FOUND_NOTHING;
			found = *path;
			finding = FOUND_PATH;
		}
		search->instructions->execute(machine);
		struct symbolic sp = machine_get(machine, machine->arch->sp);
		/* The epilogue undoes something else, so the guess was data or half an instruction.
		 */
		if (is_guess && machine->event == PATH_RETURNED && sp.kind == SYMBOLIC_INITIAL &&
		    !symbolic_equal(sp, symbolic_initial(machine->arch->sp)) &&
		    machine->destination.kind == SYMBOLIC_LOADED)
			return FOUND_NOTHING;
		bool has_switched = machine->event == PATH_SWITCHED ||
				    (machine->event == PATH_TAIL_CALLED && sp.offset);
		if (machine->event == PATH_CALLED && path->pc == place->address &&
		    place->is_return) {
			found = *path;
			finding = FOUND_PATH;
		} else if (has_switched && !finding && has_saved_link(search, path)) {
			found = *path;
			finding = FOUND_SWITCH;
		}
	}
	if (!finding || (is_guess && !search->will_save_link && !has_saved_link(search, &found)))
		return FOUND_NOTHING;
	return row_from_entry(search, &found, row) ? finding : FOUND_NOTHING;
}

/* Tries the prologues before the pc, nearest first. */
static enum finding run_from_prologue(struct search *search, struct rule_row *row)
{
	const struct place *place = search->machine.place;
	const struct instruction_set *instructions = search->instructions;
	uint64_t reach = MIN(place->address - place->text.address, MAX_FUNCTION_BYTES);
	enum finding best = FOUND_NOTHING;
	unsigned tried = 0;
	for (uint64_t back = instructions->alignment; back <= reach && tried < MAX_PROLOGUES;
	     back += instructions->alignment) {
		uint64_t address = place->address - back;
		if (!is_in_function(place, address))
			break;
		uint64_t entry = instructions->prologue_at(place, address);
		if (!entry)
			continue;
		struct rule_row candidate;
		enum finding finding = run_from_entry(search, entry, true, &candidate);
		if (finding == FOUND_PATH || (finding && !tried)) {
			*row = candidate;
			best = finding;
		}
		if (finding == FOUND_PATH)
			break;
		back = place->address - entry;
		tried++;
	}
	return best;
}

enum certainty flow_analyse(const struct instruction_set *instructions, const struct place *place,
			    enum certainty wanted, struct rule_row *row)
{
	SCOPED(search_free) struct search search = {
		.machine = { .arch = place->arch, .place = place }, .instructions = instructions
	};
	enum finding ahead = run_to_exit(&search, wanted, row);
	if (ahead == FOUND_PLAIN_PATH)
		return CERTAINTY_PROVEN;
	if (wanted == CERTAINTY_PROVEN)
		return CERTAINTY_NONE;

	struct rule_row from_entry;
	enum finding behind = FOUND_NOTHING;
	if (place_has_known_entry(place))
		behind = run_from_entry(&search, place->function->address, false, &from_entry);
	/* A path that saves the link register and returns through it beats any guess. */
	bool is_round_trip =
		ahead == FOUND_PATH && row->registers[place->arch->link].kind == RULE_SAME;
	if (!behind && !is_round_trip && instructions->prologue_at)
		behind = run_from_prologue(&search, &from_entry);
	if (behind && behind >= ahead)
		*row = from_entry;
	return ahead || behind ? CERTAINTY_LIKELY : CERTAINTY_NONE;
}
