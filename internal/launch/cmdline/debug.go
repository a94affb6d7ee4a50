package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// settleDebugger drops the job's time limit if a rank is to be debugged, and has
// the named Go packages built so that their variables can be seen.
func (p *parser) settleDebugger() error {
	rank, ranks := settings.Debug.Get(p.Job.Settings), p.Job.Placement.Ranks()
	if rank < 0 {
		return nil
	}
	if rank >= ranks && p.site == "" {
		return fmt.Errorf("--debug %d: the job's ranks are 0 to %d", rank, ranks-1)
	}
	p.Job.Timeout = 0
	if !slices.ContainsFunc(p.Job.BuildFlags, func(flag string) bool { return strings.HasPrefix(flag, "-gcflags=") }) {
		p.Job.BuildFlags = append(p.Job.BuildFlags, "-gcflags=-N -l")
	}
	return nil
}
