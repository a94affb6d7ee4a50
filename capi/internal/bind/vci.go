package bind

import (
	"golang.org/x/sys/cpu"

	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/engine"
)

// A vci is the program's rank on one of the process's VCIs, with the handles that calls on it draw on.
type vci struct {
	rank     *engine.Rank         `c:"shared"`
	process  *engine.Process      `c:"shared"`
	requests handle.Pool[request] `c:"shared"`
	messages handle.Pool[message] `c:"shared"`
	_        cpu.CacheLinePad
}

// The first serves whatever belongs to no communicator.
var (
	firstVCI vci
	vcis     = map[*engine.Process]*vci{}
)

func init() {
	self.OnJoin(func() {
		for i, process := range self.Process.VCIs() {
			v := &firstVCI
			if i > 0 {
				v = new(vci)
			}
			v.rank, v.process, v.requests.Serial = process.Rank(0), process, true
			vcis[process] = v
		}
		publishFastPath()
	})
	self.OnThreaded = func() {
		for _, v := range vcis {
			v.requests.Serial = false
		}
	}
}

// on returns the VCI of o's requests. o may be nil.
func (o *owner) on() *vci {
	if o == nil || o.vci == nil {
		return &firstVCI
	}
	return o.vci
}
