package machine

import (
	"encoding/json"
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

	// route appends the links from the switch of one node to that of another.
	route(links []int32, from, to int) []int32
}

// A Machine is a description with a job placed on it. It is immutable.
type Machine struct {
	Description
	Mapping string // the axes and T, the core, from the fastest to the slowest

	network     network
	firstGlobal int32   // link
	nodeOf      []int32 // by rank
}

// coreLetter names the core in a mapping.
const coreLetter = "T"

// New places so many ranks. An empty mapping fills each node before the next.
func New(d Description, mapping string, ranks int) (*Machine, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	m := &Machine{Description: d, firstGlobal: maxLinks}
	switch {
	case d.Torus != nil:
		m.network = d.Torus.holding((ranks-1)/d.Cores + 1)
	case d.FatTree != nil:
		m.network = newFatTree(d.FatTree)
	default:
		m.network, m.firstGlobal = d.Dragonfly, int32(d.Dragonfly.localLinks())
	}
	if nodes := m.Nodes(); ranks < 1 || (ranks-1)/d.Cores >= nodes {
		return nil, fmt.Errorf("model %s has %d nodes of %d cores, and cannot hold %d ranks", d.Name, nodes, d.Cores, ranks)
	}
	if err := m.setMapping(mapping); err != nil {
		return nil, err
	}
	m.place(ranks)
	return m, nil
}

func (m *Machine) setMapping(typed string) error {
	letters, _ := m.network.axes()
	letters = coreLetter + letters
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
	m.nodeOf = make([]int32, ranks)
	for rank := range m.nodeOf {
		rest := rank
		for _, d := range digits {
			m.nodeOf[rank] += int32(rest % d.length * d.stride)
			rest /= d.length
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

// Links returns how many links there are between switches. Each node of a torus is a switch.
func (m *Machine) Links() int { return m.network.links() }

// IsGlobal reports whether a link joins two groups of a dragonfly.
func (m *Machine) IsGlobal(link int32) bool { return link >= m.firstGlobal }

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
	return fmt.Sprintf("%s (%s %v, %d cores a node, mapped %s)", m.Name, strings.Join(lengths, "x"), m.network, m.Cores, m.Mapping)
}

// Places returns the job as it would be on the real machine: each rank a
// process, and each node in use a host, named for its coordinates.
func (m *Machine) Places(job placement.Job) (*placement.Map, error) {
	used := slices.Compact(slices.Sorted(slices.Values(m.nodeOf)))
	hosts := make([]placement.Host, len(used))
	for host, node := range used {
		hosts[host] = placement.Host{Name: m.nameOf(int(node)), Cores: m.Cores}
	}
	var blocks []placement.Block
	for rank, node := range m.nodeOf {
		if rank == 0 || node != m.nodeOf[rank-1] {
			host, _ := slices.BinarySearch(used, node)
			blocks = append(blocks, placement.Block{RanksPerProcess: 1, Host: host})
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

// Variable hands a machine from the launcher to the job's one process.
const Variable = "NAVETTE_MODELLED_MACHINE"

type handed struct {
	Description Description
	Mapping     string
}

// Encode returns the value of Variable.
func (m *Machine) Encode() string {
	text, _ := json.Marshal(handed{m.Description, m.Mapping}) // a checked description has no NaN
	return string(text)
}

// Decode reads what Encode wrote.
func Decode(text string, ranks int) (*Machine, error) {
	var h handed
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		return nil, fmt.Errorf("%s is for navette run --model to set: %w", Variable, err)
	}
	return New(h.Description, h.Mapping, ranks)
}
