/* Names what instructions call or jump to: directly, through the GOT, or by a relocation. */
#include "base/parallel.h"
#include "symbolize/code/state.h"
#include "symbols/elf/symbols.h"

#define MIPS_GP_BIAS 0x7ff0
/* The linker splits a GOT only when it outgrows twice this, and then gp has several values. */
#define LARGEST_SINGLE_GOT 0x8000

/* A place that the loader fills in. */
struct relocation {
	uint64_t place;
	const char *name;
	uint64_t addend;
	bool is_to_section; /* then the addend is an address, and the name is the section's */
};

struct target_finder {
	struct binary *binary;
	struct code_names *names;
	struct codes *codes;
	struct instructions *referring; /* for each piece, the instructions that may have a name */
	bool has_relocations;
	VEC(struct relocation) relocations; /* by place */
};

static bool is_module(const struct target_finder *finder)
{
	return binary_file(finder->binary)->type == ET_REL;
}

static void add_module_relocation(struct target_finder *finder, const struct elf_section *table,
				  const struct elf_relocation *found,
				  const struct elf_symbol *symbol)
{
	const struct elf_file *file = binary_file(finder->binary);
	struct relocation relocation = { .place = file->sections.items[table->info].address +
						  found->place,
					 .name = symbol->name };
	if (symbol->type == STT_SECTION && symbol->section < file->sections.count) {
		const struct elf_section *section = &file->sections.items[symbol->section];
		relocation.name = section->name;
		relocation.is_to_section =
			table->type == SHT_RELA && (section->flags & SHF_EXECINSTR);
		relocation.addend = symbol->value + found->addend;
	}
	if (found->type && relocation.name[0])
		vec_push(&finder->relocations, relocation);
}

static void add_slot(struct target_finder *finder, const struct elf_relocation *found,
		     const struct elf_symbol *symbol, const struct elf_section *got)
{
	const char *name = NULL;
	if (found->type == R_X86_64_GLOB_DAT || found->type == R_X86_64_JUMP_SLOT) {
		name = symbol->name;
	} else if (found->type == R_X86_64_RELATIVE && got &&
		   found->place - got->address < got->size) {
		const struct symbol *own = binary_symbol_at(finder->binary, found->addend);
		name = own && own->address == found->addend ? own->name : NULL;
	}
	if (name && name[0])
		vec_push(&finder->relocations,
			 (struct relocation){ .place = found->place, .name = name });
}

static int compare_relocations(const void *left, const void *right)
{
	const struct relocation *a = left, *b = right;
	return a->place != b->place ? COMPARE(a->place, b->place) : strcmp(a->name, b->name);
}

static bool relocates_code(const struct elf_file *file, const struct elf_section *table)
{
	return table->info < file->sections.count &&
	       (file->sections.items[table->info].flags & SHF_EXECINSTR);
}

/* Of a module, those in its code; of an x86-64 binary, those in its GOT. */
static void read_relocations(struct target_finder *finder)
{
	struct elf_file *file = binary_file(finder->binary);
	struct elf_symbol_table symbols =
		is_module(finder) ? elf_full_symbols(file) : elf_dynamic_symbols(file);
	const struct elf_section *got = elf_section_named(file, ".got");
	vec_each(table, &file->sections) {
		if ((table->type != SHT_RELA && table->type != SHT_REL) ||
		    !(is_module(finder) ? relocates_code(file, table) : table->flags & SHF_ALLOC))
			continue;
		struct cursor c = cursor_over(elf_section_bytes(file, table), file->big_endian);
		struct elf_relocation found;
		while (elf_next_relocation(file, &c, table->type == SHT_RELA, &found)) {
			struct elf_symbol symbol = elf_symbol_at(&symbols, found.symbol);
			if (is_module(finder))
				add_module_relocation(finder, table, &found, &symbol);
			else
				add_slot(finder, &found, &symbol, got);
		}
	}
	vec_sort(&finder->relocations, compare_relocations);
	finder->has_relocations = true;
}

static const struct relocation *relocation_in(struct target_finder *finder, uint64_t start,
					      uint64_t size)
{
	if (!finder->has_relocations)
		read_relocations(finder);
	size_t low = count_while(i, finder->relocations.count,
				 finder->relocations.items[i].place < start);
	bool is_inside = low < finder->relocations.count &&
			 finder->relocations.items[low].place - start < size;
	return is_inside ? &finder->relocations.items[low] : NULL;
}

/* MIPS has no relocations for its GOT: local addresses come first, then an entry a symbol. */
static const char *name_in_mips_got(struct binary *binary, const struct instruction *in)
{
	struct elf_file *file = binary_file(binary);
	uint64_t got = elf_dynamic_value(file, DT_PLTGOT), word = elf_word_size(file);
	uint64_t locals = elf_dynamic_value(file, DT_MIPS_LOCAL_GOTNO);
	uint64_t first = elf_dynamic_value(file, DT_MIPS_GOTSYM);
	uint64_t entries = locals + elf_dynamic_value(file, DT_MIPS_SYMTABNO) - first;
	uint64_t offset = in->target + MIPS_GP_BIAS, index = offset / word;
	if (!got || entries > LARGEST_SINGLE_GOT / word || index >= entries || offset % word)
		return NULL;
	if (index >= locals) {
		struct elf_symbol_table symbols = elf_dynamic_symbols(file);
		return in->addend ? NULL : elf_symbol_at(&symbols, first + index - locals).name;
	}
	struct cursor c = cursor_over(elf_bytes_from(file, got + offset), file->big_endian);
	uint64_t address = (cursor_uint(&c, word) + (uint64_t)(int64_t)in->addend) & ~UINT64_C(1);
	const struct symbol *symbol = binary_symbol_at(binary, address);
	return symbol && symbol->address == address ? symbol->name : NULL;
}

struct target {
	const char *name;
	uint64_t distance;
	bool is_relocation;
};

static struct target target_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	return symbol ? (struct target){ .name = symbol->name,
					 .distance = address - symbol->address }
		      : (struct target){ 0 };
}

static struct target relocated_target(struct binary *binary, const struct instruction *in,
				      const struct relocation *relocation)
{
	struct target target = { 0 };
	if (relocation->is_to_section && in->target_kind == TARGET_CODE) {
		/* x86 counts from the instruction's end, and the addend makes up for that. */
		uint64_t rest =
			in->isa == ISA_X86_64 ? in->address + in->size - relocation->place : 0;
		target = target_at(binary, relocation->addend + rest);
	}
	return (struct target){ .name = target.name ? target.name : relocation->name,
				.distance = target.distance,
				.is_relocation = true };
}

static struct target target_of(struct target_finder *finder, const struct instruction *in,
			       const struct code *code)
{
	const struct relocation *relocation =
		is_module(finder) ? relocation_in(finder, in->address, in->size) : NULL;
	if (relocation)
		return relocated_target(finder->binary, in, relocation);
	if (in->target_kind == TARGET_CODE) {
		bool is_inside = in->target - code->address < code->bytes.size;
		if (!is_inside || in->flow == FLOW_CALL)
			return target_at(finder->binary, in->target);
	} else if (in->target_kind == TARGET_GOT) {
		return (struct target){ .name = name_in_mips_got(finder->binary, in) };
	} else if (in->target_kind == TARGET_DATA && in->flow && in->isa == ISA_X86_64) {
		relocation = relocation_in(finder, in->target, 1);
	}
	return (struct target){ .name = relocation ? relocation->name : NULL };
}

static void find_referring(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct target_finder *finder = context;
	const struct code *code = &finder->codes->items[index];
	SCOPED(vec_free) struct instructions instructions = { 0 };
	bool is_relocatable = is_module(finder);
	code_split(code, &instructions);
	vec_each(in, &instructions) {
		bool stays_inside = in->target_kind == TARGET_CODE && in->flow != FLOW_CALL &&
				    in->target - code->address < code->bytes.size;
		if (is_relocatable || (in->flow && in->target_kind && !stays_inside))
			vec_push(&finder->referring[index], *in);
	}
}

static void add_target(struct target_finder *finder, const struct instruction *in,
		       struct code *code)
{
	struct target target = target_of(finder, in, code);
	if (target.name && target.name[0] && target.distance <= UINT32_MAX)
		vec_push(&code->targets,
			 (struct code_target){ .offset = (uint32_t)(in->address - code->address),
					       .name = code_name_id(finder->names, target.name),
					       .distance = (uint32_t)target.distance,
					       .is_relocation = target.is_relocation });
}

void code_find_targets(struct binary *binary, unsigned jobs, struct code_names *names,
		       struct codes *codes)
{
	struct target_finder finder = { .binary = binary,
					.names = names,
					.codes = codes,
					.referring = xcalloc(codes->count + 1,
							     sizeof(*finder.referring)) };
	parallel_for(jobs, codes->count, find_referring, &finder);
	for (size_t i = 0; i < codes->count; i++) {
		vec_each(in, &finder.referring[i])
			add_target(&finder, in, &codes->items[i]);
		vec_free(&finder.referring[i]);
	}
	free(finder.referring);
	vec_free(&finder.relocations);
}
