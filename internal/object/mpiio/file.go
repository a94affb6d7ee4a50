// Package mpiio gives parallel files the standard's semantics, on untyped buffers.
// The Go API and the C library both call it, and it checks their arguments.
//
// An offset counts the bytes of the file. A position counts the bytes that a rank's
// view shows. An index counts the view's elements, the standard's etypes.
//
// Every rank has its own descriptor. Rank 0 keeps the shared pointer and the locks
// of atomic mode, so the file system needs no locking.
package mpiio

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A File is one rank's handle. Its methods are safe from any goroutine.
type File struct {
	comm    *comm.Comm // private
	server  engine.Context
	name    string
	path    string // absolute, for deletion
	mode    Mode
	hosts   int
	storage *storage
	regular bool
	stripe  int         // as rank 0 has found it
	audit   *check.File // nil as a rule

	strict      bool
	strictRanks int

	// Collective calls run one at a time, and so do the others that do not block.
	collective, independent sequencer

	unsynced atomic.Bool
	lost     atomic.Pointer[error] // the first failure to store data

	// mu is never held across a wait.
	mu      sync.Mutex
	view    *view
	hints   hints
	pointer int // an index
	atomic  bool
	closed  bool
	split   *split
}

// Comm returns a communicator of the file's ranks, for its rank and group.
func (f *File) Comm() *comm.Comm { return f.comm }

// Mode returns the mode that the file was opened with.
func (f *File) Mode() Mode { return f.mode }

var errClosed = fault.New(fault.File, "the file has been closed")

// state returns the view in force, and an error if the file can no longer be used.
func (f *File) state() (*view, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return f.view, errClosed
	}
	return f.view, f.comm.Engine().Err()
}

// collectively runs a blocking collective call after those before it.
func (f *File) collectively(call func() error) error {
	slot := f.collective.join()
	defer slot.end()
	slot.await()
	if _, err := f.state(); err != nil {
		return err
	}
	f.checkNoSplit()
	return call()
}

// Size returns the bytes in the file.
func (f *File) Size() (int, error) {
	if _, err := f.state(); err != nil {
		return 0, err
	}
	facts, err := f.storage.Stat()
	if err != nil {
		return 0, classified(err)
	}
	if facts.Size() > maxOffset {
		return 0, errTooFar
	}
	return int(facts.Size()), nil
}

// SetSize cuts or extends the file. It is collective.
func (f *File) SetSize(size int64) error { return f.resize(size, f.storage.Truncate) }

// Preallocate makes sure that the first size bytes have room on the disk. It is collective.
func (f *File) Preallocate(size int64) error {
	return f.resize(size, func(size int64) error {
		if err := f.storage.reserve(size); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return f.padTo(int(size))
	})
}

func (f *File) padTo(size int) error {
	end, err := f.Size()
	zeros := make([]byte, chunkSize)
	for ; err == nil && end < size; end += len(zeros) {
		err = f.store(zeros[:min(len(zeros), size-end)], end)
	}
	return err
}

func (f *File) resize(size int64, change func(int64) error) error {
	return f.collectively(func() error {
		refusal := cmp.Or(f.mode.allows(true), f.mode.allowsSeeking())
		if size < 0 || size > maxOffset {
			refusal, size = fault.New(fault.Arg, "a file cannot have %d bytes", size), 0
		}
		if refusal == nil && f.storage.stale() { // or a cached write could land after the change
			refusal = f.flush()
		}
		if err := f.agree(refusal, argument{name: "size", value: size}); err != nil {
			return err
		}
		return f.changeSize(size, change)
	})
}

func (f *File) changeSize(size int64, change func(int64) error) error {
	_, err := f.onRankZero(func() (int, error) {
		f.unsynced.Store(true)
		if err := change(size); err != nil || !f.storage.stale() {
			return 0, classified(err)
		}
		return 0, f.flush()
	})
	f.storage.forget()
	f.audit.Synced()
	return err
}

// Atomic reports whether the file is in atomic mode.
func (f *File) Atomic() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.atomic
}

// SetAtomic turns atomic mode on or off. It is collective.
func (f *File) SetAtomic(on bool) error {
	return f.collectively(func() error {
		if err := f.agree(nil, argument{name: "atomicity", value: number(on)}); err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.atomic = on
		f.audit.Synced()
		return nil
	})
}

// Sync puts what all ranks have written on the disk, and lets this rank see it. It is collective.
func (f *File) Sync() error {
	return f.collectively(func() error {
		f.independent.drain()
		defer f.storage.forget()
		defer f.audit.Synced()
		return f.agree(f.flush())
	})
}

func (f *File) flush() error {
	if !f.unsynced.Swap(false) || !f.regular {
		return nil
	}
	return f.noteLoss(f.storage.Sync())
}

// noteLoss returns the error of a write, and keeps the first for Close.
func (f *File) noteLoss(err error) error {
	if err != nil {
		err = classified(err)
		f.lost.CompareAndSwap(nil, new(err))
	}
	return err
}

// Close syncs and closes the file. It is collective, and fails on every rank if any
// write has failed on any. Whatever the outcome, the file is closed afterwards.
func (f *File) Close() error {
	slot := f.collective.join()
	defer slot.end()
	slot.await()
	f.independent.drain()
	f.mu.Lock()
	closed := f.closed
	f.closed = true
	f.mu.Unlock()
	if closed {
		return errClosed
	}
	f.checkNoSplit()
	var failure error
	if f.mode&DeleteOnClose == 0 {
		_ = f.flush() // noted as a loss
	}
	_ = f.noteLoss(f.storage.Close())
	if lost := f.lost.Load(); lost != nil {
		failure = fault.New(fault.ClassOf(*lost), "the file is incomplete: %w", *lost)
	}
	failure = f.agree(failure)
	f.comm.Engine().Unregister(f.server)
	f.audit.Close()
	if f.mode&DeleteOnClose != 0 {
		_, err := f.onRankZero(func() (int, error) { return 0, Delete(f.path) })
		failure = cmp.Or(failure, err)
	}
	return failure
}

// Delete removes a file, but not a directory.
func Delete(name string) error {
	lookAfresh(name)
	if facts, err := os.Lstat(name); err == nil && facts.IsDir() {
		return errDirectory(name)
	}
	return classified(os.Remove(name))
}
