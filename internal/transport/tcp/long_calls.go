package tcp

import "github.com/navette-mpi/navette/internal/transport/reliable"

// While other threads want the host's lock, Poll puts off the reads and writes that move a large
// piece between a socket and the program's memory. It makes them last and without the lock, when
// it is in the middle of nothing, so those threads may call anything meanwhile, Poll and Close too.

// putsOff reports whether the call for some bytes is left to the end of Poll, and if so sets a mark.
func (r *rail) putsOff(bytes []byte, mark *bool) bool {
	t := r.link.transport
	if len(bytes) <= reliable.MaxBody || t.encrypts || t.threads == nil || !t.threads.Contended() {
		return false
	}
	*mark, t.putOff = true, append(t.putOff, r)
	return true
}

func (t *Transport) makeLongCalls() (moved bool) {
	rails := t.putOff
	t.putOff = nil
	for _, r := range rails {
		if r.writePutOff {
			moved = r.writeLong() || moved
		} else if r.readPutOff {
			moved = r.readLong() || moved
		}
		t.flushPending()
	}
	return moved
}

func (r *rail) usable() bool { return r.socket != nil && !r.link.channel.Lost() }

// writeLong goes on until the socket is full, or has all that the rail has gathered.
func (r *rail) writeLong() (moved bool) {
	r.writePutOff = false
	for r.usable() && r.stream.Writing() && r.beginWrite() {
		if r.link.transport.threads.Unlocked(r.writeInKernel); !r.endWrite() {
			break
		}
		moved = true
	}
	if moved {
		r.link.needPoll()
	}
	return moved
}

func (r *rail) readLong() (moved bool) {
	l, t := r.link, r.link.transport
	if r.readPutOff = false; !r.usable() || l.readingUnlocked {
		return false
	}
	var count int
	var err error
	space := r.stream.SinkSpace()
	if space != nil {
		l.readingUnlocked = true
		r.inKernel.RLock()
		t.threads.Unlocked(func() {
			defer r.inKernel.RUnlock()
			count, err = r.socket.Read(space)
		})
		l.readingUnlocked = false
	}
	for _, other := range l.rails {
		if other != r || count == len(space) {
			t.sockets.Signal(other) // its input may wait where the poller cannot see it
		}
	}
	if space == nil || !r.usable() { // what was read of a rail that is gone comes again
		return false
	}
	t.polling = true
	if r.take(count) && err != nil {
		l.lose(r, err)
	}
	t.polling = false
	return count > 0 || err != nil
}
