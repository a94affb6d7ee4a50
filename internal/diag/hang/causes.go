package hang

import (
	"cmp"
	"fmt"
	"slices"
)

// shownCauses is the most lines that one kind of cause gets.
const shownCauses = 3

// causes holds one example of each cause, and counts the ranks with a like one.
type causes[Key comparable] struct {
	keys  []Key
	texts []string
	ranks []rankSet
}

func (c *causes[Key]) add(key Key, rank int, text func() string) {
	i := slices.Index(c.keys, key)
	if i < 0 {
		if i = len(c.keys); i == shownCauses {
			return
		}
		c.keys, c.texts, c.ranks = append(c.keys, key), append(c.texts, text()), append(c.ranks, rankSet{})
	}
	c.ranks[i].add(rank)
}

func (c *causes[Key]) lines() []string {
	for i, ranks := range c.ranks {
		if ranks.count > 1 {
			c.texts[i] += fmt.Sprintf(" (likewise on %s)", plural(ranks.count-1, "more rank"))
		}
	}
	return c.texts
}

// A miss is the one thing in which a message differs from a receive.
type miss uint8

const (
	far miss = iota
	otherTag
	otherSource
	otherCommunicator
)

func missOf(op *Op, m *Message) miss {
	tag, source := op.Tag == AnyTag || op.Tag == m.Tag, op.Peer == AnyRank || op.Source == m.Source
	switch {
	case op.Role != Receive && op.Role != Probe, m.Collective:
	case op.Context != m.Context:
		if tag && (op.Peer == AnyRank || op.Peer == m.From) {
			return otherCommunicator
		}
	case source && !tag:
		return otherTag
	case tag && !source:
		return otherSource
	}
	return far
}

func (s *Snapshot) nearMisses() []string {
	type key struct {
		Call
		miss
	}
	var found causes[key]
	for _, q := range s.Queues {
		for _, w := range s.waitsOf(q.Rank) {
			for _, op := range w.Ops {
				if m, how := nearest(&op, q.Messages); how != far {
					found.add(key{w.Call, how}, q.Rank, func() string { return describeMiss(q.Rank, &op, m, how) })
				}
			}
		}
	}
	return found.lines()
}

func nearest(op *Op, messages []Message) (best *Message, how miss) {
	for i := range messages {
		if this := missOf(op, &messages[i]); this != far && (how == far || this < how) {
			best, how = &messages[i], this
		}
	}
	return best, how
}

func describeMiss(rank int, op *Op, m *Message, how miss) string {
	text := fmt.Sprintf("near miss: rank %d wants %s from %s, and has a message ", rank, describeTag(op.Tag), describeRank(op.Peer))
	switch {
	case how == otherTag && op.Peer != AnyRank:
		return text + fmt.Sprintf("from it with tag %d", m.Tag)
	case how == otherCommunicator:
		return text + "like that on another communicator"
	}
	return text + fmt.Sprintf("from %s with tag %d", m.sender(), m.Tag)
}

func (m *Message) sender() string {
	if m.From == AnyRank {
		return fmt.Sprintf("rank %d of its communicator", m.Source)
	}
	return describeRank(m.From)
}

func (op *Op) communicator() string { return cmp.Or(op.Comm, "a communicator") }

// collectiveCauses finds ranks that disagree on a collective, or have left one early.
func (s *Snapshot) collectiveCauses() []string {
	type collectiveID struct {
		context uint64
		number  int
	}
	type participant struct {
		*Wait
		kind string
		op   Op
	}
	var unlike, refused causes[Call]
	first, latest := map[collectiveID]participant{}, map[uint64]int{}
	for i := range s.Waits {
		w := &s.Waits[i]
		for _, op := range w.Ops {
			at, kind := collectiveID{op.Context, SequenceOf(op.Tag)}, kindOf(op.Tag)
			if op.Role != Collective || at.number == 0 {
				continue
			}
			latest[at.context] = max(latest[at.context], at.number)
			if other, seen := first[at]; !seen {
				first[at] = participant{w, kind, op}
			} else if other.kind != kind {
				unlike.add(w.Call, w.Rank, func() string {
					return fmt.Sprintf("cause: collective %d of %s is %s on rank %d, but %s on rank %d", at.number, op.communicator(), other.kind, other.Rank, kind, w.Rank)
				})
			} else if op.Rooted && other.op.Rooted && op.Root != other.op.Root {
				unlike.add(w.Call, w.Rank, func() string {
					return fmt.Sprintf("cause: in collective %d of %s, rank %d names root %d, but rank %d names root %d",
						at.number, op.communicator(), other.Rank, other.op.Root, w.Rank, op.Root)
				})
			}
		}
	}
	for _, q := range s.Queues {
		for _, m := range q.Messages {
			at := collectiveID{m.Context, SequenceOf(m.Tag)}
			if w, seen := first[at]; seen && m.Collective && len(unlike.keys) == 0 && w.kind != kindOf(m.Tag) {
				unlike.add(w.Call, w.Rank, func() string {
					return fmt.Sprintf("cause: collective %d of %s is %s on rank %d, but %s on %s", at.number, w.op.communicator(), w.kind, w.Rank, kindOf(m.Tag), m.sender())
				})
			}
		}
	}
	for _, r := range s.Refusals {
		if _, waited := first[collectiveID{r.Context, r.Sequence}]; waited || r.Left && latest[r.Context] > r.Sequence {
			refused.add(r.Call, r.Rank, func() string { return "cause: " + r.String() })
		}
	}
	return append(refused.lines(), unlike.lines()...)
}

func (s *Snapshot) heldSends() []string {
	var held causes[Call]
	for i := range s.Waits {
		w := &s.Waits[i]
		if j := slices.IndexFunc(w.Ops, func(op Op) bool { return op.Role == HeldSend }); j >= 0 {
			held.add(w.Call, w.Rank, func() string {
				text := fmt.Sprintf("cause: %s on rank %d relies on buffering, which larger messages do not get", w.Call, w.Rank)
				if theirs := s.waitsOf(w.Ops[j].Peer); len(theirs) > 0 {
					text += fmt.Sprintf("; its receiver, rank %d, is in %s", theirs[0].Rank, theirs[0].Call)
				}
				return text
			})
		}
	}
	return held.lines()
}

// HeldSends reports whether any wait is for a send that only the check holds
// back, and whether any such send's receiver has not finalized.
func (s *Snapshot) HeldSends() (held, relied bool) {
	s.sort()
	for _, w := range s.Waits {
		for _, op := range w.Ops {
			if op.Role == HeldSend {
				_, finalized := slices.BinarySearch(s.Finalized, int32(op.Peer))
				held, relied = true, relied || !finalized
			}
		}
	}
	return held, relied
}
