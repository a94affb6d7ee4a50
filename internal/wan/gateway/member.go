package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wan/circuit"
)

// hopHost is the gateway as its hop sees it.
type hopHost struct {
	sync.Locker
	gateway *Gateway
}

func (h hopHost) Wake() { h.gateway.wake() }

func (h hopHost) Receiver(peer placement.Process) transport.Receiver {
	g, number := h.gateway, circuit.Member(peer.Index)
	if g.members[number] == nil {
		g.members[number] = &member{gateway: g, number: number}
	}
	return g.members[number]
}

// A member is a process of the site, or its services.
type member struct {
	gateway *Gateway
	number  circuit.Member
	port    *circuit.Port // nil before its hello
	lost    error
}

// Deliver implements transport.Receiver.
func (m *member) Deliver(header, body []byte) {
	switch {
	case m.lost != nil:
	case m.port != nil:
		if err := m.port.Handle(header, body); err != nil {
			m.Lost(err)
		}
	case circuit.IsHello(header):
		m.attach(bytes.Clone(body))
	default:
		m.Lost(errors.New("it sent no hello"))
	}
}

func (m *member) attach(address []byte) {
	g := m.gateway
	link := g.hop.Open(g.identity.Map.Process(int(m.number)), address)
	m.port = circuit.NewPort(circuit.PortConfig{
		Send:    func(header, body []byte) { link.Send(header, body, g.batching) },
		MaxBody: link.Path().MaxBody, Accept: m.accept, Budget: g.budget, MaxWindow: circuit.HopWindow,
	})
	g.unpark()
}

// accept takes a circuit that the member opens in its own name, from this gateway.
func (m *member) accept(segment *circuit.Segment, body []byte) {
	g := m.gateway
	request, err := circuit.ParseRequest(body)
	if _, ok := g.plan.Follow(request.Gateway, request.Links); err != nil || !ok || request.Gateway != g.config.Self || request.From != m.number {
		segment.Close(g.refusal())
		return
	}
	g.splice(segment, nil, request, 0)
}

// Land implements transport.Receiver.
func (m *member) Land([]byte, int) transport.Sink {
	m.Lost(errors.New("it streamed a frame"))
	return nil
}

// Lost implements transport.Receiver.
func (m *member) Lost(cause error) {
	if m.lost != nil {
		return
	}
	g := m.gateway
	m.lost = circuit.Rename(cause, g.identity, m.number, "it")
	if m.port != nil {
		m.port.Abandon(func(h circuit.Handler) circuit.Reason { return m.reason(h.(*half).link) })
	}
	g.unpark()
}

// reason blames the link by which a circuit came, so that its opener tries the site's other gateways.
func (m *member) reason(link int) circuit.Reason {
	return circuit.Reason{Code: circuit.Dead, Link: link, Text: fmt.Sprintf("%s says that %v", m.gateway.name(), m.lost)}
}
