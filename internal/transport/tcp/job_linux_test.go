package tcp_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/transporttest"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

var overTCP = mpitest.Setting("transport", "tcp")

// connections returns the descriptors of this process's connected TCP sockets.
// All ranks of mpitest are in it, so each link counts twice.
func connections(t testing.TB) (fds []int) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Error(err)
	}
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		protocol, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL)
		if _, err := unix.Getpeername(fd); err == nil && protocol == unix.IPPROTO_TCP && fd > 2 {
			fds = append(fds, fd)
		}
	}
	return fds
}

func TestRingHoldsTwoLinksARank(t *testing.T) {
	const ranks = 64
	var exchanged, counted sync.WaitGroup
	exchanged.Add(ranks)
	counted.Add(1)
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
		me := world.Rank()
		left, right, got := (me+ranks-1)%ranks, (me+1)%ranks, make([]int, 2)
		err := mpi.Waitall(world.Isend([]int{me}, left, 0), world.Isend([]int{me}, right, 0),
			world.Irecv(got[:1], left, 0), world.Irecv(got[1:], right, 0))
		if got[0] != left || got[1] != right {
			t.Errorf("received %v", got)
		}
		if exchanged.Done(); me == 0 {
			exchanged.Wait()
			// The loser of two simultaneous dials may still be closing.
			count := len(connections(t))
			for start := time.Now(); count != 2*ranks && time.Since(start) < 20*time.Second; count = len(connections(t)) {
				time.Sleep(10 * time.Millisecond)
			}
			if count != 2*ranks {
				t.Errorf("%d ranks hold %d connections", ranks, count)
			}
			counted.Done()
		}
		counted.Wait()
		return err
	}, overTCP, mpitest.Unchecked(), mpitest.Setting("deadlock", "ignore")) // whose tree has links of its own, once a wait is long
}

func TestAlltoallSurvivesRandomCuts(t *testing.T) {
	const ranks, wantedCuts = 5, 50
	for _, encrypt := range []string{"false", "true"} {
		var cuts atomic.Int32
		var over atomic.Bool
		var cutter sync.WaitGroup
		cutter.Go(func() { // it goes on while the job finalizes
			for random := rand.New(rand.NewPCG(1, 2)); !over.Load() && cuts.Load() < 3*wantedCuts; {
				time.Sleep(time.Duration(random.IntN(8)) * time.Millisecond)
				if fds := connections(t); len(fds) > 0 && unix.Shutdown(fds[random.IntN(len(fds))], unix.SHUT_RDWR) == nil {
					cuts.Add(1)
				}
			}
		})
		mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
			for round, more := 0, true; more; round++ {
				err := checkedAlltoall(world, round, []int{8, 3000, 60_000, 300_001}[round%4])
				if err != nil {
					return err
				}
				if more, err = world.BcastOne(cuts.Load() < wantedCuts, 0); err != nil {
					return err
				}
			}
			return nil
		}, overTCP, mpitest.Setting("encrypt", encrypt), mpitest.Unchecked())
		over.Store(true)
		cutter.Wait()
	}
}

func checkedAlltoall(world *mpi.Comm, round, size int) error {
	block := func(from, to int) []byte { return transporttest.Pattern(round<<20|from<<10|to, size) }
	var send []byte
	for to := range world.Size() {
		send = append(send, block(world.Rank(), to)...)
	}
	recv := make([]byte, len(send))
	if err := world.Alltoall(send, recv); err != nil {
		return err
	}
	for from := range world.Size() {
		if crc32.ChecksumIEEE(recv[from*size:][:size]) != crc32.ChecksumIEEE(block(from, world.Rank())) {
			return fmt.Errorf("round %d: wrong checksum of the block from rank %d", round, from)
		}
	}
	return nil
}
