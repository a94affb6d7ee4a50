package tcp

import (
	"time"

	"github.com/navette-mpi/navette/internal/transport/polled"
)

// A frame that must leave in its own call is still written at once. But in a streak
// of such writes, Nagle's algorithm is turned on: the kernel gathers them while a
// segment is unacknowledged, which makes a write several times cheaper.
//
// No thread of the sender is needed to get them out. Their packets are marked, and a
// receiver that has read a marked packet and polls again has its kernel acknowledge
// at once. So the end of a streak is one round trip late at most, and only if the
// sender does not poll, which turns the algorithm off.
const (
	streakGap     = 10 * time.Microsecond // between the writes of a streak
	longStreak    = 4
	nearRoundTrip = 250 * time.Microsecond // over longer ones the delay would outweigh the gain
)

type streak struct {
	length, lastLength int
	poll               uint // the count of polls when it began
	lastWrite          time.Duration
}

// nagle is a rail's part.
type nagle struct {
	kernel    polled.Gatherer // nil if the socket is none
	mayGather bool            // the peer acknowledges at once, and is near
	gathering bool
	ackDue    bool // the peer's kernel may be waiting for that
}

func (r *rail) prepareNagle(peerAcknowledges bool) {
	r.kernel, _ = r.socket.(polled.Gatherer)
	r.mayGather = r.kernel != nil && peerAcknowledges && r.kernel.RoundTrip() <= nearRoundTrip
}

// flushInStreak is flushFrames for a small frame of the program's, or flushUnlocking.
func (l *link) flushInStreak(unlocking bool) {
	flush := (*link).flushFrames
	if unlocking {
		flush = (*link).flushUnlocking
	}
	// A step of the streak is taken only if a write follows it.
	if len(l.rails) == 0 || !l.rails[0].mayGather || l.rails[0].writingUnlocked {
		flush(l)
		return
	}
	t, r, s := l.transport, l.rails[0], &l.streak
	if s.poll != t.polls || t.now()-s.lastWrite > streakGap || r.blocked {
		s.length, s.lastLength, s.poll = 0, s.length, t.polls
		r.endGathering()
	}
	switch s.length++; {
	case r.gathering:
	case r.stream.Marks: // so the segment that the kernel will wait for is marked
		r.gathering = true
		r.kernel.Gather(true)
	case s.length >= longStreak-1 || s.lastLength >= longStreak:
		r.stream.Marks = true
		l.markPending()
	}
	flush(l)
	s.lastWrite = t.now()
}

// endGathering sends what the kernel holds.
func (r *rail) endGathering() {
	if r.stream.Marks = false; r.gathering {
		r.gathering = false
		r.kernel.Gather(false)
	}
}

// noteInput puts the acknowledgement off until the next Poll, since a reply may carry it.
func (r *rail) noteInput() {
	if r.ackDue = r.kernel != nil && r.stream.PeerMarks(); r.ackDue {
		r.link.postpone()
	}
}

func (r *rail) acknowledge() {
	if r.ackDue {
		r.ackDue = false
		r.kernel.Acknowledge()
	}
}
