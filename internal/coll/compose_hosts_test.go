package coll

import (
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// hostsOfSize returns a job of single-rank processes, whose ranks fill each host in turn or are dealt to them.
func hostsOfSize(dealt bool, sizes ...int) *placement.Map {
	var blocks []placement.Block
	for turn, more := 0, true; more; turn++ {
		more = false
		for host, size := range sizes {
			if b := (placement.Block{Processes: size, RanksPerProcess: 1, Host: host, Site: host / 3}); !dealt {
				blocks = append(blocks, b)
			} else if b.Processes = 1; turn < size {
				blocks, more = append(blocks, b), true
			}
		}
	}
	return mapOf(0, blocks...)
}

func TestCompositionsByHostGiveTheStandardsResult(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	counts := map[Kind][]int{
		Allreduce: {3*leaderShare/8 + 1}, Gather: {1100}, Scatter: {1100}, ReduceScatter: {1100}, Alltoall: {1, 40}, Scan: {3}, Exscan: {3},
	}
	for i := range 24 {
		sizes := make([]int, 2+random.IntN(4))
		for host := range sizes {
			sizes[host] = 1 + i/12 + random.IntN(3)
		}
		members := membersOf(hostsOfSize(i%3 == 0, sizes...), nil)
		for kind := range kinds {
			for _, count := range counts[kind] {
				trial{kind: kind, count: count, root: random.IntN(len(members)), inPlace: i&1 != 0, ordered: i&2 != 0}.run(t, members)
			}
		}
	}
	many := make([]int, 40) // more than a window
	for host := range many {
		many[host] = 1 + host%2
	}
	trial{kind: Alltoall, count: 1}.run(t, membersOf(hostsOfSize(false, many...), nil))
	for kind, counts := range counts {
		trial{kind: kind, count: counts[0], root: 6}.run(t, membersOf(scattered, nil))
	}
}

func TestEachHostsDataCrossesTheNetworkOnce(t *testing.T) {
	const hosts, perHost, ranks, word = 3, 4, 12, 8
	for _, dealt := range []bool{false, true} {
		where := hostsOfSize(dealt, perHost, perHost, perHost)
		for _, c := range []struct {
			kind                     Kind
			count                    int
			messages, words, senders int // at least so many ranks share the sending
		}{
			{Bcast, 5000, hosts - 1, (hosts - 1) * 5000, 1},
			{Reduce, 5000, hosts - 1, (hosts - 1) * 5000, hosts - 1},
			{Allgather, 100, 2 * hosts, (hosts - 1) * ranks * 100, hosts},
			{Alltoall, 100, hosts * (hosts - 1), ranks * (ranks - perHost) * 100, hosts * (hosts - 1)},
			{Gather, 5000, hosts - 1, (ranks - perHost) * 5000, hosts - 1},
			{Scatter, 5000, hosts - 1, (ranks - perHost) * 5000, 1},
			{ReduceScatter, 5000, hosts * (hosts - 1), (hosts - 1) * ranks * 5000, hosts},
			{Scan, 1000, hosts, hosts * 1000, hosts - 1},
			{Exscan, 1000, hosts, hosts * 1000, hosts - 1},
			{Allreduce, perHost * leaderShare / word, 6 * perHost, 2 * (hosts - 1) * perHost * leaderShare / word, ranks},
		} {
			if dealt && (c.kind == Scan || c.kind == Exscan) {
				continue // whose every prefix ends on another host
			}
			run, words, senders := trial{kind: c.kind, count: c.count, root: 5}.run(t, membersOf(where, nil)), 0, map[int]bool{}
			messages := run.count(func(m message) bool {
				crosses := where.HostOf(where.ProcessOf(m.from)) != where.HostOf(where.ProcessOf(m.to))
				if crosses {
					words, senders[m.from] = words+m.bytes/word, true
				}
				return crosses
			})
			if messages != c.messages || words != c.words || len(senders) < c.senders {
				t.Errorf("%v, dealt %v: %d ranks send %d messages of %d words between hosts, want %d or more, %d and %d",
					c.kind, dealt, len(senders), messages, words, c.senders, c.messages, c.words)
			}
		}
	}
}

func TestUnevenBlocksCrossTheNetworkOnce(t *testing.T) {
	for _, dealt := range []bool{false, true} {
		where := hostsOfSize(dealt, 4, 2, 3)
		apart := func(a, b int) bool { return where.HostOf(where.ProcessOf(a)) != where.HostOf(where.ProcessOf(b)) }
		for _, kind := range []Kind{Gatherv, Scatterv, Allgatherv, Alltoallv} {
			c, got, want := trial{kind: kind, count: 50, root: 5}, 0, 0
			for _, m := range c.run(t, membersOf(where, nil)).messages {
				if apart(m.from, m.to) {
					got += m.bytes / 8
				}
			}
			for rank := range where.Ranks() {
				for peer := range where.Ranks() {
					switch {
					case !apart(rank, peer):
					case kind == Gatherv && peer == c.root, kind == Allgatherv && where.PlaceOnHost(where.ProcessOf(peer)) == 0:
						want += len(c.block(rank, 0))
					case kind == Scatterv && rank == c.root, kind == Alltoallv:
						want += len(c.block(rank, peer))
					}
				}
			}
			if got != want {
				t.Errorf("%v, dealt %v: %d words pass between hosts, want %d", kind, dealt, got, want)
			}
		}
	}
}
