package cluster

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

func BenchmarkSharedMemoryBesideTCP(b *testing.B) { bounceBeside(b, probe) }

// bounceBeside times a ping-pong within a host, in a job of that host alone and in one of two.
func bounceBeside(b *testing.B, command ...string) {
	hosts := testbed.Cluster(b, 2)
	ssh := testbed.StartSSH(b, hosts...)
	if err := build(); err != nil {
		b.Fatal(err)
	}
	var times [2][]float64
	for b.Loop() {
		for i, places := range []string{"n1:2", "n1:2,n2:2"} {
			output := hosts[0].Run(slices.Concat([]string{navette, "run", "--ssh", ssh, "--hosts", places}, command, []string{"bounce"})...)
			time, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
			if err != nil {
				b.Fatal(err)
			}
			times[i] = append(times[i], time)
		}
	}
	alone, beside := slices.Sorted(slices.Values(times[0])), slices.Sorted(slices.Values(times[1]))
	b.Log("alone:", alone, "beside:", beside)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(alone[len(alone)/2], "alone-ns")
	b.ReportMetric(beside[len(beside)/2], "beside-ns")
	b.ReportMetric(beside[len(beside)/2]/alone[len(alone)/2], "ratio")
}
