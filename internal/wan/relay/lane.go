package relay

import (
	"github.com/navette-mpi/navette/internal/transport/reliable"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// directFrom is the length from which a slice is a frame of its own rather than copied into one.
const directFrom = 8 << 10

// A lane is one circuit of a link.
type lane struct {
	link    *link
	path    route.Path // from this site
	segment *circuit.Segment
	stream  *reliable.Lane // nil until the circuit is open
}

// write sends one frame, and reports whether it did.
func (n *lane) write(pieces bool) bool {
	if n.stream == nil {
		return false
	}
	t := n.link.transport
	t.vector = n.stream.Output(t.vector[:0], pieces)
	if len(t.vector) == 0 {
		return false
	}
	data, rest := t.vector[0], t.vector[1:]
	if len(data) < directFrom && n.segment.Credit() > len(data) {
		data = append(t.scratch[:0], data...)
		for ; len(rest) > 0 && len(rest[0]) < directFrom && len(data) < circuit.MaxBody; rest = rest[1:] {
			data = append(data, rest[0]...)
		}
		t.scratch = data
	}
	more := t.more
	t.more = more || len(rest) > 0
	written := n.segment.Write(data)
	t.more = more
	clear(t.vector)
	n.stream.Wrote(written)
	return written > 0
}

// Opened implements circuit.Handler.
func (n *lane) Opened() {
	if n.stream == nil && n.link.cause == nil {
		n.link.establish(n)
	}
}

// Data implements circuit.Handler.
func (n *lane) Data(data []byte) {
	l := n.link
	defer n.segment.Consumed(len(data))
	if n.stream == nil {
		l.doom("cannot be understood", "it wrote to a circuit before opening it")
	}
	for len(data) > 0 && l.cause == nil {
		count := copy(n.stream.Space(), data)
		if err := n.stream.Filled(count); err != nil {
			l.doom("cannot be understood", err.Error())
		}
		data = data[count:]
	}
	l.enlist()
}

// Writable implements circuit.Handler.
func (n *lane) Writable() { n.link.enlist() }

// Closed implements circuit.Handler.
func (n *lane) Closed(reason circuit.Reason) {
	if l := n.link; l.cause == nil {
		l.drop(n)
		l.heed(reason)
	}
}
