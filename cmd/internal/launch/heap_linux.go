// The race detector would write to the shadow of each page, and so make a launch slower.
//go:build !race

package launch

import (
	"syscall"
	"unsafe"
)

const (
	heapStep      = 4 << 20 // what the runtime maps at a time, and about what init uses
	populateWrite = 23      // MADV_POPULATE_WRITE
)

// skipped takes its blocks to the heap. They are never touched, and so cost no memory.
var skipped []byte

// Another core maps the heap's pages in one call, where init would stop for each of a thousand.
func init() {
	// The heap starts at a random place in its first step. Skipping the rest has the runtime map a whole one.
	skipped = make([]byte, 40<<10) // over 32 KiB, so that it gets the next free pages
	free := uintptr(unsafe.Pointer(&skipped[0])) + uintptr(len(skipped))
	step := (free + heapStep - 1) &^ (heapStep - 1)
	skipped = make([]byte, step-free+1)
	skipped = nil
	go func() { _, _, _ = syscall.Syscall(syscall.SYS_MADVISE, step, heapStep, populateWrite) }() // only advice: it changes no byte
}
