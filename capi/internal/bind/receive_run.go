package bind

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/comm"
	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// Programs post receives in runs, and a crossing costs more than a small receive.
// So after one MPI_Irecv, C only notes those that follow, while they are small and
// like it. They are posted at the next crossing, or once the program has been away
// for a tick: just when a posted receive would first make progress.

// A ReceiveRun is struct navette_run of link.h.
type ReceiveRun struct {
	open, noted    atomic.Uint32
	comm, datatype handle
	most, sources  int64 // the largest count, and the number of ranks to receive from
	receives       [runLength]notedReceive
}

type notedReceive struct {
	request               handle // given to C beforehand
	buffer                address
	count, source, tag, _ int32
}

const (
	runLength = 128

	// maxNotedBytes leaves out the receives whose transfer starts when they are posted.
	maxNotedBytes = 4 << 10
)

// receiveRuns is Go's side. Only close runs beside the program.
type receiveRuns struct {
	*ReceiveRun
	running   bool
	willClose atomic.Bool
	on        *communicator
	element   *datatype.Type

	mutex    sync.Mutex
	posted   int
	requests [runLength]*request
}

var receives receiveRuns

func closeReceives() { receives.close() }

func (r *receiveRuns) prepare() {
	r.ReceiveRun = host.ReceiveRun()
	r.provide(runLength)
}

// provide gives the first n places new requests.
func (r *receiveRuns) provide(n int) {
	for i := range n {
		r.receives[i].request, r.requests[i] = noComm.newRequest()
	}
}

// begin follows a receive that has been accepted.
func (r *receiveRuns) begin(c *communicator, element handle, b datatype.Buffer) {
	if !requests.serial || !element.predefined() || b.Count == 0 || b.Size() > maxNotedBytes || ownRank.Watched() {
		return
	}
	if r.on != c || r.element != b.Type {
		r.on, r.element = c, b.Type
		r.most = int64(maxNotedBytes / max(b.Type.Size(), 1))
	}
	r.comm, r.datatype, r.sources, r.running = c.handle, element, int64(c.Peers().Size()), true
	r.open.Store(1)
	if !r.willClose.Load() {
		r.willClose.Store(true)
		if !process.WhenIdle(closeReceives) {
			r.close()
		}
	}
}

func (r *receiveRuns) close() {
	r.willClose.Store(false)
	r.open.Store(0)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.post()
}

// end comes before anything else that the program asks of Go.
func (r *receiveRuns) end() {
	r.running = false
	r.open.Store(0)
	if r.noted.Load() == 0 {
		return
	}
	r.mutex.Lock()
	r.post()
	r.provide(r.posted)
	r.posted = 0
	r.noted.Store(0)
	r.mutex.Unlock()
}

func (r *receiveRuns) post() {
	for n := int(r.noted.Load()); r.posted < n; r.posted++ {
		noted, request := &r.receives[r.posted], r.requests[r.posted]
		request.comm = r.on
		from := comm.Side{
			Buffer: datatype.Buffer{Base: noted.buffer.pointer(), Count: int(noted.count), Type: r.element},
			Peer:   int(noted.source), Tag: int(noted.tag),
		}
		if err := r.on.StartRecv(&request.Request, &from); err != nil {
			request.Resolve(engine.EmptyStatus, err)
		}
	}
}
