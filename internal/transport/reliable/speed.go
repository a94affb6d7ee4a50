package reliable

import (
	"time"

	"github.com/navette-mpi/navette/internal/transport"
)

const (
	minPiece    = 32 << 10
	pieceTime   = time.Millisecond
	assumedRate = 32e6                   // bytes per second, until a rail is measured
	memory      = 200 * time.Millisecond // of busy time over which a rate is averaged
	staleAfter  = 100 * time.Millisecond // of idleness
)

// speed measures a rail while it has timed pieces under way.
type speed struct {
	timedOut, confirmed uint64 // bytes
	since               time.Duration
	bytes               float64
	busy                time.Duration
}

func (s *speed) load(size int, now time.Duration) {
	if s.timedOut == s.confirmed {
		s.since = now
	}
	s.timedOut += uint64(size)
}

// confirm takes the peer's count of the timed bytes that this rail brought.
func (s *speed) confirm(total uint64, now time.Duration) error {
	if total < s.confirmed || total > s.timedOut {
		return malformed("a receipt for %d bytes of %d", total, s.timedOut)
	}
	if s.busy > memory {
		s.bytes, s.busy = s.bytes/2, s.busy/2
	}
	s.bytes += float64(total - s.confirmed)
	s.busy += now - s.since
	s.confirmed, s.since = total, now
	return nil
}

func (s *speed) rate() float64 {
	if s.busy <= 0 {
		return assumedRate
	}
	return s.bytes / s.busy.Seconds()
}

func (s *speed) pieceSize() int {
	return int(min(max(s.rate()*pieceTime.Seconds(), minPiece), maxPiece)) &^ (transport.Granule - 1)
}

// finish estimates the seconds after which a small piece would have arrived.
func (s *speed) finish() float64 { return float64(s.timedOut-s.confirmed+minPiece) / s.rate() }

// isSoonest reports whether no rail would deliver a piece before l. A rail
// that has long been passed over gets one anyway, in case it has become faster.
func (l *Rail) isSoonest(rails []*Rail, now time.Duration) bool {
	if l.timedOut == l.confirmed && (l.timedOut == 0 || now-l.since > staleAfter) {
		return true
	}
	own := l.finish()
	for _, other := range rails {
		if other != l && other.finish() < own {
			return false
		}
	}
	return true
}
