package ofi

import (
	"slices"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/registry"
)

// streams are the bodies in flight between two processes, by the id that their sender gave them.
type streams struct {
	lastID    uint64
	outgoing  map[uint64]*outgoing
	incoming  map[uint64]*incoming
	ungranted transport.Queue[*incoming]
	grants    []grant
}

type outgoing struct {
	source       transport.Source
	registration *registry.Registration // on the get path
	writes       int                    // on the put path
}

type incoming struct {
	id                    uint64
	kind                  recordKind
	sink                  transport.Sink
	size, granted, landed int
}

// A grant is a chunk that the peer may write: in the sink's own memory, or in a buffer.
type grant struct {
	stream       *incoming
	offset, size int
	registration *registry.Registration
	buffer       *buffer
}

// maxGrants is the depth of the pipeline of puts.
const maxGrants = 8

// Stream implements transport.Link.
func (l *link) Stream(header []byte, source transport.Source) {
	t := l.transport
	if l.cause != nil {
		t.inPoll(func() { source.Release(l.cause) })
		return
	}
	l.lastID++
	kind, n := announceCopy, descriptor{id: l.lastID, size: source.Len()}
	if n.size <= l.agreed.Pool {
		t.counts.frames[l.classOf(n.size)]++
		t.inPoll(func() { l.sendCopy(n.id, source) })
	} else {
		kind, n.remote = l.offer(n.id, source)
	}
	body := n.encode()
	l.add(record{kind, header, body[:]})
	l.leave(false)
}

// offer picks the path of a large body.
func (l *link) offer(id uint64, source transport.Source) (recordKind, fabric.Remote) {
	t, out := l.transport, &outgoing{source: source}
	if l.outgoing == nil {
		l.outgoing = map[uint64]*outgoing{}
	}
	l.outgoing[id] = out
	if memory := source.Bytes(); memory != nil && len(memory) <= t.getLimit {
		var err error
		if out.registration, err = t.registry.Acquire(memory, fabric.RemoteRead); err == nil {
			t.counts.gets++
			return announceGet, out.registration.Remote(memory)
		}
	}
	t.counts.puts++
	return announcePut, fabric.Remote{}
}

func (l *link) sendCopy(id uint64, source transport.Source) {
	if l.cause == nil {
		body := source.Bytes()
		if body == nil {
			body = make([]byte, source.Len())
			source.Pack(body, 0)
		}
		l.tell(copied, descriptor{id: id}, body)
	}
	source.Release(l.cause)
}

func (l *link) takeAnnouncement(r record) error {
	n, err := parseDescriptor(r.body)
	if err != nil || n.size == 0 || l.incoming[n.id] != nil {
		return errMalformed
	}
	in := &incoming{id: n.id, kind: r.kind, sink: l.receiver.Land(r.header, n.size), size: n.size}
	if in.sink == nil {
		if r.kind != announceCopy {
			l.tell(done, descriptor{id: n.id}, nil)
		}
		return nil
	}
	if l.incoming == nil {
		l.incoming = map[uint64]*incoming{}
	}
	l.incoming[n.id] = in
	switch r.kind {
	case announceGet:
		l.start(&transfer{kind: fabric.Read, remote: n.remote, memory: in.sink.Bytes(), sink: in.sink, size: n.size, done: completion(func(err error) {
			if err == nil {
				l.finish(in)
			}
		})})
	case announcePut:
		l.ungranted.Push(in)
		l.markPending()
	}
	return nil
}

// completion is a function as a transport.Completion.
type completion func(error)

func (f completion) Completed(err error) { f(err) }

func (l *link) finish(in *incoming) {
	delete(l.incoming, in.id)
	if in.kind != announceCopy {
		l.tell(done, descriptor{id: in.id}, nil)
	}
	in.sink.Landed(nil)
}

func store(sink transport.Sink, src []byte, offset int) {
	if memory := sink.Bytes(); memory != nil {
		copy(memory[offset:], src)
	} else {
		sink.Unpack(src, offset)
	}
}

func (l *link) takeCopy(n descriptor, body []byte) error {
	in := l.incoming[n.id]
	if in == nil {
		return nil // it is discarded
	}
	if in.kind != announceCopy || len(body) != in.size {
		return errMalformed
	}
	store(in.sink, body, 0)
	l.finish(in)
	return nil
}

// grant keeps the pipeline of puts full. A chunk is registered while earlier ones travel.
func (l *link) grant() {
	t := l.transport
	for l.ungranted.Len() > 0 && len(l.grants) < maxGrants {
		in := l.ungranted.Peek()
		g := grant{stream: in, offset: in.granted, size: min(t.chunk, in.size-in.granted)}
		n := descriptor{id: in.id, offset: g.offset, size: g.size}
		if memory := in.sink.Bytes(); memory != nil {
			memory = memory[g.offset:][:g.size]
			if g.registration, _ = t.registry.Acquire(memory, fabric.RemoteWrite); g.registration != nil {
				n.remote = g.registration.Remote(memory)
			}
		}
		if g.registration == nil {
			if g.buffer = l.stage(&t.granting); g.buffer == nil {
				return
			}
			n.remote = g.buffer.registration.Remote(g.buffer.bytes)
		}
		if in.granted += g.size; in.granted == in.size {
			l.ungranted.Pop()
		}
		l.grants = append(l.grants, g)
		l.tell(granted, n, nil)
	}
}

func (l *link) takeGrant(n descriptor) error {
	out := l.outgoing[n.id]
	if out == nil || n.size == 0 || n.offset > out.source.Len()-n.size {
		return errMalformed
	}
	out.writes++
	l.start(&transfer{
		kind: fabric.Write, remote: n.remote, memory: out.source.Bytes(), source: out.source, offset: n.offset, size: n.size,
		done: completion(func(err error) {
			if out.writes--; err == nil {
				l.tell(written, descriptor{id: n.id, offset: n.offset}, nil)
			}
		}),
	})
	return nil
}

func (l *link) takeWritten(n descriptor) error {
	i := slices.IndexFunc(l.grants, func(g grant) bool { return g.stream.id == n.id && g.offset == n.offset })
	if i < 0 {
		return errMalformed
	}
	g, in := l.grants[i], l.grants[i].stream
	l.grants = slices.Delete(l.grants, i, i+1)
	if g.buffer != nil {
		store(in.sink, g.buffer.bytes[:g.size], g.offset)
	}
	g.buffer.release()
	g.registration.Release()
	if in.landed += g.size; in.landed == in.size {
		l.finish(in)
	}
	l.markPending()
	return nil
}

func (l *link) takeDone(n descriptor) error {
	out := l.outgoing[n.id]
	if out == nil || out.writes > 0 {
		return errMalformed
	}
	delete(l.outgoing, n.id)
	out.registration.Release()
	out.source.Release(nil)
	return nil
}

func (l *link) failStreams() {
	old := l.streams
	l.streams = streams{}
	for _, g := range old.grants {
		g.buffer.retire()
		g.registration.Revoke()
	}
	for _, in := range old.incoming {
		in.sink.Landed(l.cause)
	}
	for _, out := range old.outgoing {
		out.registration.Revoke()
		out.source.Release(l.cause)
	}
}
