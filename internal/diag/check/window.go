package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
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
	loans   map[int]loans // by target
}

// incomplete is what an origin has under way to one target.
type incomplete struct {
	first      Side
	unanswered int // entries
}

const mostUnanswered = 64

// NewWindow comes before any rank's access. In a typed window, elements have the size of the unit.
// Refuses judges an Access's Command at its target, under the engine's lock. NewWindow returns nil on nil.
func (c *Checker) NewWindow(o Object, unit int, typed bool, refuses func(origin int, command []byte) bool) *Window {
	if c == nil {
		return nil
	}
	self := o.Rank.Endpoint()
	w := &Window{Object: o, checker: c, typed: typed, targets: map[int]*incomplete{}, loans: map[int]loans{}}
	w.me, _ = o.Members.RankOf(self)
	w.ledger.checker, w.ledger.unit, w.ledger.subject = c, unit, fmt.Sprintf("rank %d's memory", self.Rank())
	w.ledger.refuses = refuses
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
	Layout       datatype.Buffer   // at the target
	Size         int               // of the data
	Sources      []datatype.Buffer // that the program must leave alone; the first has the data of a put
	Request      *engine.Request   // that the program gets, or nil
	Command      []byte            // unless the origin would know of a refusal
}

// Issued has the target compare an access with the others that are under way.
func (w *Window) Issued(a Access) {
	e := &entry{
		Side: Caller(w.Rank, nil), Origin: w.me, Mode: a.Mode, Effect: a.Effect, Disp: int64(a.Disp),
		Runs: runsOf(a.Layout.Runs(), a.Size), Transient: a.Request != nil && a.Effect&Reads != 0, Command: a.Command,
	}
	if w.typed {
		e.Unit = w.ledger.unit
	}
	if a.Effect == Writes {
		e.Checksum = checksum(a.Sources[0])
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loans[a.Target] = w.checker.lend(w.loans[a.Target], w.Rank, "window", a.Request, a.Sources...)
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
		targets = slices.AppendSeq(slices.Collect(maps.Keys(w.targets)), maps.Keys(w.loans))
		slices.Sort(targets)
		targets = slices.Compact(targets)
	}
	for _, target := range targets {
		w.loans[target].end()
		delete(w.loans, target)
		t := w.targets[target]
		if t == nil {
			continue
		}
		t.unanswered = 0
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
