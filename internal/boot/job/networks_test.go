package job

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/shm"
	"github.com/navette-mpi/navette/internal/wan/route"
)

func namesOf(networks []network) string {
	var names []string
	for _, n := range networks {
		names = append(names, n.name)
	}
	return strings.Join(names, " ")
}

func TestTheSettingChoosesTheNetworks(t *testing.T) {
	automatic := map[bool]string{true: "shm ofi tcp", false: "tcp"}[shm.Available]
	for choice, want := range map[string]string{"auto": automatic, "shm": "shm", "tcp": "tcp", "ofi": "ofi tcp"} {
		values, err := settings.Parse(map[string]string{settings.Transport.Name: choice})
		if err != nil {
			t.Fatal(err)
		}
		if got := namesOf(networksFor(values)); got != want {
			t.Errorf("%s: got %s, want %s", choice, got, want)
		}
	}
}

// firstOfThreeSites is process 0 of a job with a process at each site.
func firstOfThreeSites(t *testing.T) transport.Identity {
	var blocks []placement.Block
	for site := range 3 {
		blocks = append(blocks, placement.Block{Processes: 1, RanksPerProcess: 1, Host: site, Site: site})
	}
	world, err := placement.New(1, blocks, []placement.Host{{Name: "a"}, {Name: "b"}, {Name: "c"}})
	if err != nil {
		t.Fatal(err)
	}
	return transport.Identity{Self: world.Process(0), Map: world}
}

// unopened is a transport that is chosen and never used.
type unopened struct {
	transport.Transport
	failure error
}

func (unopened) Address() []byte                                        { return nil }
func (u unopened) Try(context.Context, placement.Process, []byte) error { return u.failure }

// routerTo returns a router whose peers have the named networks, each with its name as the address.
func routerTo(id transport.Identity, networks []network, theirs string) *router {
	var addresses card
	for name := range strings.FieldsSeq(theirs) {
		addresses = addresses.with([]byte(name)).with([]byte(name))
	}
	r := &router{id: id, vcis: 1, networks: networks, warning: new(sync.Once)}
	r.find = func(context.Context, placement.Process) ([]byte, error) { return card{}.with(addresses), nil }
	for range networks {
		r.transports = append(r.transports, unopened{})
	}
	return r
}

func TestTheFirstNetworkThatJoinsTwoProcessesIsTaken(t *testing.T) {
	id := firstOfThreeSites(t)
	networks := []network{sharedMemory, {name: "ofi"}, sockets}
	for _, c := range []struct {
		theirs, asked string
		fabric        error
		want          string
	}{
		{"shm ofi tcp", "", nil, "ofi"},
		{"shm tcp", "", nil, "tcp"},
		{"shm ofi tcp", "tcp", nil, "tcp"},
		{"shm ofi tcp", "", errors.New("no answer"), "tcp"},
		{"shm ofi", "", errors.New("no answer"), "ofi"},
		{"shm ofi tcp", "shm", nil, `transport "shm" is not in use, or does not reach rank 1 on b`},
		{"shm", "", nil, "no transport in use reaches it; set transport to auto"},
	} {
		r := routerTo(id, networks, c.theirs)
		r.transports[1] = unopened{failure: c.fabric}
		_, got, err := r.route(t.Context(), id.Map.Process(1), c.asked)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnotherSiteIsReachedThroughGatewaysUnlessItIsDirect(t *testing.T) {
	id := firstOfThreeSites(t)
	plan := route.Plan{Sites: []string{"a", "b", "c"}, Gateways: []route.Gateway{{Site: 0}, {Site: 2}}, Direct: [][2]int{{0, 1}}}
	r := routerTo(id, acrossSites([]network{sockets}, &route.Access{Plan: plan}, 0), "tcp relay")
	for peer, want := range []string{"tcp", "tcp", "relay"} {
		if _, got, err := r.route(t.Context(), id.Map.Process(peer), ""); string(got) != want {
			t.Errorf("site %d: got %s, %v", peer, got, err)
		}
	}
}

func TestCardThatIsCutShortIsRefused(t *testing.T) {
	whole := card{}.with(make([]byte, 300))
	for length := 1; length <= len(whole); length++ {
		if _, err := whole[:length].fields(nil); (err == nil) != (length == len(whole)) {
			t.Errorf("%d bytes of %d give %v", length, len(whole), err)
		}
	}
}
