package mpi_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// withBothRanks lets one goroutine act for two ranks that share memory, which
// shows the cost of the software alone, with no cache line changing cores.
func withBothRanks(t testing.TB, body func(first, second *mpi.Comm), options ...mpitest.Option) {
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
	}, append(options, mpitest.Setting("transport", "shm"), mpitest.Setting("spin", "2ms"), mpitest.Unchecked())...)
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

// bytesPerRun returns the least that runs of work allocate on average, of several
// tries, so that the runtime's own rare allocations and the setting up of links do not count.
func bytesPerRun(work func()) uint64 {
	const runs, tries = 255, 12
	least := ^uint64(0)
	for range tries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range runs {
			work()
		}
		runtime.ReadMemStats(&after)
		least = min(least, (after.TotalAlloc-before.TotalAlloc)/runs)
	}
	return least
}

func TestSteadyTrafficAllocatesOnlyRequests(t *testing.T) {
	withBothRanks(t, func(first, second *mpi.Comm) {
		type particle struct{ X, Y float64 }
		small, medium, large, records := make([]int32, 2), make([]int32, 256), make([]int32, 20_000), make([]particle, 3)
		got := make([]int32, len(large))
		errorOf := func(_ mpi.Status, err error) error { return err }
		send, err := first.SendInit(large, 1, 0)
		noError(t, err)
		receive, err := second.RecvInit(got, 0, 0)
		noError(t, err)
		for _, c := range []struct {
			name  string
			limit uint64
			work  func()
		}{
			{"Send and Recv", 0, func() {
				noError(t, errors.Join(first.Send(small, 1, 1), first.Send(medium, 1, 2), first.Send(records, 1, 3)))
				noError(t, errors.Join(errorOf(second.Recv(records, 0, 3)), errorOf(second.Recv(got, 0, 2)), errorOf(second.Recv(got, mpi.AnySource, 1))))
			}},
			{"Sendrecv with oneself", 0, func() { noError(t, errorOf(first.Sendrecv(medium, 0, 0, got, 0, 0))) }},
			{"persistent", 0, func() {
				noError(t, mpi.Startall(receive, send))
				for range 2 {
					_, _, _ = second.Iprobe(0, 9)
					_, _, _ = first.Iprobe(1, 9)
				}
				noError(t, errors.Join(errorOf(send.Wait()), errorOf(receive.Wait())))
			}},
			{"Isend and Irecv", 2 * 64, func() {
				received := second.Irecv(got, 0, 0)
				sent := first.Issend(small, 1, 0)
				_, _, _ = second.Iprobe(0, 9)
				noError(t, errors.Join(mpi.Waitall(sent), mpi.Waitall(received)))
			}},
		} {
			if bytes := bytesPerRun(c.work); bytes > c.limit {
				t.Errorf("%s: %d bytes a round, want at most %d", c.name, bytes, c.limit)
			}
		}
	})
}

func BenchmarkNewestOf4096First(b *testing.B) {
	withBothRanks(b, func(first, second *mpi.Comm) {
		buf := []int64{1}
		for b.Loop() {
			for tag := range 4096 {
				noError(b, first.Send(buf, 1, tag))
				if tag%256 == 0 {
					_, _, _ = second.Iprobe(0, 0) // so that the ring empties
				}
			}
			for tag := 4095; tag >= 0; tag-- {
				_, err := second.Recv(buf, 0, tag)
				noError(b, err)
			}
		}
	})
}
