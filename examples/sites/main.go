// Sites shows what a program can see of a job that spans clusters.
//
//	navette run --sites examples/sites/sites.toml ./examples/sites
//
// It sums the ranks within each site and over the world, and rank 0 prints
// where every rank runs and how messages reach it.
package main

import (
	"fmt"

	"github.com/navette-mpi/navette/mpi"
)

func main() { mpi.Main(report) }

func report(world *mpi.Comm) error {
	site, err := world.SplitType(mpi.SameSite, 0)
	if err != nil {
		return err
	}
	siteSum, err := site.AllreduceOne(world.Rank(), mpi.Sum)
	if err != nil {
		return err
	}
	siteSums, err := world.GatherOne(siteSum, 0)
	if err != nil {
		return err
	}
	for rank, sum := range siteSums { // empty but on rank 0
		where, err := world.Location(rank)
		if err != nil {
			return err
		}
		path, err := world.Path(rank)
		if err != nil {
			return err
		}
		fmt.Printf("rank %d: site %d, whose ranks sum to %d; reached by %s\n", rank, where.Site, sum, path)
	}
	total, err := world.AllreduceOne(world.Rank(), mpi.Sum)
	if err == nil && world.Rank() == 0 {
		fmt.Println("all ranks sum to", total)
	}
	return err
}
