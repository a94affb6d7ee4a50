package control

import (
	"strings"
)

// Binding says which processors and GPUs each process of a program may use.
type Binding struct {
	To     string // a level or a device of package cpus, or "none"; empty if the user has not chosen
	Width  int    // units of To per process
	Spread string // the level that consecutive processes are dealt over, if any
	Stride int    // units of Spread that count as one, if more than one
	Order  string // renumbers a host's processes: "fill", or a level to take in turns
	IfRoom bool   // To is only implied, so it yields on a host with more processes than processors
	CPUs   []int  // that the program may use; empty for all

	// Lists name the processors of a host's processes in turn, and ByRank those
	// of single ranks. They count units of Logical, or else are the system's numbers.
	Lists   []string
	ByRank  map[int]string
	Logical string

	Memory string // "bind" or "interleave", if memory is to come from Nodes
	Nodes  []int

	GPUs        int  // for each process; 0 leaves all visible, and NoGPUs none
	TasksPerGPU int  // consecutive processes that share theirs
	Allocated   bool // the counts are a batch system's, so a host that lists no GPUs has none

	Report bool
}

// NoGPUs, as Binding.GPUs, hides them all.
const NoGPUs = -1

// Chosen reports whether flags have said where processes run.
func (b *Binding) Chosen() bool { return b.To != "" || len(b.Lists)+len(b.ByRank) > 0 }

// Program is what some processes of the job run.
type Program struct {
	Path         string
	Args         []string
	Env          []string // laid over the agent's own
	Search       []string // directories tried before PATH
	Dir          string
	DirOptional  bool     // a host that lacks Dir stays in the agent's directory
	Ship         bool     // other hosts get the executable from the launcher
	Wrapper      []string // a command that runs the program, such as an emulator
	Architecture string   // for which a Go package is built; empty for each host's own
	Binding      Binding
}

// Platform returns what p is built for on a host of the given platform.
func (p Program) Platform(host string) string {
	if p.Architecture == "" {
		return host
	}
	system, _, _ := strings.Cut(host, "/")
	return system + "/" + p.Architecture
}
