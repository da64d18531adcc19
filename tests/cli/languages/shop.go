package main

var sink uint64

type Cart[T any] struct{ items []T }

//go:noinline
func work(steps uint64) {
	for i := uint64(0); i < steps; i++ {
		sink = sink*3 + i
	}
}

//go:noinline
func (cart *Cart[T]) Total() {
	work(40000000)
	sink++
}

//go:noinline
func call(step func()) { step() }

func main() {
	(&Cart[string]{}).Total()
	call(func() { work(40000000); sink++ })
}
