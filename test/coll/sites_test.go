package coll

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/mpi"
)

// crossings counts what is sent from one site to another.
type crossings struct {
	where           *placement.Map
	messages, bytes atomic.Int64
}

func (c *crossings) Observe(e *engine.Event) {
	site := func(e placement.Endpoint) int { return c.where.BlockOf(c.where.ProcessOf(e.Rank())).Site }
	if e.Kind == engine.RequestActivate && e.Send && site(e.Rank.Endpoint()) != site(e.Peer) {
		c.messages.Add(1)
		c.bytes.Add(int64(e.Buffer.Size()))
	}
}

func TestSmallCollectivesCrossBetweenSitesRarely(t *testing.T) {
	for sites := 2; sites <= 5; sites++ {
		for _, processes := range []int{1, 4} {
			var blocks []placement.Block
			for site := range sites {
				blocks = append(blocks, placement.Block{Processes: processes, RanksPerProcess: 2, Host: site, Site: site})
			}
			for name, collective := range map[string]func(*mpi.Comm) error{
				"barrier":   (*mpi.Comm).Barrier,
				"allreduce": func(c *mpi.Comm) error { return c.Allreduce([]int{1}, []int{0}, mpi.Sum) },
			} {
				s := setup{blocks: blocks}
				counter := &crossings{where: s.place(t)}
				s.observer = counter
				s.run(t, collective)
				if got := int(counter.messages.Load()); got < 2*(sites-1) || got > sites*(sites-1) {
					t.Errorf("%s on %d sites of %d processes crossed %d times", name, sites, processes, got)
				}
			}
		}
	}
}

func TestBroadcastEntersEachOtherSiteOnce(t *testing.T) {
	for _, blocks := range [][]placement.Block{threeSites, interleaved} {
		for _, count := range []int{1, 70_000} {
			s := setup{blocks: blocks}
			counter := &crossings{where: s.place(t)}
			s.observer = counter
			roots := []int{0, 3, 7, 12}
			s.run(t, func(c *mpi.Comm) (err error) {
				buf := make([]uint64, count)
				for _, root := range roots {
					err = cmp.Or(err, c.Bcast(buf, root))
				}
				return err
			})
			if got, want := counter.bytes.Load(), int64(len(roots)*(3-1)*8*count); got != want {
				t.Errorf("%d bytes crossed between sites, want %d", got, want)
			}
		}
	}
}

func TestRanksSeeTheirSites(t *testing.T) {
	setup{blocks: threeSites}.run(t, func(world *mpi.Comm) error {
		site, err := world.SplitType(mpi.SameSite, 0)
		if err != nil {
			return err
		}
		here, err := world.Location(world.Rank())
		first, failure := site.Location(0)
		path, noPath := world.Path(world.Rank())
		_, noRank := world.Location(world.Size())
		if first.Site != here.Site || site.Size() != []int{7, 1, 9}[here.Site] || here.Host != "localhost" || path != "process" || !errors.Is(noRank, mpi.ErrRank) {
			return fmt.Errorf("rank %d is at %+v, by path %q, in a site of %d that starts at %+v", world.Rank(), here, path, site.Size(), first)
		}
		return errors.Join(err, failure, noPath)
	})
}
