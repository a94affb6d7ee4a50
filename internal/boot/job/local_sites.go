package job

import (
	"crypto/rand"
	"errors"
	"net"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/wan/gateway"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// startGateways starts all gateways of a plan on loopback, at addresses of its own choice.
func (l *Local) startGateways(plan *route.Plan, values settings.Values) (_ *route.Access, err error) {
	if plan == nil {
		return nil, nil
	}
	if err := plan.Check(); err != nil {
		return nil, err
	}
	access := &route.Access{Plan: *plan, Secret: []byte(rand.Text())}
	access.Plan.Links, access.Plan.Loopback = slices.Clone(plan.Links), true
	listeners := make([]*net.TCPListener, len(plan.Gateways))
	defer func() {
		if err != nil {
			for _, listener := range listeners {
				listener.Close() // harmless if nil or closed
			}
			err = errors.Join(err, l.closeGateways())
		}
	}()
	for i, link := range plan.Links {
		if listeners[link.Listener] == nil {
			if listeners[link.Listener], err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
				return nil, err
			}
		}
		access.Plan.Links[i].Address = listeners[link.Listener].Addr().String()
	}
	for i, listener := range listeners {
		g, err := StartGateway(gateway.Config{Plan: access.Plan, Self: i, Secret: access.Secret, Settings: values, Listener: listener})
		if err != nil {
			return nil, err
		}
		l.Gateways, access.Entrances = append(l.Gateways, g), append(access.Entrances, g.Entrance())
	}
	return access, nil
}

func (l *Local) closeGateways() (err error) {
	for _, g := range l.Gateways {
		err = errors.Join(err, g.Close())
	}
	return err
}
