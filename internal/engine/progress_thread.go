package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

// The progress thread, a goroutine, makes progress while the program computes or
// sleeps. It runs only when its doorbell rings: presence.go says when that is.
type progressThread struct {
	doorbell clock.Signal
	serving  bool // it drives the transports, until the program attends
	stopped  chan struct{}

	// These tell a wake-up that was for eager frames alone.
	eagerFrames, otherFrames uint32
}

// progressSpin carries the progress thread over the gaps in a transfer.
const progressSpin = 20 * time.Microsecond

func (p *Process) startProgressThread() {
	p.lock()
	defer p.unlock()
	for _, t := range p.config.Transports {
		p.addTransport(t)
	}
	if len(p.config.Transports) > 0 {
		p.runProgressThread()
		return
	}
	p.stopped = make(chan struct{})
	close(p.stopped)
}

func (p *Process) runProgressThread() {
	p.stopped = make(chan struct{})
	p.doorbell.Wake()
	go p.progressLoop()
}

func (p *Process) progressLoop() {
	defer close(p.stopped)
	for {
		p.doorbell.Park()
		if p.lifetime.Err() != nil {
			return
		}
		p.lock()
		p.serve()
		p.unlock()
	}
}

// serve answers the doorbell, which has used up whatever was armed.
func (p *Process) serve() {
	p.armMemories(polling)
	for i := range p.networks {
		if n := &p.networks[i]; n.armed {
			n.armed = false
			n.Disarm()
		}
	}
	if p.poller != nil {
		p.pollAll()
		p.networkInterval, p.networkDue = 0, 0
		return
	}
	eager, other := p.eagerFrames, p.otherFrames
	p.serving, p.woke = true, false
	if p.pollUntilIdle(); !p.serving {
		return
	}
	p.serving, p.unsettled = false, false
	v := p.owed()
	if p.insist(); !p.woke && other != p.otherFrames {
		v = max(v, expectant) // the program computes, and has been needed once
	}
	p.armMemories(v)
	// A network rings for eager frames too. After those, the timer arms it.
	if eager == p.eagerFrames || other != p.otherFrames || p.owedOverNetworks() {
		p.armNetworks()
	}
	p.settle(v)
}

// pollUntilIdle polls until the transports are idle or the program is back.
func (p *Process) pollUntilIdle() {
	for lastMove := time.Duration(0); p.serving && p.lifetime.Err() == nil; {
		p.mayUnlock = true
		moved := p.pollAll()
		if p.mayUnlock = false; !moved {
			p.prefetch()
		}
		if p.due.first != nil {
			p.runContinuations()
		}
		now := p.Now()
		if moved {
			lastMove = now
		}
		if p.woke || !moved && (!p.inTransfer() || now-lastMove > progressSpin) {
			return
		}
		if p.nudge(now); p.mu.wanted.Load() > 0 {
			p.yieldThread()
		}
	}
}
