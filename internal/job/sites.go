package job

import (
	"context"
	"errors"
	"net"

	"github.com/navette-mpi/navette/internal/gateway"
	"github.com/navette-mpi/navette/internal/route"
	"github.com/navette-mpi/navette/internal/settings"
)

// StartGateway starts a gateway that meets its site over the network that the settings choose.
func StartGateway(config gateway.Config) (*gateway.Gateway, error) { return gateway.Start(config) }

// Services are a site's end of byte streams to other sites. A stream is
// authenticated, and outlives any gateway but the last on its way.
type Services interface {
	// Dial connects to a named service of another site. It waits for links to
	// come up and for the service to listen, until ctx ends.
	Dial(ctx context.Context, site int, name string) (net.Conn, error)

	// Listen offers a service. The RemoteAddr of a connection prints the name of the caller's site.
	Listen(name string) net.Listener

	// Close delivers what was written, for a few seconds at most, and ends all streams.
	Close() error
}

// JoinServices attaches to the gateways of a site. One process of each site may, on any of its hosts.
func JoinServices(route.Access, int, settings.Values) (Services, error) {
	return nil, errors.ErrUnsupported
}
