package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

// Between its calls the program is away, and the transports are armed to wake the
// progress thread only as far as progress is owed:
//
//	nothing                      a peer that waits in vain rings, and so does a network
//	a rendezvous, a long receive any urgent frame rings too
//	a sleeper, an exchange       any frame does
//
// Arming helps only if the program stays away. In a tight loop it would make each
// frame a needless wake-up, so a program that has been coming back at once is expected
// to again, and a timer stands in. The timer runs only while something is left unarmed.

// presence is all that a fast path needs to know of this. A fast path changes nothing
// that is armed, and so has nothing to do as it leaves.
type presence struct {
	asleep       bool  `c:"shared"` // any frame rings, so a poller must attend first
	networked    bool  `c:"shared"` // a network is in use
	longReceives int32 `c:"shared"` // in flight
}

// longReceive is the size above which a receive is likely to be matched by a rendezvous.
const longReceive = 16 << 10

// A vigilance is what wakes the progress thread through shared memory.
type vigilance uint8

const (
	polling vigilance = iota
	away
	expectant
	asleep
)

type arming struct {
	vigilance vigilance
	unsettled bool // unlock must call leave
	oneWay    bool // an urgent frame has left that no wait may follow
	nudgedAt  time.Duration

	leftAt     time.Duration // when the program left with progress owed, or 0
	longLeaves int           // how many more of its leaves are expected to be long

	standIn        clock.Timer
	standInSet     bool
	standInPeriod  time.Duration
	attended       bool // since the timer last ran
	awaitedNetwork bool // likewise
}

const (
	// A peer is rung after one or two intervals. An active message needs nothing of its program, and waits
	// for a few times what a wake-up costs. Other frames mostly wait for a rank that is late, which a wake-up makes later.
	activeNudgeInterval, nudgeInterval = 25 * time.Microsecond, 2 * time.Millisecond

	// A leave of longLeave makes up for one needless wake-up, and each further leavePerWakeup for another.
	longLeave, leavePerWakeup       = 100 * time.Microsecond, 500 * time.Microsecond
	firstLongLeaves, mostLongLeaves = 4, 16

	shortestStandIn, longestStandIn = 2 * time.Millisecond, 64 * time.Millisecond
)

// attend says that the program is about to poll for a wait.
func (p *Process) attend(r reach) {
	p.attended, p.unsettled, p.serving = true, true, false
	if p.leftAt != 0 {
		if gone := p.Now() - p.leftAt; gone >= longLeave {
			p.longLeaves = min(p.longLeaves+1+int(gone/leavePerWakeup), mostLongLeaves)
		} else {
			p.longLeaves = max(p.longLeaves-1, 0)
		}
		p.leftAt = 0
	}
	p.armMemories(polling)
	if r != inMemory {
		p.awaitNetworks(r)
	}
}

func (p *Process) awaitNetworks(r reach) {
	p.awaitedNetwork, p.networkDue = true, min(p.networkDue, int(r))
	for i := range p.networks {
		if n := &p.networks[i]; n.armed && n.inUse {
			n.armed = false
			n.Disarm()
		}
	}
}

// owed returns the vigilance that the operations in flight call for.
func (p *Process) owed() vigilance {
	switch {
	case p.sleepers.first != nil || p.selected > 0 || p.background.first != nil:
		return asleep
	case p.longReceives > 0 || p.inTransfer() || len(p.am.pending) > 0:
		return expectant
	}
	return away
}

func (p *Process) inTransfer() bool { return len(p.transfers.free) < len(p.transfers.slots) }

// owedOverNetworks counts handlers too, since a peer on a network cannot ring.
func (p *Process) owedOverNetworks() bool { return p.owed() > away || p.am.promptHandlers > 0 }

// driven reports whether somebody polls, who will leave in turn, or there is nothing to poll.
func (p *Process) driven() bool {
	return p.poller != nil || p.nextPoller != nil || p.serving || len(p.config.Transports) == 0
}

// leave follows a call that has polled, or has changed what is owed.
func (p *Process) leave() {
	if p.unsettled = false; p.driven() {
		return
	}
	owed := p.owed()
	if owed > away || p.networked && p.am.promptHandlers > 0 && p.anyNetworkUnarmed() {
		if p.leftAt = p.Now(); p.longLeaves > 0 || p.sleepers.first != nil || p.selected > 0 {
			p.armMemories(owed)
			p.armNetworks()
		}
	}
	p.settle(owed)
}

// settle lets peers ring, and leaves to the timer what is not armed.
func (p *Process) settle(owed vigilance) {
	if p.vigilance == polling || p.vigilance == asleep && owed < asleep {
		p.armMemories(away)
	}
	if !p.standInSet && (p.anyNetworkUnarmed() || p.vigilance < owed || p.oneWay || p.pool.canFetch()) {
		p.setStandIn()
	}
}

// arm leaves all transports to the progress thread, for a goroutine that will not poll again.
func (p *Process) arm(v vigilance) {
	p.insist()
	p.armMemories(v)
	for i := range p.networks {
		p.networks[i].armed = false // it may have been polled since
	}
	p.armNetworks()
}

func (p *Process) armMemories(v vigilance) {
	if v == p.vigilance {
		return
	}
	p.vigilance, p.asleep = v, v == asleep && len(p.memories) > 0
	for _, t := range p.memories {
		switch {
		case v == polling:
			t.Disarm()
		case v == asleep && !t.Arm(), v != asleep && !t.Leave(v == expectant):
			p.doorbell.Wake()
		}
	}
}

func (p *Process) armNetworks() {
	for i := range p.networks {
		if n := &p.networks[i]; !n.armed {
			if n.armed = true; !n.Arm() {
				p.doorbell.Wake()
			}
		}
	}
}

func (p *Process) anyNetworkUnarmed() bool {
	for i := range p.networks {
		if !p.networks[i].armed {
			return true
		}
	}
	return false
}

func (p *Process) setStandIn() {
	if p.standInSet = true; p.standIn == nil {
		p.standIn = p.config.Clock.AfterFunc(p.standInPeriod, p.onStandIn)
	} else {
		p.standIn.Reset(p.standInPeriod)
	}
}

// onStandIn arms what the program has not polled since the last time. The more often
// it finds the program polling, the later it comes again.
func (p *Process) onStandIn() {
	p.lock()
	defer p.unlock()
	if p.attended || p.awaitedNetwork {
		p.standInPeriod = min(2*p.standInPeriod, longestStandIn)
	} else {
		p.standInPeriod = max(p.standInPeriod/2, shortestStandIn)
	}
	attended, awaitedNetwork := p.attended, p.awaitedNetwork
	p.standInSet, p.attended, p.awaitedNetwork = false, false, false
	if !p.driven() {
		p.pollAll()
		p.prefetch()
	}
	if p.driven() {
		return
	}
	if p.oneWay || !attended {
		p.insist()
	}
	if !attended || p.sleepers.first != nil || p.selected > 0 {
		p.armMemories(max(p.owed(), p.vigilance))
	}
	if !awaitedNetwork {
		p.armNetworks()
	}
	p.unsettled = false
	p.settle(p.owed())
}

// urge says that the peer must act on the frame just sent, even if it computes.
func (p *Process) urge(conn *Conn) {
	if p.unsettled = true; conn.urgent != nil {
		conn.urgent.Urge()
	}
}

// urgeOneWay is urge for a frame whose effect this process may never wait for.
func (p *Process) urgeOneWay(conn *Conn) {
	p.oneWay = p.oneWay || conn.urgent != nil
	p.urge(conn)
}

// nudge rings the peers that have left a waiter's urgent frames unread for a while.
func (p *Process) nudge(now time.Duration) {
	interval := nudgeInterval
	if len(p.am.pending) > 0 {
		interval = activeNudgeInterval
	}
	if now-p.nudgedAt >= interval*p.pace.sharers {
		p.nudgedAt = now
		for _, t := range p.memories {
			t.Nudge(false)
		}
	}
}

// insist rings all peers that have urgent frames to read.
func (p *Process) insist() {
	p.oneWay = false
	for _, t := range p.memories {
		t.Nudge(true)
	}
}

// markLong counts a posted receive that is worth advancing while the program computes.
func (p *Process) markLong(op *operation) {
	op.isLong, p.unsettled = true, true
	p.longReceives++
}

func (p *Process) unmarkLong(op *operation) {
	if op.isLong {
		op.isLong = false
		p.longReceives--
	}
}
