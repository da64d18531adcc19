# shellcheck shell=bash
# GNU objdump's reading of a binary, and captures with samples at chosen instructions.

# objdump_listing FILE [OPTION...]: "ADDRESS<tab>TEXT" for each instruction or piece of data.
objdump_listing() {
	objdump -dz --no-show-raw-insn "$@" |
		awk -F'\t' '$1 ~ /^ *[0-9a-f]+:$/ && NF > 1 { gsub(/[ :]/, "", $1); print $1 "\t" $2 " " $3 }'
}

# function_instructions FILE: the address of each instruction in a function that has a size.
# MIPS16 data has no text of its own in objdump, but labels from the compiler.
function_instructions() {
	{
		readelf -sW "$1" | awk '$4 == "FUNC" && $3 != 0 && !/ UND / { print "function", $2, $3 }'
		objdump -dz --no-show-raw-insn -j .text "$1"
	} | awk '
		function number(hex,    n, i) {
			for (i = 1; i <= length(hex); i++)
				n = n * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
			return n
		}
		/^function/ { start = number($2); ends[start - start % 2] = start - start % 2 + $3; ends[start] = start + $3; next }
		/^[0-9a-f]+ </ { is_data = /<__(pool|jump)_/; next }
		$1 ~ /^[0-9a-f]+:$/ {
			address = substr($1, 1, length($1) - 1); at = number(address)
			if (at in ends) end = ends[at]
			if (at < end && !is_data && $2 !~ /^\.(word|short|byte)/) print address
		}'
}

# sample_file ARCH FILE [OPTION...]: imports a sample at each address on stdin into perf.db.
sample_file() {
	local arch=$1 file=$2 offset address size
	shift 2
	read -r offset address size < <(readelf -lW "$file" | awk '/LOAD.*R.E/ { print $2, $3, $6 }')
	write_code_capture "$arch" user "/$(basename "$file")" $((address & ~4095)) \
		$(((offset % 4096 + size + 4095) & ~4095)) $((offset & ~4095)) >perf.data
	pdb import --symfs "$(dirname "$file")" "$@" >/dev/null 2>&1
}

# annotate_all [FILTER...]: the JSON of each named function that has samples of its own.
annotate_all() {
	json '[.rows[] | select(.self_samples > 0) | .function] | unique[]' top "$@" |
		while read -r name; do
			pdb annotate "$name" "$@" --format json || return
		done
}
