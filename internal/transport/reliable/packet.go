package reliable

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/transport"
)

// MaxBody is the longest body that Send takes.
const MaxBody = 64 << 10

// A packet is a head and a payload. Numbers are little-endian.
//
//	head    kind:1 flags:1 zero:2 length:4 sequence:8 acknowledged:8
//	        and for a piece, body:8 offset:8
//	batch   frames, each  header length:1 body length:3 header body
//
// In a batch, a streamed frame has streamedBit set in its header length, and
// its size as an 8-byte body. Bodies are numbered as they are announced.
const (
	headSize      = 24
	pieceHeadSize = headSize + 16
	frameHeadSize = 4
	streamedBit   = 0x80

	maxBatch = chunkSize - headSize
	maxPiece = 1 << 20
)

type kind uint8

const (
	kindBatch kind = 1 + iota
	kindPiece
	kindAck     // unnumbered; sequence holds the rail's count of timed bytes
	kindGoodbye // unnumbered; the sender has closed
	kindSuspend // unnumbered; the sender closes this rail because it is idle
)

// Flags of a packet.
const (
	// wantsAck asks for an acknowledgement at once, on the same rail. It makes a
	// piece a timed one.
	wantsAck = 1 << iota

	// offersSuspension, on an acknowledgement, says that its sender can do without the rail while idle.
	offersSuspension

	// marked packets were taken by a rail whose Marks was set.
	marked
)

type head struct {
	kind         kind
	flags        uint8
	length       int
	sequence     uint64
	acknowledged uint64 // all packets up to this one have arrived
	body, offset uint64
}

// ErrGoodbye is returned by Rail.Filled when the peer has closed the channel.
var ErrGoodbye = errors.New("it has closed its connections")

// ErrSuspended is returned by Rail.Filled when the peer has closed the rail, and lives.
var ErrSuspended = errors.New("it has suspended the connection")

func malformed(format string, args ...any) error {
	return fmt.Errorf("it sent malformed data: "+format, args...)
}

func (h *head) size() int {
	if h.kind == kindPiece {
		return pieceHeadSize
	}
	return headSize
}

func (h *head) put(dst []byte) {
	binary.LittleEndian.PutUint64(dst, uint64(h.kind)|uint64(h.flags)<<8|uint64(h.length)<<32)
	binary.LittleEndian.PutUint64(dst[8:], h.sequence)
	binary.LittleEndian.PutUint64(dst[16:], h.acknowledged)
	if h.kind == kindPiece {
		binary.LittleEndian.PutUint64(dst[24:], h.body)
		binary.LittleEndian.PutUint64(dst[32:], h.offset)
	}
}

// parse reports whether src begins with a whole head.
func (h *head) parse(src []byte) (bool, error) {
	if len(src) < headSize {
		return false, nil
	}
	h.kind, h.flags = kind(src[0]), src[1]
	var limit uint32
	switch h.kind {
	case kindBatch:
		limit = maxBatch
	case kindPiece:
		limit = maxPiece
	case kindAck, kindGoodbye, kindSuspend:
	default:
		return false, malformed("a packet of kind %d", h.kind)
	}
	length := binary.LittleEndian.Uint32(src[4:])
	if length > limit {
		return false, malformed("a packet of kind %d and %d bytes", h.kind, length)
	}
	if len(src) < h.size() {
		return false, nil
	}
	h.length = int(length)
	h.sequence, h.acknowledged = binary.LittleEndian.Uint64(src[8:]), binary.LittleEndian.Uint64(src[16:])
	if h.kind == kindPiece {
		h.body, h.offset = binary.LittleEndian.Uint64(src[24:]), binary.LittleEndian.Uint64(src[32:])
	}
	return true, nil
}

func putFrameHead(dst []byte, mark byte, header []byte, bodyLength int) {
	binary.LittleEndian.PutUint32(dst, uint32(mark)|uint32(len(header))|uint32(bodyLength)<<8)
	copy(dst[frameHeadSize:], header)
}

// cutFrame takes the first frame off a batch.
func cutFrame(batch []byte) (header, body, rest []byte, streamed bool, _ error) {
	if len(batch) < frameHeadSize {
		return nil, nil, nil, false, malformed("a batch ends inside a frame")
	}
	word := binary.LittleEndian.Uint32(batch)
	headerLength, bodyLength := int(word&0xff&^streamedBit), int(word>>8)
	streamed = word&streamedBit != 0
	bodyStart := frameHeadSize + headerLength
	end := bodyStart + bodyLength
	if headerLength == 0 || headerLength > transport.MaxHeader || bodyLength > MaxBody || end > len(batch) || streamed && bodyLength != 8 {
		return nil, nil, nil, false, malformed("a frame with a header of %d bytes and a body of %d", headerLength, bodyLength)
	}
	return batch[frameHeadSize:bodyStart:bodyStart], batch[bodyStart:end:end], batch[end:], streamed, nil
}
