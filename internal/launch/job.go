// Package launch starts a job and sees it to its end.
//
// The launcher talks to one agent, which lives in its own process and is the
// root of a tree with one agent per host. The launcher alone decides; agents
// start processes and report.
package launch

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

// Job is everything that a command line asks for.
type Job struct {
	Programs  []Program
	Placement mapping.Placement
	CPUs      []int
	Remote    control.Remote
	Settings  settings.Values
	Sites     *Sites   // nil without a site file
	Notices   []string // for the user, before the job starts

	HostEnv    []string // what processes on this host get besides their program's
	BuildFlags []string // for go build

	Input       int     // the rank that reads standard input, or -1
	Label       string  // before each line: %r is the rank, %h the host, %s the stream, %t the time
	OutputFrom  []Ranks // empty for all
	Files       Files
	ExitCodes   bool // are listed at the end
	MergeStderr bool
	Verbose     bool
	Timeout     time.Duration
	StackTraces bool // at the timeout
}

// Files are the patterns, as for Job.Label, of files that take the ranks' output. Either may be empty.
type Files struct {
	Stdout, Stderr string
	Copy           bool // the launcher's own streams get it too
}

// Ranks is the world ranks from First to Last.
type Ranks struct{ First, Last int }

// Program is an executable or a Go package, as the user named it.
type Program struct {
	control.Program
	Sources []string // for go build; empty for an executable
}

func (j *Job) world(id placement.Job) (*placement.Map, error) {
	hosts := make([]placement.Host, len(j.Placement.Hosts))
	for i, h := range j.Placement.Hosts {
		hosts[i].Name = h.Name
	}
	if j.Sites != nil {
		for _, b := range j.Placement.Blocks {
			hosts[b.Host].Site = j.Sites.Plan.Sites[b.Site]
		}
	}
	return placement.New(id, placement.Fold(slices.Values(j.Placement.Blocks)), hosts)
}

// tree returns the set-up of the root agent.
func (j *Job) tree() control.Setup {
	if j.Sites != nil {
		return j.treeOfSites()
	}
	root, below := thisHost(), []control.Target(nil)
	for i, h := range j.Placement.Hosts {
		target := control.Target{Host: i, Name: h.Name, User: h.User, Port: h.Port}
		if root.Host < 0 && !j.Remote.OwnHost && IsLocal(h) {
			root = target
		} else {
			below = append(below, target)
		}
	}
	return control.Setup{Self: root, Below: below, Remote: j.Remote, CPUs: j.CPUs}
}

func thisHost() control.Target {
	name, _ := os.Hostname()
	return control.Target{Host: -1, Name: name, Here: true}
}

// IsLocal reports whether a host is this machine, under this login. It asks no resolver.
func IsLocal(host hostfile.Host) bool {
	if host.User != "" || host.Port != 0 {
		return false
	}
	name := host.Name
	address, err := netip.ParseAddr(name)
	if err != nil {
		own, _ := os.Hostname()
		short, _, _ := strings.Cut(own, ".")
		return strings.EqualFold(name, "localhost") || strings.EqualFold(name, own) || strings.EqualFold(name, short) ||
			name == os.Getenv("SLURMD_NODENAME")
	}
	assigned, _ := net.InterfaceAddrs()
	for _, a := range assigned {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil && prefix.Addr() == address {
			return true
		}
	}
	return false
}
