package job

import (
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// exchange has each rank send to the one that is a distance ahead, and receive from the one behind.
func exchange(t *testing.T, job *Local, buffers [][1024]byte, world *placement.Map, distance int) {
	var ranks errgroup.Group
	for me, rank := range job.Ranks {
		ranks.Go(func() error {
			to, from := (me+distance)%len(job.Ranks), (me+len(job.Ranks)-distance)%len(job.Ranks)
			buffer := buffers[me][:]
			with := func(peer, source int) *engine.Transfer {
				return &engine.Transfer{Buffer: datatype.BytesOf(buffer), Peer: world.Process(0).Job.Endpoint(peer), Source: source}
			}
			if err := rank.Send(with(to, me)); err != nil {
				return err
			}
			_, err := rank.Recv(with(from, from))
			return err
		})
	}
	if err := ranks.Wait(); err != nil {
		t.Fatal(err)
	}
}

// Garbage counts too, as a small heap is not collected.
func TestHeapForEachPeerOnAHost(t *testing.T) {
	const processes, mostKept, mostAllocated = 24, 2 << 10, 5 << 10
	world, err := placement.New(1, []placement.Block{{Processes: processes, RanksPerProcess: 1}}, []placement.Host{{Name: "a"}})
	if err != nil {
		t.Fatal(err)
	}
	job, err := StartLocal(LocalConfig{Map: world, Settings: map[string]string{"transport": "shm"}})
	if err != nil {
		t.Fatal(err)
	}
	buffers := make([][1024]byte, processes)
	heap := func() (m runtime.MemStats) {
		runtime.GC()
		runtime.ReadMemStats(&m)
		return m
	}
	exchange(t, job, buffers, world, 1)
	before := heap()
	for distance := 2; distance < processes-1; distance++ {
		exchange(t, job, buffers, world, distance)
	}
	after := heap()
	const peers = processes * (processes - 3)
	kept, allocated := (after.HeapAlloc-before.HeapAlloc)/peers, (after.TotalAlloc-before.TotalAlloc)/peers
	t.Logf("a peer keeps %d bytes of the %d that it allocates", kept, allocated)
	if kept > mostKept || allocated > mostAllocated {
		t.Errorf("that is over %d or %d", mostKept, mostAllocated)
	}
	if err := job.Close(); err != nil {
		t.Error(err)
	}
}
