package mpi

import (
	"cmp"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// Replace stores the origin's value. It is for windows only.
func Replace[T any]() Reduction[T] { return Reduction[T]{reduce.Replace} }

// NoOp leaves the target's value, so that fetching it is an atomic read. It is for windows only.
func NoOp[T any]() Reduction[T] { return Reduction[T]{reduce.NoOp} }

// Put copies buf to a rank's elements, from an index on. Layouts, if any, are one
// for buf and one for the target, which counts from that index.
func (w *Win[T]) Put(buf []T, rank, index int, layouts ...Datatype[T]) error {
	_, err := w.access(&access[T]{call: "Put", verb: put, buf: buf, rank: rank, index: index}, layouts)
	return err
}

// Get fills buf from a rank's elements, from an index on. Layouts are as for Put.
func (w *Win[T]) Get(buf []T, rank, index int, layouts ...Datatype[T]) error {
	_, err := w.access(&access[T]{call: "Get", verb: get, buf: buf, rank: rank, index: index}, layouts)
	return err
}

// Accumulate is Put, but combines each element with the target's by a predefined
// operator or Replace. Each element changes atomically with respect to other
// accumulations, and those of one origin happen in the order of their calls.
func (w *Win[T]) Accumulate(buf []T, rank, index int, op Op[T], layouts ...Datatype[T]) error {
	_, err := w.access(&access[T]{call: "Accumulate", verb: accumulate, buf: buf, rank: rank, index: index, op: op}, layouts)
	return err
}

// GetAccumulate is Accumulate, and stores the elements' earlier values in result.
// With NoOp, buf may be nil. Layouts, if any, are for buf, result and the target.
func (w *Win[T]) GetAccumulate(buf, result []T, rank, index int, op Op[T], layouts ...Datatype[T]) error {
	_, err := w.access(&access[T]{call: "GetAccumulate", verb: getAccumulate, buf: buf, result: result, rank: rank, index: index, op: op}, layouts)
	return err
}

// Rput is Put, with a request that is complete when buf may be changed. The
// target has the data only after a flush or the end of the epoch.
func (w *Win[T]) Rput(buf []T, rank, index int, layouts ...Datatype[T]) Request {
	return w.start(&access[T]{call: "Rput", verb: put, buf: buf, rank: rank, index: index}, layouts)
}

// Rget is Get, with a request that is complete when buf is filled.
func (w *Win[T]) Rget(buf []T, rank, index int, layouts ...Datatype[T]) Request {
	return w.start(&access[T]{call: "Rget", verb: get, buf: buf, rank: rank, index: index}, layouts)
}

// Raccumulate is Accumulate, with a request as for Rput.
func (w *Win[T]) Raccumulate(buf []T, rank, index int, op Op[T], layouts ...Datatype[T]) Request {
	return w.start(&access[T]{call: "Raccumulate", verb: accumulate, buf: buf, rank: rank, index: index, op: op}, layouts)
}

// RgetAccumulate is GetAccumulate, with a request that is complete when result is filled.
func (w *Win[T]) RgetAccumulate(buf, result []T, rank, index int, op Op[T], layouts ...Datatype[T]) Request {
	return w.start(&access[T]{call: "RgetAccumulate", verb: getAccumulate, buf: buf, result: result, rank: rank, index: index, op: op}, layouts)
}

// FetchAndOp accumulates one value and returns the element's earlier one. It is
// complete on return; GetAccumulate does the same without waiting.
func (w *Win[T]) FetchAndOp(value T, rank, index int, op Op[T]) (T, error) {
	if !w.comm.watched() {
		if old, done, err := w.window.FetchAndOpWord(w.element, op.operator(), wordOf(value), rank, index); done {
			return valueOf[T](old), w.failed("FetchAndOp", err)
		}
	}
	cells := []T{value, *new(T)}
	err := w.complete(&access[T]{call: "FetchAndOp", verb: getAccumulate, buf: cells[:1], result: cells[1:], rank: rank, index: index, op: op})
	return cells[1], err
}

// CompareAndSwap replaces an element by next if it has the bits of expected, as
// one accumulation. It returns the element's earlier value, and is complete on return.
func (w *Win[T]) CompareAndSwap(expected, next T, rank, index int) (T, error) {
	if !w.comm.watched() {
		if old, done, err := w.window.CompareAndSwapWord(w.element, wordOf(next), wordOf(expected), rank, index); done {
			return valueOf[T](old), w.failed("CompareAndSwap", err)
		}
	}
	cells := []T{next, expected, *new(T)}
	err := w.complete(&access[T]{
		call: "CompareAndSwap", verb: compareAndSwap, buf: cells[:1], expected: cells[1:2], result: cells[2:], rank: rank, index: index,
	})
	return cells[2], err
}

// wordOf returns the bits of a value of 4 or 8 bytes, which has no pointers, and else 0.
func wordOf[T any](value T) uint64 {
	switch unsafe.Sizeof(value) {
	case 4:
		return uint64(*(*uint32)(unsafe.Pointer(&value)))
	case 8:
		return *(*uint64)(unsafe.Pointer(&value))
	}
	return 0
}

// valueOf undoes wordOf.
func valueOf[T any](word uint64) (value T) {
	switch unsafe.Sizeof(value) {
	case 4:
		*(*uint32)(unsafe.Pointer(&value)) = uint32(word)
	case 8:
		*(*uint64)(unsafe.Pointer(&value)) = word
	}
	return value
}

type accessVerb uint8

const (
	put accessVerb = iota
	get
	accumulate
	getAccumulate
	compareAndSwap
)

// access is the arguments of any of them.
type access[T any] struct {
	call                  string
	verb                  accessVerb
	awaited               bool
	buf, expected, result []T
	rank, index           int
	op                    Op[T]
}

func (w *Win[T]) start(a *access[T], layouts []Datatype[T]) Request {
	a.awaited = true
	record, err := w.access(a, layouts)
	if record == nil {
		return w.comm.settled(err)
	}
	return w.comm.request(callNamed("Win."+a.call), record, 0)
}

func (w *Win[T]) complete(a *access[T]) (err error) {
	if w.comm.watched() {
		defer w.enter(a, w.one(a.buf), w.one(a.result), &err).Leave()
	}
	var record *engine.Request
	if a.awaited = true; err == nil {
		record, err = w.issue(a, w.one(a.buf), w.one(a.result), &rma.Place{Rank: a.rank, Disp: a.index, Count: 1, Type: w.element})
	}
	if record != nil {
		_, err = w.comm.process().Wait(record)
	}
	return w.failed(a.call, err)
}

// enter shows tools the result of an access that fetches, since NoOp ignores the origin.
func (w *Win[T]) enter(a *access[T], origin, result datatype.Buffer, err *error) *hook.Call {
	call := hook.Call{Name: "Win." + a.call, Kind: hook.OneSided, Comm: w.comm.comm, Peer: a.rank, Tag: hook.None, Buffer: origin}
	if a.verb == getAccumulate {
		call.Buffer, call.Op = result, a.op.operator()
	}
	return w.comm.announceCall(&call, err)
}

func (w *Win[T]) one(cell []T) datatype.Buffer {
	return datatype.Buffer{Base: unsafe.Pointer(&cell[0]), Count: 1, Type: w.element}
}

func (w *Win[T]) access(a *access[T], layouts []Datatype[T]) (record *engine.Request, err error) {
	var origin, result datatype.Buffer
	var place rma.Place
	if len(layouts) == 0 {
		origin = datatype.Buffer{Base: unsafe.Pointer(unsafe.SliceData(a.buf)), Count: len(a.buf), Type: w.element}
		result = datatype.Buffer{Base: unsafe.Pointer(unsafe.SliceData(a.result)), Count: len(a.result), Type: w.element}
		place = w.plainPlace(a, origin, result)
	} else {
		origin, result, place, err = w.layOut(a, layouts)
	}
	if w.comm.watched() {
		defer w.enter(a, origin, result, &err).Leave()
	}
	if err == nil {
		record, err = w.issue(a, origin, result, &place)
	}
	return record, w.failed(a.call, err)
}

// plainPlace returns as many consecutive elements as the access moves.
func (w *Win[T]) plainPlace(a *access[T], origin, result datatype.Buffer) rma.Place {
	if a.verb == getAccumulate && a.op.operator() == reduce.NoOp {
		origin = result
	}
	count := origin.Count
	if origin.Type != w.element {
		count = origin.Size() / w.element.Size()
	}
	return rma.Place{Rank: a.rank, Disp: a.index, Count: count, Type: w.element}
}

func (w *Win[T]) layOut(a *access[T], layouts []Datatype[T]) (origin, result datatype.Buffer, place rma.Place, err error) {
	sides := 2
	if a.verb == getAccumulate {
		sides++
	}
	if len(layouts) != sides {
		return origin, result, place, fault.New(fault.Arg,
			"%d datatypes: give none, or %d, the last for the target; the zero Datatype is consecutive elements", len(layouts), sides)
	}
	if origin, err = layouts[0].over(a.buf); err == nil && a.verb == getAccumulate {
		result, err = layouts[1].over(a.result)
	}
	target := layouts[sides-1]
	switch {
	case err != nil || target.err != nil:
		err = cmp.Or(err, target.err)
	case target.t != nil:
		place = rma.Place{Rank: a.rank, Disp: a.index, Count: 1, Type: target.t}
		if low, _ := target.TrueBounds(); low < 0 {
			err = fault.New(fault.RMARange, "the target's datatype reaches index %d, before its start: move it with At", low)
		}
	case origin.Size()%w.element.Size() != 0:
		err = fault.New(fault.Type, "the datatype picks parts of elements, so the target needs one too")
	default:
		place = w.plainPlace(a, origin, result)
	}
	return origin, result, place, err
}

func (w *Win[T]) issue(a *access[T], origin, result datatype.Buffer, place *rma.Place) (*engine.Request, error) {
	switch a.verb {
	case put:
		return w.window.Put(origin, place, a.awaited)
	case get:
		return w.window.Get(origin, place, a.awaited)
	case accumulate:
		return w.window.Accumulate(origin, place, a.op.operator(), a.awaited)
	case getAccumulate:
		return w.window.GetAccumulate(origin, result, place, a.op.operator(), a.awaited)
	}
	return w.window.CompareAndSwap(origin, w.one(a.expected), result, place, a.awaited)
}
