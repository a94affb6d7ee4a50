package ofi

import (
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func pairOn(t *testing.T, network *fabrictest.Network, given texts) (job *transporttest.Job, a, b *host) {
	checker := &fabrictest.Checker{Breach: t.Errorf}
	job = transporttest.NewJob(t, 2, func(id transport.Identity) (transport.Transport, error) {
		return opening(checker.Wrap(network.Open())).New(id, valuesOf(t, inMemory, given))
	})
	return job, job.Hosts[0], job.Hosts[1]
}

// The receiver has no link yet, so not even its watchdog ticks.
func TestFirstFrameWakesAHostWhoseProviderNeverSignals(t *testing.T) {
	job, a, b := pairOn(t, &fabrictest.Network{Silent: true}, nil)
	maySleep := func() bool {
		b.Lock()
		defer b.Unlock()
		return b.Transport.Arm()
	}
	if !maySleep() {
		t.Error("the receiver has work before any was sent")
	}
	a.Send(b, []byte{1}, nil, false)
	if job.AwaitWake(); maySleep() {
		t.Error("the receiver goes back to sleep, though a packet waits")
	}
	job.Until("the frame arrives", func() bool { return b.From(a).Has(1) }, b)
}

func TestCachingProviderPinsNoPacketAndKeepsNothingUnheld(t *testing.T) {
	network := &fabrictest.Network{Modes: fabric.Endpoint | fabric.Allocated, Caching: true}
	job, a, b := pairOn(t, network, texts{"ofi-cache": "0", "ofi-get-limit": "64KiB", "ofi-chunk": "16KiB"})
	flow := connected(a, b)
	for range 1000 {
		flow.Send(2000, false)
		flow.Check()
	}
	if pins, _ := network.Pins(); pins > count(a, "registrations")+count(b, "registrations") {
		t.Errorf("memory was pinned %d times, which is more often than it was registered", pins)
	}
	for _, size := range []int{50_000, 500_000} { // read, and written in chunks
		flow.Stream(size, transporttest.Contiguous)
		flow.Check()
	}
	job.Spin("all has ended", func() bool { return a.Drained() && b.Drained() })
	if _, unheld := network.Pins(); unheld > 0 {
		t.Errorf("the provider's cache has %d bytes that may be unmapped behind its back", unheld)
	}
}

// try drives the job while one host tries another.
func try(t *testing.T, job *transporttest.Job, from, to *host) error {
	outcome := make(chan error, 1)
	go func() { outcome <- from.Transport.(transport.Fallible).Try(t.Context(), to.Self, job.AddressOf(to)) }()
	job.Spin("the trial ends", func() bool { return len(outcome) > 0 })
	return <-outcome
}

func TestLinkThatPassesItsProbeCarriesFrames(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		job, a, b := newPair(t, provider, nil)
		for _, pair := range [][2]*host{{a, b}, {b, a}, {a, b}} {
			if err := try(t, job, pair[0], pair[1]); err != nil {
				t.Fatal(err)
			}
		}
		connected(a, b)
	})
}

func TestLinkThatFailsItsProbeLosesNoPeer(t *testing.T) {
	for name, c := range map[string]struct {
		fault   fabrictest.Fault
		answers bool // are lost, and not the calls
		want    string
	}{
		"nothing arrives":      {fabrictest.Swallowed, false, "nothing has reached it"},
		"nothing comes back":   {fabrictest.Swallowed, true, "nothing has reached it"},
		"it connects for ever": {fabrictest.Busy, false, "nothing has reached it"},
		"the sends fail":       {fabrictest.Lost, false, "failed twice"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, a, b := newPair(t, inMemory, texts{"host-timeout": "2s"})
			tamper(map[bool]*host{false: a, true: b}[c.answers], func(s *fabrictest.Strict) {
				s.Fault = func(*fabric.Op) fabrictest.Fault { return c.fault }
			})
			if err := try(t, job, a, b); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("the trial gives %v", err)
			}
			if err := try(t, job, b, a); err == nil {
				t.Error("the trial from the other end has passed")
			}
			job.Spin("nothing is left to do", func() bool { return !a.Poll() && !b.Poll() && a.Drained() && b.Drained() })
			if a.From(b).Cause != nil || b.From(a).Cause != nil {
				t.Errorf("the hosts were told %v and %v", a.From(b).Cause, b.From(a).Cause)
			}
			a.Send(b, []byte{1}, nil, false)
			job.Until("a host that uses the link all the same is told", func() bool { return a.From(b).Cause != nil })
		})
	}
}
