package registry

import (
	"runtime"
	"runtime/debug"
	"testing"
	"weak"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
)

const block = 1 << 20

func newRegistry(t testing.TB, limit int, watcher fabric.Watcher) (*Registry, *fabrictest.Strict) {
	strict := (&fabrictest.Checker{Breach: t.Errorf}).Wrap((&fabrictest.Network{Modes: fabric.Local | fabric.Allocated}).Open())
	r := New(strict, limit, watcher)
	t.Cleanup(r.Flush)
	return r, strict
}

func acquire(t testing.TB, r *Registry, memory []byte) *Registration {
	g, err := r.Acquire(memory, fabric.RemoteRead)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// hits uses memory once, and reports whether the cache had it.
func hits(t testing.TB, r *Registry, memory []byte) bool {
	before := r.Stats.Hits
	acquire(t, r, memory).Release()
	return r.Stats.Hits > before
}

func TestOnlyWhatIsRegisteredHits(t *testing.T) {
	r, _ := newRegistry(t, 8*block, nil)
	memory := make([]byte, block)
	if hits(t, r, memory[10:1000]) || !hits(t, r, memory[10:1000]) || !hits(t, r, memory[11:999]) {
		t.Error("a range is not found, or found before its first use")
	}
	if hits(t, r, memory[9:1000]) || hits(t, r, memory[10:1001]) {
		t.Error("a range is found that sticks out by a byte")
	}
	g, _ := r.Acquire(memory[10:1000], fabric.RemoteWrite)
	if g.Release(); g.access != fabric.RemoteWrite {
		t.Error("a registration for reading serves for writing")
	}
}

func TestLeastRecentlyUsedLeavesWhenTheCacheIsFull(t *testing.T) {
	r, strict := newRegistry(t, 2*block, nil)
	a, b, c := make([]byte, block), make([]byte, block), make([]byte, block)
	for _, memory := range [][]byte{a, b, a, c} {
		hits(t, r, memory)
	}
	if strict.Registered() != 2*block || r.Stats.Evictions != 1 || !hits(t, r, a) || !hits(t, r, c) || hits(t, r, b) {
		t.Errorf("%d bytes are registered, and the counts are %+v", strict.Registered(), r.Stats)
	}
	for i := range 2 * maxEntries {
		hits(t, r, a[i:i+1])
	}
	if strict.Registered() != maxEntries {
		t.Errorf("%d single bytes stay registered", strict.Registered())
	}
}

func TestRegistrationInUseOutlivesTheBound(t *testing.T) {
	r, strict := newRegistry(t, block, nil)
	first, second := acquire(t, r, make([]byte, block)), acquire(t, r, make([]byte, block))
	if r.Flush(); strict.Registered() != 2*block {
		t.Errorf("%d bytes are registered while two blocks are in use", strict.Registered())
	}
	first.Release()
	if second.Release(); strict.Registered() != block {
		t.Errorf("%d bytes stay registered", strict.Registered())
	}
	if acquire(t, r, first.memory).Revoke(); strict.Registered() != 0 {
		t.Error("a revoked key stays valid")
	}
}

func TestCacheYieldsToTheLimitOnLockedMemory(t *testing.T) {
	r, strict := newRegistry(t, 8*block, nil)
	strict.Refuse = func([]byte) bool { return r.Stats.Bytes >= 2*block }
	for range 5 {
		hits(t, r, make([]byte, block))
	}
	if r.Stats.Evictions != 4 {
		t.Errorf("the counts are %+v", r.Stats)
	}
}

func TestGoMemoryIsNotFreedUnderItsRegistration(t *testing.T) {
	r, _ := newRegistry(t, 64*block, nil)
	var dropped []weak.Pointer[byte]
	for range 8 {
		// Were the last one freed, this would lie at its address, on other pages.
		memory := make([]byte, block)
		if hits(t, r, memory) {
			t.Fatal("new memory was found in the cache")
		}
		dropped = append(dropped, weak.Make(&memory[0]))
		debug.FreeOSMemory()
	}
	for _, memory := range dropped {
		if memory.Value() == nil {
			t.Fatal("registered memory was freed")
		}
	}
	r.Flush()
	if runtime.GC(); dropped[0].Value() != nil {
		t.Error("memory stays alive after its registration")
	}
}
