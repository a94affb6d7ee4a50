package peernet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// bindLoopback listens on IPv4 loopback, or on IPv6 where there is no other.
func (c Config) bindLoopback() ([]*net.TCPListener, Address, error) {
	var first error
	for _, ip := range []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		sockets, port, err := c.bindRange([]IP{{Addr: ip}})
		if err == nil {
			return sockets, Address{port, []IP{{ip, 1}}}, nil
		}
		if first == nil {
			first = err
		}
		if c.usable(ip) {
			break // the ports are at fault
		}
	}
	return nil, Address{}, first
}

// usable reports whether ip can be listened on at all.
func (c Config) usable(ip netip.Addr) bool {
	sockets, _, err := c.bindPort([]IP{{Addr: ip}}, 0)
	closeAll(sockets)
	return err == nil
}

// bindInterfaces listens on the chosen interfaces, or on all.
func (c Config) bindInterfaces() ([]*net.TCPListener, Address, error) {
	local, err := localIPs()
	if err != nil {
		return nil, Address{}, err
	}
	rules := settings.Interfaces.Get(c.Settings)
	chosen, err := choose(local, rules)
	if err != nil {
		return nil, Address{}, err
	}
	bound := []IP{{}}
	if len(rules) > 0 {
		// An IPv6 address is listed before it can be used.
		chosen = slices.DeleteFunc(chosen, func(ip IP) bool { return !c.usable(ip.Addr) })
		if len(chosen) == 0 {
			return nil, Address{}, fmt.Errorf("no address that matches the setting interfaces can be listened on")
		}
		bound = chosen[:min(len(chosen), maxIPs)]
	}
	sockets, port, err := c.bindRange(bound)
	var ips []IP
	for _, ip := range settings.Advertise.Get(c.Settings) {
		ips = append(ips, IP{Addr: ip})
	}
	ips = append(ips, chosen...)
	return sockets, Address{port, ips[:min(len(ips), maxIPs)]}, err
}

// bindRange finds a permitted port that is free on all of ips.
func (c Config) bindRange(ips []IP) (sockets []*net.TCPListener, port uint16, err error) {
	ports := settings.Ports.Get(c.Settings)
	if ports.First == 0 {
		for range 16 { // the port that the system picks on one address may be taken on the next
			if sockets, port, err = c.bindPort(ips, 0); err == nil {
				return sockets, port, nil
			}
		}
		return nil, 0, fmt.Errorf("cannot listen for peers: %w", err)
	}
	count := int(ports.Last-ports.First) + 1
	start := rand.IntN(count) // so that processes that start together rarely collide
	for i := range count {
		if sockets, port, err = c.bindPort(ips, ports.First+uint16((start+i)%count)); err == nil {
			return sockets, port, nil
		}
	}
	return nil, 0, fmt.Errorf("none of the ports %d-%d is free (%w); the setting ports needs one for each process of a host",
		ports.First, ports.Last, err)
}

// bindPort takes the zero IP for all interfaces, and port 0 for any.
func (c Config) bindPort(ips []IP, port uint16) (sockets []*net.TCPListener, _ uint16, _ error) {
	config := net.ListenConfig{KeepAlive: -1, KeepAliveConfig: keepAlive(settings.HostTimeout.Get(c.Settings))}
	config.SetMultipathTCP(false)
	for _, ip := range ips {
		local := net.TCPAddr{IP: ip.AsSlice(), Port: int(port)}
		socket, err := config.Listen(context.Background(), "tcp", local.String())
		if err != nil {
			closeAll(sockets)
			return nil, 0, err
		}
		sockets = append(sockets, socket.(*net.TCPListener))
		port = socket.Addr().(*net.TCPAddr).AddrPort().Port()
	}
	return sockets, port, nil
}

func closeAll(sockets []*net.TCPListener) {
	for _, socket := range sockets {
		socket.Close()
	}
}
