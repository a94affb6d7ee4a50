package launch

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// wiring completes the plan of a site file with what only this launcher knows.
type wiring struct {
	*Sites
	plan  route.Plan
	hosts []hostfile.Host // by gateway
	ports []int           // by gateway; 0 while unknown
}

func (j *Job) wire() *wiring {
	s := j.Sites
	w := &wiring{Sites: s, plan: s.Plan}
	w.plan.Gateways, w.plan.Links = slices.Clone(s.Plan.Gateways), slices.Clone(s.Plan.Links)
	for i, g := range s.Gateways {
		if hosts := s.Layouts[w.siteOf(i)].Hosts; g.Host.Name == "" && len(hosts) > 0 {
			g.Host, w.plan.Gateways[i].Host = hosts[0], hosts[0].Name
		}
		w.hosts, w.ports = append(w.hosts, g.Host), append(w.ports, g.Port)
	}
	w.plan.Loopback = w.onOneMachine()
	here := make([]bool, len(w.hosts))
	for gateway := range here {
		here[gateway] = w.isHere(gateway)
	}
	for i, l := range w.plan.Links {
		// This machine reaches the other, since it starts it. The reverse may not hold.
		if s.Links[i].Implied && here[l.Listener] && !here[l.Dialer] {
			w.plan.Links[i].Dialer, w.plan.Links[i].Listener = l.Listener, l.Dialer
		}
	}
	return w
}

func (w *wiring) siteOf(gateway int) int { return w.plan.Gateways[gateway].Site }

func (w *wiring) isHere(gateway int) bool {
	return !w.behindLogin(w.siteOf(gateway)) && IsLocal(w.hosts[gateway])
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (w *wiring) onOneMachine() bool {
	elsewhere := func(h hostfile.Host) bool { return !IsLocal(h) }
	for site, layout := range w.Layouts {
		if w.behindLogin(site) || slices.ContainsFunc(layout.Hosts, elsewhere) {
			return false
		}
	}
	for i, link := range w.Links {
		called := link.Host
		if called == "" && w.Own != AllSites {
			called = w.hosts[w.plan.Links[i].Listener].Name
		}
		if link.SSH.Name != "" || called != "" && !isLoopback(called) {
			return false
		}
	}
	return !slices.ContainsFunc(w.hosts, elsewhere)
}

// called returns the host that the dialer of a link calls.
func (w *wiring) called(link int) string {
	gateway := w.plan.Links[link].Listener
	switch site, host := w.siteOf(gateway), w.hosts[gateway]; {
	case w.Links[link].Host != "":
		return w.Links[link].Host
	case w.Links[link].SSH.Name != "" || w.plan.Loopback:
		return "127.0.0.1"
	case w.Own == AllSites && isLoopback(host.Name):
		return w.frontEnd(site).Name
	default:
		return host.Name
	}
}

// address returns what the dialer of a link calls, and how the plan writes it.
func (w *wiring) address(link int) (called, written string) {
	port := "*"
	if number := cmp.Or(w.Links[link].Port, w.ports[w.plan.Links[link].Listener]); number != 0 {
		port = strconv.Itoa(number)
	}
	called = net.JoinHostPort(w.called(link), port)
	if ssh := w.Links[link].SSH; ssh.Name != "" {
		return called, called + " through ssh " + strings.TrimPrefix(ssh.User+"@"+ssh.Name, "@")
	}
	return called, called
}

// settle writes the addresses into the plan, and returns the commands of those that ssh reaches.
func (w *wiring) settle() map[string][]string {
	tunnels := map[string][]string{}
	for i, link := range w.Links {
		called, written := w.address(i)
		if w.plan.Links[i].Address = written; link.SSH.Name != "" {
			tunnels[written] = agent.TunnelCommand(w.Shell, control.Target{Name: link.SSH.Name, User: link.SSH.User}, called)
		}
	}
	return tunnels
}

// binding opens a gateway's port no wider than its links need.
func (w *wiring) binding(gateway int) control.BindGateway {
	bind := control.BindGateway{Port: w.ports[gateway], Loopback: true}
	for i, l := range w.plan.Links {
		if l.Listener == gateway {
			called := w.called(i)
			bind.Listens, bind.Loopback = true, bind.Loopback && (called == "127.0.0.1" || strings.EqualFold(called, "localhost"))
		}
	}
	return bind
}

func (w *wiring) shortName(gateway int) string {
	site := w.siteOf(gateway)
	name, siblings := w.plan.Gateways[gateway].Host, w.plan.GatewaysOf(site)
	if name == "" || slices.ContainsFunc(siblings, func(g int) bool { return g != gateway && w.plan.Gateways[g].Host == name }) {
		name = strconv.Itoa(slices.Index(siblings, gateway) + 1)
	}
	return w.plan.Sites[site] + "/" + name
}
