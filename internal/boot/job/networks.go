package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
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
}

var (
	sharedMemory = network{"shm", shm.New, func(id transport.Identity, own []byte, peer placement.Process, address []byte) bool {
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

// A card holds a process's address on each network, by name.
type card map[string][]byte

type lookup func(ctx context.Context, peer placement.Process) ([]byte, error)

// start completes config with transports, publishes their card, and only then
// starts the process: until the card is published, id may be incomplete.
func start(config engine.Config, networks []network, id transport.Identity, publish func([]byte) error, find lookup) (*engine.Process, error) {
	if config.Map.Processes() == 1 {
		networks = nil
	}
	wanted := networks
	networks = nil
	for _, n := range wanted {
		t, err := n.new(id, config.Settings)
		if errors.Is(err, errUnused) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("transport %s: %w", n.name, err)
		}
		networks, config.Transports = append(networks, n), append(config.Transports, t)
		config.SharesMemory = config.SharesMemory || n.name == sharedMemory.name
	}
	config.Route = router{id, networks, config.Transports, find, new(sync.Once)}.route
	if config.Model == nil {
		other := &interJob{id: transport.Identity{Self: id.Self, Map: id.Map}, values: config.Settings, ownJob: config.Route}
		config.InterJob, config.Route = other, other.route
	}
	own := card{}
	for i, n := range networks {
		own[n.name] = config.Transports[i].Address()
	}
	encoded, err := json.Marshal(own)
	if err == nil {
		err = publish(encoded)
	}
	if err != nil {
		return nil, err
	}
	record.Arrange(&config)
	return engine.Start(config)
}

type router struct {
	id         transport.Identity
	networks   []network
	transports []transport.Transport
	find       lookup
	warning    *sync.Once
}

// route picks the first network that both processes have and that joins them,
// among those of the given name unless that is empty. One that may fail is tried
// first, if there is another.
func (r router) route(ctx context.Context, peer placement.Process, name string) (transport.Transport, []byte, error) {
	encoded, err := r.find(ctx, peer)
	if err != nil {
		return nil, nil, err
	}
	var theirs card
	if err := json.Unmarshal(encoded, &theirs); err != nil {
		return nil, nil, fmt.Errorf("its addresses are unreadable: %w", err)
	}
	var joining []int
	for i, n := range r.networks {
		address, ok := theirs[n.name]
		if ok && (name == "" || name == n.name) && (n.reaches == nil || n.reaches(r.id, r.transports[i].Address(), peer, address)) {
			joining = append(joining, i)
		}
	}
	for k, i := range joining {
		t, address := r.transports[i], theirs[r.networks[i].name]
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
func (r router) fellBack(ctx context.Context, next string, cause error) {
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
