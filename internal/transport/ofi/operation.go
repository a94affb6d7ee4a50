package ofi

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/registry"
)

// An operation is a fabric.Op with what it holds until it ends.
type operation struct {
	fabric.Op
	link         *link // nil for a receive, until its sender is known
	buffer       *buffer
	registration *registry.Registration // of the user's memory

	transfer *transfer // of a read or write
	offset   int       // in the transfer's body
	replayed bool
}

type operations struct {
	unused      []*operation
	completions []fabric.Completion
	ended       []*operation // receives, reads and writes that wait for Poll
	posts       int          // ever, but for receives
	goodbyes    int          // posted and not ended
}

func (t *Transport) newOperation(kind fabric.Kind, l *link) (o *operation) {
	if n := len(t.unused); n > 0 {
		o, t.unused = t.unused[n-1], t.unused[:n-1]
	} else {
		o = new(operation)
	}
	o.Kind, o.Owner, o.link = kind, o, l
	if l != nil {
		o.Peer = l.target
	}
	return o
}

// use makes the first bytes of a buffer the operation's memory.
func (o *operation) use(b *buffer, size int) {
	o.buffer, o.Memory, o.Region = b, b.bytes[:size], b.registration.Region()
}

func (t *Transport) recycle(o *operation) {
	o.buffer.release()
	o.registration.Release()
	*o = operation{}
	t.unused = append(t.unused, o)
}

// postReady posts the link's operations in order, and reports whether the provider took all.
func (l *link) postReady() bool {
	t := l.transport
	for l.ready.Len() > 0 && l.cause == nil {
		err := t.fabric.Post(&l.ready.Peek().Op)
		if err != nil && errors.Is(err, fabric.ErrAgain) {
			return false
		}
		t.posts++
		if o := l.ready.Pop(); err != nil {
			t.failed(o, err)
		}
	}
	return l.cause == nil
}

// reap takes completions from the fabric. It does not call the host, and so serves outside Poll too.
func (t *Transport) reap() bool {
	t.counts.polls++
	t.completions = t.fabric.Reap(t.completions[:0])
	for _, c := range t.completions {
		switch o := c.Op.Owner.(*operation); {
		case o.Kind == fabric.Receive:
			t.received(o, c)
		case c.Err != nil:
			t.failed(o, c.Err)
		case o.Kind == fabric.Send:
			t.sent(o)
		default:
			t.ended = append(t.ended, o)
		}
	}
	if len(t.completions) == 0 {
		return false
	}
	if len(t.pending)+len(t.ended) > 0 {
		t.announceWork() // buffers, credit or room in the provider may be back
	}
	return true
}

func (t *Transport) sent(o *operation) {
	if parseHead(o.Memory).flags&goodbye != 0 {
		t.goodbyes--
	}
	t.recycle(o)
}

// failed replays an operation once. That is harmless if the first try took effect:
// the peer drops a packet that it has, and a read or write is not reported until it succeeds.
func (t *Transport) failed(o *operation, err error) {
	l := o.link
	if !o.replayed && l.cause == nil {
		o.replayed = true
		t.counts.replays++
		l.ready.Push(o)
		l.markPending()
		return
	}
	l.markLost(fmt.Errorf("is lost: a %v over libfabric's provider %s failed twice: %w", o.Kind, t.info.Provider, err))
	t.drop(o)
}

// drop ends an operation of a lost link.
func (t *Transport) drop(o *operation) {
	if o.Kind == fabric.Send {
		t.sent(o)
		return
	}
	o.link.accesses--
	t.recycle(o)
}

// deliver hands to the host what has ended.
func (t *Transport) deliver() bool {
	if len(t.ended) == 0 {
		return false
	}
	for _, o := range t.ended {
		if o.Kind == fabric.Receive {
			o.link.takePacket(o.Memory)
			t.endReceive(o)
		} else {
			o.link.accessEnded(o)
		}
	}
	t.ended = t.ended[:0]
	return true
}

// endReceive frees the buffer, which the next Poll posts again: a reply goes first.
func (t *Transport) endReceive(o *operation) {
	t.receiving[o.Tag].active--
	t.recycle(o)
}
