package channel

import (
	"cmp"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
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

// unpacking is recycled like packing.
type unpacking struct {
	channel     *Channel
	use         atomic.Uint64
	source, tag int
	pieces      int // unpacked so far
	err         error

	bundle   [bundleSize]byte
	rest     []byte // of the bundle
	arriving []*engine.Request
}

var unpackings = sync.Pool{New: func() any { return new(unpacking) }}

// BeginUnpacking waits for the next message, from any rank.
func (ch *Channel) BeginUnpacking() (Incoming, error) {
	s := unpackings.Get().(*unpacking)
	if ch.bounded != nil {
		status, err := ch.rank.Recv(ch.anyHead(s.bundle[:], ch.bounded))
		return s.begin(ch, "BeginUnpacking", status, err)
	}
	status, err := ch.rank.RecvPlain(s.bundle[:], engine.Envelope{Context: uint64(ch.heads), Source: engine.AnySource, Tag: engine.AnyTag}, signature.Any, 0, ch.comm.Scope())
	return s.begin(ch, "BeginUnpacking", status, err)
}

// Poll is BeginUnpacking if a message is waiting, and otherwise returns false at once.
func (ch *Channel) Poll() (m Incoming, found bool, err error) {
	var claim engine.Message
	if _, found, err = ch.rank.Iprobe(ch.anyHead(nil, ch.comm.Scope()), &claim); !found {
		return Incoming{}, false, ch.failed("Poll", err)
	}
	s, request := unpackings.Get().(*unpacking), new(engine.Request)
	ch.rank.StartRecvMessage(request, ch.anyHead(s.bundle[:], ch.comm.Scope()), &claim)
	status, err := ch.rank.Process().Wait(request)
	m, err = s.begin(ch, "Poll", status, err)
	return m, err == nil, err
}

func (ch *Channel) anyHead(into []byte, scope *engine.Scope) *engine.Transfer {
	return &engine.Transfer{Buffer: datatype.BytesOf(into), Context: ch.heads, Scope: scope, Source: engine.AnySource, Tag: engine.AnyTag}
}

func (s *unpacking) begin(ch *Channel, call string, head engine.Status, err error) (Incoming, error) {
	if err != nil {
		return Incoming{}, ch.failed(call, err)
	}
	s.channel, s.source, s.tag, s.pieces, s.rest = ch, head.Source, head.Tag, 0, s.bundle[:head.Bytes]
	return Incoming{head.Source, s, s.use.Load()}, nil
}

// Unpack takes the next piece, which must have been packed with the same type,
// length and modes. Otherwise it stores nothing and fails, as do later calls on m.
func (m Incoming) Unpack[T any](piece []T, send SendMode, receive ReceiveMode) error {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return errEnded
	}
	if s.err != nil {
		return s.err
	}
	data := datatype.Memory(piece)
	l, end := plainLabel(reflect.TypeFor[T]().Kind(), len(data), send, receive), labelSize+len(data)
	if l != 0 && end <= len(s.rest) && label(le.Uint32(s.rest)) == l {
		copyPiece(data, s.rest[labelSize:end])
		s.rest = s.rest[end:]
		s.pieces++
		return nil
	}
	return s.unpackAny(piece, send, receive)
}

func (s *unpacking) unpackAny[T any](piece []T, send SendMode, receive ReceiveMode) error {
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
	got, content, err := s.peek()
	switch {
	case err != nil:
		return err
	case content == nil:
		return fault.New(fault.NotSame, "the message from rank %d has only %d pieces", s.source, s.pieces)
	case got != want || sizeOf(got, content) != uint64(b.Size()):
		return fault.New(fault.NotSame, "piece %d from rank %d was packed as %s, but is unpacked as %s",
			s.pieces, s.source, got.describe(sizeOf(got, content)), want.describe(uint64(b.Size())))
	}
	s.rest = s.rest[labelSize+len(content):]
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

// peek returns the next label and what follows it, which is nil at the end of the message.
func (s *unpacking) peek() (l label, content []byte, err error) {
	for len(s.rest) >= labelSize {
		if l = label(le.Uint32(s.rest)); l != more {
			if l.room() > len(s.rest)-labelSize {
				break
			}
			return l, s.rest[labelSize:][:l.room()], nil
		}
		status, err := s.channel.rank.Recv(s.part(datatype.BytesOf(s.bundle[:])))
		if s.rest = s.bundle[:status.Bytes]; err != nil {
			s.rest = nil
			return 0, nil, err
		}
	}
	if len(s.rest) > 0 {
		return 0, nil, fault.New(fault.Intern, "the message from rank %d is malformed", s.source)
	}
	return 0, nil, nil
}

// End returns when all unpacked slices are filled. It discards pieces that were
// not unpacked, which is an error, so that the sender and the channel go on.
func (m Incoming) End() error {
	s := m.state
	if s == nil || s.use.Load() != m.use {
		return errEnded
	}
	err := s.err
	if len(s.rest)+len(s.arriving) > 0 {
		err = cmp.Or(err, s.channel.failed("End", s.finish()))
	}
	sharedmem.StoreRelease(&s.use, m.use+1)
	s.err = nil
	unpackings.Put(s)
	return err
}

func (s *unpacking) finish() error {
	left := 0
	l, content, err := s.peek()
	for ; content != nil && err == nil; l, content, err = s.peek() {
		s.rest = s.rest[labelSize+len(content):]
		if left++; l.large() {
			// Receiving none of it is the way to discard it.
			if _, err := s.channel.rank.Recv(s.part(datatype.Buffer{})); !errors.Is(err, fault.Truncate) {
				s.rest = nil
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
