/* pprof and report-sample files, written here field by field from their .proto definitions. */
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

/* Small enough to pass by value, so that messages nest as expressions. */
struct message {
	uint8_t data[512];
	size_t size;
};

static void put(struct message *message, const void *data, size_t size)
{
	assert_true(message->size + size <= sizeof(message->data));
	memcpy(message->data + message->size, data, size);
	message->size += size;
}

static void put_varint(struct message *message, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		put(message, &(uint8_t){ (uint8_t)(value | 0x80) }, 1);
	put(message, &(uint8_t){ (uint8_t)value }, 1);
}

static struct message number(unsigned field, int64_t value)
{
	struct message out = { 0 };
	put_varint(&out, field << 3);
	put_varint(&out, (uint64_t)value);
	return out;
}

static struct message blob(unsigned field, const void *data, size_t size)
{
	struct message out = { 0 };
	put_varint(&out, field << 3 | 2);
	put_varint(&out, size);
	put(&out, data, size);
	return out;
}

static struct message text(unsigned field, const char *value)
{
	return blob(field, value, strlen(value));
}

/* The list ends with an empty message. Field 0 joins the parts with nothing around them. */
static struct message join(unsigned field, const struct message *parts)
{
	struct message body = { 0 };
	for (; parts->size; parts++)
		put(&body, parts->data, parts->size);
	return field ? blob(field, body.data, body.size) : body;
}

#define NEST(field, ...) join(field, (struct message[]){ __VA_ARGS__, { .size = 0 } })
#define BYTES(message) ((struct bytes){ (message).data, (message).size })

enum { SAMPLES = 1, COUNT, CPU, MICROSECONDS, APP, ID, INNER, OUTER, FILE_NAME, TID, THREAD };

static struct message profile_of(struct message types, struct message sample)
{
	return NEST(0, types, sample, NEST(3, number(1, 9), number(5, APP), number(6, ID)),
		    NEST(4, number(1, 1), number(2, 9), NEST(4, number(1, 1), number(2, 7)),
			 NEST(4, number(1, 2), number(2, 8))),
		    NEST(4, number(1, 2), number(3, 0x10)),
		    NEST(5, number(1, 1), number(2, INNER), number(4, FILE_NAME)),
		    NEST(5, number(1, 2), number(3, OUTER), number(4, FILE_NAME)), text(6, ""),
		    text(6, "samples"), text(6, "count"), text(6, "cpu"), text(6, "microseconds"),
		    text(6, "/bin/app"), text(6, "abcd"), text(6, "inner"), text(6, "outer"),
		    text(6, "a.c"), text(6, "tid"), text(6, "thread"));
}

static struct message type(int name, int unit)
{
	return NEST(1, number(1, name), number(2, unit));
}

TEST(pprof_pairs_a_count_with_its_weight)
{
	struct message file = profile_of(NEST(0, type(SAMPLES, COUNT), type(CPU, MICROSECONDS)),
					 NEST(2, blob(1, "\1\2", 2), number(2, 3), number(2, 30),
					      NEST(3, number(1, TID), number(3, 8)),
					      NEST(3, number(1, THREAD), number(2, INNER))));
	assert_bytes_read_as(BYTES(file),
			     "event cpu ns\n"
			     "cpu 'inner' 8 3x30000 | inner[inlined] /bin/app id abcd a.c:7"
			     " | outer /bin/app id abcd a.c:8 | ?\n");
}

TEST(pprof_types_are_events_with_the_default_first)
{
	struct message file =
		profile_of(NEST(0, type(INNER, COUNT), type(OUTER, COUNT), number(14, OUTER)),
			   NEST(0, NEST(2, blob(2, "\5\6", 2)), NEST(2, blob(2, "\7\0", 2))));
	assert_bytes_read_as(BYTES(file), "event outer count uncounted\n"
					  "event inner count uncounted\n"
					  "outer 6x6\ninner 5x5\ninner 7x7\n");
}

TEST(pprof_leaves_out_only_the_types_with_negative_values)
{
	struct message file =
		profile_of(NEST(0, type(INNER, COUNT), type(CPU, MICROSECONDS), type(OUTER, COUNT),
				type(APP, MICROSECONDS)),
			   NEST(0, NEST(2, number(2, 2), number(2, 30), number(2, 1), number(2, 4)),
				NEST(2, number(2, 0), number(2, 0), number(2, -1), number(2, 0))));
	assert_bytes_read_as(
		BYTES(file),
		"event /bin/app ns uncounted\n"
		"event inner count uncounted\n"
		"event cpu ns uncounted\n"
		"skipped: left out for having negative values, which have no shares: outer\n"
		"/bin/app 1x4000\ninner 2x2\ncpu 2x30000\n");
}

TEST(pprof_faults_are_named)
{
	struct message types = type(SAMPLES, COUNT);
	struct message file = profile_of(types, NEST(2, number(1, 5), number(2, 1)));
	assert_bytes_refused(BYTES(file), "sample at 0x6: location 5 is missing");
	file.size--;
	assert_bytes_refused(BYTES(file), "damaged or cut off");
	file = profile_of(types, NEST(2, number(2, -1)));
	assert_bytes_refused(BYTES(file), "a difference of two profiles");
	file = profile_of(types, NEST(2, number(1, 1)));
	assert_bytes_refused(BYTES(file), "0 values for 1 sample types");
	file = profile_of(type(99, COUNT), NEST(2, number(2, 1)));
	assert_bytes_refused(BYTES(file), "string 99 is missing");
}

static struct message sized(struct message message)
{
	struct message out = { { (uint8_t)message.size }, 4 };
	put(&out, message.data, message.size);
	return out;
}

static struct message frame(int file, int symbol, int kind)
{
	return NEST(3, number(2, file), number(3, symbol), number(4, kind));
}

static struct message report_sample_file(void)
{
	return NEST(0, (struct message){ "SIMPLEPERF\1\0", 12 },
		    sized(NEST(5, text(1, "cpu-clock"), text(1, "sched:sched_switch"))),
		    sized(NEST(1, number(1, 30), number(2, 8), frame(0, 1, 2), frame(0, 0, 1),
			       frame(0, -1, 0), number(4, 250))),
		    sized(NEST(1, number(1, 10), number(2, 8), number(4, 1), number(5, 1))),
		    sized(NEST(6, number(1, 0), number(2, 11), number(3, 8))),
		    sized(NEST(6, number(1, 1), number(2, 20), number(3, 8))),
		    sized(NEST(2, number(1, 2), number(2, 4))),
		    sized(NEST(3, text(2, "/base.apk"), text(3, "A.a"), text(3, "B.b"))),
		    sized(NEST(4, number(1, 8), number(2, 7), text(3, "ui"))),
		    (struct message){ .size = 4 });
}

TEST(report_sample_comes_in_order_of_time)
{
	struct message file = report_sample_file();
	assert_bytes_read_as(BYTES(file),
			     "event cpu-clock ns\n"
			     "event sched:sched_switch count tracepoint\n"
			     "sched:sched_switch 'ui' 7/8 @10 1x1\n"
			     "switch 7/8 @20\n"
			     "cpu-clock 'ui' 7/8 @30 1x250 | B.b /base.apk jit | A.a /base.apk dex"
			     " | ? /base.apk\n"
			     "lost: 4 samples were lost while recording\n");
}

TEST(report_sample_keeps_what_came_before_a_cut)
{
	struct message file = report_sample_file();
	file.size -= 30;
	assert_bytes_read_as(BYTES(file),
			     "event cpu-clock ns\n"
			     "event sched:sched_switch count tracepoint\n"
			     "sched:sched_switch 8 @10 1x1\n"
			     "switch 8 @20\n"
			     "cpu-clock 8 @30 1x250 | ? jit | ? dex | ?\n"
			     "lost: 4 samples were lost while recording\n"
			     "damaged: the file is cut off; what came before the cut was read\n");
	file.data[10] = 2;
	assert_bytes_refused(BYTES(file), "version 2");
}

RUN_TESTS(cmocka_unit_test(pprof_pairs_a_count_with_its_weight),
	  cmocka_unit_test(pprof_types_are_events_with_the_default_first),
	  cmocka_unit_test(pprof_leaves_out_only_the_types_with_negative_values),
	  cmocka_unit_test(pprof_faults_are_named),
	  cmocka_unit_test(report_sample_comes_in_order_of_time),
	  cmocka_unit_test(report_sample_keeps_what_came_before_a_cut))
