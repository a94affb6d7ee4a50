package job

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi"
)

// HasLibfabric says whether this build can load libfabric.
const HasLibfabric = ofi.Available

var (
	libfabric       = network{name: "ofi", new: ofi.New, reaches: sameFabric}
	libfabricIfFast = network{name: libfabric.name, new: newFabricIfFast, reaches: sameFabric}

	// The map of a hop has a number for every member that could ever attach, so its size says nothing.
	libfabricHop = network{name: libfabric.name, new: ofi.Options{Peers: 1}.New}

	// A fabric ends with its site, also where the next is reached without gateways.
	socketsToOtherSites = network{name: sockets.name, new: newSocketsIfSites, reaches: func(id transport.Identity, _ []byte, peer placement.Process, _ []byte) bool {
		return !sameSite(id, peer)
	}}
)

// errUnused is how a network that was not asked for by name stays out of a process.
var errUnused = errors.New("the network is not used")

func sameFabric(id transport.Identity, own []byte, peer placement.Process, address []byte) bool {
	return sameSite(id, peer) && ofi.Reaches(own, address)
}

func sameSite(id transport.Identity, peer placement.Process) bool {
	return id.Map.BlockOf(id.Self).Site == id.Map.BlockOf(peer).Site
}

func newSocketsIfSites(id transport.Identity, values settings.Values) (transport.Transport, error) {
	site := id.Map.BlockOf(id.Self).Site
	if !slices.ContainsFunc(id.Map.Blocks(), func(b placement.Block) bool { return b.Site != site }) {
		return nil, errUnused
	}
	return sockets.new(id, values)
}

// newFabricIfFast joins hosts by a hardware provider if there is one, or by the provider that the settings name.
func newFabricIfFast(id transport.Identity, values settings.Values) (transport.Transport, error) {
	named := settings.OFIProvider.Get(values) != ""
	if len(id.Map.Hosts()) == 1 || !named && (settings.Encrypt.Get(values) || !hasAdapter()) {
		return nil, errUnused
	}
	t, err := ofi.Options{HardwareOnly: true}.New(id, values)
	if err == nil || named {
		return t, err
	}
	if !errors.Is(err, ofi.ErrAbsent) {
		fmt.Fprintf(os.Stderr, "navette: %s uses TCP between hosts: %v\n", id.Map.Describe(id.Self), err)
	}
	return nil, errUnused
}

// hasAdapter spares other hosts the loading of libfabric, which can take a third of a second.
// Linux lists the adapters of EFA and Omni-Path with those of InfiniBand.
func hasAdapter() bool {
	return slices.ContainsFunc([]string{"infiniband", "cxi", "gni"}, func(class string) bool {
		adapters, _ := os.ReadDir("/sys/class/" + class)
		return len(adapters) > 0
	})
}

// connectAtStart sets up all peers, if the settings ask for that.
func connectAtStart(p *engine.Process) error {
	if settings.OFIConnect.Get(p.Settings()) != "start" {
		return nil
	}
	m := p.Map()
	for i := 1; i < m.Processes(); i++ {
		// Each begins with its neighbour, so that not all call on one.
		peer := m.Process((int(p.Self().Index) + i) % m.Processes())
		if m.BlockOf(peer).Site != m.BlockOf(p.Self()).Site {
			continue
		}
		first, _ := m.RanksOf(peer)
		for _, vci := range p.VCIs() {
			if _, err := vci.ConnTo(peer.Job.Endpoint(first), ""); err != nil && !p.Survives() {
				return fmt.Errorf("cannot set up %s: %w", m.Describe(peer), err)
			}
		}
	}
	return nil
}
