package registry

import (
	"errors"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/libfabric"
	"github.com/navette-mpi/navette/test/testbed"
)

func mapAt(at unsafe.Pointer, size int) (unsafe.Pointer, error) {
	flags := unix.MAP_PRIVATE | unix.MAP_ANON
	if at != nil {
		flags |= unix.MAP_FIXED
	}
	return unix.MmapPtr(-1, 0, at, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, flags)
}

// foreign returns memory such as C's allocator gives out.
func foreign(t *testing.T) []byte {
	const size = block
	start, err := mapAt(nil, size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.MunmapPtr(start, uintptr(size)) })
	return unsafe.Slice((*byte)(start), size)
}

func TestForeignMemoryIsNotCachedUnwatched(t *testing.T) {
	r, strict := newRegistry(t, 8*block, nil)
	memory := foreign(t)
	for range 2 {
		if hits(t, r, memory) || strict.Registered() > 0 {
			t.Error("it was cached")
		}
	}
}

func watching(t *testing.T, limit int) *Registry {
	if !libfabric.Available {
		t.Skip("the watcher needs the build tag ofi")
	}
	watcher := libfabric.NewWatcher()
	if !watcher.Watch(fabric.SpanOf(foreign(t))) {
		testbed.Lack(t, "the system call userfaultfd")
	}
	r, _ := newRegistry(t, limit, watcher)
	return r
}

// The ways in which free and realloc give pages back.
var losses = map[string]func(*testing.T, []byte) error{
	"unmapped and mapped again": func(_ *testing.T, memory []byte) error {
		err := unix.MunmapPtr(unsafe.Pointer(&memory[0]), block)
		_, again := mapAt(unsafe.Pointer(&memory[0]), block)
		return errors.Join(err, again)
	},
	"last page mapped over": func(_ *testing.T, memory []byte) error {
		_, err := mapAt(unsafe.Pointer(&memory[block-unix.Getpagesize()]), unix.Getpagesize())
		return err
	},
	"discarded": func(_ *testing.T, memory []byte) error { return unix.Madvise(memory, unix.MADV_DONTNEED) },
	"moved away": func(t *testing.T, memory []byte) error {
		_, err := unix.MremapPtr(unsafe.Pointer(&memory[0]), block, unsafe.Pointer(&foreign(t)[0]), block, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
		_, again := mapAt(unsafe.Pointer(&memory[0]), block)
		return errors.Join(err, again)
	},
}

func TestForeignMemoryThatLosesItsPagesIsRegisteredAgain(t *testing.T) {
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			r, memory, other := watching(t, 8*block), foreign(t), foreign(t)
			hits(t, r, other)
			for round := range 20 {
				if memory[0] = 1; hits(t, r, memory) {
					t.Fatalf("round %d found a stale registration", round)
				}
				if !hits(t, r, memory) || !hits(t, r, other) {
					t.Fatalf("round %d did not cache, or dropped other memory", round)
				}
				if err := lose(t, memory); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestChangeIsNotMissedAmongMany(t *testing.T) {
	r, memory, other := watching(t, 8*block), foreign(t), foreign(t)
	hits(t, r, memory)
	hits(t, r, other)
	for i := range 300 {
		if err := losses["discarded"](t, [][]byte{memory, other}[min(i, 1)]); err != nil {
			t.Fatal(err)
		}
	}
	if hits(t, r, memory) {
		t.Error("a stale registration was found")
	}
}

func TestEvictionDoesNotLeaveANeighbourUnwatched(t *testing.T) {
	r, memory := watching(t, block), foreign(t)
	first, neighbour := memory[:100], memory[100:200]
	hits(t, r, first)
	hits(t, r, neighbour)
	hits(t, r, make([]byte, block-100))
	if err := losses["discarded"](t, memory); err != nil {
		t.Fatal(err)
	}
	if hits(t, r, neighbour) {
		t.Error("a stale registration was found")
	}
}
