#!/usr/bin/env bats
# Text that has been through a log, a terminal or a mail gives the same profile, or is refused.

load common
load text

first_samples() {
	xzcat "$1" | grep -v '^#' | awk -v RS= -v ORS='\n\n' 'NR <= 12'
}

write_texts() {
	first_samples "$DATA/text/fp-default.txt.xz" >clean.script
	awk '/cpu-clock/ { $0 = sprintf("%10d ", $(NF - 1)) } { sub(/ \([^(]*\)$/, "") } 1' clean.script >clean.periods
	xzcat "$DATA/text/kmem-no-stacks.txt.xz" | sed -n 1,20p >clean.flat
	xzcat "$DATA/text/kmem-ftrace-stacks.txt.xz" | sed -n 1,60p >clean.ftrace
	xzcat "$DATA/arm64/simpleperf-dwarf/guest-report-sample.txt.xz" | awk '/^sample:/ { n++ } n < 5' >clean.simpleperf
	write clean.folded 'main;read_[k] 3000' 'Web Content;parse(int, char) 12' 'idle 4'
	write_bpftrace clean.bpftrace
	write_bcc clean.bcc
}

samples_of() {
	pdb export "$1" --format csv 2>log
}

# same_or_refused SED-SCRIPT...: each text, changed by each script.
same_or_refused() {
	local file wanted script got
	write_texts
	for file in clean.*; do
		wanted=$(samples_of "$file")
		contains "$wanted" $'\n1,'
		for script; do
			echo "$file: $script"
			sed -E "$script" "$file" >changed
			if got=$(samples_of changed); then
				equal "$got" "$wanted"
			else
				grep -E 'line [0-9]+' log
			fi
		done
	done
}

@test "a prefix on each line never gives another profile" {
	same_or_refused 's/^/2024-05-01T10:00:00.1234567Z /' 's/^/May 01 10:00:00 host app[12]: /' \
		's/^/web-1  | /; s/\t/ /' 's/^/> /' 's/^/[pod\/web] /' 's/.*/\x1b[32m&\x1b[0m/'
}

@test "nor does a host's name, a line's number or a build step" {
	same_or_refused 's/^/node1: /' 's/^/12:/' 's/^/#12 0.310 /' 's/^/I\/perf    ( 123): /'
}

@test "nor does a web page's or syslog's indentation" {
	same_or_refused 's/^\s+/\xc2\xa0 /' 's/^\s+/#011/'
}

@test "a header over lines that cannot be read is no empty profile" {
	{ echo '# tracer: nop' && seq -f 'app 7 in %g seconds' 30; } >changed
	refused changed 'line 2: ' 'no sample'
}

@test "changed spacing never gives another profile" {
	same_or_refused 's/^\s+//' 's/\s+/ /g' 's/^./    &/' G '/^$/d' 's/^(.{60})(.)/\1\n\2/'
}

@test "a refusal names the line and the prefix" {
	write_texts
	for file in clean.*; do
		sed 's/^/10:00:00 /' "$file" >changed
		refused changed 'line ' '"10:00:00 ' prefix
	done
}

@test "tabs may have become spaces" {
	write_texts
	for file in clean.script clean.periods; do
		wanted=$(stacks "$file")
		contains "$wanted" 'main;'
		for spaces in ' ' '  ' '        '; do
			sed "s/\t/$spaces/" "$file" >changed
			equal "$(stacks changed)" "$wanted"
		done
	done
}

@test "prose around text is skipped" {
	write_texts
	for file in clean.*; do
		wanted=$(samples_of "$file")
		contains "$wanted" $'\n1,'
		{ printf '%s\n' 'Hi all,' 'this is slow; any idea why?' '```' && cat "$file" && printf '%s\n' '```' Thanks; } >mail
		equal "$(samples_of mail)" "$wanted"
		contains "$(<log)" '5 lines were skipped; the first is line 1'
	done
}

@test "prose that ends in a number is not taken for a stack" {
	for prose in 'my profile from build 4711' 'Samples: 4711' 'Total 17' 'see below; it is build 4711' \
		'Tue Dec 29 16:44:47 UTC 2026' 'the hot path is main;a with 70' 'Build 4711' 'JIRA-12 4711'; do
		write above "$prose" 'main;a 5' 'main;b 12'
		refused above 'line 1: ' prose
		write below 'main;a 5' 'main;b 12' "$prose"
		refused below 'line 3: ' prose
	done
	write apart 'main;a 5' 'main;b 12' '' 'Bob 2'
	refused apart 'line 4: "Bob"'
}

@test "a name that reads like prose is a stack if others begin with it, or after a semicolon" {
	write in.folded 'tokio runtime worker 3' 'tokio runtime worker;poll 5' 'waiting for disk 2'
	refused in.folded 'line 3: ' "start it with ';'"
	sed -i '3s/^/;/' in.folded
	equal "$(self in.folded)" 'poll 5, tokio runtime worker 3, waiting for disk 2'
}

@test "a trace of damage is skipped and counted, and more is refused" {
	xzcat "$DATA/text/fp-default.txt.xz" | awk '/cpu-clock/ && ++n == 5 { sub(/clock:.*/, "") } 1' >damaged
	heads=$(grep -c cpu-clock: damaged)
	run -0 pdb import damaged
	contains "$output" 'lines were skipped'
	equal "$(json .samples top)" "$heads"
	awk -v RS= -v ORS='\n\n' 'NR <= 20' damaged >short
	refused short "line $(grep -n 'cpu-$' short | cut -d: -f1): "
}

@test "text that stops within a line is called cut off" {
	write_texts
	for file in clean.script clean.folded; do
		printf %s "$(cat "$file")" | head -c -2 >part
		run -0 pdb import part
		contains "$output" 'cut off'
	done
}
