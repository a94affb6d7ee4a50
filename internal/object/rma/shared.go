package rma

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A segment is the memory that the ranks of one host share for a window: a
// control for each of them, and then their data. A process maps it once.
type segment struct {
	bytes    []byte
	controls []control
	name     segmentName
	mapping  sharedmem.Memory // empty if it is on the heap, as all its ranks are in one process
	grant    sharedmem.Grant  // open in its maker until all have joined

	table *segmentTable
	users int
}

// A segmentName is how a process finds a segment.
type segmentName struct{ process, grant, nonce int64 }

// label is unique, and keeps unlike architectures apart.
func (n segmentName) label() string { return fmt.Sprintf("navette-%s-%x", runtime.GOARCH, n.nonce) }

// A segmentTable holds the segments that a process uses.
type segmentTable struct {
	mu       sync.Mutex
	segments map[segmentName]*segment
}

func (w *Window) segmentTable() *segmentTable {
	type key struct{}
	return w.process().Shared(key{}, func() any { return &segmentTable{segments: map[segmentName]*segment{}} }).(*segmentTable)
}

const pageSize = 4096

// share places this rank's memory in a segment of its host. It is collective.
// An error of class RMAShared says that the memory could be had, but not shared.
func (w *Window) share(p allocHints) error {
	host, err := w.hostComm()
	if err != nil {
		return err
	}
	if w.flavor == Shared && host.Size() < w.comm.Size() {
		return fault.New(fault.RMAShared, "the ranks run on several hosts: split the communicator by host first")
	}
	if w.flavor == Allocated && host.Size() == 1 {
		return fault.RMAShared
	}
	room := int64(w.own.size)
	if p.apart && room > 0 {
		room += int64(p.alignment) + cacheLine
	}
	plan, err := w.planSegment(host, room)
	if err != nil {
		return err
	}
	s, unshared := w.createOrJoin(host, plan)
	offset, err := allot(host, s, plan, room)
	if err != nil && s != nil {
		s.grant.Close()
		return cmp.Or(err, s.leave())
	}
	if err = cmp.Or(err, unshared); err != nil {
		return err
	}
	if p.apart && room > 0 {
		offset += int64(-uintptr(unsafe.Pointer(&s.bytes[offset])) & uintptr(p.alignment-1))
	}
	s.controls[host.Rank()].publish(offset, w.own.size, w.own.unit)
	w.own, w.host = *s.memoryOf(host.Rank()), host.Group()
	return nil
}

// allot returns where this rank's room starts. The first rank adds up the rooms
// in the segment itself. A rank that has no segment only keeps the others company.
func allot(host *comm.Comm, s *segment, plan segmentPlan, room int64) (offset int64, err error) {
	if s != nil {
		s.controls[host.Rank()].size = room
	}
	if err := host.Barrier(); err != nil {
		return 0, err
	}
	if s != nil && host.Rank() == 0 {
		next := plan.data
		for i := range s.controls {
			s.controls[i].offset, next = next, next+s.controls[i].size
		}
	}
	if err := host.Barrier(); err != nil || s == nil {
		return 0, err
	}
	return s.controls[host.Rank()].offset, nil
}

func (w *Window) hostComm() (*comm.Comm, error) {
	if len(w.process().Places().Hosts()) == 1 && !w.comm.SpansJobs() {
		return w.comm, nil
	}
	host, err := w.comm.SplitResource(comm.ResourceHost, 0)
	return host.Serving(w.comm), err
}

// A segmentPlan is what the ranks of a host agree on.
type segmentPlan struct {
	ranks      int
	data, size int64 // where the data starts, and where it ends
	oneProcess bool
}

func (w *Window) planSegment(host *comm.Comm, room int64) (segmentPlan, error) {
	totals := []int64{room, 1}
	if p := w.process(); p.ProcessOf(host.Group().Endpoint(0)) == p.Self() {
		totals[1] = 0
	}
	if err := combine(host, totals, reduce.Sum); err != nil {
		return segmentPlan{}, err
	}
	plan := segmentPlan{ranks: host.Size(), oneProcess: totals[1] == 0}
	plan.data = (int64(plan.ranks)*int64(unsafe.Sizeof(control{})) + pageSize - 1) &^ (pageSize - 1)
	// The spare byte keeps the address of an empty last part inside the segment.
	if plan.size = plan.data + totals[0] + 1; plan.size > allocatable() || totals[0] < 0 {
		return plan, errNoMemory(totals[0])
	}
	return plan, nil
}

// createOrJoin has the host's first rank make the segment, and the others join it.
func (w *Window) createOrJoin(host *comm.Comm, plan segmentPlan) (s *segment, err error) {
	name := make([]int64, 3)
	if host.Rank() == 0 {
		if s, err = w.segmentTable().make(plan); err == nil {
			name = []int64{s.name.process, s.name.grant, s.name.nonce}
		}
	}
	switch unheard := host.Bcast(bufferOf(name), 0); {
	case unheard != nil && s != nil:
		s.grant.Close()
		return nil, cmp.Or(unheard, s.leave())
	case unheard != nil || host.Rank() == 0:
		return s, cmp.Or(unheard, err)
	case name[0] == 0:
		return nil, fault.Secondary(fault.New(fault.RMAShared, "the first rank of this host could not make shared memory"))
	}
	return w.segmentTable().join(segmentName{name[0], name[1], name[2]}, plan)
}

func (table *segmentTable) make(plan segmentPlan) (*segment, error) {
	s := &segment{name: segmentName{process: int64(os.Getpid()), nonce: rand.Int64()}}
	if plan.oneProcess {
		s.bytes = unsafe.Slice((*byte)(allocate(int(plan.size), pageSize)), plan.size)
	} else {
		var err error
		if s.mapping, s.grant, err = sharedmem.Create(s.name.label(), int(plan.size)); err != nil {
			return nil, fault.New(fault.RMAShared, "shared memory cannot be made: %w", err)
		}
		s.bytes, s.name.grant = s.mapping.Bytes, s.grant.Number()
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	table.add(s, plan)
	s.users++
	return s, nil
}

func (table *segmentTable) join(name segmentName, plan segmentPlan) (*segment, error) {
	table.mu.Lock()
	defer table.mu.Unlock()
	s := table.segments[name]
	if s == nil {
		mapping, err := sharedmem.Open(int(name.process), name.grant, name.label(), int(plan.size))
		if err != nil {
			return nil, fault.New(fault.RMAShared,
				"the memory of process %d cannot be shared, which takes the same user, architecture and process namespace: %w", name.process, err)
		}
		s = &segment{name: name, bytes: mapping.Bytes, mapping: mapping}
		table.add(s, plan)
	}
	s.users++
	return s, nil
}

func (table *segmentTable) add(s *segment, plan segmentPlan) {
	s.table, s.controls = table, unsafe.Slice((*control)(unsafe.Pointer(&s.bytes[0])), plan.ranks)
	table.segments[s.name] = s
}

// leave ends one rank's use of s.
func (s *segment) leave() error {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.users--; s.users > 0 {
		return nil
	}
	delete(s.table.segments, s.name)
	return s.mapping.Unmap()
}

// memoryOf returns the memory of the host's rank at a place, or nil if that rank could not join.
func (s *segment) memoryOf(place int) *memory {
	c := &s.controls[place]
	if c.process.Load() == 0 {
		return nil
	}
	return &memory{base: unsafe.Pointer(&s.bytes[c.offset]), size: int(c.size), unit: int(c.unit), control: c, segment: s}
}

// lostProcess returns the id of a process that has died while it used s, or 0.
func (s *segment) lostProcess() int {
	for i := range s.controls {
		if id := int(s.controls[i].process.Load()); s.mapping.Bytes != nil && id != 0 && hasEnded(id) {
			return id
		}
	}
	return 0
}
