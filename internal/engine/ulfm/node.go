// Package ulfm has the two protocols of user-level failure mitigation: agreement
// and revocation. It is a state machine, with no I/O, clock or lock of its own.
package ulfm

import (
	"errors"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// A Host is the process that a Node runs in. Its methods may call the Node.
type Host interface {
	// Dead reports whether a rank is dead for certain. That never changes back.
	Dead(e placement.Endpoint) bool
	// Suspects reports whether some rank seems dead, and that is not certain yet.
	Suspects() bool
	// Monitor sees to it that the host will learn of a rank's death.
	Monitor(e placement.Endpoint)

	ProcessOf(e placement.Endpoint) placement.Process
	// Send carries a message to another process, behind earlier ones, unless either dies.
	Send(m *Message)

	// Revoked is called once for each revoked context.
	Revoked(context uint64)
}

// A Node takes part for all ranks of one process.
type Node struct {
	host  Host
	first placement.Endpoint
	ranks int

	revoked    map[uint64]*tree // by context
	agreements map[participant]*agreement
	inbox      []*Message
	draining   bool
}

// NewNode returns the node of a process that has so many consecutive ranks.
func NewNode(host Host, first placement.Endpoint, ranks int) *Node {
	return &Node{host: host, first: first, ranks: ranks, revoked: map[uint64]*tree{}, agreements: map[participant]*agreement{}}
}

var errMisaddressed = errors.New("a recovery message names a rank that is not there")

// Step takes a message from another process.
func (n *Node) Step(m *Message) error {
	if !n.hosts(m.To) {
		return errMisaddressed
	}
	n.inbox = append(n.inbox, m)
	n.drain()
	return nil
}

// Repair must follow each change in what the host knows of deaths.
func (n *Node) Repair() {
	for context := range n.revoked {
		n.flood(context)
	}
	for _, a := range n.agreements {
		a.advance()
	}
	n.drain()
}

func (n *Node) hosts(e placement.Endpoint) bool { return uint64(e-n.first) < uint64(n.ranks) }

// send leaves a message for a rank of this process to drain, which must follow.
func (n *Node) send(m *Message) {
	if n.hosts(m.To) {
		n.inbox = append(n.inbox, m)
	} else {
		n.host.Send(m)
	}
}

// drain never nests, so a tree of any depth inside the process needs no stack.
func (n *Node) drain() {
	if n.draining {
		return
	}
	n.draining = true
	for i := 0; i < len(n.inbox); i++ {
		switch m := n.inbox[i]; {
		case m.Kind == Revocation:
			n.Revoke(m.Context, m.Failed)
		case !n.host.Dead(m.From): // or it could undo what has been decided without its sender
			n.agreementOf(participant{m.To, m.Context}).step(m)
		}
	}
	n.inbox, n.draining = nil, false
}
