package engine

import (
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// Status is the outcome of an operation. For a send it is EmptyStatus, unless
// the send failed or was cancelled.
type Status struct {
	Source, Tag int  `c:"shared"`
	Bytes       int  `c:"shared"`
	Cancelled   bool `c:"shared"`
}

// EmptyStatus is the standard's empty status.
var EmptyStatus = Status{Source: AnySource, Tag: AnyTag}

// A Request tracks an operation and then keeps its outcome. The zero value is
// complete, with the empty status. A complete Request may be started again; an
// incomplete one must not be copied.
//
// It is small, since the Go API leaves it to the collector unless it has a Generation.
// The bulky state lives in an operation, which is recycled at completion.
type Request struct {
	op          *operation    `c:"shared"` // nil once complete
	errorStatus *errorStatus  `c:"shared"`
	bytes       int           `c:"shared"`
	source, tag int32         `c:"shared"` // less those of the empty status
	recycled    atomic.Uint64 // how often
}

// An errorStatus is whatever is unusual about a complete request.
type errorStatus struct {
	err       error
	cancelled bool
	outcome   *outcome // if somebody should look at it
	notify    Event    // its RequestNotify, which is due if session is the process's
	session   uint64
}

// Result returns the outcome of a request that Wait or Test has seen complete.
func (r *Request) Result() (Status, error) {
	s := Status{Source: int(r.source + AnySource), Tag: int(r.tag + AnyTag), Bytes: r.bytes}
	if r.errorStatus == nil {
		return s, nil
	}
	if r.errorStatus.outcome != nil {
		r.errorStatus.outcome.seen.Store(true)
	}
	s.Cancelled = r.errorStatus.cancelled
	return s, r.errorStatus.err
}

// Succeeded is a quick look at a complete request: its Bytes, if it has no error.
func (r *Request) Succeeded() (bytes int, ok bool) { return r.bytes, r.errorStatus == nil }

// Resolve makes a request that is not in flight complete, with a given outcome.
func (r *Request) Resolve(s Status, err error) {
	r.op, r.errorStatus, r.bytes, r.source, r.tag = nil, nil, s.Bytes, int32(s.Source)-AnySource, int32(s.Tag)-AnyTag
	if err != nil || s.Cancelled {
		r.errorStatus = &errorStatus{err: err, cancelled: s.Cancelled}
	}
}

// role is what an operation does.
type role uint8

const (
	sending   role = iota
	receiving      // into its buffer, or into what its allocator returns
	claiming       // a matched probe
	probing
	fetching // an unexpected message, into the pool
	external // completed by a higher layer
)

// stage is where an operation waits.
type stage uint8

const (
	running      stage = iota // in no queue
	queued                    // in its rank's posted queue or probes
	backlogged                // a send, which waits for credit or is throttled
	rtsSent                   // a send, in its receiver's unexpected queue
	cancelling                // likewise, and asked back
	unreceivable              // a send, whose receiver has dropped it
	ctsSent                   // a receive, whose data has not begun to arrive
	streaming                 // the transport has its buffer
)

// An operation is a request in flight. A deep queue of them does not fit the cache, so what
// a plain receive needs comes first, and the size is one that the allocator aligns to cache lines.
type operation struct {
	entry      match.Entry[operation] `c:"shared"`
	request    *Request               `c:"shared"`
	role       role                   `c:"shared"`
	stage      stage                  `c:"shared"`
	recyclable bool                   `c:"shared"` // its request is: see Generation
	plain      bool                   `c:"shared"` // a receive whose Buffer is bytes, and that has nothing else of note
	isLong     bool                   `c:"shared"` // a receive that counts among longReceives
	task       bool                   // external, and may end without any message
	tracked    bool
	duty       Duty
	done       chan struct{} `c:"shared"` // made on demand, for select
	watchers   []*waiter     `c:"shared"`
	Transfer
	rank *Rank `c:"shared"`

	allocate Allocator
	err      error // known before completion, such as truncation

	listed int32  // its index in the list of a waitSet that watches it
	id     uint32 // in the transfer table, or 0
	peer   *peer  // the remote side of a rendezvous
	size   int    // of the data that moves
	copied int    // the room that the copy of a throttled send takes
	status Status

	message   *message // fetching: what is fetched; local send: its envelope
	claim     *Message
	what      string    // external: its name
	exchanges *Exchange // external: what it consists of, if anything

	*tracking // nil until it is first tracked

	interruption *interruption // nil unless its scope has a context

	audited    Audited // nil unless an auditor follows it
	eventID    uint64
	unreported int // bytes that no TransferContinue has counted

	_ [32]byte
}

// An Allocator supplies the buffer of a receive once the size of its message is
// known. It runs under the engine's lock and must not call it.
type Allocator func(bytes int) datatype.Buffer

// begin puts request in flight.
func (r *Rank) begin(request *Request, role role, t *Transfer) *operation {
	op := r.process.free.operation()
	// Field by field: a wide load stalls on the narrow stores that have just filled t.
	op.Buffer, op.Context, op.Peer, op.Source, op.Tag = t.Buffer, t.Context, t.Peer, t.Source, t.Tag
	op.Mode, op.Signature, op.Conn, op.Scope, op.Combiner = t.Mode, t.Signature, t.Conn, t.Scope, t.Combiner
	op.rank, op.request, op.role, op.stage, op.plain = r, request, role, running, false
	if request.op = op; t.Scope != nil && t.Scope.Until != nil && role != external {
		op.watchContext()
	}
	return op
}

// complete ends an operation that is in no queue, and recycles it.
func (p *Process) complete(op *operation, s Status, err error) {
	if op.interruption != nil {
		err = op.leaveContext(s, err)
	}
	op.request.Resolve(s, err)
	p.unmarkLong(op)
	if err != nil || op.tracked {
		p.ended(op, err)
	}
	if p.observed() {
		p.emitComplete(op, s)
	}
	if op.id != 0 {
		p.transfers.remove(op)
		p.pool.copies, op.copied = p.pool.copies+op.copied, 0
	}
	if op.done != nil {
		close(op.done)
		op.done = nil
		p.selected--
		p.woke = true
	}
	for _, w := range op.watchers {
		p.notify(w, op)
	}
	p.free.recycleOperation(op)
}

// fail ends an operation that is in no queue with an error. The status says whom it concerned.
func (p *Process) fail(op *operation, err error) {
	if op.role == fetching {
		p.fetched(op, err)
		return
	}
	p.complete(op, Status{Source: op.Source, Tag: op.Tag}, err)
}

func (op *operation) unwatch(w *waiter) {
	op.watchers = slices.DeleteFunc(op.watchers, func(other *waiter) bool { return other == w })
}

// NewRequest returns a complete request, more cheaply than new does.
func (p *Process) NewRequest() *Request {
	p.lock()
	defer p.unlock()
	return p.free.request()
}

// Begin puts request in flight for an operation of a higher layer, which must
// end it with Complete. Reports call the operation what.
func (r *Rank) Begin(request *Request, what string) { r.BeginExchanges(request, what, nil) }

// BeginExchanges is Begin for an operation that consists of exchanges in x, and
// so needs nothing but messages to end.
func (r *Rank) BeginExchanges(request *Request, what string, x *Exchange) {
	p := r.process
	p.lock()
	op := r.begin(request, external, &Transfer{})
	if op.what, op.exchanges, op.task = what, x, x == nil; p.reporting {
		op.trackFromCaller(0)
	}
	if op.task {
		p.tasks++
	} else if p.audit != nil {
		p.auditBegin(op)
	}
	p.unlock()
}

// Complete ends an operation started with Begin.
func (r *Rank) Complete(request *Request, s Status, err error) {
	r.process.lock()
	if request.op.task {
		r.process.tasks--
	}
	request.op.task, request.op.exchanges = false, nil
	r.process.complete(request.op, s, err)
	r.process.unlock()
}

// transferTable names the operations that peers refer to in frames.
type transferTable struct {
	slots []*operation // by id, less one
	free  []uint32
}

func (t *transferTable) add(op *operation, peer *peer) {
	op.peer = peer
	if n := len(t.free); n > 0 {
		op.id, t.free = t.free[n-1], t.free[:n-1]
		t.slots[op.id-1] = op
		return
	}
	t.slots = append(t.slots, op)
	op.id = uint32(len(t.slots))
}

func (t *transferTable) remove(op *operation) {
	t.slots[op.id-1] = nil
	t.free = append(t.free, op.id)
	op.id = 0
}

// find returns the operation that a peer means by id, or nil.
func (t *transferTable) find(id uint32, from *peer) *operation {
	if uint64(id-1) < uint64(len(t.slots)) {
		if op := t.slots[id-1]; op != nil && op.peer == from {
			return op
		}
	}
	return nil
}
