package relay

import (
	"github.com/navette-mpi/navette/internal/transport/reliable"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// directFrom is the length from which a slice is a frame of its own rather than copied into one.
const directFrom = 8 << 10

// A rail is one circuit of a link.
type rail struct {
	link    *link
	path    route.Path // from this site
	segment *circuit.Segment
	stream  *reliable.Rail // nil until the circuit is open
}

// write sends one frame, and reports whether it did.
func (r *rail) write(pieces bool) bool {
	if r.stream == nil {
		return false
	}
	t := r.link.transport
	t.vector = r.stream.Output(t.vector[:0], pieces)
	if len(t.vector) == 0 {
		return false
	}
	data, rest := t.vector[0], t.vector[1:]
	if len(data) < directFrom && r.segment.Credit() > len(data) {
		data = append(t.scratch[:0], data...)
		for ; len(rest) > 0 && len(rest[0]) < directFrom && len(data) < circuit.MaxBody; rest = rest[1:] {
			data = append(data, rest[0]...)
		}
		t.scratch = data
	}
	more := t.more
	t.more = more || len(rest) > 0
	written := r.segment.Write(data)
	t.more = more
	clear(t.vector)
	r.stream.Wrote(written)
	return written > 0
}

// Opened implements circuit.Handler.
func (r *rail) Opened() {
	if r.stream == nil && !r.link.channel.Lost() {
		r.link.establish(r)
	}
}

// Data implements circuit.Handler.
func (r *rail) Data(data []byte) {
	l := r.link
	defer r.segment.Consumed(len(data))
	if r.stream == nil {
		l.markLost("cannot be understood", "it wrote to a circuit before opening it")
	}
	for len(data) > 0 && !l.channel.Lost() {
		count := copy(r.stream.Space(), data)
		if err := r.stream.Filled(count); err != nil {
			l.markLost("cannot be understood", err.Error())
		}
		data = data[count:]
	}
	l.markPending()
}

// Writable implements circuit.Handler.
func (r *rail) Writable() { r.link.markPending() }

// Closed implements circuit.Handler.
func (r *rail) Closed(reason circuit.Reason) {
	if l := r.link; !l.channel.Lost() {
		l.drop(r)
		l.handleClose(reason)
	}
}
