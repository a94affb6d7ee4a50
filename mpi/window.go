package mpi

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/info"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// The classes of error that only windows give.
var (
	ErrAssert    error = fault.Assert    // a call does not take an assertion
	ErrDisp      error = fault.Disp      // an index into a window is negative
	ErrLockType  error = fault.LockType  // a lock is neither shared nor exclusive
	ErrNoMem     error = fault.NoMem     // the host has less memory than is asked for
	ErrRMAAttach error = fault.RMAAttach // memory cannot be attached, or is not
	ErrRMAFlavor error = fault.RMAFlavor // the call is for another kind of window
	ErrRMARange  error = fault.RMARange  // an access reaches outside the target's memory
	ErrRMAShared error = fault.RMAShared // the ranks cannot share memory
	ErrRMASync   error = fault.RMASync   // a call is outside its epoch, or inside another
	ErrSize      error = fault.Size      // a window's length is invalid
	ErrWin       error = fault.Win       // a window is freed
)

// A Win is a window: an array of T on each rank of a communicator, which the
// others read and write with no call by its owner. Their lengths may differ.
//
// Accesses are allowed within an epoch: between two calls of [Win.Fence], from
// [Win.Start] to [Win.Complete], or under [Win.Lock] or [Win.LockAll]. An access
// may go on until its epoch ends or is flushed, and owns its buffers until then.
// Epochs belong to the rank, so its goroutines share them.
type Win[T any] struct {
	window  *rma.Window
	comm    *Comm
	element *datatype.Type
}

// WinCreate makes a window of memory that the caller has. All ranks call it.
func (c *Comm) WinCreate[T any](memory []T, hints ...Info) (*Win[T], error) {
	return newWin[T](c, "WinCreate", rma.Created, unsafe.Pointer(unsafe.SliceData(memory)), len(memory), hints)
}

// WinAllocate makes a window of new, zeroed elements, which [Win.Local] returns.
// It is faster than WinCreate, since ranks on one host then reach each other by loads and stores.
func (c *Comm) WinAllocate[T any](length int, hints ...Info) (*Win[T], error) {
	return newWin[T](c, "WinAllocate", rma.Allocated, nil, length, hints)
}

// WinAllocateShared is WinAllocate for ranks that all run on one host. Each can
// use the others' elements as slices, from [Win.SharedQuery].
func (c *Comm) WinAllocateShared[T any](length int, hints ...Info) (*Win[T], error) {
	return newWin[T](c, "WinAllocateShared", rma.Shared, nil, length, hints)
}

// WinCreateDynamic makes a window with no elements. Each rank adds some with [Win.Attach].
func (c *Comm) WinCreateDynamic[T any](hints ...Info) (*Win[T], error) {
	return newWin[T](c, "WinCreateDynamic", rma.Dynamic, nil, 0, hints)
}

func newWin[T any](c *Comm, call string, flavor rma.Flavor, base unsafe.Pointer, length int, hints []Info) (*Win[T], error) {
	if c.watched() {
		defer c.enterConstructor(call).Leave()
	}
	element, err := datatype.Of[T]()
	spec := rma.Spec{Flavor: flavor, Base: base, Size: length * sizeOf[T](), Unit: sizeOf[T](), Element: element, Refusal: err}
	switch {
	case err != nil:
	case element.Size() == 0:
		spec.Refusal = fault.New(fault.Type, "a window's elements must hold data")
	case length < 0:
		spec.Refusal = fault.New(fault.Size, "the window's length is negative (%d)", length)
	case length > math.MaxInt/sizeOf[T]():
		spec.Refusal = fault.New(fault.NoMem, "%d elements of %d bytes cannot be allocated", length, sizeOf[T]())
	}
	spec.Hints, err = joinHints(hints)
	spec.Refusal = cmp.Or(spec.Refusal, err)
	made, err := rma.New(c.comm, spec)
	if err != nil {
		return nil, c.failed(call, err)
	}
	return &Win[T]{made, wrap(made.Comm()), element}, nil
}

// Free ends the window. All ranks call it, outside any epoch. Slices of memory that
// the window allocated must not be used afterwards, as it goes back to the system.
func (w *Win[T]) Free() error {
	return w.synchronize("Free", ProcNull, w.window.Free)
}

// Local returns this rank's elements. It is empty for a dynamic window.
func (w *Win[T]) Local() []T {
	base, size, _ := w.window.Local()
	return unsafe.Slice((*T)(base), size/sizeOf[T]())
}

// SharedQuery returns a rank's elements, if loads and stores can reach them, and
// else none. They always can in a shared window, where the ranks' elements follow
// one another unless the hint "alloc_shared_noncontig" was "true". ProcNull
// stands for the lowest rank that has any.
func (w *Win[T]) SharedQuery(rank int) ([]T, error) {
	base, size, _, err := w.window.SharedQuery(rank)
	return unsafe.Slice((*T)(base), size/sizeOf[T]()), w.failed("SharedQuery", err)
}

// Attach adds memory to this rank's part of a dynamic window. It returns the
// index by which all ranks name memory[0], which is never 0.
func (w *Win[T]) Attach(memory []T) (index int, err error) {
	index, err = w.window.Attach(unsafe.Pointer(unsafe.SliceData(memory)), len(memory)*sizeOf[T]())
	return index, w.failed("Attach", err)
}

// Detach removes the memory for which Attach returned an index.
func (w *Win[T]) Detach(index int) error { return w.failed("Detach", w.window.Detach(index)) }

// Group returns the window's ranks, which are those of its communicator.
func (w *Win[T]) Group() Group { return w.comm.Group() }

// Name returns the name that this rank has given w.
func (w *Win[T]) Name() string { return w.comm.Name() }

// SetName names w on this rank. It keeps the first 127 bytes, less trailing spaces.
func (w *Win[T]) SetName(name string) error { return w.comm.SetName(name) }

// Info returns the standard's hints for windows, with their values in force.
func (w *Win[T]) Info() Info { return w.window.Info().Map() }

// SetInfo replaces the values of some hints, and ignores those that it does not know.
func (w *Win[T]) SetInfo(hints Info) error {
	checked, err := info.FromMap(hints)
	if err == nil {
		err = w.window.SetInfo(checked)
	}
	return w.failed("SetInfo", err)
}
