package coll

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mapOf(cores int, blocks ...placement.Block) *placement.Map {
	var hosts []placement.Host
	for _, b := range blocks {
		for len(hosts) <= b.Host {
			hosts = append(hosts, placement.Host{Cores: cores})
		}
	}
	return must(placement.New(1, blocks, hosts))
}

func oneHost(ranks int) *placement.Map {
	return mapOf(0, placement.Block{Processes: ranks, RanksPerProcess: 1})
}

// scattered has ten ranks at all four levels, and no host or site has consecutive ones.
var scattered = mapOf(0,
	placement.Block{Processes: 1, RanksPerProcess: 2, Host: 0, Site: 0}, // ranks 0 and 1
	placement.Block{Processes: 2, RanksPerProcess: 1, Host: 1, Site: 1}, // 2 and 3
	placement.Block{Processes: 1, RanksPerProcess: 1, Host: 2, Site: 0}, // 4
	placement.Block{Processes: 1, RanksPerProcess: 3, Host: 0, Site: 0}, // 5 to 7
	placement.Block{Processes: 2, RanksPerProcess: 1, Host: 3, Site: 1}, // 8 and 9
)

// membersOf returns the members of a world, which have no engine.
func membersOf(where *placement.Map, forcing map[string]string) []*Member {
	world := group.World(where.Job(), where.Ranks())
	shared := &common{layout: newLayout(world, where), forced: forcedBy(must(settings.Parse(forcing)))}
	members := make([]*Member, world.Size())
	for me := range members {
		members[me] = &Member{local: world, me: me, scope: new(engine.Scope), interrupted: new(atomic.Bool), common: shared}
	}
	return members
}

func plansOf(members []*Member, callOf func(rank int) Call) []*plan {
	plans := make([]*plan, len(members))
	for rank, m := range members {
		plans[rank] = newPlan(m)
		if err := plans[rank].prepare(new(callOf(rank))); err != nil {
			panic(err)
		}
	}
	return plans
}

type message struct{ from, to, bytes int }

// A simulatedRank is a plan with what is left of its current round.
type simulatedRank struct {
	*plan
	recvs, sends []engine.Transfer
	outcome      error
	ended        bool

	// Each pair holds the value before the current round, and the one at its end.
	depth [2]int    // of the longest chain of rounds
	heard [2]uint64 // a bit for each rank from which a chain of messages leads here
}

// A transcript is what a run has done.
type transcript struct {
	messages []message
	depth    int // the longest chain of rounds, which is the factor of α
	ranks    []*simulatedRank
}

// simulate runs plans on the least forgiving network that the standard allows: nothing
// is buffered, and of the messages that can match, a random one does.
func simulate(t *testing.T, plans []*plan, seed uint64) *transcript {
	t.Helper()
	random, run := rand.New(rand.NewPCG(seed, 0)), new(transcript)
	for rank, p := range plans {
		p.err = nil
		run.ranks = append(run.ranks, &simulatedRank{plan: p, heard: [2]uint64{1: 1 << rank}})
	}
	for {
		var ready []message
		for _, r := range run.ranks {
			r.advance()
			run.depth = max(run.depth, r.depth[1])
		}
		for from, r := range run.ranks {
			for _, send := range r.sends {
				if to := send.Peer.Rank(); indexOfPeer(run.ranks[to].recvs, from) >= 0 {
					ready = append(ready, message{from: from, to: to})
				}
			}
		}
		if len(ready) == 0 {
			break
		}
		run.deliver(ready[random.IntN(len(ready))])
	}
	for rank, r := range run.ranks {
		if !r.ended {
			t.Fatalf("deadlock: rank %d is left with %d receives and %d sends", rank, len(r.recvs), len(r.sends))
		}
	}
	return run
}

func (r *simulatedRank) advance() {
	for !r.ended && len(r.recvs)+len(r.sends) == 0 {
		recvs, sends, more := r.next(r.outcome)
		r.recvs, r.sends, r.ended = slices.Clone(recvs), slices.Clone(sends), !more
		r.depth[0], r.heard[0] = r.depth[1], r.heard[1]
	}
}

func indexOfPeer(transfers []engine.Transfer, rank int) int {
	return slices.IndexFunc(transfers, func(t engine.Transfer) bool { return t.Peer.Rank() == rank })
}

func takeFirst(transfers *[]engine.Transfer, peer int) engine.Transfer {
	i := indexOfPeer(*transfers, peer)
	first := (*transfers)[i]
	*transfers = slices.Delete(*transfers, i, i+1)
	return first
}

func (run *transcript) deliver(m message) {
	from, to := run.ranks[m.from], run.ranks[m.to]
	send, recv := takeFirst(&from.sends, m.to), takeFirst(&to.recvs, m.from)
	m.bytes = send.Buffer.Size()
	run.messages = append(run.messages, m)
	from.depth[1], to.depth[1] = max(from.depth[1], from.depth[0]+1), max(to.depth[1], from.depth[0]+1, to.depth[0]+1)
	to.heard[1] |= from.heard[0]
	wire := make([]byte, m.bytes)
	switch err := datatype.Copy(datatype.BytesOf(wire), send.Buffer); {
	case err != nil:
		panic(err)
	case m.bytes != recv.Buffer.Size():
		to.outcome = errLength
	case recv.Combiner != nil && m.bytes > 0:
		recv.Combiner.Combine(wire, 0)
	default:
		to.outcome = cmp.Or(to.outcome, datatype.Copy(recv.Buffer, datatype.BytesOf(wire)))
	}
}

var errLength = errors.New("a message has the wrong length")

// count returns how many messages a condition holds for.
func (run *transcript) count(holds func(message) bool) (n int) {
	for _, m := range run.messages {
		if holds(m) {
			n++
		}
	}
	return n
}
