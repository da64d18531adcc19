# shellcheck shell=bash
# Turns a guest's results into the layout of testdata/.
: "${repo:?}" "${scratch:?}" "${output:?}"

# check_anonymous FOLDER...: no fixture may tell where it was made.
check_anonymous() {
	if grep -rlF -e "$repo" -e "$scratch" "$@" >&2; then
		die "these files hold a path of this machine"
	fi
}

# lines_within SMALL LARGE: either may be compressed.
lines_within() {
	[[ -z $(comm -23 <(xzcat -f "$1" | sort) <(xzcat -f "$2" | sort)) ]]
}

# collect_kallsyms ARCH BOOT RUN: prints the name of the boot's table in ARCH/kallsyms.
# Boots that differ only in which modules they loaded share the larger table.
collect_kallsyms() {
	local table new=$3/out/kallsyms
	mkdir -p "$output/$1/kallsyms"
	for table in "$output/$1"/kallsyms/*.xz; do
		if ! lines_within "$new" "$table"; then
			lines_within "$table" "$new" || continue
			xz -e <"$new" >"$table"
		fi
		basename "$table"
		return
	done
	table=$2-$(sha256sum <"$new" | cut -c 1-6).xz
	xz -e <"$new" >"$output/$1/kallsyms/$table"
	echo "$table"
}

remove_unused_kallsyms() {
	local table
	for table in "$output/$1"/kallsyms/*.xz; do
		[[ $(find "$output/$1" -lname "../kallsyms/${table##*/}") ]] || rm "$table"
	done
}

# collect_fixture SOURCE TARGET KALLSYMS
collect_fixture() {
	rm -rf "$2"
	cp -r "$1" "$2"
	chmod -R u+w,a+rX "$2"
	find "$2" \( -name 'guest-script.txt' -o -name guest-report-sample.txt \) -exec xz {} +
	# The kgsl example in the README names a plain perf.data.
	[[ $2 == */simpleperf-kgsl ]] || find "$2" -type f -name 'perf.data*' -size +200k -exec xz {} +
	ln -s ../sysroot "$2/sysroot"
	ln -s "../kallsyms/$3" "$2/kallsyms.xz"
}

collect_text() {
	local file
	for file in "$1"/out/text/*; do
		mkdir -p "$output/text"
		rm -f "$output/text/${file##*/}"{,.xz}
		cp "$file" "$output/text"
		find "$output/text/${file##*/}" -size +64k -exec xz {} +
	done
}

# collect_traces ARCH RUN: these hold their own symbols.
collect_traces() {
	local file
	mkdir -p "$output/traces/$1"
	for file in "$2"/out/traces/*; do
		xz -e <"$file" >"$output/traces/$1/${file##*/}.xz"
	done
}

# collect ARCH BOOT RUN
collect() {
	local fixture kallsyms
	check_anonymous "$3"/{out,sysroot,staging_di[r]}
	if [[ $2 == ftrace || $2 == spans ]]; then
		collect_traces "$1" "$3"
		return
	fi
	kallsyms=$(collect_kallsyms "$@")
	for fixture in "$3"/out/*perf-*; do
		collect_fixture "$fixture" "$output/$1/${fixture##*/}" "$kallsyms"
	done
	cp -a "$3"/{sysroot,staging_di[r]} "$output/$1"
	find "$output/$1"/{sysroot,staging_di[r]} -type f -exec chmod 644 {} +
	collect_text "$3"
	remove_unused_kallsyms "$1"
}
