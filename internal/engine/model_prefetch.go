package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// These methods load what a simulation is about to need, and change no result: see sim/model/prefetch.go.

// A delivery is what has been found so far of the way of a frame that is about to arrive.
type delivery struct {
	to   *Rank
	key  Envelope
	slot **operation // of the transfer table
	op   *operation
}

// PrefetchDeliveries is for the frames with these headers, and the streamed bodies of some.
func (h *ModelHost) PrefetchDeliveries(headers [][]byte, bodies []transport.Source) {
	p, all := h.process, h.deliveries[:0]
	for _, header := range headers {
		d := p.deliveryOf(header)
		prefetch.Of(d.to)
		prefetch.Of(d.slot)
		all = append(all, d)
	}
	for _, body := range bodies {
		if send, ok := body.(*operation); ok {
			all = append(all, delivery{op: send})
		}
	}
	h.deliveries = all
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
	for _, m := range last(p.free.messages, len(headers)/2) {
		prefetch.Of(m)
	}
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

func (p *Process) deliveryOf(header []byte) (d delivery) {
	var h wire.Header
	if len(header) == wire.EagerSize {
		source, to, tag, context, _, ok := wire.ParseEager((*[wire.EagerSize]byte)(header))
		if ok {
			d.to, d.key = p.destination(to), Envelope{Context: context, Source: source, Tag: tag}
		}
	} else if !wire.IsAM(header) && h.Parse(header) == nil {
		switch h.Kind {
		case wire.RTS:
			d.to, d.key = p.destination(h.Dest), keyOf(&h)
		case wire.CTS:
			d.slot = &p.transfers.slots[h.SendID-1]
		case wire.Data:
			d.slot = &p.transfers.slots[h.RecvID-1]
		}
	}
	return d
}

// PrefetchRank is for a rank whose turn is near.
func (h *ModelHost) PrefetchRank(rank int) { prefetch.Of(&h.process.ranks[rank]) }

// PrefetchRecords is for the free ones that a turn is likely to take.
func (h *ModelHost) PrefetchRecords() {
	const usual = 4
	for _, op := range last(h.process.free.operations, usual) {
		prefetch.Of(op)
	}
}

func last[T any](s []T, n int) []T { return s[max(len(s)-n, 0):] }
