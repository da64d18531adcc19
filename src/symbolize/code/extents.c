/* Which bytes around a sample to store, and which instruction set they are in. */
#include "symbolize/code/state.h"
#include "symbols/elf/file.h"

#define MAX_FRAGMENT_BYTES 512
/* Of one binary, whose symbols may overlap. */
#define MAX_STORED_BYTES (256 << 20)

void code_split(const struct code *code, struct instructions *out)
{
	SCOPED(vec_free) VEC(struct isa_range) ranges = { 0 };
	vec_each(range, &code->ranges)
		vec_push(&ranges, (struct isa_range){ .offset = range->offset, .isa = range->isa });
	instructions_split(&(struct code_block){ .address = code->address,
						 .bytes = code->bytes,
						 .big_endian = code->big_endian,
						 .data_big_endian = code->data_big_endian,
						 .ranges = ranges.items,
						 .range_count = ranges.count },
			   out);
}

/* Reading just these bytes spares reading all the code of a large program. */
static struct bytes read_code(struct binary *binary, uint64_t address, uint64_t size,
			      struct arena *arena)
{
	const struct elf_file *file = binary_file(binary);
	struct region region;
	if (file->type == ET_REL && binary_region_at(binary, address, &region)) {
		struct cursor c = cursor_over(region.bytes, false);
		cursor_skip(&c, address - region.address);
		return cursor_bytes(&c, MIN(size, cursor_left(&c)));
	}
	vec_each(segment, &file->segments) {
		uint64_t offset = address - segment->address;
		if (segment->type != PT_LOAD || offset >= segment->file_size)
			continue;
		size = MIN(size, segment->file_size - offset);
		if (size > file->size)
			break;
		uint8_t *data = arena_alloc(arena, size);
		return (struct bytes){
			data, elf_file_read(file, segment->offset + offset, data, size) ? size : 0
		};
	}
	return (struct bytes){ 0 };
}

/* At most `size` bytes from `address`, with no ranges yet. False if the file lacks the sample's. */
static bool take_bytes(const struct code_sample *sample, uint64_t address, uint64_t size,
		       struct arena *arena, struct code *out)
{
	const struct elf_file *file = binary_file(sample->binary);
	*out = (struct code){
		.address = address,
		.big_endian = elf_code_is_big_endian(file),
		.data_big_endian = file->big_endian,
		.bytes = read_code(sample->binary, address, size, arena),
	};
	return sample->address - address < out->bytes.size && address <= UINT64_MAX - size;
}

/* Where samples show the mode, as on MIPS. No full-size instruction starts inside a word. */
static bool is_in_compact_code(const struct code_sample *sample)
{
	return binary_arch(sample->binary)->samples_have_mode_bit &&
	       (sample->had_mode_bit || (!sample->is_return && sample->address % 4));
}

/* The set that the processor was in, as far as the sample or the file can show it. */
static enum isa isa_of_sample(const struct code_sample *sample)
{
	const struct elf_file *file = binary_file(sample->binary);
	if (is_in_compact_code(sample))
		return arch_symbol_isa(file->arch, (struct symbol_marks){ .file_flags = file->flags,
									  .type = STT_FUNC,
									  .is_odd = true });
	uint64_t until;
	enum isa isa = binary_isa_at(sample->binary, sample->address, &until);
	return isa == ISA_DATA ? ISA_UNKNOWN : isa;
}

static void add_ranges(struct binary *binary, struct code *code)
{
	for (uint64_t offset = 0, until; offset < code->bytes.size;
	     offset = until - code->address) {
		enum isa isa = binary_isa_at(binary, code->address + offset, &until);
		if (!offset || isa != vec_last(&code->ranges)->isa)
			vec_push(&code->ranges,
				 (struct code_range){ .offset = (uint32_t)offset, .isa = isa });
		if (until <= code->address + offset)
			break;
	}
}

static bool take_function(const struct code_sample *sample, const struct symbol *symbol,
			  struct arena *arena, struct code *out)
{
	if (!take_bytes(sample, symbol->address, symbol->size, arena, out))
		return false;
	out->quality = binary_has_full_symbols(sample->binary) ? CODE_WITH_SYMBOLS : CODE_FUNCTION;
	add_ranges(sample->binary, out);
	return true;
}

/* Without a symbol, only the instructions from a sample to the next jump or call are sure to be
 * code of the same set. */
static bool take_fragment(const struct code_sample *sample, enum isa isa, struct arena *arena,
			  struct code *out)
{
	uint64_t start = sample->address;
	const struct symbol *next = symtab_after(binary_symtab(sample->binary), start);
	uint64_t most = next ? MIN(next->address - start, MAX_FRAGMENT_BYTES) : MAX_FRAGMENT_BYTES;
	if (!take_bytes(sample, start, most, arena, out))
		return false;
	vec_push(&out->ranges, (struct code_range){ .offset = 0, .isa = isa });

	SCOPED(vec_free) struct instructions instructions = { 0 };
	code_split(out, &instructions);
	bool is_last = false;
	out->bytes.size = 0;
	vec_each(in, &instructions) {
		/* MIPS16 may have cut an extended instruction in two at the end. */
		if (in->isa != isa || (in == vec_last(&instructions) && most == MAX_FRAGMENT_BYTES))
			break;
		out->bytes.size += in->size;
		bool leaves = in->flow == FLOW_JUMP || in->flow == FLOW_CALL;
		if (is_last || (leaves && !in->has_delay_slot))
			break;
		is_last = leaves;
	}
	if (!out->bytes.size)
		code_free(out);
	return out->bytes.size;
}

/* A symbol without a size may reach over stripped functions of another set. */
static const struct symbol *function_at(const struct code_sample *sample)
{
	const struct symbol *symbol = binary_symbol_at(sample->binary, sample->address);
	const struct elf_file *file = binary_file(sample->binary);
	/* An unwind entry does not say which of two instruction sets its code is in. */
	if (!symbol && sample->address - sample->extent.address < sample->extent.size &&
	    arch_file_isa(file->arch, file->flags))
		return &sample->extent;
	return symbol && (!is_in_compact_code(sample) ||
			  symbol->isa != binary_arch(sample->binary)->elf.isa)
		       ? symbol
		       : NULL;
}

struct extent_finder {
	struct codes *codes;
	/* By address, with 0 for a function or else a fragment's instruction set. */
	struct idmap pieces;
	struct idmap used; /* by a function's address and a dso */
	uint64_t taken_bytes;
};

/* The index of the sample's piece plus 1, or 0. */
static uint32_t piece_at(struct extent_finder *finder, const struct code_sample *sample,
			 const struct symbol *symbol)
{
	uint64_t address = symbol ? symbol->address : sample->address;
	enum isa isa = symbol ? ISA_UNKNOWN : isa_of_sample(sample);
	if (!symbol && (!isa || sample->is_return))
		return 0;
	uint32_t id = idmap_get(&finder->pieces, address, isa);
	if (id)
		return id;
	if (finder->taken_bytes >= MAX_STORED_BYTES || (symbol && symbol->size > MAX_CODE_BYTES)) {
		binary_file(sample->binary)->omitted[OMITTED_CODE]++;
		return 0;
	}
	struct code code;
	if (symbol ? !take_function(sample, symbol, &finder->codes->bytes, &code)
		   : !take_fragment(sample, isa, &finder->codes->bytes, &code))
		return 0;
	finder->taken_bytes += code.bytes.size;
	vec_push(finder->codes, code);
	return *idmap_at(&finder->pieces, address, isa) = (uint32_t)finder->codes->count;
}

static bool is_in_last_fragment(const struct codes *codes, const struct code_sample *sample)
{
	const struct code_use *use = codes->uses.count ? vec_last(&codes->uses) : NULL;
	const struct code *last = use && use->dso == sample->dso ? &codes->items[use->piece] : NULL;
	return last && last->quality == CODE_FRAGMENT &&
	       sample->address - last->address < last->bytes.size;
}

void code_find_extents(const struct code_sample *samples, size_t count, struct codes *out)
{
	if (!elf_file_has_code(binary_file(samples->binary)))
		return;
	struct extent_finder finder = { .codes = out };
	elf_file_hold_open(binary_file(samples->binary));
	for (const struct code_sample *sample = samples; sample < samples + count; sample++) {
		const struct symbol *symbol = function_at(sample);
		if (symbol ? (*idmap_at(&finder.used, symbol->address, sample->dso))++
			   : is_in_last_fragment(out, sample))
			continue;
		uint32_t id = piece_at(&finder, sample, symbol);
		if (!id)
			continue;
		uint64_t inside = sample->address - out->items[id - 1].address;
		vec_push(&out->uses, (struct code_use){ .dso = sample->dso,
							.piece = id - 1,
							.offset = sample->offset - inside });
	}
	elf_file_let_go(binary_file(samples->binary));
	idmap_free(&finder.pieces);
	idmap_free(&finder.used);
}
