package prefetch

import (
	"testing"
	"unsafe"
)

func TestAStackCoversItsCallersFrame(t *testing.T) {
	var local byte
	s := Here()
	if at := uintptr(unsafe.Pointer(&local)); at < s.first || at >= s.end {
		t.Errorf("a local variable lies at %#x, outside %#x to %#x", at, s.first, s.end)
	}
	Stack{goroutine: 1, first: 0, end: 4096}.Load() // no hint faults
}
