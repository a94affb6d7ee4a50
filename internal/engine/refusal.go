package engine

import (
	"context"
	"errors"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A collective whose arguments are refused returns at once, and ranks whose
// arguments were good then wait for it. Each rank's last refusal is kept, so that
// they can be told why.

// Refused notes that the calling goroutine's collective has returned err without taking part.
func (r *Rank) Refused(id Context, turn int, err error) {
	p, rank := r.process, r.endpoint.Rank()
	refusal := hang.Refusal{Rank: rank, Call: describeCall(source.CurrentCall()), Context: uint64(id), Turn: turn, Reason: err.Error()}
	refusal.Left = errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	p.lock()
	defer p.unlock()
	if p.refusals == nil {
		p.refusals = map[int]hang.Refusal{}
	}
	p.refusals[rank] = refusal
}

// A farewell is what is known of a rank that has finalized.
type farewell struct {
	context uint64 // of its last refusal, if any
	turn    int
	refusal string
}

// farewells is a set of such ranks, by world rank. Most cost a bit.
type farewells struct {
	bits     map[int]uint64
	refusals map[int]farewell
}

func (s *farewells) add(rank int, f farewell) {
	if s.bits == nil {
		s.bits, s.refusals = map[int]uint64{}, map[int]farewell{}
	}
	s.bits[rank>>6] |= 1 << (rank & 63)
	if f.refusal != "" {
		s.refusals[rank] = f
	}
}

func (s *farewells) of(rank int) (f farewell, finalized bool) {
	return s.refusals[rank], s.bits[rank>>6]&(1<<(rank&63)) != 0
}

func (p *Process) farewellOf(rank int) farewell {
	r, refused := p.refusals[rank]
	if !refused {
		return farewell{}
	}
	return farewell{r.Context, r.Turn, r.String()}
}

func (to *peer) sendFinished(rank int32) {
	if to.lost != nil || to.process.destination(rank).dead.Load() {
		return
	}
	to.delay.dry = true // so that what does not leave now is announced as withheld
	to.resume()
	if p := to.process; len(p.finalized) == len(p.ranks) && p.finalized[len(p.ranks)-1] == rank {
		to.sendExcuses()
	}
	f := to.process.farewellOf(int(rank))
	h := wire.Header{Kind: wire.Finished, Source: rank, Context: f.context, Tag: int32(f.turn)}
	to.link.Send(h.Encode(&to.process.header), []byte(f.refusal[:min(len(f.refusal), transport.MinBody)]), false)
}

// explain returns the refusal, as a further clause, if it is the one that op suffers from.
func (f farewell) explain(op *operation) string {
	if f.refusal == "" || f.context != uint64(op.Context) || f.turn != hang.TurnOf(op.Tag) {
		return ""
	}
	return "; " + f.refusal
}
