package comm

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// A creationMessage is what one rank has worked out for the others in a constructor.
type creationMessage struct {
	id      engine.Context
	members *group.Group
	route   *group.Group // the members in the order of the tree that carries the message
	cards   []byte       // in place of all those
	failure error        // if set, nothing else is

	number, readers uint64 // in the process's localMessages, whose lock guards them
}

// The first byte of a message on the wire.
const (
	formWhole  = iota // then the id, the length of members, members and route
	formFailed        // then the class and the text
	formShared        // then a number in the localMessages of the receiver's own process
	formCards         // then a zero and the cards
)

// creationHead is the size of the first byte and the word that always follows.
const creationHead = 1 + 8

func appendCreationHead(form byte, word uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(make([]byte, 0, creationHead), form), word)
}

func (n *creationMessage) encode() []byte {
	if n.failure != nil {
		return append(appendCreationHead(formFailed, uint64(fault.ClassOf(n.failure))), n.failure.Error()...)
	}
	if n.cards != nil {
		return append(appendCreationHead(formCards, 0), n.cards...)
	}
	var members, route []byte
	if n.members != nil {
		members = n.members.Append(nil)
	}
	if n.route != nil {
		route = n.route.Append(nil)
	}
	data := binary.LittleEndian.AppendUint64(appendCreationHead(formWhole, uint64(n.id)), uint64(len(members)))
	return append(append(data, members...), route...)
}

var errBadCreation = fault.New(fault.Intern, "a peer sent a malformed description of a new communicator")

func parseCreation(data []byte) (*creationMessage, error) {
	if len(data) < creationHead {
		return nil, errBadCreation
	}
	form, word, rest := data[0], binary.LittleEndian.Uint64(data[1:]), data[creationHead:]
	if form == formFailed {
		return &creationMessage{failure: fault.New(fault.Class(word), "%s", rest)}, nil
	}
	if form == formCards {
		return &creationMessage{cards: rest}, nil
	}
	if form != formWhole || len(rest) < 8 || binary.LittleEndian.Uint64(rest) > uint64(len(rest)-8) {
		return nil, errBadCreation
	}
	end := 8 + int(binary.LittleEndian.Uint64(rest))
	members, err := group.Parse(rest[8:end])
	if err != nil {
		return nil, err
	}
	route, err := group.Parse(rest[end:])
	return &creationMessage{id: engine.Context(word), members: members, route: route}, err
}
