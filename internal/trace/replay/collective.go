package replay

import (
	"slices"

	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// A collective is what all members must agree on to run one anew.
type collective struct {
	kind   coll.Kind
	root   int
	bytes  int   // of a block
	counts []int // where blocks differ: that of each member
}

// addCollectives runs each anew if the trace describes it whole. Blocks for neighbours become plain
// messages. Any other is left to its recorded steps.
func (c *compiler) addCollectives() {
	t := c.trace
	for id, op := range t.Collectives {
		parts := make([]*analyze.Part, len(op.Parts))
		for i, part := range op.Parts {
			parts[i] = &t.Parts[part]
		}
		whole := c.isWhole(parts)
		switch {
		case whole && op.Kind <= format.Exscan:
			c.collectives[id] = c.describe(coll.Kind(op.Kind), parts)
			c.addParts(op.Parts, false)
		case whole && op.Kind == format.SparseExchange: // synchronous sends, and then a barrier
			c.collectives[id].kind = coll.Barrier
			c.addBlocks(parts, true)
			c.addParts(op.Parts, true)
		case whole && op.Kind != format.Unknown:
			c.addBlocks(parts, false)
		default:
			c.gaps.noteRecorded(c, parts[0])
			continue
		}
		for _, p := range parts {
			c.rerun[callID{p.Rank, p.Starter}], c.background = true, c.background || !p.Blocking
		}
	}
}

// isWhole reports whether every member of one group has exactly one part, which has ended.
func (c *compiler) isWhole(parts []*analyze.Part) bool {
	id := parts[0].Communicator
	group := &c.trace.Communicators[id]
	return group.Remote == none && len(parts) == group.Size && len(group.Ranks) == group.Size &&
		!slices.ContainsFunc(parts, func(p *analyze.Part) bool {
			return p.Communicator != id || p.Complete == never || int(p.Member) >= group.Size || group.Ranks[p.Member] != p.Rank
		})
}

func (c *compiler) describe(kind coll.Kind, parts []*analyze.Part) collective {
	k := collective{kind: kind}
	if root := int(parts[0].Root); root >= 0 && root < len(parts) {
		k.root = root
	}
	if kind == coll.Gatherv || kind == coll.Scatterv || kind == coll.Allgatherv || kind == coll.ReduceScatter {
		k.counts = make([]int, len(parts))
	}
	var block, total int64
	for _, p := range parts {
		own := min(p.SendBytes, maxRoom+1)
		if kind == coll.Scatter || kind == coll.Scatterv || kind == coll.ReduceScatter {
			own = min(p.ReceiveBytes, maxRoom+1)
		}
		if block, total = max(block, own), total+own; k.counts != nil {
			k.counts[p.Member] = int(own)
		}
		c.room = max(c.room, sizeOf(p.Sends), sizeOf(p.Receives))
	}
	switch k.bytes = int(block); {
	case k.counts != nil:
		c.room = max(c.room, total)
	case kind == coll.Gather || kind == coll.Scatter || kind == coll.Allgather || kind == coll.Alltoall:
		c.room = max(c.room, block*int64(len(parts)))
	default:
		c.room = max(c.room, block)
	}
	return k
}

func sizeOf(blocks []format.Block) (bytes int64) {
	for _, b := range blocks {
		bytes += min(int64(b.Bytes), maxRoom+1)
	}
	return bytes
}

// addParts takes the blocking form only if all members can, since the two forms do not match.
// Last puts it after the other waits of its call.
func (c *compiler) addParts(ids []int32, last bool) {
	blocking := !slices.ContainsFunc(ids, func(id int32) bool {
		p := &c.trace.Parts[id]
		return !p.Blocking || p.Starter == none || c.overlapped[p.Rank][p.Starter]
	})
	for _, id := range ids {
		if side := &c.trace.Parts[id].Side; blocking && last {
			c.actions[side.Rank] = append(c.actions[side.Rank], action{call: side.Starter, kind: runPart, subject: int64(id), atEnd: true})
		} else if blocking {
			c.start(side, runPart, int64(id))
		} else {
			c.start(side, startPart, int64(id))
			c.await(side, startPart, int64(id))
		}
	}
}

func (c *compiler) addBlocks(parts []*analyze.Part, synchronous bool) {
	byMember := make([]*analyze.Part, len(parts))
	for _, p := range parts {
		byMember[p.Member] = p
	}
	for _, p := range parts {
		for _, b := range p.Sends {
			if b.Peer < len(byMember) {
				to := byMember[b.Peer]
				id := c.addTransfer(transfer{p.Rank, to.Rank, int64(b.Bytes), synchronous})
				c.start(&to.Side, startReceive, id)
				c.start(&p.Side, startSend, id)
				c.await(&to.Side, startReceive, id)
				c.await(&p.Side, startSend, id)
			}
		}
	}
}

// callOf returns a member's call, on buffers that are large enough.
func (k *collective) callOf(p *analyze.Part, members int, send, receive []byte) *coll.Call {
	block := func(room []byte, bytes int) coll.Blocks { return coll.Blocks{Buffer: datatype.BytesOf(room[:bytes])} }
	listed := func(room []byte, counts []int) coll.Blocks {
		return coll.Blocks{Buffer: datatype.BytesOf(room), Counts: counts}
	}
	call := &coll.Call{Kind: k.kind, Root: k.root, Send: block(send, k.bytes), Recv: block(receive, k.bytes)}
	switch k.kind {
	case coll.Reduce, coll.Allreduce, coll.Scan, coll.Exscan:
		call.Op = reduce.Bor
	case coll.Gatherv, coll.Allgatherv:
		call.Send, call.Recv = block(send, k.counts[p.Member]), listed(receive, k.counts)
	case coll.Scatterv:
		call.Send, call.Recv = listed(send, k.counts), block(receive, k.counts[p.Member])
	case coll.ReduceScatter:
		if call.Op = reduce.Bor; slices.Min(k.counts) < k.bytes {
			call.Recv = listed(receive, k.counts)
		}
		call.Send = block(send, call.Recv.Total(members))
	case coll.Alltoallv:
		call.Send, call.Recv = listed(send, countsOf(p.Sends, members)), listed(receive, countsOf(p.Receives, members))
	}
	return call
}

func countsOf(blocks []format.Block, members int) []int {
	counts := make([]int, members)
	for _, b := range blocks {
		if b.Peer < members {
			counts[b.Peer] = b.Bytes
		}
	}
	return counts
}
