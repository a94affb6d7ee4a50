//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

// An exchange prepares one way to trade halos on a ring. Its mark is on the line that begins a trade.
type exchange func(ring *mpi.Comm, out, in []float64, left, right int) (trade func() error, err error)

var exchanges = map[string]exchange{
	"sendrecv": func(ring *mpi.Comm, out, in []float64, left, right int) (func() error, error) {
		return func() error {
			_, err := ring.Sendrecv(out, right, 0, in, left, 0) // sendrecv
			return err
		}, nil
	},
	"requests": func(ring *mpi.Comm, out, in []float64, left, right int) (func() error, error) {
		return func() error {
			return mpi.Waitall(ring.Irecv(in[:1], left, 0), ring.Irecv(in[1:], right, 0), ring.Isend(out[:1], left, 0), ring.Isend(out[1:], right, 0)) // requests
		}, nil
	},
	"neighbours": func(ring *mpi.Comm, out, in []float64, _, _ int) (func() error, error) {
		return func() error { return ring.NeighborAlltoall(out, in) }, nil // neighbours
	},
	"started": func(ring *mpi.Comm, out, in []float64, _, _ int) (func() error, error) {
		return func() error { return mpi.Waitall(ring.IneighborAlltoall(out, in)) }, nil // started
	},
	"persistent": func(ring *mpi.Comm, out, in []float64, _, _ int) (func() error, error) {
		p, err := ring.NeighborAlltoallInit(out, in)
		return func() error { return errors.Join(p.Start(), mpi.Waitall(p.Request())) }, err // persistent
	},
	"partitioned": func(ring *mpi.Comm, out, in []float64, left, right int) (func() error, error) {
		send, err := ring.PsendInit(out, 1, right, 0)
		receive, other := ring.PrecvInit(in, 1, left, 0)
		return func() error {
			return errors.Join(receive.Start(), send.Start(), send.Pready(0), mpi.Waitall(send.Request(), receive.Request())) // partitioned
		}, errors.Join(err, other)
	},
	"grid": func(ring *mpi.Comm, out, in []float64, _, _ int) (func() error, error) {
		row, err := ring.Split(ring.Rank()/4, 0)
		column, other := ring.Split(ring.Rank()%4, 0)
		return func() error { return errors.Join(row.Allreduce(out, in, mpi.Sum), column.Bcast(out, 0)) }, errors.Join(err, other) // grid
	},
	"fence": func(ring *mpi.Comm, out, in []float64, _, right int) (func() error, error) {
		w, err := ring.WinCreate(in)
		return func() error { return errors.Join(w.Fence(), w.Put(out, right, 0), w.Fence()) }, err // fence
	},
	"epochs": func(ring *mpi.Comm, out, in []float64, left, right int) (func() error, error) {
		w, err := ring.WinCreate(in)
		origin, other := ring.Group().Incl(left)
		target, third := ring.Group().Incl(right)
		return func() error {
			return errors.Join(w.Post(origin), w.Start(target), w.Put(out, right, 0), w.Complete(), w.Wait()) // epochs
		}, errors.Join(err, other, third)
	},
	"file": func(ring *mpi.Comm, out, _ []float64, _, _ int) (func() error, error) {
		f, err := ring.FileOpen(filepath.Join(os.Getenv("SCRATCH"), "plate"), mpi.ModeCreate|mpi.ModeWriteOnly)
		return func() error { return f.WriteAtAll(out, int64(16*ring.Rank())) }, err // file
	},
}

func init() {
	programs["late-send"] = lateSender
	for name, prepare := range exchanges {
		programs["slow-"+name] = func(world *mpi.Comm) error {
			rank, size := world.Rank(), world.Size()
			ring, err := world.CartCreate([]int{size}, []bool{true})
			if err != nil {
				return err
			}
			trade, err := prepare(ring, make([]float64, 2), make([]float64, 2), (rank+size-1)%size, (rank+1)%size)
			for step := 0; step < 20 && err == nil; step++ {
				if world.Charge(10 * time.Millisecond); rank == 2 {
					world.Charge(3 * time.Millisecond)
				}
				err = trade()
			}
			return err
		}
	}
}

func lineMarked(t *testing.T, mark string) int {
	source, err := os.ReadFile("planted_test.go")
	if err != nil {
		t.Fatal(err)
	}
	return 1 + slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.HasSuffix(line, "// "+mark) })
}

func TestASlowRankComesFirstHoweverHalosAreTraded(t *testing.T) {
	t.Setenv("SCRATCH", t.TempDir())
	for name := range exchanges {
		line := lineMarked(t, name)
		r := reportOf(t, "--model", "fat-tree", "-n", "8", "program", "slow-"+name)
		if len(r.Causes) != 1 || !slices.Equal(r.Causes[0].Ranks, []int{2}) || r.Causes[0].Place != fmt.Sprint("planted_test.go:", line) {
			t.Errorf("%s: the causes are %+v", name, r.Causes)
		}
		if step := r.CriticalPath[0]; step.Line != line || step.OnPath < r.Duration*9/10 || !slices.Contains(step.Ranks, 2) {
			t.Errorf("%s: the critical path is mostly %+v", name, step)
		}
	}
}

// The sender's delay reaches every rank through the halos.
func lateSender(world *mpi.Comm) (err error) {
	rank, size := world.Rank(), world.Size()
	out, in := make([]float64, 2), make([]float64, 2)
	for step := 0; step < 20 && err == nil; step++ {
		world.Charge(10 * time.Millisecond)
		_, err = world.Sendrecv(out, (rank+1)%size, 0, in, (rank+size-1)%size, 0)
		switch rank {
		case 1:
			world.Charge(3 * time.Millisecond)
			err = errors.Join(err, world.Send(out, 5, 1)) // late
		case 5:
			err = errors.Join(err, mpi.Waitall(world.Irecv(in, 1, 1)))
		}
	}
	return err
}

func TestALateSenderComesFirst(t *testing.T) {
	r := reportOf(t, "--model", "fat-tree", "-n", "8", "program", "late-send")
	if want := fmt.Sprint("Rank 1 is late to Send at planted_test.go:", lineMarked(t, "late")); len(r.Causes) == 0 || r.Causes[0].Title != want {
		t.Errorf("the causes are %+v", r.Causes)
	}
}
