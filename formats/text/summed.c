#include "formats/text/summed.h"

#include "formats/named_frame.h"

/* A function may be called "add" or "face", but not "dead1" or "deadbeef". */
static bool parse_address(struct str word, uint64_t *address)
{
	bool is_marked = str_take(&word, "0x");
	return (is_marked || str_size(word) >= 8 || !str_consists_of(word, "abcdefABCDEF")) &&
	       (is_marked || str_size(word) >= 4) && str_to_hex(word, address);
}

/* Takes off "@file:line", which follows the offset, and "+12" or "+0xc". */
static struct str drop_offset(struct str *name)
{
	struct str source = { name->end, name->end };
	for (const char *at = name->at; (at = str_first((struct str){ at, name->end }, '@'));
	     at++) {
		if (at > name->at && is_digit(at[-1]) && is_digit(name->end[-1]) &&
		    str_first((struct str){ at, name->end }, ':')) {
			source.at = at + 1;
			name->end = at;
			break;
		}
	}
	const char *plus = str_last(*name, '+');
	uint64_t unused;
	if (plus && plus > name->at) {
		struct str offset = { plus + 1, name->end };
		if (str_take(&offset, "0x") ? str_to_hex(offset, &unused)
					    : str_to_decimal(offset, &unused))
			name->end = plus;
	}
	return source;
}

static struct frame_text parse_frame(struct str line, struct str *source)
{
	struct frame_text frame = { 0 };
	line = str_trim(line);
	/* libbpf-tools number their frames with -v. */
	if (str_size(line) > 1 && *line.at == '#' && is_digit(line.at[1]))
		str_take_word(&line);
	struct str rest = line, word = str_take_word(&rest);
	if (parse_address(word, &frame.address)) {
		str_take(&word, "0x");
		frame_parse_perf((struct str){ word.at, line.end }, false, &frame);
	} else {
		frame.address = 0;
		frame.symbol = line;
		frame.inlined = str_take(&frame.symbol, "[inlined] ");
	}
	/* Some releases of bcc print a name as Python 3 shows bytes. */
	struct str quoted = frame.symbol;
	if (str_take(&quoted, "b'") && str_drop(&quoted, "'"))
		frame.symbol = quoted;
	frame.in_kernel = str_drop(&frame.symbol, "_[k]") || address_is_kernel(frame.address);
	*source = drop_offset(&frame.symbol);
	if (str_starts(frame.symbol, "0x") || str_starts(frame.symbol, "[Miss"))
		frame.symbol.end = frame.symbol.at;
	return frame;
}

struct error *summed_add_frame(struct text_stack *stack, struct str line, bool in_kernel)
{
	struct str source;
	struct frame_text frame = parse_frame(line, &source);
	if ((in_kernel || frame.in_kernel) && str_empty(frame.dso))
		frame.dso = str_of(KERNEL_NAME);
	TRY(text_stack_add(stack, &frame));
	text_stack_set_source(stack, source);
	return NULL;
}

bool summed_frame_enters_kernel(struct str line)
{
	static const char *const starts[] = {
		"entry_SYSCALL",
		"entry_SYSENTER",
		"entry_INT80",
		"asm_sysvec_",
		"asm_exc_",
		"asm_common_interrupt",
		"ret_from_",
		"ret_fast_syscall",
		"el0t_",
		"el0_sync",
		"el0_irq",
		"secondary_startup",
		"common_startup_64",
		"__primary_switched",
		"__secondary_switched",
		NULL,
	};
	static const char *const names[] = { "page_fault",           "async_page_fault",
					     "apic_timer_interrupt", "system_call_fastpath",
					     "el0_svc_naked",        NULL };
	struct str source;
	struct frame_text frame = parse_frame(line, &source);
	return frame.in_kernel || str_is(str_trim(line), "[Missed Kernel Stack]") ||
	       str_starts_any(frame.symbol, starts) || str_is_any(frame.symbol, names);
}
