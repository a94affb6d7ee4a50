package coll

import (
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// In a blocking call, the ranks of a host do their level's task in an area of shared memory,
// if they have one. The task is then a local step of the schedule, which waits for the others.

// A sharedTask is the operand of such a step.
type sharedTask struct {
	task
	whole     datatype.Buffer // that is divided among the members
	reduction area.Reduction
	scan      area.Scan
}

func (t *sharedTask) Block(member int) datatype.Buffer { return t.piece(t.whole, member) }

// inArea reports whether a host's area, where there is one, takes an operation's task as a whole.
func (f family) inArea(bytes int, t *task) bool {
	limit := int64(area.MaxBytes)
	switch f {
	case alltoallFamily:
		return bytes <= area.MaxBlock
	case alltoallvFamily:
		return false
	case scanFamily, reduceScatterFamily:
		// Between two ranks these are one message, or two that cross. The length must not
		// decide, or ranks that disagree on it would wait for each other in different places.
		if t.size == 2 {
			return false
		}
		if f == scanFamily {
			limit = area.MaxScanBytes
		}
	case reduceFamily, allreduceFamily:
	default:
		return int64(bytes) <= limit
	}
	return int64(bytes) <= limit && t.send.Type.Size() <= area.MaxElement
}

// applyShared adds a task as a step in the area, and reports whether it could.
func (s *schedule) applyShared(f family, bytes int, t *task) bool {
	if s.area == nil || !s.member.spansHost(t) || !f.inArea(bytes, t) {
		return false
	}
	shared := sharedTask{task: *t}
	var local func(*plan, *step) error
	switch f {
	case barrierFamily:
		local = func(p *plan, _ *step) error { return p.area.Barrier() }
	case bcastFamily:
		local = func(p *plan, s *step) error { return p.area.Bcast(s.shared.recv, s.shared.root) }
	case reduceFamily, allreduceFamily:
		shared.reduction, local = s.sharedReduction(t, f == allreduceFamily), reduceInArea
	case reduceScatterFamily:
		shared.reduction, local = s.sharedReduction(t, false), reduceInArea
		shared.reduction.Starts = s.startsOf(t.sendBlocks, t.size)
		if s.inPlace {
			shared.reduction.Recv = s.scratch.like(t.recv)
			defer s.copy(t.recv, shared.reduction.Recv)
		}
	case scanFamily:
		shared.reduction, shared.scan.Exclusive = s.sharedReduction(t, false), s.kind == Exscan
		scanning := *t
		if shared.scan.Exclusive {
			scanning.size--
		} else if t.me == 0 {
			defer s.copy(t.recv, t.send)
		}
		shared.scan.Chained = s.choose(f, bytes, &scanning).chained
		local = func(p *plan, s *step) error { return p.area.Scan(&s.shared.reduction, s.shared.scan) }
	case gatherFamily, allgatherFamily:
		if f == allgatherFamily {
			shared.root = area.Everyone
		} else if t.me == t.root {
			s.copy(t.piece(t.recv, t.me), t.send)
		}
		shared.whole = t.recv
		local = func(p *plan, s *step) error { return p.area.Gather(s.shared.send, s.shared, s.number, s.shared.root) }
	case scatterFamily:
		if shared.whole = t.send; t.me == t.root {
			s.copy(t.recv, t.piece(t.send, t.me))
		}
		local = func(p *plan, s *step) error { return p.area.Scatter(s.shared, s.shared.recv, s.shared.root) }
	default:
		local = func(p *plan, s *step) error { return p.area.Alltoall(s.shared.sendBlocks, s.shared.recvBlocks) }
	}
	s.sharedTasks = append(s.sharedTasks, shared)
	s.steps = append(s.steps, step{local: local, shared: &s.sharedTasks[len(s.sharedTasks)-1], number: t.longestPiece()})
	return true
}

func reduceInArea(p *plan, s *step) error { return p.area.Reduce(&s.shared.reduction) }

// startsOf returns where each of n packed blocks starts, and the last one ends.
func (s *schedule) startsOf(blocks *Blocks, n int) []int {
	s.table = append(s.table[:0], 0)
	for i := range n {
		s.table = append(s.table, s.table[i]+blocks.Block(i).Count)
	}
	return s.table
}

// longestPiece returns the bytes of the longest piece in a gather.
func (t *task) longestPiece() int {
	longest := t.send.Size()
	for i := 0; t.table != nil && i < t.size; i++ {
		longest = max(longest, t.piece(t.recv, i).Size())
	}
	return longest
}

func (s *schedule) sharedReduction(t *task, forEveryone bool) area.Reduction {
	r := area.Reduction{Op: s.op, Kernel: s.kernel, Send: t.send, Recv: t.recv, Root: t.root, Dense: dense(t.send.Type)}
	if forEveryone {
		r.Root = area.Everyone
	}
	temporaries, count := r.Scratch(t.size)
	for range temporaries {
		s.partialSums = append(s.partialSums, s.scratch.like(t.send.Sub(0, count)))
	}
	r.Temporaries = s.partialSums[len(s.partialSums)-temporaries:]
	return r
}

// enterArea begins a run that has steps in the area. It returns what would keep a message from starting.
func (p *plan) enterArea(sequence uint64) error {
	a := p.area // whose fields are stored singly, since a copy of the whole stalls the processor
	a.Kind, a.Signature, a.Context, a.Tag, a.Scope = uint16(p.kind), p.staged, p.contexts[0], p.tag, p.scope
	a.Begin(sequence)
	if err := p.scope.Err(); err != nil {
		return err
	}
	return p.member.rank.Process().Broken(p.scope)
}
