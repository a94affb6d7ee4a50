package agent

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/wan/gateway"
)

// terminationWait is how long a gateway that got SIGTERM waits to hear that the
// whole job did, as at a scheduler's time limit. Then the ranks still need it.
const terminationWait = 2 * time.Second

// gatewayProcess takes the launcher's orders for a gateway, opens its port, and dials its links.
type gatewayProcess struct {
	parent      *link
	terminating atomic.Bool

	mu       sync.Mutex
	self     control.Target
	settings settings.Values
	listener *net.TCPListener
	gateway  *gateway.Gateway
}

// ServeGateway runs a gateway for the launcher at the other end of in and out, until that hangs up.
func ServeGateway(in io.Reader, out io.WriteCloser) error {
	parent, err := greetedLink(in, out)
	if err != nil {
		return err
	}
	defer parent.close()
	g := &gatewayProcess{parent: parent}
	defer g.close()
	terminated := make(chan struct{}, 1)
	defer OutliveSignals(func() {
		time.AfterFunc(terminationWait, func() { terminated <- struct{}{} })
	})()
	for ended := parent.followParent(g.fromParent); ; {
		select {
		case err := <-ended:
			return err
		case <-terminated:
			if !g.terminating.Load() {
				return errors.New("stopped by SIGTERM")
			}
		}
	}
}

func (g *gatewayProcess) fromParent(m control.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if routed, ok := m.(control.Routed); ok {
		m = routed.Message
	}
	var err error
	switch m := m.(type) {
	case control.Setup:
		g.self = m.Self
	case control.BindGateway:
		err = g.bind(m)
	case control.StartGateway:
		err = g.start(m)
	case control.Signal:
		if m.Name == "SIGTERM" {
			g.terminating.Store(true)
		}
	}
	if err != nil {
		g.parent.send(control.HostFailed{Status: 1, Message: fmt.Sprintf("cannot start %s: %v", g.self.Gateway, err)})
	}
}

func (g *gatewayProcess) bind(m control.BindGateway) (err error) {
	if g.settings, err = settings.Parse(m.Settings); err != nil {
		return err
	}
	bound := control.GatewayBound{Gateway: g.self.Host}
	if m.Listens {
		if g.listener, err = listenForLinks(m, settings.Ports.Get(g.settings)); err != nil {
			return err
		}
		bound.Port = g.listener.Addr().(*net.TCPAddr).Port
	}
	g.parent.send(bound)
	return nil
}

// listenForLinks takes the port that was asked for, or else the first free one of a range.
func listenForLinks(m control.BindGateway, ports settings.PortRange) (listener *net.TCPListener, err error) {
	first, last := int(ports.First), int(ports.Last)
	if m.Port != 0 {
		first, last = m.Port, m.Port
	}
	var address net.TCPAddr
	if m.Loopback {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	for address.Port = first; address.Port <= last && listener == nil; address.Port++ {
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: address.IP, Port: address.Port})
	}
	return listener, err
}

func (g *gatewayProcess) start(m control.StartGateway) (err error) {
	var states sync.Map // only changes are told, since a link that is down is tried all the time
	g.gateway, err = job.StartGateway(gateway.Config{
		Plan: m.Plan, Self: g.self.Host, Secret: m.Secret, Settings: g.settings, Listener: g.listener,
		Dial: newDialer(m.Tunnels).dial,
		Notify: func(link int, err error) {
			state := control.LinkState{Link: link}
			if err != nil {
				state.Error = err.Error()
			}
			if before, _ := states.Swap(link, state); before != state {
				g.parent.send(state)
			}
		},
	})
	if err == nil {
		g.parent.send(control.GatewayReady{Entrance: g.gateway.Entrance()})
	}
	return err
}

func (g *gatewayProcess) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gateway != nil {
		g.gateway.Close()
	}
}
