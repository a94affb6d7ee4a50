package gateway

import (
	"net"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/inproc"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// row is sites a, b and c, each dialing the one before.
func row() Config {
	return Config{Secret: []byte("secret"), Plan: route.Plan{
		Sites: []string{"a", "b", "c"}, Gateways: []route.Gateway{{Site: 0}, {Site: 1}, {Site: 2}}, Loopback: true,
		Links: []route.Link{{Dialer: 1, Listener: 0, Cost: 1}, {Dialer: 2, Listener: 1, Cost: 1}},
	}}
}

type outcome struct {
	circuit.Handler
	reason *circuit.Reason
}

func (o *outcome) Closed(reason circuit.Reason) { o.reason = &reason }

// A client is a member that speaks for itself, over a hop that is not TCP.
type client struct {
	sync.Mutex
	port     *circuit.Port
	doorbell clock.Signal
}

func (c *client) Receiver(placement.Process) transport.Receiver { return c }
func (c *client) Deliver(header, body []byte)                   { _ = c.port.Handle(header, body) }
func (c *client) Land([]byte, int) transport.Sink               { return nil }
func (c *client) Lost(error)                                    {}
func (c *client) Wake()                                         { c.doorbell.Wake() }

func TestOnlyPathsOfThePlanAreForwarded(t *testing.T) {
	config, fabric := row(), new(inproc.Network)
	var err error
	if config.Listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		t.Fatal(err)
	}
	if config.Settings, err = settings.Parse(map[string]string{"host-timeout": "20ms"}); err != nil {
		t.Fatal(err)
	}
	g, err := Start(config, "inproc", fabric.New)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()

	self := circuit.FirstProcess(&config.Plan)
	identity, _ := circuit.HopIdentity(&config.Plan, self, config.Secret)
	hop, err := fabric.New(identity)
	c := &client{doorbell: clock.Real{}.NewSignal()}
	if err != nil || hop.Start(c) != nil {
		t.Fatal(err)
	}
	defer hop.Close()
	c.Lock()
	link := hop.Open(identity.Map.Process(0), g.Entrance().Address)
	circuit.SendHello(link, hop.Address())
	c.Unlock()
	c.port = circuit.NewPort(circuit.PortConfig{Send: func(header, body []byte) { link.Send(header, body, false) }, Odd: true, Budget: circuit.NewBudget(0)})

	for name, test := range map[string]struct {
		request circuit.Request
		want    circuit.Code
	}{
		"a sound request":      {circuit.Request{From: self, Links: []int{0, 1}}, circuit.Absent},
		"another's name":       {circuit.Request{From: self + 1, Links: []int{0}}, circuit.Refused},
		"another's gateway":    {circuit.Request{From: self, Gateway: 1, Links: []int{1}}, circuit.Refused},
		"no link":              {circuit.Request{From: self}, circuit.Refused},
		"an unknown link":      {circuit.Request{From: self, Links: []int{7}}, circuit.Refused},
		"a link of other ends": {circuit.Request{From: self, Links: []int{1}}, circuit.Refused},
		"a loop":               {circuit.Request{From: self, Links: []int{0, 0}}, circuit.Refused},
	} {
		var got outcome
		c.Lock()
		c.port.Open(test.request.Encode(), &got)
		for got.reason == nil {
			if !hop.Poll() && hop.Arm() {
				c.Unlock()
				c.doorbell.Park()
				c.Lock()
			}
		}
		c.Unlock()
		if got.reason.Code != test.want {
			t.Errorf("%s: closed with %+v; want code %d", name, *got.reason, test.want)
		}
	}
}

func TestABadConfigurationIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"it has no port":      func(*Config) {},
		"a secret":            func(c *Config) { c.Secret = nil },
		"a place in the plan": func(c *Config) { c.Self = 3 },
		"no link or chain":    func(c *Config) { c.Plan.Links = c.Plan.Links[:1] },
	} {
		config := row()
		spoil(&config)
		if _, err := Start(config, "inproc", new(inproc.Network).New); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
