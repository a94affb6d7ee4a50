package engine

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/inproc"
)

// asMemory passes a transport off as shared memory.
type asMemory struct{ transport.Transport }

func (m asMemory) PollFirst() bool { return m.Poll() }
func (asMemory) Leave(bool) bool   { return true }
func (asMemory) Nudge(bool)        {}

func (m asMemory) Open(peer placement.Process, address []byte) transport.Link {
	return memoryLink{m.Transport.Open(peer, address)}
}

type memoryLink struct{ transport.Link }

func (memoryLink) Urge() {}

// A countedNetwork counts what would be system calls.
type countedNetwork struct {
	transport.Transport
	calls atomic.Int64
}

func (n *countedNetwork) Poll() bool { n.calls.Add(1); return n.Transport.Poll() }
func (n *countedNetwork) Arm() bool  { n.calls.Add(1); return n.Transport.Arm() }
func (n *countedNetwork) Disarm()    { n.calls.Add(1); n.Transport.Disarm() }

// startTwoHosts returns ranks 0 and 1, which share memory, rank 2, and rank 0's network.
func startTwoHosts(t *testing.T) (ranks []*Rank, first *countedNetwork) {
	m, err := placement.New(1, []placement.Block{{Processes: 3, RanksPerProcess: 1}}, []placement.Host{{Name: "here"}})
	if err != nil {
		t.Fatal(err)
	}
	var memories, networks inproc.Network
	for self := range 3 {
		id := transport.Identity{Self: m.Process(self), Map: m}
		near, _ := memories.New(id)
		far, _ := networks.New(id)
		memory, network := asMemory{near}, &countedNetwork{Transport: far}
		p, err := Start(Config{
			Self: id.Self, Map: m, Clock: clock.Real{}, Transports: []transport.Transport{memory, network},
			Route: func(_ context.Context, peer placement.Process, _ string) (transport.Transport, []byte, error) {
				if self < 2 && peer.Index < 2 {
					return memory, nil, nil
				}
				return network, nil, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = p.Close() }) // it complains, as no rank has finalized
		if ranks = append(ranks, p.Rank(0)); self == 0 {
			first = network
		}
	}
	return ranks, first
}

func bounce(t *testing.T, a, b *Rank) {
	for _, pair := range [][2]*Rank{{a, b}, {b, a}} {
		if err := pair[0].Send(fromFirst(pair[1], 8, 0)); err != nil {
			t.Fatal(err)
		}
		if _, err := pair[1].Recv(fromFirst(pair[0], 8, 0)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWaitsForSharedMemoryLeaveTheNetworkAlone(t *testing.T) {
	const trips = 20_000
	ranks, network := startTwoHosts(t)
	bounce(t, ranks[0], ranks[2])
	bounce(t, ranks[0], ranks[1])
	before := network.calls.Load()
	for range trips {
		bounce(t, ranks[0], ranks[1])
	}
	if calls := network.calls.Load() - before; calls > trips/40 {
		t.Errorf("%d round trips in shared memory made %d calls of the network", trips, calls)
	}
}

func TestBusySharedMemoryDoesNotStarveTheNetwork(t *testing.T) {
	ranks, _ := startTwoHosts(t)
	bounce(t, ranks[0], ranks[2])
	var sent, received Request
	ranks[0].StartRecv(&received, fromFirst(ranks[2], 1<<20, 1))
	ranks[2].StartSend(&sent, fromFirst(ranks[0], 1<<20, 1))
	done := ranks[2].process.Done(&sent)
	for trips := 0; ; trips++ {
		select {
		case <-done:
			return
		default:
		}
		if bounce(t, ranks[0], ranks[1]); trips > 1000*int(inMemory) {
			t.Fatal("a rendezvous over the network stands still")
		}
	}
}

type emptyReplies struct{}

func (emptyReplies) Handle(*Incoming) error { return nil }

func TestOnlyPromptHandlersKeepTheNetworkArmed(t *testing.T) {
	const rare, prompt Context = 2, 4
	ranks, _ := startTwoHosts(t)
	target, p := ranks[0], ranks[0].process
	armedAfterACall := func() (armed bool) {
		p.Exclusively(func() {
			p.attend(overNetwork)
			p.longLeaves = mostLongLeaves
			p.leave()
			armed = !p.anyNetworkUnarmed()
		})
		return armed
	}
	bounce(t, target, ranks[2])
	target.RegisterRare(rare, emptyReplies{})
	if target.Register(prompt, emptyReplies{}); !armedAfterACall() {
		t.Error("a prompt handler leaves the network unarmed")
	}
	if target.Unregister(prompt); armedAfterACall() {
		t.Error("a rare handler keeps the network armed")
	}
	if _, err := ranks[2].process.Wait(ranks[2].RequestAM(&ActiveMessage{Handler: rare, To: target.Endpoint()})); err != nil {
		t.Errorf("while its program is away, a rare handler answers %v", err)
	}
}
