package shm

import (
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

// directCopy is the shared state of the copy of the oldest stream. Streams are
// numbered from 0 on both sides.
type directCopy struct {
	target  atomic.Uint64 // the address of the sink
	claims  atomic.Uint64 // a stream's number from 1 in the high half, then its next block
	copied  atomic.Uint64 // blocks, whether refused or not
	refused atomic.Uint64 // not 0 once any block was
	landed  atomic.Uint64 // the number from 1 of the last stream copied directly
	viaRing atomic.Uint64 // and of the last one whose offer was declined
}

// addressOf is sound because sources and sinks keep their memory in place.
func addressOf(memory []byte) uint64 { return uint64(uintptr(unsafe.Pointer(&memory[0]))) }

func blocksIn(size int) uint64 { return uint64((size + directBlock - 1) / directBlock) }

func (d *directCopy) unclaimed(stream uint64, size int) (claims uint64, ok bool) {
	claims = d.claims.Load()
	return claims, uint32(claims>>32) == uint32(stream+1) && uint64(uint32(claims)) < blocksIn(size)
}

// claim takes the next block of a stream and returns its offset.
func (d *directCopy) claim(stream uint64, size int) (offset int, ok bool) {
	for {
		claims, ok := d.unclaimed(stream, size)
		if !ok || d.claims.CompareAndSwap(claims, claims+1) {
			return int(uint32(claims)) * directBlock, ok
		}
	}
}

// copyBlock copies the block at offset between memory and the peer's at remote, and counts it.
func (d *directCopy) copyBlock(call uintptr, pid int, memory []byte, remote uint64, offset int) {
	size := min(directBlock, len(memory)-offset)
	local := unix.Iovec{Base: &memory[offset]}
	local.SetLen(size)
	far := unix.RemoteIovec{Base: uintptr(remote) + uintptr(offset), Len: size}
	n, _, errno := unix.RawSyscall6(call, uintptr(pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&far)), 1, 0)
	if errno != 0 || int(n) != size {
		d.refused.Store(1)
	}
	d.copied.Add(1)
}

// answerOffer decides how the stream that has become the oldest will move.
func (r *reader) answerOffer() {
	s, d := r.streams.front(), &r.control.direct
	if s.address == 0 {
		return
	}
	if r.copying = r.mayCopy && s.sink != nil && s.sink.Bytes() != nil && d.refused.Load() == 0; r.copying {
		d.target.Store(addressOf(s.sink.Bytes()))
		d.copied.Store(0)
		d.claims.Store((r.landed + 1) << 32)
	} else {
		d.viaRing.Store(r.landed + 1)
	}
	r.wake(&r.control.writerAsleep)
}

func (r *reader) pollDirect() (moved bool) {
	s, d := r.streams.front(), &r.control.direct
	offset, moved := d.claim(r.landed, s.size)
	if moved {
		d.copyBlock(unix.SYS_PROCESS_VM_READV, r.pid, s.sink.Bytes(), s.address, offset)
	}
	if d.copied.Load() < blocksIn(s.size) {
		return moved
	}
	r.copying = false
	if d.refused.Load() != 0 {
		r.answerOffer()
		return true
	}
	d.landed.Store(r.landed + 1)
	r.wake(&r.control.writerAsleep)
	r.land(nil)
	return true
}

func (r *reader) directStalled() bool {
	d, size := &r.control.direct, r.streams.front().size
	_, work := d.unclaimed(r.landed, size)
	return !work && d.copied.Load() < blocksIn(size)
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
		s.direct, w.mayCopy = false, d.refused.Load() == 0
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
