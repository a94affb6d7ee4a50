package resource

import (
	"fmt"
	"io/fs"
	"path"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// Processors is where Linux describes each processor.
const Processors = "/sys/devices/system/cpu"

// NUMANode returns the node that holds all the given processors, or
// placement.UnknownNode. The file system is laid out like Processors.
func NUMANode(processors fs.FS, cpus []int) int {
	common := placement.UnknownNode
	for i, cpu := range cpus {
		var node int
		links, _ := fs.Glob(processors, fmt.Sprintf("cpu%d/node[0-9]*", cpu))
		if len(links) != 1 {
			return placement.UnknownNode
		}
		if _, err := fmt.Sscanf(path.Base(links[0]), "node%d", &node); err != nil || i > 0 && node != common {
			return placement.UnknownNode
		}
		common = node
	}
	return common
}
