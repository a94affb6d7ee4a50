//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/mpi"
)

func init() {
	programs["everyone"] = talkToEveryone
	programs["hoard"] = func(world *mpi.Comm) error {
		for _, err := unix.Dup(0); err == nil && world.Rank() == numberArgument(); _, err = unix.Dup(0) {
			continue
		}
		if len(os.Args) > 3 { // the others call, and the hoarder never does
			return hearFromEveryone(world)
		}
		return errors.Join(talkToEveryone(world), shareWindow(world))
	}
	programs["share"] = shareWindow
}

// talkToEveryone makes all links at once.
func talkToEveryone(world *mpi.Comm) error {
	var sends []mpi.Request
	for to := range world.Size() {
		sends = append(sends, world.Isend([]int{world.Rank() * to}, to, 0))
	}
	for from := range world.Size() {
		got := []int{-1}
		if _, err := world.Recv(got, from, 0); err != nil {
			return err
		} else if got[0] != from*world.Rank() {
			return fmt.Errorf("rank %d sent %d", from, got[0])
		}
	}
	return mpi.Waitall(sends...)
}

func hearFromEveryone(world *mpi.Comm) error {
	if world.Rank() != numberArgument() {
		return world.Send([]int{0}, numberArgument(), 0)
	}
	for range world.Size() - 1 {
		if _, err := world.Recv([]int{0}, mpi.AnySource, 0); err != nil {
			return err
		}
	}
	return nil
}

// shareWindow has each rank read its neighbour's mebibyte of a shared window.
func shareWindow(world *mpi.Comm) error {
	w, err := world.WinAllocateShared[int64](1 << 17)
	if err != nil {
		return err
	}
	w.Local()[1<<17-1] = int64(world.Rank() + 1)
	theirs, err := w.SharedQuery(nextRank(world))
	if err = errors.Join(err, world.Barrier()); err != nil {
		return err
	}
	if got := theirs[1<<17-1]; got != int64(nextRank(world)+1) {
		return fmt.Errorf("the next rank wrote %d", got)
	}
	return w.Free()
}
