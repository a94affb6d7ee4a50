package comm

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

// ProcessSets are the names of the sets that a session can ask for. Each holds the caller.
var ProcessSets = []string{"mpi://WORLD", selfSet, hostSet, siteSet, programSet}

const (
	selfSet    = "mpi://SELF"
	hostSet    = "navette://host"
	siteSet    = "navette://site"
	programSet = "navette://program"
)

// setNamed returns the usual spelling of a set's name, or "" if there is no such set.
func setNamed(name string) string {
	if i := slices.IndexFunc(ProcessSets, func(set string) bool { return strings.EqualFold(set, name) }); i >= 0 {
		return ProcessSets[i]
	}
	return ""
}

// colorIn tells apart the blocks that belong to different sets of one name.
func colorIn(set string, b placement.Block) int {
	switch set {
	case hostSet:
		return b.Host
	case siteSet:
		return b.Site
	case programSet:
		return b.Program
	}
	return 0
}

// ProcessSet returns the members of one of a rank's sets, in the order of the world. It sends nothing.
func ProcessSet(r *engine.Rank, name string) (*group.Group, error) {
	set, p := setNamed(name), r.Process()
	switch set {
	case "":
		return nil, fault.New(fault.Arg, "there is no process set %q; the sets are %s", name, strings.Join(ProcessSets, ", "))
	case selfSet:
		return group.Single(r.Endpoint()), nil
	}
	var members group.Builder
	m, first := p.Map(), 0
	own := colorIn(set, m.BlockOf(p.Self()))
	if set == hostSet { // a block may go round many hosts
		for process := range m.ProcessesOf(own) {
			first, ranks := m.RanksOf(process)
			members.AddRun(group.Run{First: m.Job().Endpoint(first), Stride: 1, Count: ranks})
		}
		return members.Group(), nil
	}
	for _, b := range m.Blocks() {
		ranks := b.Processes * b.RanksPerProcess
		if colorIn(set, b) == own {
			members.AddRun(group.Run{First: m.Job().Endpoint(first), Stride: 1, Count: ranks})
		}
		first += ranks
	}
	return members.Group(), nil
}

func (c *Comm) colorOfSet(name string) int {
	switch set, p := setNamed(name), c.engine.Process(); set {
	case "":
		return group.Undefined
	case selfSet:
		return c.rank
	default:
		if c.SpansJobs() {
			return c.colorInJob(colorIn(set, p.Map().BlockOf(p.Self())))
		}
		return colorIn(set, p.Map().BlockOf(p.Self()))
	}
}
