package shm

import (
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// reserveFragment returns the room for the next frame in the peer's queue, unless the pool is short.
func (w *writer) reserveFragment(header, body int) (headerRoom, bodyRoom []byte, ok bool) {
	if !w.peer.connected() {
		return nil, nil, false
	}
	l, c := &w.transport.pool, classFor(body)
	if w.reserved, ok = l.lend(c, w.peer); !ok && w.transport.noteShortage(shortOfFragments) {
		w.reserved, ok = l.lend(c, w.peer)
	}
	if !ok {
		l.remind(c, w.peer)
		return nil, nil, false
	}
	return l.mailbox.frameAt(w.reserved, header, body)
}

func (w *writer) enqueue(kind cellKind, header, body int) {
	f := w.transport.pool.mailbox.fragmentAt(w.reserved)
	f.stamp = stamp(0, kind, header, body)
	w.peer.mailbox.inbound.push(f, reference(w.peer.ourNumber, w.reserved))
}

type arrival struct {
	from   *peer
	offset uint32
}

var errQueueDamaged = resource.Exhausted(errors.New("this process's shared memory is damaged"))

// pollQueue delivers all that the inbound queue holds, oldest first.
func (t *Transport) pollQueue() {
	arrivals := t.arrivals[:0]
	for name := t.polled.Inbound.Swap(0); name != 0; {
		number, offset := name>>32, uint32(name)
		if number >= uint64(len(t.numbered)) || t.numbered[number].mailbox.fragmentAt(offset) == nil {
			t.end(t.peer(t.id.Self), errQueueDamaged)
			return
		}
		arrivals = append(arrivals, arrival{t.numbered[number], offset})
		name = t.numbered[number].mailbox.fragmentAt(offset).older
	}
	for _, a := range slices.Backward(arrivals) {
		f := a.from.mailbox.fragmentAt(a.offset)
		a.from.reader.takeFragment(f, a.offset)
		a.from.mailbox.returned.push(f, uint64(a.offset))
		a.from.wake(shortOfFragments)
	}
	t.arrivals = arrivals
}

func (r *reader) takeFragment(f *fragment, offset uint32) {
	kind, headerSize, bodySize := unstamp(f.stamp)
	header, body, ok := r.peer.mailbox.frameAt(offset, headerSize, bodySize)
	switch r.dequeued++; {
	case r.deaf:
	case !ok:
		r.damaged()
	case kind == switchCell:
		r.switchRing(bodySize > 0)
	default:
		r.take(kind, header, body)
		r.countQueued()
	}
}
