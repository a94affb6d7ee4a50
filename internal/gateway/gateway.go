// Package gateway forwards circuits between the members of one site and the
// gateways of other sites.
package gateway

import (
	"context"
	"errors"
	"net"

	"github.com/navette-mpi/navette/internal/route"
	"github.com/navette-mpi/navette/internal/settings"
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

	// Notify, if set, hears of links that come and go. It is called from any
	// goroutine. A nil error means that the link is up.
	Notify func(link int, err error)
}

// A Gateway runs until it is closed.
type Gateway struct{ entrance route.Entrance }

// Start starts a gateway and returns at once; links come up as their other ends appear.
func Start(Config) (*Gateway, error) { return nil, errors.ErrUnsupported }

// Entrance returns what the members of the site need to use this gateway.
func (g *Gateway) Entrance() route.Entrance { return g.entrance }

// Close passes on what the gateway still holds, for a few seconds at most, and stops it.
func (g *Gateway) Close() error { return nil }
