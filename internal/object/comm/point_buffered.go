package comm

import (
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A SendBuffer accounts for buffered sends against the room that a program
// has attached. The copies themselves are on the heap.
type SendBuffer struct {
	overhead int    // bytes that a message counts beyond its data
	remedy   string // when it is full

	mu       sync.Mutex
	room     int // negative for no limit
	used     int
	inFlight []*bufferedSend
}

type bufferedSend struct {
	process *engine.Process
	request *engine.Request
	size    int
}

// NewSendBuffer returns a buffer of so many bytes, or without limit if room is negative.
func NewSendBuffer(room int) *SendBuffer {
	return &SendBuffer{room: room, remedy: "attach a larger buffer"}
}

// OwnSendBuffer returns the buffer that the rank has without attaching one, as in Go.
func (c *Comm) OwnSendBuffer() *SendBuffer { return ownSendBuffer(c.engine) }

func ownSendBuffer(r *engine.Rank) *SendBuffer {
	type key struct{ *engine.Rank }
	return r.Process().Shared(key{r.OnFirstVCI()}, func() any {
		return &SendBuffer{room: 256 << 20, overhead: 512, remedy: "let the receivers catch up, or allow more with BufferAttach"}
	}).(*SendBuffer)
}

// Resize changes the room for later messages.
func (b *SendBuffer) Resize(room int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.room = room
}

// Bsend sends a copy of the data, and so never waits for the receiver. A nil
// buffer is the rank's own.
func (c *Comm) Bsend(s *Side, buffer *SendBuffer) error {
	var t engine.Transfer
	if ok, err := c.outgoing(&t, s); !ok {
		return err
	}
	return bsend(c.engine, t, buffer)
}

func bsend(r *engine.Rank, t engine.Transfer, b *SendBuffer) error {
	if b == nil {
		b = ownSendBuffer(r)
	}
	size := t.Buffer.Size() + b.overhead
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.makeRoom(size); err != nil {
		return err
	}
	t.Buffer, t.Scope = datatype.BytesOf(packed(nil, t.Buffer)), t.Scope.Base() // no context takes back a send that has returned
	p, request := r.Process(), r.Isend(&t)
	if request == nil {
		return nil
	}
	p.Abandon(request)
	if p.Test(request) {
		_, err := request.Result()
		return err
	}
	b.used += size
	b.inFlight = append(b.inFlight, &bufferedSend{p, request, size})
	return nil
}

func (b *SendBuffer) makeRoom(size int) error {
	full := func() bool { return b.room >= 0 && size > b.room-b.used }
	if full() || len(b.inFlight) == cap(b.inFlight) {
		b.inFlight = slices.DeleteFunc(b.inFlight, func(s *bufferedSend) bool {
			done := s.process.Test(s.request)
			if done {
				b.used -= s.size
			}
			return done
		})
	}
	if full() {
		return fault.New(fault.Buffer, "a buffered send of %d bytes does not fit: %d of the %d attached are free; %s",
			size-b.overhead, max(0, b.room-b.used-b.overhead), b.room, b.remedy)
	}
	return nil
}

// Flush waits until the messages now in b have left, and returns the first error among them.
func (b *SendBuffer) Flush() error { return b.StartFlush()() }

// StartFlush returns a function that waits as Flush would now. Later messages do not delay it.
func (b *SendBuffer) StartFlush() (wait func() error) {
	b.mu.Lock()
	sends := slices.Clone(b.inFlight)
	b.mu.Unlock()
	return func() (err error) {
		for _, s := range sends {
			if _, failure := s.process.Wait(s.request); err == nil {
				err = failure
			}
		}
		return err
	}
}
