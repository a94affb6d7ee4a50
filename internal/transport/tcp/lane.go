package tcp

import (
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/reliable"
)

// A lane is one connection of a link.
type lane struct {
	link   *link
	number uint64
	route  route
	socket polled.Socket // nil once closed
	stream *reliable.Lane

	blocked bool  // the socket is full
	broken  error // of a write; reading goes on to the end
}

// A route is the interface at each end of a lane.
type route struct{ own, peers uint16 }

// write makes one write, and reports whether any bytes left.
func (n *lane) write(pieces bool) bool {
	if n.blocked || n.broken != nil {
		return false
	}
	return n.tryWrite(pieces)
}

func (n *lane) tryWrite(pieces bool) bool {
	l := n.link
	l.vector = n.stream.Output(l.vector[:0], pieces)
	if len(l.vector) == 0 {
		return false
	}
	written, err := n.socket.Write(l.vector)
	clear(l.vector)
	n.stream.Wrote(written)
	n.broken = err
	if blocked := written == 0 && err == nil; blocked != n.blocked {
		n.blocked = blocked
		n.socket.WatchWrites(blocked)
	}
	return written > 0
}

// serve resumes writing, reads, and reports whether anything moved.
func (n *lane) serve(woken bool) (moved bool) {
	l := n.link
	if n.socket == nil || l.cause != nil {
		return false
	}
	if n.blocked && woken && n.tryWrite(false) {
		l.enlist()
		moved = true
	}
	for range roundsPerPoll {
		space := n.stream.Space()
		count, err := n.socket.Read(space)
		if !n.take(count) {
			return true
		}
		if err != nil {
			l.lose(n, err)
			return true
		}
		if count < len(space) {
			return moved || count > 0
		}
		moved = true
	}
	l.transport.sockets.Signal(n) // more may wait where the poller cannot see it
	return true
}

// take passes on what was read, and reports whether the link lives.
func (n *lane) take(count int) bool {
	l := n.link
	switch err := n.stream.Filled(count); {
	case errors.Is(err, reliable.ErrGoodbye):
		l.doom("has left", err)
	case err != nil:
		l.doom("cannot be understood", err)
	case count > 0:
		l.channel.Collect()
		if n.stream.OwesOutput() {
			l.enlist()
		}
	}
	return l.cause == nil
}

func (n *lane) close() {
	n.socket.Close()
	n.socket = nil
}

// lose drops a lane that has failed, and replaces it if it was the last.
func (l *link) lose(n *lane, err error) {
	if l.lastBreak = n.broken; n.broken == nil {
		l.lastBreak = err
	}
	l.drop(n)
	l.reconnect()
}

func (l *link) drop(n *lane) {
	n.close()
	l.lanes = slices.DeleteFunc(l.lanes, func(other *lane) bool { return other == n })
	l.channel.RemoveLane(n.stream)
	l.needPoll()
}
