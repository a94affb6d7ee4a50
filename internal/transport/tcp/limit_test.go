package tcp

import (
	"io"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func limited(t *testing.T, limit int) transporttest.Factory {
	return factory(t, false, map[string]string{"tcp-peers": strconv.Itoa(limit)})
}

// count returns how many links of h satisfy a condition.
func count(h *transporttest.Host, is func(*link) bool) (n int) {
	h.Lock()
	defer h.Unlock()
	for _, l := range transportOf(h).links {
		if is(l) {
			n++
		}
	}
	return n
}

func hasRail(l *link) bool { return len(l.rails) > 0 }

func isSettled(l *link) bool { return l.state == suspended || l.state == open }

func settle(job *transporttest.Job) {
	job.Spin("the evicted links are suspended", func() bool {
		for _, h := range job.Hosts {
			if count(h, func(l *link) bool { return !isSettled(l) }) > 0 {
				return false
			}
		}
		return true
	})
}

func descriptors() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}

// greet sends a frame from the first host to each of the given ones in turn.
func greet(job *transporttest.Job, peers ...*transporttest.Host) (flows []*transporttest.Flow) {
	for _, peer := range peers {
		flow := job.Hosts[0].FlowTo(peer)
		flow.Send(100, false)
		flow.Check()
		flows = append(flows, flow)
	}
	settle(job)
	return flows
}

func TestCostsDoNotGrowWithThePeers(t *testing.T) {
	const limit, peers = 8, 60
	job := transporttest.NewJob(t, 1+peers, limited(t, limit))
	root := job.Hosts[0]
	fds, goroutines := descriptors(), runtime.NumGoroutine()
	var flows []*transporttest.Flow
	for i, peer := range job.Hosts[1:] {
		flow := root.FlowTo(peer)
		if i%2 == 0 {
			flow = peer.FlowTo(root)
		}
		flow.Send(3000, false)
		flow.Stream(100_000, transporttest.Contiguous)
		flows = append(flows, flow)
	}
	job.Until("all arrive", func() bool {
		if n := count(root, func(l *link) bool { return (hasRail(l) || l.stopDial != nil) && l.state != overdue }); n > limit {
			t.Fatalf("%d links are open or dialing", n)
		}
		for _, flow := range flows {
			if !flow.Done() {
				return false
			}
		}
		return true
	})
	for _, flow := range flows {
		flow.Check()
	}
	settle(job)
	job.Spin("both ends of each suspended link are closed, and no goroutine is left", func() bool {
		return descriptors() <= fds+2*limit && runtime.NumGoroutine() <= goroutines+2
	})
	if n := count(root, func(l *link) bool { return hasRail(l) || !l.channel.Idle() }); n == 0 || n > limit {
		t.Errorf("%d links hold a connection or a buffer", n)
	}
}

func TestLeastRecentlyUsedLinkIsSuspended(t *testing.T) {
	job := transporttest.NewJob(t, 8, limited(t, 6)) // four stay open
	root, flows := job.Hosts[0], greet(job, job.Hosts[1:5]...)
	job.Spin("the offers are read", func() bool {
		return count(root, func(l *link) bool { return l.channel.PeerOffersSuspension() }) == 4
	})
	for _, i := range []int{1, 0, 2, 3} {
		flows[i].Send(1, false)
		flows[i].Check()
	}
	greet(job, job.Hosts[5])
	for i, want := range []int{1, 0, 1, 1, 1} {
		if got := len(rails(root, job.Hosts[1+i])); got != want {
			t.Errorf("the link to process %d has %d rails", 1+i, got)
		}
	}
}

func TestSuspensionLosesNothing(t *testing.T) {
	for name, pumped := range map[string]bool{"plain": false, "encrypted": false, "portable": true} {
		t.Run(name, func(t *testing.T) {
			texts := map[string]string{"tcp-peers": "4", "encrypt": strconv.FormatBool(name == "encrypted")}
			job, steps := transporttest.NewJob(t, 7, factory(t, pumped, texts)), 0
			transporttest.Exchange(job, 3, 500, func() {
				if steps++; steps%25 == 0 {
					settle(job)
				} else if steps%60 == 0 {
					cut(job.Hosts[steps%7])
				}
			})
			for _, h := range job.Hosts {
				if count(h, func(l *link) bool { return l.lastRail > 2 }) == 0 || count(h, func(l *link) bool { return l.channel.Lost() }) > 0 {
					t.Errorf("%v has reopened no link, or has lost a peer", h.Self)
				}
			}
		})
	}
}

func TestPeersThatDoNotAnswerBlockNoOther(t *testing.T) {
	job := transporttest.NewJob(t, 7, limited(t, settings.MinTCPPeers))
	root, last := job.Hosts[0], job.Hosts[6]
	for _, peer := range job.Hosts[1:5] {
		root.FlowTo(peer).Send(1, false)
	}
	flow := root.FlowTo(last)
	flow.Send(1, false)
	job.Spin("the last peer is served", flow.Done, root, last)
	if settle(job); count(root, hasRail) > settings.MinTCPPeers {
		t.Errorf("%d links stay open", count(root, hasRail))
	}
}

func TestDeathBehindASuspendedLinkIsFound(t *testing.T) {
	for name, ask := range map[string]func(transport.Link){
		"by a send": func(l transport.Link) { l.Send([]byte{1}, nil, false) },
		"by a wait": func(l transport.Link) {
			l.(*link).suspendedAt -= 10 * watchInterval
			l.(transport.Watchable).Watch()
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := transporttest.NewJob(t, 6, limited(t, 4))
			root, dead, alive := job.Hosts[0], job.Hosts[1], job.Hosts[2]
			if greet(job, job.Hosts[1:]...); len(rails(root, dead))+len(rails(root, alive)) > 0 {
				t.Fatal("the oldest links are open")
			}
			dead.Close()
			root.Lock()
			ask(root.Link(dead))
			ask(root.Link(alive))
			root.Unlock()
			expectLoss(t, job, root.From(dead), "rank 1 on localhost cannot be reached", "refused")
			job.Spin("the other is reached", func() bool { return len(rails(root, alive)) > 0 })
			if cause := root.From(alive).Cause; cause != nil {
				t.Error(cause)
			}
		})
	}
}

func TestLinkToAHostThatOnlyDialsOutStaysOpen(t *testing.T) {
	const processes = 7
	made := factory(t, false, map[string]string{"tcp-peers": "4", "interfaces": "127.0.0.0/8"})
	job := transporttest.NewJob(t, processes, func(id transport.Identity) (_ transport.Transport, err error) {
		var blocks []placement.Block
		var hosts []placement.Host
		for i := range processes {
			blocks = append(blocks, placement.Block{Processes: 1, RanksPerProcess: 1, Host: i})
			hosts = append(hosts, placement.Host{Name: "127.0.0." + strconv.Itoa(1+i)})
		}
		if id.Map, err = placement.New(id.Self.Job, blocks, hosts); err != nil {
			return nil, err
		}
		return made(id)
	})
	root, hidden := job.Hosts[0], job.Hosts[1]
	transportOf(hidden).listener.Close()
	for _, peer := range job.Hosts[1:] {
		flow := peer.FlowTo(root)
		flow.Send(1, false)
		flow.Check()
	}
	job.Spin("a caller that can be dialed is suspended", func() bool { return len(rails(root, job.Hosts[2])) == 0 })
	flow := root.FlowTo(hidden)
	flow.Send(1, false)
	if flow.Check(); rails(root, hidden)[0] != 1 {
		t.Error("the connection was replaced")
	}
}

func TestLinksThatWitnessDeathsStayOpen(t *testing.T) {
	made := limited(t, 4)
	job := transporttest.NewJob(t, 7, func(id transport.Identity) (transport.Transport, error) {
		id.Unwatched = true
		return made(id)
	})
	if greet(job, job.Hosts[1:]...); count(job.Hosts[0], hasRail) != 6 {
		t.Errorf("%d links are open", count(job.Hosts[0], hasRail))
	}
}

func TestEndOfAConnectionWakesAHostThatIsNotArmed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux's sockets are watched")
	}
	job, a, b, _ := connected(t, factory(t, false, nil))
	job.Spin("nothing moves", func() bool { return !a.Poll() && !b.Poll() })
	job.ForgetWakes()
	b.Lock()
	l := transportOf(b).links[a.Self]
	l.channel.Lose(io.EOF) // so that it does not dial
	l.fail()
	b.Unlock()
	job.AwaitWake()
}
