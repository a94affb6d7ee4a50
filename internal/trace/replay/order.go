package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// An orderer walks through the starts and ends of a rank's calls. The time before a start was
// spent computing, and that before an end in MPI. With several threads that gives one
// order, in which everything starts no later and is awaited no sooner than it was.
type orderer struct {
	*compiler
	rankScript
	rank    int32
	calls   []analyze.Call
	byCall  [][]action
	now     time.Duration // in the trace
	pending time.Duration // computing that no step has yet

	slotOf    map[requestID]int32
	free      []int32
	accesses  []int32  // calls whose accesses are not complete
	requested []int32  // calls whose requests are not complete, and have no events
	lastTest  int32    // of those in a row
	buffered  []action // the starts of buffered sends that no flush has waited for
}

type requestID struct {
	kind    stepKind
	subject int64
}

func (c *compiler) compileRank(rank int32) {
	r, actions := &c.trace.Ranks[rank], c.actions[rank]
	o := &orderer{compiler: c, rank: rank, calls: r.Calls, byCall: make([][]action, len(r.Calls)+1), slotOf: map[requestID]int32{}}
	slices.SortStableFunc(actions, compareActions)
	for first, i := 0, 0; i < len(actions); i++ {
		if i+1 == len(actions) || actions[i+1].call != actions[i].call {
			o.byCall[actions[i].call], first = actions[first:i+1], i+1
		}
	}
	var open []int32 // by their ends
	leaveUntil := func(at time.Duration) {
		for ; len(open) > 0 && r.Calls[open[0]].End <= at; open = open[1:] {
			o.leave(open[0])
		}
	}
	for i, call := range r.Calls {
		leaveUntil(call.Start)
		o.enter(int32(i))
		at, _ := slices.BinarySearchFunc(open, call.End+1, func(j int32, end time.Duration) int { return cmp.Compare(r.Calls[j].End, end) })
		open = slices.Insert(open, at, int32(i))
	}
	leaveUntil(1<<63 - 1)
	for _, a := range o.byCall[len(r.Calls)] {
		o.act(a, none)
	}
	o.compute(r.End)
	o.emit(step{kind: pause, site: none})
	c.ranks[rank], c.actions[rank] = o.rankScript, nil
}

// compareActions puts a wait before what starts at the same time, which it may have caused.
func compareActions(a, b action) int {
	order := func(a action) int {
		switch {
		case a.atEnd:
			return 2
		case a.kind == wait:
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.call, b.call), order(a)/2-order(b)/2, cmp.Compare(a.at, b.at), order(a)-order(b))
}

func (o *orderer) compute(until time.Duration) {
	o.pending, o.now = o.pending+max(until-o.now, 0), max(o.now, until)
}

func (o *orderer) emit(s step) {
	s.computing, o.pending = o.pending, 0
	o.steps = append(o.steps, s)
}

// keep lets a call take as long as it did, up to a time.
func (o *orderer) keep(call int32, until time.Duration) {
	if site := o.calls[call].Site; until > o.now {
		o.emit(step{kind: pause, subject: int64(until - o.now), site: site})
		o.gaps.kept[site], o.now = o.gaps.kept[site]+until-o.now, until
	}
}

func (o *orderer) enter(i int32) {
	call := &o.calls[i]
	o.compute(call.Start)
	switch role := o.trace.Roles[call.Site]; {
	case role == analyze.WindowFlush:
		o.completeAccesses(i)
	case role == analyze.BufferIflush:
		o.requested = append(o.requested, i)
	case o.isAccess(i):
		o.accesses, o.room, o.gaps.windows = append(o.accesses, i), max(o.room, call.Bytes), true
		if o.act(action{kind: startAccess, subject: int64(i)}, call.Site); o.requesting[call.Site] {
			o.requested = append(o.requested, i)
		}
	}
	for _, a := range o.byCall[i] {
		if a.atEnd {
			break
		}
		if o.isFiling(i) && !o.overlapped[o.rank][i] { // it reads and writes between its messages
			if a.kind != wait {
				o.keep(i, a.at)
			}
			o.now = max(o.now, a.until)
		}
		o.act(a, call.Site)
	}
}

func (o *orderer) isAccess(i int32) bool {
	return o.trace.RoleOf(o.rank, i).IsAccess() && o.calls[i].Peer != none
}

func (o *orderer) isFiling(i int32) bool { return o.siteOf(o.rank, i).Class == format.FileAccess }

func (o *orderer) leave(i int32) {
	call, actions := &o.calls[i], o.byCall[i]
	role := o.trace.Roles[call.Site]
	for _, a := range actions {
		if a.atEnd {
			o.act(a, call.Site)
		}
	}
	switch {
	case o.completeRequests(i):
	case role == analyze.BufferFlush:
		o.flushBuffer(i, i)
	case o.isAccess(i) && o.blocking[call.Site]:
		o.awaitAccess(i, i)
	case o.overlapped[o.rank][i] || role.IsTest() || role == analyze.WindowFlush || o.isAccess(i):
	case len(actions) == 0 || o.isFiling(i):
		o.keep(i, call.End)
	}
	o.now = max(o.now, call.End)
}

func (o *orderer) act(a action, site int32) {
	s := step{kind: a.kind, subject: a.subject, site: site}
	switch a.kind {
	case probe, runPart:
	case wait:
		id, started := requestID{a.awaited, a.subject}, false
		if s.slot, started = o.slotOf[id]; !started {
			return
		}
		delete(o.slotOf, id)
		o.free = append(o.free, s.slot)
	default:
		if a.buffered {
			o.buffered = append(o.buffered, a)
		}
		if n := len(o.free); n > 0 {
			s.slot, o.free = o.free[n-1], o.free[:n-1]
		} else {
			s.slot, o.slots = o.slots, o.slots+1
		}
		o.slotOf[requestID{a.kind, a.subject}] = s.slot
	}
	o.emit(s)
}
