//go:build applications

package applications

import (
	"regexp"
	"strconv"
	"testing"
)

const benchRanks = 2

// inTurns runs a job on both libraries, once in each iteration and bound to cores, and reports
// the medians of the figures that the patterns find in its results.
func (i *installation) inTurns(b *testing.B, figures map[string]string, results func(start launch, dir string) string) {
	i.need(b)
	samples := map[string][]float64{}
	for b.Loop() {
		for library, start := range map[string]launch{"navette": i.onNavette(b, benchRanks), "own": i.onItsOwn(b, benchRanks)} {
			bound := func(dir string, command ...string) string {
				return start(dir, append([]string{"--bind-to", "core"}, command...)...)
			}
			text := results(bound, b.TempDir())
			for unit, pattern := range figures {
				value, err := strconv.ParseFloat(regexp.MustCompile(pattern).FindStringSubmatch(grep(b, pattern, text))[1], 64)
				check(b, err)
				samples[unit+"/"+library] = append(samples[unit+"/"+library], value)
			}
		}
	}
	reportMedians(b, samples)
}

func BenchmarkLAMMPS(b *testing.B) {
	for _, i := range []*installation{condaLAMMPS, debianOpenMPI} {
		for _, size := range []struct{ atoms, cells, steps string }{{"500", "5", "10000"}, {"32000", "20", "200"}} {
			b.Run(i.name+"/atoms="+size.atoms, func(b *testing.B) {
				i.inTurns(b, map[string]string{"s": `Loop time of (\S+)`}, func(start launch, dir string) string {
					return start(dir, i.root+"/bin/lmp", "-in", testdata+"/in.melt", "-var", "cells", size.cells, "-var", "steps", size.steps)
				})
			})
		}
	}
}

func BenchmarkHPCC(b *testing.B) {
	debianOpenMPI.inTurns(b, map[string]string{
		"HPL-Tflops": `HPL_Tflops=(\S+)`, "PTRANS-GBs": `PTRANS_GBs=(\S+)`, "FFT-Gflops": `MPIFFT_Gflops=(\S+)`, "RandomAccess-GUPs": `MPIRandomAccess_GUPs=(\S+)`,
		"ring-us": `NaturallyOrderedRingLatency_usec=(\S+)`, "ring-GBs": `NaturallyOrderedRingBandwidth_GBytes=(\S+)`,
	}, func(start launch, dir string) string { return runHPCC(b, start, dir, 2000, benchRanks) })
}

func BenchmarkMpi4py(b *testing.B) {
	for _, i := range []*installation{condaMPICH, condaOpenMPI} {
		b.Run(i.name, func(b *testing.B) {
			i.inTurns(b, map[string]string{"pingpong-us": `pingpong (\S+)`, "pickled-us": `pickled (\S+)`, "allreduce-us": `allreduce (\S+)`},
				func(start launch, dir string) string { return start(dir, i.python(), testdata+"/latency.py") })
		})
	}
}
