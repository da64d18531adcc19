#!/usr/bin/env bats
# `pdb leaks --base` and `--fail-growing`.

load common

# camera FILE PID FREES_HISTORY: in each of 40 hours it makes a frame, which it frees, and a history
# buffer. At the start it makes a large table, which it keeps.
camera() {
	awk -v pid="$2" -v fixed="$3" '
		function put(event, id, size, caller) {
			printf "cam %d/%d [000] %d.000000: kgsl:kgsl_mem_%s: gpuaddr=0x0 size=%d tgid=%d id=%d\n",
				pid, pid, 3600 * hour + ++step % 100, event, size, pid, id
			printf "\t%x %s (/bin/cam)\n\t%x main (/bin/cam)\n\n", pid + size, caller, pid
		}
		BEGIN {
			put("alloc", 1, 16000000, "load_table")
			for (hour = 1; hour <= 40; hour++) {
				step = 0
				put("alloc", 2 * hour, 9000, "draw_frame")
				put("free", 2 * hour, 9000, "draw_frame")
				put("alloc", 2 * hour + 1, 100, "keep_history")
				if (fixed) put("free", 2 * hour + 1, 100, "keep_history")
			}
		}' >"$1.txt"
	pdb import "$1.txt" -o "$1" 2>/dev/null
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	camera leaky.db 100 0
	camera fixed.db 2000 1
}

summary() {
	json '[.rows[] | "\(.function) \(.before.count)/\(.before.bytes) \(.count)/\(.bytes)"] | join(", ")' leaks "$@"
}

@test "a row that is gone is listed, beside what was there before" {
	equal "$(summary fixed.db --base leaky.db)" 'keep_history 40/4000 0/0, load_table 1/16000000 1/16000000'
	equal "$(json '.rows[0].before.bytes_per_second * 3600 | round' leaks fixed.db --base leaky.db)" 100
	contains "$(pdb leaks fixed.db --base leaky.db)" gone
	equal "$(summary leaky.db --base fixed.db)" 'keep_history 0/0 40/4000, load_table 1/16000000 1/16000000'
}

@test "--fail-growing goes by growth, whatever the size" {
	run -3 pdb leaks leaky.db --fail-growing
	contains "$output" keep_history
	run -3 pdb leaks leaky.db --fail-growing --by process
	run -3 pdb leaks leaky.db --base fixed.db --fail-growing
	run -0 pdb leaks fixed.db --fail-growing
	run -0 pdb leaks fixed.db --base leaky.db --fail-growing
	run -3 pdb leaks fixed.db --fail-growing --fail-above 1M
}

@test "a recording in which the leaking program did not run proves no fix" {
	sed 's/^cam /other /; s/load_table\|draw_frame\|keep_history/sleep/' fixed.db.txt | pdb import - -o idle.db
	run -1 pdb leaks idle.db --base leaky.db --fail-growing
	contains "$output" 'is not in this recording'
}

@test "diff of allocations points to it, and ages read in hours" {
	contains "$(pdb diff leaky.db fixed.db --weight size)" 'pdb leaks AFTER --base BEFORE'
	contains "$(pdb leaks leaky.db --list)" ' 40 h'
}
