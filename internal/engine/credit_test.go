package engine

import (
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/transport"
)

func TestFirstCreditOfAnyJobFitsThePool(t *testing.T) {
	for _, processes := range []int{2, 64, 1000, 128_000, 1 << 22} {
		m, err := placement.New(1, []placement.Block{{Processes: processes, RanksPerProcess: 1}}, []placement.Host{{Name: "here"}})
		if err != nil {
			t.Fatal(err)
		}
		p := newPool(Config{Self: m.Process(0), Map: m})
		if lent := (processes - 1) * p.firstAllowance; p.free+lent != p.size || lent > p.size/4 {
			t.Errorf("%d processes get %d bytes, and %d of %d stay free", processes, lent, p.free, p.size)
		}
	}
}

// message returns a transfer of 1,000 bytes from a sender to rank 0, as one of them sees it.
func (j *manualJob) message(sender int, other *Rank) *Transfer {
	return &Transfer{Buffer: datatype.BytesOf(make([]byte, 1000)), Context: 2, Peer: other.endpoint, Source: sender}
}

// newCrowd returns a job with more processes than its pools can give credit to.
func newCrowd(t *testing.T) (*manualJob, *Rank) {
	j := newManualJob(t, 30, time.Microsecond, func(p *Process) {
		p.pool.size, p.pool.free, p.pool.setAside, p.pool.firstAllowance = 128<<10, 128<<10, 0, 0
	})
	return j, j.ranks[0]
}

func TestUnexpectedDataOfManySendersStaysWithinThePool(t *testing.T) {
	j, root := newCrowd(t)
	for range 30 {
		for sender := 1; sender < len(j.ranks); sender++ {
			j.ranks[sender].Isend(j.message(sender, root))
			root.process.Exclusively(root.process.prefetch)
			j.deliverAll()
		}
	}
	held := 0
	for m := range root.unexpected.All() {
		if m.form != remoteRTS {
			held += cost(m.size)
		}
	}
	if size := root.process.pool.size; held > size || held < size*3/4 {
		t.Errorf("%d bytes are held in a pool of %d", held, size)
	}
}

func TestBusySenderGetsTheCreditOfIdleOnes(t *testing.T) {
	j, root := newCrowd(t)
	pass := func(sender int) (eager bool) {
		var received Request
		root.StartRecv(&received, j.message(sender, j.ranks[sender]))
		eager = j.ranks[sender].Isend(j.message(sender, root)) == nil
		if j.deliverAll(); received.op != nil || j.inFlight() != 0 {
			t.Fatalf("the message of %d is not received, or %d is taken to be in flight", sender, j.inFlight())
		}
		return eager
	}
	last := len(j.ranks) - 1
	for sender := 1; sender <= last; sender++ {
		pass(sender)
		pass(sender)
	}
	if pass(last) {
		t.Fatal("the pool has credit for all")
	}
	pool := &root.process.pool
	for tries := 0; !pass(last); tries++ {
		if tries > 100 {
			t.Fatal("the busy sender gets no credit")
		}
		for _, other := range pool.borrowers.All() {
			other.loan.idleSince -= creditIdleAfter
		}
	}
	lent := 0
	for _, from := range root.process.peers {
		lent += from.allowance
	}
	if pool.free+lent != pool.size {
		t.Errorf("%d bytes are lent and %d free, of %d", lent, pool.free, pool.size)
	}
}

type watchedLink struct {
	transport.Link
	watches *int
}

func (l watchedLink) Watch() { *l.watches++ }

func TestLongWaitWatchesOnlyItsPeer(t *testing.T) {
	j := newManualJob(t, 3, time.Microsecond, nil)
	p, watches := j.ranks[0].process, make([]int, 3)
	for id, other := range p.peers {
		other.link = watchedLink{other.link, &watches[id.Index]}
	}
	var request Request
	j.ranks[0].StartRecv(&request, j.message(2, j.ranks[2]))
	p.Exclusively(func() { p.appendUnmatchable(nil, &waiter{requests: []*Request{&request}}) })
	if watches[1] != 0 || watches[2] != 1 {
		t.Errorf("the links were watched %v times", watches)
	}
}
