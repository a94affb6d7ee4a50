package bootstrap

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/pmi/pmitest"
)

func guestOf(t *testing.T, getenv func(string) string, stderr io.Writer, orphaned func()) Session {
	t.Helper()
	s, err := joinPMI(plainPMI, getenv, stderr, orphaned)
	if err != nil {
		t.Fatal(err)
	}
	s.(*pmiSession).node = placement.UnknownNode // however the test itself is bound
	return s
}

func guestCard(rank int) []byte { return fmt.Appendf(nil, `{"tcp": "rank %d"}`, rank) }

// startGuests returns the sessions of a job, all past Publish.
func startGuests(t *testing.T, server *pmitest.Server, size int, stderr io.Writer, orphaned func(), nodes ...int) []Session {
	sessions := make([]Session, size)
	var publishing sync.WaitGroup
	for rank := range sessions {
		sessions[rank] = guestOf(t, server.Getenv(rank), stderr, orphaned)
		if nodes != nil {
			sessions[rank].(*pmiSession).node = nodes[rank]
		}
		publishing.Go(func() {
			if err := sessions[rank].Publish(guestCard(rank)); err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	return sessions
}

func TestGuestsAgreeThroughOneBarrier(t *testing.T) {
	for mapping, hosts := range map[string][]int{
		"(vector,(0,2,2))": {0, 0, 1, 1},
		"(vector,(0,2,1))": {0, 1, 0, 1, 0},
		"":                 {0, 1, 2},
	} {
		server := pmitest.Start(t, len(hosts), mapping)
		sessions := startGuests(t, server, len(hosts), io.Discard, func() { t.Error("orphaned") })
		if barriers, early := server.Count("barrier_in"), server.Count("get kvsname=job7 key=navette-card"); barriers != len(hosts) || early > 0 {
			t.Errorf("%d processes entered %d barriers and read %d cards at start-up", len(hosts), barriers, early)
		}
		first := sessions[0].Membership()
		name, _ := os.Hostname()
		for rank, s := range sessions {
			m := s.Membership()
			host := m.Map.BlockOf(m.Self).Host
			if m.Self != first.Map.Process(rank) || host != hosts[rank] || !bytes.Equal(m.Secret, first.Secret) || !reflect.DeepEqual(m.Map, first.Map) {
				t.Errorf("%q: rank %d has %+v and %+v", mapping, rank, m, m.Map)
			}
			if h := first.Map.Hosts()[host]; h.Name != name || h.Cores < 1 {
				t.Errorf("%q: host %d is %+v", mapping, host, h)
			}
			peer := (rank + 1) % len(hosts)
			if card, err := s.Lookup(t.Context(), m.Map.Process(peer)); err != nil || !bytes.Equal(card, guestCard(peer)) {
				t.Errorf("%q: the card of %d is %q, %v", mapping, peer, card, err)
			}
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		}
		if n := server.Count("finalize"); n != len(hosts) {
			t.Errorf("%d of %d finalized", n, len(hosts))
		}
	}
}

func TestBoundGuestsLearnEveryNUMANode(t *testing.T) {
	nodes := []int{0, 1, 0, 0, 1, placement.UnknownNode, 1}
	server := pmitest.Start(t, len(nodes), "(vector,(0,2,1))")
	for rank, s := range startGuests(t, server, len(nodes), io.Discard, func() {}, nodes...) {
		world := s.Membership().Map
		for process, want := range nodes {
			if got := world.NUMANode(world.Process(process)); got != want {
				t.Errorf("rank %d has process %d on node %d, want %d", rank, process, got, want)
			}
		}
	}
	if gets := server.Count("key=navette-node-") - server.Count("put kvsname=job7 key=navette-node-"); gets != len(nodes) {
		t.Errorf("the nodes of %d processes were read %d times", len(nodes), gets)
	}
}

func TestACyclicMappingIsOneBlock(t *testing.T) {
	for _, mapping := range []string{"(vector,(0,1000,1))", "(vector,(0,1000,4))"} {
		world := guestOf(t, pmitest.Start(t, 128_000, mapping).Getenv(5), io.Discard, func() {}).Membership().Map
		if len(world.Blocks()) != 1 || world.ProcessesOn(999) != 128 {
			t.Errorf("%s: %d blocks, and %d processes on the last host", mapping, len(world.Blocks()), world.ProcessesOn(999))
		}
	}
}

func TestGuestJobsOfOneNameHaveDifferentSecrets(t *testing.T) {
	secret := func() []byte {
		return startGuests(t, pmitest.Start(t, 2, ""), 2, io.Discard, func() {})[1].Membership().Secret
	}
	if bytes.Equal(secret(), secret()) {
		t.Error("the secret can be guessed")
	}
}

func TestGuestStartUpDoesNotGrowWithTheJob(t *testing.T) {
	const size = describedHosts + 6
	server := pmitest.Start(t, size, fmt.Sprintf("(vector,(0,%d,1))", size))
	world := startGuests(t, server, size, io.Discard, func() {})[0].Membership().Map
	if gets := server.Count("cmd=get "); gets > size*(describedHosts+2) {
		t.Errorf("%d look-ups", gets)
	}
	if last := world.Hosts()[size-1]; last.Name != fmt.Sprint("host ", size-1) || last.Cores != world.Hosts()[0].Cores {
		t.Errorf("the last host is %+v", last)
	}
}

func TestGuestFailureIsToldOnceAndAborts(t *testing.T) {
	server := pmitest.Start(t, 2, "")
	var stderr strings.Builder
	s := startGuests(t, server, 2, &stderr, func() {})[1]
	s.Fail(Failure{Rank: 1, Status: 3, Message: "out of cheese"})
	s.Fail(Failure{Rank: 1, Status: 4, Message: "again"})
	if name, _ := os.Hostname(); stderr.String() != "navette: rank 1 on "+name+": out of cheese\n" {
		t.Errorf("said %q", stderr.String())
	}
	for server.Count("cmd=abort exitcode=3") == 0 {
		time.Sleep(time.Millisecond)
	}
}

func TestGuestNoticesThatItsLauncherHasGone(t *testing.T) {
	server := pmitest.Start(t, 2, "")
	var orphans sync.WaitGroup
	orphans.Add(2)
	s := startGuests(t, server, 2, io.Discard, orphans.Done)[0]
	server.HangUp()
	orphans.Wait()
	if _, err := s.Lookup(t.Context(), s.Membership().Map.Process(1)); err == nil || !strings.Contains(err.Error(), "lost the launcher") {
		t.Error(err)
	}
}

func TestGuestWaitsForOthersOnlySoLong(t *testing.T) {
	getenv := pmitest.Start(t, 2, "").Getenv(0)
	s := guestOf(t, func(name string) string {
		if name == "NAVETTE_JOIN_TIMEOUT" {
			return "20ms"
		}
		return getenv(name)
	}, io.Discard, func() {})
	if err := s.Publish(nil); err == nil || !strings.Contains(err.Error(), "not all 2 processes have joined after 20ms") {
		t.Error(err)
	}
}
