package reliable

import "time"

const (
	smallChunkSize = 4 << 10 // so that a pair that says little holds little
	chunkSize      = MaxBody + smallChunkSize

	maxIdleChunks  = 128 // of each size
	maxIdlePackets = 4096
)

// A Pool is the memory and the clock that the channels of a process share.
type Pool struct {
	now          func() time.Duration
	small, large []*chunk
	packets      []*packet
}

// NewPool returns a pool that times rails by the given monotonic clock.
func NewPool(now func() time.Duration) *Pool { return &Pool{now: now} }

// A chunk is a buffer that returns to the pool with its last user.
type chunk struct {
	data  []byte
	used  int
	users int
}

func (p *Pool) freeList(size int) *[]*chunk {
	if size == smallChunkSize {
		return &p.small
	}
	return &p.large
}

// chunk returns the most recently used chunk of that size, which is still in cache.
func (p *Pool) chunk(size int) *chunk {
	if c := popLast(p.freeList(size)); c != nil {
		return c
	}
	return &chunk{data: make([]byte, size)}
}

func (p *Pool) putChunk(c *chunk) {
	c.used = 0
	if freeList := p.freeList(len(c.data)); len(*freeList) < maxIdleChunks {
		*freeList = append(*freeList, c)
	}
}

func (p *Pool) packet() *packet {
	if idle := popLast(&p.packets); idle != nil {
		return idle
	}
	return new(packet)
}

func (p *Pool) putPacket(idle *packet) {
	if len(p.packets) < maxIdlePackets {
		*idle = packet{}
		p.packets = append(p.packets, idle)
	}
}

func popLast[T any](stack *[]*T) *T {
	n := len(*stack) - 1
	if n < 0 {
		return nil
	}
	last := (*stack)[n]
	(*stack)[n], *stack = nil, (*stack)[:n]
	return last
}
