package datatype

import (
	"bytes"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestTheGapAfterTheLastBlockIsNeverTouched(t *testing.T) {
	page := os.Getpagesize()
	memory := must(unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	defer func() { _ = unix.Munmap(memory) }()
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for _, width := range []int{1, 2, 4, 8} {
		layout := must(Vector(256, width, 2*width, Byte))
		b := Buffer{unsafe.Pointer(&memory[page-layout.Extent()]), 1, layout}
		want, got := bytes.Repeat([]byte{byte(width)}, b.Size()), make([]byte, b.Size())
		err := b.Unpack(want, 0)
		if b.Pack(got, 0); err != nil || !bytes.Equal(got, want) {
			t.Errorf("width %d: read back %x (%v)", width, got, err)
		}
	}
}
