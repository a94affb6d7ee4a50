package engine

import (
	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// These methods load what a simulation is about to need, and change no result: see sim/model/prefetch.go.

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
	prefetchMatches(all)
	for _, m := range last(p.free.messages, len(headers)/2) {
		prefetch.Of(m)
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
