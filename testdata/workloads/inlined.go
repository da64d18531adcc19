// Spends its time at the end of one known chain of calls, some of which are inlined.
package main

var sink uint64

func mix(n uint64) uint64 { return n*31 + n>>7 }

func twice(n uint64) uint64 {
	return mix(mix(n) ^ sink)
}

//go:noinline
func leaf(n uint64) uint64 {
	for i := 0; i < 10000; i++ {
		n = twice(n)
	}
	return n
}

type worker struct{ rounds int }

func (w *worker) step() { sink += leaf(sink) }

//go:noinline
func (w *worker) run() {
	for i := 0; i < w.rounds; i++ {
		w.step()
	}
}

func main() {
	(&worker{rounds: 15000}).run()
}
