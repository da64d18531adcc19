#!/usr/bin/env bats
# pdb trace shows a field's flags in the kernel's words, as perf script does.

load common

# values FIELD: what each line of standard input has for it.
values() {
	grep -o "\b$1=[^ ]*"
}

@test "a task's state and an allocation's flags are those that the guest's perf printed" {
	local fixture field
	while read -r fixture field; do
		import_fixture "$fixture" --force
		equal "$(pdb trace --no-stacks --limit 0 | values "$field" | cksum)" \
			"$(xz -dc "$DATA/$fixture/guest-script.txt.xz" | values "$field" | cksum)"
		contains "$(pdb trace --no-stacks --limit 0)" "$field="
	done <<-EOF
		x86_64/perf-offcpu prev_state
		x86_64/perf-kmem gfp_flags
		mips/perf-kmem gfp_flags
	EOF
}

@test "JSON and SQL keep the number" {
	import_fixture x86_64/perf-offcpu
	equal "$(json '[.rows[].fields.prev_state | type] | unique' trace -e sched_switch --limit 0)" '["number"]'
	equal "$(pdb sql 'SELECT DISTINCT typeof(prev_state) AS t FROM sched_switch' --format csv | tr -d '\r')" $'t\ninteger'
}
