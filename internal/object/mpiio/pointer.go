package mpiio

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Whence says what a seek counts from, numbered as in package io.
type Whence int

// The places to count from.
const (
	FromStart Whence = iota
	FromCurrent
	FromEnd
)

// seekable returns an error unless the file's pointers may be read and set.
func (f *File) seekable() error { return cmp.Or(second(f.state()), f.mode.allowsSeeking()) }

// destination returns the index that a seek leads to.
func (f *File) destination(distance int64, whence Whence, current func() (int, error)) (from int, err error) {
	switch whence {
	case FromStart:
	case FromCurrent:
		from, err = current()
	case FromEnd:
		v, _ := f.state() // Size has the error
		from, err = f.Size()
		from = v.end(from)
	default:
		err = fault.New(fault.Arg, "a seek counts from the start, the current place or the end, not from %d", whence)
	}
	if err == nil && (distance < -int64(from) || distance > maxOffset-int64(from)) {
		err = fault.New(fault.Arg, "the pointer cannot move by %d from %d", distance, from)
	}
	return from + int(distance), err
}

// Position returns the index of this rank's pointer.
func (f *File) Position() (int, error) {
	err := f.seekable()
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pointer, err
}

// SeekOwn moves this rank's pointer, and returns its index.
func (f *File) SeekOwn(distance int64, whence Whence) (int, error) {
	index, err := f.destination(distance, whence, f.Position)
	if err = cmp.Or(f.seekable(), err); err != nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pointer = index
	return index, nil
}

// SharedPosition returns the index of the shared pointer.
func (f *File) SharedPosition() (int, error) {
	if _, err := f.state(); err != nil {
		return 0, err
	}
	return f.ask(command{opcode: addToPointer})
}

// SeekShared moves the shared pointer, and returns its index. It is collective.
func (f *File) SeekShared(distance int64, whence Whence) (index int, err error) {
	err = f.collectively(func() error {
		err := f.agree(f.seekable(), argument{name: "offset", value: distance}, argument{name: "place to seek from", value: int64(whence)})
		if err == nil {
			index, err = f.onRankZero(func() (int, error) {
				index, err := f.destination(distance, whence, f.SharedPosition)
				if err != nil {
					return 0, err
				}
				return index, second(f.ask(command{opcode: setPointer, low: int64(index)}))
			})
		}
		return err
	})
	return index, err
}

// advance moves this rank's pointer past size bytes, and returns the position of the first.
func (f *File) advance(v *view, size int) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	position, err := v.locate(int64(f.pointer), size)
	if err == nil {
		f.pointer += size / v.elementSize
	}
	return position, err
}

// advanceShared is advance for the shared pointer.
func (f *File) advanceShared(v *view, size int) (int, error) {
	index, err := f.ask(command{opcode: addToPointer, low: int64(size / v.elementSize)})
	if err != nil {
		return 0, err
	}
	return v.locate(int64(index), size)
}

// advanceInOrder is advanceShared by all ranks, as if each went after the one before.
func (f *File) advanceInOrder(v *view, size int, refusal error) (int, error) {
	own := int64(size / v.elementSize)
	all, err := f.combine(refusal, contribution{sum: [3]int64{own}})
	if err != nil {
		return 0, err
	}
	through := new(own)
	if err := f.comm.Collective(&coll.Call{Kind: coll.Scan, InPlace: true, Op: reduce.Sum, Recv: coll.Blocks{Buffer: bufferOf(through)}}); err != nil {
		return 0, err
	}
	first, err := f.onRankZero(func() (int, error) { return f.ask(command{opcode: addToPointer, low: all.sum[0]}) })
	if err != nil {
		return 0, err
	}
	return v.locate(int64(first)+*through-own, size)
}
