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
	actions                                   [][]action // by rank
	overlapped                                [][]bool   // by rank and call: another thread was in MPI meanwhile
	exchanging, several, requesting, blocking []bool     // by site: whose names are such
	rerun                                     map[callID]bool
	background                                bool // some non-blocking collective runs anew
	gaps                                      gaps
}

type callID struct{ rank, call int32 }

// An action is a step before it has its place in the order.
type action struct {
	call      int32 // or the number of calls, after the last
	at, until time.Duration
	kind      stepKind
	subject   int64
	awaited   stepKind // of a wait: how its request began
	buffered  bool     // a send that only a flush waits for, and that lasted until then
	atEnd     bool     // of its call, when the program learnt of it; otherwise at the time at
}

var exchangeNames = regexp.MustCompile(`(?i)alltoall|neighbor`)

func newCompiler(t *analyze.Trace) *compiler {
	c := &compiler{
		Script:  &Script{trace: t, ranks: make([]rankScript, len(t.Ranks)), collectives: make([]collective, len(t.Collectives))},
		actions: make([][]action, len(t.Ranks)), rerun: map[callID]bool{}, gaps: gaps{kept: make([]time.Duration, len(t.Sites))},
	}
	named := func(names *regexp.Regexp) (bySite []bool) {
		for _, site := range t.Sites {
			bySite = append(bySite, names.MatchString(site.Name))
		}
		return bySite
	}
	c.exchanging, c.several, c.requesting, c.blocking = named(exchangeNames), named(severalNames), named(requestingNames), named(blockingNames)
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
	call := side.Noticer
	if kind == startReceive { // a send that nobody notices may have been left to itself
		call = c.trace.WaiterFor(side)
	}
	if call != none {
		c.actions[side.Rank] = append(c.actions[side.Rank], action{call: call, kind: wait, subject: subject, awaited: kind, atEnd: true})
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
		if transferOf[i] = none; m.Cancelled || m.Step && c.runsAnew(m) {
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
		switch {
		case m.Bytes > bufferable && !m.Synchronous && m.Send.Complete < m.Receive.Start: // so the program may depend on not waiting
		case m.Buffered:
			start := &c.actions[m.Send.Rank][len(c.actions[m.Send.Rank])-1]
			start.buffered = m.Send.Complete != never
			start.until = max(start.until, m.Send.Complete)
		case m.Internal:
			c.awaitWithin(&m.Send, startSend, id, true)
		default:
			c.await(&m.Send, startSend, id)
		}
		if m.Internal {
			c.awaitWithin(&m.Receive, startReceive, id, c.exchanges(&m.Receive))
		} else {
			c.await(&m.Receive, startReceive, id)
		}
	}
	for _, p := range t.Probes {
		if m := &t.Messages[p.Message]; transferOf[p.Message] != none && m.Receive.Starter > p.Call {
			c.addProbe(m.Receive.Rank, p.Call, transferOf[p.Message])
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
