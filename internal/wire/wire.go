// Package wire encodes the headers of the engine's frames. All fields are
// little-endian.
//
//	0      1      2    4       8     12   16       24      28      32    40
//	kind | flags | 0 | source | dest | tag | context | sendID | recvID | size
//
// An Eager header ends after the context, which leaves 32 bytes of payload in
// the cache line of a shared-memory cell.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// Version changes whenever frames do. Transports refuse a peer of another version.
const Version = 1

// Kind says what a frame is for.
type Kind uint8

// The kinds of frame.
const (
	Eager     Kind = iota + 1 // a whole message, paid for with credit
	Offer                     // the envelope of a message of Size bytes
	Accept                    // asks for the first Size bytes of an offer
	Data                      // the streamed answer to an Accept
	Withdraw                  // asks to cancel an offer
	Withdrawn                 // the offer was cancelled unmatched
	Credit                    // returns or grants Size bytes of credit
	Hello                     // makes the sender known, so that it hears of Finished
	Finished                  // the world rank Source has finalized
	Arrived                   // all processes of a subtree are closing
	Released                  // all processes of the job are closing
	kinds
)

// Flags qualify an Offer.
type Flags uint8

// The flags.
const (
	Bufferable Flags = 1 << iota // the receiver may fetch it before it is matched
	Starved                      // it would have been eager, given credit
	allFlags   = Bufferable | Starved
)

// Sizes of headers.
const (
	EagerSize = 24
	FullSize  = 40
)

// Header is a decoded header. Fields that its kind does not use are zero.
type Header struct {
	Kind    Kind
	Flags   Flags
	Source  int32 // the sender's rank in the communicator
	Dest    int32 // the receiver's rank in its world
	Tag     int32
	Context uint64
	SendID  uint32 // names a transfer at its sender
	RecvID  uint32 // and at its receiver
	Size    int64
}

// ErrMalformed is the error of Parse.
var ErrMalformed = errors.New("malformed frame header")

var le = binary.LittleEndian

// Encode writes h into space and returns the part used.
func (h *Header) Encode(space *[FullSize]byte) []byte {
	le.PutUint32(space[0:], uint32(h.Kind)|uint32(h.Flags)<<8)
	le.PutUint32(space[4:], uint32(h.Source))
	le.PutUint32(space[8:], uint32(h.Dest))
	le.PutUint32(space[12:], uint32(h.Tag))
	le.PutUint64(space[16:], h.Context)
	if h.Kind == Eager {
		return space[:EagerSize]
	}
	le.PutUint32(space[24:], h.SendID)
	le.PutUint32(space[28:], h.RecvID)
	le.PutUint64(space[32:], uint64(h.Size))
	return space[:]
}

// Parse fills the zero Header h from b. It accepts only what Encode can produce,
// with no negative rank, tag or size.
func (h *Header) Parse(b []byte) error {
	if len(b) < EagerSize {
		return ErrMalformed
	}
	first := le.Uint32(b)
	h.Kind, h.Flags = Kind(first), Flags(first>>8)
	h.Source, h.Dest, h.Tag = int32(le.Uint32(b[4:])), int32(le.Uint32(b[8:])), int32(le.Uint32(b[12:]))
	h.Context = le.Uint64(b[16:])
	if h.Source|h.Dest|h.Tag < 0 {
		return ErrMalformed
	}
	if first == uint32(Eager) && len(b) == EagerSize {
		return nil
	}
	if len(b) != FullSize || h.Kind <= Eager || h.Kind >= kinds || first>>8&^uint32(allFlags) != 0 {
		return ErrMalformed
	}
	size := le.Uint64(b[32:])
	if size > math.MaxInt64 {
		return ErrMalformed
	}
	h.SendID, h.RecvID, h.Size = le.Uint32(b[24:]), le.Uint32(b[28:]), int64(size)
	return nil
}
