package gateway

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/wan/circuit"
)

// A trunk carries records: a little-endian length of 4 bytes, and a frame of
// that length. Three lengths have no frame.
const (
	lengthSize = 4
	maxRecord  = lengthSize + circuit.HeaderSize + circuit.MaxBody

	heartbeatRecord = 0
	echoRecord      = 1 // answers a heartbeat
	goodbyeRecord   = 2
)

const (
	// What may wait in a trunk, and in the kernel beneath it. The rest waits in
	// the halves, which take turns.
	maxOutput = 64 << 10
	maxUnsent = 512 << 10

	// roundsPerPoll bounds the reads or writes of one trunk in one poll.
	roundsPerPoll = 8
)

var errGoodbye = errors.New("it has ended")

// A trunk is the present connection of a link.
type trunk struct {
	link   *link
	socket polled.Socket // nil once closed
	port   *circuit.Port
	ended  chan error // takes why it closed

	in  []byte // the start of a record
	out []byte

	line    []*half // that wait for room in out
	listed  bool    // in Gateway.unsent
	blocked bool    // the socket is full
	vector  [1][]byte
}

func (l *link) newTrunk(conn *peernet.Conn) *trunk {
	g := l.gateway
	t := &trunk{link: l, ended: make(chan error, 1), in: make([]byte, 0, 2*maxRecord)}
	t.socket = g.sockets.Adopt(conn, t, polled.Options{Local: g.plan.Loopback, Unsent: maxUnsent})
	t.port = circuit.NewPort(circuit.PortConfig{
		Send: t.send, MaxBody: circuit.MaxBody, Accept: t.accept, Odd: l.Dialer == g.config.Self,
		Budget: g.budget, MaxWindow: settings.GatewayMemory.Get(g.config.Settings) / 2,
	})
	g.sockets.Signal(t) // TLS may have read ahead
	return t
}

// accept takes a circuit whose path leads here by this link.
func (t *trunk) accept(segment *circuit.Segment, body []byte) {
	g := t.link.gateway
	request, err := circuit.ParseRequest(body)
	path, _ := g.plan.Follow(request.Gateway, request.Links)
	crossed := slices.Index(path.Gateways, g.config.Self)
	if err != nil || crossed < 1 || path.Links[crossed-1] != t.link.index {
		segment.Close(g.refusal())
		return
	}
	g.splice(segment, t, request, crossed)
}

func (t *trunk) send(header, body []byte) {
	t.begin(len(header) + len(body))
	t.out = append(append(t.out, header...), body...)
}

func (t *trunk) begin(length int) {
	t.out = binary.LittleEndian.AppendUint32(t.out, uint32(length))
	t.list()
}

func (t *trunk) list() {
	if g := t.link.gateway; !t.listed && !t.blocked {
		t.listed, g.unsent = true, append(g.unsent, t)
	}
}

// isFull reports whether data must wait, having tried to make room.
func (t *trunk) isFull() bool {
	if len(t.out) >= maxOutput {
		t.write()
	}
	return len(t.out) >= maxOutput
}

func (t *trunk) enqueue(h *half) {
	if !h.inLine {
		h.inLine, t.line = true, append(t.line, h)
		t.list()
	}
}

// flush gives each waiting half a frame in turn, and writes.
func (t *trunk) flush() {
	for frames := 0; len(t.line) > 0 && !t.isFull(); frames++ {
		if frames == roundsPerPoll {
			t.link.gateway.sockets.Signal(t)
			break
		}
		h := t.line[0]
		t.line, h.inLine = slices.Delete(t.line, 0, 1), false
		if h.forward() {
			t.enqueue(h)
		}
	}
	t.write()
	t.listed = false
}

// write leaves a failure for the next read to find, behind the bytes that did arrive.
func (t *trunk) write() {
	if t.blocked || t.socket == nil {
		return
	}
	rest := t.out
	for len(rest) > 0 {
		t.vector[0] = rest
		n, err := t.socket.Write(t.vector[:])
		if n == 0 {
			t.blocked = true
			t.socket.WatchWrites(err == nil)
			break
		}
		rest = rest[n:]
		t.link.sent += int64(n)
	}
	if len(rest) < len(t.out) {
		t.out = append(t.out[:0], rest...)
	}
}

// serve resumes writing, reads, and reports whether anything arrived.
func (t *trunk) serve(woken bool) (moved bool) {
	if t.socket == nil {
		return false
	}
	if woken {
		if t.blocked {
			t.blocked = false
			t.socket.WatchWrites(false)
		}
		t.list()
	}
	for range roundsPerPoll {
		space := t.in[len(t.in):cap(t.in)]
		n, err := t.socket.Read(space)
		if n > 0 {
			moved, t.link.silence = true, 0
			if bad := t.consume(t.in[:len(t.in)+n]); bad != nil {
				err = bad
			}
		}
		if err != nil {
			t.link.lose(err)
			return true
		}
		if n < len(space) {
			return moved
		}
	}
	t.link.gateway.sockets.Signal(t) // more may wait where the poller cannot see it
	return true
}

// consume handles the whole records in data, and keeps the rest.
func (t *trunk) consume(data []byte) (err error) {
	g := t.link.gateway
	for len(data) >= lengthSize && err == nil {
		length := binary.LittleEndian.Uint32(data)
		switch {
		case length == heartbeatRecord:
			t.begin(echoRecord)
			fallthrough
		case length == echoRecord:
			data = data[lengthSize:]
			continue
		case length == goodbyeRecord:
			return errGoodbye
		case length < circuit.HeaderSize || length > maxRecord-lengthSize:
			return fmt.Errorf("it sent a record of %d bytes", length)
		}
		end := lengthSize + int(length)
		if end > len(data) {
			break
		}
		g.batching = len(data) > end
		err = t.port.Handle(data[lengthSize:lengthSize+circuit.HeaderSize], data[lengthSize+circuit.HeaderSize:end])
		g.batching, data = false, data[end:]
	}
	t.in = append(t.in[:0], data...)
	return err
}

// leave says goodbye, if the socket takes it at once, and closes.
func (t *trunk) leave() {
	t.begin(goodbyeRecord)
	t.write()
	t.socket.Close()
	t.socket = nil
}
