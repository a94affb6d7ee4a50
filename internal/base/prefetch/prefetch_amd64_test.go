package prefetch

import (
	"testing"
	"unsafe"
)

func TestAStackCoversItsCallersFrame(t *testing.T) {
	var local byte
	s := Here()
	first, bytes := s.span()
	if at := uintptr(unsafe.Pointer(&local)); at < first || at >= first+uintptr(bytes) {
		t.Errorf("a local variable lies at %#x, outside the %d bytes from %#x", at, bytes, first)
	}
	Stack{goroutine: 1, frames: lineSize - 1}.Load() // no hint faults
}
