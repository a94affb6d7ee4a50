//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/report"
	"github.com/navette-mpi/navette/mpi"
)

func init() {
	programs["wait-states"] = waitInEveryWay
	programs["balanced"] = balanced
}

func work(world *mpi.Comm) {
	const delay = 200 * time.Millisecond
	defer world.Region("work").End()
	if world.Model() != "" {
		world.Charge(delay)
	} else {
		time.Sleep(delay)
	}
}

// waitInEveryWay loses time in every way, between ranks 0 and 1. A rank dawdles only once it knows that the other waits.
func waitInEveryWay(world *mpi.Comm) error {
	var errs []error
	check := func(_ mpi.Status, err error) { errs = append(errs, err) }
	one, other := make([]byte, 1), make([]byte, 1)
	if world.Rank() == 0 {
		check(world.Sendrecv(other, 1, 0, one, 1, 1)) // where late-sender
		errs = append(errs, world.Ssend(one, 1, 2))   // where late-receiver
		for range 300 {
			errs = append(errs, world.Send(one, 1, 3)) // cause unexpected-queue
		}
		errs = append(errs, world.Send(one, 1, 4))
		check(world.Sendrecv(other, 1, 5, one, 1, 6))
		errs = append(errs, world.Send(one, 1, 7))
		return errors.Join(append(errs, world.Barrier())...) // where collective-imbalance
	}
	check(world.Recv(one, 0, 0))
	work(world)
	errs = append(errs, world.Send(one, 0, 1)) // cause late-sender

	_, err := world.Probe(0, 2)
	errs = append(errs, err)
	work(world)
	check(world.Recv(one, 0, 2)) // cause late-receiver

	neglected := world.Irecv(other, 0, 4) // cause slow-notice
	check(world.Recv(one, 0, 5))
	for range 300 {
		check(world.Recv(one, 0, 3)) // where unexpected-queue
	}
	work(world)
	check(neglected.Wait()) // where slow-notice

	errs = append(errs, world.Send(one, 0, 6))
	check(world.Recv(one, 0, 7))
	work(world)
	return errors.Join(append(errs, world.Barrier())...) // cause collective-imbalance
}

// balanced overlaps an exchange with equal work.
func balanced(world *mpi.Comm) error {
	rank, size := world.Rank(), world.Size()
	in, out := make([]float64, 1000), make([]float64, 1000)
	for range 10 {
		receive, send := world.Irecv(in, (rank+size-1)%size, 0), world.Isend(out, (rank+1)%size, 0)
		work(world)
		if err := errors.Join(mpi.Waitall(receive, send), world.Allreduce(in, out, mpi.Sum)); err != nil {
			return err
		}
	}
	return nil
}

func reportOf(t *testing.T, runArgs ...string) (r report.Report) {
	dir := t.TempDir()
	if out, err := exec.Command("navette", append([]string{"run", "--trace", dir}, runArgs...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out, err := exec.Command("navette", "trace", "report", "--json", dir).CombinedOutput()
	if err := errors.Join(err, json.Unmarshal(out, &r)); err != nil || len(r.Warnings) > 0 {
		t.Fatalf("%v: %s", err, out)
	}
	return r
}

func TestWaitStatesAreNamedWithTheirLines(t *testing.T) {
	source, err := os.ReadFile("wait_states_test.go")
	if err != nil {
		t.Fatal(err)
	}
	place := func(mark string, rank int) string {
		line := slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.HasSuffix(line, "// "+mark) })
		return fmt.Sprintf("[%d] wait_states_test.go:%d", rank, line+1)
	}
	for name, flags := range map[string][]string{
		"processes": nil, "goroutines": {"--ranks-per-process", "2"}, "modelled": {"--model", "fat-tree"},
		"tcp": {"--transport", "tcp", "--interfaces", "lo"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := reportOf(t, append(flags, "-n", "2", "program", "wait-states")...)
			var found []string
			for _, f := range r.Findings {
				found = append(found, fmt.Sprint(f.Kind, " ", f.Where.Ranks, " ", f.Where.Place, " ", f.Cause.Ranks, " ", f.Cause.Place))
			}
			for kind, ranks := range map[report.Kind][2]int{
				report.LateSender: {0, 1}, report.LateReceiver: {0, 1}, report.Imbalance: {0, 1}, report.BuildUp: {1, 0}, report.SlowNotice: {1, 1},
			} {
				want := fmt.Sprint(kind, " ", place("where "+string(kind), ranks[0]), " ", place("cause "+string(kind), ranks[1]))
				if !slices.Contains(found, want) {
					t.Errorf("no %s in\n%s", want, strings.Join(found, "\n"))
				}
			}
			if r.Modelled != (name == "modelled") || r.Messages.Count != 307 || len(r.Regions) != 1 || r.Regions[0].Count != 4 {
				t.Errorf("modelled %v, messages %+v, regions %+v", r.Modelled, r.Messages, r.Regions)
			}
		})
	}
}

// Only in modelled time is a program balanced whatever else the machine does.
func TestABalancedProgramHasNoFindings(t *testing.T) {
	if r := reportOf(t, "--model", "fat-tree", "-n", "16", "program", "balanced"); len(r.Findings) > 0 || r.Messages.Count != 160 {
		t.Errorf("%+v in %+v", r.Findings, r.Messages)
	}
}
