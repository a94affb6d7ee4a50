package engine

import (
	"math/bits"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// Special ranks and tags, numbered as in the standard's ABI.
const (
	AnySource = match.AnySource
	AnyTag    = match.AnyTag
	ProcNull  = -3
)

// MaxTag is the largest tag. The least is 0.
const MaxTag = 1<<31 - 1

// A Context separates the messages of one communicator from all others.
type Context uint64

// Derive returns a new context that depends on c and the words alone, so ranks
// agree on it with no message and no shared pool. It is a hash: two given
// contexts coincide with a chance of 2^-64.
func (c Context) Derive(words ...uint64) Context {
	h := scramble(uint64(c) + uint64(len(words)))
	for _, word := range words {
		h = scramble(bits.RotateLeft64(h, 23) + scramble(word))
	}
	return Context(h)
}

// scramble is the bijection of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Mode says when a send may complete, or what a receive accepts.
type Mode uint8

// The modes. A ready send is a standard one, and a buffered send is a standard
// send of a copy.
const (
	Standard    Mode = iota // once the buffer may be reused
	Synchronous             // and only after a receive has matched it
	Immediate               // a receive that the program waits for later
	Exact                   // a receive, whose message must fill its buffer
	NonEmpty                // likewise, or else fill some of it; these two come last
)

// A Transfer describes one send or receive. Its arguments are already checked,
// and ProcNull is already dealt with. The engine keeps no reference to it.
type Transfer struct {
	Buffer    datatype.Buffer     `c:"shared"`
	Signature signature.Signature `c:"shared"` // what a send carries, and a receive expects
	Mode      Mode                `c:"shared"`

	Context Context            `c:"shared"`
	Peer    placement.Endpoint `c:"shared"` // the other side; unused with AnySource
	Source  int                `c:"shared"` // the sender's rank in the communicator, or AnySource
	Tag     int                `c:"shared"`

	Conn  *Conn  // of a send, if not the usual one
	Scope *Scope `c:"shared"` // nil if it cannot be revoked, and a wildcard depends on all ranks

	// Combiner, on a receive, takes the data in place of Buffer, which then only
	// bounds its size.
	Combiner Combiner `c:"shared"`
}

// A Combiner consumes a message in its wire form.
type Combiner interface {
	// Combine gets each piece once, in any order. Offsets are multiples of
	// transport.Granule. It runs under the engine's lock and must not call it.
	Combine(src []byte, offset int)
}

// A Placer is the Combiner of a receive of any tag, whose buffer depends on its message.
type Placer interface {
	Combiner

	// Place runs once the message has matched, as Combine does. It returns the
	// buffer, and whether the data is to go through Combine.
	Place(tag, bytes int) (b datatype.Buffer, combined bool)
}

func (t *Transfer) key() match.Key {
	return match.Key{Context: uint64(t.Context), Source: int32(t.Source), Tag: int32(t.Tag)}
}

// store puts a piece of a message where the receive wants it.
func (t *Transfer) store(src []byte, offset int) error {
	if t.Combiner != nil {
		t.Combiner.Combine(src, offset)
		return nil
	}
	if dst, ok := t.Buffer.Bytes(); ok {
		copy(dst[offset:], src)
		return nil
	}
	return t.Buffer.Unpack(src, offset)
}
