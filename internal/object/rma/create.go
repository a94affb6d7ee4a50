package rma

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Spec is one rank's arguments to New.
type Spec struct {
	Flavor Flavor
	Base   unsafe.Pointer // if Created
	Size   int            // in bytes; 0 if Dynamic
	Unit   int            // the bytes in a displacement of 1
	Hints  *info.Info

	// Element, unless nil, says that the window is an array of it on every rank.
	// Its extent is Unit, and may differ between architectures.
	Element *datatype.Type

	// Locate, unless nil, gives a buffer in the window the type for a device, if it lies on one.
	Locate func(datatype.Buffer) datatype.Buffer

	// Refusal is what the face found wrong with the arguments, if anything.
	Refusal error
}

// New makes a window over the ranks of c, which all call it. If it fails on one, it fails on all.
func New(c *comm.Comm, spec Spec) (*Window, error) {
	if c.IsInter() {
		return nil, fault.New(fault.Comm, "a window cannot be made on an intercommunicator: merge it first")
	}
	private, err := c.Create(c.Group())
	if err != nil {
		return nil, err
	}
	context, _, err := private.Serving(c).Private()
	if err != nil {
		return nil, err
	}
	w := &Window{comm: private, engine: c.Engine(), context: context, flavor: spec.Flavor, element: spec.Element}
	w.server.window, w.offersAccess = w, w.process().OffersAccess()
	allocHints, refusal := allocHintsOf(spec.Hints)
	w.keepAllocHints(spec.Hints)
	if refusal = cmp.Or(spec.check(), refusal, w.SetInfo(spec.Hints)); refusal != nil {
		spec.Size, spec.Unit = 0, 1
	}
	w.own = memory{base: spec.Base, size: spec.Size, unit: spec.Unit, onDevice: spec.Locate}
	unprovided := w.provide(allocHints)
	if w.own.control == nil {
		w.own.control = new(control)
	}
	w.engine.Register(context, &w.server)
	w.audit = check.Of(w.process()).NewWindow(check.Object{Rank: w.engine, Members: private.Group(), Scope: private.Scope(), Context: context}, spec.Unit, spec.Element != nil, w.server.refuses)
	err = w.agree(cmp.Or(refusal, unprovided))
	if w.own.segment != nil {
		w.own.segment.grant.Close()
	}
	if err != nil {
		_ = w.dismantle() // the failure to make it is the news
		return nil, err
	}
	return w, nil
}

func (s *Spec) check() error {
	switch {
	case s.Refusal != nil:
		return s.Refusal
	case s.Size < 0:
		return fault.New(fault.Size, "the window's size is negative (%d)", s.Size)
	case s.Unit <= 0:
		return fault.New(fault.Disp, "the displacement unit is %d, and must be positive", s.Unit)
	case s.Flavor == Created && s.Base == nil && s.Size > 0:
		return fault.New(fault.Base, "the window has %d bytes but its address is null", s.Size)
	case s.Flavor != Created && int64(s.Size) > allocatable():
		return errNoMemory(int64(s.Size))
	}
	return nil
}

func errNoMemory(size int64) error {
	return fault.New(fault.NoMem, "%d bytes cannot be allocated: this host has room for %d", size, allocatable())
}

// provide finds the memory of the flavors that do not bring their own. It is collective.
func (w *Window) provide(p allocHints) error {
	switch w.flavor {
	case Dynamic:
		w.own.regions = &regions{typed: w.element != nil}
	case Shared:
		return w.share(p)
	case Allocated:
		// Without shared memory an allocated window is only slower, unless a peer has failed.
		if p.apart = true; w.mayShare() {
			if err := w.share(p); err == nil || fault.ClassOf(err) != fault.RMAShared {
				return err
			}
		}
		w.own.base = allocate(w.own.size, p.alignment)
	}
	return nil
}

// mayShare reports whether the job's processes may share memory. All ranks agree on it.
func (w *Window) mayShare() bool {
	p := w.process()
	if w.comm.SpansJobs() { // whose settings and systems may differ
		return true
	}
	transport := settings.Transport.Get(p.Settings())
	return canMap && p.Map().Processes() > 1 && w.comm.Size() > 1 && (transport == "auto" || transport == "shm")
}

// allocate returns zeroed heap memory. The alignment is a power of two.
func allocate(size, alignment int) unsafe.Pointer {
	return aligned(unsafe.Pointer(unsafe.SliceData(make([]byte, size+alignment))), alignment)
}

func aligned(p unsafe.Pointer, alignment int) unsafe.Pointer {
	return unsafe.Add(p, -uintptr(p)&uintptr(alignment-1))
}

// agree spreads any rank's failure, and learns whether all have the same bounds.
// When it returns, every rank is ready for accesses.
func (w *Window) agree(failure error) error {
	// The greatest of each figure, and of its negation.
	const failed, flavor, size, unit, element = 0, 1, 3, 5, 7
	figures := []int64{-1, int64(w.flavor), 0, int64(w.own.size), 0, int64(w.own.unit), 0, math.MinInt64, math.MinInt64}
	if failure != nil && !fault.IsSecondary(failure) {
		figures[failed] = int64(w.comm.Rank())<<8 | int64(fault.ClassOf(failure))
	}
	figures[flavor+1], figures[size+1], figures[unit+1] = -figures[flavor], -figures[size], -figures[unit]
	if w.element != nil {
		figures[element] = int64(w.element.Size())<<31 | int64(w.element.Digest())
		figures[element+1] = -figures[element]
	}
	if err := combine(w.comm, figures, reduce.Max); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	same := func(figure int) bool { return figures[figure] == -figures[figure+1] }
	switch {
	case figures[failed] >= 0:
		class := fault.Class(uint8(figures[failed]))
		return fault.Secondary(fault.New(class, "rank %d could not make its part of the window: %v", figures[failed]>>8, class))
	case !same(flavor):
		return fault.New(fault.NotSame, "the ranks ask for different kinds of window")
	case !same(element):
		return fault.New(fault.NotSame, "the ranks give the window different element types")
	}
	w.uniform = same(size) && same(unit)
	return nil
}

func bufferOf(figures []int64) datatype.Buffer {
	return datatype.Buffer{Base: unsafe.Pointer(&figures[0]), Count: len(figures), Type: datatype.Int64.Type()}
}

func combine(c *comm.Comm, figures []int64, op *reduce.Op) error {
	return c.Allreduce(bufferOf(figures), bufferOf(figures), op)
}
