package tcp

import (
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/reliable"
)

// A rail is one connection of a link.
type rail struct {
	link   *link
	number uint64
	route  route
	socket polled.Socket // nil once closed
	stream *reliable.Rail

	blocked bool  // the socket is full
	broken  error // of a write; reading goes on to the end
	nagle
	unlockedWrite
	readPutOff, writePutOff bool
}

// A route is the interface at each end of a rail.
type route struct{ own, peers uint16 }

// write makes one write, and reports whether any bytes left.
func (r *rail) write(pieces bool) bool { return !r.blocked && r.tryWrite(pieces) }

func (r *rail) tryWrite(pieces bool) bool {
	t := r.link.transport
	if r.broken != nil || r.writingUnlocked || r.writePutOff {
		return false
	}
	t.vector = r.stream.Output(t.vector[:0], pieces)
	if len(t.vector) == 0 || t.polling && r.putsOff(t.vector[len(t.vector)-1], &r.writePutOff) {
		clear(t.vector)
		return false
	}
	written, err := r.socket.Write(t.vector)
	clear(t.vector)
	if written > 0 && !r.gathering {
		r.ackDue = false
	}
	return r.wrote(written, err)
}

func (r *rail) wrote(written int, err error) bool {
	r.stream.Wrote(written)
	r.broken = err
	if blocked := written == 0 && err == nil; blocked != r.blocked {
		r.blocked = blocked
		r.socket.WatchWrites(blocked)
	}
	return written > 0
}

// serve resumes writing, reads, and reports whether anything moved.
func (r *rail) serve(woken bool) (moved bool) {
	l := r.link
	if r.socket == nil || l.channel.Lost() {
		return false
	}
	if r.blocked && woken && r.tryWrite(false) {
		l.markPending()
		moved = true
	}
	for round := 0; l.transport.mayRepeat(round); round++ {
		if l.readingUnlocked || r.readPutOff || r.putsOff(r.stream.SinkSpace(), &r.readPutOff) {
			return moved
		}
		space := r.stream.Space()
		count, err := r.socket.Read(space)
		if !r.take(count) {
			return true
		}
		if err != nil {
			l.lose(r, err)
			return true
		}
		if count < len(space) {
			return moved || count > 0
		}
		moved = true
	}
	l.transport.sockets.Signal(r) // more may wait where the poller cannot see it
	return true
}

// take passes on what was read, and reports whether the rail lives.
func (r *rail) take(count int) bool {
	l := r.link
	switch err := r.stream.Filled(count); {
	case errors.Is(err, reliable.ErrGoodbye):
		l.markLost("has left", err)
	case errors.Is(err, reliable.ErrSuspended):
		l.peerSuspends(r)
		return false
	case err != nil:
		l.markLost("cannot be understood", err)
	case count > 0:
		l.touch()
		l.missedPoll = true
		r.noteInput()
		l.channel.Collect()
		if r.stream.OwesOutput() || l.state >= evicted {
			l.markPending()
		}
	}
	return !l.channel.Lost()
}

func (r *rail) close() {
	r.inKernel.Lock()
	defer r.inKernel.Unlock()
	r.socket.Close()
	r.socket = nil
}

// lose drops a rail that has failed, and replaces it if it was the last.
func (l *link) lose(r *rail, err error) {
	if l.lastBreak = r.broken; r.broken == nil {
		l.lastBreak = err
	}
	l.drop(r)
	l.reconnect()
}

func (l *link) drop(r *rail) {
	r.close()
	l.rails = slices.DeleteFunc(l.rails, func(other *rail) bool { return other == r })
	l.channel.RemoveRail(r.stream)
	l.needPoll()
}
