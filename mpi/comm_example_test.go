package mpi_test

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

var jobsStarted atomic.Uint32

// mainOnRanks stands for mpi.Main under "navette run -n ranks". Unlike Main, it
// may be called more than once.
func mainOnRanks(ranks int, run func(world *mpi.Comm) error) {
	m := orPanic(placement.New(placement.Job(jobsStarted.Add(1)), []placement.Block{{Processes: 1, RanksPerProcess: ranks}}, []placement.Host{{Name: "here"}}))
	local := orPanic(job.StartLocal(job.LocalConfig{Map: m}))
	var all sync.WaitGroup
	for _, r := range local.Ranks {
		all.Go(func() { orPanic(0, run(comm.Wrap(comm.World(r)).(*mpi.Comm))) })
	}
	all.Wait()
	orPanic(0, local.Close())
}

func ExampleComm_Split() {
	mainOnRanks(6, func(world *mpi.Comm) error { // mpi.Main, on 6 ranks
		row, err := world.Split(world.Rank()/3, world.Rank())
		if err != nil {
			return err
		}
		sum, err := row.AllreduceOne(world.Rank(), mpi.Sum)
		if row.Rank() == 0 {
			fmt.Println("row", world.Rank()/3, "sums to", sum)
		}
		return err
	})
	// Unordered output:
	// row 0 sums to 3
	// row 1 sums to 12
}

func ExampleComm_Create() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		others, err := world.Group().Excl(0)
		if err != nil {
			return err
		}
		workers, err := world.Create(others)
		if workers != nil {
			fmt.Println("rank", world.Rank(), "is worker", workers.Rank(), "of", workers.Size())
		}
		return err
	})
	// Unordered output:
	// rank 1 is worker 0 of 2
	// rank 2 is worker 1 of 2
}

func ExampleComm_IntercommCreate() {
	mainOnRanks(5, func(world *mpi.Comm) error { // mpi.Main, on 5 ranks
		side := world.Rank() % 2
		model, err := world.Split(side, 0)
		if err != nil {
			return err
		}
		coupled, err := model.IntercommCreate(0, world, 1-side, 0)
		if err != nil {
			return err
		}
		theirs, err := coupled.AllgatherOne(world.Rank())
		if coupled.Rank() == 0 {
			fmt.Println([]string{"ocean", "air"}[side], "is coupled to", theirs)
		}
		return err
	})
	// Unordered output:
	// ocean is coupled to [1 3]
	// air is coupled to [0 2 4]
}

func ExampleComm_CartShift() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		ring, err := world.CartCreate([]int{world.Size()}, []bool{true})
		if err != nil {
			return err
		}
		from, to, err := ring.CartShift(0, 1)
		fmt.Println(from, "->", ring.Rank(), "->", to)
		return err
	})
	// Unordered output:
	// 2 -> 0 -> 1
	// 0 -> 1 -> 2
	// 1 -> 2 -> 0
}

func ExampleComm_DistGraphCreate() {
	mainOnRanks(4, func(world *mpi.Comm) error { // mpi.Main, on 4 ranks
		// Each rank knows only whom it sends to.
		graph, err := world.DistGraphCreate(mpi.Edge{From: world.Rank(), To: world.Rank() / 2})
		if err != nil {
			return err
		}
		around, err := graph.Neighbors()
		fmt.Println(graph.Rank(), "hears from", around.Sources)
		return err
	})
	// Unordered output:
	// 0 hears from [0 1]
	// 1 hears from [2 3]
	// 2 hears from []
	// 3 hears from []
}

func ExampleDimsCreate() {
	dims := []int{0, 0, 2}
	err := mpi.DimsCreate(144, dims)
	fmt.Println(dims, err)
	// Output: [9 8 2] <nil>
}

// A library keeps a private duplicate on the caller's communicator. The
// duplicate is freed with that communicator, or with the attribute.
func ExampleKey() {
	private := &mpi.Key[*mpi.Comm]{Delete: func(c *mpi.Comm) error {
		fmt.Println("freeing the library's communicator")
		return c.Free()
	}}
	libraryCall := func(c *mpi.Comm) error {
		own, found, err := c.Attr(private)
		if err == nil && !found {
			fmt.Println("making the library's communicator")
			if own, err = c.Dup(); err == nil {
				err = c.SetAttr(private, own)
			}
		}
		if err != nil {
			return err
		}
		return own.Barrier()
	}
	mainOnRanks(1, func(world *mpi.Comm) error { // mpi.Main, on 1 rank
		for range 3 {
			if err := libraryCall(world); err != nil {
				return err
			}
		}
		return world.DeleteAttr(private)
	})
	// Output:
	// making the library's communicator
	// freeing the library's communicator
}
