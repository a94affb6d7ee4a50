package coll

import (
	"cmp"
	"context"
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// A SparseMessage is data for a rank, or from one.
type SparseMessage struct {
	Rank int
	Data datatype.Buffer
}

// A sparseExchange is the non-blocking consensus of Hoefler, Siebert and
// Lumsdaine. A rank enters a barrier once all its messages have been matched, so
// when the barrier ends none is left in flight. Cost: the messages, and a barrier.
type sparseExchange struct {
	*Member
	accept    engine.Transfer
	allocate  engine.Allocator
	incoming  *engine.Request
	temporary datatype.Buffer // of incoming
	received  []SparseMessage
	err       error
}

// SparseExchange delivers messages whose receivers do not expect them, and returns
// those for this rank by sender, and then in the order they were sent. Their
// memory comes from allocate, which runs under the engine's lock. It is first
// asked for no bytes, to learn their type.
func (m *Member) SparseExchange(out []SparseMessage, allocate engine.Allocator, bounded *engine.Scope) ([]SparseMessage, error) {
	call := m.Begin()
	if err := call.precheck(); err != nil {
		return nil, call.Refuse(err)
	}
	in, err := m.exchangeSparsely(call.sequence, out, allocate, bounded)
	return in, call.end(err)
}

func (m *Member) exchangeSparsely(sequence uint64, out []SparseMessage, allocate engine.Allocator, bounded *engine.Scope) ([]SparseMessage, error) {
	barrier, err := m.borrow(sequence, &Call{Kind: Barrier, Bounded: bounded})
	if err != nil {
		return nil, err
	}
	if m.Interrupted() != nil || barrier.scope.Err() != nil {
		defer m.release(barrier)
		return nil, barrier.run(m.Interrupted()) // which only tells the others
	}
	peers, context := barrier.side(m.remote != nil)
	x := &sparseExchange{Member: m}
	x.accept = engine.Transfer{Context: context, Scope: barrier.scope, Source: engine.AnySource, Tag: barrier.tag | int(kinds)}
	if m.typed {
		x.accept.Signature = signature.Of(allocate(0).Type)
	}
	x.allocate = func(bytes int) datatype.Buffer {
		x.temporary = allocate(bytes)
		return x.temporary
	}
	x.incoming = m.rank.Irecv(&x.accept, x.allocate)
	sends := make([]engine.Request, len(out))
	for i, message := range out {
		m.rank.StartSend(&sends[i], &engine.Transfer{
			Buffer: message.Data, Context: context, Scope: barrier.scope, Peer: peers.Endpoint(message.Rank),
			Source: m.me, Tag: x.accept.Tag, Mode: engine.Synchronous, Signature: x.accept.Signature,
		})
	}
	for i := range sends {
		x.receiveUntil(&sends[i])
	}
	var consensus engine.Request
	barrier.start(&consensus)
	x.receiveUntil(&consensus)
	if x.incoming != nil {
		m.rank.Process().Cancel(x.incoming)
		x.collect()
	}
	slices.SortStableFunc(x.received, func(a, b SparseMessage) int { return a.Rank - b.Rank })
	return x.received, x.err
}

// receiveUntil takes messages until a request completes.
func (x *sparseExchange) receiveUntil(request *engine.Request) {
	process := x.rank.Process()
	for {
		requests := [...]*engine.Request{request, x.incoming}
		first, _ := process.WaitAny(context.Background(), 2, func(i int) *engine.Request { return requests[i] })
		if first == 0 {
			_, err := request.Result()
			x.err = cmp.Or(x.err, err)
			return
		}
		if x.collect() {
			x.incoming = x.rank.Irecv(&x.accept, x.allocate)
		}
	}
}

// collect ends the pending receive, and reports whether it matched a message.
func (x *sparseExchange) collect() bool {
	status, err := x.rank.Process().Wait(x.incoming)
	matched := !absent(x.temporary)
	if x.err = cmp.Or(x.err, err); matched {
		x.received = append(x.received, SparseMessage{status.Source, x.temporary})
	}
	x.incoming, x.temporary = nil, datatype.Buffer{}
	return matched
}
