//go:build applications

package applications

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/test/testbed"
)

// shaped is two hosts of the test bed, whose links tc limits.
type shaped struct {
	first    *testbed.Host
	dir, ssh string
}

func newShaped(b *testing.B, rate string) *shaped {
	hosts := testbed.Cluster(b, 2)
	for _, h := range hosts {
		h.Interfaces[0].Limit(rate)
	}
	return &shaped{hosts[0], b.TempDir(), testbed.StartSSH(b, hosts...)}
}

func (s *shaped) run(args ...string) string {
	return s.first.Run(slices.Concat([]string{"env", "-C", s.dir, "NAVETTE_INTERFACES=eth0", navette, "run", "--ssh", s.ssh}, args)...)
}

type outlook struct {
	Measured  time.Duration `json:"measuredNs"`
	Predicted time.Duration `json:"predictedNs"`
	Advice    *struct {
		Before struct{ BetweenSites float64 } `json:"bytesBefore"`
		After  struct{ BetweenSites float64 } `json:"bytesAfter"`
	} `json:"advice"`
}

func (s *shaped) replay(b *testing.B, args ...string) (o outlook) {
	check(b, json.Unmarshal([]byte(run(b, s.dir, slices.Concat([]string{navette, "trace", "replay", "--json"}, args)...)), &o))
	return o
}

func reportMedians(b *testing.B, samples map[string][]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// BenchmarkPrediction traces programs on shared memory, predicts them on a model that was measured
// on a shaped network, and then traces them there. Times are of the whole traces.
func BenchmarkPrediction(b *testing.B) {
	condaLAMMPS.need(b)
	stencil, transpose := condaLAMMPS.compile(b, "cc", "stencil.c", "-O2"), condaLAMMPS.compile(b, "cc", "transpose.c", "-O2")
	for _, megabits := range []int{200, 1000} {
		rate, steps := fmt.Sprintf("%dmbit", megabits), megabits // which take about a second there
		programs := [][]string{
			{"stencil", stencil, "64", strconv.Itoa(steps)},
			{"transpose", transpose, "512", strconv.Itoa(steps / 12)},
			{"lammps", condaLAMMPS.root + "/bin/lmp", "-log", "none", "-in", testdata + "/in.melt", "-var", "cells", "10", "-var", "steps", strconv.Itoa(steps / 2)},
		}
		b.Run(rate, func(b *testing.B) {
			s, hosts := newShaped(b, rate), []string{"--hosts", "n1,n2"}
			b.Log(s.run(append(hosts, navette, "bench", "model", "bed.toml")...))
			for _, program := range programs {
				b.Run(program[0], func(b *testing.B) {
					samples := map[string][]float64{}
					for b.Loop() {
						s.run(slices.Concat([]string{"-n", "2", "--trace", "near"}, program[1:])...)
						near := s.replay(b, "near", "--model", "bed.toml")
						s.run(slices.Concat(hosts, []string{"--trace", "far"}, program[1:])...)
						far := s.replay(b, "far")
						for unit, value := range map[string]float64{
							"s-shm": near.Measured.Seconds(), "s-modelled": near.Predicted.Seconds(), "s-there": far.Measured.Seconds(),
							"%-error": 100 * (near.Predicted.Seconds()/far.Measured.Seconds() - 1),
						} {
							samples[unit] = append(samples[unit], value)
						}
					}
					reportMedians(b, samples)
				})
			}
		})
	}
}

const twoSites = `
[[site]]
name = "a"
hosts = ["n1:8"]
[[site]]
name = "b"
hosts = ["n2:8"]
`

// BenchmarkPlacement scatters a stencil over two sites, and runs it again as its trace advises.
func BenchmarkPlacement(b *testing.B) {
	condaLAMMPS.need(b)
	stencil := condaLAMMPS.compile(b, "cc", "stencil.c", "-O2")
	for _, rate := range []string{"50mbit", "200mbit"} {
		b.Run(rate, func(b *testing.B) { newShaped(b, rate).comparePlacements(b, stencil) })
	}
}

func (s *shaped) comparePlacements(b *testing.B, stencil string) {
	var scattered strings.Builder
	for rank, place := range rand.New(rand.NewPCG(1, 1)).Perm(16) {
		fmt.Fprintf(&scattered, "rank %d=+n%d\n", rank, place%2)
	}
	testbed.WriteFile(b, s.dir, "sites.toml", twoSites)
	testbed.WriteFile(b, s.dir, "scattered", scattered.String())
	samples := map[string][]float64{}
	measure := func(placement string) {
		output := s.run("--sites", "sites.toml", "--rankfile", placement, "--trace", "t", stencil, "32", "50")
		seconds, err := strconv.ParseFloat(strings.Fields(grep(b, "^Loop time of", output))[3], 64)
		check(b, err)
		samples["s-"+placement] = append(samples["s-"+placement], seconds)
	}
	for b.Loop() {
		measure("scattered")
		o := s.replay(b, "t", "--advise", "advised")
		if o.Advice == nil {
			b.Fatal("no better placement was found")
		}
		samples["MB-scattered"], samples["MB-advised"] = []float64{o.Advice.Before.BetweenSites / 1e6}, []float64{o.Advice.After.BetweenSites / 1e6}
		measure("advised")
	}
	reportMedians(b, samples)
}
