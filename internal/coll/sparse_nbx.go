package coll

import (
	"cmp"
	"context"
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Parcel is data for a rank, or from one.
type Parcel struct {
	Rank int
	Data datatype.Buffer
}

// A sparseExchange is the non-blocking consensus of Hoefler, Siebert and
// Lumsdaine. A rank enters a barrier once all its parcels have been matched, so
// when the barrier ends none is left in flight. Cost: the parcels, and a barrier.
type sparseExchange struct {
	*Member
	accept   engine.Transfer
	allocate engine.Allocator
	incoming *engine.Request
	landing  datatype.Buffer // of incoming
	received []Parcel
	err      error
}

// SparseExchange delivers parcels whose receivers do not expect them, and returns
// those for this rank by sender, and then in the order they were sent. Their
// memory comes from allocate, which runs under the engine's lock. It is first
// asked for no bytes, to learn their type.
func (m *Member) SparseExchange(out []Parcel, allocate engine.Allocator, bounded *engine.Scope) ([]Parcel, error) {
	turn := m.Begin()
	if err := turn.objection(); err != nil {
		return nil, turn.Refuse(err)
	}
	in, err := m.exchangeSparsely(turn.number, out, allocate, bounded)
	return in, turn.end(err)
}

func (m *Member) exchangeSparsely(turn uint64, out []Parcel, allocate engine.Allocator, bounded *engine.Scope) ([]Parcel, error) {
	barrier, err := m.borrow(turn, &Call{Kind: Barrier, Bounded: bounded})
	if err != nil {
		return nil, err
	}
	if m.Interrupted() != nil || barrier.scope.Err() != nil {
		defer m.shelve(barrier)
		return nil, barrier.run() // which only tells the others
	}
	peers, context := barrier.side(m.remote != nil)
	x := &sparseExchange{Member: m}
	x.accept = engine.Transfer{Context: context, Scope: barrier.scope, Source: engine.AnySource, Tag: barrier.tag | int(kinds)}
	if m.typed {
		x.accept.Signature = signature.Of(allocate(0).Type)
	}
	x.allocate = func(bytes int) datatype.Buffer {
		x.landing = allocate(bytes)
		return x.landing
	}
	x.incoming = m.rank.Irecv(&x.accept, x.allocate)
	sends := make([]engine.Request, len(out))
	for i, parcel := range out {
		m.rank.StartSend(&sends[i], &engine.Transfer{
			Buffer: parcel.Data, Context: context, Scope: barrier.scope, Peer: peers.Endpoint(parcel.Rank),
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
	slices.SortStableFunc(x.received, func(a, b Parcel) int { return a.Rank - b.Rank })
	return x.received, x.err
}

// receiveUntil takes parcels until a request completes.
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

// collect ends the pending receive, and reports whether it matched a parcel.
func (x *sparseExchange) collect() bool {
	status, err := x.rank.Process().Wait(x.incoming)
	matched := !absent(x.landing)
	if x.err = cmp.Or(x.err, err); matched {
		x.received = append(x.received, Parcel{status.Source, x.landing})
	}
	x.incoming, x.landing = nil, datatype.Buffer{}
	return matched
}
