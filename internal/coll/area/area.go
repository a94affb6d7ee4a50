// Package area runs blocking collectives through memory that a communicator's
// ranks on one host share. Those ranks are the area's members.
//
// A call is a series of steps, which all members number alike. In each step a member
// either posts a notice with data, which others wait for and read, or passes. It writes
// only to its own notices and cells, so a member that is killed leaves nothing locked.
//
//	status   [members]         how far each has come, and who sleeps
//	roots    [Depth]           who has lately taken itself for a root
//	notices  [Depth][members]  a step uses the row (sequence*RowStride + step) % Depth
//	cells    [members][Cells]  data that does not fit a notice
//
// A stamp names a step: the call's sequence number, and below it the step's, from 1. A member
// reuses a notice or a cell once all have entered a later step than the one that last used it.
//
// The unsafe conversions are sound because the mapping lasts until Close, and is laid out
// by Bytes on all members.
package area

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/engine"
)

// The dimensions of an area.
const (
	Depth      = 16 // notices of a member, and so how many calls it may be ahead of the others
	Cells      = 8
	CellSize   = 32 << 10
	InlineSize = 96 // bytes of data in a notice
	StepBits   = 24
	RowStride  = 5 // is odd, so that calls of one step use all rows, and leaves room for calls of a few

	// MaxPost is the most bytes in one step. A member fills one half of its cells while others read the other.
	MaxPost = Cells / 2 * CellSize

	// MaxMembers leaves each a cache line of a post.
	MaxMembers = MaxPost / cacheLine

	// MaxSequence and MaxBytes keep the two parts of a stamp within their bits.
	MaxSequence = 1<<(64-StepBits) - 2
	MaxBytes    = 1 << (StepBits + 12)

	cacheLine = 64
	pageSize  = 4096
)

// A Notice is what a member says in a step. Its stamp is stored last.
type Notice struct {
	Stamp     atomic.Uint64    `c:"shared"`
	Bytes     uint64           `c:"shared"` // of the poster's whole buffer or block, on which the members must agree
	Offset    uint64           `c:"shared"` // of the data, from the start of the area
	Kind      uint16           `c:"shared"` // of the collective
	Root      uint16           `c:"shared"` // a member; 0 if the step has no root
	Signature uint32           `c:"shared"`
	Inline    [InlineSize]byte `c:"shared"`
}

// A Status is what others need to know of a member when they wait for it.
type Status struct {
	Entered  atomic.Uint64 `c:"shared"` // a stamp; it reads nothing of earlier steps any more
	GivenUp  atomic.Uint64 // the signature that says why it has left all collectives, or 0
	Sleepers atomic.Int64  `c:"shared"` // how many members wait for a message from it
	Naps     atomic.Uint32 `c:"shared"` // odd while members nap until it enters a step
	_        [cacheLine - 28]byte

	Sleep  atomic.Uint64 // while it sleeps: 1 + the member that must wake it, and below that the tag
	Wanted atomic.Uint64 // the stamp that this other member must enter
	_      [cacheLine - 16]byte
}

// State is all of one member's own memory that a call of one step uses.
type State struct {
	Base     *byte   `c:"shared"`
	Statuses *Status `c:"shared"`
	Notices  *Notice `c:"shared"`
	OwnCells uint64  `c:"shared"` // an offset from Base
	Members  int     `c:"shared"`
	Me       int     `c:"shared"`
	Spins    int     `c:"shared"` // how often to look at a stamp before turning to the engine
	Relayed  bool    `c:"shared"`

	Floor     uint64        `c:"shared"` // all members have entered this stamp
	Announced uint64        `c:"shared"` // nobody sleeps who waits for this member to enter it
	Posted    [Depth]uint64 `c:"shared"` // the stamps of its notices
	Used      [Cells]uint64 `c:"shared"` // and of the steps that last used its cells
}

// An Area is one member's view of the memory. It serves one call at a time.
type Area struct {
	State
	Call
	stamp  uint64 // of the current step
	row    int
	yields int // that its waits have made without the engine

	namesCounts bool // its notices have a digest of a reduce-scatter's counts for a root

	rank  *engine.Rank
	peers []Peer
	topology
	roots   *[Depth]claim
	memory  sharedmem.Memory
	cleanup runtime.Cleanup
	awaited awaited

	// Copied counts the bytes that this member has written to the area, and read from it.
	// Far are those of Out that come from another NUMA node, where the area heeds them.
	Copied struct{ In, Out, Far int }
}

// A Peer is a member as the rest of the library knows it.
type Peer struct {
	Endpoint placement.Endpoint
	Rank     int // in the communicator
	Node     int // of NUMA
}

// A Config describes a member's place in an area.
type Config struct {
	Rank           *engine.Rank
	Peers          []Peer
	Me             int
	Oversubscribed bool
}

type claim struct {
	stamp atomic.Uint64
	_     [cacheLine - 8]byte
}

// offsets returns where the parts of an area start, and where it ends.
func offsets(members int) (roots, notices, cells, end int) {
	roots = members * int(unsafe.Sizeof(Status{}))
	notices = roots + int(unsafe.Sizeof([Depth]claim{}))
	cells = (notices + Depth*members*int(unsafe.Sizeof(Notice{})) + pageSize - 1) &^ (pageSize - 1)
	return roots, notices, cells, cells + members*Cells*CellSize
}

// Bytes returns the size of an area. Only the pages that calls touch take memory.
func Bytes(members int) int {
	_, _, _, end := offsets(members)
	return end
}

// A Name lets the other members open an area. The zero value names none.
type Name struct{ Process, Grant, Nonce int64 }

// label is unique, and keeps unlike architectures apart.
func (n Name) label() string { return fmt.Sprintf("navette-coll-%s-%x", runtime.GOARCH, n.Nonce) }

// Create makes an area. Its name is good until the grant is closed.
func Create(c Config) (*Area, Name, sharedmem.Grant, error) {
	name := Name{Process: int64(os.Getpid()), Nonce: rand.Int64()}
	memory, grant, err := sharedmem.Create(name.label(), Bytes(len(c.Peers)))
	if err != nil {
		return nil, Name{}, grant, err
	}
	name.Grant = grant.Number()
	return newArea(c, memory), name, grant, nil
}

// Open joins the area that another member has made.
func Open(c Config, name Name) (*Area, error) {
	memory, err := sharedmem.Open(int(name.Process), name.Grant, name.label(), Bytes(len(c.Peers)))
	if err != nil {
		return nil, err
	}
	return newArea(c, memory), nil
}

// eagerSpins covers the time that a cache line takes between busy cores, several times over.
const eagerSpins = 1024

func newArea(c Config, memory sharedmem.Memory) *Area {
	roots, notices, cells, _ := offsets(len(c.Peers))
	at := func(offset int) unsafe.Pointer { return unsafe.Pointer(&memory.Bytes[offset]) }
	a := &Area{rank: c.Rank, peers: c.Peers, roots: (*[Depth]claim)(at(roots)), memory: memory}
	a.State = State{
		Base: (*byte)(at(0)), Statuses: (*Status)(at(0)), Notices: (*Notice)(at(notices)),
		OwnCells: uint64(cells + c.Me*Cells*CellSize), Members: len(c.Peers), Me: c.Me, Floor: 1,
	}
	for member := range c.Peers {
		a.everyone = append(a.everyone, member)
	}
	if !c.Oversubscribed {
		a.Spins, a.leaders = eagerSpins, leadersOf(c.Peers)
		a.findNodes()
	}
	a.Relayed = a.leaders != nil
	inUse := areasOf(c.Rank.Process())
	inUse.Add(1)
	a.cleanup = runtime.AddCleanup(a, release, mapping{memory, inUse})
	return a
}

// maxAreas bounds the memory of a process that has very many communicators.
const maxAreas = 64

func areasOf(p *engine.Process) *atomic.Int32 {
	type key struct{}
	return p.Shared(key{}, func() any { return new(atomic.Int32) }).(*atomic.Int32)
}

// HasRoom reports whether a process may join another area.
func HasRoom(p *engine.Process) bool { return areasOf(p).Load() < maxAreas }

type mapping struct {
	memory sharedmem.Memory
	inUse  *atomic.Int32
}

func release(m mapping) {
	_ = m.memory.Unmap() // it is mapped
	m.inUse.Add(-1)
}

// Close ends this member's use of the area, as the collector otherwise does. Others may still read what it has posted.
func (a *Area) Close() {
	a.cleanup.Stop()
	release(mapping{a.memory, areasOf(a.rank.Process())})
}

func (a *Area) status(member int) *Status { return &unsafe.Slice(a.Statuses, a.Members)[member] }

// notice returns a member's for the current step.
func (a *Area) notice(member int) *Notice {
	return (*Notice)(unsafe.Add(unsafe.Pointer(a.Notices), (a.row*a.Members+member)*int(unsafe.Sizeof(Notice{}))))
}

// SharedConstants returns the numbers that capi/fast/collective.c needs, by their names there.
func SharedConstants() map[string]int {
	return map[string]int{
		"AREA_DEPTH": Depth, "AREA_CELLS": Cells, "AREA_CELL_SIZE": CellSize, "AREA_STEP_BITS": StepBits,
		"AREA_ROW_STRIDE": RowStride, "AREA_SHARED_WORK_FROM": sharedWorkFrom,
	}
}
