package ofi

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

var paths = []string{"mailbox", "pool", "get", "put"}

// pathOf returns the paths whose counters grow while send runs.
func pathOf(h *host, send func()) (taken []string) {
	var before []int
	for _, path := range paths {
		before = append(before, count(h, path+"_sends"))
	}
	send()
	for i, path := range paths {
		for range count(h, path+"_sends") - before[i] {
			taken = append(taken, path)
		}
	}
	return taken
}

func TestPathChangesAtEachThreshold(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		pool, get := 16<<10, 4<<20
		if provider == "tcp" || provider == "net" {
			pool, get = 64<<10, 1<<20
		}
		for _, c := range []struct {
			given      texts
			thresholds []int
		}{{nil, []int{8 << 10, pool, get}}, {small, []int{256, 4 << 10, 32 << 10}}} {
			_, a, b := newPair(t, provider, c.given)
			flow := connected(a, b)
			for i, threshold := range c.thresholds {
				for size, want := range map[int]string{threshold - 1: paths[i], threshold: paths[i], threshold + 1: paths[i+1]} {
					if got := pathOf(a, func() { flow.Stream(size, transporttest.Contiguous) }); !slices.Equal(got, []string{want}) {
						t.Errorf("a stream of %d bytes took %v; want %s", size, got, want)
					}
					if size > a.Path(b).MaxBody {
						continue
					}
					if got := pathOf(a, func() { flow.Send(size, false) }); !slices.Equal(got, []string{want}) {
						t.Errorf("a frame of %d bytes took %v; want %s", size, got, want)
					}
				}
			}
			flow.Check()
			if staged := count(a, "staged_chunks") + count(b, "staged_chunks"); staged > 0 {
				t.Errorf("%d chunks of contiguous bodies went through buffers", staged)
			}
		}
	})
}

func TestPeersWithUnlikeLimitsUseTheLesser(t *testing.T) {
	network, checker := new(fabrictest.Network), &fabrictest.Checker{Breach: t.Errorf}
	job := transporttest.NewJob(t, 2, func(id transport.Identity) (transport.Transport, error) {
		return opening(checker.Wrap(network.Open())).New(id, valuesOf(t, inMemory, []texts{small, nil}[id.Self.Index]))
	})
	transporttest.Exchange(job, 3, 200, func() {})
	if got := job.Hosts[1].Path(job.Hosts[0]).MaxBody; got != 4<<10 {
		t.Errorf("the larger side sends bodies of %d bytes", got)
	}
}

func TestMemoryFollowsThePeersInUse(t *testing.T) {
	for processes, mailbox := range map[int]int{3: 8192, 512: 8192, 513: 4096, 4096: 1024, 16384: 256, 100_000: 256} {
		layout, err := placement.New(1, []placement.Block{{Processes: processes, RanksPerProcess: 1}}, []placement.Host{{Name: "localhost"}})
		if err != nil {
			t.Fatal(err)
		}
		made, err := factory(t, inMemory, nil, nil)(transport.Identity{Self: layout.Process(0), Map: layout, Secret: []byte(rand.Text())})
		if err != nil {
			t.Fatal(err)
		}
		tr := made.(*Transport)
		if bytes := tr.bufferBytes(); tr.own.Mailbox != mailbox || bytes > 64*mailbox+300_000 {
			t.Errorf("in a job of %d, mailboxes hold %d bytes and buffers %d; want %d", processes, tr.own.Mailbox, bytes, mailbox)
		}
		if err := tr.Close(); err != nil {
			t.Error(err)
		}
	}

	job := transporttest.NewJob(t, 6, factory(t, inMemory, nil, nil))
	hub, idle := job.Hosts[0], job.Hosts[5]
	atStart := count(idle, "buffer_bytes")
	for i, peer := range job.Hosts[1:5] {
		before := count(hub, "buffer_bytes")
		connected(hub, peer)
		if grown := count(hub, "buffer_bytes") - before; count(hub, "peers") != i+1 || grown <= 0 || grown > 1<<20 {
			t.Errorf("peer %d makes %d peers, and costs %d bytes", i+1, count(hub, "peers"), grown)
		}
	}
	if count(idle, "peers") != 0 || count(idle, "buffer_bytes") != atStart {
		t.Error("a process that nobody talks to has set something up")
	}
}

func TestSendsQueueInOrderWithoutCredit(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		_, a, b := newPair(t, provider, small)
		flow := connected(a, b)
		for i := range 300 {
			flow.Send(i*37%4097, false)
			a.Poll()
		}
		a.Lock()
		l := a.Link(b).(*link)
		flying, queued := l.sent-l.acked, l.backlog.Len()
		a.Unlock()
		if flying != 3 || queued < 100 {
			t.Errorf("with 3 credits, %d packets are on their way and %d wait", flying, queued)
		}
		flow.Check()
	})
}

func TestSendsQueueInOrderWithoutBuffers(t *testing.T) {
	job := transporttest.NewJob(t, 4, factory(t, inMemory, smallIn(allModes), nil))
	for _, h := range job.Hosts {
		h.Lock()
		tr := h.Transport.(*Transport)
		for _, p := range []*pool{&tr.sending[mailboxClass], &tr.sending[poolClass], &tr.staging, &tr.granting} {
			p.free = p.free[:min(len(p.free), 1)]
			p.count, p.limit = len(p.free), 1
		}
		h.Unlock()
	}
	transporttest.Exchange(job, 4, 300, func() {})
}

func TestMemoryThatCannotBeRegisteredGoesThroughBuffers(t *testing.T) {
	_, a, b := newPair(t, inMemory, smallIn(allModes))
	flow := connected(a, b)
	b.Landing = transporttest.Scattered
	flow.Stream(100_000, transporttest.Scattered) // so that the buffers exist
	flow.Check()
	b.Landing = transporttest.Contiguous
	for _, h := range []*host{a, b} {
		tamper(h, func(s *fabrictest.Strict) { s.Refuse = func([]byte) bool { return true } })
	}
	before := count(b, "staged_chunks")
	if got := pathOf(a, func() { flow.Stream(20_000, transporttest.Contiguous) }); !slices.Equal(got, []string{"put"}) {
		t.Errorf("it took %v", got)
	}
	flow.Check()
	if got := count(b, "staged_chunks") - before; got != 2 {
		t.Errorf("%d chunks were staged; want 2", got)
	}
}

// plain is a source and a sink that stays at one address.
type plain struct {
	memory []byte
	ended  int
}

func (p *plain) Len() int           { return len(p.memory) }
func (p *plain) Bytes() []byte      { return p.memory }
func (p *plain) Pack([]byte, int)   { panic("contiguous") }
func (p *plain) Unpack([]byte, int) { panic("contiguous") }
func (p *plain) Release(error)      { p.ended++ }
func (p *plain) Landed(error)       { p.ended++ }

// A tap takes a peer's frames in place of the test's host, and copies nothing.
type tap struct {
	sink   plain
	frames int
	last   []byte
}

func (r *tap) Deliver(_, body []byte)          { r.frames, r.last = r.frames+1, body }
func (r *tap) Land([]byte, int) transport.Sink { return &r.sink }
func (r *tap) Lost(error)                      {}

func tapInto(at, from *host) *tap {
	at.Lock()
	defer at.Unlock()
	r := new(tap)
	at.Link(from).(*link).receiver = r
	return r
}

// streamAgain sends source to the tap's sink.
func streamAgain(job *transporttest.Job, a, b *host, source *plain, r *tap) {
	want := source.ended + 1
	a.Lock()
	a.Link(b).Stream([]byte{1}, source)
	a.Unlock()
	for source.ended < want || r.sink.ended < want {
		for _, h := range job.Hosts {
			h.Poll()
		}
	}
}

func TestBuffersAreRegisteredOnce(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for cache, want := range map[string][2]int{"1MiB": {9, 1}, "0": {0, 10}} {
			job, a, b := newPair(t, provider, texts{"ofi-cache": cache, "ofi-force": "local"})
			source, r := &plain{memory: make([]byte, 100_000)}, tapInto(b, a)
			r.sink.memory = make([]byte, 100_000)
			for range 10 {
				streamAgain(job, a, b, source, r)
			}
			for _, h := range job.Hosts {
				if got := [2]int{count(h, "cache_hits"), count(h, "cache_misses")}; got != want {
					t.Errorf("a cache of %s has %v hits and misses; want %v", cache, got, want)
				}
			}
		}
	})
}

// A gateway forwards what Deliver gives it.
func TestFramesAreDeliveredFromTheReceiveBuffers(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		job, a, b := newPair(t, provider, nil)
		r := tapInto(b, a)
		for i, size := range []int{1, 100, 16 << 10} {
			a.Send(b, []byte{1}, make([]byte, size), false)
			job.Until("the frame arrives", func() bool { return r.frames > i })
			b.Lock()
			in := b.Transport.(*Transport).receiving[b.Link(a).(*link).classOf(size)]
			if i > 0 && !slices.ContainsFunc(in.free, func(b *buffer) bool { return fabric.Holds(b.bytes, r.last) }) {
				t.Errorf("a body of %d bytes was copied out of its buffer", size)
			}
			b.Unlock()
		}
	})
}

func TestFramesAllocateNothing(t *testing.T) {
	for _, provider := range realProviders() {
		values := valuesOf(t, provider, nil)
		job := transporttest.NewJob(t, 2, func(id transport.Identity) (transport.Transport, error) { return New(id, values) })
		a, b := job.Hosts[0], job.Hosts[1]
		connected(a, b)
		r, body := tapInto(b, a), make([]byte, 10_000)
		if allocations := testing.AllocsPerRun(200, func() {
			want := r.frames + 2
			a.Lock()
			a.Link(b).Send(body[:16], body[:8], false)
			a.Link(b).Send(body[:16], body, false)
			a.Unlock()
			for r.frames < want {
				a.Poll()
				b.Poll()
			}
		}); allocations > 0 {
			t.Errorf("two frames on %s take %v allocations", provider, allocations)
		}
	}
}
