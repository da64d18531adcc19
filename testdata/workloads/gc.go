// Keeps Go's garbage collector busy, and a goroutine that is preempted by signals.
package main

import (
	"runtime"
	"time"
)

type node struct{ left, right *node }

var sink uint64

//go:noinline
func build(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{build(depth - 1), build(depth - 1)}
}

//go:noinline
func leaf(n uint64) uint64 {
	for i := 0; i < 100000; i++ {
		n = n*31 + 7
	}
	return n
}

//go:noinline
func middle() { sink += leaf(sink) }

func spin() {
	for {
		middle()
	}
}

func main() {
	kept := build(17)
	go spin()
	for start := time.Now(); time.Since(start) < 600*time.Millisecond; {
		build(12)
		for i := 0; i < 2000; i++ {
			time.Now()
		}
		runtime.GC()
	}
	runtime.KeepAlive(kept)
}
