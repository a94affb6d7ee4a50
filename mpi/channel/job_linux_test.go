package channel_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestTiedChannelsTakeTheirOwnTransportsAtOnce(t *testing.T) {
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) (err error) {
		other := 1 - world.Rank()
		if path, err := world.Path(other); path != "shm" {
			t.Errorf("the usual path is %q: %v", path, err)
		}
		for _, name := range []string{"shm", "tcp"} {
			ch, failure := channel.OpenOn(world, name)
			before, data := loopbackBytes(t), filled(1<<20, int32(world.Rank()))
			if err = errors.Join(err, failure, world.Barrier()); world.Rank() == 0 {
				out := ch.BeginPacking(other)
				out.Pack(data, cheaper, lazy)
				err = errors.Join(err, out.End())
				continue
			}
			in, failure := ch.BeginUnpacking()
			err = errors.Join(err, failure, in.Unpack(data, cheaper, lazy), in.End())
			if overTCP := loopbackBytes(t)-before >= 4<<20; overTCP != (name == "tcp") || !slices.Equal(data, filled(1<<20, 0)) {
				t.Errorf("on %s: went over TCP is %v, or the data is wrong", name, overTCP)
			}
		}
		ch, _ := channel.OpenOn(world, "pigeon")
		if err := ch.BeginPacking(other).End(); err == nil || !strings.Contains(err.Error(), `"pigeon" is not in use`) {
			t.Errorf("an unknown transport: %v", err)
		}
		return err
	}, mpitest.Setting("transport", "auto"), mpitest.Unchecked())
}

// loopbackBytes returns what the process's TCP sockets have received.
func loopbackBytes(t testing.TB) (total uint64) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			total += info.Bytes_received
		}
	}
	return total
}

// BenchmarkRoundTrip has pieces go there and back, by Send and on a channel. The
// two take turns in short runs, so that both meet the same machine, and the
// figures are the medians of the runs.
func BenchmarkRoundTrip(b *testing.B) {
	for _, transport := range []string{"shm", "tcp"} {
		for _, shape := range [][2]int{{1, 8}, {1, 1024}, {1, 64 << 10}, {64, 8}} {
			b.Run(fmt.Sprintf("%s/%dx%dB", transport, shape[0], shape[1]), func(b *testing.B) {
				mpitest.Run(b, 2, func(_ testing.TB, world *mpi.Comm) error {
					return compareRoundTrips(b, world, shape[0], make([]byte, shape[1]))
				}, mpitest.Setting("transport", transport), mpitest.Setting("spin", "2ms"))
			})
		}
	}
}

func compareRoundTrips(b *testing.B, world *mpi.Comm, pieces int, piece []byte) error {
	const tripsPerRun = 100
	ch, err := channel.Open(world)
	times := map[string][]time.Duration{}
	for range b.N/tripsPerRun + 1 {
		for _, how := range []string{"send", "channel"} {
			steps, start := roundTripSteps(world, ch, how, pieces, piece), time.Now()
			for i := 0; i < 2*tripsPerRun && err == nil; i++ {
				err = steps[(i+world.Rank())%2]()
			}
			times[how] = append(times[how], time.Since(start))
		}
	}
	if world.Rank() == 0 {
		median := func(how string) float64 {
			slices.Sort(times[how])
			return float64(times[how][len(times[how])/2]) / tripsPerRun
		}
		b.ReportMetric(median("channel"), "ns/op")
		b.ReportMetric(median("send"), "ns/Send")
		b.ReportMetric(median("channel")/median("send"), "of-Send")
	}
	return err
}

func roundTripSteps(world *mpi.Comm, ch *channel.Channel, how string, pieces int, piece []byte) [2]func() error {
	other := 1 - world.Rank()
	if how == "send" {
		return [2]func() error{func() (err error) {
			for i := 0; i < pieces && err == nil; i++ {
				err = world.Send(piece, other, 0)
			}
			return err
		}, func() (err error) {
			for i := 0; i < pieces && err == nil; i++ {
				_, err = world.Recv(piece, other, 0)
			}
			return err
		}}
	}
	return [2]func() error{func() error {
		out := ch.BeginPacking(other)
		for range pieces {
			out.Pack(piece, cheaper, lazy)
		}
		return out.End()
	}, func() error {
		in, err := ch.BeginUnpacking()
		for i := 0; i < pieces && err == nil; i++ {
			err = in.Unpack(piece, cheaper, lazy)
		}
		if ended := in.End(); err == nil {
			err = ended
		}
		return err
	}}
}
