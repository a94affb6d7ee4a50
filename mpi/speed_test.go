package mpi_test

import (
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// withBothRanks lets one goroutine act for two ranks that share memory, which
// shows the cost of the software alone, with no cache line changing cores.
func withBothRanks(t testing.TB, body func(first, second *mpi.Comm)) {
	if runtime.GOOS != "linux" {
		t.Skip("shared memory needs Linux")
	}
	second, done := make(chan *mpi.Comm), make(chan struct{})
	mpitest.Run(t, 2, func(_ testing.TB, world *mpi.Comm) error {
		if _, err := world.Sendrecv[byte](nil, 1-world.Rank(), 0, nil, 1-world.Rank(), 0); err != nil {
			return err
		}
		if world.Rank() == 1 {
			second <- world
			<-done
			return nil
		}
		defer close(done)
		body(world, <-second)
		return nil
	}, mpitest.Setting("transport", "shm"), mpitest.Setting("spin", "2ms"))
}

func noError(t testing.TB, err error) {
	if err != nil {
		t.Error(err)
	}
}

func BenchmarkSendThenRecv(b *testing.B) {
	withBothRanks(b, func(first, second *mpi.Comm) {
		buf := []int64{1}
		for b.Loop() {
			noError(b, first.Send(buf, 1, 0))
			_, err := second.Recv(buf, 0, 0)
			noError(b, err)
		}
	})
}

func BenchmarkWindowOf64(b *testing.B) {
	withBothRanks(b, func(first, second *mpi.Comm) {
		buf := []int64{1}
		var sends, receives [64]mpi.Request
		for b.Loop() {
			for i := range sends {
				sends[i], receives[i] = first.Isend(buf, 1, 0), second.Irecv(buf, 0, 0)
			}
			noError(b, mpi.Waitall(sends[:]...))
			noError(b, mpi.Waitall(receives[:]...))
		}
	})
}
