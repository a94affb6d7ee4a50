package area

import (
	"cmp"
	"time"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A member waits for one other at a time. It looks at the memory alone, then in turn with the
// transports, and at last sleeps in the receive of an empty message from that member. So
// failures, revocations, contexts and hang reports meet an ordinary wait.
//
// On an oversubscribed host it naps on a futex before that sleep, and is to the engine like a
// program that computes. A nap needs no link and no second thread, and one system call ends those of all members.

// awaited is an engine.Condition: that a member has entered a step.
type awaited struct {
	status *Status
	stamp  uint64
	turns  int
}

func (w *awaited) reached() bool { return w.status.Entered.Load() >= w.stamp }

// maxTurns ends the spinning even if other traffic never lets the engine rest, since only the sleep notices failures.
const maxTurns = 1 << 20

func (w *awaited) Holds() bool {
	w.turns++
	return w.reached() || w.turns > maxTurns
}

func (a *Area) awaitNotice(member int) error {
	stamp := &a.notice(member).Stamp
	for range a.Spins {
		if stamp.Load() == a.stamp {
			return nil
		}
	}
	if err := a.await(member, a.stamp); err != nil || stamp.Load() == a.stamp {
		return err
	}
	return a.elsewhere(member)
}

// awaitReaders returns once all members are past a step.
func (a *Area) awaitReaders(stamp uint64) error {
	own := a.status(a.Me)
	own.Entered.Store(max(own.Entered.Load(), a.stamp>>StepBits<<StepBits)) // others may wait likewise
	floor := a.stamp
	for member := range a.Members {
		if member == a.Me {
			continue
		}
		entered := &a.status(member).Entered
		for spins := a.Spins; spins > 0 && entered.Load() <= stamp; {
			spins--
		}
		if err := a.await(member, stamp+1); err != nil {
			return err
		}
		floor = min(floor, entered.Load())
	}
	a.Floor = floor
	return nil
}

// await returns once a member has entered a step.
func (a *Area) await(member int, stamp uint64) error {
	w, p := &a.awaited, a.rank.Process()
	for *w = (awaited{status: a.status(member), stamp: stamp}); !w.reached(); {
		if a.announce(); a.yields < engine.QuickYieldsPerWait && p.YieldQuickly() {
			a.yields++
			continue
		}
		naps := a.Spins == 0 && a.Scope.Until == nil
		if !naps || !p.YieldsQuickly() {
			p.SpinUntil(w)
		}
		if w.reached() || naps && w.nap() {
			break
		}
		if err := a.sleep(member); err != nil {
			return err
		}
	}
	return nil
}

// longestNap is how late a napping member may notice a failure or a revocation.
const longestNap = 100 * time.Millisecond

// nap reports whether the member has entered the step, with no long pause on its way.
func (w *awaited) nap() bool {
	for {
		naps := w.status.Naps.Or(1) | 1
		if w.reached() || !sharedmem.Sleep(&w.status.Naps, naps, longestNap) || w.reached() {
			return w.reached()
		}
	}
}

// sleep gets a message if, and only if, the other member is the one to clear the word Sleep.
func (a *Area) sleep(member int) error {
	own, w := a.status(a.Me), &a.awaited
	own.Wanted.Store(w.stamp)
	w.status.Sleepers.Add(1)
	own.Sleep.Store(uint64(member+1)<<32 | uint64(a.Tag))
	withdraw := func() bool {
		withdrawn := own.Sleep.Swap(0) != 0
		if withdrawn {
			w.status.Sleepers.Add(-1)
		}
		return withdrawn
	}
	if w.reached() && withdraw() {
		return nil
	}
	peer := a.peers[member]
	a.rank.Process().SpinNoMore()
	_, err := a.rank.Recv(&engine.Transfer{
		Buffer: datatype.BytesOf(nil), Context: a.Context, Scope: a.Scope, Peer: peer.Endpoint, Source: peer.Rank, Tag: a.Tag,
		Mode: engine.Exact, Signature: a.Signature,
	})
	if withdraw() { // the message is one of a schedule
		return cmp.Or(err, a.elsewhere(member))
	}
	return err
}

// announce wakes those who sleep until this member has come as far as it has. It must precede
// any wait, and end each operation. Whoever asks for an announced step sees it entered, and
// is left alone: a message for it could follow those of later rounds, which have the same tag.
func (a *Area) announce() {
	own := a.status(a.Me)
	entered := own.Entered.Load()
	if entered == a.Announced {
		return
	}
	if own.Sleepers.Add(0) != 0 { // a fence, which keeps the load behind the store to Entered
		a.wake(entered)
	}
	if own.Naps.Load()%2 != 0 {
		own.Naps.Add(1)
		sharedmem.WakeAll(&own.Naps)
	}
	a.Announced = entered
}

func (a *Area) wake(entered uint64) {
	for member, peer := range a.peers {
		theirs := a.status(member)
		sleep := theirs.Sleep.Load()
		if wanted := theirs.Wanted.Load(); int(sleep>>32) != a.Me+1 || wanted <= a.Announced || wanted > entered || !theirs.Sleep.CompareAndSwap(sleep, 0) {
			continue
		}
		a.status(a.Me).Sleepers.Add(-1)
		// Whatever makes this fail ends the sleeper's receive too.
		_ = a.rank.Send(&engine.Transfer{
			Buffer: datatype.BytesOf(nil), Context: a.Context, Scope: a.Scope.Base(), Peer: peer.Endpoint, Source: a.peers[a.Me].Rank, Tag: int(uint32(sleep)),
		})
	}
}
