package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// spinGap is the longest time between two tests that counts as waiting, and not as computing.
const spinGap = 2 * time.Microsecond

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
	polled  bool          // the last call was a test that found nothing

	slotOf   map[requestID]int32
	free     []int32
	accesses []int32 // calls whose accesses are not complete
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
	role := o.roles[call.Site]
	if o.polled && role == polling && call.Start-o.now < spinGap {
		o.now = max(o.now, call.Start)
	}
	o.compute(call.Start)
	switch {
	case role == flushing:
		o.completeAccesses(i)
	case o.isAccess(call):
		o.accesses, o.room, o.gaps.windows = append(o.accesses, i), max(o.room, call.Bytes), true
		o.act(action{kind: startAccess, subject: int64(i)}, call.Site)
	}
	for _, a := range o.byCall[i] {
		if a.atEnd {
			break
		}
		if role == filing && !o.overlapped[o.rank][i] { // it reads and writes between its messages
			if a.kind != wait {
				o.keep(i, a.at)
			}
			o.now = max(o.now, a.until)
		}
		o.act(a, call.Site)
	}
}

func (o *orderer) isAccess(call *analyze.Call) bool {
	role := o.roles[call.Site]
	return (role == put || role == get || role == fetch) && call.Peer != none
}

func (o *orderer) leave(i int32) {
	call, actions := &o.calls[i], o.byCall[i]
	role := o.roles[call.Site]
	for _, a := range actions {
		if a.atEnd {
			o.act(a, call.Site)
		}
	}
	switch o.polled = role == polling && len(actions) == 0; {
	case o.overlapped[o.rank][i] || role == polling || role == flushing || o.isAccess(call):
	case len(actions) == 0 && len(o.accesses) > 0 && o.trace.Sites[call.Site].Class == format.Wait: // for Rput and its kin
		o.completeAccesses(i)
	case len(actions) == 0 || role == filing:
		o.keep(i, call.End)
	}
	o.now = max(o.now, call.End)
}

// completeAccesses waits for those to the call's peer, or else for all.
func (o *orderer) completeAccesses(i int32) {
	call := &o.calls[i]
	o.accesses = slices.DeleteFunc(o.accesses, func(access int32) bool {
		concerned := call.Peer == none || call.Peer == o.calls[access].Peer
		if concerned {
			o.act(action{kind: wait, awaited: startAccess, subject: int64(access)}, call.Site)
		}
		return concerned
	})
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
		if n := len(o.free); n > 0 {
			s.slot, o.free = o.free[n-1], o.free[:n-1]
		} else {
			s.slot, o.slots = o.slots, o.slots+1
		}
		o.slotOf[requestID{a.kind, a.subject}] = s.slot
	}
	o.emit(s)
}
