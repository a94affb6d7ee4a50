package agent

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/takeover"
)

// fetchLibraries calls next when this host has the C libraries, or is known to
// do without. A job that uses no other MPI loses nothing then, so that is no error yet.
func (a *Agent) fetchLibraries(next func()) {
	a.libraries, a.noLibraries = takeover.Find()
	mayLoadThem := func(p *process) bool {
		return !a.usesPackageMPI(a.programs[p.program]) && takeover.Wanted(a.start.Programs[p.program].Env)
	}
	if a.noLibraries == nil || a.root || !slices.ContainsFunc(a.processes, mayLoadThem) {
		next()
		return
	}
	a.get(control.Key{Kind: control.LibraryFiles, Platform: Platform}, func(packed control.Put) {
		if packed.Error != "" {
			a.noLibraries = errors.New(packed.Error)
		} else if a.noLibraries = a.makeShippedDirectory(); a.noLibraries == nil {
			a.libraries, a.noLibraries = takeover.Unpack(packed.Value, filepath.Join(a.shipped, "lib"))
		}
		next()
	})
}
