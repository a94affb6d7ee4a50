package circuit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// A Member is whoever meets others on a site's hop. The gateways are numbered
// first, then the services of each site, and then the processes of the job.
type Member int32

// FirstService returns the services of site 0.
func FirstService(plan *route.Plan) Member { return Member(len(plan.Gateways)) }

// FirstProcess returns process 0.
func FirstProcess(plan *route.Plan) Member { return FirstService(plan) + Member(len(plan.Sites)) }

// A Hop makes the transport between the members of a site and its gateways.
// Only Send is used on its links.
type Hop func(transport.Identity) (transport.Transport, error)

// HopIdentity presents the members to a hop as the processes of a job. That
// job has room for any number, since gateways start before the ranks are placed.
func HopIdentity(plan *route.Plan, self Member, secret []byte) (transport.Identity, error) {
	hosts := []placement.Host{{}} // of all but the gateways
	var blocks []placement.Block
	for _, g := range plan.Gateways {
		if !plan.Loopback {
			hosts = append(hosts, placement.Host{Name: g.Host})
		}
		blocks = append(blocks, placement.Block{Processes: 1, RanksPerProcess: 1, Host: len(hosts) - 1})
	}
	blocks = append(blocks, placement.Block{Processes: placement.MaxRanks - len(blocks), RanksPerProcess: 1})
	layout, err := placement.New(0, blocks, hosts)
	if err != nil {
		return transport.Identity{}, err
	}
	return transport.Identity{Self: layout.Process(int(self)), Map: layout, Secret: secret, Unwatched: true}, nil
}

// Rename puts a member's true name in an error of the hop, which took it for a rank.
func Rename(cause error, hop transport.Identity, member Member, name string) error {
	if rest, ok := strings.CutPrefix(cause.Error(), hop.Map.Describe(hop.Map.Process(int(member)))); ok {
		return errors.New(name + rest)
	}
	return fmt.Errorf("%s is lost: %w", name, cause)
}

// SendHello sends a member's first frame to a gateway.
func SendHello(link transport.Link, ownAddress []byte) {
	link.Send([]byte{byte(kindHello)}, ownAddress, false)
}

// IsHello reports whether a frame is a hello, whose body is the sender's address on the hop.
func IsHello(header []byte) bool { return len(header) == 1 && kind(header[0]) == kindHello }
