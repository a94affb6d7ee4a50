package ofi

import (
	"maps"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
	"github.com/navette-mpi/navette/internal/transport/ofi/libfabric"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	texts = map[string]string
	host  = transporttest.Host
)

// inMemory stands for a provider in tests that need no libfabric.
const inMemory = "memory"

const allModes = "local,virt-addr,allocated,prov-key,endpoint"

// realProviders returns those to test: none in a build without libfabric.
// NAVETTE_OFI_LIBRARY and NAVETTE_TEST_PROVIDERS choose others.
func realProviders() []string {
	if !Available {
		return nil
	}
	if names := os.Getenv("NAVETTE_TEST_PROVIDERS"); names != "" {
		return strings.Split(names, ",")
	}
	return []string{"tcp"}
}

// eachProvider runs a test in memory and on the first real provider.
func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	providers := append([]string{inMemory}, realProviders()...)
	for _, provider := range providers[:min(2, len(providers))] {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func valuesOf(t testing.TB, provider string, given texts) settings.Values {
	all := texts{"ofi-provider": provider}
	if library := os.Getenv(settings.OFILibrary.Variable()); library != "" {
		all[settings.OFILibrary.Name] = library
	}
	maps.Copy(all, given)
	values, err := settings.Parse(all)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// factory makes transports under the strict layer. Each is given to prepare, if that is not nil.
func factory(t testing.TB, provider string, given texts, prepare func(*fabrictest.Strict)) transporttest.Factory {
	values := valuesOf(t, provider, given)
	checker := &fabrictest.Checker{Breach: t.Errorf}
	network := &fabrictest.Network{Modes: fabric.Modes(settings.OFIForce.Get(values)), Seed: 1}
	options := Options{Open: func(config libfabric.Config) (inner fabric.Fabric, err error) {
		if provider == inMemory {
			inner = network.Open()
		} else if inner, err = libfabric.Open(config); err != nil {
			return nil, err
		}
		if got := inner.Info().Modes; got&config.Force != config.Force {
			t.Errorf("modes %05b were forced, and %05b are in force", config.Force, got)
		}
		strict := checker.Wrap(inner)
		if prepare != nil {
			prepare(strict)
		}
		return strict, nil
	}}
	return func(id transport.Identity) (transport.Transport, error) { return options.New(id, values) }
}

func newPair(t testing.TB, provider string, given texts) (job *transporttest.Job, a, b *host) {
	job = transporttest.NewJob(t, 2, factory(t, provider, given, nil))
	return job, job.Hosts[0], job.Hosts[1]
}

// connected returns a flow that has carried a frame.
func connected(from, to *host) *transporttest.Flow {
	flow := from.FlowTo(to)
	flow.Send(1, false)
	flow.Check()
	return flow
}

// tamper changes the strict layer of a host.
func tamper(h *host, change func(*fabrictest.Strict)) {
	h.Lock()
	defer h.Unlock()
	change(h.Transport.(*Transport).fabric.(*fabrictest.Strict))
}

func count(h *host, name string) int {
	h.Lock()
	defer h.Unlock()
	for _, c := range h.Transport.(transport.Counting).Counters() {
		if c.Name == "ofi_"+name {
			return int(c.Value)
		}
	}
	panic("there is no counter " + name)
}

// opening returns the options for a transport on a given fabric.
func opening(f fabric.Fabric) Options {
	return Options{Open: func(libfabric.Config) (fabric.Fabric, error) { return f, nil }}
}
