package job

import (
	"context"
	"net"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/gateway"
	"github.com/navette-mpi/navette/internal/wan/relay"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// hopFor returns the network that joins a site to its gateways, given the name
// of the site's transport.
func hopFor(name string) network {
	if name == libfabric.name {
		return libfabricHop
	}
	return sockets
}

func (n network) asHop(values settings.Values) circuit.Hop {
	return func(id transport.Identity) (transport.Transport, error) { return n.new(id, values) }
}

// hopTo returns the hop that the gateways of a site have chosen.
func hopTo(access route.Access, site int, values settings.Values) circuit.Hop {
	name, own := "", access.Plan.GatewaysOf(site)
	for _, entrance := range access.Entrances {
		if slices.Contains(own, entrance.Gateway) {
			name = entrance.Network
		}
	}
	return hopFor(name).asHop(values)
}

// StartGateway starts a gateway that meets its site over the network that the settings choose.
func StartGateway(config gateway.Config) (*gateway.Gateway, error) {
	hop := hopFor(settings.Transport.Get(config.Settings))
	return gateway.Start(config, hop.name, hop.asHop(config.Settings))
}

// Services are a site's end of byte streams to other sites. A stream is
// authenticated, and outlives any gateway but the last on its way.
type Services interface {
	// Dial connects to a named service of another site. It waits for links to
	// come up and for the service to accept, until ctx ends.
	Dial(ctx context.Context, site int, name string) (net.Conn, error)

	// Listen offers a service. The RemoteAddr of a connection prints the name of the caller's site.
	Listen(name string) net.Listener

	// Close delivers what was written, for a few seconds at most, and ends all streams.
	Close() error
}

// JoinServices attaches to the gateways of a site. One process of each site may, on any of its hosts.
func JoinServices(access route.Access, site int, values settings.Values) (Services, error) {
	services, err := relay.NewServices(access, site, hopTo(access, site, values))
	if err != nil {
		return nil, err
	}
	return services, nil
}

// acrossSites confines networks to the sites that a process reaches directly,
// since elsewhere an address may mean another machine, and adds the relay.
func acrossSites(networks []network, access *route.Access, site int) []network {
	if access == nil {
		return networks
	}
	var confined []network
	for _, n := range networks {
		reaches := n.reaches
		n.reaches = func(id transport.Identity, own []byte, peer placement.Process, address []byte) bool {
			return access.Plan.IsDirect(site, id.Map.BlockOf(peer).Site) && (reaches == nil || reaches(id, own, peer, address))
		}
		n.amongGateways = true
		confined = append(confined, n)
	}
	if len(access.Plan.GatewaysOf(site)) == 0 {
		return confined
	}
	return append(confined, network{
		name: relay.Name,
		new: func(id transport.Identity, values settings.Values) (transport.Transport, error) {
			return relay.New(id, *access, hopTo(*access, site, values))
		},
		reaches: func(id transport.Identity, _ []byte, peer placement.Process, _ []byte) bool {
			return id.Map.BlockOf(peer).Site != site
		},
	})
}
