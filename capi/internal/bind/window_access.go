package bind

import (
	"cmp"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// A Target is the target's side of an access: rank, displacement, count and datatype.
type Target = rma.Place

// ReadTarget fills in p from four arguments.
func ReadTarget(p *Target, f *cmem.Frame, word int) error {
	*p = Target{Rank: f.Int(word), Disp: f.Int(word + 1), Count: f.Int(word + 2), Type: datatype.Byte}
	if t := Datatypes.Find(f.Handle(word + 3)); t != nil {
		p.Type = t.Type
		return nil
	}
	return RawBuffer{Count: p.Count, Datatype: f.Handle(word + 3)}.untyped()
}

// withoutRequest ends an access that has no request.
func withoutRequest(_ *engine.Request, err error) error { return err }

// requestFor ends one that has.
func (w *Win) requestFor(access *engine.Request, err error) (abi.Handle, error) {
	if err != nil {
		return 0, err
	}
	h, r := w.newRequest()
	if access != nil {
		w.vci.rank.Follow(&r.Request, access)
		self.Checker().Follows(&r.Request, access)
	}
	return issued(h, nil)
}

func Put(origin datatype.Buffer, to *Target, w *Win) error {
	return withoutRequest(w.Put(origin, to, false))
}

func Rput(origin datatype.Buffer, to *Target, w *Win) (abi.Handle, error) {
	return w.requestFor(w.Put(origin, to, true))
}

func Get(origin datatype.Buffer, from *Target, w *Win) error {
	return withoutRequest(w.Get(origin, from, false))
}

func Rget(origin datatype.Buffer, from *Target, w *Win) (abi.Handle, error) {
	return w.requestFor(w.Get(origin, from, true))
}

// The program's own operators have a nil predefined, which a window refuses.

func Accumulate(origin datatype.Buffer, to *Target, o *Op, w *Win) error {
	return withoutRequest(w.Accumulate(origin, to, o.predefined, false))
}

func Raccumulate(origin datatype.Buffer, to *Target, o *Op, w *Win) (abi.Handle, error) {
	return w.requestFor(w.Accumulate(origin, to, o.predefined, true))
}

func GetAccumulate(origin RawBuffer, result datatype.Buffer, at *Target, o *Op, w *Win) error {
	return withoutRequest(w.getAccumulate(origin, result, at, o, false))
}

func RgetAccumulate(origin RawBuffer, result datatype.Buffer, at *Target, o *Op, w *Win) (abi.Handle, error) {
	return w.requestFor(w.getAccumulate(origin, result, at, o, true))
}

func (w *Win) getAccumulate(origin RawBuffer, result datatype.Buffer, at *Target, o *Op, watched bool) (_ *engine.Request, err error) {
	var operand datatype.Buffer
	if o.predefined != reduce.NoOp { // which lets the program pass anything
		if operand, err = origin.Buffer(); err != nil {
			return nil, err
		}
	}
	return w.GetAccumulate(operand, result, at, o.predefined, watched)
}

func FetchAndOp(origin, result cmem.Address, t *Datatype, rank, disp int, o *Op, w *Win) error {
	if o.predefined == reduce.NoOp {
		origin = result
	}
	if width := t.Extent(); t.Predefined() && isHostWord(origin, width) && isHostWord(result, width) {
		if old, done, err := w.FetchAndOpWord(t.Type, o.predefined, origin.Word(width), rank, disp); done {
			result.SetWord(width, old)
			return err
		}
	}
	if !t.Predefined() {
		return fault.New(fault.Type, "the datatype must be predefined; MPI_Get_accumulate takes others")
	}
	into, err := RawBuffer{result, 1, t.Handle}.Buffer()
	if err != nil {
		return ignoredBy(rank, err)
	}
	at := Target{Rank: rank, Disp: disp, Count: 1, Type: t.Type}
	return ignoredBy(rank, withoutRequest(w.getAccumulate(RawBuffer{origin, 1, t.Handle}, into, &at, o, false)))
}

func isHostWord(a cmem.Address, width int) bool { return a.HoldsWord(width) && !gpu.Holds(uintptr(a)) }

// ignoredBy drops the error of a null buffer in an access to MPI_PROC_NULL.
func ignoredBy(rank int, err error) error {
	if rank == abi.MPI_PROC_NULL && fault.ClassOf(err) == fault.Buffer {
		return nil
	}
	return err
}

func CompareAndSwap(origin, compare, result cmem.Address, t *Datatype, rank, disp int, w *Win) error {
	// The kinds from Raw to Uint are bytes, characters, logicals and integers.
	if kind, ok := t.Basic(); !ok || kind > datatype.Uint || !t.isSingle() {
		return fault.New(fault.Type, "%v cannot be compared and swapped: use a predefined integer, logical or byte type", t.Type)
	}
	if width := t.Extent(); isHostWord(origin, width) && isHostWord(compare, width) && isHostWord(result, width) {
		if old, done, err := w.CompareAndSwapWord(t.Type, origin.Word(width), compare.Word(width), rank, disp); done {
			result.SetWord(width, old)
			return err
		}
	}
	next, badNext := RawBuffer{origin, 1, t.Handle}.Buffer()
	expected, badExpected := RawBuffer{compare, 1, t.Handle}.Buffer()
	into, badInto := RawBuffer{result, 1, t.Handle}.Buffer()
	if err := cmp.Or(badNext, badExpected, badInto); err != nil {
		return ignoredBy(rank, err)
	}
	return withoutRequest(w.CompareAndSwap(next, expected, into, &Target{Rank: rank, Disp: disp, Count: 1, Type: t.Type}, false))
}

func (t *Datatype) isSingle() bool {
	_, _, _, isPair := t.Pair()
	return t.Predefined() && !isPair
}
