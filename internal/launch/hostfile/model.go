package hostfile

import (
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// PlaceOnModel puts so many ranks on a modelled machine as a rank file says; 0 stands for all that it has.
// Host +nK is the Kth node. Names are the model's if it has any, and otherwise nodes in the order they come.
func PlaceOnModel(path string, d machine.Description, ranks int) (*machine.Machine, error) {
	entries, err := ReadRankFile(path)
	if err != nil {
		return nil, err
	}
	if ranks == 0 {
		ranks = len(entries)
	}
	var hosts []int
	nodeOf := map[string]int{}
	for rank := range ranks {
		entry, placed := entries[rank]
		if !placed {
			return nil, fmt.Errorf("%s does not place rank %d", path, rank)
		}
		name := strings.ToLower(entry.Host.Name)
		node, known := nodeOf[name]
		switch {
		case name == "":
			node = entry.Relative
		case known:
		case len(d.Hosts) == 0:
			node = len(nodeOf)
			nodeOf[name] = node
		default:
			nodes, listed := d.Numbers([]string{name})
			if !listed {
				return nil, fmt.Errorf("%s:%d: %s is not one of the hosts of model %s", path, entry.Line, entry.Host.Name, d.Name)
			}
			node, nodeOf[name] = nodes[0], nodes[0]
		}
		hosts = append(hosts, node)
	}
	m, err := machine.NewPlaced(d, hosts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
