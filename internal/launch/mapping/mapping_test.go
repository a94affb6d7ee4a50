package mapping

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

func TestRandomJobsGetTheirRanksWithinTheLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var hosts []hostfile.Host
		slots, room := 0, 0
		for i := range 1 + random.IntN(5) {
			h := hostfile.Host{Name: fmt.Sprint("h", i), Slots: random.IntN(4)}
			h.MaxSlots = random.IntN(2) * (h.Slots + 3)
			hosts, slots, room = append(hosts, h), slots+max(h.Slots, 1), room+cmp.Or(h.MaxSlots, MaxProcessesPerHost)
		}
		var requests []Request
		processes := 0
		for range 1 + random.IntN(3) {
			r := Request{Ranks: 1 + random.IntN(12), RanksPerProcess: 1 + random.IntN(3), Hosts: hosts}
			requests, processes = append(requests, r), processes+(r.Ranks+r.RanksPerProcess-1)/r.RanksPerProcess
		}
		policy := Policy{ByNode: random.IntN(2) == 0, RankBy: []string{"", "slot", "node"}[random.IntN(3)]}
		for i := range requests {
			requests[i].Policy = policy
		}

		got, err := Place(requests)
		if (err != nil) != (processes > room) {
			t.Fatalf("%+v with room for %d: error %v", requests, room, err)
		}
		ranks, load := map[int]int{}, map[int]int{}
		for _, b := range got.Blocks {
			ranks[b.Program] += b.Processes * b.RanksPerProcess
			load[b.Host] += b.Processes
		}
		for program, count := range ranks {
			if count != requests[program].Ranks || len(ranks) != len(requests) {
				t.Fatalf("%+v gave %+v", requests, got)
			}
		}
		for i, h := range got.Hosts {
			if load[i] == 0 || h.MaxSlots > 0 && load[i] > h.MaxSlots || processes <= slots && load[i] > max(h.Slots, 1) {
				t.Fatalf("%+v put %d processes on %+v", requests, load[i], h)
			}
		}
	}
}
