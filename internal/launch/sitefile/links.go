package sitefile

import (
	"cmp"
	"errors"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Gateway is where one gateway runs.
type Gateway struct {
	Host hostfile.Host // without a name for the first host of an allocation
	Port int           // on which it takes links; 0 for any
}

// Link is how a link's dialer reaches its listener.
type Link struct {
	Host    string        // empty for the listener's own
	Port    int           // 0 for the listener's own
	SSH     hostfile.Host // through which it is dialed; without a name if none
	Implied bool          // by a file without links, so either end may dial

	place place
}

// A gatewayOf names a gateway by its site and its position there.
type gatewayOf struct{ site, index int }

func (f *File) readLinks(top table) {
	numbers := map[gatewayOf]int{} // only the gateways that links use are run
	number := func(g gatewayOf) int {
		if _, seen := numbers[g]; !seen {
			host := f.Sites[g.site].gateways[g.index]
			numbers[g] = len(f.Gateways)
			f.Gateways = append(f.Gateways, Gateway{Host: host})
			f.Plan.Gateways = append(f.Plan.Gateways, route.Gateway{Site: g.site, Host: host.Name})
		}
		return numbers[g]
	}
	// join pairs the gateways in turn, until each has a link.
	join := func(from, to []gatewayOf, link Link, cost, streams int) {
		for i := range max(len(from), len(to)) * streams {
			if len(f.Links) == route.MaxLinks || len(f.Gateways) > route.MaxGateways {
				link.place.refuse("a job has at most %d gateways and %d links", route.MaxGateways, route.MaxLinks)
				return
			}
			pair := i / streams
			f.Plan.Links = append(f.Plan.Links, route.Link{Dialer: number(from[pair%len(from)]), Listener: number(to[pair%len(to)]), Cost: cost})
			f.Links = append(f.Links, link)
		}
	}
	tables := top.tables("link")
	for to := 0; to < len(f.Sites) && len(tables) == 0; to++ {
		for from := to + 1; from < len(f.Sites); from++ {
			join(f.gatewaysOf(from), f.gatewaysOf(to), Link{Implied: true, place: f.Sites[from].place}, 1, 1)
		}
	}
	var spares []func() // direct links get gateways only if a third site's route needs them
	for _, t := range tables {
		t.allow("a link", "from", "to", "address", "port", "ssh", "cost", "streams", "direct")
		from, to, link := f.readEnd(t, "from"), f.readEnd(t, "to"), readWay(t)
		port, cost, streams := cmp.Or(t.count("port", math.MaxUint16), link.Port), t.count("cost", route.MaxCost), t.count("streams", route.MaxPaths)
		direct := t.flag("direct")
		switch {
		case top.doc.err != nil:
			return
		case from[0].site == to[0].site && (direct || len(from)+len(to) > 2 || from[0] == to[0]):
			t.refuse("the link joins site %q to itself", f.Sites[to[0].site].Name)
		case link.Host != "" && len(to) > 1:
			t.at("address").refuse(`one address cannot lead to the %d gateways of site %q: write a link for each, as in to = "%[2]s/1"`, len(to), f.Sites[to[0].site].Name)
		case direct && port == 0:
			f.Plan.Direct = append(f.Plan.Direct, [2]int{from[0].site, to[0].site})
			spares = append(spares, func() { join(from, to, link, max(cost, 1), max(streams, 1)) })
		default:
			if direct {
				f.Plan.Direct = append(f.Plan.Direct, [2]int{from[0].site, to[0].site})
			}
			join(from, to, link, max(cost, 1), max(streams, 1))
			for _, g := range to {
				f.listenOn(t, number(g), port)
			}
		}
	}
	if len(spares) > 0 && f.Plan.Check() != nil {
		for _, add := range spares {
			add()
		}
	}
}

func (f *File) gatewaysOf(site int) (gateways []gatewayOf) {
	for i := range f.Sites[site].gateways {
		gateways = append(gateways, gatewayOf{site, i})
	}
	return gateways
}

// readEnd reads SITE, SITE/HOST or SITE/NUMBER.
func (f *File) readEnd(t table, key string) []gatewayOf {
	name, chosen, one := strings.Cut(t.text(key), "/")
	if !t.has(key) {
		t.refuse("this link lacks %s: a link says which site dials (from) and which listens (to)", key)
	}
	site, err := f.Find(name)
	if err != nil {
		t.at(key).refuse("%w", err)
		return nil
	}
	gateways := slices.DeleteFunc(f.gatewaysOf(site), func(g gatewayOf) bool {
		return one && chosen != strconv.Itoa(g.index+1) && !strings.EqualFold(chosen, f.Sites[site].gateways[g.index].Name)
	})
	if len(gateways) == 0 {
		t.at(key).refuse("site %q has no gateway %.60q: give a host among its gateways, or a position there from 1", name, chosen)
	}
	return gateways
}

func readWay(t table) Link {
	link := Link{SSH: readMachine(t.at("ssh"), t.text("ssh")), place: t.place}
	address := t.text("address")
	if address == "" {
		return link
	}
	host, port := address, ""
	if h, p, err := net.SplitHostPort(address); err == nil {
		host, port = h, p
	}
	number, err := strconv.ParseUint(cmp.Or(port, "1"), 10, 16)
	hosts, hostErr := hostfile.ParseList(host)
	if err != nil || number == 0 || hostErr != nil || hosts[0].Name != strings.Trim(host, "[]") {
		t.at("address").refuse("%.70q is not an address such as gate.example.org:7000, with a port from 1 to 65535", address)
		return link
	}
	if link.Host = hosts[0].Name; port != "" {
		link.Port = int(number)
	}
	return link
}

func (f *File) listenOn(t table, gateway, port int) {
	g := &f.Gateways[gateway]
	if g.Port = cmp.Or(g.Port, port); port != 0 && port != g.Port {
		t.refuse("%s already listens on port %d, and takes all its links on one port", f.Plan.Describe(gateway), g.Port)
	}
}

func (f *File) checkPlan(top table) {
	err := f.Plan.Check()
	if cut, ok := errors.AsType[*route.UnreachableError](err); ok {
		lonely := cut.To
		if len(f.Plan.GatewaysOf(cut.From)) == 0 && len(f.Plan.GatewaysOf(cut.To)) > 0 {
			lonely = cut.From
		}
		f.Sites[lonely].place.refuse("site %q is unreachable: %w", f.Sites[lonely].Name, err)
	} else if err != nil {
		top.refuse("%w", err)
	}
}

// CheckApart returns an error unless sites that start by themselves can find each other.
func (f *File) CheckApart() error {
	for i, link := range f.Links {
		listener := f.Plan.Links[i].Listener
		switch g := f.Gateways[listener]; {
		case link.Implied:
			return link.place.errorf(`sites that start apart need a [[link]] that says where they meet, as in from = "%s", to = "%s", address = "gate.example.org:7000"`,
				f.Sites[1].Name, f.Sites[0].Name)
		case g.Port == 0:
			return link.place.errorf("sites that start apart need a port for this link: give address = \"HOST:PORT\"")
		case link.Host == "" && g.Host.Name == "" && link.SSH.Name == "":
			return link.place.errorf("the host of %s is not known before it starts: give this link an address", f.Plan.Describe(listener))
		}
	}
	joined := f.Plan.Joined(nil)
	for site := 1; site < len(f.Sites); site++ {
		if !joined(0, site) {
			return f.Sites[site].Errorf("to start apart it needs links that lead to the first site; a direct link counts if it has a port")
		}
	}
	return nil
}
