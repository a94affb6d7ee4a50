package engine

import (
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

// The progress thread makes progress while the program computes or sleeps. Armed, it
// is woken by the transports, which costs their peers a system call a frame.
// So while the program polls often, the progress thread stays unarmed and only checks
// each tick that this is still so.
type progressThread struct {
	doorbell clock.Signal
	ticker   clock.Timer
	ticking  bool
	armed    bool
	polled   atomic.Bool // the program has polled since the last tick
	onIdle   func()
	stopped  chan struct{}
}

const (
	tick = 4 * time.Millisecond
	// progressSpin carries the progress thread over the gaps in a transfer.
	progressSpin = 20 * time.Microsecond
)

func (p *Process) startProgressThread() {
	p.lock()
	defer p.unlock()
	if len(p.config.Transports) > 0 {
		p.runProgressThread()
		return
	}
	p.stopped = make(chan struct{})
	close(p.stopped)
}

func (p *Process) runProgressThread() {
	p.stopped = make(chan struct{})
	p.ticker, p.ticking = p.config.Clock.AfterFunc(tick, p.onTick), true
	go p.progressLoop()
}

// markPolled says that the program drives the transports for now.
func (p *Process) markPolled() {
	if !p.polled.Load() {
		p.polled.Store(true)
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

// arm leaves the transports to the progress thread.
func (p *Process) arm() {
	if p.lifetime.Err() != nil {
		return
	}
	p.armed = true
	for _, t := range p.config.Transports {
		if !t.Arm() {
			p.doorbell.Wake()
		}
	}
}

// onTick runs without the lock, so as not to disturb a poller.
func (p *Process) onTick() {
	if p.lifetime.Err() != nil {
		return
	}
	if p.polled.Swap(false) {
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
		p.doorbell.Wake()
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

func (p *Process) progressLoop() {
	defer close(p.stopped)
	for {
		p.doorbell.Park()
		if p.lifetime.Err() != nil {
			return
		}
		p.lock()
		p.pollUntilIdle()
		p.unlock()
	}
}

// pollUntilIdle polls until the transports are idle or the program is back, and arms again.
func (p *Process) pollUntilIdle() {
	p.woke = false
	for lastMove := time.Duration(0); p.armed && p.lifetime.Err() == nil; {
		moved := p.pollAll()
		if !moved {
			p.prefetch()
		}
		if p.due.first != nil {
			p.runContinuations()
		}
		now := p.Now()
		if moved {
			lastMove = now
		}
		inTransfer := len(p.transfers.free) < len(p.transfers.slots)
		if p.woke || !moved && (!inTransfer || now-lastMove > progressSpin) {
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
