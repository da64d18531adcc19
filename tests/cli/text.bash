# shellcheck shell=bash
# For the tests of text input.

# stacks FILE: imports it and prints its folded stacks in order.
stacks() {
	pdb import "$1" -o stacks.db >/dev/null 2>stacks.log && pdb export stacks.db --format folded | LC_ALL=C sort
}

# refused FILE PART...
refused() {
	run -1 pdb import "$1" -o refused.db
	shift
	# shellcheck disable=SC2154 # run sets it
	for part; do contains "$output" "$part"; done
	[[ ! -e refused.db ]]
}

# write FILE LINE...
write() {
	local file=$1
	shift
	printf '%s\n' "$@" >"$file"
}

# self FILE [OPTION...]: each function that has a cost of its own, and that cost.
self() {
	json '[.rows[] | select(.self_weight > 0) | "\(.function) \(.self_weight)"] | join(", ")' top "$@"
}

write_bpftrace() {
	write "$1" 'Attaching 1 probe...' '^C' '' '@[, , swapper/0]: 2' \
		'@[' '    copy_user+18' '    entry_SYSCALL_64_after_hwframe+61' ', ' \
		'    read+20' '    0x7f0000001000' '    main+30' ', Web Content]: 5' \
		'@[, ' '    add+18' '    main+30' ', app]: 93'
}

write_bcc() {
	write "$1" 'Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.' '^C' \
		'    copy_user' '    entry_SYSCALL_64_after_hwframe' '    read' '    main' \
		'    -                Web Content (12)' '        7' '' \
		'    add' '    [unknown]' '    main' '    -                app (13)' '        93' ''
}
