// Package model runs the ranks of one process in virtual time, and carries their
// frames over a modelled network.
//
// Ranks are coroutines. One runs at a time, in order of (time, rank), after the
// network's events of that time. Each has a clock, which runs ahead of the
// event queue by what its core has spent on frames since it was resumed.
//
// The host's lock guards everything. Methods expect it held, except for Run and
// those of clock.Clock and of a signal's Park.
package model

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/transport"
)

// Host is the engine, as a simulation sees it.
type Host interface {
	sync.Locker

	// Receiver returns what takes a frame from one rank to another.
	Receiver(from, to int, header []byte) transport.Receiver

	// Settle does the work that a delivery has made due, on the acting rank's clock.
	Settle()

	// Stalled is called when ranks wait and no event is queued. Unless it
	// returns an error, it has changed something, or an external event may wake a rank.
	Stalled() (external bool, err error)

	// These load what is about to be needed, and change nothing.
	PrefetchDeliveries(headers [][]byte, bodies []transport.Source)
	PrefetchRank(rank int)
	PrefetchRecords()
}

// A Simulation is the clock and the network of a modelled job.
type Simulation struct {
	clock.Real // for timers, which serve housekeeping and are no part of the model

	machine *machine.Machine
	host    Host
	events  eventQueue
	network network

	ranks    []rank
	ready    rankHeap // to resume at this instant
	running  *rank    // nil between turns
	acting   *rank    // the running one, or the one whose frame is being delivered
	finished int
	end      machine.Time // of the last rank to finish

	lookahead

	goroutines int // before any rank has started

	idle    bool
	wakeUp  chan struct{}
	outcome chan error
	watchdog
}

type rank struct {
	number     int32
	computing  bool
	prefetched bool // for its next turn
	stack      prefetch.Stack
	clock      machine.Time // until when its core is busy
	owed       machine.Time // for copies that have interrupted its computing
	resume     func() (struct{}, bool)
	suspend    func(struct{}) bool
}

// endOfTime leaves room for the sums of any one step.
const endOfTime = 100 * 24 * 3600 * machine.Second

var (
	errEndOfTime = errors.New("the modelled time has passed 100 days, which is the limit")
	errGoroutine = errors.New("a goroutine other than its rank's own has called MPI, which a modelled run cannot order in time; " +
		"use non-blocking calls from the rank's goroutine")
)

// New returns a simulation at time zero.
func New(m *machine.Machine) *Simulation {
	s := &Simulation{machine: m, ranks: make([]rank, m.Ranks()), wakeUp: make(chan struct{}, 1), outcome: make(chan error, 1)}
	s.network.init(m)
	for i := range s.ranks {
		s.ranks[i].number = int32(i)
		s.ready.push(int32(i))
	}
	s.acting = &s.ranks[0]
	return s
}

// Machine returns what is simulated.
func (s *Simulation) Machine() *machine.Machine { return s.machine }

// Run calls body for each rank, and returns the modelled time at which the last
// has returned. After an error the ranks that are left stay suspended for ever.
// Warn is told if the simulation seems stuck on something outside it.
func (s *Simulation) Run(host Host, body func(rank int), warn func(string)) (time.Duration, error) {
	s.host = host
	defer s.watch(warn)()
	go func() { // the caller may be locked to its thread, which coroutines cannot share
		host.Lock()
		s.goroutines = runtime.NumGoroutine()
		err := s.play(body)
		host.Unlock()
		s.conclude(err)
	}()
	if err := <-s.outcome; err != nil {
		return 0, err
	}
	return duration(s.end), nil
}

func duration(t machine.Time) time.Duration { return time.Duration(t / machine.Nanosecond) }

func (s *Simulation) conclude(err error) {
	select {
	case s.outcome <- err:
	default:
	}
}

// Refuse ends the simulation with an error. It releases the lock, and never returns.
func (s *Simulation) Refuse(err error) {
	s.host.Unlock()
	s.conclude(err)
	select {}
}

func (s *Simulation) play(body func(rank int)) error {
	for s.finished < len(s.ranks) {
		switch {
		case s.events.due():
			if s.covered--; s.covered <= 0 {
				s.prefetchEvents()
			}
			s.handle(s.events.take())
		case len(s.ready) > 0:
			s.turn(&s.ranks[s.ready.pop()], body)
		case !s.events.advance():
			if err := s.stall(); err != nil {
				return err
			}
		case s.events.now > endOfTime:
			return errEndOfTime
		}
	}
	return nil
}

func (s *Simulation) handle(e event) {
	switch e.kind {
	case segmentMoves:
		s.move(e.subject)
	case linkFrees:
		s.admit(e.subject)
	case rankResumes:
		s.ready.push(e.subject)
	}
}

func (s *Simulation) stall() error {
	s.act(s.acting)
	external, err := s.host.Stalled()
	if err != nil {
		return s.explain(err)
	}
	if !external {
		return nil
	}
	s.idle = true
	s.host.Unlock()
	<-s.wakeUp
	s.host.Lock()
	return nil
}

func (s *Simulation) explain(deadlock error) error {
	hint := ""
	if runtime.NumGoroutine() > s.goroutines+len(s.ranks)-s.finished {
		hint = "\n  A model does not wait for goroutines that ranks have started, and those must not call MPI."
	}
	return fmt.Errorf("%w\n  It stands still at the modelled time %v.%s", deadlock, duration(s.events.now), hint)
}

// turn runs a rank until it waits or returns.
func (s *Simulation) turn(r *rank, body func(rank int)) {
	if r.resume == nil {
		r.resume, _ = iter.Pull(func(suspend func(struct{}) bool) {
			r.suspend = suspend
			body(int(r.number))
			s.finish(r)
		})
	}
	s.prefetchTurns(r)
	s.running = r
	s.act(r)
	s.turns++
	s.host.Unlock()
	r.resume()
	s.host.Lock()
}

func (s *Simulation) act(r *rank) {
	s.acting, r.clock = r, max(r.clock, s.events.now)
}

func (s *Simulation) finish(r *rank) {
	s.host.Lock()
	s.Claim(int(r.number))
	s.running, s.end = nil, max(s.end, r.clock)
	s.finished++
	s.steps++
	s.host.Unlock()
}

// Claim refuses the simulation unless it is the given rank's turn.
func (s *Simulation) Claim(rank int) {
	if s.running != &s.ranks[rank] {
		s.Refuse(errGoroutine)
	}
}

// endTurn releases the lock, and returns without it in the running rank's next turn.
func (s *Simulation) endTurn() {
	r := s.running
	s.running, r.stack = nil, prefetch.Here()
	s.host.Unlock()
	r.suspend(struct{}{})
}

// lockInTurn is for calls that do not say which rank makes them.
func (s *Simulation) lockInTurn() *rank {
	if s.host.Lock(); s.running == nil {
		s.Refuse(errGoroutine)
	}
	return s.running
}

// Now returns the clock of the acting rank. Only that of each rank never decreases.
func (s *Simulation) Now() time.Duration { return duration(s.acting.clock) }

// Yield follows a failed test, which costs as much as a frame that arrives.
func (s *Simulation) Yield() {
	r := s.lockInTurn()
	r.clock += s.machine.ReceiveOverhead
	s.polls++
	s.events.add(event{at: r.clock, subject: r.number, kind: rankResumes})
	s.endTurn()
}

// Charge lets time pass for a rank, in its own turn. It releases the lock meanwhile.
func (s *Simulation) Charge(rank int, d time.Duration) {
	s.Claim(rank)
	r := s.running
	if d > duration(endOfTime-r.clock) {
		s.Refuse(errEndOfTime)
	}
	s.events.add(event{at: r.clock + machine.Time(max(d, 0))*machine.Nanosecond, subject: r.number, kind: rankResumes})
	s.steps++
	r.computing = true
	s.endTurn()
	s.host.Lock()
	r.computing, r.clock, r.owed = false, min(r.clock+r.owed, endOfTime), 0
}

// maxLead is how many frames a rank may send before the network catches up.
const maxLead = 64

// Ahead reports whether a rank should let the others catch up, with a Charge of nothing.
func (s *Simulation) Ahead(rank int) bool {
	return s.ranks[rank].clock-s.events.now > maxLead*s.machine.SendOverhead
}

// NewSignal returns a signal that suspends whichever rank parks on it.
func (s *Simulation) NewSignal() clock.Signal { return &signal{simulation: s} }

type signal struct {
	simulation *Simulation
	parked     *rank
	woken      bool
}

func (g *signal) Park() {
	s := g.simulation
	r := s.lockInTurn()
	if g.woken {
		g.woken = false
		s.host.Unlock()
		return
	}
	g.parked = r
	s.endTurn()
}

func (g *signal) Wake() {
	s, r := g.simulation, g.parked
	if g.parked, g.woken = nil, r == nil; r == nil {
		return
	}
	s.events.add(event{at: max(r.clock, s.events.now), subject: r.number, kind: rankResumes})
	if s.idle {
		s.idle = false
		s.wakeUp <- struct{}{}
	}
}
