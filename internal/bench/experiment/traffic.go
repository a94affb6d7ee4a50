package experiment

import (
	"cmp"

	"github.com/navette-mpi/navette/mpi"
)

const (
	dataTag = iota
	ackTag
)

// freshBytes is cycled through for a fresh buffer. It exceeds a core's own caches.
const freshBytes = 16 << 20

// pingPong returns the seconds that a message takes one way between two roles.
func (c cast) pingPong(o Options, a, b, size int, fresh bool) ([]float64, error) {
	first, second := c.roles[a], c.roles[b]
	room, at := make([]byte, size), 0
	if fresh {
		room = make([]byte, size+freshBytes)
		clear(room) // so that its pages exist
	}
	seconds, err := slowest(c.Comm, o, repeats(c.Comm, size), func(check bool) error {
		if fresh {
			at = (at + size + 4096) % freshBytes
		}
		buffer := room[at:][:size]
		if check {
			clear(buffer)
		}
		switch c.Rank() {
		case first:
			out := buffer
			if check {
				out = payload(size, size)
			}
			if err := c.Send(out, second, dataTag); err != nil {
				return err
			}
			if _, err := c.Recv(buffer, second, dataTag); err != nil || !check {
				return err
			}
			return verify(buffer, size, second)
		case second:
			if _, err := c.Recv(buffer, first, dataTag); err != nil {
				return err
			}
			return c.Send(buffer, first, dataTag)
		}
		return nil
	})
	for i := range seconds {
		seconds[i] /= 2
	}
	return seconds, err
}

// A flow is a stream of messages from one role to another.
type flow struct{ from, to int }

// burst is how many messages a flow sends before it waits for an acknowledgement.
const burst = 16

// stream runs flows at the same time. For each it returns the seconds per message,
// as its sender sees them.
func (c cast) stream(o Options, size int, flows ...flow) ([][]float64, error) {
	inboxes := make([][]byte, len(flows))
	for i, f := range flows {
		if c.roles[f.to] == c.Rank() {
			inboxes[i] = make([]byte, burst*size)
		}
	}
	own, err := sample(c.Comm, o, repeats(c.Comm, burst*size), func(check bool) error { return c.burst(flows, inboxes, size, check) })
	seconds := make([][]float64, len(flows))
	for i := 0; i < len(flows) && err == nil; i++ {
		for _, t := range own {
			seconds[i] = append(seconds[i], t/burst)
		}
		err = c.Bcast(seconds[i], c.roles[flows[i].from])
	}
	return seconds, err
}

func (c cast) burst(flows []flow, inboxes [][]byte, size int, check bool) error {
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
func (c cast) addTotal(s *Series, x int, o Options, size int, flows ...flow) error {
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
	s.add(x, longest, rateOf(size*len(flows)))
	return nil
}
