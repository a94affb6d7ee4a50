// Package advice finds a placement that keeps ranks near those they talk to.
//
// It halves the machine and the graph of traffic together, again and again, so that little
// traffic crosses each cut. On a torus it also tries every order of the axes.
package advice

import (
	"cmp"
	"maps"
	"slices"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A Pair is two ranks, the lower first.
type Pair [2]int32

// Traffic is what passes between pairs of ranks, both ways together.
type Traffic map[Pair]Volume

// A Volume is some messages.
type Volume struct{ Messages, Bytes float64 }

// Add counts messages of so many bytes each.
func (t Traffic) Add(from, to int32, messages, bytes int64) {
	if from != to {
		pair := Pair{min(from, to), max(from, to)}
		t[pair] = Volume{t[pair].Messages + float64(messages), t[pair].Bytes + float64(messages)*float64(bytes)}
	}
}

// messageBytes is about the data that takes as long as a message's overheads.
const messageBytes = 4 << 10

func (t Traffic) graph(ranks int) *graph {
	g := newGraph(ranks)
	for _, pair := range slices.SortedFunc(maps.Keys(t), func(a, b Pair) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }) {
		weight := t[pair].Bytes + messageBytes*t[pair].Messages
		g.edges[pair[0]] = append(g.edges[pair[0]], edge{pair[1], weight})
		g.edges[pair[1]] = append(g.edges[pair[1]], edge{pair[0], weight})
	}
	return g
}

// A Load is the bytes that a placement puts on the network.
type Load struct {
	BetweenNodes float64 `json:"betweenNodes"`
	BetweenSites float64 `json:"betweenSites"`
	OnLinks      float64 `json:"onLinks"` // each byte once for every link between switches
}

// LoadOn returns the load of the traffic, as the machine's ranks are placed.
func (t Traffic) LoadOn(m *machine.Machine) (l Load) {
	var route []int32
	for pair, v := range t {
		a, b := m.NodeOf(int(pair[0])), m.NodeOf(int(pair[1]))
		if a != b {
			route = m.Route(route[:0], a, b)
			l.BetweenNodes, l.OnLinks = l.BetweenNodes+v.Bytes, l.OnLinks+v.Bytes*float64(len(route))
		}
		if m.SiteOf(a) != m.SiteOf(b) {
			l.BetweenSites += v.Bytes
		}
	}
	return l
}

// Place returns the best placement that it finds, which may be m's own. Every node keeps its
// number of ranks, so the result fits wherever m's placement does.
func Place(m *machine.Machine, t Traffic) *machine.Machine {
	g := t.graph(m.Ranks())
	best, lowest, slots := m, cost(m, g), slices.Sorted(slices.Values(m.Placement()))
	consider := func(candidate *machine.Machine, err error) {
		const worthwhile = 0.999
		if err != nil || !slices.Equal(slices.Sorted(slices.Values(candidate.Placement())), slots) {
			return
		}
		if c := cost(candidate, g); c < worthwhile*lowest {
			best, lowest = candidate, c
		}
	}
	for _, mapping := range mappings(m) {
		consider(machine.New(m.Description, mapping, m.Ranks()))
	}
	consider(machine.NewPlaced(m.Description, halve(m, g)))
	return best
}

// mappings returns the default, and on a torus of up to three axes every other.
func mappings(m *machine.Machine) []string {
	const mostLetters = 4
	if m.Torus == nil || len(m.Letters()) > mostLetters {
		return []string{m.Letters()}
	}
	orders := []string{""}
	for _, letter := range m.Letters() {
		var longer []string
		for _, order := range orders {
			for at := len(order); at >= 0; at-- {
				longer = append(longer, order[:at]+string(letter)+order[at:])
			}
		}
		orders = longer
	}
	return orders
}

// cost is the time that all wires together spend on the traffic. A byte between sites counts as
// on a wire that is far slower than any other, since all ranks share that one.
func cost(m *machine.Machine, g *graph) (total float64) {
	const sitePenalty = 16
	perByte := 1 / min(m.Injection.Bandwidth, m.Link.Bandwidth)
	var route []int32
	for rank, edges := range g.edges {
		for _, e := range edges {
			a, b := m.NodeOf(rank), m.NodeOf(int(e.to))
			if rank > int(e.to) || a == b {
				continue
			}
			total += e.weight * 2 / m.Injection.Bandwidth
			route = m.Route(route[:0], a, b)
			for _, link := range route {
				if kind := m.KindOf(link); kind == machine.BetweenSites {
					total += e.weight * sitePenalty * max(1/m.Sites.Link.Bandwidth, perByte)
				} else {
					total += e.weight / m.WireOf(kind).Bandwidth
				}
			}
		}
	}
	return total
}
