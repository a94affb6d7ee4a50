package gateway

import (
	"net"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/tcp"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
	"github.com/navette-mpi/navette/internal/wan/relay"
	"github.com/navette-mpi/navette/internal/wan/route"
)

func overTCP(id transport.Identity) (transport.Transport, error) {
	return tcp.New(id, settings.Values{})
}

// BenchmarkLatencyWithACore needs only two cores to show a gateway that never
// waits for one. A bounced frame gives work to one party at a time, so each of
// two threads polls two parties, chosen so that every hop changes core.
func BenchmarkLatencyWithACore(b *testing.B) {
	access, gateways := unpolledPair(b)
	direct := transporttest.NewJob(b, 2, overTCP).Hosts
	relayed := transporttest.NewJob(b, 2, func(id transport.Identity) (_ transport.Transport, err error) {
		blocks := []placement.Block{{Processes: 1, RanksPerProcess: 1}, {Processes: 1, RanksPerProcess: 1, Site: 1}}
		if id.Map, err = placement.New(id.Map.Job(), blocks, id.Map.Hosts()); err != nil {
			return nil, err
		}
		return relay.New(id, access, overTCP)
	}).Hosts
	var hop, whole []time.Duration
	for b.Loop() {
		hop = append(hop, bounce(direct, func(int) {})...)
		whole = append(whole, bounce(relayed, func(thread int) {
			g := gateways[1-thread]
			g.mu.Lock()
			g.poll()
			g.mu.Unlock()
		})...)
	}
	oneWay := func(trips []time.Duration) float64 {
		slices.Sort(trips)
		return trips[len(trips)/2].Seconds() * 1e6 / 2
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(oneWay(hop), "direct-µs")
	b.ReportMetric(oneWay(whole), "relayed-µs")
	b.ReportMetric((oneWay(whole)/oneWay(hop)-1)/2, "hops/gateway")
}

func unpolledPair(b *testing.B) (access route.Access, gateways []*Gateway) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		b.Fatal(err)
	}
	access = route.Access{Secret: []byte("secret"), Plan: route.Plan{
		Sites: []string{"a", "b"}, Gateways: []route.Gateway{{Site: 0}, {Site: 1}}, Loopback: true,
		Links: []route.Link{{Dialer: 1, Address: listener.Addr().String(), Cost: 1}},
	}}
	for self, port := range []*net.TCPListener{listener, nil} {
		g, err := startUnpolled(Config{Plan: access.Plan, Self: self, Secret: access.Secret, Listener: port}, "tcp", overTCP)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { g.Close() })
		gateways, access.Entrances = append(gateways, g), append(access.Entrances, g.Entrance())
	}
	return access, gateways
}

// bounce returns the times of a run of round trips. Each host's thread also calls other.
func bounce(hosts []*transporttest.Host, other func(thread int)) (trips []time.Duration) {
	const count = 2000
	header, body := make([]byte, 24), make([]byte, 8)
	var stop atomic.Bool
	await := func(thread int) {
		self := hosts[thread]
		inbox := self.From(hosts[1-thread])
		for polls := 1; len(inbox.Frames) == 0 && !stop.Load(); polls++ {
			self.Poll()
			if other(thread); polls%1000 == 0 {
				runtime.Gosched() // connections are made by goroutines
			}
		}
		inbox.Frames = inbox.Frames[:0]
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for await(1); !stop.Load(); await(1) {
			hosts[1].Send(hosts[0], header, body, false)
		}
	}()
	for range count {
		start := time.Now()
		hosts[0].Send(hosts[1], header, body, false)
		await(0)
		trips = append(trips, time.Since(start))
	}
	stop.Store(true)
	<-stopped
	return trips
}
