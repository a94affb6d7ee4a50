package ofi

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// inject makes the next operations of a kind at a host fail. Bare packets are spared.
func inject(h *host, kind fabric.Kind, what fabrictest.Fault, times int) {
	var victim *fabric.Op
	tamper(h, func(s *fabrictest.Strict) {
		s.Fault = func(op *fabric.Op) fabrictest.Fault {
			if op.Kind != kind || times == 0 || len(op.Memory) == headSize || victim != nil && op != victim {
				return fabrictest.None
			}
			victim, times = op, times-1
			return what
		}
	})
}

// poster returns who posts operations of a kind while a sends to b.
func poster(kind fabric.Kind, a, b *host) *host {
	if kind == fabric.Read {
		return b
	}
	return a
}

func takeAllPaths(flow *transporttest.Flow) {
	flow.Send(10, false)
	flow.Send(4000, false)
	flow.Stream(20_000, transporttest.Contiguous)
	flow.Stream(100_000, transporttest.Contiguous)
	flow.Send(20, false)
}

var kinds = []fabric.Kind{fabric.Send, fabric.Read, fabric.Write}

func TestPassingErrorIsReplayedOnce(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		job, a, b := newPair(t, provider, small)
		flow := connected(a, b)
		for _, kind := range kinds {
			for _, what := range []fabrictest.Fault{fabrictest.Rejected, fabrictest.Lost, fabrictest.Misjudged} {
				h := poster(kind, a, b)
				before := count(h, "replays")
				inject(h, kind, what, 1)
				takeAllPaths(flow)
				flow.Check()
				job.Until("the replay", func() bool { return count(h, "replays") > before })
				if got := count(h, "replays") - before; got != 1 {
					t.Errorf("fault %d of a %v led to %d replays", what, kind, got)
				}
			}
		}
		if got := count(b, "duplicates"); got != 1 {
			t.Errorf("%d duplicates were dropped; want that of the one packet which arrived though it failed", got)
		}
	})
}

func TestLastingErrorFailsThePeerAlone(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for _, kind := range kinds {
			job := transporttest.NewJob(t, 3, factory(t, provider, small, nil))
			a, b, bystander := job.Hosts[0], job.Hosts[1], job.Hosts[2]
			connected(a, b)
			h, other := poster(kind, a, b), poster(kind, b, a)
			inject(h, kind, fabrictest.Lost, 2)
			source := a.Stream(b, []byte{1}, make([]byte, []int{1000, 0, 20_000, 16_385 * 2}[kind]), transporttest.Contiguous)
			job.Until("both ends give up", func() bool { return h.From(other).Cause != nil && other.From(h).Cause != nil && source.Released })
			cause := h.From(other).Cause
			if !errors.Is(cause, fault.ProcAborted) || !strings.Contains(cause.Error(), fmt.Sprint("a ", kind, " over libfabric's provider ", provider)) {
				t.Errorf("the cause is: %v", cause)
			}
			if kind != fabric.Send && (source.Err == nil || b.From(a).Frames[1].Err == nil) {
				t.Errorf("a %v that failed ended the source with %v and the sink with %v", kind, source.Err, b.From(a).Frames[1].Err)
			}
			connected(h, bystander)
		}
	})
}

func TestRandomPassingErrorsLoseAndRepeatNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		random := rand.New(rand.NewPCG(7, 0))
		job := transporttest.NewJob(t, 3, factory(t, provider, smallIn(allModes), func(s *fabrictest.Strict) {
			s.Fault = func(op *fabric.Op) fabrictest.Fault {
				if what := fabrictest.Fault(random.IntN(16)); what < fabrictest.Swallowed && !op.Owner.(*operation).replayed {
					return what
				}
				return fabrictest.None
			}
		}))
		transporttest.Exchange(job, 5, 400, func() {})
		if count(job.Hosts[0], "replays") == 0 || count(job.Hosts[0], "duplicates") == 0 {
			t.Error("no fault took effect")
		}
	})
}

func swallowAll(s *fabrictest.Strict) {
	s.Fault = func(*fabric.Op) fabrictest.Fault { return fabrictest.Swallowed }
}

func TestIdleLinksStopTheTicksAndAnAwaitedPeerThatDiesIsLost(t *testing.T) {
	t.Parallel()
	job, a, b := newPair(t, inMemory, nil)
	connected(a, b)
	for _, h := range job.Hosts {
		job.Spin("no link is watched", func() bool {
			h.Lock()
			defer h.Unlock()
			return len(h.Transport.(*Transport).watched) == 0
		})
		if h.Transport.(*Transport).ticker.Stop() {
			t.Error("the next tick was set")
		}
	}
	tamper(a, swallowAll) // like hardware, the provider reports nothing
	tamper(b, swallowAll)
	b.Close()
	a.Lock()
	a.Link(b).(transport.Watchable).Watch()
	a.Unlock()
	job.Until("the peer is lost", func() bool { return a.From(b).Cause != nil })
	if cause := a.From(b).Cause; !strings.Contains(cause.Error(), "refused") {
		t.Errorf("the cause is: %v", cause)
	}
}

func TestPeerThatTheFabricDoesNotReachIsNamed(t *testing.T) {
	t.Parallel()
	job, a, b := newPair(t, inMemory, texts{"host-timeout": "1s"})
	tamper(a, swallowAll)
	a.Send(b, []byte{1}, nil, false)
	job.Until("the peer is lost", func() bool { return a.From(b).Cause != nil })
	if cause := a.From(b).Cause; !strings.Contains(cause.Error(), "runs, but nothing has reached it over libfabric") {
		t.Errorf("the cause is: %v", cause)
	}
}

func TestPeerThatIsSlowIsWaitedFor(t *testing.T) {
	t.Parallel()
	job, a, b := newPair(t, inMemory, nil)
	flow := connected(a, b)
	flow.Send(1, false)
	job.Spin("the peer has answered a call", func() bool {
		a.Lock()
		defer a.Unlock()
		return a.Link(b).(*link).answered > 0
	}, a)
	flow.Send(2, false)
	flow.Check()
}

func TestPacketOfAnotherJobIsDropped(t *testing.T) {
	made := factory(t, inMemory, nil, nil)
	job := transporttest.NewJob(t, 3, func(id transport.Identity) (transport.Transport, error) {
		if id.Self.Index == 2 {
			id.Secret = []byte("another secret")
		}
		return made(id)
	})
	a, b, stranger := job.Hosts[0], job.Hosts[1], job.Hosts[2]
	stranger.Send(b, []byte{1}, nil, false)
	job.Until("the packets arrive", func() bool { return count(b, "strangers") >= 2 })
	if len(b.From(stranger).Frames) > 0 || count(b, "peers") > 0 {
		t.Error("the stranger was served")
	}
	connected(a, b)
}

func TestUnusableAddressIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*address){
		"speaks version 2":          func(a *address) { a.Version++ },
		"provider cxi":              func(a *address) { a.Provider = "cxi" },
		"its address is incomplete": func(a *address) { a.Credits = 0 },
	} {
		job, a, b := newPair(t, inMemory, nil)
		spoilt := b.Transport.(*Transport).own
		spoil(&spoilt)
		job.AddressOf = func(*host) []byte { return spoilt.encode() }
		a.Send(b, []byte{1}, nil, false)
		job.Until("the peer is lost", func() bool { return a.From(b).Cause != nil })
		if cause := a.From(b).Cause; !strings.Contains(cause.Error(), want) {
			t.Errorf("the cause is: %v; want %q in it", cause, want)
		}
	}
}
