package model

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func TestBlueGeneHasThePublishedPointToPointFigures(t *testing.T) {
	c := measure(t, preset(t, "bgp", "", 8), "point-to-point", 0, 256<<10)
	c.expect(t, "latency between nodes, reused buffer", 0, 2.8, 0.01)
	c.expect(t, "latency within a node, reused buffer", 0, 2.8, 0.01)
	c.expect(t, "bandwidth between nodes", 256<<10, 3, 0.02)
	c.expect(t, "bandwidth within a node", 256<<10, 18, 0.02)
}

func TestAHopCostsLatencyAndNoBandwidth(t *testing.T) {
	c := measure(t, ringOf(t, 16), "hops", 256<<10)
	c.expect(t, "latency of an empty message", 8, c["latency of an empty message"][1]+0.7, 0.001)
	c.expect(t, "bandwidth at 262144 bytes", 8, 8, 0.01)
}

func TestFlowsShareALinkOrGiveWay(t *testing.T) {
	const size = 256 << 10
	fair := measure(t, ringOf(t, 16), "congestion", size)
	fair.expect(t, "0→3, with 1→2", size, 4, 0.05)
	fair.expect(t, "1→2, with 0→3", size, 4, 0.05)
	m := preset(t, "bgp", "", 128)
	throughFirst := measure(t, m, "congestion", size)
	throughFirst.expect(t, "0→3, with 1→2", size, 3, 0.02)
	throughFirst.expect(t, "1→2, with 0→3", size, 1.5, 0.02)
	measure(t, m, "flow-through", size).expect(t, "while a flow crosses", size, 3, 0.02)
}

func TestTheHaloUnderAMappingIsThatOfAJobLaunchedWithIt(t *testing.T) {
	c := measure(t, preset(t, "bgp", "", 128), "halo", 512)
	for _, mapping := range []string{"TXYZ", "XYZT", "TZYX", "ZYXT"} {
		launched := measure(t, preset(t, "bgp", mapping, 128), "reorder", 512)
		c.expect(t, "mapped "+mapping, 512, launched["as launched"][512], 0.1) // ties on a link go by world rank, which differs
	}
}

func TestReorderingSpeedsUpTheHalo(t *testing.T) {
	c := measure(t, preset(t, "bgp", "", 512), "reorder", 1024)
	if before, after := c["as launched"][1024], c["reordered"][1024]; after > before/1.1 {
		t.Errorf("the halo takes %.0f µs as launched, and %.0f reordered", before, after)
	}
}

func TestEveryRunGivesTheSameFigures(t *testing.T) {
	for _, name := range []string{"bgp", "fat-tree", "dragonfly"} {
		for _, experiment := range []string{"hot-spot", "collectives", "communicators", "concurrent", "multi-stream", "fan"} {
			m := preset(t, name, "", 70)
			if a, b := measure(t, m, experiment, 2000), measure(t, m, experiment, 2000); len(a) == 0 || !reflect.DeepEqual(a, b) {
				t.Errorf("%s on %s gave %v, and then %v", experiment, name, a, b)
			}
		}
	}
}

func TestOnlyChargedComputationTakesTime(t *testing.T) {
	run(t, ringOf(t, 2), func(world *mpi.Comm) error {
		time.Sleep(time.Millisecond)
		if world.Charge(time.Hour); world.Wtime() != 3600 {
			t.Errorf("the clock reads %g s, want 3600", world.Wtime())
		}
		return nil
	})
}

func TestADeadlockEndsTheSimulation(t *testing.T) {
	_, err := try(ringOf(t, 2), func(world *mpi.Comm) error {
		_, err := world.Recv([]byte{}, 1-world.Rank(), 0)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "deadlock") {
		t.Errorf("got %v, want a deadlock", err)
	}
}
