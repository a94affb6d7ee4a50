package rma

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// Every access returns a request that is complete when its buffers may be used
// again, or nil if they may be at once. Watched says that the caller will wait for
// that request, whose error the next flush then leaves out.

// Put copies origin to the start of a place.
func (w *Window) Put(origin datatype.Buffer, to *Place, watched bool) (request *engine.Request, err error) {
	t, err := w.prepare(to, true)
	if t == nil {
		return nil, err
	}
	if err := w.checkFits("origin", origin, "target", to.shape()); err != nil || origin.Size() == 0 {
		return nil, err
	}
	if w.audit != nil {
		defer w.showAccess(t, to, check.Writes, []datatype.Buffer{origin}, origin.Size(), watched, &request, &err)
	}
	if t.remote != nil {
		return w.moveRemote(t, true, origin, to, watched)
	}
	at, err := t.memory.locate(to)
	if err != nil {
		return nil, err
	}
	if !w.stores.Load() {
		w.stores.Store(true)
	}
	return nil, datatype.Copy(at, origin)
}

// Get copies a place to the start of origin.
func (w *Window) Get(origin datatype.Buffer, from *Place, watched bool) (request *engine.Request, err error) {
	t, err := w.prepare(from, false)
	if t == nil {
		return nil, err
	}
	if err := cmp.Or(w.checkFits("target", from.shape(), "origin", origin), origin.CheckWritable()); err != nil || from.shape().Size() == 0 {
		return nil, err
	}
	if w.audit != nil {
		defer w.showAccess(t, from, check.Reads, nil, from.shape().Size(), watched, &request, &err)
	}
	if t.remote != nil {
		return w.moveRemote(t, false, origin, from, watched)
	}
	at, err := t.memory.locate(from)
	if err != nil {
		return nil, err
	}
	if err := datatype.Copy(origin, at); err != nil {
		return nil, err
	}
	return nil, w.tick()
}

// prepare checks a place and the epoch. It returns no target for ProcNull.
func (w *Window) prepare(p *Place, written bool) (*target, error) {
	if _, _, err := p.shape().CheckedSpan(); err != nil {
		return nil, err
	}
	if !p.Type.Committed() {
		return nil, fault.New(fault.Type, "the target's datatype is not committed: call MPI_Type_commit first")
	}
	if p.Rank == engine.ProcNull {
		return nil, w.usable()
	}
	if written {
		if err := p.shape().CheckWritable(); err != nil {
			return nil, err
		}
	}
	t, err := w.admit(p.Rank)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (w *Window) checkFits(source string, data datatype.Buffer, destination string, room datatype.Buffer) error {
	if data.Size() > room.Size() {
		has, holds := signature.Of(w.element).Amounts(w.element, data.Size(), room.Size())
		return fault.New(fault.Truncate, "the %s has %s, but the %s has room for %s", source, has, destination, holds)
	}
	return nil
}

// An accumulation is an origin's side of an atomic access.
type accumulation struct {
	update
	origin, compare, result datatype.Buffer
	fetch                   bool
	size                    int
}

// Accumulate combines origin into the start of a place, atomically for each element.
func (w *Window) Accumulate(origin datatype.Buffer, to *Place, op *reduce.Op, watched bool) (*engine.Request, error) {
	operator, err := operatorOf(op)
	if err == nil && operator == noOp {
		err = fault.New(fault.Op, "%v is only for the calls that fetch", op)
	}
	if err != nil {
		return nil, err
	}
	return w.accumulate(&accumulation{origin: origin}, operator, to, watched)
}

// GetAccumulate is Accumulate, and stores the elements' earlier values in result.
// With NoOp it ignores origin.
func (w *Window) GetAccumulate(origin, result datatype.Buffer, at *Place, op *reduce.Op, watched bool) (*engine.Request, error) {
	operator, err := operatorOf(op)
	if err != nil {
		return nil, err
	}
	if operator == noOp {
		origin = datatype.Buffer{}
	}
	return w.accumulate(&accumulation{origin: origin, result: result, fetch: true}, operator, at, watched)
}

// CompareAndSwap stores one element if the place has the bits of compare, and the earlier value in result.
func (w *Window) CompareAndSwap(origin, compare, result datatype.Buffer, at *Place, watched bool) (*engine.Request, error) {
	return w.accumulate(&accumulation{origin: origin, compare: compare, result: result, fetch: true}, compareAndSwap, at, watched)
}

func (w *Window) accumulate(a *accumulation, operator operator, p *Place, watched bool) (request *engine.Request, err error) {
	t, err := w.prepare(p, operator != noOp)
	if t == nil {
		return nil, err
	}
	if err := w.checkAccumulation(a, operator, p.shape()); err != nil || a.size == 0 {
		return nil, err
	}
	if w.audit != nil {
		defer w.showAccess(t, p, a.effect(), a.sources(), a.size, watched, &request, &err)
	}
	if a.kernel != nil && p.shape().NamesTwice() {
		return nil, w.accumulateByRuns(a, p)
	}
	if t.remote != nil {
		return w.accumulateRemote(t, a, p, watched)
	}
	at, err := t.memory.locate(p)
	if err == nil {
		err = a.applyTo(t.memory, at)
	}
	if err != nil {
		return nil, err
	}
	return nil, w.tick()
}

// accumulateByRuns is for a target that names an element twice, which then gets both operands.
func (w *Window) accumulateByRuns(a *accumulation, p *Place) error {
	if _, basic := a.basicType.Basic(); a.fetch || !basic || a.basicType.Size() != a.basicType.Extent() {
		return fault.New(fault.Type, "the target's datatype names some element twice: use one call for each")
	}
	left := datatype.Scratch(a.basicType, a.size/a.basicType.Size())
	err := datatype.Copy(left, a.origin)
	for offset, length := range p.shape().Runs() {
		if err != nil || left.Count == 0 {
			break
		}
		count := min(length/a.basicType.Size(), left.Count)
		run, _ := datatype.HindexedBlock(count, []int{offset}, a.basicType) // within a span that has been checked
		_, err = w.accumulate(&accumulation{origin: left.Sub(0, count)}, a.operator, &Place{p.Rank, p.Disp, 1, run.Commit()}, false)
		left = left.Sub(count, left.Count-count)
	}
	return err
}

// checkAccumulation completes a.
func (w *Window) checkAccumulation(a *accumulation, operator operator, target datatype.Buffer) (err error) {
	if a.size = a.origin.Size(); a.fetch {
		if operator != noOp && a.size < target.Size() {
			ours, theirs := signature.Of(w.element).Amounts(w.element, a.size, target.Size())
			return fault.New(fault.Count, "the origin has %s and the target %s: they must have as many", ours, theirs)
		}
		a.size, err = target.Size(), cmp.Or(w.checkFits("target", target, "result", a.result), a.result.CheckWritable())
	}
	if err = cmp.Or(err, w.checkFits("origin", a.origin, "target", target)); err != nil || a.size == 0 {
		return err
	}
	if a.update, err = newUpdate(operator, basicTypeOf(target.Type, w.element)); err != nil {
		return err
	}
	for _, b := range [...]*datatype.Buffer{&a.origin, &a.result} {
		if b.Size() > 0 && b.Type != target.Type && !alike(basicTypeOf(b.Type, w.element), a.basicType) {
			err = fault.New(fault.Type, "%v cannot be accumulated with %v: both sides must consist of the same predefined type", b.Type, target.Type)
			if b == &a.origin || fault.Breach(err) != nil { // a result only gets the bytes
				return err
			}
		}
	}
	if operator == compareAndSwap && a.size != a.basicType.Size() {
		return fault.New(fault.Count, "a compare-and-swap takes one element")
	}
	return nil
}

// inPlace reports whether operands need no stage.
func (a *accumulation) inPlace() bool { return a.operator != compareAndSwap && a.origin.IsWireForm() }

// operand returns the wire form of a piece's operands.
func (a *accumulation) operand(stage *stage, offset, size int) []byte {
	switch {
	case a.operator == noOp:
		return nil
	case a.inPlace():
		memory, _ := a.origin.Bytes()
		return memory[offset:][:size]
	case a.operator == compareAndSwap:
		a.compare.Pack(stage.bytes[size:2*size], 0)
	}
	a.origin.Pack(stage.bytes[:size], offset)
	return stage.bytes[:a.operator.operands()*size]
}

// applyTo does the accumulation on a direct target.
func (a *accumulation) applyTo(m *memory, at datatype.Buffer) (err error) {
	var operands, results *stage
	longest := min(a.size, a.pieceSize())
	if !a.inPlace() {
		operands = borrowStage(a.operator.operands() * longest)
		defer operands.giveBack()
	}
	// An origin that is its own result must be read before it is overwritten.
	result, inPlace := a.result.Bytes()
	if a.fetch && (!inPlace || a.result.Base == a.origin.Base) {
		results = borrowStage(longest)
		defer results.giveBack()
	}
	for offset := 0; offset < a.size && err == nil; offset += longest {
		var old []byte
		size := min(longest, a.size-offset)
		if results != nil {
			old = results.bytes[:size]
		} else if a.fetch {
			old = result[offset:][:size]
		}
		if err = m.apply(&a.update, piece{at, offset, size}, a.operand(operands, offset, size), old); err == nil && results != nil {
			err = a.result.Unpack(old, offset)
		}
	}
	return err
}
