package mpi_test

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

func ExampleComm_Bcast() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		shape := make([]int, 2)
		if world.Rank() == 0 {
			shape[0], shape[1] = 640, 480
		}
		err := world.Bcast(shape, 0)
		if world.Rank() == 2 {
			fmt.Println(shape)
		}
		return err
	})
	// Output: [640 480]
}

func ExampleComm_Allreduce() {
	mainOnRanks(4, func(world *mpi.Comm) error { // mpi.Main, on 4 ranks
		totals := []int{1, world.Rank()}
		err := world.Allreduce(totals, totals, mpi.Sum) // in place
		if world.Rank() == 0 {
			fmt.Println(totals)
		}
		return err
	})
	// Output: [4 6]
}

func ExampleMaxLoc() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		residual := []float64{0.1, 0.7, 0.3}[world.Rank()]
		worst, err := world.ReduceOne(mpi.Located[float64]{Value: residual, Index: world.Rank()}, mpi.MaxLoc, 0)
		if world.Rank() == 0 {
			fmt.Println(worst.Value, "on rank", worst.Index)
		}
		return err
	})
	// Output: 0.7 on rank 1
}

// An operator that is not commutative sees its operands in the order of the ranks.
func ExampleNewOp() {
	mainOnRanks(4, func(world *mpi.Comm) error { // mpi.Main, on 4 ranks
		type number struct{ Value, Scale int }
		writeAfter := mpi.NewOp(func(left, right number) number {
			return number{left.Value*right.Scale + right.Value, left.Scale * right.Scale}
		})
		all, err := world.AllreduceOne(number{world.Rank() + 1, 10}, writeAfter)
		if world.Rank() == 0 {
			fmt.Println(all.Value)
		}
		return err
	})
	// Output: 1234
}

func ExampleComm_ExscanOne() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		length := 10 * (world.Rank() + 1)
		offset, err := world.ExscanOne(length, mpi.Sum)
		fmt.Println(length, "elements at", offset)
		return err
	})
	// Unordered output:
	// 10 elements at 0
	// 20 elements at 10
	// 30 elements at 30
}

func ExampleComm_Scatter() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		var all []int
		if world.Rank() == 0 {
			all = []int{1, 2, 3, 4}
		}
		mine := make([]int, 2)
		err := world.Scatter(all, mine, 0)
		fmt.Println(world.Rank(), "has", mine)
		return err
	})
	// Unordered output:
	// 0 has [1 2]
	// 1 has [3 4]
}

func ExampleComm_GatherParts() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		all, err := world.GatherParts(slices.Repeat([]int{world.Rank()}, world.Rank()+1), 0)
		if world.Rank() == 0 && err == nil {
			fmt.Println(all.Data, all.Counts, all.Block(1))
		}
		return err
	})
	// Output: [0 1 1 2 2 2] [1 2 3] [1 1]
}

// The ranks transpose a matrix of which each has a row.
func ExampleComm_Alltoall() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		row := []int{10 * world.Rank(), 10*world.Rank() + 1}
		err := world.Alltoall(row, row)
		fmt.Println(world.Rank(), "has", row)
		return err
	})
	// Unordered output:
	// 0 has [0 10]
	// 1 has [1 11]
}

func ExampleComm_NeighborAllgather() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		line, err := world.CartCreate([]int{world.Size()}, nil)
		if err != nil {
			return err
		}
		around := []int{-1, -1}
		err = line.NeighborAllgather([]int{100 + line.Rank()}, around)
		fmt.Println(line.Rank(), "lies between", around)
		return err
	})
	// Unordered output:
	// 0 lies between [-1 101]
	// 1 lies between [100 102]
	// 2 lies between [101 -1]
}

func ExampleComm_SparseExchange() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		in, err := world.SparseExchange(map[int][]int{world.Rank() / 2: {100 + world.Rank()}})
		fmt.Println(world.Rank(), "has", in)
		return err
	})
	// Unordered output:
	// 0 has map[0:[100] 1:[101]]
	// 1 has map[2:[102]]
	// 2 has map[]
}

// A sum is planned once and run three times.
func ExamplePersistent() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		value := []int{1}
		sum, err := world.AllreduceInit(value, value, mpi.Sum)
		if err != nil {
			return err
		}
		for range 3 {
			if err := sum.Start(); err != nil {
				return err
			}
			if _, err := sum.Wait(); err != nil {
				return err
			}
			if world.Rank() == 0 {
				fmt.Println(value)
			}
		}
		return nil
	})
	// Output:
	// [3]
	// [9]
	// [27]
}
