package gpu

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	// chunkSize is long enough for a copy to cost several times its command.
	chunkSize = 512 << 10
	// mostLent is how many chunks may be out before pipes keep none between their pieces.
	mostLent = 64
)

// A chunk is pinned memory for a stretch of some wire form, and the stream that copies it.
type chunk struct {
	owner    *context
	stream   Stream
	memory   []byte
	from, to int
	busy     bool
}

// A context is what the library has made in one of the driver's. Nothing is ever given
// back, since the program may destroy the context at any time, and often does before MPI_Finalize.
type context struct {
	Context
	idle    []*chunk
	imports map[uint64]*imports // by the exporting process
}

var (
	mutex    sync.Mutex // guards contexts and their idle chunks
	contexts = map[Context]*context{}
	lent     atomic.Int32
)

func contextOf(a Allocation) *context {
	mutex.Lock()
	defer mutex.Unlock()
	if contexts[a.Context] == nil {
		contexts[a.Context] = &context{Context: a.Context, imports: map[uint64]*imports{}}
	}
	return contexts[a.Context]
}

func chunksAreScarce() bool { return lent.Load() >= mostLent }

func (c *context) borrow() *chunk {
	lent.Add(1)
	mutex.Lock()
	defer mutex.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		k := c.idle[last]
		c.idle = c.idle[:last]
		return k
	}
	return &chunk{owner: c, stream: driver.NewStream(c.Context), memory: driver.AllocatePinned(c.Context, chunkSize)}
}

// at returns the address in k of a position.
func (k *chunk) at(position int) uintptr { return uintptr(unsafe.Pointer(&k.memory[position-k.from])) }

func (k *chunk) wait() {
	if k.busy {
		driver.Wait(k.stream)
		k.busy = false
	}
}

func (k *chunk) giveBack() {
	k.wait()
	lent.Add(-1)
	mutex.Lock()
	defer mutex.Unlock()
	k.owner.idle = append(k.owner.idle, k)
}
