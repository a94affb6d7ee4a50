package main

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
)

var steps = []struct {
	name string
	run  func(world *mpi.Comm) error
}{
	{"start and barrier", (*mpi.Comm).Barrier},
	{"broadcast", broadcast},
	{"allreduce", allreduce},
	{"dup", dup},
	{"split into rows", splitIntoRows},
	{"split in reverse", splitInReverse},
	{"world less one rank", worldLessOne},
	{"halo exchange", halo},
	{"every result is right", (*mpi.Comm).Barrier},
}

func expect(what string, got, want int64) error {
	if got != want {
		return fmt.Errorf("%s is %d, and should be %d", what, got, want)
	}
	return nil
}

// sumOf returns the sum of count numbers from first on.
func sumOf(first, count int) int64 { return int64(count) * int64(2*first+count-1) / 2 }

// verify checks a communicator: the caller's rank in it, its size, and the sum of its members' world ranks.
func verify(world, c *mpi.Comm, rank, size int, sum int64) error {
	if err := expect("the rank", int64(c.Rank()), int64(rank)); err != nil {
		return err
	}
	if err := expect("the size", int64(c.Size()), int64(size)); err != nil {
		return err
	}
	got, err := c.AllreduceOne(int64(world.Rank()), mpi.Sum)
	if err != nil {
		return err
	}
	return expect("the sum", got, sum)
}

func broadcast(world *mpi.Comm) error {
	root := world.Size() / 3
	got, err := world.BcastOne(int64(world.Rank())+1, root)
	if err != nil {
		return err
	}
	return expect("the value", got, int64(root)+1)
}

func allreduce(world *mpi.Comm) error {
	return verify(world, world, world.Rank(), world.Size(), sumOf(0, world.Size()))
}

func dup(world *mpi.Comm) error {
	twin, err := world.Dup()
	if err != nil {
		return err
	}
	return errors.Join(verify(world, twin, world.Rank(), world.Size(), sumOf(0, world.Size())), twin.Free())
}

func splitIntoRows(world *mpi.Comm) error {
	const width = 1024
	row, err := world.Split(world.Rank()/width, 0)
	if err != nil {
		return err
	}
	first := world.Rank() / width * width
	size := min(width, world.Size()-first)
	return errors.Join(verify(world, row, world.Rank()-first, size, sumOf(first, size)), row.Free())
}

func splitInReverse(world *mpi.Comm) error {
	reversed, err := world.Split(0, -world.Rank())
	if err != nil {
		return err
	}
	return errors.Join(verify(world, reversed, world.Size()-1-world.Rank(), world.Size(), sumOf(0, world.Size())), reversed.Free())
}

// without returns the communicator of all ranks but one, and nil to that one.
func without(world *mpi.Comm, absent int) (*mpi.Comm, error) {
	members, err := world.Group().Excl(absent)
	if err != nil {
		return nil, err
	}
	return world.Create(members)
}

func worldLessOne(world *mpi.Comm) error {
	rank, absent := world.Rank(), world.Size()/2
	rest, err := without(world, absent)
	if err != nil || rank == absent {
		return err
	}
	if rank > absent {
		rank--
	}
	return errors.Join(verify(world, rest, rank, world.Size()-1, sumOf(0, world.Size())-int64(absent)), rest.Free())
}

// halo passes each rank's number to its four neighbours on a periodic grid.
func halo(world *mpi.Comm) error {
	dims := make([]int, 2)
	if err := mpi.DimsCreate(world.Size(), dims); err != nil {
		return err
	}
	grid, err := world.CartCreate(dims, []bool{true, true})
	if err != nil {
		return err
	}
	edges := []int64{int64(grid.Rank()), -1}
	for side := range 4 {
		dimension, distance := side/2, side%2*2-1
		from, to, err := grid.CartShift(dimension, distance)
		if err != nil {
			return err
		}
		if _, err := grid.Sendrecv(edges[:1], to, side, edges[1:], from, side); err != nil {
			return err
		}
		at := [2]int{grid.Rank() / dims[1], grid.Rank() % dims[1]}
		at[dimension] = (at[dimension] - distance + dims[dimension]) % dims[dimension]
		if err := expect("the neighbour", edges[1], int64(at[0]*dims[1]+at[1])); err != nil {
			return err
		}
	}
	return grid.Free()
}
