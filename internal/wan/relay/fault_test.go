package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// pair returns a flow from site a to site b, once it has so many rails.
func pair(g *grid, rails int) (job *transporttest.Job, a, b *transporttest.Host, flow *transporttest.Flow) {
	job = g.job(0, 1)
	a, b = job.Hosts[0], job.Hosts[1]
	flow = a.FlowTo(b)
	flow.Send(1, false)
	flow.Check()
	job.Spin("all rails are open", func() bool { return openRails(a, b) == rails && openRails(b, a) == rails })
	return job, a, b, flow
}

func wantLoss(t *testing.T, job *transporttest.Job, at, of *transporttest.Host, texts ...string) {
	t.Helper()
	job.Until("the peer is lost", func() bool { return at.From(of).Cause != nil })
	cause := at.From(of).Cause
	for _, text := range texts {
		if !errors.Is(cause, fault.ProcAborted) || !strings.Contains(cause.Error(), text) {
			t.Errorf("the cause is %q; want a lost process, and %q", cause, text)
		}
	}
}

func TestLargeBodiesAreStriped(t *testing.T) {
	for name, plan := range map[string]route.Plan{
		"two links": planOf([]int{0, 1}, [3]int{1, 0, 1}, [3]int{0, 1, 1}),
		"1:2":       planOf([]int{0, 1, 1}, [3]int{1, 0, 1}, [3]int{2, 0, 1}),
		"2:2":       twoPairs(),
	} {
		t.Run(name, func(t *testing.T) {
			g := newGrid(t, plan).start()
			_, _, _, flow := pair(g, 2)
			const size = 4 << 20
			flow.Stream(size, transporttest.Contiguous)
			flow.Check()
			// An idle rail gets a piece whatever the timing.
			if first, second := g.carried(0), g.carried(1); min(first, second) < 32<<10 || first+second > size+size/20 {
				t.Errorf("the links carried %d and %d bytes of %d", first, second, size)
			}
		})
	}
}

func TestOnlyTheCheapestPathIsUsed(t *testing.T) {
	plan := triangle()
	plan.Links[0].Cost = 3
	g := newGrid(t, plan).start()
	_, _, _, flow := pair(g, 1)
	flow.Stream(1<<20, transporttest.Contiguous)
	flow.Check()
	if g.carried(0) > 1000 || min(g.carried(1), g.carried(2)) < 1<<20 {
		t.Errorf("the dear link carried %d bytes, the way round %d and %d", g.carried(0), g.carried(1), g.carried(2))
	}
}

func TestNothingIsLostWhenLinksBreak(t *testing.T) {
	for name, plan := range map[string]route.Plan{"one": onePair(), "two": twoPairs(), "triangle": triangle()} {
		t.Run(name, func(t *testing.T) {
			g := newGrid(t, plan).start()
			job, _, _, _ := pair(g, len(plan.Paths(0, 1, nil)))
			flows := []*transporttest.Flow{job.Hosts[1].FlowTo(job.Hosts[0]), job.Hosts[0].FlowTo(job.Hosts[1])}
			job.Hosts[1].From(job.Hosts[0]).Frames = nil
			random := rand.New(rand.NewPCG(1, 2))
			for range 12 {
				for range 30 {
					flows[random.IntN(2)].Random(random)
					job.Hosts[random.IntN(2)].Poll()
				}
				g.cut(random.IntN(len(plan.Links)), false)
				flows[random.IntN(2)].Check()
			}
			flows[0].Check()
			flows[1].Check()
		})
	}
}

func TestOneOfTwoGatewaysMayDie(t *testing.T) {
	for victim := range twoPairs().Gateways {
		t.Run(fmt.Sprint(victim), func(t *testing.T) {
			g := newGrid(t, twoPairs()).start()
			job, a, b, flow := pair(g, 2)
			back := b.FlowTo(a)
			for range 3 {
				flow.Stream(2<<20, transporttest.Scattered)
				flow.Send(1000, false)
				back.Send(5000, false)
			}
			job.Until("a body is under way", func() bool { return len(b.From(a).Frames) > 1 })
			g.kill(victim)
			flow.Send(1, false)
			flow.Check()
			back.Check()
		})
	}
}

func TestTheLastGatewayIsNamed(t *testing.T) {
	g := newGrid(t, planOf([]int{0, 0, 1}, [3]int{2, 0, 1}, [3]int{2, 1, 1})).start()
	job, a, b, flow := pair(g, 2)
	g.kill(0)
	flow.Stream(100_000, transporttest.Contiguous)
	flow.Check()
	job.Spin("both ends have given the first up", func() bool { return hasOneRail(a, b) && hasOneRail(b, a) })
	g.kill(1)
	wantLoss(t, job, a, b, `rank 1 on localhost of site "b" cannot be reached`, `gateway gw1 of site "a" `)
	wantLoss(t, job, b, a, `gateway gw1 of site "a" is lost`)
}

func hasOneRail(from, to *transporttest.Host) bool {
	from.Lock()
	defer from.Unlock()
	return len(from.Transport.(*Transport).links[to.Self].rails) == 1
}

func TestAGatewayThatStopsDialingIsNamed(t *testing.T) {
	g := newGrid(t, onePair())
	g.startWith(g.hurried(0))
	job, a, b, _ := pair(g.start(), 1)
	g.cut(0, true)
	wantLoss(t, job, a, b, `gateway gw1 of site "b" is lost to gateway gw0 of site "a"`)
}

func TestTrafficGoesRoundABrokenLinkAndReturns(t *testing.T) {
	g := newGrid(t, triangle()).start()
	job, a, b, flow := pair(g, 1)
	g.cut(0, true)
	flow.Stream(1<<20, transporttest.Contiguous)
	flow.Check()
	if g.carried(1) < 1<<20 {
		t.Errorf("the way round carried %d bytes", g.carried(1))
	}
	g.cut(0, false)
	job.Spin("the detour is given up", func() bool {
		return hasOneRail(a, b) && hasOneRail(b, a) && openRails(a, b) == 1 && openRails(b, a) == 1
	})
	before := g.carried(0)
	flow.Stream(1<<20, transporttest.Contiguous)
	if flow.Check(); g.carried(0)-before < 1<<20 {
		t.Errorf("the mended link carried %d bytes", g.carried(0)-before)
	}
}

// A tap sees, and may swallow, all that crosses a link.
type tap struct {
	mu     sync.Mutex
	seen   bytes.Buffer
	writes atomic.Int64
}

type tapped struct {
	net.Conn
	tap  *tap
	deaf *atomic.Bool
}

func (c tapped) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if c.deaf.Load() && err == nil {
			continue
		}
		c.tap.record(p[:n])
		return n, err
	}
}

func (c tapped) Write(p []byte) (int, error) {
	c.tap.writes.Add(1)
	c.tap.record(p)
	if c.deaf.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (t *tap) record(p []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen.Write(p)
}

func TestIdleLinksBeatAndSilentOnesAreReplaced(t *testing.T) {
	g := newGrid(t, onePair())
	var wire tap
	var current atomic.Pointer[atomic.Bool]
	g.wrap = func(conn net.Conn) net.Conn {
		current.Store(new(atomic.Bool))
		return tapped{conn, &wire, current.Load()}
	}
	g.startWith(g.config(0))
	g.startWith(g.hurried(1))
	job, _, _, flow := pair(g, 1)
	idle := wire.writes.Load()
	job.Spin("the idle link has beaten", func() bool { return wire.writes.Load() >= idle+2 })

	forgotten := current.Load()
	forgotten.Store(true) // as by a NAT that has lost its table
	flow.Send(100, false)
	if flow.Check(); current.Load() == forgotten {
		t.Error("a frame crossed a link that swallows everything")
	}
}

func TestLinksCarryNoPlainText(t *testing.T) {
	g := newGrid(t, onePair())
	var wire tap
	g.wrap = func(conn net.Conn) net.Conn { return tapped{conn, &wire, new(atomic.Bool)} }
	job, a, b, _ := pair(g.start(), 1)
	text := []byte("the payload of a message")
	a.Send(b, []byte{1}, bytes.Repeat(text, 1000), false)
	job.Until("it arrives", func() bool { return b.From(a).Has(2) })
	wire.mu.Lock()
	defer wire.mu.Unlock()
	if seen := wire.seen.Bytes(); len(seen) < 1000*len(text) || bytes.Contains(seen, text) || bytes.Contains(seen, g.access.Secret) {
		t.Errorf("the %d bytes on the link are too few, or hold the payload or the secret", len(seen))
	}
}

func TestStrangersAreTurnedAwayAndTheJobGoesOn(t *testing.T) {
	g := newGrid(t, onePair()).start()
	_, _, _, flow := pair(g, 1)

	junk, err := net.Dial("tcp", g.access.Plan.Links[0].Address)
	if err != nil {
		t.Fatal(err)
	}
	defer junk.Close()
	fmt.Fprint(junk, "GET / HTTP/1.0\r\n\r\n")
	if answer, _ := io.ReadAll(junk); len(answer) > 0 {
		t.Errorf("junk was answered with %q", answer)
	}

	otherSecret, otherPlan := g.config(1), g.config(1)
	otherSecret.Secret = []byte("that of another job")
	otherPlan.Plan.Sites = []string{"a", "z"}
	for want, config := range map[string]gatewayConfig{"secret": otherSecret, "another plan": otherPlan} {
		if err := g.firstNotice(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a stranger was told %v; want %q", err, want)
		}
	}
	flow.Stream(100_000, transporttest.Contiguous)
	flow.Check()
}

func TestAStoppedReceiverStallsNobodyElse(t *testing.T) {
	g := newGrid(t, onePair()).start()
	job := g.job(0, 1, 1)
	sender, stopped, other := job.Hosts[0], job.Hosts[1], job.Hosts[2]
	stalled, flowing := sender.FlowTo(stopped), sender.FlowTo(other)
	stalled.Send(1, false)
	stalled.Check()

	const size = 8 << 20
	stalled.Stream(size, transporttest.Contiguous)
	flowing.Stream(size, transporttest.Contiguous)
	job.Until("the other has its body", flowing.Done, sender, other)
	if held := g.carried(0) - size; held > 2<<20 {
		t.Errorf("%d bytes crossed the link for a receiver that takes none", held)
	}
	stalled.Check()
	flowing.Check()
}

func TestAProcessWhoseGatewayIsGoneSaysSo(t *testing.T) {
	g := newGrid(t, onePair()).start()
	g.kill(0)
	job := g.job(0, 1)
	job.Hosts[0].Send(job.Hosts[1], []byte{1}, nil, false)
	wantLoss(t, job, job.Hosts[0], job.Hosts[1], `gateway gw0 of site "a" cannot be reached: tried 127.0.0.1:`)
}

func TestALinkThatNeverComesUpIsNamed(t *testing.T) {
	g := newGrid(t, onePair())
	silent := g.config(1)
	silent.Dial = func(context.Context, route.Link) (net.Conn, error) { return nil, errors.New("no way out") }
	g.startWith(silent)
	g.startWith(g.hurried(0))
	job := g.job(0, 1)
	job.Hosts[0].Send(job.Hosts[1], []byte{1}, nil, false)
	wantLoss(t, job, job.Hosts[0], job.Hosts[1], `gateway gw1 of site "b" has not dialed gateway gw0 of site "a"`)
}
