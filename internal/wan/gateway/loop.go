package gateway

import (
	"cmp"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/settings"
)

const (
	// maxSpin covers a round trip between nearby sites. Over longer ones the
	// cost of waking does not show.
	maxSpin = 200 * time.Microsecond

	// A yield this long has given the core to a computation, which keeps its
	// whole time slice. A thread that sleeps instead is run as soon as it wakes.
	longYield = 600 * time.Microsecond
	hoggedFor = 30 * time.Millisecond
)

// run polls while anything moves and briefly after, and then sleeps until woken.
func (g *Gateway) run() {
	spin := min(settings.Spin.Get(g.config.Settings), maxSpin)
	var idleSince, hoggedUntil time.Time
	for g.running.Err() == nil {
		g.mu.Lock()
		moved := g.poll()
		g.mu.Unlock()
		if moved {
			idleSince = time.Time{}
			continue
		}
		now := time.Now()
		if idleSince = cmp.Or(idleSince, now); now.Sub(idleSince) >= spin || now.Before(hoggedUntil) {
			g.sleep()
			continue
		}
		if clock.YieldProcessor(); time.Since(now) > longYield {
			hoggedUntil = now.Add(hoggedFor)
		}
	}
}

func (g *Gateway) poll() bool {
	moved := g.hop.Poll()
	moved = g.flush() || moved
	for _, event := range g.sockets.Ready() {
		moved = event.Owner.serve(event.Woken) || moved
	}
	return g.flush() || moved
}

func (g *Gateway) flush() bool {
	trunks := g.unsent
	for i := 0; i < len(g.unsent); i++ { // a trunk may add others
		g.unsent[i].flush()
	}
	g.unsent = g.unsent[:0]
	return len(trunks) > 0
}

func (g *Gateway) sleep() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.unsent) == 0 && g.hop.Arm() && g.sockets.Arm() {
		g.mu.Unlock()
		select {
		case <-g.doorbell:
		case <-g.running.Done():
		}
		g.mu.Lock()
	}
	g.hop.Disarm()
	g.sockets.Disarm()
}

// wake needs no lock.
func (g *Gateway) wake() {
	select {
	case g.doorbell <- struct{}{}:
	default:
	}
}

// Time is counted in ticks, so that a gateway that was suspended blames nobody.
// Each tick sends a heartbeat over every link, which keeps a NAT's entry alive.
const (
	ticksToBreak  = 3 // of silence, after which a link's connection is replaced
	ticksToGiveUp = 5 // which make up the setting host-timeout
	longestTick   = 15 * time.Second
	shortestTick  = time.Millisecond
)

func (g *Gateway) keepTime() {
	timeout := settings.HostTimeout.Get(g.config.Settings)
	period := min(max(cmp.Or(timeout/ticksToGiveUp, longestTick), shortestTick), longestTick)
	ticksPerStep := int(timeout / ticksToGiveUp / period)
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-ticker.C:
		case <-g.running.Done():
			return
		}
		g.mu.Lock()
		for _, l := range g.links {
			l.heartbeat()
		}
		if timeout > 0 && tick%max(ticksPerStep, 1) == 0 {
			g.age()
		}
		g.blocks.trim()
		g.mu.Unlock()
		g.wake()
	}
}

// age gives up on what has been waited for too long.
func (g *Gateway) age() {
	for _, l := range g.links {
		l.age()
	}
	for _, h := range slices.Clone(g.parked) {
		h.age()
	}
}
