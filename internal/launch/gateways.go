package launch

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// spareLinkWait is how long a job whose sites are all joined waits for its other links.
const spareLinkWait = 3 * time.Second

// gateways starts and watches those of the sites that this launcher starts.
type gateways struct {
	*wiring
	l      *launcher
	tree   *agent.Agent
	secret []byte

	own       []int
	bound     int
	entrances []route.Entrance
	lost      []bool // by gateway
	links     []linkState
	up        int  // how many links are
	awaiting  bool // links, before the hosts are started
	looking   bool // for routes over the links that are up, soon
}

type linkState struct {
	up      bool
	failure string // the last
}

// prepareSites returns the function that ends all that lies between sites.
func (l *launcher) prepareSites() (end func()) {
	s := l.job.Sites
	if s == nil {
		return func() {}
	}
	g := &gateways{wiring: l.job.wire(), l: l, secret: s.Secret, lost: make([]bool, len(s.Gateways)), links: make([]linkState, len(s.Links))}
	g.tree = agent.StartRoot(nil, func(m control.Message) { l.loop.Post(func() { g.fromTree(m) }) })
	l.gateways = g
	if s.Own == AllSites || len(s.Sites) == 1 {
		g.secret = []byte(rand.Text())
		return g.tree.Close
	}
	l.coupling = newCoupling(l)
	return func() {
		l.coupling.close()
		g.tree.Close()
	}
}

// access returns nil if the job has one site.
func (g *gateways) access() *route.Access {
	if len(g.plan.Sites) == 1 {
		return nil
	}
	return &route.Access{Plan: g.plan, Secret: g.secret, Entrances: g.entrances}
}

func (g *gateways) start() {
	if g.plan.Loopback && g.Own == AllSites { // the ranks count as several hosts, but no other machine need reach them
		for i, p := range g.l.programs {
			g.l.programs[i].Env = append([]string{settings.Interfaces.Variable() + "=127.0.0.1/32"}, p.Env...)
		}
	}
	tree := control.Setup{Self: thisHost()}
	for site := range g.plan.Sites {
		if !g.starts(site) {
			continue
		}
		var leaves []control.Setup
		for _, gateway := range g.plan.GatewaysOf(site) {
			leaves, g.own = append(leaves, g.leaf(gateway)), append(g.own, gateway)
		}
		if g.behindLogin(site) && len(leaves) > 0 {
			leaves = []control.Setup{{Self: g.frontEnd(site), Remote: g.Shell, Branches: leaves}}
		}
		tree.Branches = append(tree.Branches, leaves...)
	}
	g.tree.Deliver(tree)
	for _, gateway := range g.own {
		bind := g.binding(gateway)
		bind.Settings = g.l.job.settingsOf(g.siteOf(gateway))
		g.tree.Deliver(control.Routed{Host: gateway, Message: bind})
	}
	if len(g.own) == 0 {
		g.l.connect()
	}
}

func (g *gateways) leaf(gateway int) control.Setup {
	site, h := g.siteOf(gateway), g.hosts[gateway]
	leaf := control.Setup{Remote: g.Shell, Self: control.Target{
		Host: gateway, Name: h.Name, User: h.User, Here: g.isFrontEnd(site, h), Gateway: g.plan.Describe(gateway),
	}}
	if slices.ContainsFunc(g.Layouts[site].Hosts, func(node hostfile.Host) bool { return node.Name == h.Name }) {
		if remote := g.l.job.remoteOf(site); remote.Batch.TakesInput() {
			leaf.Remote = remote
		}
	}
	return leaf
}

func (g *gateways) fromTree(m control.Message) {
	switch m := m.(type) {
	case control.Get:
		g.l.sendFile(m.Key, g.tree)
	case control.GatewayBound:
		g.gatewayBound(m)
	case control.GatewayReady:
		g.gatewayReady(m)
	case control.LinkState:
		g.linkChanged(m)
	case control.HostFailed:
		g.failed(m)
	}
}

func (g *gateways) gatewayBound(m control.GatewayBound) {
	g.ports[m.Gateway] = m.Port
	if g.bound++; g.bound < len(g.own) {
		return
	}
	tunnels := g.settle()
	for _, gateway := range g.own {
		g.tree.Deliver(control.Routed{Host: gateway, Message: control.StartGateway{Plan: g.plan, Secret: g.secret, Tunnels: tunnels}})
	}
}

func (g *gateways) gatewayReady(m control.GatewayReady) {
	l := g.l
	if l.job.Verbose {
		l.printer.Say(g.plan.Describe(m.Entrance.Gateway) + " is ready")
	}
	if g.entrances = append(g.entrances, m.Entrance); len(g.entrances) < len(g.own) || l.ending.killed {
		return
	}
	if l.coupling != nil {
		l.coupling.open()
		return
	}
	g.awaiting = true
	g.checkLinks()
	if limit := settings.StartTimeout.Get(l.job.Settings); limit > 0 {
		l.loop.After(limit, func() {
			if a, b, cut := g.cut(g.isUp); g.awaiting && cut {
				l.fail(failure{1, fmt.Sprintf("no route has come up between %s in %v (see --start-timeout)%s", g.named(a, b), limit, g.linksDown())})
			}
		})
	}
}

func (g *gateways) linkChanged(m control.LinkState) {
	if g.isUp(m.Link) {
		g.up--
	}
	if g.links[m.Link] = (linkState{up: m.Error == "", failure: m.Error}); g.isUp(m.Link) {
		g.up++
	}
	g.checkLinks()
}

func (g *gateways) isUp(link int) bool { return g.links[link].up }

func (g *gateways) endsLive(link int) bool {
	return !g.lost[g.plan.Links[link].Dialer] && !g.lost[g.plan.Links[link].Listener]
}

// checkLinks starts the hosts when the links are up, or soon after enough of them are.
func (g *gateways) checkLinks() {
	connect := func() {
		if !g.awaiting || g.l.ending.killed {
			return
		}
		g.awaiting = false
		if down := g.linksDown(); down != "" {
			g.l.printer.Say("starting without some links" + down)
		}
		g.l.connect()
	}
	if !g.awaiting {
		return
	}
	if g.up == len(g.links) {
		connect()
	} else if !g.looking { // once for a burst of news
		g.looking = true
		g.l.loop.After(spareLinkWait/30, func() {
			g.looking = false
			if _, _, cut := g.cut(g.isUp); !cut {
				g.l.loop.After(spareLinkWait, connect)
			}
		})
	}
}

// cut returns two sites that need links and that the usable ones do not join.
func (g *gateways) cut(usable func(link int) bool) (a, b int, found bool) {
	joined, direct := g.plan.Joined(usable), g.plan.DirectPairs()
	for a := range g.plan.Sites {
		for b := a + 1; b < len(g.plan.Sites); b++ {
			if !joined(a, b) && (!direct(a, b) || a == 0 && g.Own != AllSites) {
				return a, b, true
			}
		}
	}
	return 0, 0, false
}

// linksDown explains, a line each, the links of this launcher's gateways that are not up.
func (g *gateways) linksDown() string {
	const shown = 8
	var lines []string
	for i, link := range g.plan.Links {
		if len(lines) == shown || g.isUp(i) || !g.starts(g.siteOf(link.Dialer)) && !g.starts(g.siteOf(link.Listener)) {
			continue
		}
		line := fmt.Sprintf("\n  the link from %s to %s at %s: %s",
			g.shortName(link.Dialer), g.shortName(link.Listener), link.Address, cmp.Or(g.links[i].failure, "no connection yet"))
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func (g *gateways) failed(m control.HostFailed) {
	for _, gateway := range m.Lost {
		g.lost[gateway] = true
	}
	switch a, b, cut := g.cut(g.endsLive); {
	case g.l.ending.finished || g.l.ending.killed:
	case len(g.entrances) < len(g.own):
		g.l.fail(failure{1, m.Message})
	case cut:
		g.l.fail(failure{1, fmt.Sprintf("%s\n  no route is left between %s", m.Message, g.named(a, b))})
	default:
		g.l.printer.Say(m.Message + "\n  the job goes on through the other gateways")
	}
}
