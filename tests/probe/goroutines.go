// Goroutines whose stacks grow and move, and which change threads in the middle of a call.
package main

import (
	"sync"
	"time"
)

//go:noinline
func deep(id, n int) int {
	var pad [64]int
	pad[n%64] = n
	if n == 0 {
		time.Sleep(time.Millisecond)
		return id * 1000
	}
	return deep(id, n-1) + 1 + pad[(n+1)%64]
}

func main() {
	var done sync.WaitGroup
	for id := 0; id < 10; id++ {
		done.Add(1)
		go func(id int) { deep(id, 99); done.Done() }(id)
	}
	done.Wait()
}
