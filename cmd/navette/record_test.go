//go:build linux

package main

import (
	"fmt"
	"os"

	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/mpi"
)

func init() {
	programs["census"] = census
	programs["regions"] = func(world *mpi.Comm) error {
		for range numberArgument() {
			world.Region("nothing").End()
		}
		return nil
	}
	programs["barrier-then-sleep"] = func(world *mpi.Comm) error {
		if err := world.Barrier(); err != nil {
			return err
		}
		if err := writeProcessID(fmt.Sprint("rank", world.Rank()), os.Getpid()); err != nil {
			return err
		}
		_, err := os.Stdin.Read(make([]byte, 1))
		return err
	}
}

// census counts the records of a trace file.
func census(*mpi.Comm) error {
	file, err := os.Open(os.Args[2])
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := format.NewReader(file)
	counts := map[format.Kind]int{}
	for r := new(format.Record); err == nil; {
		if err = reader.Next(r); err == nil {
			counts[r.Kind]++
		}
	}
	fmt.Printf("%d calls, %d offsets, then %v\n", counts[format.Enter], counts[format.ClockOffset], err)
	return nil
}
