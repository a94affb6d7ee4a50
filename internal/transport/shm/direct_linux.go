package shm

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A large contiguous body is copied once, by process_vm_readv and writev. Both
// sides claim blocks of it, so both cores copy, and a side that is busy
// elsewhere holds nothing up. If the system refuses any block, the whole body
// goes through the ring instead, as do all later ones.

var (
	directThreshold = 512 << 10
	directBlock     = 256 << 10
)

// directFrom returns the least size that is copied directly. Through the ring
// both sides work at once, which gains nothing where they share cores.
func (t *Transport) directFrom() int {
	if t.oversubscribed {
		return t.dataSize / 2
	}
	return directThreshold
}

// pulls reports whether a reader had better do all of a copy. The ring would have the
// writer do half, but it has no core to spare, or likely a body of ours to read.
func (t *Transport) pulls() bool { return t.oversubscribed || len(t.busy) > 0 }

// directCopy is the shared state of the copy of the oldest stream. Streams are
// numbered from 0 on both sides.
type directCopy struct {
	target  atomic.Uint64 // the address of the sink
	claims  atomic.Uint64 // a stream's number from 1 in the high half, then its next block
	copied  atomic.Uint64 // blocks, whether refused or not
	refused atomic.Uint64 // not 0 once any block was
	landed  atomic.Uint64 // the number from 1 of the last stream copied directly
	viaRing atomic.Uint64 // and of the last one whose offer was declined
	pulled  atomic.Uint64 // bytes of that one which the reader has already
}

// addressOf is sound because sources and sinks keep their memory in place.
func addressOf(memory []byte) uint64 { return uint64(uintptr(unsafe.Pointer(&memory[0]))) }

// blockOf gives both sides a share, unless that is not worth a second system call.
func blockOf(size int) int { return min(directBlock, max(32<<10, size-size/2)) }

func blocksIn(size int) uint64 { return uint64((size + blockOf(size) - 1) / blockOf(size)) }

func (d *directCopy) unclaimed(stream uint64, size int) (claims uint64, ok bool) {
	claims = d.claims.Load()
	return claims, uint32(claims>>32) == uint32(stream+1) && uint64(uint32(claims)) < blocksIn(size)
}

// claim takes the next block of a stream and returns its offset.
func (d *directCopy) claim(stream uint64, size int) (offset int, ok bool) {
	for {
		claims, ok := d.unclaimed(stream, size)
		if !ok || d.claims.CompareAndSwap(claims, claims+1) {
			return int(uint32(claims)) * blockOf(size), ok
		}
	}
}

// copyBlock copies the block at offset between memory and the peer's at remote, and counts it.
func (d *directCopy) copyBlock(call uintptr, pid int, memory []byte, remote uint64, offset int) {
	size := min(blockOf(len(memory)), len(memory)-offset)
	if !copyAcross(call, pid, memory[offset:][:size], remote+uint64(offset)) {
		d.refused.Store(1)
	}
	d.copied.Add(1)
}

func copyAcross(call uintptr, pid int, memory []byte, remote uint64) bool {
	local := unix.Iovec{Base: &memory[0]}
	local.SetLen(len(memory))
	far := unix.RemoteIovec{Base: uintptr(remote), Len: len(memory)}
	n, _, errno := unix.RawSyscall6(call, uintptr(pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&far)), 1, 0)
	return errno == 0 && int(n) == len(memory)
}

// bounces holds the memory that a body passes through when it is pulled.
var bounces = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// pull reads the next piece of the oldest stream for a sink that has no memory,
// as one that reduces. The writer, which may not be running, has no part in it.
// After a refusal the ring carries on from the same place.
func (r *reader) pull() {
	s, d := r.streams.Front(), &r.control.direct
	bounce := bounces.Get().(*[128 << 10]byte)
	defer bounces.Put(bounce)
	piece := bounce[:min(len(bounce), s.size-s.read)]
	if !copyAcross(unix.SYS_PROCESS_VM_READV, r.pid, piece, s.address+uint64(s.read)) {
		d.refused.Store(1)
		r.answerOffer()
		return
	}
	s.sink.Unpack(piece, s.read)
	if s.read += len(piece); s.read == s.size {
		r.landDirect()
	}
}

// answerOffer decides how the stream that has become the oldest will move.
func (r *reader) answerOffer() {
	s, d := r.streams.Front(), &r.control.direct
	if s.address == 0 {
		return
	}
	allowed := r.mayCopy && s.sink != nil && d.refused.Load() == 0
	r.pulling = allowed && r.transport.pulls() && s.sink.Bytes() == nil
	if r.copying = r.pulling || allowed && s.sink.Bytes() != nil; r.pulling {
		return
	}
	if r.copying {
		d.target.Store(addressOf(s.sink.Bytes()))
		d.copied.Store(0)
		d.claims.Store((r.landed + 1) << 32)
	} else {
		d.pulled.Store(uint64(s.read))
		d.viaRing.Store(r.landed + 1)
	}
	r.wake(&r.control.writerAsleep)
}

func (r *reader) pollDirect() (moved bool) {
	if r.pulling {
		r.pull()
		return true
	}
	s, d := r.streams.Front(), &r.control.direct
	offset, moved := d.claim(r.landed, s.size)
	if moved {
		d.copyBlock(unix.SYS_PROCESS_VM_READV, r.pid, s.sink.Bytes(), s.address, offset)
	}
	if d.copied.Load() < blocksIn(s.size) {
		return moved
	}
	if d.refused.Load() != 0 {
		r.answerOffer()
	} else {
		r.landDirect()
	}
	return true
}

func (r *reader) landDirect() {
	r.copying = false
	r.control.direct.landed.Store(r.landed + 1)
	r.wake(&r.control.writerAsleep)
	r.land(nil)
}

func (r *reader) directStalled() bool {
	d, size := &r.control.direct, r.streams.Front().size
	_, work := d.unclaimed(r.landed, size)
	return !r.pulling && !work && d.copied.Load() < blocksIn(size)
}

// outcome returns what the reader has decided about a stream on offer.
func (d *directCopy) outcome(stream uint64) (landed, viaRing bool) {
	// The reader cannot pass a declined stream before the writer has sent it.
	return d.landed.Load() > stream, d.viaRing.Load() == stream+1
}

func (w *writer) pumpDirect(s *outStream) (moved bool) {
	d := &w.control.direct
	switch landed, viaRing := d.outcome(w.released); {
	case landed:
		w.releaseOldest(nil)
		return true
	case viaRing:
		s.direct, s.written, w.mayCopy = false, int(d.pulled.Load()), d.refused.Load() == 0
		return true
	}
	offset, moved := d.claim(w.released, len(s.memory))
	if moved {
		d.copyBlock(unix.SYS_PROCESS_VM_WRITEV, w.pid, s.memory, d.target.Load(), offset)
		w.wake(&w.control.readerAsleep)
	}
	return moved
}

func (w *writer) directStalled(s *outStream) bool {
	landed, viaRing := w.control.direct.outcome(w.released)
	_, work := w.control.direct.unclaimed(w.released, len(s.memory))
	return !landed && !viaRing && !work
}
