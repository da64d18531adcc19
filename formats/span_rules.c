#include "formats/span_rules.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define SYSCALL_ARGUMENTS 6
/* Transactions that were sent, and whose receipt may not be in the recording at all. */
#define MAX_BINDER_PENDING 65536

static struct span_record *start_span(struct translation *t, enum span_source source)
{
	t->out.type = RECORD_SPAN_EDGE;
	t->out.span = (struct span_record){ .edge = (enum span_edge)t->event->rule->variant,
					    .source = source,
					    .cpu = t->sample->cpu,
					    .process = NO_ID,
					    .is_sampled = t->sample->weight > 1 };
	return &t->out.span;
}

static const char *own_text(struct translation *t, struct str text)
{
	return t->name = xstrndup(text.at, str_size(text));
}

/* These events go by the kernel's function, and not by the call. */
static bool translate_named_syscall(struct translation *t)
{
	static const char *const renewed[] = { "newstat", "newlstat", "newfstat", "newuname",
					       NULL };
	const char *name = t->event->suffix;
	bool is_renewed = *name == 'n' && text_index(renewed, name) >= 0;
	start_span(t, SPAN_SYSCALL)->name = is_renewed ? name + strlen("new") : name;
	return true;
}

static void add_syscall_value(struct syscall_values *call, uint64_t value)
{
	call->is_wide |= value > UINT32_MAX;
	if (call->count < COUNT_OF(call->values))
		call->values[call->count++] = value;
}

static bool take_signed(struct str *text, uint64_t *number)
{
	bool is_negative = str_take(text, "-");
	if (!str_take_decimal(text, number))
		return false;
	*number = is_negative ? -*number : *number;
	return true;
}

/* "NR 0 (3, 7ffd, 10, 0, 0, 0)" and "NR 0 = 16" */
static bool read_printed_syscall(struct str text, struct span_record *span)
{
	uint64_t value;
	if (!str_take(&text, "NR ") || !take_signed(&text, &span->key))
		return false;
	if (str_take(&text, " = ") && take_signed(&text, &value))
		add_syscall_value(&span->call, value);
	while ((str_take(&text, " (") || str_take(&text, ", ")) && str_take_hex(&text, &value))
		add_syscall_value(&span->call, value);
	return true;
}

static bool translate_raw_syscall(struct translation *t)
{
	struct span_record *span = start_span(t, SPAN_SYSCALL);
	if (!translation_number(t, "id", &span->key))
		return read_printed_syscall(translation_text(t, "message"), span);
	const struct field_value *field =
		translation_field(t, span->edge == SPAN_END ? "ret" : "args");
	if (!field)
		return true;
	if (!field->data.data)
		add_syscall_value(&span->call, field->number);
	size_t word = field->data.data && field->type == FIELD_BYTES
			      ? field->data.size / SYSCALL_ARGUMENTS
			      : 0;
	bool is_big = t->translator->is_big_endian;
	for (size_t i = 0; (word == 4 || word == 8) && i < SYSCALL_ARGUMENTS; i++) {
		const uint8_t *at = field->data.data + i * word;
		add_syscall_value(&span->call,
				  word == 4 ? load_u32(at, is_big) : load_u64(at, is_big));
	}
	return true;
}

static bool translate_irq(struct translation *t)
{
	struct span_record *span = start_span(t, SPAN_IRQ);
	struct str name = translation_text(t, "name");
	if (!str_empty(name))
		span->name = own_text(t, name);
	return translation_number(t, "irq", &span->key);
}

static bool translate_softirq(struct translation *t)
{
	static const char *const vectors[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					       "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
	struct span_record *span = start_span(t, SPAN_SOFTIRQ);
	if (!translation_number(t, "vec", &span->key))
		return false;
	span->name = span->key < COUNT_OF(vectors) ? vectors[span->key] : NULL;
	return true;
}

/* Text has "work struct 00000000c0ffee00: function vmstat_update". */
static bool translate_work(struct translation *t)
{
	struct span_record *span = start_span(t, SPAN_WORKQUEUE);
	if (span->edge == SPAN_END)
		return true;
	struct str name = translation_text(t, "function"), text = translation_text(t, "message");
	text.at = str_find(text, ": function ");
	if (text.at && str_take(&text, ": function "))
		name = str_take_word(&text);
	const char *offset = str_first(name, '+');
	if (!str_empty(name))
		span->name = own_text(t, (struct str){ name.at, offset ? offset : name.end });
	else if (translation_number(t, "function", &span->code))
		span->name = t->name = xasprintf("0x%" PRIx64, span->code);
	return true;
}

struct block_request {
	struct str device, letters;
	uint64_t sector, sectors;
};

/* "8,0 WS 4096 () 2048 + 8 [dd]", where a completion has no bytes before the bracket. */
static bool read_printed_request(struct str text, struct block_request *out)
{
	out->device = str_take_word(&text);
	out->letters = str_take_word(&text);
	text.at = str_find(text, ") ");
	return text.at && str_take(&text, ") ") && str_take_decimal(&text, &out->sector) &&
	       str_take(&text, " + ") && str_take_decimal(&text, &out->sectors);
}

/* An "F" before the operation's own letter asks for a flush first. */
static const char *block_operation(struct str letters)
{
	if (str_size(letters) > 1 && *letters.at == 'F' && strchr("RWDN", letters.at[1]))
		letters.at++;
	return str_starts(letters, "R")   ? "block read"
	       : str_starts(letters, "W") ? "block write"
	       : str_starts(letters, "D") ? "block discard"
	       : str_starts(letters, "F") ? "block flush"
					  : "block other";
}

static bool translate_block_request(struct translation *t)
{
	enum { MINOR_BITS = 20 };
	struct span_record *span = start_span(t, SPAN_BLOCK);
	struct block_request request = { .letters = translation_text(t, "rwbs") };
	uint64_t device;
	if (translation_number(t, "dev", &device) &&
	    translation_number(t, "sector", &request.sector) &&
	    translation_number(t, "nr_sector", &request.sectors))
		span->track = t->name = xasprintf("%" PRIu64 ",%" PRIu64, device >> MINOR_BITS,
						  device & ((1 << MINOR_BITS) - 1));
	else if (read_printed_request(translation_text(t, "message"), &request))
		span->track = own_text(t, request.device);
	else
		return false;
	span->is_asynchronous = true;
	span->name = block_operation(request.letters);
	/* With no sectors, the two events disagree on the position. */
	span->key = request.sectors ? request.sector : UINT64_MAX;
	/* The empty write that asked for a flush completes without having been issued. */
	return request.sectors || span->edge == SPAN_BEGIN ||
	       !text_equal(span->name, "block write");
}

enum binder_message { BINDER_REPLY, BINDER_CALL, BINDER_ONE_WAY };

/* A call lasts until its reply has been received, and a reply from the call's receipt until it is
 * sent. A one-way call lasts until it is received. */
static void describe_binder(struct span_record *span, enum binder_message message, uint64_t id)
{
	bool is_sent = span->edge == SPAN_BEGIN;
	if (message == BINDER_ONE_WAY) {
		span->name = "binder transaction async";
		span->is_asynchronous = true;
		span->key = id;
		return;
	}
	span->edge = message == BINDER_CALL ? SPAN_BEGIN : SPAN_END;
	span->name = is_sent == (message == BINDER_CALL) ? "binder transaction" : "binder reply";
}

static bool translate_binder(struct translation *t)
{
	enum { TF_ONE_WAY = 1 };
	struct span_record *span = start_span(t, SPAN_BINDER);
	struct idmap *pending = &t->translator->binder_calls;
	uint64_t id, is_reply, flags;
	if (!translation_number(t, "debug_id", &id))
		return false;
	if (span->edge == SPAN_END) {
		describe_binder(span, (enum binder_message)idmap_remove(pending, id, 0), id);
		return true;
	}
	if (!translation_number(t, "reply", &is_reply) || !translation_number(t, "flags", &flags))
		return false;
	enum binder_message message = is_reply             ? BINDER_REPLY
				      : flags & TF_ONE_WAY ? BINDER_ONE_WAY
							   : BINDER_CALL;
	if (pending->count == MAX_BINDER_PENDING)
		idmap_free(pending);
	if (message != BINDER_REPLY)
		*idmap_at(pending, id, 0) = message;
	describe_binder(span, message, id);
	return true;
}

/* ftrace prints a kernel probe as "(vfs_read+0x0/0x90)", and its return as
 * "(ksys_read+0x67/0xe0 <- vfs_read)". Gives "vfs_read", or an empty text. */
static struct str printed_probe_function(const struct translation *t, bool *is_return)
{
	struct str text = translation_text(t, "message");
	const char *end = str_take(&text, "(") ? str_first(text, ')') : NULL;
	text.end = end ? end : text.at;
	const char *arrow = str_find(text, " <- "), *offset = str_find(text, "+0x");
	*is_return = arrow;
	if (!arrow)
		return (struct str){ text.at, offset ? offset : text.at };
	text.at = arrow + strlen(" <- ");
	return str_take_word(&text);
}

static bool probe_site(const struct translation *t, uint64_t *site, bool *is_return)
{
	struct str function = printed_probe_function(t, is_return);
	*site = hash_bytes(function.at, str_size(function));
	if (!str_empty(function) || translation_number(t, "__probe_ip", site))
		return true;
	return *is_return = translation_number(t, "__probe_func", site);
}

/* A return goes with the probe that perf or the kernel named it after, or else with the one at its
 * function's address. The tracker drops the probes that have no return. */
static bool translate_probe(struct translation *t)
{
	struct span_record *span = start_span(t, SPAN_PROBE);
	struct translator *translator = t->translator;
	struct str name = str_of(t->event->suffix);
	uint64_t site;
	bool is_return, has_site = probe_site(t, &site, &is_return);
	bool is_named_return = (is_return || !has_site) &&
			       (str_drop(&name, "__return") || str_drop(&name, "__exit"));
	span->edge = is_return || is_named_return ? SPAN_END : SPAN_BEGIN;
	if (is_return && !is_named_return) {
		uint32_t id = idmap_get(&translator->probe_sites, site, (uint32_t)t->out.pid);
		span->name = id ? strpool_text(&translator->probe_names, id) : t->event->suffix;
		return true;
	}
	if (!str_drop(&name, "__entry") && str_starts(name, "p_") && str_size(name) > 4 &&
	    str_drop(&name, "_0"))
		str_take(&name, "p_");
	uint32_t id = strpool_id(&translator->probe_names, name.at, str_size(name));
	span->name = strpool_text(&translator->probe_names, id);
	if (has_site && !is_return) {
		uint32_t *first = idmap_at(&translator->probe_sites, site, (uint32_t)t->out.pid);
		*first = *first ? *first : id;
	}
	return true;
}

const struct translation_rule *span_rule_for_probe(const struct translation *t)
{
	static const struct translation_rule rule = { .name = "", .translate = translate_probe };
	uint64_t site;
	bool is_return;
	return t->event->is_in_probe_system || probe_site(t, &site, &is_return) ? &rule : NULL;
}

#define EDGES(begin, end, function)                                                                \
	{ .name = (begin), .translate = (function), .variant = SPAN_BEGIN },                       \
	{                                                                                          \
		.name = (end), .translate = (function), .variant = SPAN_END                        \
	}

const struct translation_rule span_rules[] = {
	EDGES("sys_enter", "sys_exit", translate_raw_syscall),
	EDGES("sys_enter_", "sys_exit_", translate_named_syscall),
	EDGES("irq_handler_entry", "irq_handler_exit", translate_irq),
	EDGES("softirq_entry", "softirq_exit", translate_softirq),
	EDGES("workqueue_execute_start", "workqueue_execute_end", translate_work),
	EDGES("block_rq_issue", "block_rq_complete", translate_block_request),
	EDGES("binder_transaction", "binder_transaction_received", translate_binder),
	{ 0 },
};
