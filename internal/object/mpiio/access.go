package mpiio

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// Kind says what an access does. Its flags combine.
type Kind uint8

// The flags. Without At or Shared, an access uses the rank's own pointer.
const (
	Read    Kind = 0
	Write   Kind = 1 << iota
	At           // an explicit index
	Shared       // the shared pointer
	All          // collective
	Ordered = Shared | All
)

// An Access is the arguments of a read or a write.
type Access struct {
	Kind   Kind
	Index  int64 // with At
	Buffer datatype.Buffer

	// Refusal is what the face found wrong with the arguments, if anything.
	Refusal error

	split bool
}

// A transfer is an access that has been checked.
type transfer struct {
	payload
	kind     Kind
	view     *view
	atomic   bool
	from, to int   // positions
	refusal  error // with one, nothing moves, but a collective still tells the others

	show func(runs iter.Seq2[int, int]) // to the checker; nil as a rule
}

func (t *transfer) writes() bool { return t.kind&Write != 0 }

// sieves reports whether t must lock what it spans, and may then rewrite the gaps.
func (t *transfer) sieves() bool { return t.view.sieved && t.writes() }

// span returns the offsets of the first byte and of the one after the last.
func (t *transfer) span() (low, high int) {
	if !t.view.Ascends() {
		return 0, maxOffset
	}
	return t.view.Offset(t.from), t.view.Offset(t.to-1) + 1
}

// prepare checks an access and moves its pointer, unless that needs the other ranks.
func (f *File) prepare(a *Access) (*transfer, error) {
	v, err := f.state()
	if err != nil {
		return nil, err
	}
	t := &transfer{kind: a.Kind, view: v, atomic: f.Atomic()}
	if t.refusal = cmp.Or(a.Refusal, f.mode.allows(t.writes())); t.refusal == nil {
		t.refusal = f.load(t, a)
	}
	if t.refusal != nil && a.Kind&All == 0 {
		return nil, t.refusal
	}
	if a.Kind&All != 0 && !a.split {
		f.checkNoSplit()
	}
	if f.audit != nil && !t.atomic {
		t.show = f.audit.Begin(check.FileAccess{Data: t.stored, Writes: t.writes(), Collective: a.Kind&All != 0, Compared: f.mayConflict(t)})
	}
	return t, nil
}

func (f *File) load(t *transfer, a *Access) (err error) {
	if a.Kind&Shared == 0 {
		err = f.mode.allowsSeeking()
	}
	if err == nil && !t.writes() {
		err = a.Buffer.CheckWritable()
	}
	if err = cmp.Or(err, t.view.checkElements(a.Buffer)); err != nil {
		return err
	}
	if t.payload, err = newPayload(t.view, a.Buffer, t.writes()); err != nil {
		return err
	}
	size := t.stored.Size()
	switch empty := t.view.Layout().Size() == 0; {
	case size%t.view.elementSize != 0:
		return fault.New(fault.Type, "the buffer's %d bytes are not whole elements of the view, which have %d", size, t.view.elementSize)
	case empty && size > 0 && t.writes():
		if err := fault.Breach(fault.New(fault.Type, "this rank's view is empty, so it has no place for %d bytes", size)); err != nil {
			return err
		}
		size = 0
	case empty:
		size = 0
	}
	switch {
	case a.Kind&At != 0:
		t.from, err = t.view.locate(a.Index, size)
	case a.Kind&Shared == 0:
		t.from, err = f.advance(t.view, size)
	case a.Kind&All == 0:
		t.from, err = f.advanceShared(t.view, size)
	}
	t.to = t.from + size
	return err
}

func (v *view) checkElements(b datatype.Buffer) error {
	if v.Typed && b.Size() > 0 && !b.Type.BuiltFrom(v.Element) {
		return fault.New(fault.Type, "the view is of %v, but the buffer holds %v: set a view of the buffer's element", v.Element, b.Type)
	}
	return nil
}

func (f *File) run(t *transfer) (status engine.Status, err error) {
	if t.show != nil {
		defer func() {
			if t.from < t.to && (err == nil || errors.Is(err, io.EOF)) {
				t.show(t.view.Runs(t.from, t.to))
			}
		}()
	}
	if status = engine.EmptyStatus; t.kind&All != 0 {
		status.Bytes, err = f.moveCollectively(t)
		return status, err
	}
	moved, err := f.moveIndependently(t)
	if status.Bytes, err = t.finish(moved, err); err == nil && f.strict && moved < t.to-t.from {
		err = f.errEnded(moved, t.to-t.from)
	}
	return status, err
}

// Do reads or writes. A read that meets the end of the file gives fewer bytes, and if
// the file is strict, an error that wraps io.EOF.
func (f *File) Do(a *Access) (engine.Status, error) {
	t, err := f.prepare(a)
	if err != nil {
		return engine.EmptyStatus, err
	}
	if a.Kind&All != 0 {
		slot := f.collective.join()
		defer slot.end()
		slot.await()
	}
	return f.run(t)
}

// brief reports whether t needs no other rank, and likely less time than waking a thread does.
func (t *transfer) brief() bool {
	const briefSize = 16 << 10
	size := t.to - t.from
	return t.kind&All == 0 && !t.atomic && !t.sieves() && size <= briefSize && t.view.RunsIn(size) == 1
}

// Start is Do in the background, unless the access is brief. After an error the request is untouched.
func (f *File) Start(request *engine.Request, a *Access) error {
	err := f.start(request, a)
	switch {
	case f.audit == nil || err != nil:
	case a.Kind&Write != 0 && a.Refusal == nil:
		f.audit.Started(request, a.Buffer)
	default:
		f.audit.Started(request)
	}
	return err
}

func (f *File) start(request *engine.Request, a *Access) error {
	rank := f.comm.Engine()
	v, _ := f.state() // prepare has the error
	decodesHere := a.Kind&Write == 0 && v.Representation.OnCaller
	// A modelled rank has one goroutine, and the beginning of an ordered access may wait.
	if rank.Process().Model() != nil || decodesHere && a.Kind&Ordered != All {
		request.Resolve(f.Do(a))
		return nil
	}
	t, err := f.prepare(a)
	if err != nil {
		return err
	}
	if t.brief() {
		request.Resolve(f.run(t))
		return nil
	}
	var early int
	if decodesHere && t.refusal == nil { // this rank reads now, and has no data in the collective
		early, t.refusal = t.finish(f.moveIndependently(t))
		t.payload, t.to = payload{}, t.from
	}
	queue, what := &f.independent, "an access to "
	if a.Kind&All != 0 {
		queue, what = &f.collective, "a collective access to "
	}
	slot := queue.join()
	rank.Begin(request, what+f.name)
	go func() {
		defer slot.end()
		slot.await()
		status, err := f.run(t)
		status.Bytes += early
		rank.Complete(request, status, err)
	}()
	return nil
}

// A split is a collective access between Begin and End.
type split struct {
	kind    Kind
	request engine.Request
}

// Begin starts a split collective.
func (f *File) Begin(a *Access) error {
	begun := &split{kind: a.Kind}
	if f.swapSplit(func(s *split) bool { return s == nil }, begun) != nil {
		return fault.New(fault.IO, "the file already has a split collective under way: end it first")
	}
	a.split = true
	err := f.Start(&begun.request, a)
	if err != nil {
		f.swapSplit(func(s *split) bool { return s == begun }, nil)
	}
	return err
}

var errInSplit = fault.New(fault.IO, "a split collective is under way on the file, and must end before its next collective call")

// checkNoSplit lets the call go on, after the split collective.
func (f *File) checkNoSplit() {
	if f.audit != nil && f.swapSplit(func(*split) bool { return false }, nil) != nil {
		_ = fault.Breach(errInSplit) // only C has them
	}
}

var errNotBegun = fault.New(fault.IO, "no split collective of this kind has begun on the file")

// End waits for the split collective, which must be of the given kind.
func (f *File) End(kind Kind) (engine.Status, error) {
	var err error
	begun := f.swapSplit(func(s *split) bool {
		if s == nil {
			err = errNotBegun
		} else if s.kind != kind {
			err = fault.Breach(errNotBegun)
		}
		return err == nil
	}, nil)
	if err != nil {
		return engine.EmptyStatus, err
	}
	return f.comm.Engine().Process().Wait(&begun.request)
}

// swapSplit returns the split collective, and replaces it if it meets a condition.
func (f *File) swapSplit(condition func(*split) bool, next *split) *split {
	f.mu.Lock()
	defer f.mu.Unlock()
	former := f.split
	if condition(former) {
		f.split = next
	}
	return former
}
