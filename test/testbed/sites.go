package testbed

import (
	"fmt"
	"testing"
)

// Site is a Cluster behind a router of its own. All sites have the same private
// subnet and host names. Their hosts may call out, and nothing may call in.
type Site struct {
	Hosts  []*Host
	Router *Host
	Public string // the router's outer address
}

// Sites returns sites of the given sizes, and the host that joins their routers.
func Sites(t testing.TB, sizes ...int) (sites []*Site, internet *Host) {
	t.Helper()
	internet = NewHost(t, "internet")
	internet.Forward()
	for i, size := range sizes {
		hosts := Cluster(t, size+1)
		s := &Site{Hosts: hosts[:size], Router: hosts[size]}
		outer, upstream := Connect(s.Router, fmt.Sprintf("198.18.%d.2/24", i), internet, fmt.Sprintf("198.18.%d.1/24", i))
		s.Public = outer.Addr.String()
		s.Router.Forward()
		s.Router.Run("ip", "route", "add", "default", "via", upstream.Addr.String())
		s.Router.Nft(natRules)
		for _, h := range s.Hosts {
			h.Run("ip", "route", "add", "default", "via", s.Router.Addr().String())
		}
		sites = append(sites, s)
	}
	return sites, internet
}

const natRules = `table ip edge {
	chain arrive { type nat hook prerouting priority dstnat; }
	chain leave { type nat hook postrouting priority srcnat; oifname "eth1" masquerade; }
	chain own { type filter hook input priority 0; iifname "eth1" drop; }
	chain pass { type filter hook forward priority 0; ct status dnat accept; iifname "eth1" ct state != established drop; }
}`

// Open leads a port of the public address to the same port of a host.
func (s *Site) Open(port int, to *Host) {
	to.t.Helper()
	s.Router.Nft(fmt.Sprintf(`add rule ip edge arrive iifname "eth1" tcp dport %d dnat to %s`, port, to.Addr()))
}
