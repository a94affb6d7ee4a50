package job

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A card holds a process's addresses: for each of its VCIs, by the name of the network. Each
// VCI is a field, which holds names and addresses as fields in turn. A field is a length and so
// many bytes. It is read in place, since a process reads a card for each peer.
type card []byte

func (c card) with(field []byte) card {
	return append(binary.AppendUvarint(c, uint64(len(field))), field...)
}

var errCardCut = errors.New("its addresses are unreadable")

// fields appends those of c to some.
func (c card) fields(some []card) ([]card, error) {
	for len(c) > 0 {
		length, n := binary.Uvarint(c)
		if n <= 0 || length > uint64(len(c)-n) {
			return nil, errCardCut
		}
		some, c = append(some, slices.Clip(c[n:][:length])), c[n:][length:]
	}
	return some, nil
}

// addressOn looks for a network among the fields of a VCI.
func addressOn(network string, fields []card) (address []byte, found bool) {
	for ; len(fields) > 1; fields = fields[2:] {
		if string(fields[0]) == network {
			return fields[1], true
		}
	}
	return nil, false
}
