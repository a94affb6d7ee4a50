package replay

import (
	"regexp"
	"sort"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

const none, never = analyze.None, analyze.Never

// A compiler gives every action to the call that made it, and then orders each rank's.
type compiler struct {
	*Script
	actions            [][]action // by rank
	overlapped         [][]bool   // by rank and call: another thread was in MPI meanwhile
	probes, exchanging []bool     // by site
	rerun              map[callID]bool
	background         bool // some non-blocking collective runs anew
	gaps               gaps
}

type callID struct{ rank, call int32 }

// An action is a step before it has its place in the order.
type action struct {
	call      int32 // or the number of calls, after the last
	at, until time.Duration
	kind      stepKind
	subject   int64
	awaited   stepKind // of a wait: how its request began
	atEnd     bool     // of its call, when the program learnt of it; otherwise at the time at
}

// A role is what the calls of a site do, beyond what their messages and collectives say.
type role uint8

const (
	plain   role = iota
	polling      // a test
	put          // or an accumulate
	get
	fetch    // and change
	flushing // completes accesses
	filing
)

var oneSidedRoles = []struct {
	*regexp.Regexp
	role
}{
	{regexp.MustCompile(`(?i)fetch|compare|get_?accumulate`), fetch},
	{regexp.MustCompile(`(?i)^(MPI_|Win\.)r?get(_c)?$`), get},
	{regexp.MustCompile(`(?i)put|accumulate`), put},
	{regexp.MustCompile(`(?i)flush|unlock|complete|fence|free`), flushing},
}

var (
	probeNames    = regexp.MustCompile(`(?i)^(MPI_)?I?probe$`)
	exchangeNames = regexp.MustCompile(`(?i)alltoall|neighbor`)
)

func roleOf(site analyze.Site) role {
	switch site.Class {
	case format.Test:
		return polling
	case format.FileAccess:
		return filing
	case format.OneSided:
		for _, r := range oneSidedRoles {
			if r.MatchString(site.Name) {
				return r.role
			}
		}
	}
	return plain
}

func newCompiler(t *analyze.Trace) *compiler {
	c := &compiler{
		Script:  &Script{trace: t, ranks: make([]rankScript, len(t.Ranks)), collectives: make([]collective, len(t.Collectives))},
		actions: make([][]action, len(t.Ranks)), rerun: map[callID]bool{}, gaps: gaps{kept: make([]time.Duration, len(t.Sites))},
	}
	for _, site := range t.Sites {
		c.roles, c.probes = append(c.roles, roleOf(site)), append(c.probes, probeNames.MatchString(site.Name))
		c.exchanging = append(c.exchanging, exchangeNames.MatchString(site.Name))
	}
	for rank := range t.Ranks {
		calls := t.Ranks[rank].Calls
		overlapped, longest := make([]bool, len(calls)), 0 // the call that ends last
		for i := 1; i < len(calls); i++ {
			if calls[i].Start < calls[longest].End {
				overlapped[i], overlapped[longest], c.gaps.threads = true, true, true
			}
			if calls[i].End >= calls[longest].End {
				longest = i
			}
		}
		c.overlapped = append(c.overlapped, overlapped)
	}
	return c
}

// callAfter returns the first call that starts after a time.
func (c *compiler) callAfter(rank int32, at time.Duration) int32 {
	calls := c.trace.Ranks[rank].Calls
	return int32(sort.Search(len(calls), func(i int) bool { return calls[i].Start > at }))
}

// callAround returns the call in which a time lies, or none.
func (c *compiler) callAround(rank int32, at time.Duration) int32 {
	if call := c.callAfter(rank, at) - 1; call >= 0 && c.trace.Ranks[rank].Calls[call].End >= at {
		return call
	}
	return none
}

// start adds the beginning of a side. One that began outside any call begins with the call around it, or the next.
func (c *compiler) start(side *analyze.Side, kind stepKind, subject int64) {
	a := action{call: side.Starter, at: side.Start, until: side.Start, kind: kind, subject: subject}
	if a.call == none {
		a.call = c.callAround(side.Rank, side.Start)
	}
	if a.call == none {
		a.call = c.callAfter(side.Rank, side.Start)
	}
	if kind == runPart {
		a.until = side.Complete
	}
	c.actions[side.Rank] = append(c.actions[side.Rank], a)
}

// await adds the wait for a side, as the call that noticed it returns.
func (c *compiler) await(side *analyze.Side, kind stepKind, subject int64) {
	if side.Noticer != none {
		c.actions[side.Rank] = append(c.actions[side.Rank], action{call: side.Noticer, kind: wait, subject: subject, awaited: kind, atEnd: true})
	}
}

// awaitWithin adds a wait of the library's, on which the rest of the call may depend.
func (c *compiler) awaitWithin(side *analyze.Side, kind stepKind, subject int64, atEnd bool) {
	call := side.Noticer
	if call == none {
		call = c.callAround(side.Rank, side.Complete)
	}
	if call != none {
		c.actions[side.Rank] = append(c.actions[side.Rank], action{
			call: call, at: side.Complete, until: side.Complete, kind: wait, subject: subject, awaited: kind, atEnd: atEnd || c.overlapped[side.Rank][call],
		})
	}
}

func (c *compiler) addTransfer(t transfer) int64 {
	c.transfers, c.room = append(c.transfers, t), max(c.room, t.bytes)
	return int64(len(c.transfers) - 1)
}

// bufferable is the largest message that the engine takes in before it is received, by default.
const bufferable = 64 << 10

func (c *compiler) addMessages() {
	t := c.trace
	transferOf := make([]int64, len(t.Messages))
	for i := range t.Messages {
		m := &t.Messages[i]
		if transferOf[i] = none; m.Step && c.runsAnew(m) {
			continue
		}
		if !m.Whole() {
			c.gaps.halves++
			continue
		}
		if m.Send.Rank == m.Receive.Rank { // a copy on any machine, so its calls stay as traced
			continue
		}
		id := c.addTransfer(transfer{m.Send.Rank, m.Receive.Rank, m.Bytes, m.Synchronous})
		c.start(&m.Send, startSend, id)
		c.start(&m.Receive, startReceive, id)
		transferOf[i] = id
		buffered := m.Bytes > bufferable && !m.Synchronous && m.Send.Complete < m.Receive.Start
		switch {
		case buffered: // so the program may depend on not waiting
		case m.Internal:
			c.awaitWithin(&m.Send, startSend, id, true)
		default:
			c.await(&m.Send, startSend, id)
		}
		if m.Internal {
			c.awaitWithin(&m.Receive, startReceive, id, c.exchanges(&m.Receive))
		} else {
			c.await(&m.Receive, startReceive, id)
			c.addQuickProbe(m, id)
		}
	}
	for _, p := range t.Probes {
		if m := &t.Messages[p.Message]; transferOf[p.Message] != none && m.Receive.Starter > p.Call {
			c.addProbe(m.Receive.Rank, p.Call, transferOf[p.Message])
		}
	}
}

// addQuickProbe finds a probe that did not have to wait in the traced run, by the receive that follows it.
func (c *compiler) addQuickProbe(m *analyze.Message, transfer int64) {
	if rank, before := m.Receive.Rank, m.Receive.Starter-1; before >= 0 {
		if call := &c.trace.Ranks[rank].Calls[before]; c.probes[call.Site] && m.Arrived <= call.End {
			c.addProbe(rank, before, transfer)
		}
	}
}

func (c *compiler) addProbe(rank, call int32, transfer int64) {
	if !c.overlapped[rank][call] {
		c.actions[rank] = append(c.actions[rank], action{call: call, kind: probe, subject: transfer, atEnd: true})
	}
}

// exchanges reports whether a side belongs to a collective that passes on nothing that it receives.
func (c *compiler) exchanges(side *analyze.Side) bool {
	return side.Starter != none && c.exchanging[c.trace.Ranks[side.Rank].Calls[side.Starter].Site]
}

func (c *compiler) siteOf(rank, call int32) analyze.Site {
	return c.trace.Sites[c.trace.Ranks[rank].Calls[call].Site]
}

// runsAnew reports whether a step is of a collective that the replay runs itself. Those
// of a non-blocking one begin in whichever call makes progress, or in none.
func (c *compiler) runsAnew(m *analyze.Message) bool {
	for _, side := range []*analyze.Side{&m.Send, &m.Receive} {
		switch {
		case side.Start == never:
		case side.Starter == none:
			return c.background
		case c.rerun[callID{side.Rank, side.Starter}]:
			return true
		case c.background:
			switch c.siteOf(side.Rank, side.Starter).Class {
			case format.Send, format.Receive, format.Start, format.Wait, format.Test:
				return true
			}
		}
	}
	return false
}
