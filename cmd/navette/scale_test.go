//go:build linux

package main

import (
	"errors"

	"github.com/navette-mpi/navette/mpi"
)

func init() {
	programs["all-fail"] = func(world *mpi.Comm) error { return errors.Join(world.Barrier(), errors.New("no input")) }
	programs["all-panic"] = func(world *mpi.Comm) error { panic(errors.Join(world.Barrier(), errors.New("no input"))) }
	programs["scattered"] = func(world *mpi.Comm) error {
		_, err := world.Recv([]byte{0}, world.Rank()*world.Rank()%world.Size(), world.Rank()%1000)
		return err
	}
	programs["long-wait"] = func(world *mpi.Comm) error {
		requests := make([]mpi.Request, 1000)
		for tag := range requests {
			requests[tag] = world.Irecv([]byte{0}, 0, tag)
		}
		_, _, err := mpi.Waitany(requests)
		return err
	}
}
