package bind

import (
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/internal/object/attribute"
	"github.com/navette-mpi/navette/internal/object/rma"
)

type Win struct {
	*rma.Window `c:"shared"`
	owner       `c:"shared"`
	session     *Session // that it comes from, if any

	// C gets pointers to these, which stay put as the object is on the heap.
	size                int64
	unit, flavor, model int32
}

var Wins = handle.Table[Win]{Kind: handle.Win}

func (c *Comm) newWindow(spec rma.Spec) (abi.Handle, error) {
	made, err := rma.New(c.Comm, spec)
	if err != nil {
		return 0, err
	}
	h, w := Wins.Reserve()
	_, size, unit := made.Local()
	w.Window, w.size, w.unit, w.flavor, w.model = made, int64(size), cmem.Narrow(unit), int32(spec.Flavor), abi.MPI_WIN_UNIFIED
	w.Handle, w.session, w.vci = h, c.session, c.vci
	w.onError.Store(Errhandlers.Find(abi.MPI_ERRORS_ARE_FATAL).retain())
	return h, nil
}

func (w *Win) base() cmem.Address {
	base, _, _ := w.Local()
	return cmem.Address(base)
}

func (c *Comm) allocateWindow(spec rma.Spec, variable *cmem.Address) (abi.Handle, error) {
	h, err := c.newWindow(spec)
	if err == nil {
		*variable = Wins.Find(h).base()
	}
	return h, err
}

func WinCreate(base cmem.Address, size, unit int, in Hints, c *Comm) (abi.Handle, error) {
	memcheck.Window(base, size)
	spec := rma.Spec{Flavor: rma.Created, Base: base.Pointer(), Size: size, Unit: unit, Hints: in}
	if gpu.Holds(uintptr(base)) {
		spec.Locate = gpu.Locate
	}
	return c.newWindow(spec)
}

func WinAllocate(size, unit int, in Hints, c *Comm, variable *cmem.Address) (abi.Handle, error) {
	return c.allocateWindow(rma.Spec{Flavor: rma.Allocated, Size: size, Unit: unit, Hints: in}, variable)
}

func WinAllocateShared(size, unit int, in Hints, c *Comm, variable *cmem.Address) (abi.Handle, error) {
	return c.allocateWindow(rma.Spec{Flavor: rma.Shared, Size: size, Unit: unit, Hints: in}, variable)
}

func WinCreateDynamic(in Hints, c *Comm) (abi.Handle, error) {
	return c.newWindow(rma.Spec{Flavor: rma.Dynamic, Unit: 1, Hints: in, Locate: gpu.LocateFromBottom})
}

func WinFree(variable *abi.Handle) error {
	w, err := Wins.Get(*variable)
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
	Wins.Remove(*variable)
	w.onError.Load().release()
	*variable = abi.MPI_WIN_NULL
	return w.withHandler(err)
}

func WinSharedQuery(w *Win, rank int, variable *cmem.Address) (size, unit int, err error) {
	var base unsafe.Pointer
	if base, size, unit, err = w.SharedQuery(rank); err == nil && size > 0 {
		*variable = cmem.Address(base)
	} else if err == nil {
		*variable = 0
	}
	return size, unit, err
}

func WinAttach(w *Win, base cmem.Address, size int) error {
	memcheck.Window(base, size)
	_, err := w.Attach(base.Pointer(), size)
	return err
}

func WinDetach(w *Win, base cmem.Address) error { return w.Detach(int(base)) }

func WinGetGroup(w *Win) (abi.Handle, error) { return groupHandle(w.Comm().Group(), nil) }
func WinGetInfo(w *Win) abi.Handle           { return newInfo(w.session.withMemoryKinds(w.Info())) }
func WinSetInfo(w *Win, in Hints) error      { return w.SetInfo(in) }
func WinSetName(w *Win, name string) error   { return w.Comm().SetName(objectName(name)) }

func WinGetName(h abi.Handle, room cmem.Text) (int, error) {
	if h == abi.MPI_WIN_NULL {
		return room.Set("MPI_WIN_NULL", abi.MPI_MAX_OBJECT_NAME), nil
	}
	w, err := Wins.Get(h)
	if err != nil {
		return 0, err
	}
	return room.Set(w.Comm().Name(), abi.MPI_MAX_OBJECT_NAME), nil
}

func WinCreateKeyval(onCopy, onDelete, state cmem.Address) (int, error) {
	return createKeyval(attribute.Window, onCopy, onDelete, state)
}

func WinFreeKeyval(number *int32) error { return freeKeyval(attribute.Window, number) }

func WinSetAttr(w *Win, number int, value cmem.Address) error {
	return w.setAttribute(attribute.Window, number, value)
}

func WinGetAttr(w *Win, number int, variable *cmem.Address) (bool, error) {
	switch number {
	case abi.MPI_WIN_BASE:
		*variable = w.base()
	case abi.MPI_WIN_SIZE:
		*variable = cmem.AddressOf(&w.size)
	case abi.MPI_WIN_DISP_UNIT:
		*variable = cmem.AddressOf(&w.unit)
	case abi.MPI_WIN_CREATE_FLAVOR:
		*variable = cmem.AddressOf(&w.flavor)
	case abi.MPI_WIN_MODEL:
		*variable = cmem.AddressOf(&w.model)
	default:
		return w.getAttribute(attribute.Window, number, variable)
	}
	return true, nil
}

func WinDeleteAttr(w *Win, number int) error {
	return w.deleteAttribute(attribute.Window, number)
}

func WinCreateErrhandler(function cmem.Address) (abi.Handle, error) {
	return createErrorHandler(handle.Win, function)
}

func WinSetErrhandler(w *Win, handler *Errhandler) error {
	return w.setErrorHandler(handle.Win, handler)
}

func WinGetErrhandler(w *Win) abi.Handle { return w.getErrorHandler() }

func WinFence(assert int, w *Win) error { return w.Fence(rma.Assert(assert)) }

func WinPost(g *Group, assert int, w *Win) error {
	return w.Post(g.Group, rma.Assert(assert))
}

func WinStart(g *Group, assert int, w *Win) error {
	return w.Start(g.Group, rma.Assert(assert))
}

func WinLock(kind, rank, assert int, w *Win) error {
	return w.Lock(rma.LockKind(kind), rank, rma.Assert(assert))
}

func WinComplete(w *Win) error             { return w.Complete() }
func WinWait(w *Win) error                 { return w.Wait() }
func WinTest(w *Win) (bool, error)         { return w.Test() }
func WinUnlock(rank int, w *Win) error     { return w.Unlock(rank) }
func WinLockAll(assert int, w *Win) error  { return w.LockAll(rma.Assert(assert)) }
func WinUnlockAll(w *Win) error            { return w.UnlockAll() }
func WinFlush(rank int, w *Win) error      { return w.Flush(rank, false) }
func WinFlushLocal(rank int, w *Win) error { return w.Flush(rank, true) }
func WinFlushAll(w *Win) error             { return w.FlushAll(false) }
func WinFlushLocalAll(w *Win) error        { return w.FlushAll(true) }
func WinSync(w *Win) error                 { return w.Sync() }
