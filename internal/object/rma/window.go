// Package rma gives one-sided communication the standard's semantics, on
// untyped buffers. The Go API and the C library both call it, and it checks their arguments.
//
// The origin of an access is the rank that calls, and its target the rank whose
// memory it names. A target is direct if the origin can address that memory: the
// two share a process, or the window was allocated in memory that their host
// shares. The origin then does all the work. Any other target is remote: the
// origin sends it commands, which its engine serves whatever its program is doing.
package rma

import (
	"cmp"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Flavor says where a window's memory comes from, numbered as in the standard's ABI.
type Flavor int

// The flavors.
const (
	Created   Flavor = 311 + iota // the program's
	Allocated                     // the library's
	Dynamic                       // the program's, attached and detached at any time
	Shared                        // the library's, and every rank can address all of it
)

// A Window is one rank's view of a window. Its methods are safe from any goroutine.
type Window struct {
	comm    *comm.Comm // private
	engine  *engine.Rank
	context engine.Context
	flavor  Flavor
	element *datatype.Type // nil for an untyped window
	own     memory
	audit   *check.Window // nil as a rule

	host         *group.Group // the ranks of own.segment, if there is one
	uniform      bool         // every rank's memory has the bounds of own
	offersAccess bool         // some transport reaches memory without commands

	targets   targetTable   `c:"shared"`
	anyRemote atomic.Bool   `c:"shared"` // some target is remote
	polling   atomic.Uint64 `c:"shared"` // see tick
	stores    atomic.Bool   `c:"shared"` // there has been a direct Put, the one access that ends with no barrier

	// mu is never held across a wait.
	mu       sync.Mutex
	access   accessEpoch    `c:"shared"`
	exposure *exposureEpoch // between Post and Wait
	hints    *info.Info     // those given, or nil
	noLocks  bool

	server server `c:"shared"`
}

// Comm returns a communicator of the window's ranks, for its rank, group and name.
func (w *Window) Comm() *comm.Comm { return w.comm }

// Local returns this rank's memory, its size in bytes and its displacement unit.
func (w *Window) Local() (base unsafe.Pointer, size, unit int) {
	return w.own.base, w.own.size, w.own.unit
}

// SharedQuery is Local for any rank. The size is 0 if the memory cannot be
// addressed from here. ProcNull means the lowest rank that gave any memory.
func (w *Window) SharedQuery(rank int) (base unsafe.Pointer, size, unit int, err error) {
	if err := w.usable(); err != nil {
		return nil, 0, 0, err
	}
	if w.flavor == Dynamic {
		return nil, 0, 0, fault.New(fault.RMAFlavor, "a dynamic window has no memory to query")
	}
	var m *memory
	if rank == engine.ProcNull {
		m = w.firstWithMemory()
	} else if err := w.checkRank(rank); err != nil {
		return nil, 0, 0, err
	} else {
		m = w.addressable(rank)
	}
	if m == nil {
		return nil, 0, w.own.unit, nil
	}
	return m.base, m.size, m.unit, nil
}

// firstWithMemory returns nil if a rank that cannot be addressed may be the first.
func (w *Window) firstWithMemory() *memory {
	for rank := range w.comm.Size() {
		if m := w.addressable(rank); m == nil || m.size > 0 {
			return m
		}
	}
	return w.addressable(0)
}

// addressable returns a rank's memory if this process can address it, or else nil.
func (w *Window) addressable(rank int) *memory {
	if w.process().Model() != nil && w.flavor != Shared && rank != w.comm.Rank() {
		return nil // commands cross the modelled network
	}
	endpoint := w.comm.Group().Endpoint(rank)
	if other, ok := w.process().LocalHandler(w.context, endpoint).(*server); ok {
		return &other.window.own
	}
	if w.own.segment != nil {
		if place, ok := w.host.RankOf(endpoint); ok {
			return w.own.segment.memoryOf(place)
		}
	}
	return nil
}

func (w *Window) process() *engine.Process { return w.engine.Process() }

func (w *Window) checkRank(rank int) error {
	if uint(rank) >= uint(w.comm.Size()) {
		return fault.New(fault.Rank, "there is no rank %d: the window's ranks are 0 to %d", rank, w.comm.Size()-1)
	}
	return nil
}

var errFreed = fault.New(fault.Win, "the window has been freed")

func (w *Window) usable() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.access.kind == freed {
		return errFreed
	}
	return w.engine.Err()
}

// A loop that polls a direct target never waits in the engine. So calls add their weight to a count,
// and at pauseAt let frames and other ranks have a turn: every few microseconds. A call
// that is seldom all of such a loop weighs 1.
const pauseAt, pollWeight = 2048, 8

// tick counts a call that may be part of such a loop. It is a full memory barrier.
func (w *Window) tick() error {
	if w.polling.Add(pollWeight) < pauseAt {
		return w.comm.Broken()
	}
	return w.pause()
}

// count reports whether a pause is due. It is no barrier, and may miscount.
func (w *Window) count(weight uint64) bool {
	total := w.polling.Load() + weight
	sharedmem.StoreRelease(&w.polling, total)
	return total >= pauseAt
}

func (w *Window) pause() error {
	sharedmem.StoreRelease(&w.polling, 0)
	return cmp.Or(w.engine.Pause(), w.comm.Broken())
}

// Free ends the window once every rank has called it, and releases the memory that it allocated.
// An error of class RMASync or Win leaves everything as it was.
func (w *Window) Free() error {
	w.mu.Lock()
	err := w.checkQuiet("Free")
	if err == nil {
		w.access.kind = freed
	}
	w.mu.Unlock()
	if err != nil {
		return err
	}
	if err := w.comm.Barrier(); err != nil {
		w.engine.Unregister(w.context) // the memory stays, as other ranks of the process may still use it
		w.audit.Free()
		return err
	}
	return w.dismantle()
}

// CheckFree returns the error that would make Free leave the window as it is.
func (w *Window) CheckFree() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.checkQuiet("Free")
}

func (w *Window) dismantle() error {
	w.audit.Free()
	w.engine.Unregister(w.context)
	if w.own.segment != nil {
		return w.own.segment.leave()
	}
	return nil
}
