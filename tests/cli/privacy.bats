#!/usr/bin/env bats
# The report and Markdown are made to be passed on.

load common

# everything REPORT: the page, and each of its packed parts unpacked.
everything() {
	local part
	grep -v '^<script type="application/octet-stream"' "$1"
	sed -n 's|^<script type="application/octet-stream" id="[^"]*">\(.*\)</script>$|\1|p' "$1" | while read -r part; do
		{ printf '\037\213\010\0\0\0\0\0\0\0' && base64 -d <<<"$part" | tail -c +3; } | gzip -dc 2>/dev/null | tr -d '\0' || true
	done
}

# A recording by quentin on vault7, which is read in another's home folder.
record() {
	export HOME=$PWD/marigold
	mkdir -p "$HOME/my runs"
	DB="$HOME/my runs/vault7.db"
	{
		printf '# %s\n' 'hostname : vault7.example.org' 'cmdline : /usr/bin/perf record -g ./shop --password=hunter2'
		for time in 1 2 3; do
			printf '%b\n' "shop 7/7 $time.000000: 1 cpu-clock:" \
				'\t1000 py::total:/home/quentin/shop/cart.py (/tmp/perf-7.map)' \
				'\t2000 example.org/shop/home/vault7.Serve (/home/quentin/bin/shop)' \
				'\t3000 main (/srv/vault7/home/quentin/lib/libshop.so)' ''
		done
	} >"$HOME/script.txt"
	pdb import "$HOME/script.txt" -o "$DB"
}

keeps_secrets() {
	local text=${1//'vault7.Serve'/}
	contains "$text" shop
	is_empty "$(grep -aoE '.{0,60}(hunter2|vault7|quentin|marigold).{0,20}' <<<"$text")"
}

@test "a report holds no arguments, host name or home folder unless asked" {
	record
	pdb report "$DB" --base "$DB" -o report.html
	keeps_secrets "$(everything report.html)"
	contains "$(everything report.html)" 'py::total:~/shop/cart.py'
	contains "$(everything report.html)" 'example.org/shop/home/vault7.Serve'
	pdb report "$DB" --include-private -o report.html
	contains "$(everything report.html)" --password=hunter2
	contains "$(everything report.html)" /home/quentin/shop/cart.py
}

@test "nor does the heading of a flame graph" {
	record
	pdb diff "$DB" "$DB" --flame diff.svg
	keeps_secrets "$(sed -n '/id="heading"/,/<\/g>/p' diff.svg; echo shop)"
	grep -q 'Before: ~/my runs/' diff.svg
	pdb diff "$DB" "$DB" --flame diff.svg --include-private
	grep -q marigold diff.svg
}

@test "nor does any command's Markdown, while tables and JSON keep them" {
	record
	local text
	text=$(
		set -e
		for command in info top trace 'callers main'; do
			# shellcheck disable=SC2086 # the words of the command
			pdb $command "$DB" --format markdown
		done
		pdb diff "$DB" "$DB" --format markdown
		pdb label "$DB" --format markdown
		pdb sql 'SELECT * FROM runs' "$DB" --format markdown
	)
	keeps_secrets "$text"
	contains "$text" 'include-private shows it'
	contains "$(pdb info "$DB" --format markdown --include-private)" vault7.example.org
	contains "$(pdb info "$DB")" --password=hunter2
	equal "$(json '.runs[0].facts.hostname' info "$DB")" vault7.example.org
}

@test "where pdb looked, the sources and the advice lose the home folder, and the advice still works" {
	export HOME=$PWD/marigold
	local folder=$DATA/x86_64/perf-fp advice
	mkdir -p "$HOME/my runs/empty"
	cp -r "$ROOT/scripts/capture/workloads" "$HOME/src"
	pdb import "$folder"/perf.data* --symfs "$HOME/my runs/empty" -o "$HOME/my runs/a.db"
	run -0 pdb info "$HOME/my runs/a.db" --format markdown
	contains "$output" 'my runs/empty'
	lacks "$output" marigold
	advice=$(tr -d '\134' <<<"$output" | grep -o -m1 'pdb symbolize [^|]* --symfs')
	eval "$advice \"\$folder/sysroot\""
	pdb report "$HOME/my runs/a.db" --source-dir "$HOME/src" -o report.html
	contains "$(everything report.html)" crc32_frame
	lacks "$(everything report.html)" marigold
	lacks "$(everything report.html)" labguest
}

@test "the host's name is left out of relative names too" {
	mkdir labguest
	xzcat -f "$DATA"/x86_64/perf-fp/perf.data* >labguest/labguest-1.data
	run -0 pdb info labguest/labguest-1.data --format markdown
	contains "$output" 'pdb import \[host\]/\[host\]-1.data'
	lacks "$output" labguest
}

@test "home folders of other systems are left out too" {
	printf 'main;%s 1\n' 'f /Users/Ann Lee/a.js' 'g file:///home/ann/b.js' 'h C:\Users\ann\c.cs' 'i /mnt/c/Users/ann/d.c' \
		'j /root/e.c' 'k /rootfs/f.c' 'l ../../home/ann/g.c' >paths.folded
	equal "$(pdb top paths.folded --format markdown | tr -d '\134' | grep -o '| [f-l] [^|]*' | cut -c3- | sort | tr -d '\n')" \
		'f ~/a.js g file:///home/[user]/b.js h C:Users[user]c.cs i /mnt/c/Users/[user]/d.c j ~/e.c k /rootfs/f.c l ../../home/[user]/g.c '
}
