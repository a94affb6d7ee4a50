package record

import (
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// collectives is a Recorder as it follows collectives, which need send no message.
type collectives Recorder

func (c *collectives) Run(p *comm.Part) (end func()) {
	id := c.begin(p, true)
	return func() { c.writer.CompletePart(c.clock.Now(), id) }
}

func (c *collectives) Start(p *comm.Part, request *engine.Request) {
	id := c.begin(p, false)
	c.process.Exclusively(func() { c.started[request] = id })
}

func (c *collectives) Completed(request *engine.Request) {
	if id, followed := c.started[request]; followed {
		c.writer.CompletePart(c.clock.Now(), id)
	}
}

func (c *collectives) Noticed(request *engine.Request) {
	if id, followed := c.started[request]; followed {
		delete(c.started, request)
		c.writer.NoticePart(c.clock.Now(), id)
	}
}

func (c *collectives) begin(p *comm.Part, blocking bool) format.PartID {
	r, on := (*Recorder)(c), p.Comm
	part := format.Part{
		Operation: format.Operation(p.Kind), Blocking: blocking, Internal: on.Scope().Whole, Rank: on.Engine().Endpoint().Rank(),
		Context: uint64(on.Context()), Leader: r.leaderOf(on.Group()), RemoteLeader: format.None, Series: int(p.Series),
		Size: on.Size(), Member: on.Rank(), Root: p.Root, SendBytes: p.SendBytes, ReceiveBytes: p.ReceiveBytes, Element: p.Element,
		Sends: blocksOf(p.Sends), Receives: blocksOf(p.Receives),
	}
	if p.Sparse {
		part.Operation = format.SparseExchange
	}
	if on.IsInter() {
		part.RemoteLeader = r.leaderOf(on.Peers())
	}
	if on.SpansJobs() { // whose peers the trace cannot name
		part.Operation, part.Sends, part.Receives = format.Unknown, nil, nil
	}
	return c.writer.StartPart(c.clock.Now(), &part)
}

func blocksOf(blocks []comm.Block) []format.Block {
	converted := make([]format.Block, len(blocks))
	for i, b := range blocks {
		converted[i] = format.Block(b)
	}
	return converted
}

func (r *Recorder) leaderOf(g *group.Group) int {
	if g.Size() == 0 {
		return format.None
	}
	return r.worldRank(g.Endpoint(0))
}
