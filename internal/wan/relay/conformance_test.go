package relay

import (
	"net"
	"testing"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// perJob gives each job of the suite gateways of its own, and each process a site.
func perJob(t *testing.T, plan func() route.Plan, sites ...int) transporttest.Factory {
	var g *grid
	return func(id transport.Identity) (transport.Transport, error) {
		if id.Self.Index == 0 {
			g = newGrid(t, plan())
			g.wrap = func(conn net.Conn) net.Conn { return conn }
			g.start()
		}
		return g.factory(sites...)(id)
	}
}

func TestConformance(t *testing.T) {
	t.Run("star", func(t *testing.T) {
		transporttest.Run(t, perJob(t, func() route.Plan {
			return planOf([]int{0, 1, 2, 3}, [3]int{1, 0, 1}, [3]int{2, 0, 1}, [3]int{3, 0, 1})
		}, 1, 2, 0, 3))
	})
	t.Run("striped", func(t *testing.T) {
		transporttest.Run(t, perJob(t, func() route.Plan {
			return planOf([]int{0, 1, 1, 2, 3}, [3]int{1, 0, 1}, [3]int{2, 0, 1}, [3]int{3, 0, 1}, [3]int{3, 0, 1}, [3]int{0, 4, 1})
		}, 0, 1, 2, 3))
	})
}
