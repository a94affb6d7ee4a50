// Package wire encodes the headers of the engine's frames. All fields are
// little-endian. A change to any frame needs a new version.Protocol.
//
//	0      1      2    4       8     12   16       24      28      32    40
//	kind | flags | 0 | source | dest | tag | context | sendID | recvID | size
//
// An Eager header ends after the context, which leaves 32 bytes of payload in
// the cache line of a shared-memory cell. It has the message's signature in bytes
// 1 to 3. An RTS has that in place of the recvID.
package wire

import (
	"encoding/binary"
	"errors"
)

// Kind says what a frame is for.
type Kind uint8

// The kinds of frame.
const (
	Eager      Kind = iota + 1 // a whole message, paid for with credit
	RTS                        // request to send: the envelope of a message of Size bytes
	CTS                        // clear to send: asks for the first Size bytes of an RTS, less the first Context
	Data                       // the streamed answer to a CTS; or else Size bytes are in the memory whose key was its body
	Cancel                     // asks to cancel an RTS
	CancelAck                  // the RTS was cancelled or dropped, unmatched
	Credit                     // returns or grants Size bytes of credit
	Hello                      // makes the sender known, so that it hears of Finalized
	Finalized                  // the world rank Source has finalized; the rest is its last refused collective
	BarrierIn                  // all processes of a subtree are closing
	BarrierOut                 // all processes of the job are closing
	Died                       // the endpoint in Context, of a third job or the sender's, has died
	Throttled                  // the sender throttles sends if Size is 1, and no more if it is 0
	RTR                        // ready to receive: the world rank Dest has a receive or probe for this envelope
	RTRReset                   // cancels all RTRs
	RTRAll                     // asks for all throttled sends
	MatchReply                 // Size answers the RTS that was Speculative
	EagerPart                  // streamed ahead of the RTS with its SendID: the first bytes, paid for with credit
	kinds
)

// Flags qualify an RTS, a Credit or an RTR.
type Flags uint8

// The flags.
const (
	Bufferable  Flags = 1 << iota // the receiver may fetch it before it is matched
	NoCredit                      // it would have been eager, given credit; on a Credit, it asks for more
	CreditAck                     // answers that request, behind any credit that was due
	Speculative                   // the RTS overtakes throttled sends, and stands only if the MatchReply says so
	AnySource                     // in place of the Source of an RTR
	AnyTag                        // and of its Tag
	Recall                        // a Credit asks for unused credit back; with CreditAck, it brings Size bytes of it
	allFlags    = Recall<<1 - 1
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

	Signature uint32 // of an RTS; 24 bits
}

// ErrMalformed is the error of Parse.
var ErrMalformed = errors.New("malformed frame header")

var le = binary.LittleEndian

// EncodeEager writes the header of an Eager frame into space and returns the part used.
func EncodeEager(space *[FullSize]byte, source, dest, tag int32, context uint64, signature uint32) []byte {
	le.PutUint64(space[0:], uint64(uint32(Eager)|signature<<8)|uint64(source)<<32)
	le.PutUint64(space[8:], uint64(uint32(dest))|uint64(tag)<<32)
	le.PutUint64(space[16:], context)
	return space[:EagerSize]
}

// ParseEager reads what EncodeEager wrote, unless a rank or the tag is negative.
func ParseEager(b *[EagerSize]byte) (source, dest, tag int32, context uint64, signature uint32, ok bool) {
	const signs = 1<<63 | 1<<31
	first, second := le.Uint64(b[0:]), le.Uint64(b[8:])
	ok = Kind(first) == Eager && (first>>32|second)&signs == 0
	return int32(first >> 32), int32(second), int32(second >> 32), le.Uint64(b[16:]), uint32(first) >> 8, ok
}

// Encode writes h, which is not Eager, into space and returns it.
func (h *Header) Encode(space *[FullSize]byte) []byte {
	le.PutUint64(space[0:], uint64(h.Kind)|uint64(h.Flags)<<8|uint64(h.Source)<<32)
	le.PutUint64(space[8:], uint64(uint32(h.Dest))|uint64(h.Tag)<<32)
	le.PutUint64(space[16:], h.Context)
	le.PutUint64(space[24:], uint64(h.SendID)|uint64(h.RecvID|h.Signature)<<32)
	le.PutUint64(space[32:], uint64(h.Size))
	return space[:]
}

// Parse reads what Encode wrote, unless a rank, the tag or the size is negative.
func (h *Header) Parse(b []byte) error {
	if len(b) != FullSize {
		return ErrMalformed
	}
	first := le.Uint32(b)
	h.Kind, h.Flags = Kind(first), Flags(first>>8)
	h.Source, h.Dest, h.Tag = int32(le.Uint32(b[4:])), int32(le.Uint32(b[8:])), int32(le.Uint32(b[12:]))
	h.Context, h.SendID, h.RecvID, h.Size = le.Uint64(b[16:]), le.Uint32(b[24:]), le.Uint32(b[28:]), int64(le.Uint64(b[32:]))
	if h.Signature = 0; h.Kind == RTS {
		h.Signature, h.RecvID = h.RecvID, 0
	}
	if h.Signature>>24 != 0 || h.Kind <= Eager || h.Kind >= kinds || first>>8&^uint32(allFlags) != 0 || h.Source|h.Dest|h.Tag < 0 || h.Size < 0 {
		return ErrMalformed
	}
	return nil
}
