/*
 * write_trace_dat FILE EVENTS [6] [big] [32] [zlib | zstd] [odd]
 *
 * Writes the trace.dat of a made-up machine with four CPUs, whose threads wake each other, make
 * system calls, mark frames and are interrupted. By default it is version 7, little-endian, 64-bit
 * and uncompressed. "odd" adds what is rare in a recording: stacks, trace_printk(), long entries,
 * discarded ones, absolute times and lost pages. trace-cmd reads all of it.
 */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/text.h"

#define CPUS 4
#define THREADS_PER_CPU 6
#define PAGE_BYTES 4096
#define CHUNK_PAGES 10
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define FUNCTION_BYTES 0x100

static struct {
	bool is_version_6, is_big_endian, is_odd;
	size_t word;
	const char *codec;
} settings = { .word = 8, .codec = "none" };

static const char *const functions[] = { "schedule", "do_nanosleep", "do_syscall_64",
					 "tracing_mark_write", "poll_radio" };

static void put(struct buffer *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_append(
			out, &(uint8_t){ value >> 8 * (settings.is_big_endian ? size - 1 - i : i) },
			1);
}

static void put_string(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text) + 1);
}

static void pad(struct buffer *out, size_t alignment)
{
	vec_extend_to(out, out->count + -out->count % alignment);
}

static void patch(struct buffer *out, size_t offset, uint64_t value, size_t size)
{
	size_t count = out->count;
	out->count = offset;
	put(out, value, size);
	out->count = count;
}

/* Takes over `text`. */
static void put_sized(struct buffer *out, struct buffer *text, size_t width)
{
	put(out, text->count, width);
	buffer_append(out, text->items, text->count);
	vec_free(text);
}

enum { STACK = 4, PRINT, BPRINT, SWITCH = 300, WAKING, ENTER, EXIT, IRQ_ENTRY, IRQ_EXIT };
enum { WORD = -1, SIX_WORDS = -6 };

static const struct format {
	const char *system, *name;
	int id;
	struct {
		const char *declaration;
		int size, alignment; /* or so many words, if negative */
	} fields[8];
	const char *print;
} formats[] = {
	{ "ftrace",
	  "kernel_stack",
	  STACK,
	  { { "int size", 4, 4 }, { "unsigned long caller", 0, WORD } },
	  "\"=> %lx\", REC->caller[0]" },
	{ "ftrace",
	  "print",
	  PRINT,
	  { { "unsigned long ip", WORD, WORD }, { "char buf[]", 0, 1 } },
	  "\"%ps: %s\", (void *)REC->ip, REC->buf" },
	{ "ftrace",
	  "bprint",
	  BPRINT,
	  { { "unsigned long ip", WORD, WORD },
	    { "const char * fmt", WORD, WORD },
	    { "u32 buf[]", 0, 4 } },
	  "\"%ps: %s\", (void *)REC->ip, REC->fmt" },
	{ "sched",
	  "sched_switch",
	  SWITCH,
	  { { "char prev_comm[16]", 16, 1 },
	    { "pid_t prev_pid", 4, 4 },
	    { "int prev_prio", 4, 4 },
	    { "long prev_state", WORD, WORD },
	    { "char next_comm[16]", 16, 1 },
	    { "pid_t next_pid", 4, 4 },
	    { "int next_prio", 4, 4 } },
	  "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d "
	  "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? "
	  "__print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "
	  "REC->next_comm, REC->next_pid, REC->next_prio" },
	{ "sched",
	  "sched_waking",
	  WAKING,
	  { { "char comm[16]", 16, 1 },
	    { "pid_t pid", 4, 4 },
	    { "int prio", 4, 4 },
	    { "int target_cpu", 4, 4 } },
	  "\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu" },
	{ "raw_syscalls",
	  "sys_enter",
	  ENTER,
	  { { "long id", WORD, WORD }, { "unsigned long args[6]", SIX_WORDS, WORD } },
	  "\"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)\", REC->id, REC->args[0], REC->args[1], "
	  "REC->args[2], REC->args[3], REC->args[4], REC->args[5]" },
	{ "raw_syscalls",
	  "sys_exit",
	  EXIT,
	  { { "long id", WORD, WORD }, { "long ret", WORD, WORD } },
	  "\"NR %ld = %ld\", REC->id, REC->ret" },
	{ "irq",
	  "irq_handler_entry",
	  IRQ_ENTRY,
	  { { "int irq", 4, 4 }, { "__data_loc char[] name", 4, 4 } },
	  "\"irq=%d name=%s\", REC->irq, __get_str(name)" },
	{ "irq",
	  "irq_handler_exit",
	  IRQ_EXIT,
	  { { "int irq", 4, 4 }, { "int ret", 4, 4 } },
	  "\"irq=%d ret=%s\", REC->irq, REC->ret ? \"handled\" : \"unhandled\"" },
};
#define FTRACE_FORMATS 3

static size_t bytes_of(int size)
{
	return size < 0 ? (size_t)-size * settings.word : (size_t)size;
}

static void put_format(struct buffer *out, const struct format *format)
{
	struct buffer text = { 0 };
	buffer_printf(&text,
		      "name: %s\nID: %d\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		      format->name, format->id);
	for (size_t i = 0, offset = 8; format->fields[i].declaration; i++) {
		const char *declaration = format->fields[i].declaration;
		offset += -offset % bytes_of(format->fields[i].alignment);
		buffer_printf(&text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			      declaration, offset, bytes_of(format->fields[i].size),
			      strchr("ilp", *declaration) != NULL);
		offset += bytes_of(format->fields[i].size);
	}
	buffer_printf(&text, "\nprint fmt: %s\n", format->print);
	put_sized(out, &text, 8);
}

static uint64_t address_of(size_t function)
{
	return (KERNEL_TEXT + function * FUNCTION_BYTES) & UINT64_MAX >> (64 - 8 * settings.word);
}

#define FORMAT_ADDRESS address_of(1000)

static int tid_of(int cpu, int thread)
{
	return 1000 + cpu * THREADS_PER_CPU + thread;
}

enum part { HEADER_INFO = 16, FTRACE_EVENTS, EVENT_FORMATS, KALLSYMS, PRINTK, CMDLINES };

static void put_part(struct buffer *out, enum part part)
{
	struct buffer text = { 0 };
	switch (part) {
	case HEADER_INFO:
		put_string(out, "header_page");
		buffer_printf(&text,
			      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			      "\tfield: local_t commit;\toffset:8;\tsize:%zu;\tsigned:1;\n"
			      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			      "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
			      settings.word, 8 + settings.word, PAGE_BYTES - 8 - settings.word);
		put_sized(out, &text, 8);
		put_string(out, "header_event");
		buffer_puts(&text, "\ttype_len    :    5 bits\n");
		put_sized(out, &text, 8);
		break;
	case FTRACE_EVENTS:
		put(out, FTRACE_FORMATS, 4);
		for (size_t i = 0; i < FTRACE_FORMATS; i++)
			put_format(out, &formats[i]);
		break;
	case EVENT_FORMATS: /* two of each system */
		put(out, (COUNT_OF(formats) - FTRACE_FORMATS) / 2, 4);
		for (size_t i = FTRACE_FORMATS; i < COUNT_OF(formats); i += 2) {
			put_string(out, formats[i].system);
			put(out, 2, 4);
			put_format(out, &formats[i]);
			put_format(out, &formats[i + 1]);
		}
		break;
	case KALLSYMS:
		for (size_t i = 0; i < COUNT_OF(functions); i++)
			buffer_printf(&text, "%" PRIx64 " T %s%s\n", address_of(i), functions[i],
				      i + 1 == COUNT_OF(functions) ? "\t[radio]" : "");
		buffer_printf(&text, "%" PRIx64 " d last\t[radio]\n",
			      address_of(COUNT_OF(functions)));
		put_sized(out, &text, 4);
		break;
	case PRINTK:
		buffer_printf(&text,
			      "0x%" PRIx64
			      " : \"%%s: rssi=%%d rate=%%5u bytes=%%llu mask=%%04lx in %%ps\\n\"\n",
			      FORMAT_ADDRESS);
		put_sized(out, &text, 4);
		break;
	case CMDLINES:
		for (int i = 0; i < CPUS * THREADS_PER_CPU; i++)
			buffer_printf(&text, "%d worker%d\n", tid_of(0, i), tid_of(0, i));
		put_sized(out, &text, 8);
		break;
	}
}

struct cpu {
	int number, thread;
	uint64_t now, written; /* the time, and that of the page's last entry */
	uint64_t random, events, lost;
	struct buffer pages, entries, event;
	uint64_t page_time;
};

static uint64_t random_below(struct cpu *cpu, uint64_t limit)
{
	cpu->random = cpu->random * 6364136223846793005 + 1442695040888963407;
	return (cpu->random >> 33) % limit;
}

static void end_page(struct cpu *cpu)
{
	put(&cpu->pages, cpu->page_time, 8);
	put(&cpu->pages, cpu->entries.count | (cpu->lost ? UINT64_C(3) << 30 : 0), settings.word);
	buffer_append(&cpu->pages, cpu->entries.items, cpu->entries.count);
	if (cpu->lost)
		put(&cpu->pages, cpu->lost, settings.word);
	pad(&cpu->pages, PAGE_BYTES);
	cpu->entries.count = 0;
	cpu->lost = settings.is_odd && !random_below(cpu, 8) ? 1 + random_below(cpu, 99) : 0;
}

static void put_entry_head(struct cpu *cpu, uint64_t type, uint64_t time)
{
	time &= (1 << 27) - 1;
	put(&cpu->entries, settings.is_big_endian ? type << 27 | time : time << 5 | type, 4);
}

static void commit(struct cpu *cpu)
{
	enum { PADDING = 29, TIME_EXTEND, TIME_STAMP, LONGEST_SHORT = 112, MOST_OVERHEAD = 64 };
	struct buffer *event = &cpu->event;
	pad(event, 4);
	cpu->now += 200 + random_below(cpu, 3000);
	if (settings.is_odd && !random_below(cpu, 200))
		cpu->now += 300000000;
	if (cpu->entries.count + event->count + MOST_OVERHEAD > PAGE_BYTES)
		end_page(cpu);
	if (!cpu->entries.count)
		cpu->page_time = cpu->written = cpu->now;
	uint64_t delta = cpu->now - cpu->written;
	cpu->written = cpu->now;
	if (settings.is_odd && delta > 1 && !random_below(cpu, 50)) {
		put_entry_head(cpu, PADDING, 1);
		put(&cpu->entries, 8, 4);
		put(&cpu->entries, 0, 4);
		delta--;
	}
	bool is_absolute = settings.is_odd && !random_below(cpu, 50);
	if (is_absolute || delta >> 27) {
		put_entry_head(cpu, is_absolute ? TIME_STAMP : TIME_EXTEND,
			       is_absolute ? cpu->now : delta);
		put(&cpu->entries, (is_absolute ? cpu->now : delta) >> 27, 4);
		delta = 0;
	}
	put_entry_head(cpu, event->count > LONGEST_SHORT ? 0 : event->count / 4, delta);
	if (event->count > LONGEST_SHORT)
		put(&cpu->entries, event->count + 4, 4);
	buffer_append(&cpu->entries, event->items, event->count);
	cpu->events++;
}

static struct buffer *begin(struct cpu *cpu, int type, bool in_interrupt)
{
	cpu->event.count = 0;
	put(&cpu->event, (uint64_t)type, 2);
	put(&cpu->event, in_interrupt ? 9 : 0, 1);
	put(&cpu->event, 0, 1);
	put(&cpu->event, (uint64_t)tid_of(cpu->number, cpu->thread), 4);
	return &cpu->event;
}

static void put_task(struct buffer *out, int tid)
{
	char comm[16] = { 0 };
	snprintf(comm, sizeof(comm), "worker%d", (int16_t)tid);
	buffer_append(out, comm, sizeof(comm));
	put(out, (uint64_t)tid, 4);
	put(out, 120, 4);
}

static void mark(struct cpu *cpu, char phase)
{
	struct buffer *event = begin(cpu, PRINT, false);
	put(event, address_of(3) + 8, settings.word);
	buffer_printf(event, "%c|%d", phase, tid_of(cpu->number, 0));
	if (phase == 'B')
		buffer_printf(event, "|frame%0*d", settings.is_odd ? 120 : 1, cpu->thread);
	put_string(event, "\n");
	commit(cpu);
}

static void call_kernel(struct cpu *cpu)
{
	uint64_t number = random_below(cpu, 12);
	put(begin(cpu, ENTER, false), number, settings.word);
	for (int i = 0; i < 6; i++)
		put(&cpu->event, random_below(cpu, i < 3 ? 4096 : 1), settings.word);
	commit(cpu);
	put(begin(cpu, EXIT, false), number, settings.word);
	put(&cpu->event, random_below(cpu, 100) - 11, settings.word);
	commit(cpu);
}

static void wake(struct cpu *cpu, int thread, bool in_interrupt)
{
	put_task(begin(cpu, WAKING, in_interrupt), tid_of(cpu->number, thread));
	put(&cpu->event, (uint64_t)cpu->number, 4);
	commit(cpu);
}

static void print_message(struct cpu *cpu)
{
	struct buffer *event = begin(cpu, BPRINT, true);
	put(event, address_of(4) + 8, settings.word);
	put(event, FORMAT_ADDRESS, settings.word);
	put_string(event, "wlan0");
	pad(event, 4);
	put(event, -random_below(cpu, 90), 4);
	put(event, random_below(cpu, 600), 4);
	put(event, cpu->random, 8);
	put(event, random_below(cpu, 512), settings.word);
	put(event, address_of(1) + 4, settings.word);
	commit(cpu);
}

static void interrupt(struct cpu *cpu, int woken)
{
	put(begin(cpu, IRQ_ENTRY, true), 27, 4);
	put(&cpu->event, sizeof("wlan0") << 16 | 16, 4);
	put_string(&cpu->event, "wlan0");
	commit(cpu);
	if (settings.is_odd)
		print_message(cpu);
	wake(cpu, woken, true);
	put(begin(cpu, IRQ_EXIT, true), 27, 4);
	put(&cpu->event, 1, 4);
	commit(cpu);
}

static void add_stack(struct cpu *cpu)
{
	put(begin(cpu, STACK, false), 3, 4);
	pad(&cpu->event, settings.word);
	put(&cpu->event, address_of(0) + 16, settings.word);
	put(&cpu->event, address_of(random_below(cpu, 2) ? 1 : 4) + 32, settings.word);
	put(&cpu->event, address_of(2) + 48, settings.word);
	commit(cpu);
}

static void run_thread(struct cpu *cpu)
{
	int next =
		(cpu->thread + 1 + (int)random_below(cpu, THREADS_PER_CPU - 1)) % THREADS_PER_CPU;
	bool is_marked = !random_below(cpu, 4);
	if (is_marked)
		mark(cpu, 'B');
	for (uint64_t calls = random_below(cpu, 3); calls; calls--)
		call_kernel(cpu);
	if (random_below(cpu, 3))
		wake(cpu, next, false);
	else
		interrupt(cpu, next);
	if (is_marked)
		mark(cpu, 'E');
	put_task(begin(cpu, SWITCH, false), tid_of(cpu->number, cpu->thread));
	put(&cpu->event, 1 + !random_below(cpu, 10), settings.word);
	put_task(&cpu->event, tid_of(cpu->number, next));
	commit(cpu);
	if (settings.is_odd)
		add_stack(cpu);
	cpu->thread = next;
}

static bool is_compressed(void)
{
	return !text_equal(settings.codec, "none");
}

static void put_compressed(struct buffer *out, const char *data, size_t size)
{
	uLongf made = ZSTD_compressBound(size) + compressBound(size);
	SCOPED(free_at) Bytef *packed = xmalloc(made);
	if (text_equal(settings.codec, "zstd"))
		made = ZSTD_compress(packed, made, data, size, 3);
	else if (compress(packed, &made, (const Bytef *)data, size) != Z_OK)
		abort();
	put(out, made, 4);
	put(out, size, 4);
	buffer_append(out, packed, made);
}

/* Appends the offset and size of the CPU's pages to `table`. */
static void put_cpu(struct buffer *out, struct buffer *table, int number, uint64_t events)
{
	struct cpu cpu = { .number = number,
			   .now = UINT64_C(5000000000000),
			   .random = (uint64_t)number };
	while (cpu.events < events)
		run_thread(&cpu);
	end_page(&cpu);
	pad(out, PAGE_BYTES);
	put(table, out->count, 8);
	size_t chunk = (size_t)CHUNK_PAGES * PAGE_BYTES, size = cpu.pages.count;
	if (is_compressed())
		put(out, (size + chunk - 1) / chunk, 4);
	size_t start = out->count;
	for (size_t at = 0; is_compressed() && at < size; at += chunk)
		put_compressed(out, cpu.pages.items + at, MIN(chunk, size - at));
	if (!is_compressed())
		buffer_append(out, cpu.pages.items, size);
	put(table, out->count - start, 8);
	vec_free(&cpu.pages);
	vec_free(&cpu.entries);
	vec_free(&cpu.event);
}

enum { OPTIONS, BUFFER = 3, UNAME = 5, CPU_COUNT = 8, STRINGS = 15 };

static void put_uname(struct buffer *options)
{
	struct buffer text = { 0 };
	put_string(&text, settings.is_big_endian ? "Linux made-up 6.1.0 mips"
						 : "Linux made-up 6.1.0 x86_64");
	put(options, UNAME, 2);
	put_sized(options, &text, 4);
}

static void put_version_6(struct buffer *out, uint64_t events)
{
	for (enum part part = HEADER_INFO; part <= CMDLINES; part++)
		put_part(out, part);
	put(out, CPUS, 4);
	put_string(out, "options  ");
	put_uname(out);
	put(out, OPTIONS, 2);
	put_string(out, "flyrecord");
	size_t table_offset = out->count;
	vec_extend_to(out, out->count + (size_t)CPUS * 16);
	SCOPED(vec_free) struct buffer table = { 0 };
	for (int cpu = 0; cpu < CPUS; cpu++)
		put_cpu(out, &table, cpu, events / CPUS);
	memcpy(out->items + table_offset, table.items, table.count);
}

/* Returns where its size goes, which is also where its header ends less 8. */
static size_t begin_section(struct buffer *out, int id, bool compressed)
{
	put(out, (uint64_t)id, 2);
	put(out, compressed, 2);
	put(out, 0, 4);
	put(out, 0, 8);
	return out->count - 8;
}

static void end_section(struct buffer *out, size_t size_offset)
{
	patch(out, size_offset, out->count - size_offset - 8, 8);
}

/* `link` is where the offset of this section goes. Returns the same for the next. */
static size_t put_options(struct buffer *out, struct buffer *options, size_t link)
{
	patch(out, link, out->count, 8);
	size_t section = begin_section(out, OPTIONS, false);
	buffer_append(out, options->items, options->count);
	put(out, OPTIONS, 2);
	put(out, 8, 4);
	put(out, 0, 8);
	end_section(out, section);
	vec_free(options);
	return out->count - 8;
}

static void put_version_7(struct buffer *out, uint64_t events)
{
	put_string(out, settings.codec);
	put_string(out, "");
	size_t link = out->count;
	put(out, 0, 8);
	struct buffer options = { 0 }, body = { 0 };
	for (enum part part = HEADER_INFO; part <= CMDLINES; part++) {
		put(&options, part, 2);
		put(&options, 8, 4);
		put(&options, out->count, 8);
		size_t section = begin_section(out, (int)part, is_compressed());
		put_part(is_compressed() ? &body : out, part);
		if (is_compressed())
			put_compressed(out, body.items, body.count);
		body.count = 0;
		end_section(out, section);
	}
	put_uname(&options);
	put(&options, CPU_COUNT, 2);
	put(&options, 4, 4);
	put(&options, CPUS, 4);
	link = put_options(out, &options, link);

	put(&body, out->count, 8);
	put_string(&body, "");
	put_string(&body, "local");
	put(&body, PAGE_BYTES, 4);
	put(&body, CPUS, 4);
	size_t section = begin_section(out, BUFFER, is_compressed());
	for (int cpu = 0; cpu < CPUS; cpu++) {
		put(&body, (uint64_t)cpu, 4);
		put_cpu(out, &body, cpu, events / CPUS);
	}
	end_section(out, section);
	put(&options, BUFFER, 2);
	put_sized(&options, &body, 4);
	put_options(out, &options, link);

	section = begin_section(out, STRINGS, false);
	put_string(out, "section");
	end_section(out, section);
}

int main(int count, char **arguments)
{
	if (count < 3)
		return 2;
	for (char **word = arguments + 3; *word; word++) {
		settings.is_version_6 |= text_equal(*word, "6");
		settings.is_big_endian |= text_equal(*word, "big");
		settings.is_odd |= text_equal(*word, "odd");
		settings.word = text_equal(*word, "32") ? 4 : settings.word;
		settings.codec = **word == 'z' ? *word : settings.codec;
	}
	SCOPED(vec_free) struct buffer out = { 0 };
	buffer_puts(&out, "\x17\x08\x44tracing");
	put_string(&out, settings.is_version_6 ? "6" : "7");
	put(&out, settings.is_big_endian, 1);
	put(&out, settings.word, 1);
	put(&out, PAGE_BYTES, 4);
	(settings.is_version_6 ? put_version_6 : put_version_7)(&out,
								strtoull(arguments[2], NULL, 10));
	FILE *file = fopen(arguments[1], "wb");
	return !file || fwrite(out.items, 1, out.count, file) != out.count || fclose(file) != 0;
}
