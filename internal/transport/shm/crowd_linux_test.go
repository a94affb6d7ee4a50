package shm

import (
	"math/rand/v2"
	"os"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func of(h *transporttest.Host) *Transport { return h.Transport.(*Transport) }

// look runs f with a host's lock held.
func look[T any](h *transporttest.Host, f func(*Transport) T) T {
	h.Lock()
	defer h.Unlock()
	return f(of(h))
}

func hasRing(from, to *transporttest.Host) bool {
	return look(from, func(t *Transport) bool { return t.peer(to.Self).writer.Cells != nil })
}

// earnRing sends until the writer has entered a ring.
func earnRing(job *transporttest.Job, flow *transporttest.Flow, from, to *transporttest.Host) {
	job.Spin("a ring is granted", func() bool {
		flow.Send(8, false)
		return hasRing(from, to)
	}, from, to)
	flow.Check()
}

type costs struct{ linesPolled, ownedBytes, descriptors, goroutines int }

// costsAfterTalking has the first process exchange frames with each of the others. The
// descriptors and goroutines are those that all this has added to the whole job.
func costsAfterTalking(t *testing.T, processes int) (c costs) {
	job := transporttest.NewJob(t, processes, withDefaults)
	count := func() (descriptors, goroutines int) {
		open, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(open), runtime.NumGoroutine()
	}
	descriptors, goroutines := count()
	hub := job.Hosts[0]
	for _, other := range job.Hosts[1:] {
		for _, flow := range []*transporttest.Flow{hub.FlowTo(other), other.FlowTo(hub)} {
			for range 2 * grantAfter {
				flow.Send(1000, false)
			}
			job.Until("the frames arrive", flow.Done, hub, other)
		}
	}
	job.Spin("the last notes are sent and read", func() bool {
		d, g := count()
		c.descriptors, c.goroutines = d-descriptors, g-goroutines
		entered := look(hub, func(t *Transport) bool { return int(t.polled.Count) == len(t.grants.granted) })
		return c.descriptors <= 0 && c.goroutines <= 0 && entered
	})
	return look(hub, func(t *Transport) costs {
		c.linesPolled, c.ownedBytes = 1+int(t.polled.Count+t.polled.Chores), len(t.pool.mailbox.memory.Bytes)
		for _, p := range t.peers {
			c.ownedBytes += len(p.reader.grant.memory.Bytes)
		}
		return c
	})
}

func TestCostsDoNotGrowWithPeers(t *testing.T) {
	var pair, crowd costs
	t.Run("2", func(t *testing.T) { pair = costsAfterTalking(t, 2) })
	t.Run("128", func(t *testing.T) { crowd = costsAfterTalking(t, 128) })
	t.Logf("with 2 processes %+v; with 128 %+v", pair, crowd)
	if pair.linesPolled != 2 || crowd.linesPolled > 1+MaxRings {
		t.Errorf("an empty poll reads %d and %d lines", pair.linesPolled, crowd.linesPolled)
	}
	if crowd.ownedBytes > 2*pair.ownedBytes {
		t.Errorf("a process owns %d bytes with one peer, and %d with 127", pair.ownedBytes, crowd.ownedBytes)
	}
}

func TestBusyWriterTakesThePlaceOfIdleOnes(t *testing.T) {
	job := transporttest.NewJob(t, MaxRings+2, withDefaults)
	hub, last := job.Hosts[0], job.Hosts[MaxRings+1]
	for _, early := range job.Hosts[1 : MaxRings+1] {
		earnRing(job, early.FlowTo(hub), early, hub)
	}
	earnRing(job, last.FlowTo(hub), last, hub)
	job.Spin("the idle rings are given up", func() bool {
		return look(hub, func(t *Transport) bool { return t.polled.Count == 1 && len(t.grants.granted) == 1 })
	})
}

func TestEquallyBusyWritersKeepTheirRings(t *testing.T) {
	job := transporttest.NewJob(t, 3*MaxRings, withDefaults)
	hub := job.Hosts[0]
	for range 200 {
		for _, other := range job.Hosts[1:] {
			other.Send(hub, []byte{1}, nil, false)
			job.Spin("the frame leaves", other.Drained, other)
		}
		hub.Poll()
	}
	look(hub, func(own *Transport) bool {
		for _, r := range own.grants.granted {
			if r.grant.recalled {
				t.Errorf("the ring of %v was recalled", r.peer.id)
			}
		}
		if len(own.grants.granted) != MaxRings || own.grants.period < 3 {
			t.Errorf("%d rings were granted in %d periods", len(own.grants.granted), own.grants.period)
		}
		return true
	})
}

func TestOrderHoldsAcrossSwitches(t *testing.T) {
	job := transporttest.NewJob(t, 2, adjusted(func(t *Transport) { t.grants.dataSize = smallestRing }))
	from, to := job.Hosts[0], job.Hosts[1]
	flow, random := from.FlowTo(to), rand.New(rand.NewPCG(1, 2))
	switches, had := 0, false
	job.Spin("the writer has switched often", func() bool {
		for range random.IntN(8) {
			flow.Random(random)
		}
		to.Landing = transporttest.Layout(random.IntN(2))
		if has := hasRing(from, to); has != had {
			switches, had = switches+1, has
		}
		look(to, func(t *Transport) bool { // as if the ring had been idle for a period
			if t.polled.Count > 0 && random.IntN(4) == 0 {
				r := &t.polled.Readers[0].peer.reader
				r.grant.reviewed, t.grants.carried = r.CellsRead, slowPeriodFrames
				t.review()
			}
			return true
		})
		return switches >= 40
	})
	flow.Check()
}

func TestWriterThatStopsHalfwayBlocksNobody(t *testing.T) {
	job := transporttest.NewJob(t, 3, adjusted(withoutRings))
	reader, halfway, other := job.Hosts[0], job.Hosts[1], job.Hosts[2]
	before := halfway.FlowTo(reader)
	before.Send(100, false)
	before.Check()
	before.Send(200, false)
	look(halfway, func(own *Transport) bool {
		_, room, ok := own.peer(reader.Self).writer.reserve(1, 100)
		return ok && copy(room, "half of a frame") > 0
	})
	flow := other.FlowTo(reader)
	for range 5000 {
		flow.Send(100, false)
	}
	job.Until("the other's frames arrive", flow.Done, reader, other)
	halfway.Close()
	job.Until("the end is seen", func() bool { return reader.From(halfway).Cause != nil })
	before.Check()
	flow.Check()
}

func TestReadersThatDoNotReadBlockNobody(t *testing.T) {
	const deaf = 8
	job := transporttest.NewJob(t, deaf+2, withDefaults)
	writer, reader := job.Hosts[0], job.Hosts[1]
	for _, h := range job.Hosts[2:] {
		flow := writer.FlowTo(h)
		flow.Send(1, false)
		flow.Check()
		for range 100 {
			flow.Send(maxBody, false)
		}
	}
	flow := writer.FlowTo(reader)
	for range 100 {
		flow.Send(maxBody, false)
	}
	job.Until("the frames arrive", flow.Done, writer, reader)
	for _, h := range job.Hosts[2:] {
		h.Close()
	}
	job.Until("the fragments of ended readers are free", func() bool {
		return look(writer, func(t *Transport) bool {
			t.pool.collect()
			c := &t.pool.classes[classFor(maxBody)]
			return len(c.free) == len(c.holders)
		})
	})
}
