package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/prefetch"
)

// Among very many ranks each step of a delivery misses the cache. These take a step at a time for several.

// A delivery is what has been found so far of the way of a message that is about to arrive.
type delivery struct {
	to   *Rank
	key  Envelope
	slot **operation // of the transfer table
	op   *operation
}

// prefetchSends loads what the first of some sends will need at ranks of this process.
func (p *Process) prefetchSends(sends []Transfer) {
	var room [6]delivery
	all := room[:min(len(sends), len(room))]
	for i := range all {
		all[i].to, all[i].key = p.local(sends[i].Peer), sends[i].key()
		prefetch.Of(all[i].to)
	}
	prefetchMatches(all)
}

// prefetchMatches overwrites all.
func prefetchMatches(all []delivery) {
	for i := range all {
		d := &all[i]
		if d.to != nil {
			d.to.posted.Prefetch()
			d.to.unexpected.Prefetch()
		} else if d.slot != nil {
			d.op = *d.slot
		}
		prefetch.Of(d.op)
	}
	for i := range all {
		if d := &all[i]; d.to != nil {
			d.op = d.to.posted.Find(d.key)
			prefetch.Of(d.op)
		}
	}
	prefetchCompletions(slices.DeleteFunc(all, func(d delivery) bool { return d.op == nil }))
}

func prefetchCompletions(all []delivery) {
	watched := all[:0]
	for _, d := range all {
		prefetch.Of(d.op.request)
		if b, ok := d.op.Buffer.Bytes(); ok {
			prefetch.Bytes(b)
		}
		if len(d.op.watchers) > 0 {
			prefetch.Of(&d.op.watchers[0])
			watched = append(watched, d)
		}
	}
	for _, d := range watched {
		prefetch.Of(d.op.watchers[0])
	}
	for _, d := range watched {
		prefetch.Any(d.op.watchers[0].signal)
	}
}
