package bind

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/object/attribute"
	"github.com/navette-mpi/navette/internal/object/rma"
)

type windowObject struct {
	*rma.Window
	owner

	// C gets pointers to these, which stay put as the object is on the heap.
	size                int64
	unit, flavor, model int32
}

var windows = table[windowObject]{kind: windowKind}

func (c *communicator) newWindow(spec rma.Spec) (handle, error) {
	made, err := rma.New(c.Comm, spec)
	if err != nil {
		return 0, err
	}
	h, w := windows.reserve()
	_, size, unit := made.Local()
	w.Window, w.size, w.unit, w.flavor, w.model = made, int64(size), narrow(unit), int32(spec.Flavor), MPI_WIN_UNIFIED
	w.handle = h
	w.onError.Store(errorHandlers.find(MPI_ERRORS_ARE_FATAL).retain())
	return h, nil
}

func (w *windowObject) base() address {
	base, _, _ := w.Local()
	return address(base)
}

func (c *communicator) allocateWindow(spec rma.Spec, variable *address) (handle, error) {
	h, err := c.newWindow(spec)
	if err == nil {
		*variable = windows.find(h).base()
	}
	return h, err
}

func mpiWinCreate(base address, size, unit int, in hints, c *communicator) (handle, error) {
	showExposed(base, size)
	return c.newWindow(rma.Spec{Flavor: rma.Created, Base: base.pointer(), Size: size, Unit: unit, Hints: in})
}

func mpiWinAllocate(size, unit int, in hints, c *communicator, variable *address) (handle, error) {
	return c.allocateWindow(rma.Spec{Flavor: rma.Allocated, Size: size, Unit: unit, Hints: in}, variable)
}

func mpiWinAllocateShared(size, unit int, in hints, c *communicator, variable *address) (handle, error) {
	return c.allocateWindow(rma.Spec{Flavor: rma.Shared, Size: size, Unit: unit, Hints: in}, variable)
}

func mpiWinCreateDynamic(in hints, c *communicator) (handle, error) {
	return c.newWindow(rma.Spec{Flavor: rma.Dynamic, Unit: 1, Hints: in})
}

func mpiWinFree(variable *handle) error {
	w, err := windows.get(*variable)
	if err == nil {
		err = w.CheckFree()
	}
	if err == nil {
		err = w.clearAttributes()
	}
	if err != nil {
		return err
	}
	err = w.Free()
	windows.remove(*variable)
	w.onError.Load().release()
	*variable = MPI_WIN_NULL
	return w.blame(err)
}

func mpiWinSharedQuery(w *windowObject, rank int, variable *address) (size, unit int, err error) {
	var base unsafe.Pointer
	if base, size, unit, err = w.SharedQuery(rank); err == nil && size > 0 {
		*variable = address(base)
	} else if err == nil {
		*variable = 0
	}
	return size, unit, err
}

func mpiWinAttach(w *windowObject, base address, size int) error {
	showExposed(base, size)
	_, err := w.Attach(base.pointer(), size)
	return err
}

func mpiWinDetach(w *windowObject, base address) error { return w.Detach(int(base)) }

func mpiWinGetGroup(w *windowObject) (handle, error)   { return groupHandle(w.Comm().Group(), nil) }
func mpiWinGetInfo(w *windowObject) handle             { return newInfo(w.Info()) }
func mpiWinSetInfo(w *windowObject, in hints) error    { return w.SetInfo(in) }
func mpiWinSetName(w *windowObject, name string) error { return w.Comm().SetName(objectName(name)) }

func mpiWinGetName(h handle, room text) (int, error) {
	if h == MPI_WIN_NULL {
		return room.set("MPI_WIN_NULL", MPI_MAX_OBJECT_NAME), nil
	}
	w, err := windows.get(h)
	if err != nil {
		return 0, err
	}
	return room.set(w.Comm().Name(), MPI_MAX_OBJECT_NAME), nil
}

func mpiWinCreateKeyval(onCopy, onDelete, state address) (int, error) {
	return createKeyval(attribute.Window, onCopy, onDelete, state)
}

func mpiWinFreeKeyval(number *int32) error { return freeKeyval(attribute.Window, number) }

func mpiWinSetAttr(w *windowObject, number int, value address) error {
	return w.setAttribute(attribute.Window, number, value)
}

func mpiWinGetAttr(w *windowObject, number int, variable *address) (bool, error) {
	switch number {
	case MPI_WIN_BASE:
		*variable = w.base()
	case MPI_WIN_SIZE:
		*variable = addressOf(&w.size)
	case MPI_WIN_DISP_UNIT:
		*variable = addressOf(&w.unit)
	case MPI_WIN_CREATE_FLAVOR:
		*variable = addressOf(&w.flavor)
	case MPI_WIN_MODEL:
		*variable = addressOf(&w.model)
	default:
		return w.getAttribute(attribute.Window, number, variable)
	}
	return true, nil
}

func mpiWinDeleteAttr(w *windowObject, number int) error {
	return w.deleteAttribute(attribute.Window, number)
}

func mpiWinCreateErrhandler(function address) (handle, error) {
	return createErrorHandler(windowKind, function)
}

func mpiWinSetErrhandler(w *windowObject, handler *errorHandler) error {
	return w.setErrorHandler(windowKind, handler)
}

func mpiWinGetErrhandler(w *windowObject) handle { return w.getErrorHandler() }

func mpiWinFence(assert int, w *windowObject) error { return w.Fence(rma.Assert(assert)) }

func mpiWinPost(g *groupObject, assert int, w *windowObject) error {
	return w.Post(g.Group, rma.Assert(assert))
}

func mpiWinStart(g *groupObject, assert int, w *windowObject) error {
	return w.Start(g.Group, rma.Assert(assert))
}

func mpiWinLock(kind, rank, assert int, w *windowObject) error {
	return w.Lock(rma.LockKind(kind), rank, rma.Assert(assert))
}

func mpiWinComplete(w *windowObject) error             { return w.Complete() }
func mpiWinWait(w *windowObject) error                 { return w.Wait() }
func mpiWinTest(w *windowObject) (bool, error)         { return w.Test() }
func mpiWinUnlock(rank int, w *windowObject) error     { return w.Unlock(rank) }
func mpiWinLockAll(assert int, w *windowObject) error  { return w.LockAll(rma.Assert(assert)) }
func mpiWinUnlockAll(w *windowObject) error            { return w.UnlockAll() }
func mpiWinFlush(rank int, w *windowObject) error      { return w.Flush(rank, false) }
func mpiWinFlushLocal(rank int, w *windowObject) error { return w.Flush(rank, true) }
func mpiWinFlushAll(w *windowObject) error             { return w.FlushAll(false) }
func mpiWinFlushLocalAll(w *windowObject) error        { return w.FlushAll(true) }
func mpiWinSync(w *windowObject) error                 { return w.Sync() }
