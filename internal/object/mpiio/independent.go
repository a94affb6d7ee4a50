package mpiio

import (
	"cmp"
	"errors"
	"io"
	"sync"
)

const (
	// chunkSize bounds the memory that stands between scattered data and the file.
	chunkSize = 1 << 20
	// sieveStride is the distance between runs below which reading the gaps too is
	// cheaper than a system call for each.
	sieveStride = 8 << 10
)

// A scratch is memory that later accesses use again.
type scratch struct{ memory []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() { scratches.Put(s) }

// sized returns bytes of any value, which stay good until the next call.
func (s *scratch) sized(size int) []byte {
	if len(s.memory) < size {
		s.memory = make([]byte, size)
	}
	return s.memory[:size]
}

// moveIndependently does a transfer with no help from other ranks, and returns the bytes moved.
func (f *File) moveIndependently(t *transfer) (int, error) {
	if t.from == t.to {
		return 0, nil
	}
	if !t.atomic && !t.sieves() {
		return f.moveChunks(t)
	}
	low, high := t.span()
	return f.locked(low, high, t.writes(), func() (int, error) { return f.moveChunks(t) })
}

// locked moves data while no rank writes in a range of offsets, and if it writes, none reads atomically.
func (f *File) locked(low, high int, writes bool, move func() (int, error)) (int, error) {
	lock := command{lockToRead, int64(low), int64(high)}
	if writes {
		lock.opcode = lockToWrite
	}
	if _, err := f.ask(lock); err != nil {
		return 0, err
	}
	if f.hosts > 1 {
		f.storage.forget()
	}
	moved, err := move()
	if err == nil && writes && f.hosts > 1 && f.storage.stale() {
		err = f.noteLoss(f.storage.Sync())
	}
	lock.opcode += unlock
	return moved, cmp.Or(err, second(f.ask(lock)))
}

func (f *File) moveChunks(t *transfer) (moved int, err error) {
	if memory, ok := t.stored.Bytes(); ok {
		return f.moveBytes(t, memory, t.from)
	}
	stage := borrow()
	defer stage.release()
	for size := t.to - t.from; moved < size; {
		chunk := stage.sized(min(chunkSize, size-moved))
		if t.writes() {
			t.stored.Pack(chunk, moved)
		}
		n, err := f.moveBytes(t, chunk, t.from+moved)
		if err == nil && !t.writes() {
			err = t.stored.Unpack(chunk[:n], moved)
		}
		if moved += n; err != nil || n < len(chunk) {
			return moved, err
		}
	}
	return moved, nil
}

// moveBytes reads or writes data at a position.
func (f *File) moveBytes(t *transfer, data []byte, position int) (moved int, err error) {
	runs := t.view.Runs(position, position+len(data))
	if t.writes() {
		return len(data), f.storeRuns(data, runs, t.sieves())
	}
	if low, high := t.span(); t.view.Ascends() && high-low > t.to-t.from && (high-low)/t.view.RunsIn(t.to-t.from) < sieveStride {
		return f.sieve(t.view, data, position)
	}
	for offset, length := range runs {
		n, err := f.fetch(data[moved:][:length], offset)
		if moved += n; err != nil || n < length {
			return moved, err
		}
	}
	return moved, nil
}

// sieve reads whole stretches of the file, and picks the view's bytes from them.
func (f *File) sieve(v *view, data []byte, position int) (moved int, err error) {
	stage := borrow()
	defer stage.release()
	end := position + len(data)
	for high := v.Offset(end-1) + 1; moved < len(data); {
		start := v.Offset(position + moved)
		window := stage.sized(min(chunkSize, high-start))
		n, err := f.fetch(window, start)
		reached := v.Reach(position+moved, end, start+n) - position
		v.Gather(window, start, data[moved:reached], position+moved)
		if moved = reached; err != nil || n < len(window) {
			return moved, err
		}
	}
	return moved, nil
}

// store writes all of data, or fails.
func (f *File) store(data []byte, offset int) error {
	_, err := f.storage.WriteAt(data, int64(offset))
	f.unsynced.Store(true)
	return f.noteLoss(err)
}

// fetch fills data, except at the end of the file.
func (f *File) fetch(data []byte, offset int) (int, error) {
	n, err := f.storage.ReadAt(data, int64(offset))
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, classified(err)
}
