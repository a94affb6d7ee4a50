package shm

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A large contiguous body is copied once, by process_vm_readv and writev. Both
// sides claim blocks of it, so both cores copy, and a side that is busy
// elsewhere holds nothing up. If the system refuses any block, the whole body
// goes in chunks instead, as do all later ones.

const (
	directThreshold = 256 << 10
	directBlock     = 1 << 20

	// directStreams is how many of the oldest streams are worked on, so that the
	// side that ends its last block first need not wait for the other.
	directStreams = 2
)

// directFrom returns the least size that is copied directly. Two copies through
// a ring are faster than a system call that pins pages, but a queue takes few chunks at a time.
func (w *writer) directFrom() int {
	if w.Cells == nil {
		return 2 * maxBody
	}
	return directThreshold
}

// pulls reports whether a reader had better do all of a copy. Chunks would have the
// writer do half, but it has no core to spare, or likely a body of ours to read.
func (t *Transport) pulls() bool { return t.oversubscribed || len(t.busy) > 0 }

// directCopy is the shared state of the copy of one stream. It lies in the writer's mailbox.
type directCopy struct {
	target  atomic.Uint64 // the address of the sink, once blocks may be claimed
	claimed atomic.Uint64 // blocks
	copied  atomic.Uint64 // blocks, whether refused or not
	refused atomic.Uint64 // not 0 once any block was
	pulled  atomic.Uint64 // bytes that the reader has already, if the rest is to come in chunks
	outcome atomic.Uint64 // the reader's last store
}

// The outcomes.
const (
	undecided = iota
	landed
	inChunks
)

func (m mailbox) directCopyAt(offset uint32) *directCopy {
	return (*directCopy)(unsafe.Pointer(m.fragmentAt(offset)))
}

// addressOf is sound because sources and sinks keep their memory in place.
func addressOf(memory []byte) uint64 { return uint64(uintptr(unsafe.Pointer(&memory[0]))) }

// blockOf gives both sides a share, unless that is not worth a second system call.
func blockOf(size int) int { return min(directBlock, max(32<<10, size-size/2)) }

func blocksIn(size int) uint64 { return uint64((size + blockOf(size) - 1) / blockOf(size)) }

func (d *directCopy) unclaimed(size int) bool {
	return d.target.Load() != 0 && d.claimed.Load() < blocksIn(size)
}

// copyBlock copies the next block, if there is one, between memory and a peer's at remote.
// One process of a pair always works from the front and the other from the back, so a buffer
// that is used again finds each part in the cache of the core that copies it.
func (d *directCopy) copyBlock(call uintptr, with *peer, memory []byte, remote uint64, taken *int) bool {
	blocks, block := blocksIn(len(memory)), *taken
	if d.claimed.Add(1) > blocks {
		return false
	}
	if *taken++; with.fromBack {
		block = int(blocks) - 1 - block
	}
	offset := block * blockOf(len(memory))
	size := min(blockOf(len(memory)), len(memory)-offset)
	if !with.copyAcross(call, memory[offset:][:size], remote+uint64(offset)) {
		d.refused.Store(1)
	}
	d.copied.Add(1)
	return true
}

// A crossing is one system call that copies. A transport makes one at a time.
type crossing struct {
	underway  bool // so the host's lock may be free, and no stream may be ended from outside
	call, pid uintptr
	local     unix.Iovec
	far       unix.RemoteIovec
	whole     bool
	run       func() // cross, made once
}

func (c *crossing) cross() {
	n, _, errno := unix.RawSyscall6(c.call, c.pid, uintptr(unsafe.Pointer(&c.local)), 1, uintptr(unsafe.Pointer(&c.far)), 1, 0)
	c.whole, c.local.Base = errno == 0 && int(n) == c.far.Len, nil
}

// copyAcross may release the host's lock, so queues of streams may move meanwhile.
func (p *peer) copyAcross(call uintptr, memory []byte, remote uint64) bool {
	t := p.writer.transport
	c := &t.crossing
	c.call, c.pid, c.local.Base, c.far = call, uintptr(p.pid), &memory[0], unix.RemoteIovec{Base: uintptr(remote), Len: len(memory)}
	c.local.SetLen(len(memory))
	c.underway = true
	t.host.Unlocked(c.run)
	c.underway = false
	t.addChore() // for whoever has armed meanwhile: no peer rings for this block, and the caller may poll no more
	return c.whole
}

// copyNext copies one block of any stream. It must be the last act of a poll.
func (t *Transport) copyNext() (moved bool) {
	if t.crossing.underway || t.closed {
		return false
	}
	t.goroutines.Add(1) // so that Close keeps the memory mapped
	defer t.goroutines.Done()
	return slices.ContainsFunc(t.copying, (*reader).copyNext) || slices.ContainsFunc(t.busy, (*writer).copyNext)
}

// offer makes a stream one that the reader may copy directly, if that is worth it.
func (w *writer) offer(s *outStream) (offered bool) {
	l := &w.transport.pool
	if w.failure == nil && w.peer.mayCopy && len(s.memory) >= w.directFrom() {
		s.direct, offered = l.lend(copyClass, w.peer)
	}
	if offered {
		*l.mailbox.directCopyAt(s.direct) = directCopy{}
	}
	return offered
}

func (w *writer) pumpDirect() (moved bool) {
	l, s := &w.transport.pool, w.streams.Front()
	d := l.mailbox.directCopyAt(s.direct)
	if outcome := d.outcome.Load(); outcome != undecided {
		w.peer.mayCopy = w.peer.mayCopy && d.refused.Load() == 0
		l.freeAt(s.direct)
		if s.direct, s.written = 0, int(d.pulled.Load()); outcome == landed {
			w.streams.Pop().source.Release(nil)
		}
		return true
	}
	return false
}

func (w *writer) copyNext() (moved bool) {
	s, d := w.unclaimed()
	if s != nil && d.copyBlock(unix.SYS_PROCESS_VM_WRITEV, w.peer, s.memory, d.target.Load(), &s.blocks) {
		w.peer.wake(wakeForUrgent)
	}
	return s != nil
}

// unclaimed returns a stream of which the writer can copy a block, or nil.
func (w *writer) unclaimed() (*outStream, *directCopy) {
	for i := range min(w.streams.Len(), directStreams) {
		s := &w.streams.All()[i]
		if d := w.transport.pool.mailbox.directCopyAt(s.direct); d != nil && w.peer.mayCopy && d.unclaimed(len(s.memory)) {
			return s, d
		}
	}
	return nil, nil
}

func (w *writer) blocksCopied() uint64 {
	if d := w.transport.pool.mailbox.directCopyAt(w.streams.Peek().direct); d != nil {
		return d.copied.Load()
	}
	return 0
}

func (w *writer) directStalled() bool {
	work, _ := w.unclaimed()
	return work == nil && w.transport.pool.mailbox.directCopyAt(w.streams.Front().direct).outcome.Load() == undecided
}

// answerOffer decides how a stream will move: both sides copy it to the sink's
// memory, the reader pulls it for a sink that has none, or it comes in chunks.
func (r *reader) answerOffer(s *inStream) {
	if r.peer.mayCopy && s.sink != nil {
		s.memory = s.sink.Bytes()
	}
	switch {
	case s.memory != nil:
		s.direct.target.Store(addressOf(s.memory))
		r.peer.wake(wakeForUrgent)
	case !r.peer.mayCopy || s.sink == nil || !r.transport.pulls():
		r.decide(s, inChunks)
		return
	}
	r.startCopying()
}

func (r *reader) decide(s *inStream, outcome uint64) {
	r.peer.mayCopy = r.peer.mayCopy && s.direct.refused.Load() == 0
	s.direct.pulled.Store(uint64(s.read))
	s.direct.outcome.Store(outcome)
	s.direct = nil
	r.peer.wake(wakeForUrgent)
}

func (r *reader) startCopying() {
	if t := r.transport; !r.copying {
		r.copying, t.copying = true, append(t.copying, r)
		t.addChore()
	}
}

func (r *reader) hasCopy() bool {
	return !r.deaf && !r.streams.Empty() && r.streams.Front().direct != nil
}

func (r *reader) copyNext() (moved bool) {
	if !r.hasCopy() {
		return false
	}
	if r.streams.Front().memory == nil {
		r.pull()
		return true
	}
	s := r.unclaimed()
	if s != nil {
		s.direct.copyBlock(unix.SYS_PROCESS_VM_READV, r.peer, s.memory, s.address, &s.blocks)
	}
	return s != nil
}

// pollDirect ends the oldest stream if all its blocks are copied.
func (r *reader) pollDirect() (moved bool) {
	switch s := r.streams.Front(); {
	case s.memory == nil, s.direct.copied.Load() < blocksIn(s.size):
		return false
	case s.direct.refused.Load() != 0:
		r.decide(s, inChunks)
	default:
		r.decide(s, landed)
		r.land(nil)
	}
	return true
}

// unclaimed returns a stream of which the reader can copy a block, or nil.
func (r *reader) unclaimed() *inStream {
	for i := range min(r.streams.Len(), directStreams) {
		if s := &r.streams.All()[i]; s.direct != nil && s.direct.unclaimed(s.size) {
			return s
		}
	}
	return nil
}

// bounces holds the memory that a body passes through when it is pulled.
var bounces = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// pull reads the next piece of the oldest stream for a sink that has no memory,
// as one that reduces. The writer, which may not be running, has no part in it.
// After a refusal chunks carry on from the same place.
func (r *reader) pull() {
	s := r.streams.Front()
	bounce := bounces.Get().(*[128 << 10]byte)
	defer bounces.Put(bounce)
	piece := bounce[:min(len(bounce), s.size-s.read)]
	whole := r.peer.copyAcross(unix.SYS_PROCESS_VM_READV, piece, s.address+uint64(s.read))
	if r.transport.closed {
		return
	}
	if s = r.streams.Front(); !whole {
		s.direct.refused.Store(1)
		r.decide(s, inChunks)
		return
	}
	s.sink.Unpack(piece, s.read)
	if s.read += len(piece); s.read == s.size {
		r.decide(s, landed)
		r.land(nil)
	}
}

func (r *reader) directStalled() bool {
	if !r.hasCopy() {
		return true
	}
	s := r.streams.Front()
	return s.memory != nil && r.unclaimed() == nil && s.direct.copied.Load() < blocksIn(s.size)
}
