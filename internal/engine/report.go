package engine

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// collectiveBit marks the contexts that carry collectives.
const collectiveBit = 1

// Pair returns two contexts that depend on c alone: one for a communicator's
// own messages and one for its collectives, which reports tell apart.
func (c Context) Pair() (pointToPoint, collective Context) {
	return c &^ collectiveBit, c | collectiveBit
}

// WorldContext returns the identity of the communicator of a whole job.
func WorldContext(job placement.Job) Context { return Context(job).Derive(1) }

// An inquiry finds the calls that goroutines wait in. Nothing is recorded when a
// wait begins. Instead the waiters are woken, read their own stacks, and sleep again.
type inquiry struct {
	open       bool
	number     uint32
	unanswered int
	stacks     map[*waiter][]source.PC // of a C program's threads
}

// A callSite is where a waiter has said that it is. Its call is nil if it has not.
type callSite struct {
	call  *source.Call
	stack []source.PC
}

// inquired is a waiter's part in an inquiry.
type inquired struct {
	call      *source.Call
	asked     uint32 // the number of the inquiry that it has yet to answer
	waitsThen uint32 // the process's count of waits when it answered
}

// Inquire asks every waiting goroutine for its call. Survey must follow.
func (p *Process) Inquire() {
	for _, vci := range p.vcis {
		vci.Exclusively(vci.inquire)
	}
}

func (p *Process) inquire() {
	p.inquiry = inquiry{open: true, number: p.inquiry.number + 1, stacks: map[*waiter][]source.PC{}}
	for w := range p.waiters {
		w.asked = p.inquiry.number
		p.inquiry.unanswered++
	}
	p.wakeAll()
}

// Unanswered returns how many have yet to answer Inquire. One whose wait has ended never will.
func (p *Process) Unanswered() (n int) {
	for _, vci := range p.vcis {
		vci.Exclusively(func() { n += vci.inquiry.unanswered })
	}
	return n
}

// recordCallSite runs on w's goroutine.
func (p *Process) recordCallSite(w *waiter) {
	if w.asked == p.inquiry.number {
		p.inquiry.unanswered--
	}
	w.inquired = inquired{call: source.CurrentCall(), waitsThen: p.waits}
	if stack := source.ForeignStack(); stack != nil {
		p.inquiry.stacks[w] = stack
	}
}

// waiters yields those that hold a goroutine.
func (p *Process) waiters(yield func(*waiter) bool) {
	if p.poller != nil && !yield(p.poller) {
		return
	}
	for w := p.sleepers.first; w != nil && yield(w); w = w.links.next {
	}
}

// Survey describes p's ranks. It names their calls if it follows Inquire, and
// then leaves out the waits of the library's own goroutines.
func (p *Process) Survey() *hang.Snapshot {
	m := p.config.Map
	s := &hang.Snapshot{
		WorldSize: m.Ranks(),
		Processes: []hang.Process{{First: p.first.Rank(), Ranks: len(p.ranks), Host: m.Hosts()[m.BlockOf(p.config.Self).Host].Name}},
	}
	var answers []callSite
	elsewhere := map[*waiter]hang.Wait{}
	for _, vci := range p.vcis {
		vci.Exclusively(func() { vci.describeProxies(elsewhere) })
	}
	for _, vci := range p.vcis {
		vci.Exclusively(func() { answers = append(answers, vci.survey(s, elsewhere)...) })
	}
	s.JoinQueues()

	described := map[source.Call]hang.Call{} // without the lock, since C's lines are read from files
	for i, a := range answers {
		if a.call == nil {
			continue
		}
		if _, known := described[*a.call]; !known {
			described[*a.call] = describeCall(a.call)
		}
		s.Waits[i].Call = described[*a.call]
		if frames := source.DescribeStack(a.stack); len(frames) > 1 {
			s.Waits[i].Call.Stack = strings.Join(frames, "\n")
		}
	}
	return s
}

func describeCall(call *source.Call) hang.Call {
	return hang.Call{Name: call.Name, Place: call.Place()}
}

// describeProxies adds the operations of the waits whose lists mix VCIs.
func (p *Process) describeProxies(waits map[*waiter]hang.Wait) {
	for w := p.background.first; w != nil; w = w.links.next {
		if x, is := w.next.(proxy); is {
			wait := waits[x.waiter]
			w.describeTo(&wait)
			wait.Bounded = wait.Bounded || w.interruptible()
			waits[x.waiter] = wait
		}
	}
}

// survey adds to s, ends the inquiry, and returns the call site of each wait that it has added.
func (p *Process) survey(s *hang.Snapshot, elsewhere map[*waiter]hang.Wait) (answers []callSite) {
	if p.vci == 0 {
		s.Finalized = slices.Clone(p.finalized)
	}
	for _, r := range p.refusals {
		s.Refusals = append(s.Refusals, r)
	}
	for _, d := range p.deaths {
		if p.local(d.Endpoint) != nil {
			s.Dead = append(s.Dead, int32(d.Endpoint.Rank()))
		}
	}
	for w := range p.waiters {
		call := w.call
		if !p.inquiry.open || w == p.poller && w.waitsThen != p.waits {
			call = nil
		}
		if w.rank == nil || call != nil && call.Name == "" {
			continue
		}
		wait := elsewhere[w]
		wait.Rank, wait.AnyOne, wait.Bounded = w.rank.endpoint.Rank(), w.anyOne, wait.Bounded || w.interruptible()
		if w.describeTo(&wait); len(wait.Ops) > 0 {
			s.Waits, answers = append(s.Waits, wait), append(answers, callSite{call, p.inquiry.stacks[w]})
		}
	}
	for i := range p.ranks {
		if r := &p.ranks[i]; r.posted.Len()+r.unexpected.Len() > 0 {
			s.Queues = append(s.Queues, r.describeQueues())
		}
	}
	p.inquiry.open = false
	return answers
}

// describeTo adds w's operations. For one that is made of exchanges, it adds theirs.
func (w *waiter) describeTo(wait *hang.Wait) {
	for _, request := range w.requests {
		switch op := request.op; {
		case op == nil:
		case op.role == external && op.exchanges != nil:
			op.exchanges.waiter.describeTo(wait)
		case len(wait.Ops) == hang.ShownOps:
			wait.Omitted++
		default:
			wait.Ops = append(wait.Ops, op.describe())
		}
	}
}

func (op *operation) describe() hang.Op {
	d := hang.Op{Role: hang.Receive, Peer: op.Peer.Rank(), Source: op.Source, Tag: op.Tag, Context: uint64(op.Context)}
	if op.role != sending && op.Source == AnySource {
		d.Peer = hang.AnyRank
	}
	d.Comm, d.PeerThere = op.Scope.Locate(op.Peer)
	if op.role == sending {
		d.Amount, _ = op.Signature.Amounts(op.Buffer.Type, op.size, 0)
	}
	switch {
	case op.role == external:
		return hang.Op{Role: hang.Other, Peer: hang.AnyRank, What: op.what}
	case d.Peer != hang.AnyRank && op.rank.process.foreign(op.Peer.Job()):
		return hang.Op{Role: hang.Other, Peer: hang.AnyRank, What: op.rank.process.nameOf(op.Peer)}
	case op.Context&collectiveBit != 0:
		d.Role = hang.Collective
		d.Root, d.Rooted = op.Signature.Root(op.ranks())
	case op.rank.process.isHeld(op):
		d.Role = hang.HeldSend
	case op.role == sending && op.Mode == Synchronous && op.audited == nil:
		d.Role = hang.SyncSend
	case op.role == sending:
		d.Role = hang.Send
	case op.role != receiving:
		d.Role = hang.Probe
	}
	return d
}

// shownMessages bounds both the oldest messages of a queue that are described,
// and the receives for which near misses are sought.
const shownMessages = 4

func (r *Rank) describeQueues() hang.Queue {
	q := hang.Queue{Rank: r.endpoint.Rank(), Posted: r.posted.Len(), Unexpected: r.unexpected.Len()}
	if q.Unexpected == 0 {
		return q
	}
	var shown []*message
	for m := range r.unexpected.All() {
		if shown = append(shown, m); len(shown) == shownMessages {
			break
		}
	}
	sought := 0
	for op := range r.posted.All() {
		if m := r.unexpected.Find(match.Key{Context: uint64(op.Context), Source: int32(op.Source), Tag: AnyTag}); m != nil && !slices.Contains(shown, m) {
			shown = append(shown, m)
		}
		if sought++; sought == shownMessages {
			break
		}
	}
	for _, m := range shown {
		key := m.entry.Key
		q.Messages = append(q.Messages, hang.Message{
			From: r.process.senderOf(m), Source: int(key.Source), Tag: int(key.Tag), Context: key.Context, Amount: m.signature.Content(m.size),
			Collective: key.Context&collectiveBit != 0,
		})
	}
	return q
}

// senderOf returns the world rank that sent m, where that is known: envelopes
// carry only its rank in the communicator.
func (p *Process) senderOf(m *message) int {
	process := p.config.Self
	if m.form == localSend {
		return m.other.rank.endpoint.Rank()
	} else if m.from != nil {
		process = m.from.id
	}
	if p.foreign(process.Job) {
		return hang.AnyRank
	}
	if first, count := p.config.Map.RanksOf(process); count == 1 {
		return first
	}
	if m.entry.Key.Context&^collectiveBit == uint64(WorldContext(p.config.Self.Job))&^collectiveBit {
		return int(m.entry.Key.Source)
	}
	return hang.AnyRank
}
