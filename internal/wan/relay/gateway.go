package relay

import (
	"errors"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wan/circuit"
)

// hopHost is the relay as its hop sees it. It has the lock of the relay's own host.
type hopHost struct {
	transport.Host
	transport *Transport
}

func (h hopHost) Receiver(peer placement.Process) transport.Receiver {
	if g := h.transport.gateways[int(peer.Index)]; g != nil {
		return g
	}
	return &gateway{lost: errors.New("it is no gateway of this site")} // which takes no frames
}

// A gateway is one of this site's.
type gateway struct {
	transport *Transport
	index     int
	address   []byte
	port      *circuit.Port
	lost      error
}

func (g *gateway) attach() {
	t := g.transport
	link := t.hop.Open(t.hopIdentity.Map.Process(g.index), g.address)
	circuit.SendHello(link, t.hop.Address())
	g.port = circuit.NewPort(circuit.PortConfig{
		Send:    func(header, body []byte) { link.Send(header, body, t.more) },
		MaxBody: link.Path().MaxBody, Accept: g.accept, Odd: true, Budget: t.budget, MaxWindow: circuit.HopWindow,
	})
}

// accept takes a circuit that comes from its sender's site, for this process.
func (g *gateway) accept(segment *circuit.Segment, body []byte) {
	t := g.transport
	request, err := circuit.ParseRequest(body)
	peer := t.identity.Map.Process(int(request.From) - int(t.first))
	path, ok := t.plan.Follow(request.Gateway, request.Links)
	switch {
	case err != nil || !ok || !t.identity.Map.Has(peer) || request.To != t.member(t.identity.Self) || path.Gateways[len(path.Links)] != g.index ||
		t.plan.Gateways[request.Gateway].Site != t.identity.Map.BlockOf(peer).Site:
		segment.Close(circuit.Reason{Code: circuit.Refused, Text: "it knows no such sender, or no such path"})
	case t.closed:
		segment.Close(goodbye)
	default:
		t.link(peer).accept(segment, path.Reversed())
	}
}

// Deliver implements transport.Receiver.
func (g *gateway) Deliver(header, body []byte) {
	if g.lost == nil {
		if err := g.port.Handle(header, body); err != nil {
			g.Lost(err)
		}
	}
}

// Land implements transport.Receiver.
func (g *gateway) Land([]byte, int) transport.Sink {
	g.Lost(errors.New("it streamed a frame"))
	return nil
}

// Lost implements transport.Receiver.
func (g *gateway) Lost(cause error) {
	if g.lost != nil {
		return
	}
	t := g.transport
	g.lost = circuit.Rename(cause, t.hopIdentity, circuit.Member(g.index), t.plan.Describe(g.index))
	clear(t.cheapest)
	g.port.Abandon(func(h circuit.Handler) circuit.Reason {
		return circuit.Reason{Code: circuit.Dead, Link: h.(*rail).path.Links[0], Text: g.lost.Error()}
	})
}
