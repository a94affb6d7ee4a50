package analyze

import (
	"iter"
	"sort"
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// A Spin is tests in a row, of which only the last may have found something, with no computing
// between. It is a wait by other means, so each of its calls lasts until the next begins.
type Spin struct {
	First, Last int32
	until       int32 // the last of the tests in a row, whatever the time between
}

const (
	// spinGap is the longest time between two tests that is not computing.
	spinGap = 2 * time.Microsecond

	// A spin is interrupted now and then, by the system or to write the trace. Each quick
	// repeat lets it outlast a little more of that, up to about a turn of the scheduler.
	slackPerTest = spinGap / 4
	mostSlack    = 10 * time.Millisecond

	// longSpin is more tests than it takes to look at each request once, between two pieces of work.
	longSpin = 100
)

func (t *Trace) findSpins() {
	successful := make([][]bool, len(t.Ranks))
	for rank := range t.Ranks {
		successful[rank] = make([]bool, len(t.Ranks[rank].Calls))
	}
	note := func(side *Side, internal bool) {
		if side.Noticer != None && !internal {
			successful[side.Rank][side.Noticer] = true
		}
	}
	for i := range t.Messages {
		m := &t.Messages[i]
		note(&m.Send, m.Internal)
		note(&m.Receive, m.Internal)
	}
	for i := range t.Parts {
		note(&t.Parts[i].Side, t.Parts[i].Internal)
	}
	for rank := range t.Ranks {
		t.Ranks[rank].findSpins(t.Roles, successful[rank])
	}
}

func (r *Rank) findSpins(roles []Role, successful []bool) {
	var slack time.Duration
	inRow := 0 // the first spin of the present tests
	endRow := func(last int32) {
		for ; inRow < len(r.Spins); inRow++ {
			r.Spins[inRow].until = last
		}
	}
	for i := int32(1); int(i) < len(r.Calls); i++ {
		last, this := &r.Calls[i-1], &r.Calls[i]
		gap, repeats := this.Start-last.End, roles[last.Site].IsTest() && roles[this.Site].IsTest() && !successful[i-1]
		if !repeats {
			endRow(i - 1)
		}
		if !repeats || gap >= max(spinGap, slack) {
			slack = 0
			continue
		}
		if gap < spinGap {
			slack = min(slack+slackPerTest, mostSlack)
		} else {
			slack -= gap
		}
		last.End = max(last.End, this.Start)
		if n := len(r.Spins); n > 0 && r.Spins[n-1].Last == i-1 {
			r.Spins[n-1].Last = i
		} else {
			r.Spins = append(r.Spins, Spin{First: i - 1, Last: i})
		}
	}
	endRow(int32(len(r.Calls)) - 1)
}

// SpinOf returns the spin that a call is in.
func (r *Rank) SpinOf(call int32) (_ Spin, found bool) {
	i := sort.Search(len(r.Spins), func(i int) bool { return r.Spins[i].Last >= call })
	if i == len(r.Spins) || r.Spins[i].First > call {
		return Spin{}, false
	}
	return r.Spins[i], true
}

// SpinsFor yields the spins that wait for what a test finds: its own, and the long ones among the empty tests before it.
func (r *Rank) SpinsFor(test int32) iter.Seq[Spin] {
	return func(yield func(Spin) bool) {
		for _, s := range r.Spins[sort.Search(len(r.Spins), func(i int) bool { return r.Spins[i].until >= test }):] {
			if s.First > test || (s.Last >= test || s.Last-s.First >= longSpin) && !yield(s) {
				return
			}
		}
	}
}

// LastBegun returns the newest call that started before some time, or None.
func (r *Rank) LastBegun(at time.Duration) int32 {
	return int32(sort.Search(len(r.Calls), func(i int) bool { return r.Calls[i].Start >= at })) - 1
}

// WaiterAt returns the call that waits at some time: a wait, a call on a file, or a test; of a spin, the last. It may be None.
func (t *Trace) WaiterAt(rank int32, at time.Duration) int32 {
	r := &t.Ranks[rank]
	call := r.LastBegun(at)
	if t.RoleOf(rank, call).IsTest() && r.Calls[call].End < at && int(call+1) < len(r.Calls) && t.RoleOf(rank, call+1).IsTest() {
		call++
	}
	if call == None || r.Calls[call].End < at {
		return None
	}
	if spin, found := r.SpinOf(call); found {
		return spin.Last
	}
	if class := t.Sites[r.Calls[call].Site].Class; class != format.Wait && class != format.FileAccess && !t.RoleOf(rank, call).IsTest() {
		return None
	}
	return call
}

// WaiterFor returns the call that has found a side complete, or None. No call is seen
// to do so for the messages of a partitioned operation, so there it is the one that waited then.
func (t *Trace) WaiterFor(side *Side) int32 {
	if side.Noticer != None || side.Notice != Never {
		return side.Noticer
	}
	return t.WaiterAt(side.Rank, side.Complete)
}
