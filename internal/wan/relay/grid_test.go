package relay

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/tcp"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
	gateways "github.com/navette-mpi/navette/internal/wan/gateway"
	"github.com/navette-mpi/navette/internal/wan/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// planOf takes the site of each gateway, and links as dialer, listener and cost.
func planOf(sites []int, links ...[3]int) route.Plan {
	plan := route.Plan{Loopback: true}
	for i, site := range sites {
		plan.Gateways = append(plan.Gateways, route.Gateway{Site: site, Host: fmt.Sprint("gw", i)})
		if site == len(plan.Sites) {
			plan.Sites = append(plan.Sites, string(rune('a'+site)))
		}
	}
	for _, l := range links {
		plan.Links = append(plan.Links, route.Link{Dialer: l[0], Listener: l[1], Cost: l[2]})
	}
	return plan
}

func onePair() route.Plan { return planOf([]int{0, 1}, [3]int{1, 0, 1}) }

func twoPairs() route.Plan { return planOf([]int{0, 0, 1, 1}, [3]int{2, 0, 1}, [3]int{3, 1, 1}) }

// triangle has a cheap link from a to b, and a way round by c.
func triangle() route.Plan {
	return planOf([]int{0, 1, 2}, [3]int{1, 0, 1}, [3]int{0, 2, 1}, [3]int{1, 2, 1})
}

// A grid is a plan whose gateways run, with links that a test can cut.
type grid struct {
	t        *testing.T
	access   route.Access
	values   settings.Values
	gateways []*gateways.Gateway
	ports    []*net.TCPListener
	wrap     func(net.Conn) net.Conn // the dialer's end of each link

	mu      sync.Mutex
	sockets map[string][]*net.TCPConn // by nameOf a link
	barred  map[string]bool
}

func newGrid(t *testing.T, plan route.Plan) *grid {
	values, err := settings.Parse(map[string]string{"spin": "0s"})
	if err != nil {
		t.Fatal(err)
	}
	g := &grid{
		t: t, values: values, wrap: opaque, gateways: make([]*gateways.Gateway, len(plan.Gateways)),
		sockets: map[string][]*net.TCPConn{}, barred: map[string]bool{},
	}
	for range plan.Gateways {
		port, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { port.Close() })
		g.ports = append(g.ports, port)
	}
	for i, l := range plan.Links {
		plan.Links[i].Address = g.ports[l.Listener].Addr().String()
	}
	g.access = route.Access{Plan: plan, Secret: []byte(rand.Text())}
	return g
}

// opaque hides the socket, as ssh does, so that the gateway leaves it open to be cut.
func opaque(conn net.Conn) net.Conn { return struct{ net.Conn }{conn} }

func (g *grid) hop(id transport.Identity) (transport.Transport, error) { return tcp.New(id, g.values) }

func (g *grid) config(index int) gateways.Config {
	return gateways.Config{Plan: g.access.Plan, Self: index, Secret: g.access.Secret, Settings: g.values, Listener: g.ports[index], Dial: g.dial}
}

func (g *grid) startWith(config gateways.Config) {
	started, err := gateways.Start(config, "tcp", g.hop)
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { started.Close() })
	g.gateways[config.Self], g.access.Entrances = started, append(g.access.Entrances, started.Entrance())
}

// start starts the gateways that do not run yet.
func (g *grid) start() *grid {
	for i, running := range g.gateways {
		if running == nil {
			g.startWith(g.config(i))
		}
	}
	return g
}

func nameOf(l route.Link) string { return fmt.Sprint(l.Dialer, ">", l.Listener) }

func (g *grid) dial(ctx context.Context, link route.Link) (net.Conn, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.barred[nameOf(link)] {
		return nil, fmt.Errorf("the test bars link %s", nameOf(link))
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", link.Address)
	if err != nil {
		return nil, err
	}
	g.sockets[nameOf(link)] = append(g.sockets[nameOf(link)], conn.(*net.TCPConn))
	return g.wrap(conn), nil
}

// cut resets a link's connection, losing what is under way.
func (g *grid) cut(link int, barred bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	name := nameOf(g.access.Plan.Links[link])
	for _, socket := range g.sockets[name] {
		_ = socket.SetLinger(0)
		socket.Close()
	}
	g.sockets[name], g.barred[name] = nil, barred
}

// kill ends a gateway without a goodbye on its links.
func (g *grid) kill(gateway int) {
	g.ports[gateway].Close()
	for i, l := range g.access.Plan.Links {
		if l.Touches(gateway) {
			g.cut(i, l.Dialer == gateway)
		}
	}
	g.gateways[gateway].Close()
}

// carried returns the bytes that have crossed a link.
func (g *grid) carried(link int) int64 {
	l := g.access.Plan.Links[link]
	return g.gateways[l.Dialer].Sent(link) + g.gateways[l.Listener].Sent(link)
}

// factory puts the processes of a test's job on the given sites, in turn.
func (g *grid) factory(sites ...int) transporttest.Factory {
	return func(id transport.Identity) (_ transport.Transport, err error) {
		blocks := make([]placement.Block, id.Map.Processes())
		for i := range blocks {
			blocks[i] = placement.Block{Processes: 1, RanksPerProcess: 1, Site: sites[i%len(sites)]}
		}
		if id.Map, err = placement.New(id.Map.Job(), blocks, id.Map.Hosts()); err != nil {
			return nil, err
		}
		return New(id, g.access, g.hop)
	}
}

func (g *grid) job(sites ...int) *transporttest.Job {
	return transporttest.NewJob(g.t, len(sites), g.factory(sites...))
}

// openRails returns how many circuits from has open to a peer.
func openRails(from, to *transporttest.Host) (open int) {
	from.Lock()
	defer from.Unlock()
	if l := from.Transport.(*Transport).links[to.Self]; l != nil {
		for _, n := range l.rails {
			if n.stream != nil {
				open++
			}
		}
	}
	return open
}

type gatewayConfig = gateways.Config

// hurried configures a gateway that soon gives up on a link.
func (g *grid) hurried(index int) gatewayConfig {
	config, err := g.config(index), error(nil)
	if config.Settings, err = settings.Parse(map[string]string{"spin": "0s", "host-timeout": "1s"}); err != nil {
		g.t.Fatal(err)
	}
	return config
}

// firstNotice runs one more gateway until it has dialed once.
func (g *grid) firstNotice(config gatewayConfig) error {
	notices := make(chan error, 1)
	config.Listener, config.Dial = nil, nil
	config.Notify = func(_ int, err error) {
		select {
		case notices <- err:
		default:
		}
	}
	started, err := gateways.Start(config, "tcp", g.hop)
	if err != nil {
		g.t.Fatal(err)
	}
	defer started.Close()
	return <-notices
}
