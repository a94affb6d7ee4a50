package channel

import (
	"cmp"
	"errors"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// An Incoming is a message being unpacked, by one goroutine at a time.
// Always end it, also after an error.
type Incoming struct {
	// Source is the rank that packed the message, whatever gateways it crossed.
	Source int

	state *unpacking
	use   uint64
}

// unpacking is recycled.
type unpacking struct {
	lease
	channel     *Channel
	source, tag int
	pieces      int // unpacked so far
	err         error
	arriving    []*engine.Request

	// The bundle is read up to at. Pieces with the label follow until runEnd.
	// They are like the latest, unless its element is nil.
	at, runEnd, filled int
	label              label
	latest             plainPiece
	bundle             [bundleSize]byte
}

// BeginUnpacking waits for the next message, from any rank.
func (ch *Channel) BeginUnpacking() (Incoming, error) {
	s, use := ch.takeUnpacking()
	var head engine.Status
	var err error
	if ch.bounded != nil {
		head, err = ch.rank.Recv(ch.anyHead(s.bundle[:], ch.bounded))
	} else {
		head, err = ch.rank.RecvPlain(s.bundle[:], engine.Envelope{Context: uint64(ch.heads), Source: engine.AnySource, Tag: engine.AnyTag}, signature.Any, 0, ch.comm.Scope())
	}
	if err != nil {
		s.release(use)
		return Incoming{}, ch.failed("BeginUnpacking", err)
	}
	s.source, s.tag, s.filled = head.Source, head.Tag, head.Bytes
	return Incoming{head.Source, s, use}, nil
}

// Poll is BeginUnpacking if a message is waiting, and otherwise returns false at once.
func (ch *Channel) Poll() (m Incoming, found bool, err error) {
	var claim engine.Message
	if _, found, err = ch.rank.Iprobe(ch.anyHead(nil, ch.comm.Scope()), &claim); !found {
		return Incoming{}, false, ch.failed("Poll", err)
	}
	s, use := ch.takeUnpacking()
	request := new(engine.Request)
	ch.rank.StartRecvMessage(request, ch.anyHead(s.bundle[:], ch.comm.Scope()), &claim)
	head, err := ch.rank.Process().Wait(request)
	if err != nil {
		s.release(use)
		return Incoming{}, false, ch.failed("Poll", err)
	}
	s.source, s.tag, s.filled = head.Source, head.Tag, head.Bytes
	return Incoming{head.Source, s, use}, true, nil
}

func (ch *Channel) anyHead(into []byte, scope *engine.Scope) *engine.Transfer {
	return &engine.Transfer{Buffer: datatype.BytesOf(into), Context: ch.heads, Scope: scope, Source: engine.AnySource, Tag: engine.AnyTag}
}

func (s *unpacking) release(use uint64) {
	s.pieces, s.at, s.runEnd = 0, 0, 0
	if s.end(use); s.pooled {
		unpackings.Put(s)
	}
}

// Unpack takes the next piece, which must have been packed with the same type,
// length and modes. Otherwise it stores nothing and fails, as do later calls on m.
func (m Incoming) Unpack[T any](piece []T, send SendMode, receive ReceiveMode) error {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return errEnded
	}
	data, at := datatype.Memory(piece), s.at
	if _, alike := s.latest.element.(*T); !alike || s.latest.shape != (shape{len(data), send, receive}) {
		return m.unpackUnlike(piece, send, receive)
	}
	if at >= s.runEnd {
		if at+labelSize > s.filled {
			return s.unpackAny(piece, send, receive)
		}
		got := label(le.Uint32(s.bundle[at:]))
		at += labelSize
		end := at + (1+got.repeats())*len(data)
		if got.single() != s.latest.label || end > s.filled {
			return s.unpackAny(piece, send, receive)
		}
		s.label, s.runEnd = s.latest.label, end
	}
	s.at = at + len(data)
	if s.pieces++; len(data) == wordSize {
		*(*word)(data) = *wordAt(&s.bundle, at)
		return nil
	}
	copy(data, s.bundle[at:])
	return nil
}

func (m Incoming) unpackUnlike[T any](piece []T, send SendMode, receive ReceiveMode) error {
	if s := m.state; s.at < s.runEnd || s.err != nil || !s.latest.become(piece, send, receive) {
		return s.unpackAny(piece, send, receive)
	}
	return m.Unpack(piece, send, receive)
}

func (s *unpacking) unpackAny[T any](piece []T, send SendMode, receive ReceiveMode) error {
	if s.latest.element = nil; s.err != nil {
		return s.err
	}
	b, err := datatype.Slice(piece)
	if err == nil {
		if err = s.unpack(b, send, receive); err == nil {
			return nil
		}
	}
	s.err = s.channel.failed("Unpack", err)
	return s.err
}

func (s *unpacking) unpack(b datatype.Buffer, send SendMode, receive ReceiveMode) error {
	want, err := labelOf(b, send, receive)
	if err != nil {
		return err
	}
	got, content, err := s.next()
	switch {
	case err != nil:
		return err
	case content == nil:
		return fault.New(fault.NotSame, "the message from rank %d has only %d pieces", s.source, s.pieces)
	case got != want || sizeOf(got, content) != uint64(b.Size()):
		s.at -= len(content) // End discards it
		return fault.New(fault.NotSame, "piece %d from rank %d was packed as %s, but is unpacked as %s",
			s.pieces, s.source, got.describe(sizeOf(got, content)), want.describe(uint64(b.Size())))
	}
	s.pieces++
	switch {
	case !got.large():
		return b.Unpack(content, 0)
	case receive == ReceiveExpress:
		_, err = s.channel.rank.Recv(s.part(b))
		return err
	}
	s.arriving = append(s.arriving, s.channel.rank.Irecv(s.part(b), nil))
	return nil
}

func sizeOf(l label, content []byte) uint64 {
	if l.large() {
		return le.Uint64(content)
	}
	return uint64(len(content))
}

func (s *unpacking) part(into datatype.Buffer) *engine.Transfer {
	ch := s.channel
	return &engine.Transfer{Buffer: into, Context: ch.parts, Scope: ch.comm.Scope(), Peer: ch.peers.Endpoint(s.source), Source: s.source, Tag: s.tag}
}

// next takes a piece's label and what the bundle has of it, which is nil at the end of the message.
func (s *unpacking) next() (l label, content []byte, err error) {
	for s.at >= s.runEnd {
		if s.at == s.filled {
			return 0, nil, nil
		}
		if s.at+labelSize <= s.filled {
			l = label(le.Uint32(s.bundle[s.at:]))
		}
		s.at += labelSize
		if s.label, s.runEnd = l.single(), s.at+(1+l.repeats())*l.room(); s.runEnd > s.filled {
			s.skipRest()
			return 0, nil, fault.New(fault.Intern, "the message from rank %d is malformed", s.source)
		}
		if l != more {
			break
		}
		status, err := s.channel.rank.Recv(s.part(datatype.BytesOf(s.bundle[:])))
		if s.at, s.runEnd, s.filled = 0, 0, status.Bytes; err != nil {
			s.skipRest()
			return 0, nil, err
		}
	}
	content = s.bundle[s.at:][:s.label.room()]
	s.at += len(content)
	return s.label, content, nil
}

func (s *unpacking) skipRest() { s.at, s.runEnd = s.filled, s.filled }

// End returns when all unpacked slices are filled. It discards pieces that were
// not unpacked, which is an error, so that the sender and the channel go on.
func (m Incoming) End() error {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return errEnded
	}
	err := s.err
	if err != nil || s.at < s.filled || len(s.arriving) > 0 {
		err, s.err = cmp.Or(err, s.channel.failed("End", s.finish())), nil
	}
	s.release(m.use)
	return err
}

func (s *unpacking) finish() error {
	left := 0
	l, content, err := s.next()
	for ; content != nil && err == nil; l, content, err = s.next() {
		if left++; l.large() {
			// Receiving none of it is the way to discard it.
			if _, err := s.channel.rank.Recv(s.part(datatype.Buffer{})); !errors.Is(err, fault.Truncate) {
				s.skipRest()
			}
		}
	}
	if left > 0 {
		err = fault.New(fault.NotSame, "the message from rank %d has %d pieces, but only %d were unpacked", s.source, s.pieces+left, s.pieces)
	}
	for _, request := range s.arriving {
		_, failure := s.channel.rank.Process().Wait(request)
		err = cmp.Or(err, failure)
	}
	s.arriving = nil
	return err
}
