# Sets the rows of `pdb why` beside a workload's ledger, which testdata/README.md describes.
# Gives each cause with its `truth` and what was `found`, in nanoseconds.
#
# $ledger  its text
# $lacks   what the recording cannot show: "stacks", and "interrupts" for the wakeups that they make

($ledger | split("\n")[2:] | map(select(. != "") | split("\t")
	| { path: .[0], state: .[1], truth: (.[2] | tonumber) })) as $truths
| ([$truths[].path | splits(">") | sub(".*:"; "")] | INDEX(.)) as $functions
| ($truths | map(select(.state == "sleeping" or .state == "uninterruptible")) | INDEX(.path)) as $waits
| ($truths | map(select(.state == "running")) | INDEX(.path)) as $works
| def place: "\(.comm):\(first(.stack[]? | select($functions[.])) // "*")";

# With its wakeup unseen, a wait lasts until the thread runs.
def as_recorded:
	if $lacks | contains("interrupts") | not then .
	elif .state == "runnable" and $waits[.path] then .state = $waits[.path].state
	else . end
	| if $lacks | contains("stacks") then .path |= gsub(":[^>]*"; "") else . end;

$truths + [.rows[] | { path: ([.via[], . | place] | join(">")), state, found: .weight }
	| if .state == "running" and ($works[.path] | not) then .path |= sub(":[^:]*$"; ":*") else . end]
| map(as_recorded)
| group_by([.path, .state])
| map({ path: .[0].path, state: .[0].state, truth: (map(.truth) | add // 0), found: (map(.found) | add // 0) })
| (map(.truth) | add) as $wall
| map(.is_minor = (.truth < 0.03 * $wall or (.path | endswith(":*"))))
