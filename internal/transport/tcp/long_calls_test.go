package tcp

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/reliable"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// A watchedSocket counts the bytes that move while its host's lock is held, and while it is free.
type watchedSocket struct {
	polled.Socket
	host             *transporttest.Host
	locked, unlocked int
}

func (s *watchedSocket) count(bytes int, err error) (int, error) {
	if s.host.TryLock() {
		s.unlocked += bytes
		s.host.Unlock()
	} else {
		s.locked += bytes
	}
	return bytes, err
}

func (s *watchedSocket) Read(p []byte) (int, error)    { return s.count(s.Socket.Read(p)) }
func (s *watchedSocket) Write(v [][]byte) (int, error) { return s.count(s.Socket.Write(v)) }

func watch(h, peer *transporttest.Host) *watchedSocket {
	h.Lock()
	defer h.Unlock()
	r := transportOf(h).links[peer.Self].rails[0]
	s := &watchedSocket{Socket: r.socket, host: h}
	r.socket = s
	return s
}

func TestLargeBodiesMoveWithoutTheLockOnlyIfItIsWanted(t *testing.T) {
	const size = 8 << 20
	for _, wanted := range []bool{false, true} {
		_, a, b, flow := connected(t, factory(t, false, nil))
		if wanted {
			a.OnUnlocked, b.OnUnlocked = func() {}, func() {}
		}
		ends := []*watchedSocket{watch(a, b), watch(b, a)}
		flow.Stream(size, transporttest.Contiguous)
		flow.Check()
		for i, s := range ends {
			if wanted && s.unlocked < size*3/4 || !wanted && s.unlocked > 0 {
				t.Errorf("wanted: %t; end %d moved %d bytes with the lock, and %d without", wanted, i, s.locked, s.unlocked)
			}
		}
	}
}

// streamBothWays calls meanwhile in each long call of either end, but not in those that it causes itself.
func streamBothWays(t *testing.T, meanwhile func(call int, h *transporttest.Host, flow *transporttest.Flow)) {
	for _, pumped := range []bool{false, true} {
		job, a, b, there := connected(t, factory(t, pumped, nil))
		flows, random := []*transporttest.Flow{there, b.FlowTo(a)}, rand.New(rand.NewPCG(3, 4))
		calls, nested := 0, false
		for i, h := range job.Hosts {
			h.OnUnlocked = func() {
				if calls++; !nested && calls < 200 {
					nested = true
					meanwhile(calls, h, flows[i])
					nested = false
				}
			}
			for range 6 {
				flows[i].Stream(reliable.MaxBody+random.IntN(3<<20), transporttest.Contiguous)
			}
		}
		job.Until("the bodies arrive", func() bool { return flows[0].Done() && flows[1].Done() })
		flows[0].Check()
		flows[1].Check()
		if calls < 16 {
			t.Errorf("only %d calls were made without the lock", calls)
		}
	}
}

func TestOthersSendAndPollDuringLongCalls(t *testing.T) {
	streamBothWays(t, func(call int, h *transporttest.Host, flow *transporttest.Flow) {
		flow.Send(reliable.MaxBody>>(call%16), call%3 == 0)
		h.Poll()
	})
}

func TestConnectionsAreCutDuringLongCalls(t *testing.T) {
	var cutters sync.WaitGroup
	defer cutters.Wait()
	streamBothWays(t, func(call int, h *transporttest.Host, _ *transporttest.Flow) {
		if call%7 == 0 {
			cutters.Go(func() { cut(h) })
			runtime.Gosched()
		}
	})
}
