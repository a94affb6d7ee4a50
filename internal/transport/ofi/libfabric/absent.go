//go:build !(ofi && cgo && linux)

package libfabric

import "github.com/navette-mpi/navette/internal/transport/ofi/fabric"

// Available says whether this build can load libfabric.
const Available = false

// Open fails.
func Open(Config) (fabric.Fabric, error) {
	return nil, absent("this program was built without libfabric: on Linux, install a C compiler and libfabric's headers, " +
		"and build it with -tags ofi, or build Navette's C library again; it has the transports shm and tcp")
}

// NewWatcher returns nil, as unmapping cannot be watched.
func NewWatcher() fabric.Watcher { return nil }
