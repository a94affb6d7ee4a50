package analyze

import (
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// A Communicator is a group that has made collectives.
type Communicator struct {
	Context uint64
	Ranks   []int32 // in the world; None, or beyond the end, for one that has no part in the trace
	Size    int
	Remote  int32 // the other group of an intercommunicator, or None
}

// A Collective is one operation of all members.
type Collective struct {
	Kind  format.Operation
	Parts []int32 // those that are in the trace
}

// A Part is one rank's part in a collective. Its sizes and blocks are as in [format.Part].
// One that never ended has no Complete, and one that the program never waited for no Notice.
type Part struct {
	Side
	Collective, Communicator int32
	Member, Root             int32 // ranks of the communicator
	Blocking                 bool
	Internal                 bool // the library's own, in a call on a window or a file or in a constructor

	SendBytes, ReceiveBytes, Element int64
	Sends, Receives                  []format.Block
}

// Peer returns the world rank of one that a part names, or None.
func (t *Trace) Peer(p *Part, rank int) int32 {
	c := &t.Communicators[p.Communicator]
	if c.Remote != None {
		c = &t.Communicators[c.Remote]
	}
	if uint(rank) >= uint(len(c.Ranks)) {
		return None
	}
	return c.Ranks[rank]
}

// A groupKey names a communicator's group. An inferred one is known from calls alone.
type groupKey struct {
	context  uint64
	leader   int
	inferred bool
}

// A sequenceKey names collectives that all members make in one order.
type sequenceKey struct {
	groupKey // with the lower leader of an intercommunicator
	series   int
	blocking bool
}

type memberKey struct {
	sequenceKey
	rank int32
}

func (l *loader) communicatorOf(key groupKey) int32 {
	id, known := l.groups[key]
	if !known {
		id = int32(len(l.Communicators))
		l.groups[key], l.Communicators = id, append(l.Communicators, Communicator{Context: key.context, Remote: None})
	}
	return id
}

// join makes a part the next of its rank in a sequence.
func (p *replay) join(r *rankState, key sequenceKey, kind format.Operation, part Part) int32 {
	n := p.joined[memberKey{key, r.number}]
	p.joined[memberKey{key, r.number}]++
	if int(n) == len(p.sequences[key]) {
		p.sequences[key] = append(p.sequences[key], int32(len(p.Collectives)))
		p.Collectives = append(p.Collectives, Collective{Kind: kind})
	}
	id := int32(len(p.Parts))
	part.Collective = p.sequences[key][n]
	p.Collectives[part.Collective].Parts = append(p.Collectives[part.Collective].Parts, id)
	p.Parts, r.Parts = append(p.Parts, part), append(r.Parts, id)
	return id
}

func (p *replay) startPart(recorded *format.Part, now time.Duration) error {
	if recorded.Size > len(p.Ranks) && recorded.Operation != format.Unknown {
		return p.impossible("a communicator is larger than the job")
	}
	r, own := p.rank(recorded.Rank), groupKey{context: recorded.Context, leader: recorded.Leader}
	part := Part{
		Side:         Side{Start: r.advance(now), Complete: Never, Notice: Never, Rank: r.number, Starter: None, Noticer: None},
		Communicator: p.communicatorOf(own), Member: int32(recorded.Member), Root: int32(recorded.Root),
		Blocking: recorded.Blocking, Internal: recorded.Internal, Sends: recorded.Sends, Receives: recorded.Receives,
		SendBytes: int64(recorded.SendBytes), ReceiveBytes: int64(recorded.ReceiveBytes), Element: int64(recorded.Element),
	}
	if part.Starter = p.starterOfPart(r, recorded); part.Starter != None {
		class := p.Sites[r.Calls[part.Starter].Site].Class
		part.Internal = part.Internal || class == format.Other || class == format.OneSided || class == format.FileAccess
		r.lastJoiner = max(r.lastJoiner, part.Starter)
	}
	key := sequenceKey{own, recorded.Series, recorded.Blocking}
	if recorded.RemoteLeader != format.None {
		remote := p.communicatorOf(groupKey{context: recorded.Context, leader: recorded.RemoteLeader})
		p.Communicators[part.Communicator].Remote, key.leader = remote, min(recorded.Leader, recorded.RemoteLeader)
	}
	c := &p.Communicators[part.Communicator]
	if c.Size = recorded.Size; recorded.Member < len(p.Ranks) {
		for len(c.Ranks) <= recorded.Member {
			c.Ranks = append(c.Ranks, None)
		}
		c.Ranks[recorded.Member] = r.number
	}
	p.partAt = append(p.partAt, p.join(r, key, recorded.Operation, part))
	return nil
}

// starterOfPart returns the newest open call that can have begun a part. A file's non-blocking
// access runs apart from the program, so there may be none.
func (p *replay) starterOfPart(r *rankState, part *format.Part) int32 {
	for _, call := range slices.Backward(r.open[max(len(r.open)-searchedCalls, 0):]) {
		switch p.Sites[r.Calls[call].Site].Class {
		case format.Other, format.OneSided, format.FileAccess:
			return call
		case format.Collective, format.CollectiveStart, format.Start:
			if !part.Internal {
				return call
			}
		}
	}
	return None
}

func (p *replay) stepPart(record *format.Record) {
	id := p.partAt[record.PartID]
	part := &p.Parts[id]
	r := p.rank(int(part.Rank))
	now := r.advance(record.Time)
	if part.Complete == Never {
		part.Complete = now
	}
	switch {
	case part.Blocking:
		part.Notice, part.Noticer = part.Complete, part.Starter
	case record.Kind == format.PartNotice:
		if part.Notice = now; len(r.open) > 0 {
			r.noticed = append(r.noticed, sideRef{id, partSide})
		}
	}
}

// inferPart gives a part to a collective call that has recorded none: Split, Agree, or any in format 1.
func (p *replay) inferPart(s span) {
	r, call := s.rank, &s.rank.Calls[s.index]
	key := groupKey{s.context, s.leader, true}
	kind, own := operationOf(p.Sites[call.Site].Name), p.communicatorOf(key)
	if p.reader.Version > 1 { // it was refused
		kind = format.Unknown
	}
	c := &p.Communicators[own]
	if c.Size = min(s.members, len(p.Ranks)); p.joined[memberKey{sequenceKey{key, 0, true}, r.number}] == 0 {
		c.Ranks = append(c.Ranks, r.number)
	}
	p.inferred = append(p.inferred, p.join(r, sequenceKey{key, 0, true}, kind, Part{
		Side:         Side{Start: call.Start, Complete: call.End, Notice: call.End, Rank: r.number, Starter: s.index, Noticer: s.index},
		Communicator: own, Root: call.Peer, Blocking: true, SendBytes: call.Bytes, ReceiveBytes: call.Bytes,
	}))
}

// operations has those that a call's name, root and size describe in full.
var operations = map[string]format.Operation{
	"Barrier": format.Barrier, "Bcast": format.Bcast, "Reduce": format.Reduce, "Allreduce": format.Allreduce,
	"Gather": format.Gather, "Scatter": format.Scatter, "Allgather": format.Allgather, "Alltoall": format.Alltoall,
	"Scan": format.Scan, "Exscan": format.Exscan,
}

func operationOf(name string) format.Operation {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, "MPI_"), "_c"), "One")
	if kind, known := operations[name]; known {
		return kind
	}
	return format.Unknown
}

// numberInferred orders the inferred communicators as the world, for want of better.
func (l *loader) numberInferred() {
	for key, id := range l.groups {
		if key.inferred {
			slices.Sort(l.Communicators[id].Ranks)
		}
	}
	for _, id := range l.inferred {
		part := &l.Parts[id]
		ranks := l.Communicators[part.Communicator].Ranks
		member, _ := slices.BinarySearch(ranks, part.Rank)
		root, found := slices.BinarySearch(ranks, part.Root)
		if part.Member, part.Root = int32(member), int32(root); !found {
			part.Root = 0
		}
	}
}
