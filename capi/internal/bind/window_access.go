package bind

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// A place is the target's side of an access: rank, displacement, count and datatype.
type place = rma.Place

// readPlace fills in p from four arguments.
func readPlace(p *place, f *Frame, word int) error {
	*p = place{Rank: f.int(word), Disp: f.int(word + 1), Count: f.int(word + 2), Type: datatype.Byte}
	if t := datatypes.find(f.handle(word + 3)); t != nil {
		p.Type = t.Type
		return nil
	}
	return span{count: p.Count, datatype: f.handle(word + 3)}.untyped()
}

// unwatched ends an access that has no request.
func unwatched(_ *engine.Request, err error) error { return err }

// follow ends one that has.
func (w *windowObject) follow(access *engine.Request, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	h, r := w.newRequest()
	if access != nil {
		ownRank.Follow(&r.Request, access)
	}
	return h, nil
}

func mpiPut(origin datatype.Buffer, to *place, w *windowObject) error {
	return unwatched(w.Put(origin, to, false))
}

func mpiRput(origin datatype.Buffer, to *place, w *windowObject) (handle, error) {
	return w.follow(w.Put(origin, to, true))
}

func mpiGet(origin datatype.Buffer, from *place, w *windowObject) error {
	return unwatched(w.Get(origin, from, false))
}

func mpiRget(origin datatype.Buffer, from *place, w *windowObject) (handle, error) {
	return w.follow(w.Get(origin, from, true))
}

// The program's own operators have a nil predefined, which a window refuses.

func mpiAccumulate(origin datatype.Buffer, to *place, o *operator, w *windowObject) error {
	return unwatched(w.Accumulate(origin, to, o.predefined, false))
}

func mpiRaccumulate(origin datatype.Buffer, to *place, o *operator, w *windowObject) (handle, error) {
	return w.follow(w.Accumulate(origin, to, o.predefined, true))
}

func mpiGetAccumulate(origin span, result datatype.Buffer, at *place, o *operator, w *windowObject) error {
	return unwatched(w.getAccumulate(origin, result, at, o, false))
}

func mpiRgetAccumulate(origin span, result datatype.Buffer, at *place, o *operator, w *windowObject) (handle, error) {
	return w.follow(w.getAccumulate(origin, result, at, o, true))
}

func (w *windowObject) getAccumulate(origin span, result datatype.Buffer, at *place, o *operator, watched bool) (_ *engine.Request, err error) {
	var operand datatype.Buffer
	if o.predefined != reduce.NoOp { // which lets the program pass anything
		if operand, err = origin.buffer(); err != nil {
			return nil, err
		}
	}
	return w.GetAccumulate(operand, result, at, o.predefined, watched)
}

func mpiFetchAndOp(origin, result address, t *dataType, rank, disp int, o *operator, w *windowObject) error {
	if o.predefined == reduce.NoOp {
		origin = result
	}
	if width := t.Extent(); t.Predefined() && origin.holdsWord(width) && result.holdsWord(width) {
		if old, done, err := w.FetchAndOpWord(t.Type, o.predefined, origin.word(width), rank, disp); done {
			result.setWord(width, old)
			return err
		}
	}
	if !t.Predefined() {
		return fault.New(fault.Type, "the datatype must be predefined; MPI_Get_accumulate takes others")
	}
	into, err := span{result, 1, t.handle}.buffer()
	if err != nil {
		return ignoredBy(rank, err)
	}
	at := place{Rank: rank, Disp: disp, Count: 1, Type: t.Type}
	return ignoredBy(rank, unwatched(w.getAccumulate(span{origin, 1, t.handle}, into, &at, o, false)))
}

// ignoredBy drops the error of a null buffer in an access to MPI_PROC_NULL.
func ignoredBy(rank int, err error) error {
	if rank == MPI_PROC_NULL && fault.ClassOf(err) == fault.Buffer {
		return nil
	}
	return err
}

func mpiCompareAndSwap(origin, compare, result address, t *dataType, rank, disp int, w *windowObject) error {
	// The kinds from Raw to Uint are bytes, characters, logicals and integers.
	if kind, ok := t.Basic(); !ok || kind > datatype.Uint || !t.isSingle() {
		return fault.New(fault.Type, "%v cannot be compared and swapped: use a predefined integer, logical or byte type", t.Type)
	}
	if width := t.Extent(); origin.holdsWord(width) && compare.holdsWord(width) && result.holdsWord(width) {
		if old, done, err := w.CompareAndSwapWord(t.Type, origin.word(width), compare.word(width), rank, disp); done {
			result.setWord(width, old)
			return err
		}
	}
	next, badNext := span{origin, 1, t.handle}.buffer()
	expected, badExpected := span{compare, 1, t.handle}.buffer()
	into, badInto := span{result, 1, t.handle}.buffer()
	if err := cmp.Or(badNext, badExpected, badInto); err != nil {
		return ignoredBy(rank, err)
	}
	return unwatched(w.CompareAndSwap(next, expected, into, &place{Rank: rank, Disp: disp, Count: 1, Type: t.Type}, false))
}

func (t *dataType) isSingle() bool {
	_, _, _, isPair := t.Pair()
	return t.Predefined() && !isPair
}
