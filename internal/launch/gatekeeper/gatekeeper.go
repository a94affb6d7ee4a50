// Package gatekeeper is the process around a gateway: it takes the launcher's
// orders, opens the port, and dials links through ssh.
package gatekeeper

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/wan/gateway"
)

// terminationWait is how long a gateway that got SIGTERM waits to hear that the
// whole job did, as at a scheduler's time limit. Then the ranks still need it.
const terminationWait = 2 * time.Second

type keeper struct {
	parent      agent.Parent
	terminating atomic.Bool

	mu       sync.Mutex
	self     control.Target
	settings settings.Values
	listener *net.TCPListener
	gateway  *gateway.Gateway
}

// Serve runs a gateway for the launcher at the other end of in and out, until that hangs up.
func Serve(in io.Reader, out io.WriteCloser) error {
	parent, err := agent.GreetParent(in, out)
	if err != nil {
		return err
	}
	defer parent.Close()
	k := &keeper{parent: parent}
	defer k.close()
	terminated := make(chan struct{}, 1)
	defer agent.OutliveSignals(func() {
		time.AfterFunc(terminationWait, func() { terminated <- struct{}{} })
	})()
	for ended := parent.Obey(k.obey); ; {
		select {
		case err := <-ended:
			return err
		case <-terminated:
			if !k.terminating.Load() {
				return fmt.Errorf("stopped by SIGTERM")
			}
		}
	}
}

func (k *keeper) obey(m control.Message) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if routed, ok := m.(control.Routed); ok {
		m = routed.Message
	}
	var err error
	switch m := m.(type) {
	case control.Setup:
		k.self = m.Self
	case control.BindGateway:
		err = k.bind(m)
	case control.StartGateway:
		err = k.start(m)
	case control.Signal:
		if m.Name == "SIGTERM" {
			k.terminating.Store(true)
		}
	}
	if err != nil {
		k.parent.Send(control.HostFailed{Status: 1, Message: fmt.Sprintf("cannot start %s: %v", k.self.Gateway, err)})
	}
}

func (k *keeper) bind(m control.BindGateway) (err error) {
	if k.settings, err = settings.Parse(m.Settings); err != nil {
		return err
	}
	bound := control.GatewayBound{Gateway: k.self.Host}
	if m.Listens {
		if k.listener, err = listen(m, settings.Ports.Get(k.settings)); err != nil {
			return err
		}
		bound.Port = k.listener.Addr().(*net.TCPAddr).Port
	}
	k.parent.Send(bound)
	return nil
}

// listen takes the port that was asked for, or else the first free one of a range.
func listen(m control.BindGateway, ports settings.PortRange) (listener *net.TCPListener, err error) {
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

func (k *keeper) start(m control.StartGateway) (err error) {
	var states sync.Map // only changes are told, since a link that is down is tried all the time
	k.gateway, err = job.StartGateway(gateway.Config{
		Plan: m.Plan, Self: k.self.Host, Secret: m.Secret, Settings: k.settings, Listener: k.listener,
		Dial: newDialer(m.Tunnels).dial,
		Notify: func(link int, err error) {
			state := control.LinkState{Link: link}
			if err != nil {
				state.Error = err.Error()
			}
			if before, _ := states.Swap(link, state); before != state {
				k.parent.Send(state)
			}
		},
	})
	if err == nil {
		k.parent.Send(control.GatewayReady{Entrance: k.gateway.Entrance()})
	}
	return err
}

func (k *keeper) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.gateway != nil {
		k.gateway.Close()
	}
}
