package ulfm

import (
	"encoding/binary"
	"errors"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// A Message is a step of a revocation or an agreement.
type Message struct {
	Kind     Kind
	Context  uint64
	From, To placement.Endpoint
	Number   uint64 // of the agreement, from 1
	Value           // of a revocation, Failed is all the members
}

// Kind says which step.
type Kind uint8

// The kinds of message.
const (
	Revocation   Kind = iota
	Contribution      // that of a subtree, on its way up
	Decision
	kinds
)

// headSize is the kind and six words. The two groups follow.
const headSize = 1 + 6*8

var errMalformed = errors.New("malformed recovery message")

// Encode returns m's wire form.
func (m *Message) Encode() []byte {
	failed := m.Failed.Append(nil)
	data := []byte{byte(m.Kind)}
	for _, word := range [...]uint64{m.Context, uint64(m.From), uint64(m.To), m.Number, m.Flags, uint64(len(failed))} {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return m.Acknowledged.Append(append(data, failed...))
}

// Parse reads what Encode wrote.
func Parse(data []byte) (*Message, error) {
	if len(data) < headSize || Kind(data[0]) >= kinds {
		return nil, errMalformed
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[1+8*i:]) }
	m := &Message{Kind: Kind(data[0]), Context: word(0), From: placement.Endpoint(word(1)), To: placement.Endpoint(word(2)), Number: word(3)}
	groups := data[headSize:]
	if word(5) > uint64(len(groups)) || m.Kind != Revocation && m.Number == 0 {
		return nil, errMalformed
	}
	var err error
	if m.Failed, err = group.Parse(groups[:word(5)]); err != nil {
		return nil, err
	}
	m.Flags = word(4)
	m.Acknowledged, err = group.Parse(groups[word(5):])
	return m, err
}
