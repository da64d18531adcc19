#include "formats/text/stack.h"

#include "base/bounds.h"
#include "base/text.h"
#include "formats/named_frame.h"
#include "symbols/jit/map.h"

/* The '(' that matches the ')' at the end of `text`, or NULL. */
static const char *matching_bracket(struct str text)
{
	const char *open = str_last(text, '(');
	if (open && str_first((struct str){ open, text.end }, ')') == text.end - 1 &&
	    !str_is((struct str){ open, text.end }, "(deleted)"))
		return open;
	size_t depth = 0;
	for (const char *p = text.end; p-- > text.at;) {
		if (*p == ')')
			depth++;
		else if (*p == '(' && !--depth)
			return p;
	}
	return NULL;
}

static bool starts_dso(struct str text, const char *open)
{
	return (open == text.at || is_blank(open[-1])) && open + 1 < text.end &&
	       (open[1] == '/' || open[1] == '[');
}

/* The slow way, for when registers or branches follow, or the path has a stray bracket. */
static bool split_at_inner_dso(struct str text, struct frame_text *out)
{
	const char *open = text.end;
	do {
		open = str_last((struct str){ text.at, open }, '(');
	} while (open && !starts_dso(text, open));
	if (!open)
		return false;
	struct str dso = { open + 1, text.end };
	const char *close = str_find(dso, ") ");
	if (close)
		dso.end = close;
	else if (!str_drop(&dso, ")"))
		return false;
	out->symbol.end = open;
	out->dso = dso;
	return true;
}

/* Takes off "+0x1f". */
static struct str without_offset(struct str text)
{
	const char *plus = str_last(text, '+');
	struct str offset = { plus, text.end };
	uint64_t unused;
	if (plus && str_take(&offset, "+0x") && str_to_hex(offset, &unused))
		text.end = plus;
	return text;
}

bool frame_parse_perf(struct str text, bool has_dso, struct frame_text *out)
{
	*out = (struct frame_text){ 0 };
	text = str_trim(text);
	const char *digits = text.at;
	if (!str_take_hex(&text, &out->address) || (!str_empty(text) && !is_blank(*text.at)))
		return false;
	/* The columns of -F brstackinsn and -F data_src. */
	if ((text.at - digits == 16 && str_starts(text, "\t")) || str_starts(text, " |OP "))
		return false;
	out->symbol = text = str_trim(text);
	const char *open = str_ends(text, ")") ? matching_bracket(text) : NULL;
	if (open && (open == text.at || is_blank(open[-1]))) {
		struct str inner = { open + 1, text.end - 1 };
		out->inlined = str_is(inner, "inlined");
		if (!out->inlined && (has_dso || starts_dso(text, open)))
			out->dso = inner;
		if (out->inlined || out->dso.at)
			out->symbol.end = open;
	} else if (has_dso) {
		split_at_inner_dso(text, out);
	}
	out->symbol = without_offset(str_trim(out->symbol));
	return true;
}

/* Takes off a last word such as "<ffffffff81000010>", given its two brackets. */
static void drop_address(struct str *text, const char *open, const char *close, uint64_t *address)
{
	struct str rest = *text, word = str_drop_word(&rest);
	if (str_take(&word, open) && str_drop(&word, close) && str_to_hex(word, address))
		*text = str_trim(rest);
}

struct frame_text frame_parse_ftrace(struct str text, bool in_kernel)
{
	struct frame_text frame = { .in_kernel = in_kernel };
	text = str_trim(text);
	drop_address(&text, "<", ">", &frame.address);
	drop_address(&text, "(", ")", &frame.address);
	const char *offset = str_find(text, "[+0x");
	if (offset) {
		frame.dso = (struct str){ text.at, offset };
		str_take_hex(&(struct str){ offset + strlen("[+0x"), text.end }, &frame.address);
		return frame;
	}
	frame.symbol = str_take_word(&text);
	text = str_trim(text);
	if (in_kernel)
		frame.dso =
			str_starts(text, "[") && str_ends(text, "]") ? text : str_of(KERNEL_NAME);
	const char *plus = str_find(frame.symbol, "+0x");
	if (plus)
		frame.symbol.end = plus;
	struct str digits = frame.symbol;
	bool may_be_address = str_take(&digits, "0x") || str_size(digits) >= 8;
	if (str_is(frame.symbol, "??") || (may_be_address && str_to_hex(digits, &frame.address)))
		frame.symbol.end = frame.symbol.at;
	return frame;
}

static const struct known_dso *find_dso(struct text_stack *stack, struct str printed)
{
	const struct known_dso *last =
		stack->last_dso ? &stack->dsos.items[stack->last_dso - 1] : NULL;
	size_t size = str_size(printed);
	if (last && str_size(last->printed) == size && !memcmp(last->printed.at, printed.at, size))
		return last;
	stack->last_dso = strpool_id(&stack->dso_names, printed.at, size);
	if (stack->last_dso > stack->dsos.count) {
		const char *path = strpool_text(&stack->dso_names, stack->last_dso);
		struct known_dso dso = { .printed = str_of(path) };
		if (!text_equal(path, UNKNOWN_NAME) && !text_equal(path, "unknown")) {
			dso.path = path;
			dso.kind = named_dso_kind(path);
		}
		vec_push(&stack->dsos, dso);
	}
	return &stack->dsos.items[stack->last_dso - 1];
}

/* simpleperf writes "libc.so[+1f0]" for an address that has no symbol. */
static bool is_placeholder(struct str symbol)
{
	uint64_t unused;
	if (str_empty(symbol) || str_is(symbol, UNKNOWN_NAME) || str_is(symbol, "unknown"))
		return true;
	const char *open = str_drop(&symbol, "]") ? str_last(symbol, '[') : NULL;
	symbol.at = open;
	return open && str_take(&symbol, "[+") && str_to_hex(symbol, &unused);
}

static struct error *push(struct text_stack *stack, struct named_frame frame, struct str name)
{
	if (stack->frames.count == MAX_STACK_DEPTH)
		return error_new("the stack is deeper than the limit of %d frames",
				 MAX_STACK_DEPTH);
	if (str_size(name) > MAX_NAME_BYTES)
		return error_new("a name is longer than the limit of %d bytes", MAX_NAME_BYTES);
	frame.function = is_placeholder(name) ? NULL : str_copy(&stack->names, name);
	vec_push(&stack->frames, frame);
	return NULL;
}

/* perf-map-agent names code "holder->inlined->innermost". */
static struct error *push_java(struct text_stack *stack, struct named_frame frame, struct str name)
{
	struct named_frame inlined = frame;
	inlined.inlined = true;
	for (const char *p = name.end; p - name.at > 2; p--) {
		if (p[-2] == '-' && p[-1] == '>') {
			TRY(push(stack, inlined, (struct str){ p, name.end }));
			name.end = p - 2;
		}
	}
	return push(stack, frame, name);
}

struct error *text_stack_add(struct text_stack *stack, const struct frame_text *text)
{
	struct named_frame frame = { .address = text->address, .inlined = text->inlined };
	if (!str_empty(text->dso)) {
		const struct known_dso *dso = find_dso(stack, without_offset(text->dso));
		frame.path = dso->path;
		frame.kind = dso->path ? named_frame_kind(dso->kind, frame.address) : dso->kind;
	}
	/* Junk beyond the user frames can look like a kernel address. */
	if (!frame.path && (text->in_kernel || address_is_kernel(text->address)) &&
	    (!stack->frames.count || dso_kind_is_kernel(vec_last(&stack->frames)->kind)))
		frame.kind = DSO_KERNEL;
	if (frame.kind == DSO_JIT && !str_empty(text->symbol) &&
	    jit_name_has_inlines(
		    (struct bytes){ (const uint8_t *)text->symbol.at, str_size(text->symbol) }))
		return push_java(stack, frame, text->symbol);
	return push(stack, frame, text->symbol);
}

void text_stack_set_source(struct text_stack *stack, struct str text)
{
	struct named_frame *frame = vec_last(&stack->frames);
	if (str_drop(&text, " (inlined)"))
		frame->inlined = true;
	const char *discriminator = str_find(text, " (discriminator ");
	if (discriminator)
		text.end = discriminator;
	const char *colon = str_last(text, ':');
	uint64_t line;
	if (!colon || colon == text.at || str_starts(text, "??") ||
	    !str_to_decimal((struct str){ colon + 1, text.end }, &line) || line > UINT32_MAX)
		return;
	frame->file = str_copy(&stack->names, (struct str){ text.at, colon });
	frame->line = (uint32_t)line;
}

/* perf prints "(inlined)" in place of the binary, and prints it for the outermost function at an
 * address too if the debug information and the symbol table name that differently. */
void text_stack_finish(struct text_stack *stack)
{
	for (size_t i = stack->frames.count; i-- > 0;) {
		struct named_frame *frame = &stack->frames.items[i], *holder = frame + 1;
		if (!frame->inlined)
			continue;
		if (i + 1 == stack->frames.count || holder->address != frame->address) {
			frame->inlined = false;
		} else {
			frame->path = holder->path;
			frame->kind = holder->kind;
		}
	}
}

void text_stack_clear(struct text_stack *stack)
{
	stack->frames.count = 0;
	arena_reset(&stack->names);
}

void text_stack_free(struct text_stack *stack)
{
	vec_free(&stack->frames);
	arena_free(&stack->names);
	strpool_free(&stack->dso_names);
	vec_free(&stack->dsos);
}
