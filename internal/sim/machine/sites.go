package machine

import (
	"cmp"
	"slices"
)

// Sites are clusters that each have the description's network. A link of its own
// joins the first nodes of every pair.
type Sites struct {
	Nodes []int // that each site has
	Link  Wire
}

const (
	siteLetter = "C"
	maxSites   = 256
)

func (s *Sites) check(each network) error {
	if s == nil {
		return nil
	}
	if len(s.Nodes) < 1 || len(s.Nodes) > maxSites {
		return badKey("sites.nodes", "has %d numbers, but needs 1 to %d", len(s.Nodes), maxSites)
	}
	if least, most := slices.Min(s.Nodes), slices.Max(s.Nodes); least < 1 || most > nodesOf(each) {
		return badKey("sites.nodes", "must have numbers from 1 to %d, the nodes of the network that each site has", nodesOf(each))
	}
	return cmp.Or(checkSize("sites.nodes", len(s.Nodes), max(nodesOf(each), each.links())), s.Link.check("sites."))
}

// coupled numbers nodes and links site by site. The links between sites come last.
type coupled struct {
	each         network
	sites, nodes int // nodes is that of each
}

func (c *coupled) axes() (letters string, lengths []int) {
	letters, lengths = c.each.axes()
	return letters + siteLetter, append(slices.Clip(lengths), c.sites)
}

func (c *coupled) links() int { return c.sites * (c.each.links() + c.sites) }

func (c *coupled) String() string { return c.each.String() + " by sites" }

func (c *coupled) kindOf(link int32) LinkKind {
	if int(link) >= c.sites*c.each.links() {
		return BetweenSites
	}
	return c.each.kindOf(link % int32(c.each.links()))
}

func (c *coupled) route(links []int32, from, to int) []int32 {
	here, there := from/c.nodes, to/c.nodes
	if here == there {
		return c.within(links, here, from%c.nodes, to%c.nodes)
	}
	links = append(c.within(links, here, from%c.nodes, 0), int32(c.sites*(c.each.links()+here)+there))
	return c.within(links, there, 0, to%c.nodes)
}

func (c *coupled) within(links []int32, site, from, to int) []int32 {
	first := len(links)
	links = c.each.route(links, from, to)
	for i := first; i < len(links); i++ {
		links[i] += int32(site * c.each.links())
	}
	return links
}

// SiteOf returns the site of a node.
func (m *Machine) SiteOf(node int) int { return node / m.siteNodes }

// Has reports whether a node exists. A site may be smaller than its network.
func (m *Machine) Has(node int) bool {
	return m.Sites == nil || node%m.siteNodes < m.Sites.Nodes[m.SiteOf(node)]
}

// HostOf numbers the nodes that exist, as a rank file does.
func (m *Machine) HostOf(node int) int {
	if m.Sites == nil {
		return node
	}
	return sum(m.Sites.Nodes[:m.SiteOf(node)]) + node%m.siteNodes
}

// nodeAt undoes HostOf.
func (m *Machine) nodeAt(host int) int {
	site := 0
	for ; m.Sites != nil && host >= m.Sites.Nodes[site]; site++ {
		host -= m.Sites.Nodes[site]
	}
	return site*m.siteNodes + host
}

// HostCount returns how many nodes exist.
func (m *Machine) HostCount() int {
	if m.Sites == nil {
		return m.Nodes()
	}
	return sum(m.Sites.Nodes)
}

func sum(terms []int) (total int) {
	for _, term := range terms {
		total += term
	}
	return total
}
