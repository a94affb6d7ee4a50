package engine

import (
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// Ranks that disagree on a collective may all only send, as when each takes itself
// for the root of a broadcast. No receive then compares their signatures, and the
// only trace is an orphan message: one that its receiver's call has left behind.

// sequenceMask covers the sequence numbers that a collective's tag can tell apart.
const sequenceMask = MaxTag >> hang.KindBits

// CheckOrphans returns an error if r has a message of a collective before the given sequence number,
// in a context whose calls run one at a time.
func (r *Rank) CheckOrphans(context Context, sequence uint64) error {
	p := r.process
	p.lock()
	defer p.unlock()
	if r.unexpected.Len() == 0 || p.lost != nil || p.troubled.Load() {
		return nil
	}
	m := r.unexpected.Find(match.Key{Context: uint64(context), Source: AnySource, Tag: AnyTag})
	if m == nil || !m.signature.IsCollective() {
		return nil
	}
	if age := (sequence - uint64(hang.SequenceOf(int(m.entry.Key.Tag)))) & sequenceMask; age == 0 || age > sequenceMask/2 {
		return nil
	}
	return p.describeOrphan(m).InLaterCall()
}

// seeksOrphans is false in a C program, and under an auditor, which has more to say about the same mistakes.
func (p *Process) seeksOrphans() bool {
	return source.Foreign == nil && p.audit == nil && p.lost == nil && !p.troubled.Load()
}

// orphans is CheckOrphans for any sequence number, once all processes are closing. It passes over
// ranks that have had a collective refused, since the program knows of that.
func (p *Process) orphans() error {
	if !p.seeksOrphans() {
		return nil
	}
	p.pollAll()
	for i := range p.ranks {
		rank := p.ranks[i].endpoint.Rank()
		if _, refused := p.refusals[rank]; refused {
			continue
		}
		for m := range p.ranks[i].unexpected.All() {
			if m.signature.IsCollective() && !p.mayHaveRefused(m.from) && !p.isExempt(Context(m.entry.Key.Context)) {
				return p.describeOrphan(m).AtEnd(rank)
			}
		}
	}
	return nil
}

// mayHaveRefused is about the ranks of a peer, or with nil those of p.
func (p *Process) mayHaveRefused(other *peer) bool {
	if other == nil || other.id == p.config.Self {
		return len(p.refusals) > 0
	}
	return other.finalized.bits == nil || len(other.finalized.refusals) > 0
}

func (p *Process) describeOrphan(m *message) hang.Orphan {
	root, rooted := m.signature.Root(p.config.Map.Ranks())
	return hang.Orphan{Source: int(m.entry.Key.Source), Tag: int(m.entry.Key.Tag), Root: root, Rooted: rooted}
}
