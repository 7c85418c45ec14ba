// Takes 50 page faults in leaf, which has no frame, under middle and main, which do.
package main

import "syscall"

const pages, pageSize = 50, 65536

//go:noinline
func leaf(at *byte) { *at = 1 }

//go:noinline
func middle(memory []byte) {
	for i := 0; i < pages; i++ {
		leaf(&memory[i*pageSize])
	}
}

func main() {
	memory, _ := syscall.Mmap(-1, 0, pages*pageSize, syscall.PROT_WRITE, syscall.MAP_SHARED|syscall.MAP_ANON)
	middle(memory)
}
