package rma

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// LockKind is numbered as in the standard's ABI.
type LockKind int

// The kinds.
const (
	LockExclusive LockKind = 301 + iota
	LockShared
)

var errNoLocks = fault.New(fault.RMASync, "a lock is not allowed on a window with the hint %s", noLocksHint)

// checkLockable returns an error if no epoch of locks may open. The caller holds w.mu.
func (w *Window) checkLockable(call string) error {
	if w.noLocks {
		if err := fault.Breach(errNoLocks); err != nil {
			return err
		}
	}
	return w.checkClosed(call)
}

// Lock opens an epoch of accesses to one rank, once it has that rank's lock.
func (w *Window) Lock(kind LockKind, rank int, assert Assert) error {
	mode := sharedMode
	if kind == LockExclusive {
		mode = exclusiveMode
	} else if kind != LockShared {
		return fault.New(fault.LockType, "%d is neither a shared nor an exclusive lock", kind)
	}
	if err := assert.check("Lock", NoCheck); err != nil || rank == engine.ProcNull {
		return cmp.Or(err, w.usable())
	}
	if err := w.comm.Broken(); err != nil {
		return err
	}
	t, err := w.reserve(rank)
	if err != nil {
		return err
	}
	if assert&NoCheck != 0 {
		t.accessRight.Store(byPromise)
		return nil
	}
	t.mu.Lock()
	err = w.take(t, mode)
	t.mu.Unlock()
	if err != nil {
		w.dismiss(t)
		return err
	}
	t.accessRight.Store(byLock)
	return nil
}

// reserve makes a rank part of an epoch of locks.
func (w *Window) reserve(rank int) (*target, error) {
	if err := w.checkRank(rank); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.access.kind != locked {
		if err := w.checkLockable("Lock"); err != nil {
			return nil, err
		}
	}
	t := w.target(rank)
	if t.listed != 0 {
		return nil, fault.New(fault.RMASync, "rank %d is locked already: call Unlock first", rank)
	}
	w.access.kind = locked
	w.access.list(t)
	return t, nil
}

// dismiss undoes reserve.
func (w *Window) dismiss(t *target) {
	w.mu.Lock()
	if w.access.unlist(t); len(w.access.targets) == 0 {
		w.access.kind = closed
	}
	w.mu.Unlock()
}

// take gets the lock of a target whose mutex is held.
func (w *Window) take(t *target, mode lockMode) error {
	writer := w.flavor == Shared && mode == exclusiveMode
	if writer {
		if err := w.acquire(w.first(), lockRequest{wholeLock, writersMode, true}); err != nil {
			return err
		}
	}
	err := w.acquire(t, lockRequest{memoryLock, mode, false})
	if err == nil {
		t.held = mode
	} else if writer {
		_ = w.dropDirect(w.first(), wholeLock) // the failure to lock is the news
	}
	return err
}

// first returns the target that holds the lock of the whole window.
func (w *Window) first() *target {
	if t := w.targets.find(0); t != nil {
		return t
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.target(0)
}

func (w *Window) acquire(t *target, c lockRequest) error {
	if t.memory != nil && t.memory.control.locks[c.name].try(c.mode, c.urgent) {
		return nil
	}
	o := command{opcode: opLock, lockRequest: c}
	if t.memory != nil {
		o.opcode = opQueue
	}
	call := w.callTo(t, o.append(nil))
	call.Contended, call.What = true, "a window's lock, which another rank holds"
	ctx := w.comm.Until()
	if err := ctx.Err(); err != nil {
		return err
	}
	request := w.engine.RequestAM(&call)
	if err := w.process().WaitContext(ctx, request); err != nil {
		go w.forgo(t, c, request)
		return err
	}
	_, err := request.Result()
	return err
}

// forgo gives back a lock that is no longer wanted, once it has been granted.
func (w *Window) forgo(t *target, c lockRequest, request *engine.Request) {
	if _, err := w.process().Wait(request); err != nil {
		return
	}
	// These fail only if the rank has finalized or the target is lost.
	if t.memory != nil {
		_ = w.dropDirect(t, c.name)
		return
	}
	call := w.callTo(t, (&command{opcode: opUnlock}).append(nil))
	_ = w.engine.SendAM(&call, false)
}

func (w *Window) dropDirect(t *target, name lockName) error {
	if !t.memory.control.locks[name].drop() {
		return nil
	}
	call := w.callTo(t, (&command{opcode: opWake, lockRequest: lockRequest{name: name}}).append(nil))
	call.Prompt = true
	return w.engine.SendAM(&call, false)
}

// lockLazily takes a target's share of LockAll, at the first access.
func (w *Window) lockLazily(t *target) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held == unlocked {
		if err := w.acquire(t, lockRequest{memoryLock, sharedMode, true}); err != nil {
			return err
		}
		t.held = sharedMode
	}
	t.accessRight.Store(byLock)
	return nil
}

// Unlock completes the accesses to a rank and ends the epoch that Lock opened.
func (w *Window) Unlock(rank int) error {
	if rank == engine.ProcNull {
		return w.usable()
	}
	if err := w.checkRank(rank); err != nil {
		return err
	}
	w.mu.Lock()
	t := w.targets.find(rank)
	if w.access.kind != locked || t == nil || t.accessRight.Swap(0) == 0 {
		defer w.mu.Unlock()
		return w.outside("rank %d was not locked by Lock", rank)
	}
	w.mu.Unlock()
	if w.audit != nil {
		w.audit.Flush(rank, false)
	}
	err := cmp.Or(w.release(t), w.await(t))
	w.dismiss(t)
	return cmp.Or(err, w.tick())
}

// release drops a target's lock, if it is held, behind its accesses. The caller then awaits it.
func (w *Window) release(t *target) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.held
	t.held = unlocked
	switch {
	case t.remote != nil && held == unlocked:
		w.confirm(t)
	case t.remote != nil:
		return w.dropRemote(t)
	case held == exclusiveMode && w.flavor == Shared:
		return cmp.Or(w.dropDirect(t, memoryLock), w.dropDirect(w.first(), wholeLock))
	case held != unlocked:
		return w.dropDirect(t, memoryLock)
	}
	return nil
}

// LockAll opens an epoch of accesses to every rank, under shared locks. It takes
// the locks of memory that loads and stores may reach at once, and each other at its first access.
func (w *Window) LockAll(assert Assert) error {
	w.mu.Lock()
	if err := cmp.Or(assert.check("LockAll", NoCheck), w.checkLockable("LockAll"), w.comm.Broken()); err != nil {
		w.mu.Unlock()
		return err
	}
	e := &w.access
	e.kind, e.accessRight, e.whole = changing, byPromise, assert&NoCheck == 0 && w.flavor == Shared
	var own *target
	if assert&NoCheck == 0 && !e.whole {
		own, e.accessRight = w.target(w.comm.Rank()), byLock
		e.list(own)
	}
	whole := e.whole
	w.mu.Unlock()

	var err error
	if whole {
		err = w.acquire(w.first(), lockRequest{wholeLock, sharedMode, true})
	} else if own != nil {
		err = w.lockLazily(own)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.kind = lockedAll; err != nil {
		e.suspend()
		e.kind = closed
	}
	return err
}

// UnlockAll completes all accesses and ends the epoch that LockAll opened.
func (w *Window) UnlockAll() (err error) {
	w.mu.Lock()
	if w.access.kind != lockedAll {
		defer w.mu.Unlock()
		return w.outside("UnlockAll needs an epoch opened by LockAll")
	}
	whole, targets := w.access.whole, w.access.suspend()
	w.mu.Unlock()
	defer w.resume(closed)
	if w.audit != nil {
		w.audit.Flush(check.AllTargets, false)
	}
	if whole {
		err = w.dropDirect(w.first(), wholeLock)
	}
	for _, t := range targets {
		err = cmp.Or(err, w.release(t))
	}
	for _, t := range targets {
		err = cmp.Or(err, w.await(t))
	}
	return cmp.Or(err, w.tick())
}

// Flush completes the accesses to a rank, at the target unless local is set, and else at the origin.
func (w *Window) Flush(rank int, local bool) error {
	if t := w.targets.find(rank); t != nil && t.accessRight.Load() >= byLock {
		if w.audit != nil {
			w.audit.Flush(rank, local)
		}
		switch {
		case t.remote != nil:
			return w.flushTarget(t, local)
		case w.stores.Load():
			return w.tick()
		case w.count(1):
			return w.pause()
		}
		return w.comm.Broken()
	}
	if rank == engine.ProcNull {
		return w.usable()
	}
	if err := w.checkRank(rank); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.access.kind != lockedAll {
		return w.outside("a flush needs a lock, and rank %d is not locked", rank)
	}
	return w.tick()
}

// FlushAll is Flush for every rank.
func (w *Window) FlushAll(local bool) (err error) {
	w.mu.Lock()
	if kind := w.access.kind; kind != locked && kind != lockedAll {
		defer w.mu.Unlock()
		return w.outside("a flush needs a lock: call Lock or LockAll first")
	}
	targets := w.access.remoteTargets()
	w.mu.Unlock()
	if w.audit != nil {
		w.audit.Flush(check.AllTargets, local)
	}
	if !local {
		return cmp.Or(w.flushTargets(targets), w.tick())
	}
	for _, t := range targets {
		err = cmp.Or(err, w.await(t))
	}
	return cmp.Or(err, w.tick())
}

// Sync orders this rank's loads and stores with other ranks' accesses. A loop
// that polls the window's memory calls it each time round.
func (w *Window) Sync() error {
	if err := w.usable(); err != nil {
		return err
	}
	if w.audit != nil {
		w.audit.Sync()
	}
	if w.server.hasOrigins.Load() {
		return w.pause()
	}
	return w.tick()
}
