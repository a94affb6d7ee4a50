package shm

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// No descriptor is kept for a peer, so nothing announces its end. A process that waits
// checks on its peers now and then instead. It asks the system only about those whose
// pulse has stood still, and then moves the pulse itself, so each process is asked about
// once an interval, however many wait for it.

const (
	pulseInterval = 100 * time.Millisecond
	pollsPerClock = 1024
)

type pulseCheck struct {
	timer   *time.Timer
	ticking atomic.Bool
	last    time.Time
	polls   uint32
	watched []*peer // that have not ended
}

// keepChecking is for a host that may not poll for a while.
func (t *Transport) keepChecking() {
	if c := &t.check; !c.ticking.Load() && len(c.watched) > 0 {
		c.ticking.Store(true)
		c.timer.Reset(pulseInterval)
	}
}

func (t *Transport) tick() {
	t.host.Lock()
	defer t.host.Unlock()
	if t.check.ticking.Store(false); t.closed {
		return
	}
	t.checkPulses()
	if t.armed&wakeForFrames == 0 { // a host that computes learns of deaths when it next waits
		return
	}
	if own := t.pool.mailbox; own.presence.Load() == rung || own.asleep.Load()&t.armed != t.armed {
		t.host.Wake() // whoever rang may have died before sending
	}
	t.keepChecking()
}

func (t *Transport) checkIfDue() {
	if time.Since(t.check.last) >= pulseInterval {
		t.checkPulses()
	}
}

func (t *Transport) checkPulses() {
	t.check.last = time.Now()
	t.check.watched = slices.DeleteFunc(t.check.watched, func(p *peer) bool { return p.cause != nil })
	for _, p := range t.check.watched {
		if p.unrung {
			p.sendRing()
		}
		if p.mapped() && p.mailbox.pulse.Load() != p.pulse {
			p.pulse = p.mailbox.pulse.Load()
		} else if t.probe(p) && p.mapped() {
			p.pulse = p.mailbox.pulse.Add(1)
		}
	}
}

// probe ends a peer whose doorbell is gone, or whose process is: a child may have
// inherited the socket. It wakes nobody, and reports whether the peer lives.
func (t *Transport) probe(p *peer) bool {
	if errors.Is(p.name.socket(doorbellPrefix).call(unix.SYS_CONNECT, t.ringer), unix.ECONNREFUSED) || p.pid > 0 && errors.Is(unix.Kill(p.pid, 0), unix.ESRCH) {
		t.end(p, errEnded)
	}
	return p.cause == nil
}
