// Package transporttest checks that a transport keeps the contract of package
// transport, and has the fake host with which transports test the rest.
package transporttest

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// Run runs the conformance suite on transports made by factory.
func Run(t *testing.T, factory Factory) {
	for _, rule := range []struct {
		name  string
		check func(t *testing.T, job *Job, a, b *Host)
	}{
		{"PathIsUsable", pathIsUsable},
		{"FramesOfEverySizeArrive", framesOfEverySizeArrive},
		{"StreamsOfEveryLayoutLand", streamsOfEveryLayoutLand},
		{"DiscardedBodyLeavesLaterFramesWhole", discardedBodyLeavesLaterFramesWhole},
		{"SendNeverBlocks", sendNeverBlocks},
		{"HeldFramesLeaveUnpolled", heldFramesLeaveUnpolled},
		{"ReceiversMaySend", receiversMaySend},
		{"IdleTransportCanSleep", idleTransportCanSleep},
		{"DrainedFramesSurviveClose", drainedFramesSurviveClose},
		{"LostPeerEndsSources", lostPeerEndsSources},
		{"LostPeerEndsSinks", lostPeerEndsSinks},
		{"ClosedPeerCannotBeReached", closedPeerCannotBeReached},
	} {
		t.Run(rule.name, func(t *testing.T) {
			job := NewJob(t, 2, factory)
			rule.check(t, job, job.Hosts[0], job.Hosts[1])
		})
	}
	t.Run("RandomTrafficAmongAll", func(t *testing.T) { Exchange(NewJob(t, 4, factory), 1, 500, func() {}) })
}

// Exchange sends random frames between all pairs of hosts, calling between
// after each, and checks that all arrive.
func Exchange(job *Job, seed uint64, frames int, between func()) {
	job.t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var flows []*Flow
	for _, from := range job.Hosts {
		for _, to := range job.Hosts {
			if from != to {
				flows = append(flows, from.FlowTo(to))
				flows[len(flows)-1].Random(random) // both ends open at once
			}
		}
	}
	for range frames {
		flows[random.IntN(len(flows))].Random(random)
		host := job.Hosts[random.IntN(len(job.Hosts))]
		host.Landing = Layout(random.IntN(2))
		host.Poll()
		between()
	}
	for _, flow := range flows {
		flow.Check()
	}
}

// connect returns a flow that has carried one frame.
func connect(from, to *Host) *Flow {
	flow := from.FlowTo(to)
	flow.Send(1, false)
	flow.Check()
	return flow
}

func pathIsUsable(t *testing.T, _ *Job, a, b *Host) {
	path := a.Path(b)
	if path.Name == "" || path.MaxBody < transport.MinBody || path.Latency <= 0 || path.Bandwidth <= 0 {
		t.Errorf("path is %+v", path)
	}
	connect(a, b)
	if now := a.Path(b); now != path {
		t.Errorf("path changed from %+v to %+v", path, now)
	}
}

func framesOfEverySizeArrive(_ *testing.T, _ *Job, a, b *Host) {
	flow, limit := a.FlowTo(b), a.Path(b).MaxBody
	for size := range 300 {
		flow.Send(size, size%3 == 0)
	}
	for size := 512; size <= limit; size *= 2 {
		flow.Send(size-1, true)
		flow.Send(size, false)
		flow.Check()
	}
	for range transport.MaxHeader {
		flow.Send(limit, false)
	}
	flow.Check()
}

func streamsOfEveryLayoutLand(_ *testing.T, _ *Job, a, b *Host) {
	flow := a.FlowTo(b)
	for _, source := range []Layout{Contiguous, Scattered} {
		for _, b.Landing = range []Layout{Contiguous, Scattered} {
			for _, size := range []int{1, 63, 64, 65, 4097, 64 << 10, 2<<20 + 7} {
				flow.Stream(size, source)
				flow.Send(3, false)
			}
			flow.Check()
		}
	}
}

func discardedBodyLeavesLaterFramesWhole(_ *testing.T, _ *Job, a, b *Host) {
	flow := a.FlowTo(b)
	for _, b.Landing = range []Layout{Discarded, Contiguous} {
		flow.Stream(1<<20+1, Contiguous)
		flow.Stream(100_001, Scattered)
		flow.Send(100, false)
		flow.Check()
	}
}

func sendNeverBlocks(_ *testing.T, _ *Job, a, b *Host) {
	flow := connect(a, b)
	for range 2000 {
		flow.Send(transport.MinBody, false)
	}
	flow.Stream(1<<20, Contiguous)
	flow.Send(1, false)
	flow.Check()
}

func heldFramesLeaveUnpolled(_ *testing.T, job *Job, a, b *Host) {
	flow := connect(a, b)
	for _, more := range []bool{false, true, true} {
		for range 30 {
			flow.Send(8, more)
		}
		job.Until("frames leave a sender that does not poll", flow.Done, b)
	}
	flow.Check()
}

func receiversMaySend(t *testing.T, job *Job, a, b *Host) {
	const rounds = 200
	body := Pattern(0, 1000)
	bounce := func(self, peer *Host) {
		self.OnFrame = func(_ placement.Process, frame *Frame) {
			switch round := frame.Header[0]; {
			case round == rounds:
			case round%3 == 0:
				self.Link(peer).Stream([]byte{round + 1}, self.NewSource(body, Layout(round%2)))
			default:
				self.Link(peer).Send([]byte{round + 1}, body, round%2 == 0)
			}
		}
	}
	bounce(a, b)
	bounce(b, a)
	a.Send(b, []byte{1}, body, false)
	job.Until("the last round", func() bool { return a.From(b).Has(rounds/2) && b.From(a).Has(rounds/2) })
	for i, frame := range a.From(b).Frames {
		if int(frame.Header[0]) != 2*i+2 || !bytes.Equal(frame.Body, body) {
			t.Fatalf("reply %d is of round %d, or has a wrong body", i, frame.Header[0])
		}
	}
}

func idleTransportCanSleep(_ *testing.T, job *Job, a, b *Host) {
	flow := connect(a, b)
	flow.Stream(1<<20, Contiguous)
	flow.Check()
	job.Spin("nothing moves and both can be armed", func() bool { return !job.poll(nil) && job.arm(nil) })
	flow.Send(1, false)
	flow.Check()
}

func drainedFramesSurviveClose(t *testing.T, job *Job, a, b *Host) {
	if !a.Drained() {
		t.Error("a transport that sent nothing is not drained")
	}
	flow := a.FlowTo(b)
	for range 500 {
		flow.Send(transport.MinBody, true)
	}
	flow.Stream(1<<20, Contiguous)
	flow.Send(5, true)
	job.Spin("the sender is drained", a.Drained)
	a.Close()
	job.Until("the receiver learns of the close", func() bool { return b.From(a).Cause != nil })
	flow.Check()
}

func lostPeerEndsSources(t *testing.T, job *Job, a, b *Host) {
	connect(a, b)
	early := a.Stream(b, []byte{1}, make([]byte, 8<<20), Scattered)
	b.Close()
	job.Until("the peer is lost", func() bool { return a.From(b).Cause != nil && early.Released })
	a.Send(b, []byte{2}, nil, false)
	late := a.Stream(b, []byte{3}, make([]byte, 100), Contiguous)
	job.Until("a late source is released", func() bool { return late.Released })
	if early.Err == nil || late.Err == nil {
		t.Errorf("sources were released with %v and %v; want the cause", early.Err, late.Err)
	}
	if !a.Drained() {
		t.Error("frames for a lost peer keep the transport from being drained")
	}
}

func lostPeerEndsSinks(t *testing.T, job *Job, a, b *Host) {
	connect(a, b)
	body := bytes.Repeat([]byte{7}, 8<<20)
	a.Stream(b, []byte{1}, body, Scattered)
	inbox := b.From(a)
	job.Until("the body begins to arrive", func() bool { return len(inbox.Frames) == 2 })
	a.Close()
	job.Until("the sink ends", func() bool { return inbox.Cause != nil && inbox.Has(2) })
	if frame := inbox.Frames[1]; frame.Err == nil && !bytes.Equal(frame.Body, body) {
		t.Error("an incomplete body landed without an error")
	}
}

func closedPeerCannotBeReached(_ *testing.T, job *Job, a, b *Host) {
	address := b.Transport.Address()
	job.AddressOf = func(*Host) []byte { return address }
	b.Close()
	a.Send(b, []byte{1}, nil, false)
	job.Until("the peer is lost", func() bool { return a.From(b).Cause != nil })
}
