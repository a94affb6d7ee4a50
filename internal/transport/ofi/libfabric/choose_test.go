package libfabric

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

func TestChoiceOfProviderAndDomain(t *testing.T) {
	ip := netip.MustParseAddr
	plain := []offer{{"shm", "shm", netip.Addr{}}, {"tcp;ofi_rxm", "eth0", ip("10.0.0.1")}, {"tcp;ofi_rxm", "lo", ip("127.0.0.1")}}
	cluster := append([]offer{{"verbs;ofi_rxm", "mlx5_0", ip("10.1.0.1")}, {"verbs;ofi_rxm", "mlx5_1", ip("10.2.0.1")}}, plain...)
	cray := append(cluster[:len(cluster):len(cluster)], offer{"cxi", "cxi0", netip.Addr{}})
	loopback := []netip.Addr{ip("127.0.0.1")}
	for _, c := range []struct {
		offers []offer
		config Config
		want   string // the domain, or part of the error
		absent bool
	}{
		{plain, Config{IPs: loopback}, "lo", false},
		{plain, Config{IPs: []netip.Addr{ip("10.0.0.1"), ip("127.0.0.1")}}, "eth0", false},
		{plain, Config{Provider: "SHM"}, "shm", false},
		{plain, Config{Domain: "eth0", IPs: loopback}, "eth0", false},
		{cluster, Config{HardwareOnly: true}, "mlx5_0", false},
		{cluster, Config{Domain: "mlx5_1"}, "mlx5_1", false},
		{cluster, Config{Provider: "tcp;ofi_rxm", HardwareOnly: true, IPs: loopback}, "lo", false},
		{cray, Config{IPs: loopback}, "cxi0", false},
		{plain, Config{HardwareOnly: true}, "no provider cxi or efa or verbs", true},
		{plain, Config{Provider: "efa"}, "it has shm, tcp;ofi_rxm", true},
		{nil, Config{}, "it has none", true},
		{cluster, Config{Domain: "ib0"}, "provider verbs has no domain ib0; it has mlx5_0, mlx5_1", false},
		{plain, Config{IPs: []netip.Addr{ip("10.9.9.9")}}, "set ofi-domain to one of eth0, lo", false},
	} {
		i, err := c.config.choose(c.offers)
		if err == nil && c.offers[i].domain != c.want || err != nil && !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrAbsent) != c.absent {
			t.Errorf("%+v gives offer %d and %v; want %q", c.config, i, err, c.want)
		}
	}
}
