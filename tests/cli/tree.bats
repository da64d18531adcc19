#!/usr/bin/env bats

load common

outline() {
	json '[.rows[] | "\(.depth):\(.function):\(.self_samples)/\(.total_samples)"] | join(" ")' tree "$@"
}

small() {
	printf '%s\n' 'main;load;read 30' 'main;load 10' 'main;draw;read 50' 'main;draw;blur 9' 'idle 1' | pdb import -
}

@test "rows come in the order shown, the heaviest first" {
	small
	equal "$(outline)" '0:main:0/99 1:draw:0/59 2:read:50/50 2:blur:9/9 1:load:10/40 2:read:30/30 0:idle:1/1'
	equal "$(outline --min 10)" '0:main:0/99 1:draw:0/59 2:read:50/50 1:load:10/40 2:read:30/30'
	equal "$(outline --focus blur --limit 2)" '0:main:0/9 1:draw:0/9'
	equal "$(pdb tree --min 10 | sed -n 's/.*\[unknown\]  //p')" $'main\n├─ draw\n│  read\n└─ load\n   read'
	run -2 pdb tree --min 101
}

@test "--reverse starts from the leaves" {
	small
	equal "$(outline --reverse --min 10)" '0:read:80/80 1:draw:0/50 2:main:0/50 1:load:0/30 2:main:0/30 0:load:10/10 1:main:0/10'
}

@test "a row has the keys of top, and the roots from the leaves are top's rows" {
	import_fixture x86_64/perf-fork
	equal "$(json '.rows[0] | keys - ["depth"]' tree)" "$(json '.rows[0] | keys' top)"
	equal "$(json '[.rows[] | select(.depth == 0) | [.function, .dso, .self_weight]] | sort' tree --reverse --min 0)" \
		"$(json '[.rows[] | select(.self_samples > 0) | [.function, .dso, .self_weight]] | sort' top)"
}

@test "the whole tree folds back into the stacks that it was made from" {
	awk 'BEGIN { srand(7); for (i = 0; i < 300; i++) { stack = "main"
		for (depth = int(rand() * 7); depth; depth--) stack = stack ";f" int(rand() * 4)
		print stack, 1 + int(rand() * 9) } }' >stacks
	pdb import stacks
	equal "$(json '.rows[] | "\(.depth) \(.function) \(.self_samples)"' tree --min 0 |
		awk '{ path[$1] = ($1 ? path[$1 - 1] ";" : "") $2 } $3 { print path[$1], $3 }' | sort)" \
		"$(awk '{ sum[$1] += $2 } END { for (stack in sum) print stack, sum[stack] }' stacks | sort)"
}
