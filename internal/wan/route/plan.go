// Package route is the plan of a job that spans sites: its gateways, the links
// between them, and the paths that follow. It does no I/O.
//
// Sites, gateways and links are known by their index in the plan. Sites have
// the numbers that placement.Block gives them.
package route

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// The limits of a plan.
const (
	MaxSites    = 256
	MaxGateways = 1024
	MaxLinks    = 1<<16 - 1
	MaxCost     = 1_000_000 // of one link
)

// A Plan is the same for every member of a job, and is not changed once in use.
type Plan struct {
	Sites    []string // names
	Gateways []Gateway
	Links    []Link

	// Direct lists the pairs of sites whose nodes reach each other, and so use no gateway.
	Direct [][2]int

	// Loopback says that all sites are on one machine, which no other should reach.
	Loopback bool
}

// A Gateway forwards between the processes of its site and its links.
type Gateway struct {
	Site int
	Host string // by which the site's nodes know it
}

// A Link is a connection that one gateway makes to another. It carries both
// directions. Two gateways may share several links. Traffic passes through a
// site by one gateway, or by a link between two of that site.
type Link struct {
	Dialer, Listener int    // gateways
	Address          string // host and port that the dialer calls
	Cost             int    // at least 1
}

// Other returns the end of l that is not the given gateway.
func (l Link) Other(gateway int) int { return l.Dialer + l.Listener - gateway }

// Touches reports whether a gateway is an end of l.
func (l Link) Touches(gateway int) bool { return gateway == l.Dialer || gateway == l.Listener }

// Access is what a member of a site needs to reach the other sites.
type Access struct {
	Plan      Plan
	Secret    []byte     // of the gateways
	Entrances []Entrance // of the gateways of the member's own site; others are ignored
	Former    int        // processes of earlier programs that the gateways have served, and whose numbers are taken
}

// An Entrance is where a running gateway takes the members of its site.
type Entrance struct {
	Gateway int
	Network string // the name of a transport
	Address []byte
}

// An UnreachableError names two sites that nothing joins.
type UnreachableError struct {
	From, To int
	names    [2]string
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no link or chain of links joins site %q to site %q", e.names[0], e.names[1])
}

// Check reports what is wrong with p. Other methods require a plan that passes.
func (p *Plan) Check() error {
	if len(p.Sites) == 0 || len(p.Sites) > MaxSites || len(p.Gateways) > MaxGateways || len(p.Links) > MaxLinks {
		return fmt.Errorf("a job has 1 to %d sites, and at most %d gateways and %d links; this one has %d, %d and %d",
			MaxSites, MaxGateways, MaxLinks, len(p.Sites), len(p.Gateways), len(p.Links))
	}
	for i, g := range p.Gateways {
		if !within(g.Site, p.Sites) {
			return fmt.Errorf("gateway %d belongs to site %d, which does not exist", i, g.Site)
		}
	}
	for i, l := range p.Links {
		if !within(l.Dialer, p.Gateways) || !within(l.Listener, p.Gateways) || l.Dialer == l.Listener {
			return fmt.Errorf("link %d does not join two gateways", i)
		}
		if l.Cost < 1 || l.Cost > MaxCost {
			return fmt.Errorf("link %d has the cost %d, which is not from 1 to %d", i, l.Cost, MaxCost)
		}
	}
	for _, pair := range p.Direct {
		if !within(pair[0], p.Sites) || !within(pair[1], p.Sites) {
			return fmt.Errorf("the direct pair %v names a site that does not exist", pair)
		}
	}
	return p.checkJoined()
}

func within[T any](index int, list []T) bool { return index >= 0 && index < len(list) }

func (p *Plan) checkJoined() error {
	joined, direct := p.Joined(nil), p.DirectPairs()
	for from := range p.Sites {
		for to := from + 1; to < len(p.Sites); to++ {
			if !joined(from, to) && !direct(from, to) {
				return &UnreachableError{from, to, [2]string{p.Sites[from], p.Sites[to]}}
			}
		}
	}
	return nil
}

// IsDirect reports whether the nodes of two sites may dial each other.
func (p *Plan) IsDirect(a, b int) bool {
	return a == b || slices.Contains(p.Direct, [2]int{a, b}) || slices.Contains(p.Direct, [2]int{b, a})
}

// DirectPairs returns IsDirect for a caller that asks about many pairs.
func (p *Plan) DirectPairs() func(a, b int) bool {
	pairs := make(map[[2]int]bool, len(p.Direct))
	for _, pair := range p.Direct {
		pairs[pair] = true
	}
	return func(a, b int) bool { return a == b || pairs[[2]int{a, b}] || pairs[[2]int{b, a}] }
}

// GatewaysOf returns the gateways of a site.
func (p *Plan) GatewaysOf(site int) (gateways []int) {
	for i, g := range p.Gateways {
		if g.Site == site {
			gateways = append(gateways, i)
		}
	}
	return gateways
}

// Describe names a gateway for people, as in `gateway login1 of site "lyon"`.
// Gateways that share a host are told apart by their number within the site, from 1.
func (p *Plan) Describe(gateway int) string {
	g := p.Gateways[gateway]
	name := g.Host
	if slices.Contains(p.Gateways[:gateway], g) || slices.Contains(p.Gateways[gateway+1:], g) {
		name = fmt.Sprintf("%d on %s", slices.Index(p.GatewaysOf(g.Site), gateway)+1, g.Host)
	}
	if name != "" {
		name += " "
	}
	return fmt.Sprintf("gateway %sof site %q", name, p.Sites[g.Site])
}

// Digest is equal for plans that give the same paths. It leaves out hosts and
// addresses, which a site may fill in for itself.
func (p *Plan) Digest() [sha256.Size]byte {
	text := fmt.Appendf(nil, "%q %v", p.Sites, p.Direct)
	for _, g := range p.Gateways {
		text = fmt.Appendf(text, " %d", g.Site)
	}
	for _, l := range p.Links {
		text = fmt.Appendf(text, " %d>%d:%d", l.Dialer, l.Listener, l.Cost)
	}
	return sha256.Sum256(text)
}
