#!/usr/bin/env bats
# What `pdb diff` makes of cost that went from one name to another.

load common
load diff

# "function verdict" for each row that is not `same` or `unsure`.
changes() {
	json '[.rows[] | select(.verdict | test("er$|moved")) | "\(.function) \(.verdict)"] | sort |
		join(", ")' diff "$@"
}

# both_ways EXPECTED: the gate passes from a.db to b.db and back.
both_ways() {
	equal "$(changes a.db b.db)" "$1"
	equal "$(changes b.db a.db)" "$1"
	pdb diff a.db b.db --fail-above 5
	pdb diff b.db a.db --fail-above 5
}

@test "a renamed function has moved, and is judged at its caller" {
	runs a.db 'main;load;parse=2000' 'main;load=200' 'main;draw=3000'
	runs b.db 'main;load;decode=2000' 'main;load=200' 'main;draw=3000'
	both_ways 'decode moved, parse moved'
	equal "$(row decode .judged_at a.db b.db)" load
	equal "$(json '.moves[] | [.function, .before, .after]' diff a.db b.db)" '["load",2200,2200]'
	run -0 pdb diff a.db b.db --flame flame.svg
	contains "$output" ', 2 moved'
	contains "$output" 'Moved cost, judged with'
	contains "$(grep -A1 '<title>decode' flame.svg)" moved

	runs c.db 'main;load;decode=3200' 'main;load=200' 'main;draw=3000'
	run -3 pdb diff a.db c.db --fail-above 40
	contains "$output" 'load with what moved: 2,200 → 3,400'
}

@test "extracting and inlining move cost, at one call of several too" {
	runs a.db 'main;load=3000' 'main;draw=3000'
	runs b.db 'main;load=1000' 'main;load;check=2000' 'main;draw=3000'
	both_ways 'check moved, load moved'
	runs a.db 'main;load=3000' 'main;draw;check=3000'
	runs b.db 'main;load=1000' 'main;load;check=2000' 'main;draw;check=3000'
	both_ways 'check moved, load moved'
}

@test "samples without stacks move cost between any two functions of a binary" {
	runs a.db load=3000 draw=9000
	runs b.db load=1000 check=2000 draw=9000
	both_ways 'check moved, load moved'
}

@test "renumbered closures move their callees' cost too, and a slower one is still slower" {
	runs a.db 'main;main.main.func1;hash=4000' 'main;main.main.func2;sort=500'
	runs b.db 'main;main.main.func2;hash=4000' 'main;main.main.func3;sort=500'
	pdb diff a.db b.db --fail-above 5
	equal "$(row main.main.func2 .total_verdict a.db b.db)" moved
	runs a.db 'main;main.main.func1=4000' 'main;main.main.func2=500'
	runs b.db 'main;main.main.func1=4000' 'main;main.main.func2=1000'
	equal "$(changes a.db b.db)" 'main.main.func2 slower'
}

@test "new work fails the gate, whatever was saved under another caller" {
	runs a.db 'main;load=500' 'main;draw=500' 'main;draw;blur=2000'
	runs b.db 'main;load=500' 'main;draw=500' 'main;load;audit=2000'
	equal "$(changes a.db b.db)" 'audit slower, blur faster'
	run -3 pdb diff a.db b.db --fail-above 10
}

# shellcheck disable=SC2016
@test "a function matches whatever its hash, parameters or kind of managed code" {
	script a.txt app 10 'step$0123456789abcdef0123456789abcdef@/app=500' 'lookup(K)@/app=500' \
		'void com.shop.Cart.total(int)@[JIT app cache]=500'
	script b.txt app 20 'step$fedcba9876543210fedcba9876543210@/app=500' \
		'lookup(K const&)@/app=200' 'com.shop.Cart.total@/data/oat/base.vdex=500'
	equal "$(json '[.rows[].presence]' diff a.txt b.txt)" '["both","both","both"]'
	equal "$(changes a.txt b.txt)" 'lookup(K const&) faster'
}

@test "rows of one sample do not pad the table" {
	script a.txt app 10 hot@/app=500 rare@/app=1 odd@/app=1
	script b.txt app 20 hot@/app=500 rare@/app=1 stray@/app=1
	run -0 pdb diff a.txt b.txt
	lacks "$output" stray
	contains "$output" '3 more rows'
	contains "$(pdb diff a.txt b.txt --limit 0)" stray
}

@test "with no operands, the last two imports are compared" {
	script a.txt app 10 hot@/app=500
	script b.txt app 20 hot@/app=900
	pdb import a.txt 2>/dev/null
	pdb import b.txt 2>/dev/null
	equal "$(json '[.before.name, .after.name, .rows[0].verdict]' diff)" \
		'["perf.db.old","perf.db","slower"]'
}
