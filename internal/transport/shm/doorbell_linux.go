package shm

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A process is rung by a datagram to its doorbell socket. Two words in its mailbox say when.
// Each is stored before the state is read, and peers do the reverse, so one side notices.

// The bits of the doorbell word, which every send reads and which seldom changes.
const (
	wakeForFrames    = 1 << iota // the process is asleep
	wakeForUrgent                // it is asleep or expectant
	shortOfRing                  // it holds frames back for want of room in some ring
	shortOfFragments             // or of fragments

	wakeForRoom = wakeForUrgent | shortOfRing
)

// The values of the presence word, which changes with every wait, and which peers read only to ring.
const (
	away    = iota
	polling // no datagram is needed
	asked   // it is polling, and must look again as it leaves
	rung    // a datagram is on its way
)

type doorbell struct {
	armed      uint32 // the bits that were set for sleeping or expecting
	short      uint32 // the bits that are set for want of room
	awaited    []*peer
	secondLook *time.Timer
}

// wake rings a peer that has asked for that by one of some bits.
func (p *peer) wake(bits uint32) {
	if p.mailbox.asleep.Load()&bits != 0 {
		p.ring()
	}
}

// ring sees to it that the peer polls once more.
func (p *peer) ring() {
	m := p.mailbox
	if m.asleep.Load()&wakeForUrgent != 0 {
		m.asleep.And(^uint32(wakeForFrames | wakeForUrgent))
	}
	for {
		switch was := m.presence.Load(); {
		case was == polling && m.presence.CompareAndSwap(was, asked), was == asked, was == rung:
			return
		case was != polling && m.presence.CompareAndSwap(was, rung):
			p.sendRing()
			return
		}
	}
}

// sendRing may find either socket full, and then leaves the ring to the pulse check.
func (p *peer) sendRing() {
	t := p.writer.transport
	if p.cause != nil || t.closed {
		return
	}
	if p.unrung = p.name.socket(doorbellPrefix).ring(t.ringer) == unix.EAGAIN; p.unrung {
		t.keepChecking()
	}
}

// listen turns rings into wake-ups until the socket is closed.
func (t *Transport) listen() {
	raw, _ := t.bell.SyscallConn() // which fails only without a file
	_ = raw.Read(func(bell uintptr) bool {
		for t.takeRing(bell) {
			t.host.Wake()
		}
		return false
	})
}

// takeRing reports whether there was one. An ordinary system call rouses Go's monitor thread from its sleep,
// and it then wakes some sixty times. Where cores are short, it is left to get up with the next pulse check.
func (t *Transport) takeRing(bell uintptr) bool {
	call := unix.Syscall6
	if t.oversubscribed && t.check.ticking.Load() {
		call = unix.RawSyscall6
	}
	_, _, errno := call(unix.SYS_RECVFROM, bell, 0, 0, 0, 0, 0) // which drops the datagram
	return errno == 0
}

// A writer does not fence between storing a stamp and reading the reader's
// doorbell word, so for some nanoseconds each can miss the other's store. A reader that
// has just gone to sleep therefore looks once more, long after.
const secondLookDelay = time.Millisecond

// Arm implements transport.Transport.
func (t *Transport) Arm() bool { return t.arm(wakeForFrames | wakeForUrgent) }

func (t *Transport) arm(bits uint32) bool {
	own := t.pool.mailbox
	own.presence.Store(away)
	t.armed = bits
	if was := own.asleep.Swap(bits | t.short); bits&^was&wakeForFrames != 0 && t.polled.Count > 0 && !sharedmem.StoreIsFenced {
		t.secondLook.Reset(secondLookDelay)
	}
	if bits&wakeForFrames != 0 {
		t.keepChecking()
	}
	return t.stalled()
}

// Disarm implements transport.Transport.
func (t *Transport) Disarm() {
	t.unarm()
	if presence := &t.pool.mailbox.presence; presence.Load() != asked {
		presence.Store(polling)
	}
}

func (t *Transport) unarm() {
	if t.armed != 0 {
		t.armed = 0
		t.pool.mailbox.asleep.Store(t.short)
	}
}

// Leave implements transport.Doorbell.
func (t *Transport) Leave(expectant bool) bool {
	if expectant {
		return t.arm(wakeForUrgent)
	}
	t.unarm()
	if was := t.pool.mailbox.presence.Swap(away); was >= asked && !t.stalled() {
		t.pool.mailbox.presence.Store(rung)
		t.host.Wake()
	}
	return true
}

// noteShortage reports whether it is news. If so, room may have been returned unannounced meanwhile.
func (t *Transport) noteShortage(bit uint32) bool {
	if t.short&bit != 0 {
		return false
	}
	t.short |= bit
	t.pool.mailbox.asleep.Or(bit)
	return true
}

func (t *Transport) endShortage() {
	if t.short != 0 {
		t.pool.mailbox.asleep.And(^t.short)
		t.short = 0
	}
}

// urgency is what a process waits for a peer to do.
type urgency struct {
	listed    bool   // among the awaited peers
	cells     uint64 // it must read so many of the ring
	fragments uint64 // and return so many
	backlog   bool   // an urgent frame is held back
	gaveRoom  bool   // which it may have a use for
	progress  uint64 // as the last Nudge saw it
	stuck     int    // Nudges since that changed
	unrung    bool   // the datagram could not be sent
}

func (p *peer) await() {
	if p.stuck = 0; !p.listed {
		t := p.writer.transport
		p.listed, t.awaited = true, append(t.awaited, p)
	}
}

// Urge implements transport.UrgentLink.
func (w *writer) Urge() {
	p := w.peer
	if w.failure != nil {
		return
	}
	p.await()
	if p.backlog = !w.backlog.Empty(); p.connected() {
		p.cells, p.fragments = w.CellsWritten, p.lent
		sharedmem.Fence()
		p.wake(wakeForUrgent)
	}
}

// roomReturned is called if the writer's doorbell word has a bit of wakeForRoom.
func (p *peer) roomReturned() {
	p.gaveRoom = true
	p.await()
	p.wake(wakeForUrgent)
}

// urgentWork also returns a number that changes whenever the peer does some.
func (p *peer) urgentWork() (has bool, progress uint64) {
	w, r := &p.writer, &p.reader
	if p.cause != nil || !p.connected() {
		return p.cause == nil && !w.idle(), 0
	}
	var seen uint64
	if w.Cells != nil {
		seen = max(w.Control.seen.Load(), w.Control.CellsRead.Load())
	}
	p.gaveRoom = p.gaveRoom && p.mailbox.asleep.Load()&shortOfRing != 0
	has = seen < p.cells || p.returned < p.fragments || !w.drained() || !r.streams.Empty() || p.gaveRoom
	return has, seen + p.returned + r.CellsRead + r.dequeued + w.blocksCopied()
}

// Nudge implements transport.Doorbell.
func (t *Transport) Nudge(insist bool) {
	t.checkIfDue()
	if len(t.awaited) == 0 {
		return
	}
	t.pool.collect()
	t.awaited = slices.DeleteFunc(t.awaited, func(p *peer) bool {
		has, progress := p.urgentWork()
		if p.listed = has; has && p.connected() {
			p.nudge(progress, insist)
		}
		return !has
	})
}

func (p *peer) nudge(progress uint64, insist bool) {
	if progress != p.progress {
		p.progress, p.stuck = progress, 0
	}
	presence := p.mailbox.presence.Load()
	switch {
	case insist && presence == rung:
		p.sendRing() // whoever rang may have died before sending
	case insist, p.stuck == 1 && presence == away:
		p.ring()
		p.gaveRoom, p.stuck = false, 2
	case p.stuck == 0:
		p.stuck = 1
	}
}
