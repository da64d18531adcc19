#!/usr/bin/env bats
# The links of the manual.

load ../cli/common

@test "links lead to files and headings that exist" {
	local page link target count=0
	for page in "$ROOT"/README.md "$ROOT"/{docs,testdata}/*.md; do
		while read -r link; do
			echo "$page: $link"
			target=$page
			[[ $link == '#'* ]] || target=${page%/*}/${link%#*}
			[[ -e $target ]]
			[[ $link != *'#'* ]] ||
				sed -n 's/^#\+ //p' "$target" | tr -cd '[:alnum:] _\n-' | tr ' ' - | grep -ixe "${link#*#}"
			count=$((count + 1))
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
	((count >= 50))
}
