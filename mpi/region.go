package mpi

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/trace/record"
)

// A Region is a named stretch of the program, which a trace shows beside the calls.
type Region struct{ open *openRegion }

type openRegion struct {
	recorder *record.Recorder
	region   record.Region
	ended    atomic.Bool
}

// Region begins a region of the calling rank, if the job is traced, and otherwise
// does nothing. Regions may nest and overlap.
//
//	defer world.Region("solve").End()
func (c *Comm) Region(name string) Region {
	if c.watched() {
		if r := record.Of(c.process()); r != nil {
			return Region{&openRegion{recorder: r, region: r.Begin(c.comm.Engine(), name, source.Caller())}}
		}
	}
	return Region{}
}

// End ends the region, unless it has ended.
func (r Region) End() {
	if r.open != nil && !r.open.ended.Swap(true) {
		r.open.recorder.End(r.open.region)
	}
}
