package job

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/trace/record"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/shm"
	"github.com/navette-mpi/navette/internal/transport/tcp"
)

// A network is a kind of transport.
type network struct {
	name string
	new  func(transport.Identity, settings.Values) (transport.Transport, error)

	// reaches says whether a peer can be reached, given both addresses. Nil means always.
	reaches func(id transport.Identity, own []byte, peer placement.Process, address []byte) bool

	amongGateways bool // the job has some, at this site or another
}

var (
	sharedMemory = network{name: "shm", new: shm.New, reaches: func(id transport.Identity, own []byte, peer placement.Process, address []byte) bool {
		return id.Map.BlockOf(id.Self).Host == id.Map.BlockOf(peer).Host && shm.Reaches(own, address)
	}}
	sockets = network{name: "tcp", new: tcp.New}

	// spareSockets lets a job on one host do without TCP, as where loopback is down.
	spareSockets = network{name: sockets.name, new: func(id transport.Identity, values settings.Values) (transport.Transport, error) {
		t, err := tcp.New(id, values)
		if err != nil && len(id.Map.Hosts()) == 1 {
			return nil, errUnused
		}
		return t, err
	}}
)

// networksFor returns the networks that the settings allow, the fastest first.
func networksFor(values settings.Values) []network {
	switch choice := settings.Transport.Get(values); {
	case choice == sharedMemory.name:
		return []network{sharedMemory}
	case choice == libfabric.name:
		return []network{libfabric, socketsToOtherSites}
	case choice == sockets.name || !shm.Available:
		return []network{sockets}
	}
	return []network{sharedMemory, libfabricIfFast, spareSockets}
}

type lookup func(ctx context.Context, peer placement.Process) ([]byte, error)

// start completes config with transports, publishes their card, and only then
// starts the process: until the card is published, id may be incomplete.
func start(config engine.Config, networks []network, id transport.Identity, publish func([]byte) error, find lookup) (*engine.Process, error) {
	var own card
	count, warning := 1+furtherVCIs(config, networks), new(sync.Once)
	if config.Map.Processes() == 1 {
		networks = nil
	}
	var vcis []engine.VCI
	for vci := range count {
		r := &router{id: id, vci: vci, vcis: count, find: find, warning: warning}
		if err := r.open(networks, config.Settings); err != nil {
			return nil, err
		}
		networks, vcis = r.networks, append(vcis, engine.VCI{Transports: r.transports, Route: r.route})
		var addresses card
		for i, n := range networks {
			addresses = addresses.with([]byte(n.name)).with(r.transports[i].Address())
		}
		own = own.with(addresses)
	}
	config.Transports, config.Route, config.FurtherVCIs = vcis[0].Transports, vcis[0].Route, vcis[1:]
	config.SharesMemory = slices.ContainsFunc(networks, func(n network) bool { return n.name == sharedMemory.name })
	if config.Model == nil {
		other := &interJob{id: transport.Identity{Self: id.Self, Map: id.Map}, values: config.Settings, ownJob: config.Route}
		config.InterJob, config.Route = other, other.route
	}
	if err := publish(own); err != nil {
		return nil, err
	}
	record.Arrange(&config)
	return engine.Start(config)
}

// furtherVCIs gives none to a job whose traces, checks, deaths, model or gateways need one engine to see everything.
func furtherVCIs(config engine.Config, networks []network) int {
	values := config.Settings
	if settings.Trace.Get(values) != "" || settings.Check.Get(values) || config.FailureDetector != nil || config.Model != nil ||
		slices.ContainsFunc(networks, func(n network) bool { return n.amongGateways }) {
		return 0
	}
	return settings.VCIs.Get(values)
}

// A router is the engine.Route of one VCI.
type router struct {
	id         transport.Identity
	vci, vcis  int
	networks   []network
	transports []transport.Transport
	find       lookup
	warning    *sync.Once
}

// open makes a transport on each network that is of use.
func (r *router) open(networks []network, values settings.Values) error {
	for _, n := range networks {
		t, err := n.new(r.id, values)
		if errors.Is(err, errUnused) {
			continue
		}
		if err != nil {
			return fmt.Errorf("transport %s: %w", n.name, err)
		}
		r.networks, r.transports = append(r.networks, n), append(r.transports, t)
	}
	return nil
}

// route picks the first network that both processes have and that joins them,
// among those of the given name unless that is empty. One that may fail is tried
// first, if there is another.
func (r *router) route(ctx context.Context, peer placement.Process, name string) (transport.Transport, []byte, error) {
	encoded, err := r.find(ctx, peer)
	if err != nil {
		return nil, nil, err
	}
	all, err := card(encoded).fields(make([]card, 0, 8))
	if err != nil {
		return nil, nil, err
	}
	if len(all) != r.vcis {
		return nil, nil, fmt.Errorf("it has %d further VCIs and this process has %d; give all ranks the same %s, %s and %s",
			len(all)-1, r.vcis-1, settings.VCIs.Variable(), settings.Trace.Variable(), settings.Check.Variable())
	}
	theirs, err := all[r.vci].fields(all[:0])
	if err != nil {
		return nil, nil, err
	}
	var joining []int
	for i, n := range r.networks {
		address, ok := addressOn(n.name, theirs)
		if ok && (name == "" || name == n.name) && (n.reaches == nil || n.reaches(r.id, r.transports[i].Address(), peer, address)) {
			joining = append(joining, i)
		}
	}
	for k, i := range joining {
		t := r.transports[i]
		address, _ := addressOn(r.networks[i].name, theirs)
		if fallible, is := t.(transport.Fallible); is && k+1 < len(joining) {
			if err := fallible.Try(ctx, peer, address); err != nil {
				r.fellBack(ctx, r.networks[joining[k+1]].name, err)
				continue
			}
		}
		return t, address, nil
	}
	if name != "" {
		return nil, nil, fmt.Errorf("transport %q is not in use, or does not reach %s", name, r.id.Map.Describe(peer))
	}
	return nil, nil, fmt.Errorf("no transport in use reaches it; set %s to auto", settings.Transport.Name)
}

// fellBack warns once, unless the peer is dead, which the next network will report.
func (r *router) fellBack(ctx context.Context, next string, cause error) {
	if _, dead := errors.AsType[*peernet.DialError](cause); !dead && ctx.Err() == nil {
		r.warning.Do(func() {
			warn(fmt.Sprintf("%s uses the transport %s where libfabric fails: %v", r.id.Map.Describe(r.id.Self), next, cause))
		})
	}
}

// SharedTypes describes the rings of shared memory to the C fast path.
func SharedTypes() []reflect.Type { return shm.SharedTypes() }

// SharedConstants goes with SharedTypes.
func SharedConstants() map[string]int { return shm.SharedConstants() }
