package placement

// UnknownNode is the NUMA node of a process that is unbound, or bound across nodes.
const UnknownNode = -1

// NUMANodes gives the NUMA node of each process of a host, as a pattern that repeats:
// Each processes in a row lie on each node of Cycle. The zero value knows none.
type NUMANodes struct {
	Cycle []int
	Each  int
}

// OnNodes returns the shortest pattern for the nodes of a host's processes, in rank order.
func OnNodes(nodes ...int) NUMANodes {
	each, last := 0, 0
	for i := 1; i < len(nodes); i++ {
		if nodes[i] != nodes[i-1] {
			each, last = gcd(each, i-last), i
		}
	}
	if each == 0 && (len(nodes) == 0 || nodes[0] == UnknownNode) {
		return NUMANodes{}
	}
	if each == 0 {
		each = len(nodes)
	}
	n := NUMANodes{Each: each}
	for place := 0; !n.gives(nodes); place += each {
		n.Cycle = append(n.Cycle, nodes[place])
	}
	return n
}

// At returns the node of the process at the given place on its host.
func (n NUMANodes) At(place int) int {
	if len(n.Cycle) == 0 || n.Each < 1 {
		return UnknownNode
	}
	return n.Cycle[place/n.Each%len(n.Cycle)]
}

func (n NUMANodes) gives(nodes []int) bool {
	for place := len(n.Cycle) * n.Each; place < len(nodes); place += n.Each {
		if n.At(place) != nodes[place] {
			return false
		}
	}
	return true
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
