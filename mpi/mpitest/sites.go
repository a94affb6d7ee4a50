package mpitest

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Sites deals the ranks, in order and evenly, to so many sites, which meet
// only through real gateways on loopback. The sites form a row and each has two
// gateways, so messages are striped, and pass through the sites in between.
// No site is left without a process, so there may be fewer.
func Sites(sites int) Option { return func(c *config) { c.sites = sites } }

// spread deals the processes of a layout to the sites. It gives no plan for a single one.
func (c *config) spread(layout *placement.Map) (*placement.Map, *route.Plan, error) {
	sites := min(c.sites, layout.Processes())
	if sites < 0 {
		return nil, nil, fmt.Errorf("%d sites: a job needs at least one", sites)
	}
	if sites <= 1 {
		return layout, nil, nil
	}
	var blocks []placement.Block
	for i := range layout.Processes() {
		block := layout.BlockOf(layout.Process(i))
		block.Processes, block.Site = 1, i*sites/layout.Processes()
		block.Host = block.Site
		blocks = append(blocks, block)
	}
	plan := new(route.Plan)
	var hosts []placement.Host
	for site := range sites {
		plan.Sites = append(plan.Sites, fmt.Sprint("site", site))
		hosts = append(hosts, placement.Host{Name: "localhost"})
		for range 2 {
			if gateway := len(plan.Gateways); site > 0 {
				plan.Links = append(plan.Links, route.Link{Dialer: gateway, Listener: gateway - 2, Cost: 1})
			}
			plan.Gateways = append(plan.Gateways, route.Gateway{Site: site, Host: "localhost"})
		}
	}
	spread, err := placement.New(layout.Job(), blocks, hosts)
	return spread, plan, err
}
