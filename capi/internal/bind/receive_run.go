package bind

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Programs post receives in runs, and a crossing costs more than a small one.
// So after one MPI_Irecv, C only notes those that follow, while they are small and
// like it. They start at the next crossing, or once the program has been away for
// a tick: just when a posted receive would first make progress.

// maxNotedReceive leaves out the receives whose transfer starts when they are posted.
const maxNotedReceive = 4 << 10

// runState is Go's side. Only close runs beside the program.
type runState struct {
	*program.Run
	running   bool
	willClose atomic.Bool
	disabled  atomic.Bool
	on        *Comm
	element   *datatype.Type

	mutex    sync.Mutex
	started  int
	requests [program.RunLength]*request
}

var runs runState

// DisableRuns has every later receive posted at once, for tools that look at the queues.
func DisableRuns() { runs.disabled.Store(true) }

// InRun reports whether C may have noted receives, so that EndRun is due before any call but a query.
func InRun() bool { return runs.running }

// EndRun starts the receives that C has noted.
func EndRun() { runs.end() }

func closeRun() { runs.close() }

func (r *runState) prepare() {
	r.Run = program.C.Run()
	r.provide(program.RunLength)
}

// provide gives the first n places new requests.
func (r *runState) provide(n int) {
	for i := range n {
		r.Operations[i].Request, r.requests[i] = noOwner.newRequest()
	}
}

// afterReceive follows a receive that has been accepted.
func (r *runState) afterReceive(c *Comm, element abi.Handle, b *datatype.Buffer) {
	if requests.Serial && element.Predefined() && b.Count > 0 && b.Size() <= maxNotedReceive && !self.Rank.Watched() && !r.disabled.Load() {
		r.begin(c, element, b.Type)
	}
}

func (r *runState) begin(c *Comm, element abi.Handle, t *datatype.Type) {
	r.on, r.element, r.running = c, t, true
	r.Comm, r.Datatype, r.Peers = c.Handle, element, int64(c.Peers().Size())
	r.Most = int64(maxNotedReceive / uint32(max(t.Size(), 1)))
	r.Open.Store(1)
	if !r.willClose.Load() {
		r.willClose.Store(true)
		r.shut()
	}
}

func (r *runState) shut() {
	r.willClose.Store(false)
	r.Open.Store(0)
}

// C does not fence between counting an operation and looking whether the run is
// still open, so for some nanoseconds each side can miss the other's store.
const storeDelay = 100 * time.Microsecond

func (r *runState) close() {
	r.shut()
	time.Sleep(storeDelay)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.start()
}

func (r *runState) end() {
	r.running = false
	r.Open.Store(0)
	if r.Noted.Load() == 0 {
		return
	}
	r.mutex.Lock()
	r.start()
	r.provide(r.started)
	r.started = 0
	r.Noted.Store(0)
	r.mutex.Unlock()
}

func (r *runState) start() {
	for n := int(r.Noted.Load()); r.started < n; r.started++ {
		noted, request := &r.Operations[r.started], r.requests[r.started]
		request.owner = &r.on.owner
		from := comm.Side{Peer: int(noted.Peer), Tag: int(noted.Tag)}
		from.Buffer = datatype.Buffer{Base: noted.Buffer.Pointer(), Count: int(noted.Count), Type: r.element}
		if err := r.on.StartRecv(&request.Request, &from); err != nil {
			request.Resolve(engine.EmptyStatus, err)
		}
	}
}
