package tcp

import (
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func transportOf(h *transporttest.Host) *Transport { return h.Transport.(*Transport) }

// rails returns the numbers of the rails from h to peer.
func rails(h, peer *transporttest.Host) (numbers []uint64) {
	h.Lock()
	defer h.Unlock()
	if l := transportOf(h).links[peer.Self]; l != nil {
		for _, n := range l.rails {
			numbers = append(numbers, n.number)
		}
	}
	return numbers
}

// cut closes the connections of h at whatever point they are, and counts them.
func cut(h *transporttest.Host) (count int) {
	h.Lock()
	defer h.Unlock()
	for _, l := range transportOf(h).links {
		for ; len(l.rails) > 0; count++ {
			l.lose(l.rails[0], io.ErrClosedPipe)
		}
	}
	return count
}

func connected(t *testing.T, made transporttest.Factory) (job *transporttest.Job, a, b *transporttest.Host, flow *transporttest.Flow) {
	job = transporttest.NewJob(t, 2, made)
	a, b = job.Hosts[0], job.Hosts[1]
	flow = a.FlowTo(b)
	flow.Send(1, false)
	flow.Check()
	return job, a, b, flow
}

func expectLoss(t *testing.T, job *transporttest.Job, inbox *transporttest.Inbox, parts ...string) {
	t.Helper()
	job.Until("the peer is lost", func() bool { return inbox.Cause != nil })
	for _, part := range parts {
		if !errors.Is(inbox.Cause, fault.ProcAborted) || !strings.Contains(inbox.Cause.Error(), part) {
			t.Errorf("the cause is %q; want %q in it", inbox.Cause, part)
		}
	}
}

func TestPairsThatDialAtOnceKeepOneConnection(t *testing.T) {
	job := transporttest.NewJob(t, 6, factory(t, false, nil))
	transporttest.Exchange(job, 1, 0, nil)
	for i, a := range job.Hosts {
		for _, b := range job.Hosts[:i] {
			if there, back := rails(a, b), rails(b, a); len(there) != 1 || len(back) != 1 || there[0] != back[0] {
				t.Errorf("%v has rails %v, and %v has %v", a.Self, there, b.Self, back)
			}
		}
	}
}

func TestCutConnectionsLoseNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, made transporttest.Factory) {
		job, random, cuts := transporttest.NewJob(t, 3, made), rand.New(rand.NewPCG(1, 1)), 0
		transporttest.Exchange(job, 2, 500, func() {
			if random.IntN(20) == 0 {
				victim, peer := job.Hosts[cuts%3], job.Hosts[(cuts+1)%3]
				job.Spin("there is a connection to cut", func() bool { return len(rails(victim, peer)) > 0 })
				cuts += min(cut(victim), 1)
			}
		})
		if cuts < 10 {
			t.Errorf("only %d cuts were made", cuts)
		}
	})
}

func TestBodyResumesWhereItWasCut(t *testing.T) {
	job, a, b, flow := connected(t, factory(t, false, nil))
	flow.Stream(20<<20, transporttest.Contiguous)
	polls, cuts := 0, 0
	job.Spin("the body lands", func() bool {
		if len(rails(a, b)) > 0 && len(rails(b, a)) > 0 {
			if polls++; polls%3 == 0 {
				cuts += cut(job.Hosts[cuts%2])
			}
		}
		return flow.Done()
	})
	if flow.Check(); cuts == 0 {
		t.Error("the body was never cut")
	}
}

// relay stands between a dialer and a host. It can end connections at the
// dialer alone, as a firewall does that has forgotten them.
type relay struct {
	mu      sync.Mutex
	dialers []net.Conn
}

func newRelay(t *testing.T, to *transporttest.Host) (*relay, peernet.Address) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r, address := new(relay), transportOf(to).listener.Address()
	target := netip.AddrPortFrom(address.IPs[0].Addr, address.Port).String()
	t.Cleanup(func() { listener.Close() })
	go func() {
		for in, err := listener.Accept(); err == nil; in, err = listener.Accept() {
			out, err := net.Dial("tcp", target)
			if err != nil {
				in.Close()
				continue
			}
			r.mu.Lock()
			r.dialers = append(r.dialers, in)
			r.mu.Unlock()
			go func() { _, _ = io.Copy(out, in) }() // the host is never told of an end
			go func() { _, _ = io.Copy(in, out); in.Close(); out.Close() }()
		}
	}()
	address.Port = uint16(listener.Addr().(*net.TCPAddr).Port)
	return r, address
}

func (r *relay) hangUpOnDialers() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.dialers {
		conn.Close()
	}
}

func TestBreakThatOnlyOneEndSeesIsRepaired(t *testing.T) {
	for dialer := range 2 {
		job := transporttest.NewJob(t, 2, factory(t, false, nil))
		from, to := job.Hosts[dialer], job.Hosts[1-dialer]
		r, address := newRelay(t, to)
		job.AddressOf = func(*transporttest.Host) []byte { return []byte(address.String()) }
		flow := from.FlowTo(to)
		for range 3 {
			flow.Send(100, false)
			flow.Stream(100_000, transporttest.Contiguous)
			flow.Check()
			r.hangUpOnDialers()
		}
		flow.Send(1, false)
		if flow.Check(); len(rails(to, from)) != 1 {
			t.Errorf("dead rails are kept: %v", rails(to, from))
		}
	}
}

func TestStalledPeerIsWaitedFor(t *testing.T) {
	const timeout = 20 * time.Millisecond
	job, a, b, flow := connected(t, factory(t, false, map[string]string{"host-timeout": timeout.String()}))
	flow.Stream(8<<20, transporttest.Contiguous)
	b.Lock()
	cut(a)
	job.Until("the link is dialed again", func() bool {
		a.Lock()
		defer a.Unlock()
		return transportOf(a).links[b.Self].stopDial != nil
	}, a)
	start := time.Now() // only a least time: that nothing happens is no condition to wait on
	job.Spin("many timeouts have passed", func() bool { return time.Since(start) > 15*timeout }, a)
	b.Unlock()
	flow.Check()
}

func TestPeerThatDiesIsNamed(t *testing.T) {
	job, a, b, _ := connected(t, factory(t, false, nil))
	transportOf(b).stop()
	transportOf(b).listener.Close()
	cut(b)
	expectLoss(t, job, a.From(b), "rank 1 on localhost is lost", "127.0.0.1:", "refused")
}

func TestUnreadableAddressLosesThePeer(t *testing.T) {
	job := transporttest.NewJob(t, 2, factory(t, false, nil))
	job.AddressOf = func(*transporttest.Host) []byte { return []byte("nonsense") }
	job.Hosts[0].Send(job.Hosts[1], []byte{1}, nil, false)
	expectLoss(t, job, job.Hosts[0].From(job.Hosts[1]), "rank 1 on localhost cannot be reached", "nonsense")
}

func TestStrangersDoNotDisturbTheJob(t *testing.T) {
	_, a, b, flow := connected(t, factory(t, false, nil))
	target := peernet.Target{Peer: nameOf(b.Self), Address: transportOf(b).listener.Address()}
	member := transportOf(a).network

	guesser := member
	guesser.Secret = []byte("a guess")
	if _, err := guesser.Dial(t.Context(), target); err == nil {
		t.Error("a wrong secret was accepted")
	}
	for _, name := range []peernet.Name{{Job: a.Self.Job, Index: 2}, {Job: a.Self.Job + 1}, {Role: peernet.Agent, Job: a.Self.Job}, target.Peer} {
		outsider := member
		outsider.Self = name
		conn, err := outsider.Dial(t.Context(), target)
		if err != nil {
			t.Fatal(err)
		}
		if n, err := conn.Read(make([]byte, 1)); n > 0 || err == nil {
			t.Errorf("%v was answered", name)
		}
		conn.Close()
	}
	flow.Send(100, false)
	flow.Check()
}

func TestAbsurdLengthFromAMemberLosesOnlyThatMember(t *testing.T) {
	job := transporttest.NewJob(t, 3, factory(t, false, nil))
	victim, broken := job.Hosts[0], job.Hosts[2]
	conn, err := transportOf(broken).network.Dial(t.Context(), peernet.Target{Peer: nameOf(victim.Self), Address: transportOf(victim).listener.Address()})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var own greeting
	copy(own.Address[:], broken.Transport.Address())
	_ = binary.Write(conn, binary.LittleEndian, own)
	_, _ = conn.Write(append([]byte{1, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}, make([]byte, 16)...))
	expectLoss(t, job, victim.From(broken), "rank 2 on localhost cannot be understood", "4294967295 bytes")

	flow := job.Hosts[1].FlowTo(victim)
	flow.Send(100, false)
	flow.Check()

	broken.Send(victim, []byte{1}, nil, false)
	expectLoss(t, job, broken.From(victim), "given this process up")
}

func TestBurstIsNotHeldAfterAComputation(t *testing.T) {
	job, a, b, flow := connected(t, factory(t, false, nil))
	transportOf(a).waits = true
	flow.Send(8, true)
	job.Until("the timer sends the frame", flow.Done, b)
	a.Lock()
	transportOf(a).born = transportOf(a).born.Add(-computation) // as if that much time had passed
	a.Unlock()
	a.Poll()

	a.Lock()
	defer a.Unlock() // keeps the timer out
	for range promptFrames {
		a.Link(b).Send([]byte{1}, nil, true)
	}
	job.Until("the frames arrive", func() bool { return b.From(a).Has(2 + promptFrames) }, b)
}

// countingSocket counts the writes of a rail.
type countingSocket struct {
	polled.Socket
	writes int
}

func (s *countingSocket) Write(vector [][]byte) (int, error) {
	s.writes++
	return s.Socket.Write(vector)
}

func TestHeldFramesShareOneWrite(t *testing.T) {
	job, a, b, _ := connected(t, factory(t, false, nil))
	a.Lock()
	n := transportOf(a).links[b.Self].rails[0]
	counted := &countingSocket{Socket: n.socket}
	n.socket = counted
	transportOf(a).waits = true
	for range 64 {
		a.Link(b).Send(make([]byte, 24), make([]byte, 8), true)
	}
	a.Unlock()
	job.Until("the frames arrive", func() bool { return b.From(a).Has(65) })
	if a.Close(); counted.writes != 2 {
		t.Errorf("64 frames and a goodbye took %d writes", counted.writes)
	}
}
