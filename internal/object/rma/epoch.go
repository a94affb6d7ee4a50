package rma

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
)

// Assert is a set of promises about an epoch, numbered as in the standard's ABI.
type Assert int

// The promises. Only NoCheck and NoSucceed change what is done.
const (
	NoCheck Assert = 1024 << iota
	NoPrecede
	NoPut
	NoStore
	NoSucceed
)

func (a Assert) check(call string, allowed Assert) error {
	if a&^allowed != 0 {
		return fault.New(fault.Assert, "%s does not take the assertions %#x", call, int(a&^allowed))
	}
	return nil
}

type epochKind uint8

const (
	closed epochKind = iota
	fenced           // until it has a target, another kind may take its place
	started
	locked
	lockedAll
	changing // a call that opens or closes an epoch is waiting
	freed
)

// accessEpoch is what an origin may do now.
type accessEpoch struct {
	kind        epochKind    `c:"shared"`
	targets     []*target    // that it has admitted, or is about to
	members     *group.Group // if started
	accessRight accessRight  // if lockedAll
	whole       bool         // and it holds wholeLock
}

var stillOpen = [...]string{
	fenced:    "accesses since the last Fence are incomplete: call Fence first",
	started:   "an epoch opened by Start is open: call Complete first",
	locked:    "a lock is held: call Unlock first",
	lockedAll: "all ranks are locked: call UnlockAll first",
	changing:  "another thread is opening or closing an epoch",
}

// checkClosed returns an error if an access epoch is open. The caller holds w.mu.
func (w *Window) checkClosed(call string) error {
	switch kind := w.access.kind; {
	case kind == freed:
		return errFreed
	case kind != closed && (kind != fenced || len(w.access.targets) > 0):
		return fault.New(fault.RMASync, "%s is not allowed while %s", call, stillOpen[kind])
	}
	return w.engine.Err()
}

// checkQuiet is checkClosed for the exposure epoch too.
func (w *Window) checkQuiet(call string) error {
	return cmp.Or(w.checkClosed(call), w.checkUnexposed(call))
}

func (w *Window) checkUnexposed(call string) error {
	if w.exposure != nil {
		return fault.New(fault.RMASync, "%s is not allowed while an epoch opened by Post is open: call Wait first", call)
	}
	return nil
}

// outside returns the error of a call that lacks its epoch. The caller holds w.mu.
func (w *Window) outside(format string, args ...any) error {
	if w.access.kind == freed {
		return errFreed
	}
	return fault.New(fault.RMASync, format, args...)
}

func (e *accessEpoch) list(t *target) {
	if t.listed == 0 {
		e.targets = append(e.targets, t)
		t.listed = len(e.targets)
	}
}

func (e *accessEpoch) unlist(t *target) {
	last := len(e.targets) - 1
	moved := e.targets[last]
	e.targets[t.listed-1], moved.listed = moved, t.listed
	e.targets, t.listed = e.targets[:last], 0
}

// suspend takes the epoch's targets, which the caller must finish before it calls resume.
func (e *accessEpoch) suspend() []*target {
	targets := e.targets
	for _, t := range targets {
		t.listed = 0
		t.accessRight.Store(0)
	}
	e.kind, e.targets = changing, targets[:0]
	return targets
}

func (w *Window) resume(kind epochKind) {
	w.mu.Lock()
	w.access.kind = kind
	w.mu.Unlock()
}

// admit returns the target of an access, if an epoch allows it.
func (w *Window) admit(rank int) (*target, error) {
	if t := w.targets.find(rank); t != nil && t.accessRight.Load() != 0 {
		return t, nil
	}
	if err := w.checkRank(rank); err != nil {
		return nil, err
	}
	t, lazy, err := w.enlist(rank)
	if lazy {
		err = w.lockLazily(t)
	}
	return t, err
}

// enlist adds a rank to the epoch, and reports whether it must yet be locked.
func (w *Window) enlist(rank int) (t *target, lazy bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var g accessRight
	switch w.access.kind {
	case fenced:
		g = byFence
	case started:
		if _, named := w.access.members.RankOf(w.comm.Group().Endpoint(rank)); !named {
			return nil, false, w.outside("rank %d is not in the group given to Start", rank)
		}
		g = byPost
	case lockedAll:
		g = w.access.accessRight
	case locked:
		return nil, false, w.outside("rank %d is not locked", rank)
	default:
		return nil, false, w.outside("no epoch is open: call Fence, Start, Lock or LockAll first")
	}
	t = w.target(rank)
	if w.access.list(t); g != byLock {
		t.accessRight.Store(g)
	}
	return t, g == byLock, nil
}

// remoteTargets returns a copy of the epoch's remote targets. The caller holds w.mu.
func (e *accessEpoch) remoteTargets() (targets []*target) {
	for _, t := range e.targets {
		if t.remote != nil && t.accessRight.Load() != 0 {
			targets = append(targets, t)
		}
	}
	return targets
}
