//go:build ofi && cgo && linux

package ofi

import (
	"cmp"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/transport"
)

func TestWaitsForSharedMemoryLeaveLibfabricAlone(t *testing.T) {
	const trips = 20_000
	blocks := []placement.Block{{Processes: 2, RanksPerProcess: 1}, {Processes: 1, RanksPerProcess: 1, Host: 1}}
	world, err := placement.New(1, blocks, []placement.Host{{Name: "a"}, {Name: "b"}})
	if err != nil {
		t.Fatal(err)
	}
	local, err := job.StartLocal(job.LocalConfig{Map: world, Settings: map[string]string{"transport": "auto", "ofi-provider": "tcp"}})
	if err != nil {
		t.Fatal(err)
	}
	send := func(from, to *engine.Rank) error {
		message := engine.Transfer{Buffer: datatype.BytesOf(make([]byte, 8)), Peer: to.Endpoint()}
		sent := from.Send(&message)
		message.Peer = from.Endpoint()
		_, err := to.Recv(&message)
		return cmp.Or(sent, err)
	}
	bounce := func(other int) {
		if err := cmp.Or(send(local.Ranks[0], local.Ranks[other]), send(local.Ranks[other], local.Ranks[0])); err != nil {
			t.Fatal(err)
		}
	}
	counted := func(name string) uint64 {
		counters := local.Processes[0].Counters()
		return counters[slices.IndexFunc(counters, func(c transport.Counter) bool { return c.Name == name })].Value
	}
	bounce(2)
	bounce(1)
	before := counted("ofi_polls")
	if before == 0 || counted("ofi_mailbox_sends") == 0 {
		t.Error("the hosts do not use libfabric")
	}
	for range trips {
		bounce(1)
	}
	polls := counted("ofi_polls") - before
	if t.Logf("%d round trips in shared memory polled libfabric %d times", trips, polls); polls > trips/40 {
		t.Error("that is too often")
	}
	if err := local.Close(); err != nil {
		t.Error(err)
	}
}
