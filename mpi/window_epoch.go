package mpi

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// An Assert is a promise to a call that opens an epoch. None is ever needed.
type Assert int

// The assertions.
const (
	// ModeNoCheck spares the messages that open an epoch. To a lock it promises that
	// none conflicts. To Post and Start, which must both have it, that Post has returned first.
	ModeNoCheck   Assert = Assert(rma.NoCheck)
	ModeNoPrecede Assert = Assert(rma.NoPrecede) // this Fence completes no access, on any rank
	ModeNoPut     Assert = Assert(rma.NoPut)     // nobody will write this rank's elements in the epoch
	ModeNoStore   Assert = Assert(rma.NoStore)   // this rank has not written them since the last epoch
	ModeNoSucceed Assert = Assert(rma.NoSucceed) // this Fence opens no epoch, on any rank
)

func allOf(asserts []Assert) (all rma.Assert) {
	for _, a := range asserts {
		all |= rma.Assert(a)
	}
	return all
}

// LockType says whether a lock on a rank's elements admits others.
type LockType int

// The types of lock.
const (
	LockExclusive LockType = LockType(rma.LockExclusive)
	LockShared    LockType = LockType(rma.LockShared)
)

// synchronize runs a call that moves no data of its own.
func (w *Win[T]) synchronize(call string, rank int, run func() error) (err error) {
	if w.comm.watched() {
		if rank == ProcNull {
			rank = hook.None
		}
		defer w.comm.enter("Win."+call, hook.OneSided, datatype.Buffer{}, rank, hook.None, &err).Leave()
	}
	if err == nil {
		err = run()
	}
	return w.failed(call, err)
}

func (w *Win[T]) failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return w.comm.failed("Win."+call, err)
}

// Fence completes all ranks' accesses since the last Fence, and opens an epoch
// in which any rank may access any other. All ranks call it.
func (w *Win[T]) Fence(asserts ...Assert) error {
	return w.synchronize("Fence", ProcNull, func() error { return w.window.Fence(allOf(asserts)) })
}

// Post opens this rank's elements to some origins, until Wait. It does not block.
func (w *Win[T]) Post(origins Group, asserts ...Assert) error {
	return w.synchronize("Post", ProcNull, func() error { return w.window.Post(origins.members(), allOf(asserts)) })
}

// Start opens an epoch of accesses to some targets, once they have all called
// Post. A rank that is both origin and target calls Post first.
func (w *Win[T]) Start(targets Group, asserts ...Assert) error {
	return w.synchronize("Start", ProcNull, func() error { return w.window.Start(targets.members(), allOf(asserts)) })
}

// Complete ends the epoch that Start opened, and completes its accesses.
func (w *Win[T]) Complete() error { return w.synchronize("Complete", ProcNull, w.window.Complete) }

// Wait returns once all the origins given to Post have called Complete.
func (w *Win[T]) Wait() error { return w.synchronize("Wait", ProcNull, w.window.Wait) }

// Test is Wait if that would not block, and reports whether it was.
func (w *Win[T]) Test() (done bool, err error) {
	err = w.synchronize("Test", ProcNull, func() (err error) {
		done, err = w.window.Test()
		return err
	})
	return done, err
}

// Lock waits for the lock on a rank's elements, and opens an epoch of accesses
// to them. That rank need make no call. Locks on several ranks may be held at once.
func (w *Win[T]) Lock(kind LockType, rank int, asserts ...Assert) error {
	return w.synchronize("Lock", rank, func() error { return w.window.Lock(rma.LockKind(kind), rank, allOf(asserts)) })
}

// Unlock completes the accesses to a rank, and ends the epoch that Lock opened.
func (w *Win[T]) Unlock(rank int) error {
	return w.synchronize("Unlock", rank, func() error { return w.window.Unlock(rank) })
}

// LockAll opens an epoch of accesses to every rank, under shared locks. It is not
// collective, and costs nothing for the ranks that are never accessed.
func (w *Win[T]) LockAll(asserts ...Assert) error {
	return w.synchronize("LockAll", ProcNull, func() error { return w.window.LockAll(allOf(asserts)) })
}

// UnlockAll completes all accesses, and ends the epoch that LockAll opened.
func (w *Win[T]) UnlockAll() error { return w.synchronize("UnlockAll", ProcNull, w.window.UnlockAll) }

// Flush completes the accesses so far to a locked rank: any rank can then see them.
func (w *Win[T]) Flush(rank int) error {
	if !w.comm.watched() {
		return w.failed("Flush", w.window.Flush(rank, false))
	}
	return w.synchronize("Flush", rank, func() error { return w.window.Flush(rank, false) })
}

// FlushAll is Flush for all locked ranks.
func (w *Win[T]) FlushAll() error {
	return w.synchronize("FlushAll", ProcNull, func() error { return w.window.FlushAll(false) })
}

// FlushLocal returns when the buffers of the accesses so far to a locked rank may be used again.
func (w *Win[T]) FlushLocal(rank int) error {
	return w.synchronize("FlushLocal", rank, func() error { return w.window.Flush(rank, true) })
}

// FlushLocalAll is FlushLocal for all locked ranks.
func (w *Win[T]) FlushLocalAll() error {
	return w.synchronize("FlushLocalAll", ProcNull, func() error { return w.window.FlushAll(true) })
}

// Sync orders this rank's loads and stores of window memory with those of others,
// without ending an epoch. Call it on both sides of whatever tells one rank that another has written.
func (w *Win[T]) Sync() error { return w.synchronize("Sync", ProcNull, w.window.Sync) }
