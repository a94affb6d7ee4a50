package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A Window checks one rank's use of a window.
type Window struct {
	Object
	checker *Checker
	me      int
	typed   bool
	ledger  ledger

	// mu is held until a ledger has answered, so that no thread's flush returns before that.
	mu      sync.Mutex
	epoch   uint64 // counts the fences
	targets map[int]*incomplete
}

// incomplete is what an origin has under way to one target.
type incomplete struct {
	first      Side
	unanswered int // entries
	buffers    []lentBuffer
}

// A lentBuffer is the library's until its access is complete at the origin.
type lentBuffer struct {
	datatype.Buffer
	side     Side
	checksum uint32
}

const (
	mostUnanswered = 64
	mostBuffers    = 1 << 10 // for each target
)

// NewWindow comes before any rank's access. In a typed window, elements have the size of the unit. It returns nil on nil.
func (c *Checker) NewWindow(o Object, unit int, typed bool) *Window {
	if c == nil {
		return nil
	}
	self := o.Rank.Endpoint()
	w := &Window{Object: o, checker: c, typed: typed, targets: map[int]*incomplete{}}
	w.me, _ = o.Members.RankOf(self)
	w.ledger.checker, w.ledger.unit, w.ledger.subject = c, unit, fmt.Sprintf("rank %d's memory", self.Rank())
	o.Rank.Register(o.ledgerContext(), &w.ledger)
	return w
}

// Free does nothing on nil.
func (w *Window) Free() {
	if w != nil {
		w.Rank.Unregister(w.ledgerContext())
	}
}

// An Access is a put, a get or an accumulation that has been issued.
type Access struct {
	Effect       Effect
	Mode         Mode
	Target, Disp int
	Layout       datatype.Buffer // at the target
	Size         int             // of the data
	Origin       datatype.Buffer // of one that only writes
	Request      bool            // the program gets one
}

// Issued has the target compare an access with the others that are under way.
func (w *Window) Issued(a Access) {
	e := &entry{
		Side: Caller(w.Rank, nil), Origin: w.me, Mode: a.Mode, Effect: a.Effect, Disp: int64(a.Disp),
		Runs: runsOf(a.Layout.Runs(), a.Size), Transient: a.Request && a.Effect&Reads != 0,
	}
	if w.typed {
		e.Unit = w.ledger.unit
	}
	if a.Effect&Reads == 0 {
		e.Checksum = checksum(a.Origin)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Epoch = w.epoch; e.Transient {
		w.post(a.Target, e, true)
		return
	}
	t := w.targets[a.Target]
	if t == nil {
		t = &incomplete{first: e.Side}
		w.targets[a.Target] = t
		w.checker.owe(t, debt{w.Rank, "an access to a window is never completed", e.Side, "starts it", "finalizes before its epoch has ended"})
	}
	if a.Effect&Reads == 0 && !a.Request && len(t.buffers) < mostBuffers {
		t.buffers = append(t.buffers, lentBuffer{a.Origin, e.Side, e.Checksum})
	}
	t.unanswered = (t.unanswered + 1) % mostUnanswered
	w.post(a.Target, e, t.unanswered == 0)
}

// AllTargets stands for a target.
const AllTargets = -1 << 31

// Flush comes before the flush or unlock of a target.
func (w *Window) Flush(target int, local bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if local {
		w.complete(target, atOrigin, false)
	} else {
		w.complete(target, atTarget, true)
	}
}

// Complete comes before the end of an epoch of Start. Its writes last until their target's Wait.
func (w *Window) Complete() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.complete(AllTargets, atOrigin, true)
}

// complete returns once the ledgers have all entries so far. Last says that the origin has no more to do for them.
func (w *Window) complete(target int, what completion, last bool) {
	targets := []int{target}
	if target == AllTargets {
		targets = slices.Sorted(maps.Keys(w.targets))
	}
	for _, target := range targets {
		t := w.targets[target]
		if t == nil {
			continue
		}
		for _, b := range t.buffers {
			if checksum(b.Buffer) != b.checksum {
				w.checker.found("the buffer of an access to a window was changed in flight", b.side, "starts the access", Caller(w.Rank, nil), "completes it, and finds other data")
			}
		}
		t.buffers, t.unanswered = nil, 0
		if w.post(target, &entry{Origin: w.me, Epoch: w.epoch, Completes: what}, true); last {
			delete(w.targets, target)
			w.checker.settle(t)
		}
	}
}

// Assertions are those of a fence that can be checked.
type Assertions struct{ NoPrecede, NoSucceed, NoPut bool }

const brokenAssertion = "an assertion about a window is false"

// spell names an assertion as the program does.
func spell(name string) string {
	if source.Foreign != nil {
		return "MPI_MODE_" + strings.ToUpper(name)
	}
	return "Mode" + name
}

// shared names those on which all ranks must agree.
func (a Assertions) shared() string {
	switch precede, succeed := spell("NoPrecede"), spell("NoSucceed"); {
	case a.NoPrecede && a.NoSucceed:
		return precede + " and " + succeed
	case a.NoPrecede:
		return precede
	case a.NoSucceed:
		return succeed
	default:
		return "neither " + precede + " nor " + succeed
	}
}

// Fence comes before the ranks meet.
func (w *Window) Fence(a Assertions) {
	side := Caller(w.Rank, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	if a.NoPrecede && len(w.targets) > 0 {
		first := w.targets[slices.Min(slices.Collect(maps.Keys(w.targets)))].first
		w.checker.found(brokenAssertion, side, "asserts "+spell("NoPrecede"), first, "has started an access that this fence completes")
	}
	w.complete(AllTargets, nothing, true)
	w.epoch++
	w.promise(Fenced, w.epoch, a.NoPut)
	if n := w.Members.Size(); n > 1 {
		call, self, s := Collective{w.ledgerContext(), w.epoch}, w.Rank.Endpoint(), Statement{Side: side, Assertions: a.shared()}
		w.checker.Tell(call, self, w.Members.Endpoint((w.me+1)%n), true, s)
		w.checker.Expect(call, w.Members.Endpoint((w.me+n-1)%n), self, true, s)
	}
}

func (w *Window) promise(mode Mode, epoch uint64, noPut bool) {
	var side *Side
	if noPut {
		side = new(Caller(w.Rank, nil))
	}
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	*w.ledger.promiseFor(mode, epoch) = side
}

// Post comes before the origins hear of it.
func (w *Window) Post(noPut bool) { w.promise(Posted, 0, noPut) }

// Waited follows the end of the epoch of Post.
func (w *Window) Waited() {
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	w.ledger.drop(func(e *entry) bool { return e.Mode == Posted })
}

// Sync says that the rank may be polling its memory.
func (w *Window) Sync() {
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	w.ledger.polled = true
}
