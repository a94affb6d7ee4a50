package dynamic

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A handshakeMessage is what each end says in one step of a handshake. On the stream
// it follows a mark and its length, so that nothing beyond it is ever read.
type handshakeMessage struct {
	Version  string             `json:",omitempty"`
	Endpoint placement.Endpoint `json:",omitempty"`
	Nonce    uint64             `json:",omitempty"`
	Card     []byte             `json:",omitempty"`
	Failure  string             `json:",omitempty"`
}

const (
	handshakeMagic   = "navette\n"
	longestHandshake = 64 << 10
)

var errStranger = errors.New("the other end is not a Navette program that makes the same call")

func (r handshakeMessage) writeTo(w io.Writer) error {
	text, _ := json.Marshal(r) // every field has a form
	_, err := w.Write(append(binary.LittleEndian.AppendUint32([]byte(handshakeMagic), uint32(len(text))), text...))
	return err
}

func readHandshake(r io.Reader) (said handshakeMessage, _ error) {
	var head [len(handshakeMagic) + 4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return said, err
	}
	size := binary.LittleEndian.Uint32(head[len(handshakeMagic):])
	if string(head[:len(handshakeMagic)]) != handshakeMagic || size > longestHandshake {
		return said, errStranger
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return said, err
	}
	if json.Unmarshal(text, &said) != nil {
		return said, errStranger
	}
	return said, nil
}

// swap writes and reads at once, since a stream may have no buffer.
func swap(stream io.ReadWriter, own handshakeMessage) (handshakeMessage, error) {
	written := make(chan error, 1)
	go func() { written <- own.writeTo(stream) }()
	theirs, err := readHandshake(stream)
	if err != nil {
		return theirs, err
	}
	return theirs, <-written
}

// swapUntil is swap that ctx can end, if the stream has deadlines. It then stays past its deadline.
func swapUntil(ctx context.Context, stream io.ReadWriter, own handshakeMessage) (handshakeMessage, error) {
	timed, ok := stream.(interface{ SetDeadline(time.Time) error })
	if !ok {
		return swap(stream, own)
	}
	stop := context.AfterFunc(ctx, func() { _ = timed.SetDeadline(time.Unix(1, 0)) }) // if it cannot, the swap goes on
	theirs, err := swap(stream, own)
	if !stop() {
		return theirs, ctx.Err()
	}
	return theirs, err
}

func openingOf(r *engine.Rank) handshakeMessage {
	return handshakeMessage{Version: version.Protocol, Endpoint: r.Endpoint(), Nonce: rand.Uint64()}
}

// A contact is the other leader, and the context in which to meet it.
type contact struct {
	endpoint placement.Endpoint
	place    engine.Context
}

// handshake follows the swap of openings. Afterwards the engine reaches the other end.
func handshake(r *engine.Rank, stream io.ReadWriter, own, theirs handshakeMessage) (contact, error) {
	if theirs.Version != own.Version {
		return contact{}, fault.New(fault.Other, "the other job is Navette %.20q, which cannot work with this Navette %q", theirs.Version, own.Version)
	}
	met := contact{theirs.Endpoint, engine.Context(min(own.Nonce, theirs.Nonce)).Derive(max(own.Nonce, theirs.Nonce))}
	if theirs.Endpoint.Job() == own.Endpoint.Job() {
		if rank := theirs.Endpoint.Rank(); rank < 0 || rank >= r.Process().Map().Ranks() {
			return contact{}, errStranger
		}
		return met, nil
	}
	return met, comm.ExchangeCards(r.Process(), func(card []byte, failure error) ([]byte, error) {
		said := handshakeMessage{Card: card}
		if failure != nil {
			said.Failure = failure.Error()
		}
		heard, err := swap(stream, said)
		if heard.Failure != "" {
			err = fault.New(fault.Other, "in the other job: %s", heard.Failure)
		}
		return append(card, heard.Card...), err
	})
}

// bridge returns the intercommunicator between c and the group whose leader find meets. Only the root calls that.
func bridge(c *comm.Comm, root int, find func() (contact, error)) (*comm.Comm, error) {
	if err := c.Engine().Err(); err != nil {
		return nil, err
	}
	if _, err := c.Engine().Process().InterJob(); err != nil {
		return nil, err
	}
	if root < 0 || root >= c.Size() {
		return nil, fault.New(fault.Root, "the root is %d, but the communicator's ranks are 0 to %d", root, c.Size()-1)
	}
	// Only find heeds a context: once the leaders have met, the other group counts on every rank.
	return c.WithContext(context.Background()).Bridge(root, func() (placement.Endpoint, engine.Context, error) {
		met, err := find()
		return met.endpoint, met.place, err
	})
}

// Join returns the intercommunicator between c's rank and the one that makes the
// same call at the other end of a stream, of which it leaves nothing unread.
func Join(c *comm.Comm, stream io.ReadWriter) (*comm.Comm, error) {
	self, err := c.Alone()
	if err != nil {
		return nil, err
	}
	r := c.Engine()
	return bridge(self, 0, func() (met contact, err error) {
		err = r.Await(c.Until(), "the other end of a socket", func(ctx context.Context) error {
			own := openingOf(r)
			theirs, err := swapUntil(ctx, stream, own)
			if err == nil {
				met, err = handshake(r, stream, own, theirs)
			}
			return err
		})
		if err != nil {
			err = fault.New(fault.Other, "cannot join over the socket: %w", err)
		}
		return met, err
	})
}
