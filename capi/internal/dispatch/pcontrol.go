package dispatch

import (
	"sync"

	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/trace/record"
)

// The levels of MPI_Pcontrol that mean something to a trace, as in link.h.
const (
	flushLevel       = 2
	beginRegionLevel = 7001
	endRegionLevel   = 7002
)

var regions = struct {
	sync.Mutex
	open map[string][]record.Region // by name, the innermost last
}{open: map[string][]record.Region{}}

// pcontrol gets the level and, for a region, its name. An end with no beginning is ignored.
func pcontrol(f *cmem.Frame, caller uintptr) {
	recorder, level := record.Of(self.Process), f.Int(0)
	if recorder == nil {
		return
	}
	if level == flushLevel {
		recorder.Flush()
		return
	}
	name, err := f.Address(1).ReadString("name")
	if err != nil {
		return
	}
	regions.Lock()
	defer regions.Unlock()
	switch open := regions.open[name]; {
	case level == beginRegionLevel:
		regions.open[name] = append(open, recorder.Begin(self.Rank, name, source.PC(caller)))
	case level == endRegionLevel && len(open) > 0:
		recorder.End(open[len(open)-1])
		if regions.open[name] = open[:len(open)-1]; len(open) == 1 {
			delete(regions.open, name)
		}
	}
}
