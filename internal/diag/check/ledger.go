package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// Two accesses conflict if they share a byte, one writes it, and nothing orders them. A rank posts each
// access to the ledger of its target, which is rank 0 for a file. The ledger holds it until its epoch
// ends or its origin takes it back, and compares it with those that come meanwhile.

// An Object is a window or a file, as one of its ranks has it.
type Object struct {
	Rank    *engine.Rank
	Members *group.Group
	Scope   *engine.Scope
	Context engine.Context // that of its own active messages
}

func (o *Object) ledgerContext() engine.Context { return o.Context.Derive(1) }

// post sends an entry to a member's ledger. Failures are the program's own calls' to report,
// and the member of another job may have no ledger.
func (o *Object) post(to int, e *entry, wait bool) {
	m := engine.ActiveMessage{Handler: o.ledgerContext(), To: o.Members.Endpoint(to), Scope: o.Scope, Head: encode(e), What: "the check of an access"}
	if wait {
		_, _ = o.Rank.Process().Wait(o.Rank.RequestAM(&m))
	} else {
		_ = o.Rank.SendAM(&m, true)
	}
}

// A Mode is the kind of epoch in which an access is made.
type Mode uint8

// The modes. That of a file is Fenced, with its syncs for fences.
const (
	Fenced Mode = iota
	Posted
	Locked
)

// An Effect is what an access does to its target. The flags combine.
type Effect uint8

// The flags.
const (
	Reads Effect = 1 << iota
	Writes
	Atomic
)

// A run is the bytes from one offset up to another.
type run [2]int64

// An access is described by its first runs, and a ledger holds the latest accesses up to a weight.
const (
	mostRunsOfAccess = 1 << 10
	mostWeight       = 1 << 16
	accessWeight     = 16
)

// runsOf returns the first runs that hold size bytes, in order.
func runsOf(all iter.Seq2[int, int], size int) (runs []run) {
	for offset, length := range all {
		if length = min(length, size); length > 0 {
			runs = append(runs, run{int64(offset), int64(offset) + int64(length)})
		}
		if size -= length; size == 0 || len(runs) == mostRunsOfAccess {
			break
		}
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a[0], b[0]) })
	merged := runs[:0]
	for _, r := range runs {
		if last := len(merged) - 1; last >= 0 && r[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], r[1])
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// An entry is an access, or else has no runs and says which of its origin's are complete.
type entry struct {
	Side
	Origin int // among the members
	Epoch  uint64
	Mode   Mode
	Effect Effect

	Disp int64 // from which the runs count, in the target's units
	Unit int   // for which they were laid out, if that matters
	Runs []run

	Command []byte `json:",omitempty"` // by which the target can tell whether it has refused the access

	Checksum uint32 // of the data of a plain write
	Compared uint64 // numbers a collective write whose data the library compares itself

	// Transient says that it is compared and not held: a read that may end with no word to the ledger.
	Transient bool

	Completes completion
}

// A completion takes accesses back.
type completion uint8

const (
	nothing  completion = iota
	atOrigin            // those that read
	atTarget            // all
)

func (e *entry) weight() int { return accessWeight + len(e.Runs) }

// shared returns the first bytes that two accesses have in common.
func (e *entry) shared(other *entry) (run, bool) {
	few, many := e.Runs, other.Runs
	if few[0][0] >= many[len(many)-1][1] || many[0][0] >= few[len(few)-1][1] {
		return run{}, false
	}
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, r := range few {
		if i := sort.Search(len(many), func(i int) bool { return many[i][1] > r[0] }); i < len(many) && many[i][0] < r[1] {
			return run{max(r[0], many[i][0]), min(r[1], many[i][1])}, true
		}
	}
	return run{}, false
}

func (e *entry) verb() string {
	switch {
	case e.Effect&Writes == 0:
		return "reads"
	case e.Effect&Atomic != 0:
		return "accumulates into"
	}
	return "writes"
}

// A ledger is the engine.Handler of entries.
type ledger struct {
	checker *Checker
	file    bool
	subject string // whose bytes they are
	unit    int
	refuses func(origin int, command []byte) bool

	mu     sync.Mutex // taken after the engine's lock
	epoch  uint64
	held   []*entry // the oldest first
	weight int
	polled bool     // the target has called Sync
	noPut  [3]*Side // who has promised that no write will come: see promiseFor
}

// promiseFor keeps two for fences, since a rank opens its next epoch while entries of the last may still come.
func (l *ledger) promiseFor(mode Mode, epoch uint64) **Side {
	if mode == Posted {
		return &l.noPut[2]
	}
	return &l.noPut[epoch%2]
}

func (l *ledger) Handle(in *engine.Incoming) error {
	e := new(entry)
	if err := json.Unmarshal(in.Head, e); err != nil {
		return fault.New(fault.Intern, "a peer sent a malformed description of an access")
	}
	if e.Command != nil && l.refuses != nil && l.refuses(e.Origin, e.Command) {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Epoch > l.epoch {
		l.epoch, l.held, l.weight = e.Epoch, nil, 0
	}
	switch {
	case e.Epoch < l.epoch:
	case len(e.Runs) > 0:
		l.enter(e)
	case e.Completes != nothing:
		l.drop(func(held *entry) bool {
			return held.Origin == e.Origin && (e.Completes == atTarget || held.Effect&Reads != 0)
		})
	}
	return nil
}

func (l *ledger) drop(over func(*entry) bool) {
	l.held = slices.DeleteFunc(l.held, func(e *entry) bool {
		if !over(e) {
			return false
		}
		l.weight -= e.weight()
		return true
	})
}

func (l *ledger) enter(e *entry) {
	if promise := *l.promiseFor(e.Mode, e.Epoch); promise != nil && e.Mode != Locked && e.Effect&Writes != 0 {
		l.checker.found(brokenAssertion, *promise, "asserts "+spell("NoPut"), e.Side, e.verb()+" its memory in that epoch")
	}
	if e.Unit != 0 && e.Unit != l.unit { // it comes from another architecture
		return
	}
	for i, start := 0, e.Disp*int64(l.unit); i < len(e.Runs); i++ {
		e.Runs[i] = run{start + e.Runs[i][0], start + e.Runs[i][1]}
	}
	if e.Effect&(Atomic|Reads) == Atomic|Reads { // its result proves that the accumulations before it have ended
		l.drop(func(held *entry) bool {
			_, overlap := held.shared(e)
			return overlap && held.Origin == e.Origin && held.Effect&Atomic != 0
		})
	}
	for _, held := range l.held {
		if l.mayConflict(held, e) {
			if bytes, overlap := held.shared(e); overlap {
				l.report(held, e, bytes)
				break
			}
		}
	}
	if e.Transient {
		return
	}
	for l.held, l.weight = append(l.held, e), l.weight+e.weight(); l.weight > mostWeight; l.held = l.held[1:] {
		l.weight -= l.held[0].weight()
	}
}

func (l *ledger) mayConflict(held, e *entry) bool {
	switch {
	case (held.Effect|e.Effect)&Writes == 0, held.Effect&e.Effect&Atomic != 0:
		return false
	case held.Effect == Writes && e.Effect == Writes && held.Checksum == e.Checksum && slices.Equal(held.Runs, e.Runs):
		return false // either order gives the same
	case held.Origin == e.Origin:
		return !l.file // where a rank's own accesses are in order
	case held.Mode == Locked && held.Effect&Writes != 0:
		return held.Effect&Atomic == 0 && !l.polled // or else a rank may have seen it arrive, before its flush
	}
	return held.Compared == 0 || held.Compared != e.Compared
}

func (l *ledger) report(one, other *entry, bytes run) {
	problem, why := "accesses to a window conflict", "in the same epoch"
	switch {
	case l.file:
		problem, why = "accesses to a file conflict", "with no sync between, and not in atomic mode"
	case one.Mode == Locked:
		why = "before the first is flushed"
	}
	if one.Rank > other.Rank && one.Mode != Locked { // whichever came first
		one, other = other, one
	}
	l.checker.found(problem, one.Side, fmt.Sprintf("%s bytes %d to %d of %s", one.verb(), bytes[0], bytes[1]-1, l.subject), other.Side, other.verb()+" them "+why)
}
