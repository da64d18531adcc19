/* Splits a trace into its packets, and opens those that are compressed. */
#pragma once

#include "base/input.h"
#include "formats/perfetto/wire.h"

/* TracePacket's fields that hold its data. */
enum packet_kind {
	PACKET_FTRACE = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_SYSTEM_STATS = 7,
	PACKET_PROCESS_STATS = 9,
	PACKET_TRACK_EVENT = 11,
	PACKET_FTRACE_STATS = 34,
	PACKET_TRACE_STATS = 35,
	PACKET_PROCESS_DESCRIPTOR = 43,
	PACKET_THREAD_DESCRIPTOR = 44,
	PACKET_SYSTEM_INFO = 45,
	PACKET_STREAMING_PROFILE = 54,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_MODULE_SYMBOLS = 61,
	PACKET_PERF_SAMPLE = 66,
};

struct packet {
	struct cursor message;
	uint64_t kind; /* 0 if it has no data */
	struct cursor data;
	uint32_t sequence;
	bool has_timestamp;
	uint64_t timestamp;
	uint32_t clock; /* 0 for the sequence's */
	bool clears_state, needs_state, follows_loss, is_first, is_of_other_machine;
	/* These may come beside other data. */
	struct protobuf_field snapshot, defaults;
	bool has_interned_data;
};

enum { PACKET_INTERNED_DATA = 12 };

struct packet_handler {
	struct error *(*accept)(void *context, const struct packet *packet);
	void *context;
};

/* Reads from the start. *size is that of the packets when none is compressed. */
struct error *packets_read(struct input *input, struct packet_handler handler, uint64_t *size);
/* Whether a file that starts so is made of packets. */
bool packets_recognise(struct bytes start);

/* What the protos call this kind of packet. The caller owns the result. */
char *packet_kind_name(uint64_t kind);
/* Whether it only describes the recording session, and so is not missed. */
bool packet_kind_is_housekeeping(uint64_t kind);
