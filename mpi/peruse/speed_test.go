package peruse_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
	"github.com/navette-mpi/navette/mpi/peruse"
)

func sendToSelf(t testing.TB, world *mpi.Comm, buf []byte) {
	if err := world.Send(buf, 0, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := world.Recv(buf, 0, 0); err != nil {
		t.Fatal(err)
	}
}

// eventsToSelf is how many events sendToSelf fires.
const eventsToSelf = 18

func TestEventsAllocateNothing(t *testing.T) {
	alone(t, func(t testing.TB, world *mpi.Comm) error {
		buf, fired := make([]byte, 8), 0
		for _, watched := range []bool{false, true} {
			for _, event := range peruse.Events() {
				if watched {
					activate(t, world, event, func(*peruse.Spec) { fired++ })
				}
			}
			if n := testing.AllocsPerRun(99, func() { sendToSelf(t, world, buf) }); n != 0 {
				t.Errorf("watched %t: %v allocations", watched, n)
			}
		}
		if fired != 100*eventsToSelf {
			t.Errorf("%d events fired", fired)
		}
		return nil
	})
}

// BenchmarkSendToSelf has no tool attached.
func BenchmarkSendToSelf(b *testing.B) {
	mpitest.Run(b, 1, func(_ testing.TB, world *mpi.Comm) error {
		buf := make([]byte, 8)
		for b.Loop() {
			sendToSelf(b, world, buf)
		}
		return nil
	})
}

// BenchmarkOneCallback has one event an operation: the price of leaving the fast path.
func BenchmarkOneCallback(b *testing.B) {
	mpitest.Run(b, 1, func(t testing.TB, world *mpi.Comm) error {
		buf := make([]byte, 8)
		activate(t, world, peruse.MsgArrived, func(*peruse.Spec) {})
		for b.Loop() {
			sendToSelf(b, world, buf)
		}
		return nil
	})
}

// BenchmarkEmptyCallbacks charges the events with the whole of the send and the receive.
func BenchmarkEmptyCallbacks(b *testing.B) {
	mpitest.Run(b, 1, func(t testing.TB, world *mpi.Comm) error {
		buf := make([]byte, 8)
		for _, event := range peruse.Events() {
			activate(t, world, event, func(*peruse.Spec) {})
		}
		for b.Loop() {
			sendToSelf(b, world, buf)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/eventsToSelf, "ns/event")
		return nil
	})
}

// BenchmarkFurtherCallback is what each event after the first adds. Runs with one and with
// all take turns, so that both meet the same machine, and the figures are their medians.
func BenchmarkFurtherCallback(b *testing.B) {
	const perRun = 500
	mpitest.Run(b, 1, func(t testing.TB, world *mpi.Comm) (err error) {
		buf := make([]byte, 8)
		var further []*peruse.Handle
		for _, event := range peruse.Events() {
			if h := activate(t, world, event, func(*peruse.Spec) {}); event != peruse.MsgArrived {
				further = append(further, h)
			}
		}
		var times [2][]float64
		for range b.N/perRun + 1 {
			for i, change := range []func(*peruse.Handle) error{(*peruse.Handle).Deactivate, (*peruse.Handle).Activate} {
				for _, h := range further {
					err = cmp.Or(err, change(h))
				}
				start := time.Now()
				for range perRun {
					sendToSelf(b, world, buf)
				}
				times[i] = append(times[i], float64(time.Since(start))/perRun)
			}
		}
		median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
		b.ReportMetric(median(0), "ns/one")
		b.ReportMetric(median(1), "ns/all")
		b.ReportMetric((median(1)-median(0))/(eventsToSelf-1), "ns/op")
		return err
	})
}
