//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func init() { programs["pace"] = printPace }

var paced = []string{"pingpong", "stream", "allreduce"}

// printPace prints the seconds that the best of several batches takes, for each kind of traffic.
func printPace(world *mpi.Comm) error {
	const batches, window = 8, 64
	one, other, requests := make([]int, 1), 1-world.Rank(), make([]mpi.Request, window)
	many := make([]int, window)
	rounds := []func() error{
		func() (err error) {
			for turn := 0; turn < 2*window && err == nil; turn++ {
				if turn%2 == world.Rank() {
					err = world.Send(one, other, 0)
				} else {
					_, err = world.Recv(one, other, 0)
				}
			}
			return err
		},
		func() error {
			for i := range requests {
				if world.Rank() == 0 {
					requests[i] = world.Isend(one, other, 0)
				} else {
					requests[i] = world.Irecv(many[i:i+1], mpi.AnySource, 0)
				}
			}
			return inTurnUnless(mpi.Waitall(requests...), world.Barrier)
		},
		func() (err error) {
			for turn := 0; turn < window && err == nil; turn++ {
				err = world.Allreduce(one, one, mpi.Max)
			}
			return err
		},
	}
	for _, round := range rounds {
		var times []float64
		for range batches {
			began := time.Now()
			for range 100 {
				if err := round(); err != nil {
					return err
				}
			}
			times = append(times, time.Since(began).Seconds())
		}
		if world.Rank() == 0 {
			fmt.Print(slices.Min(times), " ")
		}
	}
	return nil
}

// BenchmarkSurvive gives the time with --survive over that without, as the median of pairs of jobs.
func BenchmarkSurvive(b *testing.B) {
	ratios := make([][]float64, len(paced))
	for pair := 0; b.Loop(); pair++ {
		var times [2][3]float64
		for _, on := range []int{pair % 2, 1 - pair%2} {
			out, err := exec.Command("navette", "run", fmt.Sprint("--survive=", on == 1), "-n", "2", "program", "pace").Output()
			if _, unread := fmt.Sscan(string(out), &times[on][0], &times[on][1], &times[on][2]); err != nil || unread != nil {
				b.Fatal(err, unread)
			}
		}
		for i := range ratios {
			ratios[i] = append(ratios[i], times[1][i]/times[0][i])
		}
	}
	for i, name := range paced {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(ratios[i])/2], name+"-ratio")
	}
}
