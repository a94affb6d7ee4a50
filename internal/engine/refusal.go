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
func (r *Rank) Refused(id Context, sequence int, err error) {
	p, rank := r.process, r.endpoint.Rank()
	refusal := hang.Refusal{Rank: rank, Call: describeCall(source.CurrentCall()), Context: uint64(id), Sequence: sequence, Reason: err.Error()}
	refusal.Left = errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	p.lock()
	defer p.unlock()
	p.refusals[rank] = refusal
}

// A finalizeNotice is what is known of a rank that has finalized.
type finalizeNotice struct {
	context  uint64 // of its last refusal, if any
	sequence int
	refusal  string
}

// finalizeNotices is a set of such ranks, by world rank. Most cost a bit.
type finalizeNotices struct {
	bits     map[int]uint64
	refusals map[int]finalizeNotice
}

func (s *finalizeNotices) add(rank int, f finalizeNotice) {
	if s.bits == nil {
		s.bits, s.refusals = map[int]uint64{}, map[int]finalizeNotice{}
	}
	s.bits[rank>>6] |= 1 << (rank & 63)
	if f.refusal != "" {
		s.refusals[rank] = f
	}
}

func (s *finalizeNotices) of(rank int) (f finalizeNotice, finalized bool) {
	return s.refusals[rank], s.bits[rank>>6]&(1<<(rank&63)) != 0
}

func (p *Process) finalizeNoticeOf(rank int) finalizeNotice {
	r, refused := p.refusals[rank]
	if !refused {
		return finalizeNotice{}
	}
	return finalizeNotice{r.Context, r.Sequence, r.String()}
}

func (to *peer) sendFinalized(rank int32) {
	if to.lost != nil || to.process.destination(rank).dead.Load() {
		return
	}
	to.backlog.exhausted = true // so that what does not leave now is announced as throttled
	to.drainBacklog()
	if p := to.process; len(p.finalized) == len(p.ranks) && p.finalized[len(p.ranks)-1] == rank {
		to.sendExemptions()
	}
	f := to.process.finalizeNoticeOf(int(rank))
	h := wire.Header{Kind: wire.Finalized, Source: rank, Context: f.context, Tag: int32(f.sequence)}
	to.link.Send(h.Encode(&to.process.header), []byte(f.refusal[:min(len(f.refusal), transport.MinBody)]), false)
}

// explain returns the refusal, as a further clause, if it is the one that op suffers from.
func (f finalizeNotice) explain(op *operation) string {
	if f.refusal == "" || f.context != uint64(op.Context) || f.sequence != hang.SequenceOf(op.Tag) {
		return ""
	}
	return "; " + f.refusal
}
