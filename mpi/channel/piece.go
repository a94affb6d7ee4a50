package channel

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A message is a series of parts, each an engine message. The first, the head,
// is a bundle: a run of labels, each followed by its piece if that is small, or
// by its size. Small pieces in a row that are alike share a label. The large pieces of a bundle come next, and then the next bundle
// if it ends with the label "more". The head's tag is the tag of the other
// parts, unique to the message, or 0 if there are none.

const (
	bundleSize = 16 << 10
	mergeLimit = 4 << 10 // the largest piece that is cheaper to copy than to send alone
	labelSize  = 4
	sizeSize   = 8
)

var le = binary.LittleEndian

// A label describes a piece: from the lowest bit, 13 of size, 6 for the kind of element,
// 2 of send mode, 1 of receive mode, and 9 for the number of like pieces that follow.
type label uint32

const (
	kindShift, sendShift, receiveShift, repeatsShift = 13, 19, 21, 22

	sizeMask    label = 1<<kindShift - 1 // a size of all ones marks a large piece
	mostRepeats       = 1<<9 - 1
	more        label = 1 << 31
)

var _ [1<<(sendShift-kindShift) - datatype.Kinds]struct{} // all kinds fit

func labelOf(b datatype.Buffer, send SendMode, receive ReceiveMode) (label, error) {
	if send > SendLater || receive > ReceiveExpress {
		return 0, fault.New(fault.Arg, "%d and %d are not a send mode and a receive mode", send, receive)
	}
	kind, _ := b.Type.Basic()
	l := label(kind)<<kindShift | label(send)<<sendShift | label(receive)<<receiveShift
	if size := b.Size(); size <= mergeLimit {
		return l | label(size), nil
	}
	return l | sizeMask, nil
}

// plainLabels has, for each kind of Go number whose memory is in wire form, the label of an empty piece.
var plainLabels = func() (labels [32]label) {
	for _, number := range []any{
		int8(0), int16(0), int32(0), int64(0), 0, uint8(0), uint16(0), uint32(0), uint64(0), uint(0),
		float32(0), float64(0), complex64(0), complex128(0),
	} {
		goType := reflect.TypeOf(number)
		t, _ := datatype.OfType(goType)
		if _, plain := (datatype.Buffer{Base: reflect.New(goType).UnsafePointer(), Count: 1, Type: t}).Bytes(); plain {
			labels[goType.Kind()], _ = labelOf(datatype.Buffer{Type: t}, SendCheaper, ReceiveCheaper)
		}
	}
	return labels
}()

type shape struct {
	size    int
	send    SendMode
	receive ReceiveMode
}

// A plainPiece describes a small piece that is merged by one copy, made at once. Such pieces cost only
// their instructions, and mostly one is like the last, so the description lasts from message to message.
type plainPiece struct {
	element any // a nil pointer to it
	shape   shape
	label   label
}

// become makes p describe a piece, if that is plain.
func (p *plainPiece) become[T any](piece []T, send SendMode, receive ReceiveMode) bool {
	l, size := plainLabels[reflect.TypeFor[T]().Kind()%32], len(datatype.Memory(piece))
	if l == 0 || size > mergeLimit || send >= SendLater || receive > ReceiveExpress {
		return false
	}
	*p = plainPiece{(*T)(nil), shape{size, send, receive}, l | label(send)<<sendShift | label(receive)<<receiveShift | label(size)}
	return true
}

// A word is the commonest piece, one number, which is spared the call of copy.
type word = [wordSize]byte

const wordSize = 8

func wordAt(bundle *[bundleSize]byte, at int) *word {
	return (*word)(bundle[at : at+wordSize : at+wordSize])
}

func (l label) large() bool { return l&sizeMask == sizeMask }

func (l label) repeats() int { return int(l >> repeatsShift & mostRepeats) }

// single returns the label of one of l's pieces.
func (l label) single() label { return l &^ (mostRepeats << repeatsShift) }

// room returns the bytes that each of l's pieces has in its bundle.
func (l label) room() int {
	if l.large() {
		return sizeSize
	}
	return int(l & sizeMask)
}

func (l label) describe(size uint64) string {
	elements := "mixed structs"
	if kind := datatype.Kind(l % (1 << sendShift) >> kindShift); kind != 0 && kind < datatype.Kinds {
		elements = kind.Type().String()
	}
	return fmt.Sprintf("%d bytes of %s with Send%s and Receive%s", size, elements,
		[...]string{"Cheaper", "Safer", "Later", "?"}[l>>sendShift&3], [...]string{"Cheaper", "Express"}[l>>receiveShift&1])
}
