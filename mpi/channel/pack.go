package channel

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// An Outgoing is a message being packed, by one goroutine at a time.
type Outgoing struct {
	state *packing
	use   uint64
}

// packing is recycled.
type packing struct {
	lease
	channel *Channel
	to      int
	err     error

	bundle *[bundleSize]byte // being filled: the head, unless parts has a bundle
	filled int

	// Another piece like the latest may share the label at labelAt while the bundle is filled to less than runLimit.
	latest                     plainPiece
	runLimit, labelAt, repeats int

	headLen int // once the head is full
	current int // the place in parts of the bundle being filled
	parts   []datatype.Buffer
	later   []laterPiece
	counts  Counters
	head    [bundleSize]byte
}

type laterPiece struct {
	source datatype.Buffer
	room   []byte
}

// BeginPacking begins a message to a rank. Any error comes from End.
func (ch *Channel) BeginPacking(to int) Outgoing {
	s, use, taken := ch.packing.Load(), uint64(0), false
	if s != nil {
		use, taken = s.take()
	}
	if !taken {
		s, use = ch.anotherPacking()
	}
	s.to, s.bundle = to, &s.head
	return Outgoing{s, use}
}

// Pack adds a piece. The receiver must unpack the same type and length, with
// the same modes. Any error comes from End.
func (m Outgoing) Pack[T any](piece []T, send SendMode, receive ReceiveMode) {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return
	}
	data, at := datatype.Memory(piece), s.filled
	if _, alike := s.latest.element.(*T); !alike || s.latest.shape != (shape{len(data), send, receive}) {
		m.packUnlike(piece, send, receive)
		return
	}
	if at < s.runLimit {
		s.repeats++
	} else if at+len(data)+2*labelSize <= bundleSize {
		s.closeRun()
		le.PutUint32(s.bundle[at:], uint32(s.latest.label))
		s.labelAt = at
		at += labelSize
		s.runLimit = min(at+mostRepeats*len(data), bundleSize-labelSize-len(data))
		s.counts.Merged++
	} else {
		s.packAny(piece, send, receive)
		return
	}
	if s.filled = at + len(data); len(data) == wordSize {
		*wordAt(s.bundle, at) = word(data)
		return
	}
	copy(s.bundle[at:], data)
}

func (m Outgoing) packUnlike[T any](piece []T, send SendMode, receive ReceiveMode) {
	if s := m.state; s.latest.become(piece, send, receive) {
		s.closeRun()
		m.Pack(piece, send, receive)
	} else {
		s.packAny(piece, send, receive)
	}
}

func (s *packing) closeRun() {
	if s.runLimit = 0; s.repeats > 0 {
		shared := s.bundle[s.labelAt:]
		le.PutUint32(shared, le.Uint32(shared)|uint32(s.repeats)<<repeatsShift)
		s.counts.Merged += int64(s.repeats)
		s.repeats = 0
	}
}

// addLabel returns the room that follows it.
func (s *packing) addLabel(l label) []byte {
	le.PutUint32(s.bundle[s.filled:], uint32(l))
	start := s.filled + labelSize
	s.filled = start + l.room()
	return s.bundle[start:s.filled]
}

func (s *packing) packAny[T any](piece []T, send SendMode, receive ReceiveMode) {
	b, err := datatype.Slice(piece)
	if err == nil {
		err = s.pack(b, send, receive)
	}
	if err != nil && s.err == nil {
		s.err = err
	}
}

func (s *packing) pack(b datatype.Buffer, send SendMode, receive ReceiveMode) error {
	l, err := labelOf(b, send, receive)
	if err != nil {
		return err
	}
	if s.closeRun(); s.filled+l.room()+2*labelSize > bundleSize {
		s.nextBundle()
	}
	switch room := s.addLabel(l); {
	case l.large():
		le.PutUint64(room, uint64(b.Size()))
		s.addLarge(b, send)
		return nil
	case send == SendLater:
		s.later = append(s.later, laterPiece{b, room})
	default:
		b.Pack(room, 0)
	}
	s.counts.Merged++
	return nil
}

func (s *packing) addLarge(b datatype.Buffer, send SendMode) {
	if send == SendSafer {
		copied := make([]byte, b.Size())
		b.Pack(copied, 0)
		b = datatype.BytesOf(copied)
		s.counts.Staged++
	} else {
		s.counts.Direct++
	}
	s.parts = append(s.parts, b)
}

func (s *packing) nextBundle() {
	s.addLabel(more)
	s.closeBundle()
	s.bundle, s.filled, s.current = new([bundleSize]byte), 0, len(s.parts)
	s.parts = append(s.parts, datatype.Buffer{})
	s.counts.ExtraBundles++
}

func (s *packing) closeBundle() {
	if s.counts.ExtraBundles == 0 {
		s.headLen = s.filled
	} else {
		s.parts[s.current] = datatype.BytesOf(s.bundle[:s.filled])
	}
}

// End sends the message, and returns when all its slices may be reused. With
// large pieces that may not be before the receiver has unpacked them. After an
// error from any Pack, nothing is sent.
func (m Outgoing) End() error {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return errEnded
	}
	s.closeRun()
	var err error
	if ch := s.channel; s.err != nil || len(s.parts)+len(s.later)+len(ch.network) > 0 || uint(s.to) >= uint(ch.peers.Size()) ||
		!ch.rank.SendPlain(s.head[:s.filled], engine.Envelope{Context: uint64(ch.heads), Source: int32(ch.self)}, ch.peers.Endpoint(s.to), signature.Any, false) {
		err = ch.failed("End", s.send())
		s.err, s.parts, s.later = nil, nil, nil
	}
	if err == nil {
		s.channel.merged.Add(s.counts.Merged)
	}
	s.filled, s.counts = 0, Counters{}
	if s.end(m.use); s.pooled {
		packings.Put(s)
	}
	return err
}

func (s *packing) send() error {
	if s.err != nil {
		return s.err
	}
	if ranks := s.channel.peers.Size(); uint(s.to) >= uint(ranks) {
		return fault.New(fault.Rank, "there is no rank %d: the channel's ranks are 0 to %d", s.to, ranks-1)
	}
	for _, piece := range s.later {
		piece.source.Pack(piece.room, 0)
	}
	s.closeBundle()
	return s.sendParts()
}

func (s *packing) sendParts() error {
	ch := s.channel
	conn, err := ch.connTo(s.to)
	if err != nil {
		return cmp.Or(ch.rank.Err(), err)
	}
	t := engine.Transfer{
		Buffer: datatype.BytesOf(s.head[:s.headLen]), Context: ch.heads, Peer: ch.peers.Endpoint(s.to), Source: ch.self, Conn: conn,
		Scope: ch.comm.Scope(),
	}
	if len(s.parts) == 0 {
		return ch.rank.Send(&t)
	}
	t.Tag = 1 + int(ch.numbered.Add(1)%engine.MaxTag)
	transfers := append(make([]engine.Transfer, 0, 4), t)
	for _, part := range s.parts {
		t.Buffer, t.Context = part, ch.parts
		transfers = append(transfers, t)
	}
	ch.direct.Add(s.counts.Direct)
	ch.staged.Add(s.counts.Staged)
	ch.bundle.Add(s.counts.ExtraBundles)
	return ch.rank.Exchange(nil, transfers)
}
