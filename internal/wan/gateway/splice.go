package gateway

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/wan/circuit"
)

// A half is one of the two segments that a circuit has at a gateway, with the
// bytes that wait to leave by it.
type half struct {
	gateway *Gateway
	other   *half
	segment *circuit.Segment // nil while parked
	trunk   *trunk           // nil on the hop

	// link is the one that the segment crosses, or for a segment on the hop,
	// the one that the other half does.
	link int

	queue   queue
	inLine  bool            // for room in the trunk
	closing *circuit.Reason // to be passed on behind the queue

	// Of the half by which the request goes on.
	request  circuit.Request
	toMember bool
	ticks    int // spent parked
}

func (g *Gateway) refusal() circuit.Reason {
	return circuit.Reason{Code: circuit.Refused, Text: g.name() + " refuses a path that is not in its plan"}
}

// splice continues a circuit that has crossed the given number of its links.
func (g *Gateway) splice(segment *circuit.Segment, from *trunk, request circuit.Request, crossed int) {
	in := &half{gateway: g, segment: segment, trunk: from, link: request.Links[max(crossed-1, 0)]}
	out := &half{
		gateway: g, other: in, link: request.Links[min(crossed, len(request.Links)-1)],
		request: request, toMember: crossed == len(request.Links),
	}
	in.other, segment.Handler = out, in
	if !out.open() {
		g.parked = append(g.parked, out)
	}
}

// open passes the request on or refuses it. It returns false if it is too early for either.
func (h *half) open() bool {
	g := h.gateway
	if h.toMember {
		switch m := g.members[h.request.To]; {
		case m == nil || m.port == nil && m.lost == nil:
			return false
		case m.lost != nil:
			h.other.close(m.reason(h.link))
		default:
			h.segment = m.port.Open(h.request.Encode(), h)
		}
		return true
	}
	switch l := g.links[h.link]; {
	case l.trunk != nil:
		h.trunk = l.trunk
		h.segment = h.trunk.port.Open(h.request.Encode(), h)
	case l.dead:
		h.other.close(l.reason(circuit.Dead))
	default:
		return false
	}
	return true
}

// unpark is due when a link or a member has come or is given up.
func (g *Gateway) unpark() { g.parked = slices.DeleteFunc(g.parked, (*half).open) }

func (h *half) age() {
	if h.ticks++; h.ticks <= ticksToGiveUp {
		return
	}
	reason := h.gateway.links[h.link].reason(circuit.Absent)
	if h.toMember {
		reason.Text = fmt.Sprintf("it has not connected to %s", h.gateway.name())
	}
	h.close(reason)
	h.other.close(reason)
}

// Opened implements circuit.Handler.
func (h *half) Opened() {
	if h.other.segment != nil {
		h.other.segment.Confirm()
	}
}

// Data implements circuit.Handler.
func (h *half) Data(data []byte) {
	to := h.other
	if to.segment == nil { // no member writes before the circuit is open
		h.close(h.gateway.refusal())
		to.close(h.gateway.refusal())
	}
	if to.segment == nil || h.closing != nil {
		h.segment.Consumed(len(data))
		return
	}
	sent := 0
	for to.queue.isEmpty() && sent < len(data) {
		n := to.write(data[sent:])
		if n == 0 {
			break
		}
		sent += n
	}
	to.queue.push(&h.gateway.blocks, data[sent:])
	if sent > 0 {
		h.segment.Consumed(sent)
	}
}

// write sends one frame, or arranges for h to be called once it can.
func (h *half) write(data []byte) int {
	if t := h.trunk; t != nil && t.isFull() {
		t.enqueue(h)
		return 0
	}
	return h.segment.Write(data)
}

// Writable implements circuit.Handler. On a trunk, a half waits for its turn.
func (h *half) Writable() {
	if h.trunk == nil {
		for h.forward() {
		}
	} else if !h.queue.isEmpty() {
		h.trunk.enqueue(h)
	}
}

// forward sends a frame from the queue, and reports whether it might send another.
func (h *half) forward() bool {
	if h.queue.isEmpty() {
		return false
	}
	n := h.write(h.queue.front())
	if n == 0 {
		return false
	}
	h.queue.pop(&h.gateway.blocks, n)
	h.other.segment.Consumed(n)
	if h.queue.isEmpty() && h.closing != nil {
		h.close(*h.closing)
	}
	return !h.queue.isEmpty()
}

// Closed implements circuit.Handler. Only a member's last bytes are still
// passed on; any others will be sent again by another way.
func (h *half) Closed(reason circuit.Reason) {
	h.discard()
	if reason.Code == circuit.Left && !h.other.queue.isEmpty() {
		h.other.closing = &reason
		return
	}
	h.other.close(reason)
}

func (h *half) close(reason circuit.Reason) {
	if h.segment == nil {
		h.gateway.parked = slices.DeleteFunc(h.gateway.parked, func(other *half) bool { return other == h })
		return
	}
	h.segment.Close(reason)
	h.discard()
}

func (h *half) discard() {
	for !h.queue.isEmpty() {
		n := len(h.queue.front())
		h.queue.pop(&h.gateway.blocks, n)
		h.other.segment.Consumed(n)
	}
}
