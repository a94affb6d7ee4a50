package engine

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Messages for a freed communicator are dropped, also those that come later. As a
// message may also come before its communicator is made, a rank must remember the
// freed contexts. Siblings have consecutive ordinals, so it remembers runs of them.

// Any odd stride would do. This one spreads siblings over hash tables.
const (
	siblingStride  = 0x9e3779b97f4a7c15
	siblingInverse = 0xf1de83e19937733d // modulo 2^64
)

// Sibling returns the n-th of a series of contexts that starts at c.
func (c Context) Sibling(n uint64) Context { return c&^collectiveBit + Context(n*siblingStride<<1) }

// Variant returns another context for each digest. The variants of siblings are siblings.
func (c Context) Variant(digest uint64) Context {
	return c&^collectiveBit + Context(scramble(digest))&^collectiveBit
}

func (c Context) ordinal() uint64 { return uint64(c>>1) * siblingInverse << 1 >> 1 }

// maxRuns bounds what a rank remembers. Beyond it the runs that have rested longest are
// forgotten, and a message that comes for one of those stays, within its sender's credit.
const maxRuns = 4096

type retired struct {
	runs    []run   // sorted, and apart
	changes uint64  // so far
	alive   Context `c:"shared"`
	shared  bool    // by ranks, so its runs never change
}

// The ranks of one process free the same communicators at about the same time. So they
// share short sets, and look up what another rank's retirement has made of theirs.
const maxSharedRuns, maxRetirements = 32, 1 << 12

type retirement struct {
	before  *retired
	context Context
}

// retiredWith returns s, which may be nil, with one more context.
func (p *Process) retiredWith(s *retired, c Context) *retired {
	if s != nil && !s.shared {
		s.add(c)
		return s
	}
	if known := p.retirements[retirement{s, c}]; known != nil {
		return known
	}
	next := new(retired)
	if s != nil {
		next.runs, next.changes = slices.Clone(s.runs), s.changes
	}
	next.add(c)
	if next.shared = len(p.ranks) > 1 && len(next.runs) <= maxSharedRuns; next.shared {
		if p.retirements == nil || len(p.retirements) == maxRetirements {
			p.retirements = map[retirement]*retired{}
		}
		p.retirements[retirement{s, c}] = next
	}
	return next
}

type run struct {
	first, end uint64 // ordinals
	changed    uint64
}

// after returns the index of the first run that begins after an ordinal.
func (s *retired) after(ordinal uint64) int {
	i, _ := slices.BinarySearchFunc(s.runs, ordinal+1, func(r run, first uint64) int { return cmp.Compare(r.first, first) })
	return i
}

func (s *retired) has(c Context) bool {
	if c == s.alive || c&collectiveBit != 0 {
		return false
	}
	if i := s.after(c.ordinal()); i > 0 && c.ordinal() < s.runs[i-1].end {
		return true
	}
	s.alive = c
	return false
}

func (s *retired) add(c Context) {
	s.alive = collectiveBit
	s.changes++
	at := c.ordinal()
	joined, from := run{at, at + 1, s.changes}, s.after(at)
	to := from
	if from > 0 && s.runs[from-1].end >= at {
		from--
		joined.first, joined.end = s.runs[from].first, max(joined.end, s.runs[from].end)
	}
	if to < len(s.runs) && s.runs[to].first == joined.end {
		joined.end = s.runs[to].end
		to++
	}
	if s.runs = slices.Replace(s.runs, from, to, joined); len(s.runs) > maxRuns {
		s.runs = slices.DeleteFunc(s.runs, func(r run) bool { return s.changes-r.changed >= maxRuns*3/4 })
	}
}

// Retire says that r will post no more receives in a context of a communicator's own
// messages. Those posted go on. Whatever does not match them is dropped, now or later.
func (r *Rank) Retire(c Context) {
	p := r.process
	p.lock()
	defer p.unlock()
	if p.audit != nil || r.unusable() != nil { // an auditor reports what is left over
		return
	}
	r.retired = p.retiredWith(r.retired, c)
	all := match.Key{Context: uint64(c), Source: AnySource, Tag: AnyTag}
	for m := r.unexpected.Find(all); m != nil; m = r.unexpected.Find(all) {
		r.unexpected.Remove(&m.entry)
		r.drop(m)
	}
}

// drop frees a message that is in no queue, and that nothing can receive.
func (r *Rank) drop(m *message) {
	p := r.process
	r.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	switch m.form {
	case credited, pooled:
		p.release(m)
		return
	case beingFetched:
		m.dropped = true
		return
	case remoteRTS:
		p.pool.unlist(m)
		m.from.decline(m.sendID)
	case localSend:
		p.declined(m.other)
	}
	p.free.recycleMessage(m)
}

// decline gives an RTS back.
func (to *peer) decline(sendID uint32) {
	to.closeRTS(sendID)
	to.sendCounted(&wire.Header{Kind: wire.CancelAck, SendID: sendID})
	to.parts.answer(sendID, nil)
}

// declined takes a send whose receiver has dropped its envelope. One that could have been
// buffered is complete. Any other may yet be cancelled, and fails only in a long wait.
func (p *Process) declined(send *operation) {
	if p.bufferable(send) {
		p.complete(send, EmptyStatus, nil)
		return
	}
	if send.stage = unreceivable; send.id != 0 {
		p.transfers.remove(send)
	}
}

func (p *Process) neverReceived(send *operation) error {
	return fault.New(fault.Other, "%s has freed the communicator without receiving this message", p.nameOf(send.Peer))
}
