package comm

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// A notice is what one rank has worked out for the others in a constructor.
type notice struct {
	id      engine.Context
	members *group.Group
	route   *group.Group // the members in the order of the tree that carries the notice
	cards   []byte       // in place of all those
	failure error        // if set, nothing else is

	number, readers uint64 // on the process's shelf, whose lock guards them
}

// The first byte of a notice on the wire.
const (
	noticeWhole  = iota // then the id, the length of members, members and route
	noticeFailed        // then the class and the text
	noticeShared        // then a number on the shelf of the receiver's own process
	noticeCards         // then a zero and the cards
)

// noticeHead is the size of the first byte and the word that always follows.
const noticeHead = 1 + 8

func appendNoticeHead(form byte, word uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(make([]byte, 0, noticeHead), form), word)
}

func (n *notice) encode() []byte {
	if n.failure != nil {
		return append(appendNoticeHead(noticeFailed, uint64(fault.ClassOf(n.failure))), n.failure.Error()...)
	}
	if n.cards != nil {
		return append(appendNoticeHead(noticeCards, 0), n.cards...)
	}
	var members, route []byte
	if n.members != nil {
		members = n.members.Append(nil)
	}
	if n.route != nil {
		route = n.route.Append(nil)
	}
	data := binary.LittleEndian.AppendUint64(appendNoticeHead(noticeWhole, uint64(n.id)), uint64(len(members)))
	return append(append(data, members...), route...)
}

var errBadNotice = fault.New(fault.Intern, "a peer sent a malformed description of a new communicator")

func parseNotice(data []byte) (*notice, error) {
	if len(data) < noticeHead {
		return nil, errBadNotice
	}
	form, word, rest := data[0], binary.LittleEndian.Uint64(data[1:]), data[noticeHead:]
	if form == noticeFailed {
		return &notice{failure: fault.New(fault.Class(word), "%s", rest)}, nil
	}
	if form == noticeCards {
		return &notice{cards: rest}, nil
	}
	if form != noticeWhole || len(rest) < 8 || binary.LittleEndian.Uint64(rest) > uint64(len(rest)-8) {
		return nil, errBadNotice
	}
	end := 8 + int(binary.LittleEndian.Uint64(rest))
	members, err := group.Parse(rest[8:end])
	if err != nil {
		return nil, err
	}
	route, err := group.Parse(rest[end:])
	return &notice{id: engine.Context(word), members: members, route: route}, err
}
