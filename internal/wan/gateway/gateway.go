// Package gateway forwards circuits between the members of one site and the
// gateways of other sites.
//
// Members reach it over a transport, the hop, of which it is the host. Each of
// its links is one TLS connection. One goroutine polls them all, and passes a
// frame on from the buffer in which it arrived whenever the way is free.
//
// A gateway keeps nothing that is not also kept by the ends of a circuit, so
// it may die at any time. It connects to nothing but the links of its plan.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Config describes one gateway of a plan.
type Config struct {
	Plan     route.Plan
	Self     int    // index in Plan.Gateways
	Secret   []byte // shared by all gateways of the job
	Settings settings.Values

	// Listener takes the links that other gateways dial, all on one port. It
	// may be nil if the plan has none. The gateway closes it.
	Listener *net.TCPListener

	// Dial makes the connection of a link that this gateway dials, and is
	// called again whenever that fails or breaks. Its context bounds the call,
	// not the connection. Nil means TCP to the link's Address.
	Dial func(ctx context.Context, link route.Link) (net.Conn, error)

	// Notify, if set, hears of links that come and go, and of failures to make
	// them. It is called from any goroutine. A nil error means that the link is up.
	Notify func(link int, err error)
}

// A Gateway runs until it is closed.
type Gateway struct {
	config   Config
	plan     *route.Plan
	network  peernet.Config
	listener *peernet.Listener // nil if no link leads here
	entrance route.Entrance

	running  context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup
	closing  sync.Once
	doorbell chan struct{}

	mu       sync.Mutex // guards the rest; it is the lock of the hop's host
	identity transport.Identity
	hop      transport.Transport
	members  map[circuit.Member]*member
	links    map[int]*link
	sockets  *polled.Set[*trunk]
	unsent   []*trunk // that have output or waiting halves
	parked   []*half  // whose way on does not exist yet
	batching bool     // more frames follow the one being forwarded
	budget   *circuit.Budget
	blocks   blockPool
}

// Start starts a gateway that meets its site on the named network. It returns
// at once; links come up as their other ends appear.
func Start(config Config, network string, hop circuit.Hop) (*Gateway, error) {
	g, err := startUnpolled(config, network, hop)
	if err == nil {
		g.workers.Go(g.run)
	}
	return g, err
}

func startUnpolled(config Config, network string, hop circuit.Hop) (*Gateway, error) {
	g := &Gateway{
		config: config, plan: &config.Plan, doorbell: make(chan struct{}, 1),
		members: map[circuit.Member]*member{}, links: map[int]*link{},
		budget: circuit.NewBudget(settings.GatewayMemory.Get(config.Settings)),
	}
	if err := g.prepare(hop); err != nil {
		if config.Listener != nil {
			config.Listener.Close()
		}
		return nil, fmt.Errorf("cannot start a gateway: %w", err)
	}
	g.entrance = route.Entrance{Gateway: config.Self, Network: network, Address: g.hop.Address()}
	g.running, g.stop = context.WithCancel(context.Background())
	g.sockets.Start(g.wake)
	if config.Listener != nil {
		g.listener = g.network.ListenOn(config.Listener)
		g.workers.Go(g.acceptLinks)
	}
	for _, l := range g.links {
		if l.Dialer == config.Self {
			g.workers.Go(l.keepDialing)
		}
	}
	g.workers.Go(g.keepTime)
	return g, nil
}

func (g *Gateway) prepare(hop circuit.Hop) error {
	if err := g.plan.Check(); err != nil {
		return err
	}
	self := g.config.Self
	if self < 0 || self >= len(g.plan.Gateways) || len(g.config.Secret) == 0 {
		return errors.New("it needs a place in the plan, and a secret")
	}
	for i, planned := range g.plan.Links {
		if planned.Listener == self && g.config.Listener == nil {
			return fmt.Errorf("%s dials it, but it has no port", g.plan.Describe(planned.Dialer))
		}
		if planned.Touches(self) {
			g.links[i] = &link{Link: planned, gateway: g, index: i}
		}
	}
	encrypted, err := settings.Parse(map[string]string{settings.Encrypt.Name: "true"})
	if err != nil {
		return err
	}
	g.network = peernet.Config{Self: nameOf(self), Secret: g.config.Secret, Settings: encrypted}
	if g.identity, err = circuit.HopIdentity(g.plan, circuit.Member(self), g.config.Secret); err != nil {
		return err
	}
	if g.hop, err = hop(g.identity); err != nil {
		return err
	}
	if err = g.hop.Start(hopHost{&g.mu, g}); err == nil {
		g.sockets, err = polled.NewSet[*trunk]()
	}
	if err != nil {
		return errors.Join(err, g.hop.Close())
	}
	return nil
}

func nameOf(gateway int) peernet.Name {
	return peernet.Name{Role: peernet.Gateway, Index: int32(gateway)}
}

func (g *Gateway) name() string { return g.plan.Describe(g.config.Self) }

// Entrance returns what the members of the site need to use this gateway.
func (g *Gateway) Entrance() route.Entrance { return g.entrance }

// Sent returns the bytes, before encryption, that this gateway has sent over a link.
func (g *Gateway) Sent(link int) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if l := g.links[link]; l != nil {
		return l.sent
	}
	return 0
}

const (
	lingerLimit = time.Second
	lingerStep  = time.Millisecond
)

// Close passes on what the gateway still holds, for a second at most, and stops it.
func (g *Gateway) Close() (err error) {
	g.closing.Do(func() {
		for deadline := time.Now().Add(lingerLimit); !g.isEmpty() && time.Now().Before(deadline); {
			time.Sleep(lingerStep)
		}
		g.stop()
		if g.listener != nil {
			g.listener.Close()
		}
		g.workers.Wait()
		g.mu.Lock()
		for _, l := range g.links {
			if l.trunk != nil {
				l.trunk.leave()
			}
		}
		g.mu.Unlock()
		g.sockets.Close()
		err = g.hop.Close()
	})
	return err
}

func (g *Gateway) isEmpty() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	empty := !g.poll() && g.blocks.used == 0
	for _, l := range g.links {
		empty = empty && (l.trunk == nil || len(l.trunk.out) == 0)
	}
	return empty
}
