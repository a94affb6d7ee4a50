package channel

import (
	"cmp"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// An Outgoing is a message being packed, by one goroutine at a time.
type Outgoing struct {
	state *packing
	use   uint64
}

// packing is recycled, and counts its uses so that an ended Outgoing is refused.
type packing struct {
	channel *Channel
	use     atomic.Uint64
	to      int
	err     error

	head    [bundleSize]byte
	bundle  []byte // being filled: the head, unless parts has a bundle
	headLen int    // once the head is full
	current int    // the place in parts of the bundle being filled
	parts   []datatype.Buffer
	later   []laterPiece
	counts  Counters
}

type laterPiece struct {
	source datatype.Buffer
	room   []byte
}

var packings = sync.Pool{New: func() any { return new(packing) }}

// BeginPacking begins a message to a rank. Any error comes from End.
func (ch *Channel) BeginPacking(to int) Outgoing {
	s := packings.Get().(*packing)
	s.channel, s.to, s.bundle = ch, to, s.head[:0]
	return Outgoing{s, s.use.Load()}
}

// Pack adds a piece. The receiver must unpack the same type and length, with
// the same modes. Any error comes from End.
func (m Outgoing) Pack[T any](piece []T, send SendMode, receive ReceiveMode) {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return
	}
	data, start := datatype.Memory(piece), len(s.bundle)
	if l := plainLabel(reflect.TypeFor[T]().Kind(), len(data), send, receive); l != 0 && start+len(data)+2*labelSize <= bundleSize {
		s.bundle = s.bundle[:start+labelSize+len(data)]
		room := s.bundle[start:]
		le.PutUint32(room, uint32(l))
		copyPiece(room[labelSize:], data)
		s.counts.Merged++
		return
	}
	s.packAny(piece, send, receive)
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
	if len(s.bundle)+l.room()+2*labelSize > bundleSize {
		s.nextBundle()
	}
	start := len(s.bundle) + labelSize
	s.bundle = le.AppendUint32(s.bundle, uint32(l))[:start+l.room()]
	switch room := s.bundle[start:]; {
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
	s.bundle = le.AppendUint32(s.bundle, uint32(more))
	s.closeBundle()
	s.bundle, s.current = make([]byte, 0, bundleSize), len(s.parts)
	s.parts = append(s.parts, datatype.Buffer{})
	s.counts.ExtraBundles++
}

func (s *packing) closeBundle() {
	if s.counts.ExtraBundles == 0 {
		s.headLen = len(s.bundle)
	} else {
		s.parts[s.current] = datatype.BytesOf(s.bundle)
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
	err := s.err
	if err == nil {
		err = s.send()
	}
	if err != nil {
		err = s.channel.failed("End", err)
	}
	if len(s.parts)+len(s.later) > 0 {
		s.parts, s.later = nil, nil
	}
	sharedmem.StoreRelease(&s.use, m.use+1)
	s.err, s.counts = nil, Counters{}
	packings.Put(s)
	return err
}

func (s *packing) send() error {
	ch := s.channel
	if uint(s.to) >= uint(ch.peers.Size()) {
		return fault.New(fault.Rank, "there is no rank %d: the channel's ranks are 0 to %d", s.to, ch.peers.Size()-1)
	}
	for _, piece := range s.later {
		piece.source.Pack(piece.room, 0)
	}
	s.closeBundle()
	head, to := s.head[:s.headLen], ch.peers.Endpoint(s.to)
	if len(s.parts) > 0 || ch.network != "" ||
		!ch.rank.SendPlain(head, engine.Envelope{Context: uint64(ch.heads), Source: int32(ch.self)}, to, signature.Any, false) {
		if err := s.sendParts(); err != nil {
			return err
		}
	}
	ch.merged.Add(s.counts.Merged)
	return nil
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
