package model

import (
	"math"
	"testing"

	survey "github.com/navette-mpi/navette/internal/bench/measure"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/mpi"
)

func TestMeasuringAModelFindsItsFigures(t *testing.T) {
	const us = 1000 * machine.Nanosecond
	want := machine.Flat("known", 2, 4)
	want.SendOverhead, want.ReceiveOverhead, want.InjectionSendOverhead = us/10, us/10, 3*us
	want.Memory, want.CoreBandwidth = machine.Wire{Latency: us, Bandwidth: 10e9}, 4e9
	want.Injection = machine.Wire{Latency: 10 * us, Bandwidth: 100e6, Burst: 256 << 10, BurstBandwidth: 2e9}
	want.SendBandwidth = 3e9
	want.Sites = &machine.Sites{Nodes: []int{2, 1}, Link: machine.Wire{Latency: 2000 * us, Bandwidth: 20e6}}
	var got machine.Description
	run(t, place(t, want, nil, "", 12), func(world *mpi.Comm) (err error) {
		got, err = survey.Machine(world, "found")
		return err
	})
	figures := func(d machine.Description) map[string]float64 {
		return map[string]float64{
			"cores": float64(d.Cores), "memory": d.Memory.Bandwidth, "core": d.CoreBandwidth, "send overhead": float64(d.InjectionSendOverhead),
			"sending": d.SendBandwidth, "latency": float64(d.Injection.Latency), "bandwidth": d.Injection.Bandwidth, "burst": float64(d.Injection.Burst),
			"nodes of the first site": float64(d.Sites.Nodes[0]), "sites' latency": float64(d.Sites.Link.Latency), "sites' bandwidth": d.Sites.Link.Bandwidth,
		}
	}
	for name, figure := range figures(want) {
		if found := figures(got)[name]; math.Abs(found-figure) > 0.05*figure {
			t.Errorf("%s: found %g, want %g", name, found, figure)
		}
	}
}
