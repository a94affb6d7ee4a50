package engine

import (
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

// The listener makes progress while the program computes or sleeps. Armed, it
// is woken by the transports, which costs their peers a system call a frame.
// So while the program polls often, the listener stays unarmed and only checks
// each tick that this is still so.
type listener struct {
	bell     clock.Signal
	ticker   clock.Timer
	ticking  bool
	armed    bool
	attended atomic.Bool // the program has polled since the last tick
	onIdle   func()
	stopped  chan struct{}
}

const (
	tick = 4 * time.Millisecond
	// listenerSpin carries the listener over the gaps in a transfer.
	listenerSpin = 20 * time.Microsecond
)

func (p *Process) startListener() {
	p.lock()
	defer p.unlock()
	if len(p.config.Transports) > 0 {
		p.runListener()
		return
	}
	p.stopped = make(chan struct{})
	close(p.stopped)
}

func (p *Process) runListener() {
	p.stopped = make(chan struct{})
	p.ticker, p.ticking = p.config.Clock.AfterFunc(tick, p.onTick), true
	go p.listen()
}

// attend says that the program drives the transports for now.
func (p *Process) attend() {
	if !p.attended.Load() {
		p.attended.Store(true)
	}
	if p.armed {
		p.armed = false
		for _, t := range p.config.Transports {
			t.Disarm()
		}
	}
	if !p.ticking {
		p.ticking = true
		p.ticker.Reset(tick)
	}
}

// arm leaves the transports to the listener.
func (p *Process) arm() {
	if p.lifetime.Err() != nil {
		return
	}
	p.armed = true
	for _, t := range p.config.Transports {
		if !t.Arm() {
			p.bell.Wake()
		}
	}
}

// onTick runs without the lock, so as not to disturb a poller.
func (p *Process) onTick() {
	if p.lifetime.Err() != nil {
		return
	}
	if p.attended.Swap(false) {
		p.ticker.Reset(tick)
		return
	}
	p.lock()
	defer p.unlock()
	if p.poller != nil {
		p.ticker.Reset(tick)
		return
	}
	p.ticking = false
	if p.onIdle != nil {
		go p.onIdle()
		p.onIdle = nil
	}
	if !p.armed {
		p.armed = true
		p.bell.Wake()
	}
}

// WhenIdle has f called once, when the program has not polled for a tick. If
// that is so already, it does nothing and returns false.
func (p *Process) WhenIdle(f func()) bool {
	p.lock()
	defer p.unlock()
	if p.ticking {
		p.onIdle = f
	}
	return p.ticking
}

func (p *Process) listen() {
	defer close(p.stopped)
	for {
		p.bell.Park()
		if p.lifetime.Err() != nil {
			return
		}
		p.lock()
		p.serve()
		p.unlock()
	}
}

// serve polls until the transports are idle or the program is back, and arms again.
func (p *Process) serve() {
	p.woke = false
	for lastMove := time.Duration(0); p.armed && p.lifetime.Err() == nil; {
		moved := p.pollAll()
		if !moved {
			p.fetchOffers()
		}
		if p.due.first != nil {
			p.runContinuations()
		}
		now := p.Now()
		if moved {
			lastMove = now
		}
		inTransfer := len(p.transfers.free) < len(p.transfers.slots)
		if p.woke || !moved && (!inTransfer || now-lastMove > listenerSpin) {
			break
		}
		if p.mu.wanted.Load() > 0 {
			p.yieldThread()
		}
	}
	if p.armed {
		p.arm()
	}
}
