#include "import/trackers/syscall_names.h"

#include "arch/arch.h"
#include "base/text.h"
#include "import/trackers/syscall_shapes.h"

#define MAX_ARCHES 8
#define LARGEST_ERRNO 4095
/* Only MIPS counts from so high. */
#define TELLING_NUMBER 4000
/* A table may fail one call in so many, as lost records pair the wrong ends. */
#define FITS_PER_MISFIT 20

enum width { WIDTH_UNKNOWN, WIDTH_32, WIDTH_64 };

/* How the calls that succeeded suit each of arch_all. */
struct evidence {
	uint64_t fits[MAX_ARCHES], misfits[MAX_ARCHES];
};

/* One thread, from one exec to the next. */
struct program {
	enum width width;
	struct syscall_values pending; /* the arguments of its latest call */
	struct evidence evidence;
	unsigned abi; /* once settled: a bit for each of arch_all that it may be of */
};

/* What a number is to each of arch_all. */
struct meanings {
	unsigned shapes[MAX_ARCHES];
	unsigned named, exec, resets_number; /* a bit for each */
};

struct syscall_names {
	struct idmap widths;   /* of processes, by pid */
	struct idmap programs; /* by life */
	VEC(struct program) all;
	struct idmap meaning_index;
	VEC(struct meanings) meanings;
	unsigned kernels; /* once settled: a bit for each of arch_all that it may be */
	bool is_inferred, has_sought, has_unnamed;
};

#define each_arch(index) for (unsigned(index) = 0; arch_all[index]; (index)++)

struct syscall_names *syscall_names_new(void)
{
	struct syscall_names *names = xcalloc(1, sizeof(*names));
	vec_extend_to(&names->all, 1);
	return names;
}

void syscall_names_free(struct syscall_names *names)
{
	idmap_free(&names->widths);
	idmap_free(&names->programs);
	idmap_free(&names->meaning_index);
	vec_free(&names->all);
	vec_free(&names->meanings);
	free(names);
}

static void set_width(struct syscall_names *names, int32_t pid, enum width width)
{
	if (width)
		*idmap_at(&names->widths, (uint32_t)pid, 0) = width;
	else
		idmap_remove(&names->widths, (uint32_t)pid, 0);
}

static enum width width_of(const struct syscall_names *names, int32_t pid)
{
	return pid == NO_ID ? WIDTH_UNKNOWN
			    : (enum width)idmap_get(&names->widths, (uint32_t)pid, 0);
}

/* A 64-bit program may lie low too, but the kernel puts its own pages near the stack. */
void syscall_names_follow(struct syscall_names *names, const struct record *record)
{
	if (record->type == RECORD_MAP &&
	    (text_equal(record->map.path, "[vdso]") || text_equal(record->map.path, "[sigpage]")))
		set_width(names, record->pid, record->map.start > UINT32_MAX ? WIDTH_64 : WIDTH_32);
	if (record->type == RECORD_FORK && !record->fork.existed)
		set_width(names, record->pid, width_of(names, record->fork.parent_pid));
	if (record->type == RECORD_COMM && record->comm.is_exec)
		set_width(names, record->pid, WIDTH_UNKNOWN);
}

uint32_t syscall_names_enter(struct syscall_names *names, const struct batch_entry *entry)
{
	const struct syscall_values *arguments = &entry->record.span.call;
	enum width width = width_of(names, entry->record.pid);
	if (!width && arguments->is_wide)
		width = WIDTH_64;
	uint32_t *id = idmap_at(&names->programs, entry->task.life, 0);
	enum width known = names->all.items[*id].width;
	if (!*id || (width && known && width != known)) {
		vec_extend_to(&names->all, names->all.count + 1);
		*id = last_id(&names->all);
	}
	struct program *program = &names->all.items[*id];
	program->width = width ? width : program->width;
	program->pending = *arguments;
	return *id;
}

static const struct meanings *meanings_of(struct syscall_names *names, uint64_t number)
{
	static const struct meanings none;
	uint32_t id = idmap_get(&names->meaning_index, number, 0);
	if (id)
		return &names->meanings.items[id - 1];
	struct meanings meanings = none;
	each_arch(i)
	{
		const char *name = arch_syscall_name(arch_all[i], number);
		if (!name)
			continue;
		meanings.named |= 1U << i;
		meanings.shapes[i] = syscall_shape_of(name);
		meanings.exec |= (unsigned)text_starts_with(name, "execve") << i;
		/* MIPS has a call that makes another. */
		meanings.resets_number |=
			(unsigned)(text_ends_with(name, "sigreturn") || text_equal(name, "syscall"))
			<< i;
	}
	if (!meanings.named)
		return &none;
	vec_push(&names->meanings, meanings);
	*idmap_at(&names->meaning_index, number, 0) = (uint32_t)names->meanings.count;
	return vec_last(&names->meanings);
}

static unsigned arches_of(enum width width)
{
	unsigned arches = 0;
	each_arch(i) arches |=
		(unsigned)(!width || (arch_all[i]->word_size == 8) == (width == WIDTH_64)) << i;
	return arches;
}

static void weigh_call(struct program *program, const struct meanings *meanings, uint64_t number,
		       uint64_t result)
{
	struct evidence *evidence = &program->evidence;
	bool has_arguments = program->pending.count == COUNT_OF(program->pending.values);
	each_arch(i)
	{
		if (number >= TELLING_NUMBER)
			evidence->fits[i] += meanings->named >> i & 1;
		else if (meanings->named && !(meanings->named >> i & 1))
			evidence->misfits[i]++;
		else if (has_arguments && meanings->shapes[i])
			(syscall_shape_fits(meanings->shapes[i], program->pending.values, result)
				 ? evidence->fits
				 : evidence->misfits)[i]++;
	}
}

bool syscall_names_exit(struct syscall_names *names, const struct batch_entry *entry,
			uint64_t number)
{
	const struct span_record *end = &entry->record.span;
	struct program *program =
		&names->all.items[idmap_get(&names->programs, entry->task.life, 0)];
	const struct meanings *meanings = meanings_of(names, number);
	uint64_t result = end->call.values[0];
	/* After an exec, the number is the new program's for it, or is gone. */
	bool is_exec =
		meanings->exec & arches_of(program->width == WIDTH_64 ? WIDTH_64 : WIDTH_UNKNOWN);
	if (end->key == number && end->call.count && result < -(uint64_t)LARGEST_ERRNO)
		weigh_call(program, meanings, number, result);
	if (is_exec && !result)
		idmap_remove(&names->programs, entry->task.life, 0);
	return end->key == number || (int32_t)end->key == -1 || (is_exec && !result) ||
	       meanings->resets_number & arches_of(program->width);
}

/* Of the candidates, those that the evidence speaks for about as much as for any. */
static unsigned best_fitting(const struct evidence *evidence, unsigned candidates)
{
	uint64_t fewest_misfits = UINT64_MAX, most_fits = 0;
	each_arch(i)
	{
		if (!evidence->fits[i] ||
		    evidence->misfits[i] > evidence->fits[i] / FITS_PER_MISFIT)
			candidates &= ~(1U << i);
		if (candidates >> i & 1)
			fewest_misfits = MIN(fewest_misfits, evidence->misfits[i]);
	}
	each_arch(i)
	{
		if (evidence->misfits[i] > fewest_misfits)
			candidates &= ~(1U << i);
		if (candidates >> i & 1)
			most_fits = MAX(most_fits, evidence->fits[i]);
	}
	each_arch(i)
	{
		if (2 * evidence->fits[i] <= most_fits)
			candidates &= ~(1U << i);
	}
	return candidates;
}

/* If there are 64-bit programs, only they are sure to have the kernel's own numbers. */
static unsigned infer_kernels(const struct syscall_names *names)
{
	enum width width = WIDTH_UNKNOWN;
	each_row(program, &names->all)
		width = program->width == WIDTH_64 ? WIDTH_64 : width;
	struct evidence sum = { 0 };
	each_row(program, &names->all) {
		if (width && program->width != width)
			continue;
		each_arch(i)
		{
			sum.fits[i] += program->evidence.fits[i];
			sum.misfits[i] += program->evidence.misfits[i];
		}
	}
	/* Numbers cannot tell apart the CPUs that share a table, so the first stands for them. */
	unsigned candidates = arches_of(width);
	each_arch(i)
	{
		for (unsigned earlier = 0; earlier < i; earlier++) {
			if (!memcmp(arch_all[earlier]->syscalls, arch_all[i]->syscalls,
				    sizeof(arch_all[i]->syscalls)))
				candidates &= ~(1U << i);
		}
	}
	return best_fitting(&sum, candidates);
}

static unsigned bit_of(const struct arch *arch)
{
	unsigned bit = 0;
	each_arch(i) bit |= (unsigned)(arch_all[i] == arch) << i;
	return bit;
}

/* A 64-bit program has a pointer in some register at nearly every call. */
static const struct arch *arch_of_program(const struct program *program, const struct arch *kernel)
{
	if (!kernel->compat || kernel->numbers_tell_abi || program->width == WIDTH_64)
		return kernel;
	unsigned compat = bit_of(kernel->compat);
	return program->width == WIDTH_32 ||
			       best_fitting(&program->evidence, bit_of(kernel) | compat) == compat
		       ? kernel->compat
		       : kernel;
}

void syscall_names_settle(struct syscall_names *names, const struct catalog *catalog)
{
	const char *fact = catalog_fact(catalog, last_id(&catalog->runs), FACT_ARCH);
	names->is_inferred = !fact;
	names->kernels = fact ? bit_of(arch_from_name(fact)) : infer_kernels(names);
	each_row(program, &names->all) {
		each_arch(i)
		{
			if (names->kernels >> i & 1)
				program->abi |= bit_of(arch_of_program(program, arch_all[i]));
		}
	}
}

unsigned syscall_names_abi(const struct syscall_names *names, uint32_t program)
{
	return names->all.items[program].abi;
}

const char *syscall_names_find(struct syscall_names *names, unsigned abi, uint64_t number)
{
	const char *agreed = NULL;
	bool differs = false;
	each_arch(i)
	{
		if (!(abi >> i & 1))
			continue;
		const char *name = arch_syscall_name(arch_all[i], number);
		differs |= !name || (agreed && !text_equal(agreed, name));
		agreed = name;
	}
	names->has_sought = true;
	names->has_unnamed |= !abi || (differs && abi & (abi - 1));
	return differs ? NULL : agreed;
}

void syscall_names_add_notes(const struct syscall_names *names, struct catalog *catalog)
{
	struct note note = { .run = last_id(&catalog->runs),
			     .id = NOTE_SYSCALLS_UNNAMED,
			     .count = names->has_sought,
			     .subject = SPANS_SUBJECT };
	if (names->has_unnamed) {
		catalog_add_note(
			catalog, note, "some system calls have only numbers, as %s",
			names->is_inferred
				? "the capture does not say its architecture; give --arch"
				: "pdb has no table for this architecture; the events of syscalls:* have names");
		return;
	}
	SCOPED(vec_free) struct buffer arches = { 0 };
	each_arch(i)
	{
		if (names->kernels >> i & 1)
			buffer_join(&arches, " and ", arch_all[i]->name);
	}
	note.id = NOTE_SYSCALLS_INFERRED;
	if (names->is_inferred)
		catalog_add_note(
			catalog, note,
			"system calls are named as on %s, which their arguments and results fit; the capture does not say its architecture, and --arch sets it",
			buffer_text(&arches));
}
