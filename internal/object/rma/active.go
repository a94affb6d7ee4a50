package rma

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// Fence completes every rank's accesses since the last one and, without NoSucceed, opens the next epoch.
func (w *Window) Fence(assert Assert) error {
	if err := assert.check("Fence", NoStore|NoPut|NoPrecede|NoSucceed); err != nil {
		return err
	}
	w.mu.Lock()
	err := w.checkUnexposed("Fence")
	if err == nil && w.access.kind != fenced {
		err = w.checkClosed("Fence")
	}
	if err != nil {
		w.mu.Unlock()
		return err
	}
	targets := w.access.suspend()
	w.mu.Unlock()
	if w.audit != nil {
		w.audit.Fence(check.Assertions{NoPrecede: assert&NoPrecede != 0, NoSucceed: assert&NoSucceed != 0, NoPut: assert&NoPut != 0})
	}

	next := closed
	if assert&NoSucceed == 0 {
		next = fenced
		w.server.fenced.Store(true) // before any origin can leave the barrier
	}
	refused := w.flushTargets(targets)
	err = w.comm.Barrier()
	w.server.fenced.Store(next == fenced)
	w.resume(next)
	return cmp.Or(refused, err)
}

// The tags of the empty messages between the two sides of an epoch. Reports take
// them for those of a collective, of a kind that has no name.
const (
	postedTag = 1<<hang.KindBits - 1 - iota
	completedTag
)

// signals returns a message to or from each member.
func (w *Window) signals(members *group.Group, tag int, sending bool) []engine.Transfer {
	_, context := w.context.Pair()
	transfers := make([]engine.Transfer, members.Size())
	for i, member := range members.All() {
		source := w.comm.Rank()
		if !sending {
			source, _ = w.comm.Group().RankOf(member)
		}
		transfers[i] = engine.Transfer{Buffer: datatype.BytesOf(nil), Context: context, Scope: w.comm.Scope(), Peer: member, Source: source, Tag: tag}
	}
	return transfers
}

func (w *Window) checkMembers(members *group.Group) error {
	if all := w.comm.Group(); !members.Within(all) {
		return fault.New(fault.Group, "%d of the group's %d members are not in the window", members.Size()-members.Common(all), members.Size())
	}
	return nil
}

// Start opens an epoch of accesses to some ranks. It returns once they have all called Post.
func (w *Window) Start(targets *group.Group, assert Assert) error {
	w.mu.Lock()
	err := cmp.Or(assert.check("Start", NoCheck), w.checkClosed("Start"), w.checkMembers(targets))
	if err == nil {
		w.access.kind, w.access.members = changing, targets
	}
	w.mu.Unlock()
	if err != nil {
		return err
	}
	next := started
	if assert&NoCheck == 0 {
		if err = w.engine.Exchange(w.signals(targets, postedTag, false), nil); err != nil {
			next = closed
		}
	}
	w.resume(next)
	return err
}

// Complete ends the epoch that Start opened.
func (w *Window) Complete() error {
	w.mu.Lock()
	if w.access.kind != started {
		defer w.mu.Unlock()
		return w.outside("Complete needs an epoch opened by Start")
	}
	members, targets := w.access.members, w.access.suspend()
	w.mu.Unlock()
	defer w.resume(closed)
	if w.audit != nil {
		w.audit.Complete()
	}
	return cmp.Or(w.flushTargets(targets), w.engine.Exchange(nil, w.signals(members, completedTag, true)))
}

// exposureEpoch ends when its messages have all come and gone.
type exposureEpoch struct{ requests []engine.Request }

func (e *exposureEpoch) at(i int) *engine.Request { return &e.requests[i] }

// Post opens this rank's memory to some origins, until Wait.
func (w *Window) Post(origins *group.Group, assert Assert) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := cmp.Or(assert.check("Post", NoCheck|NoStore|NoPut), w.checkUnexposed("Post"), w.checkMembers(origins))
	if kind := w.access.kind; err == nil && (kind == fenced || kind == freed) {
		err = w.checkClosed("Post")
	}
	if err != nil {
		return err
	}
	if w.audit != nil {
		w.audit.Post(assert&NoPut != 0)
	}
	w.server.posted.Store(origins)
	receives, sends := w.signals(origins, completedTag, false), []engine.Transfer(nil)
	if assert&NoCheck == 0 {
		sends = w.signals(origins, postedTag, true)
	}
	w.exposure = &exposureEpoch{make([]engine.Request, len(receives)+len(sends))}
	for i := range receives {
		w.engine.StartRecv(w.exposure.at(i), &receives[i])
	}
	for i := range sends {
		w.engine.StartSend(w.exposure.at(len(receives)+i), &sends[i])
	}
	w.process().Flush()
	return nil
}

// Wait returns once all the origins given to Post have called Complete.
func (w *Window) Wait() error {
	e, err := w.exposed("Wait")
	if err != nil {
		return err
	}
	w.process().WaitAll(len(e.requests), e.at)
	return w.endExposure(e)
}

// Test is Wait if that would not block.
func (w *Window) Test() (done bool, err error) {
	e, err := w.exposed("Test")
	if err != nil || !w.process().TestAll(len(e.requests), e.at) {
		return false, err
	}
	return true, w.endExposure(e)
}

func (w *Window) exposed(call string) (*exposureEpoch, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exposure == nil {
		return nil, w.outside("%s needs an epoch opened by Post", call)
	}
	return w.exposure, nil
}

func (w *Window) endExposure(e *exposureEpoch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exposure == e {
		w.exposure = nil
		w.server.posted.Store(nil)
		if w.audit != nil {
			w.audit.Waited()
		}
	}
	for i := range e.requests {
		if _, err := e.at(i).Result(); err != nil {
			return err
		}
	}
	return nil
}
