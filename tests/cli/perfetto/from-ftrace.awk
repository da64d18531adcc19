# Turns ftrace text into a Trace in protobuf's text form, bundled by CPU as Perfetto's recorder does.
# With -v compact=1, switches and wakings are in the compact form, but for each CPU's first switch,
# which would not say whom it switches from.

BEGIN {
	split("S D T t X Z P I", letters)
	for (i = 1; i <= 8; i++) state_bits[letters[i]] = 2 ^ (i - 1)
	state_bits["R+"] = 256
	state_bits["x"] = 16
	fields["sched_switch"] = "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"
	fields["sched_waking"] = fields["sched_wakeup"] = fields["sched_wakeup_new"] = "comm pid prio success target_cpu"
	fields["cpu_frequency"] = fields["cpu_idle"] = "state cpu_id"
	fields["softirq_entry"] = fields["softirq_exit"] = "vec"
	fields["irq_handler_entry"] = "irq name"
	fields["irq_handler_exit"] = "irq"
	fields["task_newtask"] = "pid comm clone_flags"
	fields["task_rename"] = "pid oldcomm newcomm"
	fields["sched_process_exit"] = "comm pid prio"
	fields["kmalloc"] = "ptr bytes_req bytes_alloc"
	fields["kfree"] = "ptr"
}

function quoted(text) {
	gsub(/[\\"]/, "\\\\&", text)
	return "\"" text "\""
}

# As protobuf's text spells it; "" if the event has no such field.
function value(name, rest) {
	if (!match(" " text, " " name "=")) return ""
	rest = substr(text, RSTART + RLENGTH - 1)
	sub(/( ==>| \[| [a-z_]+=).*/, "", rest)
	if (name ~ /comm$|^name$/) return quoted(rest)
	if (name == "prev_state") return state_bits[rest ~ /^D\|/ ? "D" : rest] + 0
	if (name == "ptr" || name == "clone_flags") return "0x" rest
	sub(/^0+/, "", rest)
	return rest == "" ? 0 : rest
}

function message(count, names, i, found, out) {
	if (event ~ /^(print|tracing_mark_write|0)$/) {
		return "print { buf: " quoted(text) " \"\\n\" }"
	}
	if (event ~ /^sys_e/) {
		split(text, names)
		if (event == "sys_exit") return event " { id: " names[2] " ret: " names[4] " }"
		gsub(/.*\(|\)/, "", text)
		gsub(/, /, ", 0x", text)
		return event " { id: " names[2] " args: [0x" text "] }"
	}
	if (!(event in fields)) return "generic { event_name: " quoted(event) " }"
	count = split(fields[event], names)
	for (i = 1; i <= count; i++)
		if ((found = value(names[i])) != "") out = out " " names[i] ": " found
	return event " {" out " }"
}

function add_compact(kind, comm, columns) {
	columns = columns sprintf(" %s_timestamp: %.0f", kind, time - last_time[cpu, kind])
	last_time[cpu, kind] = time
	packed[cpu] = packed[cpu] columns " intern_table: " comm "\n"
}

function flush(cpu) {
	for (cpu = highest_cpu; cpu >= 0; cpu--) {
		if (events[cpu] packed[cpu] != "")
			printf "packet { trusted_packet_sequence_id: 2 ftrace_events { cpu: %d\n%s compact_sched {\n%s } } }\n",
				cpu, events[cpu], packed[cpu]
		events[cpu] = packed[cpu] = ""
		comms[cpu] = last_time[cpu, "switch"] = last_time[cpu, "waking"] = 0
	}
}

match($0, /-[0-9]+ +(\([- 0-9]+\) )?\[[0-9]+\] +([^ ]+ +)?[0-9]+\.[0-9]+: [a-z_0-9]+: */) {
	text = substr($0, RSTART + RLENGTH)
	head = substr($0, RSTART + 1, RLENGTH - 1)
	sub(/\(.*\)/, "", head)
	gsub(/\[|\]|:/, "", head)
	count = split(head, words)
	cpu = words[2] + 0
	event = words[count]
	split(words[count - 1], parts, ".")
	time = parts[1] * 1e9 + substr(parts[2] "000", 1, 9)
	flags = count < 5 ? 0 : words[3] ~ /^..[hHzZ]/ ? 8 : words[3] ~ /^..s/ ? 16 : 0
	if (cpu > highest_cpu) highest_cpu = cpu

	if (compact && event == "sched_switch" && has_switched[cpu]++)
		add_compact("switch", value("next_comm"), " switch_prev_state: " value("prev_state") \
			" switch_next_pid: " value("next_pid") " switch_next_prio: " value("next_prio") \
			" switch_next_comm_index: " comms[cpu]++)
	else if (compact && event == "sched_waking" && has_switched[cpu])
		add_compact("waking", value("comm"), " waking_pid: " value("pid") " waking_prio: " value("prio") \
			" waking_target_cpu: " value("target_cpu") " waking_comm_index: " comms[cpu]++ \
			" waking_common_flags: " flags)
	else
		events[cpu] = events[cpu] sprintf("event { timestamp: %.0f pid: %d common_flags: %d ", time, words[1], flags) message() " }\n"
	if (++seen % 200 == 0) flush()
}

END { flush() }
