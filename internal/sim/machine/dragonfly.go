package machine

import "cmp"

// A Dragonfly is groups of routers. All routers of a group are joined, and so are all groups.
type Dragonfly struct {
	Groups      int
	Routers     int // in a group
	Nodes       int // on a router
	GlobalLinks int // that leave a router for other groups
	Global      Wire
}

func (d *Dragonfly) check() error {
	err := cmp.Or(
		checkCount("dragonfly.groups", d.Groups, 1, maxLinks),
		checkCount("dragonfly.routers", d.Routers, 1, maxLinks),
		checkCount("dragonfly.nodes", d.Nodes, 1, maxLinks),
		checkCount("dragonfly.global-links", d.GlobalLinks, 1, maxLinks),
		checkSize("dragonfly.nodes", d.Groups, d.Routers, d.Nodes),
		checkSize("dragonfly.routers", d.Groups, d.Routers, d.Routers+d.GlobalLinks),
		d.Global.check("dragonfly.global-"),
	)
	if err == nil && d.Routers*d.GlobalLinks < d.Groups-1 {
		return badKey("dragonfly.global-links", "gives a group %d links, too few to reach the %d other groups", d.Routers*d.GlobalLinks, d.Groups-1)
	}
	return err
}

func (d *Dragonfly) axes() (letters string, lengths []int) {
	return "NRG", []int{d.Nodes, d.Routers, d.Groups}
}

// localLinks come first, and the global ones after them.
func (d *Dragonfly) localLinks() int { return d.Groups * d.Routers * d.Routers }

func (d *Dragonfly) links() int { return d.localLinks() + d.Groups*d.Routers*d.GlobalLinks }

func (d *Dragonfly) kindOf(link int32) LinkKind {
	if int(link) >= d.localLinks() {
		return Global
	}
	return Local
}

func (*Dragonfly) String() string { return "dragonfly" }

// route is minimal: to the router that has the link to the other group, across,
// and to the destination's router. The destination picks among parallel links.
func (d *Dragonfly) route(links []int32, from, to int) []int32 {
	router, goal := from/d.Nodes, to/d.Nodes
	if here, there := router/d.Routers, goal/d.Routers; here != there {
		ports := d.Routers * d.GlobalLinks
		copies := ports / (d.Groups - 1)
		port := func(group, other int) int {
			return group*ports + to%copies*(d.Groups-1) + (other-group-1+d.Groups)%d.Groups
		}
		links = d.within(links, router, port(here, there)/d.GlobalLinks)
		links = append(links, int32(d.localLinks()+port(here, there)))
		router = port(there, here) / d.GlobalLinks
	}
	return d.within(links, router, goal)
}

func (d *Dragonfly) within(links []int32, from, to int) []int32 {
	if from == to {
		return links
	}
	return append(links, int32(from*d.Routers+to%d.Routers))
}
