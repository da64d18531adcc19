#include "formats/perfetto/packets.h"

#include <inttypes.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/bounds.h"
#include "base/decompress.h"

#define PACKET_TAG '\n'
#define LONGEST_PREFIX 11
#define INFLATE_STEP (256 << 10)

enum {
	FIELD_UID = 3,
	FIELD_TIMESTAMP = 8,
	FIELD_SEQUENCE = 10,
	FIELD_SEQUENCE_FLAGS = 13,
	FIELD_STATE_CLEARED = 41,
	FIELD_PREVIOUS_DROPPED = 42,
	FIELD_DEFLATED = 50,
	FIELD_CLOCK = 58,
	FIELD_DEFAULTS = 59,
	FIELD_PID = 79,
	FIELD_IS_FIRST = 87,
	FIELD_MACHINE = 98,
	FIELD_ZSTD = 133,
};
enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE = 2 };

static const char kind_names[] =
	"- ftrace_events process_tree - inode_file_map chrome_events clock_snapshot sys_stats - "
	"process_stats - track_event - - - - - - - - - - - - - - - - - - - - - trace_config "
	"ftrace_stats trace_stats synchronization_marker profile_packet battery android_log "
	"power_rails - - process_descriptor thread_descriptor system_info trigger packages_list "
	"chrome_benchmark_metadata perfetto_metatrace compressed_packets chrome_metadata "
	"gpu_counter_event gpu_render_stage_event streaming_profile_packet profiled_frame_symbols "
	"heap_graph graphics_frame_event - - track_descriptor module_symbols vulkan_memory_event "
	"gpu_log deobfuscation_mapping vulkan_api_event perf_sample cpu_info smaps_packet "
	"service_event initial_display_state gpu_mem_total_event extension_descriptor "
	"memory_tracker_snapshot streaming_allocation streaming_free frame_timeline_event "
	"android_energy_estimation_breakdown ui_state - android_camera_frame_event "
	"android_camera_session_stats translation_table android_game_intervention_list statsd_atom "
	"- android_system_property - network_packet trace_uuid track_event_range_of_interest "
	"entity_state_residency network_packet_bundle surfaceflinger_layers_snapshot "
	"surfaceflinger_transactions etw_events shell_transition shell_handler_mappings - "
	"v8_js_code v8_internal_code v8_wasm_code v8_reg_exp_code v8_code_move protolog_message "
	"protolog_viewer_config android_input_event remote_clock_sync - chrome_trigger "
	"pixel_modem_events pixel_modem_token_database winscope_extensions clone_snapshot_trigger "
	"bluetooth_trace_event kernel_wakelock_data app_wakelock_bundle "
	"generic_kernel_task_state_event generic_kernel_cpu_freq_event cpu_per_uid_data "
	"generic_kernel_task_rename_event evdev_event generic_kernel_process_tree user_list "
	"trace_provenance protovms trace_attributes android_aflags gpu_info "
	"generic_gpu_frequency_event interrupt_info art_process_metadata journald_event "
	"zstd_compressed_packets concurrent_session_event stack_sample ";

char *packet_kind_name(uint64_t kind)
{
	struct bytes name = wire_name(kind_names, kind);
	return name.data ? xstrndup((const char *)name.data, name.size)
			 : xasprintf("packet field %" PRIu64, kind);
}

bool packet_kind_is_housekeeping(uint64_t kind)
{
	enum {
		CONFIG = 33,
		MARKER = 36,
		CHROME_METADATA = 51,
		SERVICE_EVENT = 69,
		EXTENSIONS = 72,
		UUID = 89,
		RANGE = 90,
		PROVENANCE = 124,
	};
	return kind == CONFIG || kind == MARKER || kind == CHROME_METADATA ||
	       kind == SERVICE_EVENT || kind == EXTENSIONS || kind == UUID || kind == RANGE ||
	       kind == PROVENANCE;
}

static void read_field(struct packet *packet, const struct protobuf_field *field)
{
	switch (field->number) {
	case FIELD_TIMESTAMP:
		packet->has_timestamp = true;
		packet->timestamp = field->value;
		break;
	case FIELD_CLOCK:
		packet->clock = (uint32_t)field->value;
		break;
	case FIELD_SEQUENCE:
		packet->sequence = (uint32_t)field->value;
		break;
	case FIELD_SEQUENCE_FLAGS:
		packet->clears_state |= field->value & FLAG_STATE_CLEARED;
		packet->needs_state = field->value & FLAG_NEEDS_STATE;
		break;
	case FIELD_STATE_CLEARED:
		packet->clears_state |= field->value != 0;
		break;
	case FIELD_PREVIOUS_DROPPED:
		packet->follows_loss = field->value;
		break;
	case FIELD_IS_FIRST:
		packet->is_first = field->value;
		break;
	case FIELD_MACHINE:
		packet->is_of_other_machine = field->value;
		break;
	case FIELD_DEFAULTS:
		packet->defaults = *field;
		break;
	case PACKET_CLOCK_SNAPSHOT:
		packet->snapshot = *field;
		break;
	case PACKET_INTERNED_DATA:
		packet->has_interned_data = true;
		break;
	default:
		if (field->is_bytes) {
			packet->kind = field->number;
			packet->data = field->bytes;
		}
	}
}

static bool is_well_formed(struct cursor message)
{
	wire_each(field, &message)
		message.failed |= !field.number;
	return !message.failed;
}

static bool parse_packet(struct cursor message, struct packet *packet)
{
	*packet = (struct packet){ .message = message };
	wire_each(field, &message) {
		message.failed |= !field.number;
		read_field(packet, &field);
	}
	return !message.failed;
}

struct walk {
	struct packet_handler handler;
	struct input *input;
	struct buffer inflated;
	uint64_t inflated_size;
};

static struct error *make_room(struct walk *walk)
{
	if (walk->inflated.count > MAX_SECTION_BYTES)
		return error_new("it expands past the limit of %d bytes", MAX_SECTION_BYTES);
	vec_reserve(&walk->inflated, walk->inflated.count + INFLATE_STEP);
	return decompress_check_growth(input_offset(walk->input),
				       walk->inflated_size + walk->inflated.count);
}

static struct error *inflate_packets(struct walk *walk, struct cursor data)
{
	enum { ZLIB_OR_GZIP = 15 + 32 };
	z_stream stream = { .next_in = data.data, .avail_in = (uInt)data.size };
	if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK)
		out_of_memory();
	struct error *error = NULL;
	int status = Z_OK;
	while (status == Z_OK && !(error = make_room(walk))) {
		stream.next_out = (Bytef *)walk->inflated.items + walk->inflated.count;
		stream.avail_out = INFLATE_STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		walk->inflated.count += INFLATE_STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	return error || status == Z_STREAM_END ? error
					       : error_new("its compressed data is corrupt");
}

static struct error *unzstd_packets(struct walk *walk, struct cursor data)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	if (!stream)
		out_of_memory();
	ZSTD_inBuffer in = { data.data, data.size, 0 };
	struct error *error;
	while (!(error = make_room(walk))) {
		ZSTD_outBuffer out = { walk->inflated.items + walk->inflated.count, INFLATE_STEP,
				       0 };
		size_t status = ZSTD_decompressStream(stream, &out, &in);
		walk->inflated.count += out.pos;
		if (ZSTD_isError(status) || (status && in.pos == in.size && out.pos < out.size))
			error = error_new("its compressed data is corrupt");
		if (error || (!status && in.pos == in.size))
			break;
	}
	ZSTD_freeDStream(stream);
	return error;
}

static bool is_compressed(const struct packet *packet)
{
	return packet->kind == FIELD_DEFLATED || packet->kind == FIELD_ZSTD;
}

static struct error *open_packet(struct cursor message, struct packet *packet)
{
	/* Some kinds are bytes, and no message. */
	bool is_whole = parse_packet(message, packet) &&
			(is_compressed(packet) || packet_kind_is_housekeeping(packet->kind) ||
			 is_well_formed(packet->data));
	return is_whole ? NULL : error_new("it is malformed");
}

static struct error *walk_packet(struct walk *walk, struct cursor message)
{
	struct packet packet;
	TRY(open_packet(message, &packet));
	if (!is_compressed(&packet))
		return walk->handler.accept(walk->handler.context, &packet);
	walk->inflated.count = 0;
	TRY((packet.kind == FIELD_ZSTD ? unzstd_packets : inflate_packets)(walk, packet.data));
	walk->inflated_size += walk->inflated.count;
	struct cursor trace = cursor_over(
		(struct bytes){ (const uint8_t *)walk->inflated.items, walk->inflated.count },
		false);
	wire_each(field, &trace) {
		TRY(open_packet(field.bytes, &packet));
		if (is_compressed(&packet))
			return error_new("it holds a packet that is compressed again");
		TRY(walk->handler.accept(walk->handler.context, &packet));
	}
	return trace.failed ? error_new("the packets that it holds are malformed") : NULL;
}

/* *is_last is set at the end of the input, and where the rest is no whole packet. */
static struct error *read_packet(struct walk *walk, bool *is_last)
{
	struct bytes next;
	TRY(input_peek(walk->input, LONGEST_PREFIX, &next));
	*is_last = true;
	if (!next.size)
		return NULL;
	struct cursor prefix = cursor_over(next, false);
	uint8_t tag = cursor_u8(&prefix);
	uint64_t size = cursor_uleb(&prefix);
	/* A file that was being written when the power went may end in zeroes. */
	if (!tag || (tag == PACKET_TAG && prefix.failed && next.size < LONGEST_PREFIX)) {
		input_mark_cut_off(walk->input);
		return NULL;
	}
	if (tag != PACKET_TAG || prefix.failed)
		return error_new("it is malformed");
	if (size > MAX_SECTION_BYTES)
		return error_new("it claims %" PRIu64 " bytes, past the limit of %d", size,
				 MAX_SECTION_BYTES);
	TRY(input_peek(walk->input, prefix.position + size, &next));
	if (next.size < prefix.position + size) {
		input_mark_cut_off(walk->input);
		return NULL;
	}
	*is_last = false;
	input_consume(walk->input, prefix.position + size);
	return walk_packet(walk,
			   cursor_over((struct bytes){ next.data + prefix.position, size }, false));
}

struct error *packets_read(struct input *input, struct packet_handler handler, uint64_t *size)
{
	struct walk walk = { .handler = handler, .input = input };
	struct error *error = NULL;
	input_seek(input, 0);
	for (bool is_last = false; !error && !is_last;) {
		uint64_t offset = input_offset(input);
		error = error_wrap(read_packet(&walk, &is_last), "packet at 0x%" PRIx64, offset);
	}
	*size = input_offset(input) + walk.inflated_size;
	vec_free(&walk.inflated);
	return error;
}

/* The fields that are numbers, which a message of another format would hardly keep to. */
static bool is_number_field(uint64_t number)
{
	return number == FIELD_UID || number == FIELD_TIMESTAMP || number == FIELD_SEQUENCE ||
	       number == FIELD_SEQUENCE_FLAGS || number == FIELD_STATE_CLEARED ||
	       number == FIELD_PREVIOUS_DROPPED || number == FIELD_CLOCK || number == FIELD_PID ||
	       number == FIELD_IS_FIRST || number == FIELD_MACHINE;
}

/* A packet's last field may run past the end of the probe. */
static bool looks_like_packet(struct cursor message, bool is_whole, bool *has_data)
{
	struct cursor rest = message;
	wire_each(field, &message) {
		if (!field.number || field.is_bytes == is_number_field(field.number))
			return false;
		*has_data |= field.is_bytes && wire_name(kind_names, field.number).data &&
			     (field.number > PACKET_INTERNED_DATA || is_well_formed(field.bytes));
		rest = message;
	}
	if (is_whole)
		return !message.failed;
	uint64_t tag = cursor_uleb(&rest);
	*has_data |= (tag & 7) == 2 && wire_name(kind_names, tag >> 3).data;
	return true;
}

static bool has_control_bytes(struct bytes start)
{
	for (size_t i = 0; i < start.size; i++) {
		if (start.data[i] < '\t' || (start.data[i] > '\r' && start.data[i] < '\033'))
			return true;
	}
	return false;
}

bool packets_recognise(struct bytes start)
{
	enum { ENOUGH_PACKETS = 16 };
	struct cursor trace = cursor_over(start, false);
	bool has_data = false;
	for (int i = 0; cursor_left(&trace) && (i < ENOUGH_PACKETS || !has_data); i++) {
		if (cursor_u8(&trace) != PACKET_TAG)
			return has_data && i > 1;
		uint64_t size = cursor_uleb(&trace);
		bool is_whole = size <= cursor_left(&trace);
		if (!looks_like_packet(cursor_slice(&trace, MIN(size, cursor_left(&trace))),
				       is_whole, &has_data))
			return has_data && i > 1;
	}
	/* Text can start with an empty line. */
	return has_data && has_control_bytes(start);
}
