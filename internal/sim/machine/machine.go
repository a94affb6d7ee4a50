package machine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// A network joins nodes. Links are one-way, and numbered from 0.
type network interface {
	fmt.Stringer

	// axes names the digits of a node's number, the fastest first.
	axes() (letters string, lengths []int)
	links() int
	kindOf(link int32) LinkKind

	// route appends the links from the switch of one node to that of another.
	route(links []int32, from, to int) []int32
}

func nodesOf(n network) int {
	_, lengths := n.axes()
	return product(lengths)
}

// A LinkKind says which wire of the description a link is.
type LinkKind uint8

// The kinds.
const (
	Local  LinkKind = iota
	Global          // between the groups of a dragonfly
	BetweenSites
)

// A Machine is a description with a job placed on it. It is immutable.
type Machine struct {
	Description
	Mapping string // the axes and T, the core, from the fastest to the slowest; empty if each rank was placed

	network   network
	siteNodes int     // of one site's network
	nodeOf    []int32 // by rank
}

// coreLetter names the core in a mapping.
const coreLetter = "T"

// New places so many ranks. An empty mapping fills each node before the next.
func New(d Description, mapping string, ranks int) (*Machine, error) {
	m, err := sized(d, ranks, 0)
	if err == nil {
		err = m.setMapping(mapping)
	}
	if err != nil {
		return nil, err
	}
	m.place(ranks)
	return m, nil
}

// NewPlaced puts each rank on a host, numbered as by HostOf.
func NewPlaced(d Description, hosts []int) (*Machine, error) {
	highest := 0
	for _, host := range hosts {
		highest = max(highest, host)
	}
	m, err := sized(d, len(hosts), highest+1)
	if err != nil {
		return nil, err
	}
	load, count := map[int]int{}, m.HostCount()
	m.nodeOf = make([]int32, len(hosts))
	for rank, host := range hosts {
		if host < 0 || host >= count {
			return nil, fmt.Errorf("rank %d is placed on node %d, but model %s has nodes 0 to %d", rank, host, d.Name, count-1)
		}
		if load[host]++; load[host] > d.Cores {
			return nil, fmt.Errorf("rank %d is one too many for node %d: model %s has %d cores a node", rank, host, d.Name, d.Cores)
		}
		m.nodeOf[rank] = int32(m.nodeAt(host))
	}
	return m, nil
}

// With returns m with other wires and overheads. The description must have the same nodes and network.
func (m *Machine) With(d Description) (*Machine, error) {
	changed := *m
	changed.Description = d
	return &changed, d.Check()
}

// sized returns a machine with room for so many ranks, and if it can for so many nodes.
func sized(d Description, ranks, nodes int) (*Machine, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if nodes = max(nodes, (ranks-1)/d.Cores+1); d.Sites != nil {
		nodes = slices.Max(d.Sites.Nodes)
	}
	m := &Machine{Description: d, network: d.networkFor(nodes)}
	if m.siteNodes = nodesOf(m.network); d.Sites != nil {
		m.network = &coupled{m.network, len(d.Sites.Nodes), m.siteNodes}
	}
	if hosts := m.HostCount(); ranks < 1 || (ranks-1)/d.Cores >= hosts {
		return nil, fmt.Errorf("model %s has %d nodes of %d cores, and cannot hold %d ranks", d.Name, hosts, d.Cores, ranks)
	}
	return m, nil
}

// Letters returns those that a mapping orders: the core's, and then those of the axes.
func (m *Machine) Letters() string {
	letters, _ := m.network.axes()
	return coreLetter + letters
}

func (m *Machine) setMapping(typed string) error {
	letters := m.Letters()
	if m.Mapping = strings.ToUpper(typed); typed == "" {
		m.Mapping = letters
	}
	refuse := func(format string, letter rune) error {
		return fmt.Errorf("the mapping %q "+format+": model %s needs each of the letters %s once, the fastest first", typed, letter, m.Name, letters)
	}
	for _, letter := range m.Mapping {
		if !strings.ContainsRune(letters, letter) {
			return refuse("has the unknown axis %q", letter)
		}
	}
	for _, letter := range letters {
		switch strings.Count(m.Mapping, string(letter)) {
		case 0:
			return refuse("lacks %c", letter)
		case 1:
		default:
			return refuse("repeats %c", letter)
		}
	}
	return nil
}

func (m *Machine) place(ranks int) {
	type digit struct{ length, stride int }
	letters, lengths := m.network.axes()
	var digits []digit
	for _, letter := range m.Mapping {
		if axis := strings.IndexRune(letters, letter); axis >= 0 {
			digits = append(digits, digit{lengths[axis], product(lengths[:axis])})
		} else {
			digits = append(digits, digit{m.Cores, 0})
		}
	}
	m.nodeOf = make([]int32, 0, ranks)
	for core := 0; len(m.nodeOf) < ranks; core++ {
		node, rest := 0, core
		for _, d := range digits {
			node += rest % d.length * d.stride
			rest /= d.length
		}
		if m.Has(node) {
			m.nodeOf = append(m.nodeOf, int32(node))
		}
	}
}

// Shape returns the length of each axis. A node's number has them as digits, the first fastest.
func (m *Machine) Shape() []int {
	_, lengths := m.network.axes()
	return lengths
}

// Nodes returns how many nodes the machine has, or the job's partition of it.
func (m *Machine) Nodes() int { return product(m.Shape()) }

// Ranks returns the size of the job.
func (m *Machine) Ranks() int { return len(m.nodeOf) }

// NodeOf returns the node of a world rank.
func (m *Machine) NodeOf(rank int) int { return int(m.nodeOf[rank]) }

// Placement returns the host of each rank, as NewPlaced takes it.
func (m *Machine) Placement() []int {
	hosts := make([]int, len(m.nodeOf))
	for rank, node := range m.nodeOf {
		hosts[rank] = m.HostOf(int(node))
	}
	return hosts
}

// Links returns how many links there are between switches. Each node of a torus is a switch.
func (m *Machine) Links() int { return m.network.links() }

// KindOf returns the kind of a link.
func (m *Machine) KindOf(link int32) LinkKind { return m.network.kindOf(link) }

// WireOf returns the wire of a kind of link that m has.
func (m *Machine) WireOf(kind LinkKind) Wire {
	switch kind {
	case Global:
		return m.Dragonfly.Global
	case BetweenSites:
		return m.Sites.Link
	}
	return m.Link
}

// Route appends the links from the switch of one node to that of another.
func (m *Machine) Route(links []int32, from, to int) []int32 { return m.network.route(links, from, to) }

// Hops counts the links between two nodes of a torus, or the switches between those of another network.
func (m *Machine) Hops(from, to int) int {
	hops := len(m.Route(nil, from, to))
	if m.Torus == nil && from != to {
		hops++
	}
	return hops
}

// String describes m for people, as in "bgp (8x8x8 torus, 4 cores a node, mapped TXYZ)".
func (m *Machine) String() string {
	var lengths []string
	for _, length := range m.Shape() {
		lengths = append(lengths, strconv.Itoa(length))
	}
	placed := "mapped " + m.Mapping
	if m.Mapping == "" {
		placed = "placed rank by rank"
	}
	return fmt.Sprintf("%s (%s %v, %d cores a node, %s)", m.Name, strings.Join(lengths, "x"), m.network, m.Cores, placed)
}

// Places returns the job as it would be on the real machine: each rank a
// process, and each node in use a host, named for its coordinates.
func (m *Machine) Places(job placement.Job) (*placement.Map, error) {
	used := slices.Compact(slices.Sorted(slices.Values(m.nodeOf)))
	hosts := make([]placement.Host, len(used))
	for host, node := range used {
		hosts[host] = placement.Host{Name: m.nameOf(int(node)), Cores: m.Cores}
		if m.Sites != nil {
			hosts[host].Site = "c" + strconv.Itoa(m.SiteOf(int(node)))
		}
	}
	var blocks []placement.Block
	for rank, node := range m.nodeOf {
		if rank == 0 || node != m.nodeOf[rank-1] {
			host, _ := slices.BinarySearch(used, node)
			blocks = append(blocks, placement.Block{RanksPerProcess: 1, Host: host, Site: m.SiteOf(int(node))})
		}
		blocks[len(blocks)-1].Processes++
	}
	return placement.New(job, blocks, hosts)
}

func (m *Machine) nameOf(node int) string {
	letters, lengths := m.network.axes()
	var name []byte
	for axis, letter := range []byte(strings.ToLower(letters)) {
		name = strconv.AppendInt(append(name, letter), int64(node%lengths[axis]), 10)
		node /= lengths[axis]
	}
	return string(name)
}
