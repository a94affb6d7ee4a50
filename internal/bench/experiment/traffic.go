package experiment

import (
	"cmp"

	"github.com/navette-mpi/navette/mpi"
)

const (
	dataTag = iota
	ackTag
	spareTag // and all above it
)

const pageBytes = 4096

// freshBytes is cycled through for a fresh buffer. It exceeds a core's own caches.
const freshBytes = 16 << 20

// A transfer is how a ping-pong moves its message.
type transfer struct {
	want       []byte // what the buffer holds when the message is in it
	buffer     func() []byte
	send, recv func(buffer []byte, peer int) error
}

// plain moves one buffer with blocking calls.
func (c subset) plain(buffer []byte) transfer {
	return transfer{
		want:   payload(len(buffer), len(buffer)),
		buffer: func() []byte { return buffer },
		send:   func(buffer []byte, peer int) error { return c.Send(buffer, peer, dataTag) },
		recv:   func(buffer []byte, peer int) error { return withoutStatus(c.Recv(buffer, peer, dataTag)) },
	}
}

// fresh is plain with another buffer in each round.
func (c subset) fresh(size int) transfer {
	room, at := make([]byte, size+freshBytes), 0
	clear(room) // so that its pages exist
	s := c.plain(room[:size])
	s.buffer = func() []byte {
		at = (at + size + pageBytes) % freshBytes
		return room[at:][:size]
	}
	return s
}

// addLatency adds to a series the time that a message takes one way between role 0 and a partner.
func (c subset) addLatency(series *Series, x int, o Options, partner int, s transfer) error {
	first, second := c.roles[0], c.roles[partner]
	round := trial(idle)
	switch c.Rank() {
	case first:
		round = func(check bool) error { return s.ping(second, check) }
	case second:
		round = func(check bool) error { return s.pong(first, check) }
	}
	seconds, err := slowest(c.Comm, o, round)
	if err == nil {
		series.Add(x, seconds, halfInMicroseconds)
	}
	return err
}

func halfInMicroseconds(round float64) float64 { return microseconds(round) / 2 }

func (s *transfer) ping(peer int, check bool) error {
	buffer := s.buffer()
	if check {
		copy(buffer, s.want)
	}
	if err := s.send(buffer, peer); err != nil {
		return err
	}
	return s.receive(buffer, peer, check)
}

func (s *transfer) pong(peer int, check bool) error {
	buffer := s.buffer()
	if err := s.receive(buffer, peer, check); err != nil {
		return err
	}
	return s.send(buffer, peer)
}

func (s *transfer) receive(buffer []byte, peer int, check bool) error {
	if !check {
		return s.recv(buffer, peer)
	}
	clear(buffer)
	return cmp.Or(s.recv(buffer, peer), compare(buffer, s.want, peer))
}

// A flow is a stream of messages from one role to another.
type flow struct{ from, to int }

// burst is how many messages a flow sends before it waits for an acknowledgement.
const burst = 16

// stream runs flows at the same time. For each it returns the seconds per message,
// as its sender sees them.
func (c subset) stream(o Options, size int, flows ...flow) ([][]float64, error) {
	inboxes := make([][]byte, len(flows))
	for i, f := range flows {
		if c.roles[f.to] == c.Rank() {
			inboxes[i] = make([]byte, burst*size)
		}
	}
	own, err := sample(c.Comm, o, func(check bool) error { return c.burst(flows, inboxes, size, check) })
	seconds := make([][]float64, len(flows))
	for i := 0; i < len(flows) && err == nil; i++ {
		for _, t := range own {
			seconds[i] = append(seconds[i], t/burst)
		}
		err = c.Bcast(seconds[i], c.roles[flows[i].from])
	}
	return seconds, err
}

func (c subset) burst(flows []flow, inboxes [][]byte, size int, check bool) error {
	var requests []mpi.Request
	for message := range burst {
		for i, f := range flows {
			if inboxes[i] != nil {
				into := inboxes[i][message*size:][:size]
				if check {
					clear(into)
				}
				requests = append(requests, c.Irecv(into, c.roles[f.from], dataTag))
			}
			if c.roles[f.from] == c.Rank() {
				requests = append(requests, c.Isend(payload(i*burst+message, size), c.roles[f.to], dataTag))
			}
		}
	}
	if err := mpi.Waitall(requests...); err != nil {
		return err
	}
	var wrong error
	requests = requests[:0]
	for i, f := range flows {
		if inboxes[i] != nil {
			requests = append(requests, c.Isend([]byte{}, c.roles[f.from], ackTag))
			for message := 0; check && message < burst; message++ {
				wrong = cmp.Or(wrong, verify(inboxes[i][message*size:][:size], i*burst+message, c.roles[f.from]))
			}
		}
		if c.roles[f.from] == c.Rank() {
			requests = append(requests, c.Irecv([]byte{}, c.roles[f.to], ackTag))
		}
	}
	return cmp.Or(wrong, mpi.Waitall(requests...))
}

// addTotal streams some flows, and adds to a series their rate together.
func (c subset) addTotal(s *Series, x int, o Options, size int, flows ...flow) error {
	seconds, err := c.stream(o, size, flows...)
	if err != nil {
		return err
	}
	longest := seconds[0]
	for _, samples := range seconds {
		for i, t := range samples {
			longest[i] = max(longest[i], t)
		}
	}
	s.Add(x, longest, rateOf(size*len(flows)))
	return nil
}
