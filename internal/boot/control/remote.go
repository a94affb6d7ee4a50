package control

import (
	"path/filepath"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// Batch is a batch system that starts agents by a command of its own.
type Batch string

// The batch systems.
const (
	Slurm       Batch = "slurm"  // srun, once for all hosts
	LoadLeveler Batch = "ll"     // poe, once for all hosts
	PBS         Batch = "pbs"    // pbs_tmrsh
	Torque      Batch = "torque" // pbsdsh
	LSF         Batch = "lsf"    // blaunch
	GridEngine  Batch = "sge"    // qrsh
)

// CallsBack reports whether agents connect to their parent, because the
// command gives them no standard streams of their own.
func (b Batch) CallsBack() bool { return b != "" && b != LSF && b != GridEngine }

// TakesInput reports whether the command can carry navette to hosts that lack it.
func (b Batch) TakesInput() bool { return b == Slurm || !b.CallsBack() }

// DeviceVariables list the GPUs that a process may use. A batch system sets them for each host.
var DeviceVariables = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

// Target is a host on which an agent runs.
type Target struct {
	Host       int // -1 for a launcher's own host that runs no process
	Name, User string
	Port       int

	Site    string // its name, if the job has a site file
	Here    bool   // it is its parent's own host
	Gateway string // describes the gateway that runs in place of an agent, if one does
}

// Place names the host for people.
func (t Target) Place() string { return placement.Host{Name: t.Name, Site: t.Site}.String() }

// Remote says how agents are started and watched.
type Remote struct {
	Batch        Batch    // whose command Command is; empty for a remote shell
	Command      []string // with the user's options; empty to start every agent on this host
	Navette      string   // where hosts are expected to have the navette command
	Ship         bool     // send the command without looking for it
	Fanout       int
	StartTimeout time.Duration
	HostTimeout  time.Duration
	X11          bool // ssh forwards it

	// Under a batch system.
	OwnHost    bool              // it starts the agent of the launcher's host too
	Components map[string]int    // of a heterogeneous job, by host
	Network    map[string]string // settings for the port at which agents call
	Withheld   []string          // names of variables that agents inherit, but ranks only from their program
	Restored   []string          // variables that agents do not inherit, but ranks get
}

// Through names the way to other hosts, for people.
func (r Remote) Through() string {
	if len(r.Command) == 0 {
		return "fork"
	}
	return filepath.Base(r.Command[0])
}
